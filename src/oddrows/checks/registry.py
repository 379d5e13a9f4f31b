"""The checks, ours and those of other packages. The first to account for a cell has it."""

from oddrows.checks.check import Check
from oddrows.checks.dates.date_texts import DateTexts
from oddrows.checks.dates.dragged import DraggedYears
from oddrows.checks.dates.extreme import Dates
from oddrows.checks.dates.spans import Spans
from oddrows.checks.explanations.totals import Totals
from oddrows.checks.known.check_digits import CheckDigits
from oddrows.checks.known.date_parts import DateParts
from oddrows.checks.known.listed import Listed
from oddrows.checks.known.positions import Positions
from oddrows.checks.numbers.constant import Constant
from oddrows.checks.numbers.extreme import Extreme
from oddrows.checks.numbers.inconsistent import Inconsistent
from oddrows.checks.numbers.modes import Units, Valleys
from oddrows.checks.numbers.not_a_number import NotANumber
from oddrows.checks.numbers.placeholder import Placeholders, Zeros
from oddrows.checks.numbers.rounded_codes import RoundedCodes
from oddrows.checks.numbers.within import Within
from oddrows.checks.relations.conflict import Conflict
from oddrows.checks.relations.duplicate import Duplicate
from oddrows.checks.relations.durations import Durations
from oddrows.checks.relations.equations import Equations
from oddrows.checks.relations.orders import Orders
from oddrows.checks.rows.misfits import Misfits
from oddrows.checks.rows.near_duplicate import NearDuplicate
from oddrows.checks.series.check import Series
from oddrows.checks.text.error_values import ErrorValues
from oddrows.checks.text.format import Format
from oddrows.checks.text.garbled import Garbled
from oddrows.checks.text.lost import Lost
from oddrows.checks.text.lost_zeros import LostZeros
from oddrows.checks.text.markup import Markup
from oddrows.checks.text.misspelt import Misspelt
from oddrows.checks.text.spreadsheet import Spreadsheet
from oddrows.checks.text.stray import Stray
from oddrows.checks.text.typo import Typo
from oddrows.detectors.state import State
from oddrows.runtime.messages import InputError
from oddrows.runtime.plugins import OUTSIDE_CHECKS, MissingPlugin
from oddrows.tables.schema import Schema

CHECKS: list[type[Check]] = [
    Misfits,
    Placeholders,
    Totals,
    ErrorValues,
    Positions,
    Garbled,
    Lost,
    Markup,
    Spreadsheet,
    LostZeros,
    RoundedCodes,
    DraggedYears,
    Typo,
    Misspelt,
    Conflict,
    Listed,
    CheckDigits,
    NotANumber,
    Format,
    Stray,
    Constant,
    Equations,
    DateTexts,
    Dates,
    DateParts,
    Orders,
    Durations,
    Zeros,
    Spans,
    Units,
    Extreme,
    Valleys,
    Within,
    Inconsistent,
    Duplicate,
    NearDuplicate,
    Series,
]


def register_check(check: type[Check]) -> type[Check]:
    """Add a check to the default detector. It runs after those that are built in.

    A package can do the same by naming the class in the entry point group `oddrows.checks`.

    Parameters
    ----------
    check : subclass of Check
        It takes the place of an earlier one of the same `name`.

    Returns
    -------
    subclass of Check
        The same class, so that this can be a decorator.

    Examples
    --------
    >>> import oddrows
    >>> @oddrows.register_check
    ... class Idle(oddrows.Check):
    ...     name = "idle"
    ...     @classmethod
    ...     def fit(cls, sample):
    ...         return None
    """
    if not (isinstance(check, type) and issubclass(check, Check) and hasattr(check, "name")):
        raise InputError(f"register_check takes a subclass of Check with a name, not {check!r}")
    OUTSIDE_CHECKS.registered[check.name] = check
    return check


def all_checks() -> list[type[Check]]:
    by_name = {check.name: check for check in [*CHECKS, *OUTSIDE_CHECKS]}
    return list(by_name.values())


def restored_check(name: str, state: State, schema: Schema) -> Check:
    if (kind := next((one for one in all_checks() if one.name == name), None)) is None:
        raise MissingPlugin(f"it needs the check {name!r}, from a plug-in that is not installed")
    if (version := state.get("version", int)) > kind.version:
        raise MissingPlugin(
            f"it needs version {version} of the check {name!r}, and {kind.version} is installed"
        )
    return kind.restore(state, schema)

"""The checks, ours and those of other packages. The first to account for a cell has it."""

from functools import cache

from oddrows.checks.check import Check
from oddrows.checks.dates.date_texts import DateTexts
from oddrows.checks.dates.extreme import Dates
from oddrows.checks.dates.spans import Spans
from oddrows.checks.numbers.constant import Constant
from oddrows.checks.numbers.extreme import Extreme
from oddrows.checks.numbers.inconsistent import Inconsistent
from oddrows.checks.numbers.not_a_number import NotANumber
from oddrows.checks.numbers.placeholder import Placeholder
from oddrows.checks.numbers.within import Within
from oddrows.checks.relations.conflict import Conflict
from oddrows.checks.relations.duplicate import Duplicate
from oddrows.checks.relations.durations import Durations
from oddrows.checks.relations.equations import Equations
from oddrows.checks.relations.orders import Orders
from oddrows.checks.series.check import Series
from oddrows.checks.text.error_values import ErrorValues
from oddrows.checks.text.format import Format
from oddrows.checks.text.stray import Stray
from oddrows.checks.text.typo import Typo
from oddrows.detectors.state import State
from oddrows.runtime.plugins import MissingPlugin, plugins
from oddrows.tables.schema import Schema

CHECKS: list[type[Check]] = [
    Placeholder,
    Typo,
    Conflict,
    NotANumber,
    ErrorValues,
    Format,
    Stray,
    Constant,
    Equations,
    DateTexts,
    Dates,
    Orders,
    Durations,
    Spans,
    Extreme,
    Within,
    Inconsistent,
    Duplicate,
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
    """
    names = [one.name for one in CHECKS]
    if check.name in names:
        CHECKS[names.index(check.name)] = check
    else:
        CHECKS.append(check)
    return check


def all_checks() -> list[type[Check]]:
    _load_plugins()
    return CHECKS


def restored_check(name: str, state: State, schema: Schema) -> Check:
    if (kind := next((one for one in all_checks() if one.name == name), None)) is None:
        raise MissingPlugin(f"it needs the check {name!r}, from a plug-in that is not installed")
    if (version := state.get("version", int)) > kind.version:
        raise MissingPlugin(
            f"it needs version {version} of the check {name!r}, and {kind.version} is installed"
        )
    return kind.restore(state, schema)


@cache
def _load_plugins() -> None:
    for check in plugins("oddrows.checks"):
        register_check(check)

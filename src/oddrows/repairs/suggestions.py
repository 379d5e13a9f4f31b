"""Suggestions: the changes that findings offer, which are written only on request."""

from collections.abc import Iterable, Sequence

from oddrows.detectors.findings import Action, known_kinds
from oddrows.repairs.findings_file import FindingLine
from oddrows.runtime.messages import InputError, listed

Kinds = str | Sequence[str] | None

ALL = "all"


def chosen_kinds(given: Kinds) -> frozenset[str]:
    parts = [given] if isinstance(given, str) else [] if given is None else given
    if not isinstance(parts, Iterable):
        raise InputError(f"apply takes kinds of finding, or all, and not {given!r}")
    kinds = frozenset(one.strip().lower() for part in parts for one in str(part).split(",")) - {""}
    known = known_kinds()
    if unknown := kinds - {ALL, *known}:
        raise InputError(
            f"no kind of finding {min(unknown)!r}; apply takes all, {listed(known, 30)}"
        )
    return kinds


def suggested_action(line: FindingLine) -> Action | None:
    if line.action != Action.REVIEW:
        return None
    if line.column is None:
        is_surplus = line.kind in ("duplicate", "not-a-record") and line.row is not None
        return Action.DROP if is_surplus else None
    if line.replacement is not None:
        return Action.REPLACE
    return Action.BLANK if line.kind == "placeholder" and line.value is not None else None

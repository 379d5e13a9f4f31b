"""Standard output: what a repair changed, and what it only suggests."""

from typing import TYPE_CHECKING

from oddrows.runtime.messages import counted, printable

if TYPE_CHECKING:
    from oddrows.repairs.summary import Cause, Repairs

_MOST_CAUSES, _LONGEST_CELL = 20, 40


def repairs_text(repairs: "Repairs") -> str:
    lines = []
    if repairs.suggested:
        kinds = ",".join(dict.fromkeys(one.kind or "all" for one in repairs.suggested))
        lines += [f"Suggested, and written only with --apply {kinds}:"]
        lines += _cause_lines(repairs.suggested)
    if repairs.made:
        lines += ["Changed:", *_cause_lines(repairs.made)]
    return "\n".join(map(printable, [*lines, str(repairs)]))


def _cause_lines(causes: "list[Cause]") -> list[str]:
    lines = [f"  {_cause_line(one)}" for one in causes[:_MOST_CAUSES]]
    if len(causes) > _MOST_CAUSES:
        lines.append(f"  ... and {counted(len(causes) - _MOST_CAUSES, 'more cause')}")
    return lines


def _cause_line(cause: "Cause") -> str:
    kind = f"{cause.kind}: " if cause.kind else ""
    if cause.column is None:
        first = next(iter(cause.examples.values())) or 0
        return f"{kind}drop {counted(cause.count, 'row')}, starting at row {first + 1:,}"
    changes = []
    for (before, after), row in cause.examples.items():
        place = "" if row is None else f" (row {row + 1:,})"
        changes.append(f"{_shown(before)} -> {_shown(after)}{place}")
    cells = "every such cell" if cause.is_everywhere else counted(cause.count, "cell")
    return f"{kind}{cells} of {cause.column}: {', '.join(changes)}"


def _shown(cell: str | None) -> str:
    if not cell:
        return "blank"
    return f'"{cell}"' if len(cell) <= _LONGEST_CELL else f'"{cell[: _LONGEST_CELL - 3]}..."'

"""A run in a few bounded lines, for the Markdown and JUnit reports."""

from typing import NamedTuple

from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.engine.verdict import Line, examples
from oddrows.runtime.messages import printable

_MOST_ROWS, _MOST_CAUSES, _LONGEST_LINE = 20, 15, 500


class FlaggedRows(NamedTuple):
    causes: list[tuple[int, str]]  # each after its number of rows
    examples: list[Line]
    others: int  # rows that are not among the examples


def flagged_rows(run: Run, findings: Findings) -> FlaggedRows:
    lines = examples(run, findings, _MOST_ROWS, 0)
    return FlaggedRows(findings.causes()[:_MOST_CAUSES], lines, findings.flagged_count - len(lines))


def one_line(text: str) -> str:
    """Short, and with its control characters spelled out, since XML cannot hold most of them."""
    text = printable(text[: _LONGEST_LINE + 1])
    return text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 3] + "..."


def at_most(count: int, lines: list[str]) -> list[str]:
    return lines if len(lines) <= count else [*lines[:count], more(len(lines) - count)]


def more(count: int) -> str:
    return f"... and {count:,} more"

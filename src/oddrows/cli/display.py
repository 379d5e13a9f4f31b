"""Standard output: a result as a table."""

from typing import TYPE_CHECKING

from oddrows.cli.terminal import printable
from oddrows.runtime.messages import counted

if TYPE_CHECKING:
    from oddrows.pipeline import Result

_FEWEST_SHOWN, _MOST_SHOWN, _MOST_COLUMNS = 10, 20, 10


def print_result(result: "Result", top: int | None) -> None:
    flagged = int(result.is_outlier.sum())
    used = [column.name for column in result.columns if column.used]
    verdict = f"{flagged:,} of {counted(len(result.scores), 'row')} flagged"
    print(f"{verdict} by {result.method} (threshold {result.threshold:.4g}).")
    print(printable(f"Columns used: {', '.join(used)}"), end="\n\n")
    lines = [["row", "score", "flagged", *used[:_MOST_COLUMNS]]]
    shown = top or max(_FEWEST_SHOWN, min(flagged, _MOST_SHOWN))
    for row in result.ranking(shown):
        values = [f"{value:.7g}" for value in result.values[row, :_MOST_COLUMNS]]
        flag = "yes" if result.is_outlier[row] else "no"
        lines.append([str(row + 1), f"{result.scores[row]:.5g}", flag, *values])
    print_table(lines)
    if flagged > shown:
        print(f"... and {flagged - shown:,} more: --outliers PATH writes them all.")


def print_table(lines: list[list[str]]) -> None:
    cells = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))

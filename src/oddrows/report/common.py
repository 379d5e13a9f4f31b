"""What every page shows: its source, its columns and the background of its plots."""

from dataclasses import asdict
from typing import Any

from oddrows.report.binning import bin_counts, binned, plot_ranges
from oddrows.runtime.arrays import Floats
from oddrows.tables.input import Input
from oddrows.tables.schema import treatments
from oddrows.tables.store import Store

_MOST_MEASUREMENTS = 120


def leading(first: list[int], width: int) -> list[int]:
    """The measurements that a page has room for, with those that matter first."""
    return [*dict.fromkeys([*first, *range(width)])][:_MOST_MEASUREMENTS]


def common_content(
    table: Store, source: Input, columns: list[int], sample: Floats, marked: Floats, command: str
) -> dict[str, Any]:
    names, ranges = table.schema.measurements, plot_ranges(sample[:, columns], marked[:, columns])
    sources, bins = source.sources, bin_counts(sample[:, columns], ranges)
    others = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
    is_sampled = len(sample) < len(table)
    return {
        "source": sources[0].label + others,
        "names": [names[column] for column in columns],
        "ranges": ranges.tolist(),
        "bins": bins.tolist(),
        "background": binned(sample[:, columns], ranges, bins),
        "sampled": f", counted in {len(sample):,} evenly spaced ones" if is_sampled else "",
        "treatments": list(treatments(map(asdict, table.schema.uses())).items()),
        "command": command,
    }

"""The flagged rows over the density of all rows, as a Matplotlib figure."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from oddrows.detectors.cutoff import top_positions
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.report.binning import closest_partners, drawable, pair_of, thinned
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError
from oddrows.tables.columns import Selection, find_columns


def draw_figure(run: Run, findings: Findings, title: str, columns: Selection) -> Figure:
    names, sample = run.table.schema.measurements, thinned(run.table.summary.sample)
    if not names:
        raise InputError("a plot takes two numeric columns, and the table has none")
    oddest = findings.of_rows(top_positions(run.scores, 1)[0].tolist())
    why = next(iter(oddest.values()), [])  # `check` may have judged no row
    blamed = [names.index(one.column) for one in why if one.column in names]
    pair = find_columns(names, columns) or pair_of(blamed, closest_partners(sample))[::-1]
    if len(pair) != 2:
        raise InputError("a plot takes two columns")
    flagged = run.table.take(top_positions(run.scores, findings.flagged_count)[0]).values
    return _drawn(title, [names[one] for one in pair], sample[:, pair], flagged[:, pair])


def _drawn(title: str, names: list[str], background: Floats, flagged: Floats) -> Figure:
    """Both arrays have the two named columns."""
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    background, flagged = drawable(background), drawable(flagged)
    background = background[~np.isnan(background).any(axis=1)]
    if len(background):
        axes.hexbin(*background.T, gridsize=60, mincnt=1, cmap="winter_r", norm=LogNorm())
    axes.scatter(*flagged.T, color="#c2410c", edgecolors="white", label="flagged")
    # A dollar sign in a column's name must not start a formula.
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(names[1], parse_math=False)
    axes.legend()
    return figure

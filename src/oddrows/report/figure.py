"""The flagged rows over the density of all rows, as a Matplotlib figure."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from oddrows.runtime.arrays import Floats

_FURTHEST = 1e150  # the span of an axis must not overflow


def draw_figure(title: str, names: list[str], background: Floats, flagged: Floats) -> Figure:
    """Both arrays have the two named columns."""
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    background, flagged = (np.clip(one, -_FURTHEST, _FURTHEST) for one in (background, flagged))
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

"""Seeded tables with the traits that trip neighbour searches."""

import io
import zipfile

import numpy as np
from hypothesis import strategies as st


@st.composite
def awkward_tables(draw, most_rows=130):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(5, most_rows)), draw(st.sampled_from([1, 2, 2, 3, 3, 4, 6, 9, 17, 20]))
    rows = {
        "gaussian": lambda: random.normal(size=shape),
        "lattice": lambda: random.integers(0, 6, shape).astype(float),
        "decimal lattice": lambda: random.integers(0, 9, shape) / 10,
        "binary": lambda: (random.random(shape) < 0.2).astype(float),
        "heavy tail": lambda: random.lognormal(0, 4, shape),
    }[draw(st.sampled_from(["gaussian", "lattice", "decimal lattice", "binary", "heavy tail"]))]()
    traits = draw(st.sets(st.sampled_from(["pile", "constant", "offset", "stray"])))
    if "pile" in traits:
        rows[random.random(shape[0]) < 0.3] = rows[0]
    if "constant" in traits:
        rows[:, -1] = 7.0
    if "offset" in traits:
        rows[:, 0] += 1e9
    if "stray" in traits:
        rows[-1, 0] = 1e12
    return rows


def clusters(rows, columns, seed=0):
    """Five Gaussian clusters of unlike spread, and 20 strays."""
    random = np.random.default_rng(seed)
    member = random.integers(5, size=rows)
    table = random.uniform(0, 50, (5, columns))[member]
    table += random.normal(size=(rows, columns)) * (0.3 + 0.5 * member[:, None])
    table[:20] = random.uniform(0, 50, (20, columns))
    return table


def assert_close(actual, expected, tolerance=1e-9):
    assert np.isfinite(actual).all()
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * 1e-3)


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()

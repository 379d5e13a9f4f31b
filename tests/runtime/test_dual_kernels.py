"""The default's kernels give the same bits whether or not they are compiled."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddrows
from oddrows.detectors.blame import nearest_without_each
from oddrows.io.text.scanner import NO_DELIMITER, scan_records
from oddrows.neighbors.row_products import product
from oddrows.neighbors.samples import Samples
from oddrows.runtime import jit
from oddrows.runtime.hashing import text_digests
from oddrows.tables.sampling import row_keys


def both_ways(work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jit, "_LOADING_SECONDS", np.inf)
        patch.setattr(jit, "_tier", tier := jit._Tier())
        patch.setattr(jit.Kernel, "compiled", None)
        uncompiled = work()
    assert not tier.is_compiled
    return uncompiled, work()


def awkward(rows, width, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, width)).round(1) * 10.0 ** random.integers(-3, 6, width)
    odd = random.random(values.shape) < 0.1
    values[odd] = random.choice([np.nan, np.nan, -0.0, 1e308, -1e200, 5e-324], odd.sum())
    return values


@given(
    st.lists(st.sampled_from([*'",\n\r \t#a', '""', "\r\n", "x" * 70]), max_size=40),
    st.sampled_from([ord(","), ord(" "), NO_DELIMITER]),
    st.integers(0, 1),
    st.booleans(),
)
def test_records_end_alike(pieces, delimiter, skip, final):
    text = "".join(pieces).encode()

    def scan():
        bounds, is_row = np.zeros(len(text) + 2, np.int32), np.zeros(len(text) + 1, bool)
        found = scan_records(memoryview(text), delimiter, 2, False, skip, 2, final, bounds, is_row)
        return found, bounds.tolist(), is_row.tolist()

    uncompiled, compiled = both_ways(scan)
    assert uncompiled == compiled


@given(st.lists(st.text(max_size=30), max_size=20))
def test_texts_hash_alike(texts):
    np.testing.assert_array_equal(*both_ways(lambda: text_digests(pa.array(texts, pa.string()))))


@pytest.mark.parametrize("rows", [0, 1, 16, 33])
def test_rows_hash_and_multiply_alike(rows):
    values, codes = awkward(rows, 3), np.arange(-rows, rows).reshape(rows, 2)
    np.testing.assert_array_equal(*both_ways(lambda: row_keys(values, codes, 7)))
    np.testing.assert_array_equal(*both_ways(lambda: product(values, awkward(3, 5, 1))))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("rounds", [1, 4, 7])
def test_distances_to_samples_are_alike_and_right(rounds, metric):
    random = np.random.default_rng(rounds)
    queries = random.normal(size=(37, 3))
    drawn = queries[random.integers(0, 37, (rounds, 5))]
    samples = Samples(drawn, np.ones((rounds, 5)), metric)
    uncompiled, compiled = both_ways(lambda: samples.distances(queries))
    gaps = np.linalg.norm(queries[:, None, None] - drawn, 1 + (metric == "euclidean"), axis=3)
    np.testing.assert_array_equal(uncompiled, compiled)
    np.testing.assert_allclose(compiled, np.where(gaps, gaps, np.inf).min(axis=2).mean(axis=1))


@pytest.mark.filterwarnings("ignore::oddrows.Notice")
@pytest.mark.parametrize(("rows", "width"), [(5, 1), (300, 4), (1500, 9), (40, 70)])
def test_the_default_needs_no_compiled_code_and_scores_alike(rows, width):
    table = pd.DataFrame(awkward(rows, width)).add_prefix("x")
    table["kind"] = np.resize(["red", "green", "grün"], rows)

    def run():
        result = oddrows.detect(table)
        return result.scores.tolist(), result.to_dict()["outliers"], result.reasons()

    uncompiled, compiled = both_ways(run)
    assert uncompiled == compiled


@pytest.mark.parametrize("count", [1, 7, 8, 200])
def test_similar_rows_are_alike_and_right_among_ties(count):
    inliers = np.random.default_rng(count).integers(0, 3, (count, 4)).astype(float)
    row, active = np.array([1.0, 9.0, np.nan, 2.0]), np.array([True, True, False, True])
    (means, rows), compiled = both_ways(lambda: nearest_without_each(row, inliers, active))
    np.testing.assert_array_equal(means, compiled[0])
    np.testing.assert_array_equal(rows, compiled[1])
    squares = np.nan_to_num((inliers - row) ** 2)
    for column in np.flatnonzero(active):
        others = np.delete(squares, column, axis=1).sum(axis=1)
        assert rows[column].tolist() == np.lexsort((squares[:, column], others))[:7].tolist()

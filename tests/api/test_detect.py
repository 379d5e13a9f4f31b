import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import oddrows
from tests.generate import assert_close
from tests.reference import ranks

ROWS = np.random.default_rng(0).normal(size=(80, 2)) * [1, 1000]
ROWS[7, 0] = 40
COLUMNS = {"x": ROWS[:, 0], "y": ROWS[:, 1]}


@pytest.mark.parametrize(
    "table", [ROWS, pd.DataFrame(COLUMNS), pl.DataFrame(COLUMNS), pa.table(COLUMNS)], ids=type
)
def test_rows_come_back_as_the_callers_kind_of_table(table):
    result = oddrows.detect(table, top=1)
    assert np.flatnonzero(result.is_outlier).tolist() == [7]
    assert type(result.outliers()) is type(result.clean()) is type(table)
    assert (np.asarray(result.clean()) == np.delete(ROWS, 7, axis=0)).all()


def test_the_index_is_kept():
    frame = pd.DataFrame(COLUMNS, index=[f"r{n}" for n in range(80)])
    assert oddrows.detect(frame, top=1).outliers().index.tolist() == ["r7"]


def test_range_scaling_is_min_max():
    scaled = (ROWS - ROWS.min(axis=0)) / np.ptp(ROWS, axis=0)
    assert_close(oddrows.detect(ROWS, "rdos", scale="range").scores, ranks.rdos(scaled, 10))


def test_a_sentinel_does_not_hide_the_rest_of_its_column():
    rows = np.vstack([ROWS, ROWS + 0.1, [1.7e308, 0]])
    assert oddrows.detect(rows, "rdos").ranking(3).tolist() in ([160, 7, 87], [160, 87, 7])

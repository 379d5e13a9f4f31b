"""Partitions in files give the k-d order of memory, and so the same random draws."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddrows.detectors.points import Points
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.partitioned.kd_order import in_kd_order
from oddrows.runtime.context import Context
from oddrows.runtime.scratch import scratch_folder
from oddrows.runtime.workers import Workers
from oddrows.tables.store import Store
from tests.generate import awkward_tables


def assert_order_of_memory(rows, task_rows):
    table, expected = Store.of_matrix(rows), merge_rows(rows)
    with scratch_folder(None, 0) as scratch:
        table.context = Context(Workers(1), scratch, task_rows)
        partitions, _ = Points(table, "none", False).partitioned(np.asarray, "euclidean")
        with in_kd_order(partitions, table.context) as (points, weights):
            np.testing.assert_array_equal(points, expected.points)
            np.testing.assert_array_equal(weights, expected.weights)


@settings(max_examples=20)
@given(awkward_tables(most_rows=500), st.integers(30, 200))
def test_any_table_has_the_order_of_memory(rows, task_rows):
    assert_order_of_memory(rows, task_rows)


@pytest.mark.parametrize("task_rows", [150, 900])
@pytest.mark.parametrize("pile", [0, 2000])
def test_a_deep_tree_is_bisected_as_in_memory(pile, task_rows):
    rows = np.random.default_rng(0).lognormal(0, 12, (1000, 2))
    assert_order_of_memory(np.vstack([rows, np.ones((pile, 2))]), task_rows)

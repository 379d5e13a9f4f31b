"""What is held in a scratch folder comes back as it was, however large."""

import numpy as np
import pyarrow as pa
import pytest

from oddrows.runtime.context import Context, hold
from oddrows.runtime.scratch import scratch_folder


@pytest.mark.parametrize("is_shared", [False, True])
def test_held_arrays_survive_a_readers_writes_and_the_end_of_the_run(tmp_path, is_shared):
    random = np.random.default_rng(0)
    shapes = (3, 1), (200_001, 3), (7, 2), (300_000, 2)
    values = [(random.random(shape), pa.array(random.random(shape).ravel())) for shape in shapes]

    def read_and_spoil(held):
        for one, (matrix, column) in zip(held, values, strict=True):
            found = one.get()
            np.testing.assert_array_equal(found[0], matrix)
            assert found[1] == column
            found[0][:] = 0

    with scratch_folder(tmp_path, 0, is_shared) as scratch:
        context, held = Context(scratch=scratch), [hold(scratch, value) for value in values]
        read_and_spoil(held)
        read_and_spoil(held)
        context.outlive_run()
    read_and_spoil(held)
    read_and_spoil(held)

import numpy as np
import pytest

from oddrows.runtime.arrays import first_places


@pytest.mark.parametrize("count", [0, 1, 2, 5000])
def test_it_agrees_with_numpy(count):
    random = np.random.default_rng(0)
    digests = random.choice(random.integers(0, 2**64, 40, np.uint64), count)
    for ours, theirs in zip(
        first_places(digests), np.unique(digests, return_index=True), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs, strict=True)

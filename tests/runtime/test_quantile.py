import numpy as np
import pytest

from oddrows.runtime.arrays import quantile


@pytest.mark.parametrize("shape", [1, 2, 11, (3, 50)])
@pytest.mark.parametrize("share", [0, 0.7, 0.95, 1])
def test_it_agrees_with_numpy(shape, share):
    values = np.random.default_rng(0).normal(size=shape)
    assert quantile(values, share) == pytest.approx(np.quantile(values, share, axis=-1))

"""A result is true if its command would exit with 0."""

import numpy as np
import pandas as pd
import pytest

import oddrows

SOUND = pd.DataFrame({"price": np.random.default_rng(0).normal(50, 5, 200).round(2)})
ODD = SOUND.assign(price=[5000.0, *SOUND.price[1:]])


@pytest.mark.parametrize(
    ("load", "tolerate", "passed"),
    [
        (SOUND, 0, True),
        (ODD, 0, False),
        (ODD, 0.01, True),
        (SOUND.assign(price=np.nan), 1, False),
        (SOUND[:0], 0, False),
    ],
)
def test_a_check_is_true_only_if_it_passed(load, tolerate, passed):
    result = oddrows.check(oddrows.detect(SOUND).model, load, tolerate=tolerate)
    assert bool(result) == result.passed == passed


def test_a_detection_is_true_even_if_it_flags_rows():
    result = oddrows.detect(ODD)
    assert (bool(result), result.passed) == (True, False)

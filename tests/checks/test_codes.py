import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import beside_noise, flagged

COUNT = 6000


def labels(random):
    """Some numbers are much in use, and the next ones hardly at all."""
    use = random.lognormal(0, 1.2, 600)
    return 1 + random.choice(600, COUNT, p=use / use.sum())


def phones(random):
    return random.choice([212, 415, 917], COUNT) * 10**7 + random.integers(10**7, size=COUNT)


@pytest.mark.parametrize(
    ("name", "draw", "role"),
    [
        ("office", lambda r: [f"{n:05}" for n in r.integers(20_000, size=COUNT)], "code"),
        ("provider_number", lambda r: r.integers(10_000, 10_900, COUNT), "code"),
        ("token", lambda r: r.integers(2**62, 2**63 - 1, COUNT), "code"),
        ("contact", phones, "code"),
        ("flight", labels, "code"),
        ("visits", lambda r: r.poisson(300, COUNT), "measurement"),
        ("grams", lambda r: r.integers(1000, 1900, COUNT), "measurement"),
        ("revenue", lambda r: r.normal(5e8, 5e7, COUNT).round(), "measurement"),
        ("atoms", lambda r: r.uniform(1e22, 9e22, COUNT), "measurement"),
    ],
)
def test_numbers_that_only_label_are_codes(name, draw, role):
    frame = beside_noise(draw(np.random.default_rng(0))).rename(columns={"x": name})
    assert oddrows.detect(frame).columns[0].role == role


def test_the_size_of_a_code_says_nothing_unless_it_is_chosen():
    frame = beside_noise(labels(np.random.default_rng(0)))
    frame.loc[4, "x"] = 7001
    assert "extreme" not in set(oddrows.detect(frame).findings().kind)
    assert flagged(frame, columns=["x"]) == [4]


def test_a_label_that_goes_with_a_measurement_has_a_size():
    random = np.random.default_rng(0)
    miles = labels(random)
    frame = pd.DataFrame({"miles": miles, "minutes": random.normal(miles / 7, 5)})
    assert oddrows.detect(frame).columns[0].role == "measurement"

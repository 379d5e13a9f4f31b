import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.tables.scaling import fit_scaling

RANDOM = np.random.default_rng(0)
COUNT = 400
UNIQUE = RANDOM.choice(10**6, COUNT, replace=False)
COLUMNS = {
    "weight": (RANDOM.normal(size=COUNT), "measurement"),
    "salary": (UNIQUE, "measurement"),
    "sorted_price": (np.sort(RANDOM.random(COUNT)), "measurement"),
    "paid": (UNIQUE, "measurement"),
    "heat_index": (RANDOM.integers(60, 110, COUNT), "measurement"),
    "customerID": (UNIQUE, "id"),
    "order_no": (UNIQUE, "id"),
    "n": (np.cumsum(RANDOM.choice([1, 1, 1, 2, 9], COUNT)), "id"),
    "shuffled": (RANDOM.permutation(COUNT), "id"),
    "seconds": (1.7e9 + np.cumsum(RANDOM.normal(60, 2, COUNT)), "id"),
    "store_id": (RANDOM.integers(5, size=COUNT), "category"),
    "colour": (RANDOM.choice(["red", "blue"], COUNT), "category"),
    "when": (pd.date_range("2024", periods=COUNT).strftime("%d.%m.%Y"), "date"),
    "stamp": (pd.date_range("2024", periods=COUNT, freq="h"), "date"),
    "day": (20240100 + RANDOM.integers(1, 32, COUNT), "date"),
    "meter": (np.append(np.arange(COUNT - 1), 9e6), "measurement"),
    "remark": ([f"note {number}" for number in UNIQUE], "text"),
    "year": (np.full(COUNT, 2024), "constant"),
    "gust": (np.where(RANDOM.random(COUNT) < 0.8, np.nan, UNIQUE), "mostly empty"),
}
FRAME = pd.DataFrame({name: values for name, (values, _) in COLUMNS.items()})


@pytest.mark.parametrize("as_file", [False, True])
def test_roles_need_no_options(tmp_path, as_file):
    FRAME.to_csv(tmp_path / "in.csv", index=False)
    result = oddrows.detect(tmp_path / "in.csv" if as_file else FRAME, "knn")
    assert [use.role for use in result.columns] == [role for _, role in COLUMNS.values()]


def test_options_override_roles():
    uses = oddrows.detect(FRAME, "knn", columns="n,gust,weight", ignore="weight").columns
    assert [use.name for use in uses if use.used] == ["n", "gust"]


def test_the_output_says_what_was_left_out_and_scores_carry_the_id_as_written(run):
    FRAME[["weight", "n"]].assign(tag=[f"{n:07}" for n in UNIQUE]).to_csv("in.csv", index=False)
    outcome = run("detect", "in.csv", "--id", "tag", "--scores", "s.csv")
    assert "Left out (counter: it rises steadily): n" in outcome.stdout
    assert pd.read_csv("s.csv", dtype=str).tag.tolist() == [f"{n:07}" for n in UNIQUE]


def test_a_sentinel_does_not_flatten_its_column():
    values = np.append(RANDOM.normal(size=50), 1e12)[:, None]
    assert 2 < fit_scaling(values, "robust").spread[0] < 6


def test_a_mostly_constant_column_does_not_blow_up():
    values = np.append(np.zeros(5000), RANDOM.normal(100, 5, 20))[:, None]
    assert np.abs(fit_scaling(values, "robust").apply(values)).max() < 2


def test_case_and_stray_spaces_make_no_new_value():
    frame = FRAME[["weight"]].assign(colour=["red", " Red", "blue ", "BLUE"] * 100)
    assert oddrows.detect(frame, "knn").columns[1].why == "category with 2 values"


def test_scaled_values_are_bounded():
    values = np.append(RANDOM.normal(size=500), [1e300, -1e300])[:, None]
    assert fit_scaling(values, "robust").apply(values)[-2:, 0].tolist() == [1e100, -1e100]


@pytest.mark.parametrize("blanks", [0, 1, 60])
def test_an_exception_outside_the_sample_shows_a_constant_to_be_none(monkeypatch, blanks):
    monkeypatch.setattr("oddrows.tables.survey._SAMPLE_VALUES", 1000)
    rate = np.ones(10_000)
    rate[:blanks], rate[7_877] = np.nan, 5
    frame = pd.DataFrame({"weight": np.random.default_rng(0).normal(size=len(rate)), "rate": rate})
    assert oddrows.detect(frame, "knn").columns[1].role == "measurement"

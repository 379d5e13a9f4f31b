"""Real tables whose errors are known."""

import numpy as np
import pandas as pd

import oddrows
from tests.checks.tables import findings


def test_the_wind_speed_of_the_example(weather):
    result = oddrows.detect(weather)
    assert result.ranking(1).tolist() == [1009]
    assert result.reasons()[1009][0].column == "wind_speed"


def test_the_wrong_diamonds(public_data):
    known = pd.read_csv(public_data / "tables" / "known_errors.csv").query("file == 'diamonds.csv'")
    columns = dict(zip(known.row - 1, known["columns"].str.split(";"), strict=True))
    reasons = oddrows.detect(public_data / "tables" / "diamonds.csv", top=50).reasons()
    named = [why[0].column in columns[row] for row, why in reasons.items() if row in columns]
    assert len(named) >= 45
    assert np.mean(named) >= 0.85


def test_the_zeros_of_pima(public_data):
    table = pd.read_csv(path := public_data / "dirty" / "pima" / "dirty.csv.gz")
    found = findings(path).query("value == '0'")
    for name in ("glucose", "pressure", "triceps", "mass"):
        assert found[found.column == name].index.tolist() == table.index[table[name] == 0].tolist()
    assert "pregnant" not in set(found.column)

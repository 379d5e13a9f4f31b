import json

import numpy as np
import pyarrow as pa
import pytest

import oddrows
from oddrows.api import json_result


@pytest.mark.parametrize("codes", [0, 1, 7])
@pytest.mark.parametrize("more", [{}, {"repairs": {"blanked": 1}}])
def test_the_text_is_the_dict_however_it_is_cut_into_parts(monkeypatch, codes, more):
    prices = np.random.default_rng(0).uniform(10, 20, 400).round(2)
    prices[:codes] = -999
    result = oddrows.detect(pa.table({"price": prices}))
    whole = result.to_dict()
    assert [one["row"] for one in whole["outliers"]] == list(range(1, codes + 1))

    monkeypatch.setattr(json_result, "_ROWS_AT_ONCE", 3)
    monkeypatch.setattr("oddrows.tables.cells._ROWS_AT_ONCE", 2)
    assert json_result.result_json(result, more) == json.dumps(whole | more)

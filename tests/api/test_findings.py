import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import oddrows

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {"order_id": [f"A{n:04}" for n in range(300)], "kg": RANDOM.normal(70, 5, 300).round(1)}
)
FRAME.loc[7, "kg"] = 7000.5
NAMES = [
    "row",
    "id",
    "column",
    "value",
    "kind",
    "score",
    "flagged",
    "expected",
    "why",
    "action",
    "replacement",
    "cell",
]


@pytest.mark.parametrize("table", [FRAME, pl.from_pandas(FRAME), pa.table(FRAME)], ids=type)
def test_findings_come_as_the_callers_kind_of_table(table):
    findings = oddrows.detect(table, "knn").findings()
    assert type(findings) is type(table)
    assert pa.table(findings).column_names == NAMES


@pytest.mark.parametrize("memory", [None, "20KB"])
def test_a_finding_spells_its_cell_as_the_input_does(tmp_path, memory):
    text = FRAME.to_csv(index=False, sep=";", decimal=",").replace("7000,5", "7.000,50")
    (tmp_path / "in.csv").write_text(text)
    result = oddrows.detect(tmp_path / "in.csv", "knn", memory=memory)
    (line,) = result.findings().to_pylist()
    assert [line[name] for name in NAMES[:4]] == [8, "A0007", "kg", "7.000,50"]
    assert (line["flagged"], line["score"]) == (True, result.scores[7])
    assert float(line["expected"]) == pytest.approx(75, abs=10)
    assert result.to_dict()["findings"] == [line]


def test_a_calm_table_has_no_findings(run):
    FRAME.drop(7).to_csv("in.csv", index=False)
    run("detect", "in.csv", "--findings", "f.csv")
    assert pd.read_csv("f.csv").shape == (0, len(NAMES))


@pytest.mark.parametrize("function", [oddrows.detect, oddrows.compare])
def test_a_mistyped_keyword_is_named(function):
    with pytest.raises(TypeError, match=f"{function.__name__}.*'delimeter'"):
        function(FRAME, delimeter=";")

"""Shifted rows, rows that are no records, and records that were entered twice."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import findings


def people(count=300):
    random = np.random.default_rng(0)
    names = ["".join(random.choice(list("abdeiklmnorstu"), 11)).title() for _ in range(count)]
    columns = {
        "id": [f"P{1000 + row}" for row in range(count)],
        "name": names,
        "town": random.choice(["Ulm", "Kiel", "Jena"], count),
        "born": (np.datetime64("1960-01-01") + random.integers(15_000, size=count)).astype(str),
        "kg": random.normal(70, 8, count).round(1),
        "plan": random.choice(["basic", "plus"], count),
        "note": np.where(random.random(count) < 0.5, "called", ""),
    }
    return pd.DataFrame(columns).astype(str)


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "in.csv", index=False)
        return tmp_path / "in.csv"

    return save


def kinds(found):
    return list(zip(found.index, found.kind, strict=True))


@pytest.mark.parametrize("memory", [None, "50KB"])
def test_one_finding_accounts_for_a_shifted_row(saved, memory):
    frame = people()
    frame.iloc[10, 2:] = ["", *frame.iloc[10, 2:-1]]
    frame.iloc[20, 2:] = ["junior", *frame.iloc[20, 2:-1]]
    frame.iloc[30, 2:] = [*frame.iloc[30, 3:], ""]
    found = findings(saved(frame), memory=memory).query("flagged")
    assert kinds(found) == [(10, "shifted"), (20, "shifted"), (30, "shifted")]
    assert ["to the right" in why for why in found.why] == [True, True, False]


def test_headers_and_footnotes_are_dropped_only_on_request(saved):
    frame = people()
    frame.iloc[100] = frame.columns
    frame.iloc[200] = ["Source: our own survey", *[""] * 6]
    found = findings(path := saved(frame)).query("flagged")
    assert kinds(found) == [(100, "not-a-record"), (200, "not-a-record")]
    assert len(oddrows.detect(path).fixed()) == 300
    assert len(oddrows.detect(path, apply="not-a-record").fixed()) == 298


def test_a_model_finds_a_header_in_a_short_load(saved, tmp_path):
    oddrows.detect(saved(frame := people()), save_model=tmp_path / "model")
    frame.iloc[3] = frame.columns
    found = oddrows.check(tmp_path / "model", saved(frame[:8])).findings().to_pandas()
    assert found.query("row == 4").kind.tolist() == ["not-a-record"]


def test_sparse_records_and_ticked_boxes_are_records(saved):
    frame, random = people()[["id", "kg", "town"]], np.random.default_rng(1)
    for name in "tea", "milk", "rice", "fish":
        frame[name] = np.where(random.random(300) < 0.6, name, "")
    frame.iloc[5, 1:] = ""
    assert not {"shifted", "not-a-record"} & set(findings(saved(frame)).kind)


@pytest.mark.parametrize("memory", [None, "50KB"])
def test_a_record_entered_twice_is_named_and_kept(saved, memory):
    frame = people()
    again = frame[10:14].assign(id=["P1300", "P1301", "P1302", "P1303"])
    first, second, _, fourth = again.name
    again["name"] = first[:4] + first[5:], second.upper(), "Somebody Else", fourth + " 2"
    path = saved(pd.concat([frame, again]))
    found = findings(path, "near-duplicate", memory=memory)
    assert found.index.tolist() == [300, 301]
    assert not found.flagged.any()
    assert "row 11 entered again" in found.why[300]
    assert len(oddrows.detect(path, apply="all").fixed()) == 304


def test_namesakes_are_two_people(saved):
    frame = people()[["id", "name", "town"]]
    frame.loc[150:, "name"] = frame.name[:150].to_numpy()[np.arange(150) // 3]
    assert findings(saved(frame), "near-duplicate").empty

"""A check from outside the package reaches every output, from memory and from disk."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oddrows.checks import checks
from oddrows.checks.check import Check
from oddrows.detectors.proposals import Proposal


class Shouting(Check):
    name = "shouting"

    def __init__(self, column):
        self.column = column

    @classmethod
    def fit(cls, sample):
        return cls("note") if "note" in sample.batch.texts else None

    def score(self, batch):
        text = batch.texts[self.column]
        is_loud = np.array([word.endswith("!") for word in text.words])[text.codes]
        yield Proposal("shout", self.column, np.flatnonzero(is_loud), 50.0, "a note shouts")

    def explain(self, hits, number):
        return "no other note ends in an exclamation mark"

    def state(self):
        return {"column": self.column}

    @classmethod
    def restore(cls, state, schema):
        return cls(state.get("column", str))


@pytest.mark.parametrize(("memory", "place"), [("9GB", "in memory"), ("50KB", "from disk")])
def test_its_findings_reach_every_output(run, memory, place):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=600), "note": random.choice(["ok", "late"], 600)})
    frame.loc[432, "note"] = "help!"
    frame.to_csv("in.csv", index=False)
    checks.CHECKS.insert(0, Shouting)
    try:
        outputs = "--report", "r.html", "--save-model", "m", "--findings", "f.csv"
        text = run("detect", "in.csv", "--memory", memory, *outputs).stdout
        later = json.loads(run("check", "m", "in.csv", "--memory", memory, "--json").stdout)
    finally:
        checks.CHECKS.remove(Shouting)
    why = "no other note ends in an exclamation mark"
    assert f"Worked {place}" in text
    assert f"shout: {why}" in text
    assert why in Path("r.html").read_text()
    expected = {"row": 433, "column": "note", "value": "help!", "kind": "shout", "why": why}
    for (line,) in (later["findings"], pd.read_csv("f.csv").to_dict("records")):
        assert line.items() >= expected.items()
    assert [one["row"] for one in later["outliers"]] == [433]

import difflib
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import oddrows
from tests.report.pages import orders, sound_orders

MODELS = sorted((Path(__file__).parents[1] / "fixtures").glob("*.oddrows"))


def columns_of(data, **options):
    return {one["name"]: one for one in oddrows.describe(data, **options).to_dict()["columns"]}


def test_a_table_is_counted_as_pandas_counts_it():
    frame = orders()
    frame.loc[[1, 2, 3], "price"] = ["", "NULL", "#REF!"]
    frame.loc[4, "country"] = None
    found, prices = columns_of(frame), pd.to_numeric(frame.price, errors="coerce")
    assert (found["price"]["blank"], found["price"]["junk"], found["country"]["blank"]) == (2, 1, 1)
    assert found["price"]["range"] == [prices.min(), prices.max()]
    assert found["day"]["range"][0] == "01/01/1900"
    assert found["country"]["distinct"] == frame.country.nunique()
    shares = frame.country.value_counts()[:3] / len(frame)
    assert [tuple(one.values()) for one in found["country"]["commonest"]] == list(shares.items())


def test_whole_numbers_that_one_float_stands_for_are_not_counted_as_one():
    frame = sound_orders()
    odd = np.arange(len(frame)) % 2
    found = columns_of(frame.assign(exact=2**53 - 2 + odd, merged=2**53 + odd))
    assert found["exact"]["distinct"] == 2
    assert "distinct" not in found["merged"]


def test_the_text_is_the_same_from_disk_and_for_any_threads(tmp_path):
    frame = sound_orders(30_000)[["country", "qty", "price"]]
    frame.to_csv(path := tmp_path / "in.csv", index=False)
    text = str(oddrows.describe(path, jobs=1))
    assert text == str(oddrows.describe(path, jobs=2))
    with pytest.warns(oddrows.Notice, match="from disk"):
        assert text == str(oddrows.describe(path, memory="8MB"))


def test_one_new_fact_changes_one_line():
    frame = sound_orders().assign(weight=np.linspace(1, 2, 900))
    before = str(oddrows.describe(frame)).splitlines()
    frame.loc[899, "weight"] = 2.001
    after = str(oddrows.describe(frame)).splitlines()
    changes = [line for line in difflib.ndiff(before, after) if line[0] in "+-"]
    assert changes == ["- - range: 1 to 2", "+ - range: 1 to 2.001"]


def test_rules_are_listed_once_whether_or_not_the_model_was_saved(tmp_path):
    rules = {
        "columns": {"qty": {"missing": [99]}},
        "rules": [{"holds": "price > 0", "level": "warn"}],
    }
    model = oddrows.detect(sound_orders(), rules=rules, save_model=tmp_path / "m.bin").model
    assert str(oddrows.describe(model)) == str(oddrows.describe(tmp_path / "m.bin"))
    for found in oddrows.describe(model), oddrows.describe(sound_orders(), rules=rules):
        facts = found.to_dict()
        assert facts["declared"] == ["price > 0 (level warn)", "qty has no value if it is 99"]
        assert "total = qty * price in 900 of 900 rows" in facts["learned"]
        assert "price > 0" not in facts["learned"]


def test_a_model_shows_only_what_it_holds():
    frame = orders().assign(secret="hunter2")
    model = oddrows.detect(frame, ignore="secret").model
    text, found = str(oddrows.describe(model)).lower(), columns_of(model)
    assert found["country"]["values"] == ["australia", "germany", "portugal"]
    ends = frame.price.astype(float).quantile([0.01, 0.99])
    assert found["price"]["usual_range"] == pytest.approx(list(ends), abs=0.2)
    assert "germnay" not in text
    assert "hunter2" not in text + str(oddrows.describe(frame, ignore="secret"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_every_stored_model(run, path):
    model, facts = oddrows.load(path), json.loads(run("describe", path, "--json").stdout)
    assert facts["method"] == model.method
    assert [one["name"] for one in facts["columns"]] == [one.name for one in model.schema]
    assert any("blank" in one for one in facts["columns"]) == path.stem.startswith("v2")
    ranged = {one["name"] for one in facts["columns"] if "usual_range" in one}
    assert ranged >= set(model.schema.measurements)
    page = MarkdownIt().render(run("describe", path).stdout)
    assert page.count("<h3>") == len(facts["columns"])


def test_names_and_cells_stay_text(run):
    name, cells = "`<i>\n# a", ["[b](c)\x1b", "` <b>", "*d*"]
    pd.DataFrame({name: cells * 20, "n": range(60)}).to_csv("in.csv", index=False)
    text = run("describe", "in.csv").stdout
    page = MarkdownIt().render(text)
    assert "\x1b" not in text
    assert r"<h3><code>`&lt;i&gt;\n# a</code></h3>" in page
    assert not any(tag in page for tag in ("<i>", "<b>", "<a ", "<em>"))


def test_a_model_comes_alone_and_takes_no_roles(run):
    shutil.copy(MODELS[0], "m.oddrows")
    assert "as it was saved, without --ignore" in run("describe", "m.oddrows", "--ignore", 1).stderr
    assert "one model" in run("describe", "m.oddrows", "m.oddrows").stderr
    Path("m.oddrows").write_text("a,b\n")
    outcome = run("describe", "m.oddrows")
    assert (outcome.exit_code, "is damaged" in outcome.stderr) == (2, True)

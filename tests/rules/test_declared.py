import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import Rule
from tests.checks.tables import findings, flagged


def sales(count=600, seed=0):
    random = np.random.default_rng(seed)
    qty, price = random.integers(1, 6, count), random.uniform(5, 90, count).round(2)
    columns = {"id": [f"A{seed}{one:06}" for one in range(count)], "qty": qty, "price": price}
    columns |= {"total": (qty * price).round(2), "shop": random.choice(["east", "west"], count)}
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, count), "D")
    return pd.DataFrame(columns | {"day": days, "buyer": 2 * random.integers(0, 150, count)})


def rows_of(flags):
    return np.flatnonzero(flags).tolist()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "wrong"),
    [
        ("qty", "min = 2\nmax = 4", "qty < 2 or qty > 4"),
        ("qty", "values = [1, 2, 3]", "qty > 3"),
        ("qty", "pattern = '[1-4]'", "qty == 5"),
        ("SHOP", "values = ['east']", "shop != 'east'"),
        ("day", "max = 2024-10-01", "day > '2024-10-01'"),
        ("id", r"pattern = 'A0{4}[0-4]\d\d'", "index >= 500"),
    ],
)
def test_limits_hold_however_many_rows_break_them(name, text, wrong, tmp_path):
    (tmp_path / "rules.toml").write_text(f"[columns.{name}]\n{text}")
    assert flagged(sales(), rules="rules.toml") == sales().query(wrong).index.tolist()


def test_a_blank_breaks_only_the_rule_against_blanks():
    frame = sales()
    frame.loc[4, "price"] = np.nan
    assert flagged(frame, rules={"columns": {"price": {"min": 1}}}) == []
    assert flagged(frame, rules={"columns": {"price": {"blank": False}}}) == [4]


def test_codes_are_blanked_and_break_no_rule():
    frame = sales()
    frame.loc[:99, "qty"] = 9
    result = oddrows.detect(frame, rules={"columns": {"qty": {"missing": [9], "max": 5}}})
    assert rows_of(result.fixed().qty.isna()) == list(range(100))
    assert set(result.findings().kind) == {"placeholder"}
    assert result.reasons([0])[0][0].value == 9


def test_a_warning_flags_no_row():
    found = findings(sales(), "rule", rules=[Rule("price < 80", "qty = 5", level="warn")])
    assert found.index.tolist() == sales().query("price >= 80 and qty == 5").index.tolist()
    assert not found.flagged.any()


def test_a_kind_is_skipped_in_one_column():
    frame = sales().drop(columns="total")
    frame.loc[5, "price"], frame.loc[6, "qty"] = 51234.5, 7321
    assert flagged(frame, rules={"columns": {"price": {"skip": ["extreme"]}}}) == [6]


def test_keys_and_limits_hold_across_groups_and_in_small_ones():
    frame = sales().assign(region=lambda own: own.buyer % 7 * 1.5)
    frame.loc[:2, "shop"] = "kiosk"
    frame.loc[0, ["qty", "total"]] = 6, 6 * frame.price[0]
    frame.loc[1, "region"] = (frame.region[1] + 1.5) % 10.5
    east, west = (frame.index[frame.shop == one][-1] for one in ("east", "west"))
    frame.loc[east, "id"] = frame.id[west]
    rules = [Rule("qty <= 5"), Rule(key=("id",)), Rule(key=("buyer",), decides="region")]
    result = oddrows.detect(frame, by="shop", rules=rules, report="report.html")
    assert rows_of(result.is_outlier) == [0, 1, max(east, west)]
    assert np.isnan(result.scores[2])
    assert result.details["groups"] == 2

    kept = result.findings().query("row == 1").assign(action="keep")
    assert flagged(frame, by="shop", rules=rules, accept=kept) == [1, max(east, west)]
    later = oddrows.check(result.model, frame[:3])
    assert rows_of(later.is_outlier) == [0]
    assert not later.is_clean.any()


def test_a_model_keeps_its_rules_and_the_keys_of_another_table(tmp_path):
    with closing(sqlite3.connect("shop.db")) as database:
        pd.DataFrame({"n": np.arange(0, 300, 2)}).to_sql("buyers", database)
    reference = {"table": "shop.db", "sql": "select n from buyers"}
    rules = {"columns": {"buyer": {"references": reference}, "qty": {"max": 5, "missing": [0]}}}
    assert flagged(sales(), rules=rules, save_model="model") == []
    (tmp_path / "shop.db").unlink()
    later = sales(200, 1)
    later.loc[3, "buyer"], later.loc[5, "qty"] = 131, 0
    later.loc[4, ["qty", "total"]] = 6, 6 * later.price[4]
    assert rows_of(oddrows.check("model", later).is_outlier) == [3, 4, 5]

    buyers = {"table": pd.DataFrame({"buyer": np.arange(300)})}
    added = {"columns": {"buyer": {"references": buyers}}, "rules": [{"holds": "id <> 'A1000009'"}]}
    assert rows_of(oddrows.check("model", later, rules=added).is_outlier) == [4, 5, 9]


def test_a_listed_fault_does_not_fail_a_load():
    later = sales(200, 1)
    later.loc[:99, "price"] = np.nan
    model = oddrows.detect(sales()).model
    assert not oddrows.check(model, later).passed
    assert oddrows.check(model, later, rules={"gate": {"warn": ["blanks"]}}).passed
    assert oddrows.check(model, later, rules={"columns": {"price": {"warn": ["blanks"]}}}).passed
    assert not oddrows.check(model, later, rules={"columns": {"qty": {"warn": ["blanks"]}}}).passed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[columns.qty]\nmax = four\n", "line 2"),
        ("[column.qty]\nmax = 4", "no key 'column'; did you mean 'columns'"),
        ("[columns.qtty]\nmax = 4", r"\[columns.qtty\]: there is no column"),
        ("[columns.qty]\nunique = 'yes'", "`unique` must be true or false"),
        ("[columns.qty]\nmax = 'many'", r"\[columns.qty\] max: 'many' is not a number"),
        ("[columns.qty]\nskip = ['extrem']", "did you mean 'extreme'"),
        ("[columns.price]\nmin = 0", "'price' is left out"),
        ("[columns.qty]\nreferences = { table = 'none.csv' }", "references: no such file"),
        ("[[rules]]\nkey = ['id']\n[[rules]]\nwhere = 'qty = 1'", "rule 2: give either"),
        ("[[rules]]\nkey = ['id']\nlevel = 'of'", "rule 1: `level` must be"),
    ],
)
def test_a_mistake_names_its_place(text, message, tmp_path):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises(oddrows.InputError, match=f"rules.toml.*{message}"):
        oddrows.detect(sales(), rules="rules.toml", ignore="price")


def test_other_methods_take_no_rules():
    with pytest.raises(oddrows.InputError, match="need the method auto"):
        oddrows.detect(sales(), "knn", rules=[Rule("qty < 5")])


@pytest.mark.parametrize("by", [None, "shop"])
def test_saved_rules_flag_the_same_rows(by, tmp_path):
    frame = sales().rename(columns={"price": "unit price"})
    frame.loc[[9, 90], "total"] += 3
    result = oddrows.detect(frame, by=by, save_rules="learned.toml")
    saved = tomllib.loads((tmp_path / "learned.toml").read_text())["rules"]
    assert 'total = qty * "unit price"' in [one.get("holds") for one in saved]
    assert sum(one.support.breaches for one in result.rules if "*" in str(one)) == 2
    for rules in "learned.toml", result.rules:
        assert flagged(frame, by=by, rules=rules) == rows_of(result.is_outlier) == [9, 90]


@pytest.mark.parametrize("text", ["total = price * qty", "total / qty - price = 0"])
def test_a_forbidden_equation_is_known_in_any_arrangement(text):
    frame, off = sales(), [Rule(text, level="off")]
    model = oddrows.detect(frame).model
    frame.loc[9, "total"] += 3
    assert findings(frame, "rule", rules=off).empty
    assert "rule" in set(oddrows.check(model, frame).findings().kind)
    assert "rule" not in set(oddrows.check(model, frame, rules=off).findings().kind)


def test_a_key_that_is_turned_off_in_check_gives_no_findings(tmp_path):
    frame = sales()
    model = oddrows.detect(frame).model
    frame.loc[9, "id"] = frame.id[300]
    (tmp_path / "off.toml").write_text('[[rules]]\nkey = ["id"]\nlevel = "off"\n')
    assert "id" in set(oddrows.check(model, frame).findings().column)
    assert "id" not in set(oddrows.check(model, frame, rules="off.toml").findings().column)


def test_a_run_without_a_rules_file_loads_no_parser():
    sales().to_csv("in.csv", index=False)
    program = (
        "import oddrows, sys; oddrows.detect('in.csv', save_model='model');"
        "oddrows.check('model', 'in.csv'); print({'sqlglot', 'tomlkit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_pattern_does_not_judge_a_text_that_is_read_in_part():
    frame = sales().assign(note=["word " * 99 + "end", "word", *["the end"] * 598])
    found = findings(frame, "rule", rules={"columns": {"note": {"pattern": ".*end"}}})
    assert found.index.tolist() == [1]


def test_the_command_takes_rules_from_its_config_and_overwrites_none(run, tmp_path):
    sales().to_csv("in.csv", index=False)
    (tmp_path / "rules.toml").write_text("[columns.qty]\nmax = 4")
    (tmp_path / "config.toml").write_text("rules = 'rules.toml'")
    printed = run("detect", "in.csv", "--config", "config.toml").stdout
    assert f"{(sales().qty > 4).sum()} rows: qty breaks the declared rule that qty <= 4" in printed
    both = "--rules", "rules.toml", "--save-rules", "rules.toml"
    assert run("detect", "in.csv", *both).exit_code == 2

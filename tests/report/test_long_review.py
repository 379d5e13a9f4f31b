"""What is left to decide, what each column holds, and which rules to go on with."""

import tomllib
from pathlib import Path

import pandas as pd

import oddrows
from oddrows.report import columns
from tests.gate.test_history import dated, model
from tests.report.browsers import save
from tests.report.pages import (
    HOSTILE,
    choose,
    download,
    listed,
    orders,
    press,
    sound_orders,
)


def test_the_filter_and_the_progress_follow_the_decisions(show):
    page = show(orders(), "detect")
    progress = page.locator("#causes li", has_text="typo").locator(".progress")
    assert progress.inner_text() == "0 of 3 decided"
    undecided = [int(one["row"]) for one in download(page) if one["action"] == "review"]
    page.check("#undecided")
    assert sorted(listed(page)) == undecided
    assert 21 not in undecided

    choose(page, "typo")
    page.get_by_label("Action for country in row 12").select_option("blank")
    page.get_by_label("Action for country in row 212").select_option("replace")
    page.get_by_label("Replacement for country in row 212").fill("")
    assert (len(listed(page)), progress.inner_text()) == (3, "1 of 3 decided")
    press(page, "Keep")  # which spares row 12
    assert progress.inner_text() == "All decided"
    actions = [one["action"] for one in download(page) if one["kind"] == "typo"]
    assert actions == ["blank", "keep", "keep"]
    page.click("#refilter")
    assert page.inner_text("#matches") == "Nothing here is undecided."
    page.click("#undo")
    page.click("#refilter")
    assert sorted(listed(page)) == [212, 412]


def test_rules_are_kept_or_turned_off_in_a_file_that_the_next_run_takes(show):
    frame = orders().rename(columns={"price": 'net "price"'})
    frame.loc[40, "order_id"] = "A7"
    page = show(frame, "detect")
    assert page.is_hidden("#download-rules")
    assert page.locator("#rules li", has_text="is unique").count() == 1
    page.get_by_label("Choice for the rule order_id is unique").select_option("keep")
    equation = page.get_by_label("Choice for the rule total = ")
    equation.select_option("off")
    page.click("#undo")
    assert page.get_by_label("Action for total in row 36").input_value() != "keep"
    equation.select_option("off")
    assert [one["action"] for one in download(page) if one["kind"] == "rule"] == ["keep"] * 2
    save(page, "#download-rules", "rules.toml")
    assert tomllib.loads(Path("rules.toml").read_text())["rules"] == [
        {"key": ["order_id"]},
        {"holds": 'total = qty * "net ""price"""', "level": "off"},
    ]
    page = show(frame, "detect", "--rules", "rules.toml")
    assert "total = " not in page.inner_text("#rules")
    assert page.get_by_label("Choice for the rule order_id").count() == 0


def test_a_rule_that_is_kept_in_one_group_is_kept_in_all(show):
    page = show(orders(), "detect", "--by", "country")
    choose(page, "total = ", "#rules")
    choices = page.locator("#rules li", has_text="total = ").locator("select")
    choices.first.select_option("keep")
    assert [one.input_value() for one in choices.all()] == ["keep"] * 3
    save(page, "#download-rules", "rules.toml")
    found = oddrows.detect("in.csv", by="country", rules="rules.toml").findings().to_pandas()
    assert {36, 336} <= set(found.query("kind == 'rule'").row)


def summary(page, name):
    return page.locator("#summaries tbody tr", has_text=name).locator("td").all_inner_texts()


def test_each_column_is_summed_up(show, monkeypatch):
    frame = sound_orders().replace("Germany", HOSTILE)
    frame.loc[:89, "price"], frame.loc[100, "price"] = "", "#REF!"
    page = show(frame, "detect", "--ignore", "total")
    prices = pd.to_numeric(frame.price, errors="coerce")
    ends = f"{prices.min():g} to {prices.max():g}"
    assert summary(page, "price")[1:6] == ["1", "10%", "0.1%", str(prices.nunique()), ends]
    assert summary(page, "day")[5] == "01/01/2024 to 26/10/2024"
    assert f"{HOSTILE} {(frame.country == HOSTILE).mean():.0%}" in summary(page, "country")[6]
    assert summary(page, "total") == []
    assert page.is_hidden("#sampled")

    monkeypatch.setattr(columns, "_MOST_ROWS", 200)
    page = show(frame, "detect")
    assert "200 random rows" in page.inner_text("#sampled")
    assert summary(page, "order_id")[4] == "200"


def test_the_charts_of_a_real_broken_load(show):
    with Path("m.oddrows").open("wb") as sink:
        model().write(sink)
    load = dated(days=-5)[:100]
    page = show(load.assign(gross=load.gross * 100), "check m.oddrows", status=1)
    captions = page.locator("#general figcaption").all_inner_texts()
    assert captions == ["rows", "at: middle date", "gross: median"]
    rows, _, cents = page.locator("#general figure").all()
    assert "." not in rows.locator(".legend").inner_text()
    assert float(cents.locator("svg[role=img] .expected").get_attribute("height")) > 8
    assert float(summary(page, "gross")[5].split()[0]) == round(load.gross.min() * 100)

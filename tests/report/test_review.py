"""A reader reviews the findings, and downloads them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from oddrows.report import content, selection
from tests.report.pages import (
    HOSTILE,
    NO_DATES,
    PLACEHOLDERS,
    TYPOS,
    WRONG_TOTALS,
    cells,
    choose,
    download,
    listed,
    orders,
    press,
    show_all,
    sound_orders,
)


def numbers(*rows):
    return sorted(row + 1 for some in rows for row in some)


def test_a_cause_or_a_rule_lists_its_rows(show):
    page = show(orders(), "detect")
    everything = numbers(TYPOS, PLACEHOLDERS, WRONG_TOTALS, NO_DATES)
    assert sorted(listed(page)) == everything
    marked = set(page.locator("#rows .marked").all_inner_texts())
    assert marked == {"Germnay", "Portgual", "Austrlaia", "-999", "1.10", "2.20", "01/01/1900"}
    choose(page, "typo")
    assert sorted(listed(page)) == numbers(TYPOS)
    choose(page, "total = qty * price", "#rules")
    assert sorted(listed(page)) == numbers(WRONG_TOTALS)
    assert page.locator("#density .mark").count() == 2
    choose(page, "total = qty * price", "#rules")
    assert sorted(listed(page)) == everything


def test_every_sort_of_rule_leads_to_its_breaches(show):
    frame = sound_orders()
    days = pd.to_datetime(frame.day, dayfirst=True)
    frame["sent"] = (days + pd.to_timedelta(frame.qty, "D")).dt.strftime("%d/%m/%Y")
    frame["shop"] = [f"S{row % 30}" for row in range(900)]
    frame["town"] = [["Lyon", "Porto", "Bonn"][row % 3] for row in range(900)]
    frame.loc[70, ["day", "sent"]], frame.loc[90, "town"] = ("20/06/2024", "01/05/2024"), "Bonn"
    page = show(frame, "detect")
    for rule, row in {"sent >= day": 71, "shop decides town": 91}.items():
        choose(page, rule, "#rules")
        assert listed(page) == [row]


def test_findings_that_flag_no_row_are_reviewed_apart(show):
    page = show(orders(), "detect")
    choose(page, "Not flagged", "#tabs")
    assert sorted(listed(page)) == [901, 902]
    action = page.get_by_label("Action for row 901")
    assert action.locator("option").all_inner_texts() == ["Undecided", "Keep", "Drop row"]
    action.select_option("keep")
    assert [one["action"] for one in download(page)[-2:]] == ["keep", "drop"]


def test_an_untouched_download_is_the_findings_file(show):
    frame = orders().rename(columns={"qty": "=qty", "country": HOSTILE})
    odd = ["=1+1", ' @x, "y"\nz', "-", "\u00a0=é", "+1 a", "'=a"]
    frame.loc[700:705, "price"] = odd
    page = show(frame, "detect", "--findings", "f.csv")
    assert {"'=1+1", "\u00a0=é"} <= {one["value"] for one in download(page)}
    assert Path("decided.csv").read_bytes() == Path("f.csv").read_bytes()
    assert page.locator("img").count() == 0


def test_decisions_are_downloaded_and_applied(show, run):
    page, expected = show(orders(), "detect"), orders().astype(str)[:900]
    page.get_by_label("Action for day in row 51").select_option("keep")
    page.get_by_label("Action for country in row 12").select_option("blank")
    page.get_by_label("Take the suggestion for country in row 412").click()
    page.get_by_label("Action for country in row 212").select_option("replace")
    page.get_by_label("Replacement for country in row 212").fill('=Spain, "south"')
    choose(page, "qty is -999")
    page.fill("#bulk-value", "3")
    press(page, "Replace")
    choose(page, "total = qty * price", "#rules")
    press(page, "Blank")
    page.get_by_label("Action for total in row 36").select_option("keep")
    assert page.inner_text("#tally") == "6 to replace · 2 to blank · 2 to drop · 2 kept"
    assert '\'=Spain, "south"' in [one["replacement"] for one in download(page)]

    assert run("fix", "in.csv", "decided.csv", "--output", "out.csv").exit_code == 0
    expected.loc[TYPOS, "country"] = ["", '\'=Spain, "south"', "Australia"]
    expected.loc[PLACEHOLDERS, "qty"], expected.loc[335, "total"] = "3", ""
    assert pd.read_csv("out.csv", dtype=str).fillna("").to_dict() == expected.to_dict()

    page = show(orders(), "detect", "--accept", "decided.csv")
    assert sorted(listed(page)) == numbers(TYPOS, PLACEHOLDERS, [335])


def test_an_expected_number_keeps_its_size_in_a_file_of_decimal_commas(show, run):
    weights = np.random.default_rng(0).uniform(1, 2, 301)
    frame = pd.DataFrame(
        {"kg": [f"{one:.3f}".replace(".", ",") for one in weights], "n": weights[::-1]}
    )
    frame.loc[7, "kg"] = "950,125"
    page = show(frame, "detect", "--method", "knn", "--top", 1)
    page.get_by_label("Action for kg in row 8").select_option("replace")
    download(page)
    assert run("fix", "in.csv", "decided.csv", "--output", "out.csv").exit_code == 0
    assert re.fullmatch(r"1,\d+", pd.read_csv("out.csv", dtype=str).kg[7])


def test_a_whole_cause_is_decided_though_few_of_its_rows_are_on_screen(show, monkeypatch):
    monkeypatch.setattr(content, "_MOST_WHOLE", 30)
    frame = sound_orders()
    frame.loc[::9, "qty"] = -999
    page = show(frame, "detect")
    choose(page, "qty is -999")
    assert len(listed(page)) < 100
    assert page.inner_text("#bulk-column :checked") == "100 cells of qty"
    press(page, "Keep")
    assert [one["action"] for one in download(page)] == ["keep"] * 100
    press(page, "Reset")
    assert [one["action"] for one in download(page)] == ["blank"] * 100
    show_all(page)
    assert cells(page, "qty") == ["-999"] * 100
    assert cells(page, "price").count("·") == 70
    assert "30 of the 100 rows" in page.inner_text("#density")


def test_a_replacement_that_was_left_empty_stops_the_download(show):
    page = show(orders(), "detect")
    page.get_by_label("Action for qty in row 21").select_option("replace")
    choose(page, "typo")
    page.click("#download")
    assert page.inner_text("#tally") == "Row 21 needs a replacement for qty."
    page.keyboard.type("4")
    page.keyboard.press("Escape")
    assert [one["replacement"] for one in download(page) if one["row"] == "21"] == ["4"]


def test_a_page_that_cannot_hold_every_finding_says_so(show, monkeypatch):
    monkeypatch.setattr(selection, "MOST_FINDINGS", 40)
    frame = orders()
    frame.loc[700:799, "qty"] = -999
    page = show(frame, "detect")
    assert "40 of the 112 rows" in page.inner_text("#partial")
    assert page.inner_text("#download") == "Download only these 40 findings"
    kinds = [one["kind"] for one in download(page)]
    assert (len(kinds), kinds.count("typo"), kinds.count("duplicate")) == (40, 3, 2)


def test_a_broken_load_comes_first_and_can_be_accepted(show, run):
    frame = sound_orders().drop(columns="total")
    frame.to_csv("old.csv", index=False)
    run("detect", "old.csv", "--save-model", "m")
    frame["price"] = frame.price.astype(float) * 100
    page = show(frame, "check m", status=1)
    assert "price has shifted" in page.locator("main section:visible").first.inner_text()
    assert page.locator("#up option").all_inner_texts() == ["qty"]
    page.get_by_label("Action for price", exact=True).select_option("keep")
    assert (download(page)[0]["row"], download(page)[0]["action"]) == ("", "keep")
    assert run("check", "m", "in.csv", "--accept", "decided.csv").exit_code == 0


def test_a_load_in_which_no_row_can_be_judged_has_a_page(show, run):
    sound_orders().to_csv("old.csv", index=False)
    run("detect", "old.csv", "--by", "country", "--save-model", "m")
    page = show(sound_orders().assign(country="Chile"), "check m", status=1)
    assert page.inner_text("h1").startswith("Failed")
    assert page.is_visible("#general")
    assert page.is_hidden("#review")


def test_an_ignored_column_is_in_neither_the_page_nor_the_download(show):
    frame = orders().assign(secret=np.char.add("private", np.arange(902).astype(str)))
    page = show(frame, "detect", "--ignore", "secret,order_id")
    assert {one["id"] for one in download(page)} == {""}
    for name in "r.html", "decided.csv":
        text = Path(name).read_text()
        assert "Germnay" in text
        assert "private" not in text
        assert '"A12"' not in text

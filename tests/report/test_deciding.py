"""The report writes only what its reader has seen, and loses nothing that they did."""

from pathlib import Path

import pandas as pd

from tests.report.pages import TYPOS, choose, download, orders, press, sound_orders


def decided(page, column):
    lines = (one for one in download(page) if one["column"] == column)
    return [(int(one["row"]), one["action"], one["replacement"]) for one in lines]


def repaired(page, run):
    download(page)
    outcome = run("fix", "in.csv", "decided.csv", "--output", "out.csv")
    assert outcome.exit_code == 0, outcome.output
    return pd.read_csv("out.csv", dtype=str, keep_default_na=False)


def finding(page, subject):
    return page.locator("#rows .finding", has=page.get_by_label(f"Action for {subject}"))


def type_into(page, subject, text):
    page.locator("#rows").get_by_label(f"Action for {subject}").select_option("replace")
    page.locator("#rows").get_by_label(f"Replacement for {subject}").fill(text)
    return finding(page, subject).locator(".note").text_content()


def test_an_expected_value_is_shown_before_replace_offers_it(show, edits):
    edits[36, "rule"] = {"replacement": None}
    page = show(orders(), "detect")
    total = finding(page, "total in row 36")
    assert total.locator(".proposal").inner_text() == "Expected: 5.74"
    assert total.get_by_role("button").count() == 0
    total.locator("select").select_option("replace")
    assert page.get_by_label("Replacement for total in row 36").input_value() == "5.74"


def test_a_suggestion_is_taken_with_one_click_and_otherwise_stays_one(show, run):
    page = show(orders(), "detect")
    typo = finding(page, "country in row 12")
    assert typo.locator(".proposal").inner_text() == "Suggested: Germnay → Germany"
    typo.get_by_role("button", name="Take").click()
    type_into(page, "country in row 212", "Spain")
    page.get_by_label("Action for country in row 212").select_option("review")
    assert decided(page, "country") == [
        (12, "replace", "Germany"),
        (212, "review", "Portugal"),
        (412, "review", "Australia"),
    ]
    assert repaired(page, run).country[TYPOS].tolist() == ["Germany", "Portgual", "Austrlaia"]


def test_the_suggestions_of_a_cause_are_listed_and_spare_what_is_decided(show, run):
    page = show(orders(), "detect")
    choose(page, "typo")
    page.get_by_label("Action for country in row 212").select_option("keep")
    assert page.inner_text("#bulk-take-effect") == "This writes to 2 cells of country:"
    assert page.locator("#bulk-take-list li").all_inner_texts() == [
        "Germnay → Germany in 1 cell",
        "Austrlaia → Australia in 1 cell",
    ]
    press(page, "Take 2 suggestions")
    assert repaired(page, run).country[TYPOS].tolist() == ["Germany", "Portgual", "Australia"]


def test_nothing_in_bulk_swaps_a_sure_repair_for_another_finding_of_its_cell(show, edits, run):
    frame = orders()
    frame.loc[20, "country"] = " Germany "
    half = {"column": "country", "value": " Germany ", "expected": "Germany ", "action": "review"}
    edits[21, "placeholder"] = half | {"replacement": "Germany "}
    page = show(frame, "detect")
    page.fill("#search", "A21")
    page.select_option("#bulk-column", label="2 cells of country")
    assert page.locator("#bulk").get_by_role("button", name="Replace").is_disabled()
    press(page, "Take 1 suggestion")
    assert repaired(page, run).country[[20, 211]].tolist() == ["Germany", "Portugal"]


def test_a_search_replaces_only_in_the_column_where_it_found_its_text(show):
    frame = orders()
    frame.loc[11, "price"] = "#REF!"
    page = show(frame, "detect")
    page.fill("#search", "Germnay")
    page.fill("#bulk-value", "Spain")
    assert page.inner_text("#bulk-typed-effect") == "Replace writes to 1 cell of country:"
    assert page.inner_text("#bulk-typed-list") == "Germnay → Spain in 1 cell"
    press(page, "Replace")
    assert decided(page, "country")[0] == (12, "replace", "Spain")
    assert decided(page, "price") == [(12, "blank", "")]

    page.fill("#search", "A121")  # no finding is about this text, so the reader names the column
    assert page.is_hidden("#bulk-value")
    page.select_option("#bulk-column", label="1 cell of qty")
    assert page.input_value("#bulk-value") == ""
    page.fill("#bulk-value", "Spain")
    assert page.inner_text("#bulk-typed-effect") == "qty holds numbers, and this is not one."
    assert page.locator("#bulk").get_by_role("button", name="Replace").is_disabled()


def test_a_value_that_does_not_suit_its_column_stops_the_download(show):
    page = show(orders(), "detect")
    assert type_into(page, "day in row 51", "soon") == "Write it like 31/01/2024."
    assert type_into(page, "day in row 51", "30/02/2024").startswith("There is no such day.")
    page.click("#download")
    assert page.inner_text("#tally") == "Row 51 needs another replacement for day."
    page.locator("#detail input:focus").fill("2024-02-29")
    page.keyboard.press("Escape")
    assert decided(page, "day") == [(51, "replace", "2024-02-29")]


def test_fix_takes_what_the_page_lets_through(show, run):
    moments = pd.Series(pd.date_range("2024-01-01", periods=900, freq="617min")).sample(
        frac=1, random_state=0, ignore_index=True
    )
    price = sound_orders().price
    cases = {  # the column, what is refused, what is typed, and what is written
        "euros": (price.str.replace(".", ","), ["1,234", "1.2.3", "5%"], "7.5", "7,50"),
        "share": (price.iloc[::-1].to_numpy() + "%", ["5", " "], "5%", "5.00%"),
        "named": (moments.dt.strftime("%d %b %Y"), ["31 Apr 2024"], "2024-03-04", "04 Mar 2024"),
        "zoned": (
            moments.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
            ["2024-03-04T10:00:00", "2024-03-04T25:00:00Z"],
            "2024-03-04T10:00:00Z",
            "2024-03-04T10:00:00Z",
        ),
        "clock": (moments.dt.strftime("%H:%M"), ["10:61", "2024-03-04"], "09:30", "09:30"),
    }
    frame = pd.DataFrame({name: case[0] for name, case in cases.items()})
    for row, name in enumerate(cases):
        frame.loc[row, name] = "#REF!"
    page = show(frame, "detect")
    for row, (name, (_, refused, typed, _)) in enumerate(cases.items(), 1):
        for text in refused:
            assert type_into(page, f"{name} in row {row}", text), text
        assert type_into(page, f"{name} in row {row}", typed) == ""
    fixed = repaired(page, run)
    written = [fixed.loc[row, name] for row, name in enumerate(cases)]
    assert written == [case[3] for case in cases.values()]


def test_undo_takes_back_a_reset_and_then_each_earlier_step(show):
    page = show(orders(), "detect")
    choose(page, "qty is -999")
    page.get_by_label("Action for qty in row 21").select_option("replace")
    page.get_by_label("Replacement for qty in row 21").press_sequentially("123")
    press(page, "Reset")
    assert decided(page, "qty")[0] == (21, "blank", "")
    page.click("#undo")
    assert decided(page, "qty")[0] == (21, "replace", "123")
    page.click("#undo")
    page.click("#undo")
    assert decided(page, "qty")[0] == (21, "blank", "")
    assert page.is_disabled("#undo")


def test_a_typed_value_outlasts_a_change_of_action(show):
    page = show(orders(), "detect")
    type_into(page, "qty in row 21", "4")
    page.get_by_label("Action for qty in row 21").select_option("keep")
    assert decided(page, "qty")[0] == (21, "keep", "")
    page.get_by_label("Action for qty in row 21").select_option("replace")
    assert decided(page, "qty")[0] == (21, "replace", "4")


def test_a_keep_covers_one_cell_and_a_second_review_carries_it(show, run):
    frame = orders().drop(columns="order_id")
    page = show(frame, "detect")
    page.get_by_label("Action for qty in row 21").select_option("keep")
    assert "Covers this value in row 21 only." in finding(page, "qty in row 21").inner_text()
    download(page, "first.csv")

    page = show(frame, "detect", "--accept", "first.csv")
    page.get_by_label("Action for qty in row 121").select_option("keep")
    assert page.inner_text("#tally").endswith("1 kept earlier")
    kept = repaired(page, run).qty[[20, 120, 220, 320]]
    assert kept.tolist() == ["-999", "-999", "", ""]
    run("detect", "in.csv", "--accept", "decided.csv", "--findings", "left.csv")
    assert pd.read_csv("left.csv").query("column == 'qty'").row.tolist() == [221, 321]


def test_a_value_is_kept_for_later_loads_only_on_request(show, run):
    frame = orders().drop(columns="order_id")
    page = show(frame, "detect")
    page.get_by_label("Action for qty in row 21").select_option("keep")
    box = finding(page, "qty in row 21").get_by_label(
        "In any row of any load (3 more on this page)"
    )
    box.check()
    download(page, "always.csv")
    frame[3:].to_csv("later.csv", index=False)
    run("detect", "later.csv", "--accept", "always.csv", "--findings", "left.csv")
    assert "qty" not in set(pd.read_csv("left.csv").column)

    page.get_by_label("Action for qty in row 121").select_option("blank")
    assert not box.is_checked()
    assert [one[1] for one in decided(page, "qty")] == ["keep", "blank", "keep", "keep"]
    choose(page, "qty is -999")
    press(page, "Keep")
    page.check("#bulk-everywhere")
    download(page)
    assert Path("decided.csv").read_bytes() == Path("always.csv").read_bytes()


def test_carried_keeps_neither_block_a_repair_nor_show_an_ignored_column(show, run):
    Path("old.csv").write_text(
        "row,id,column,value,action\n"
        "21,B7,qty,70,keep\n121,,qty,80,keep\n5,,qty,90,keep\n,,price,0.00123,keep\n"
    )
    page = show(orders(), "detect", "--accept", "old.csv", "--ignore", "price")
    assert "lacks 1 of" in page.inner_text("#withheld")
    assert "0.00123" not in Path("r.html").read_text()
    keeps = [(one["row"], one["id"], one["value"]) for one in download(page)[-2:]]
    assert keeps == [("", "B7", "70"), ("5", "", "90")]
    assert repaired(page, run).qty[[20, 120]].tolist() == ["", ""]


def test_a_placeholder_of_a_whole_column_can_be_blanked_from_undecided(show, run):
    frame = sound_orders().drop(columns="total")
    frame.loc[frame.index % 5 > 0, "qty"] = -999
    page = show(frame, "detect")
    page.get_by_label("Action for qty", exact=True).select_option("blank")
    assert "every cell of the column" in page.inner_text("#general")
    assert (repaired(page, run).qty == "").sum() == 720

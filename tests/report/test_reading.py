"""What the page shows is true to the table, however it is read."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.generate import clusters
from tests.report.browsers import emulates_media
from tests.report.pages import cells, choose, listed, orders, show_all, sound_orders, table


def plain(count=400):
    return pd.DataFrame(clusters(count, 3).round(3), columns=["a", "b", "c"])


def sort_by(page, column):
    page.locator("#rows thead").get_by_role("button", name=re.compile(f"^{column}")).click()
    return cells(page, column)


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_ids_dates_and_amounts_sort_by_what_they_mean(show, method):
    frame = sound_orders().assign(user_id=range(900))
    frame["price"] = [f"${40 * float(one):,.2f}" for one in frame.price]
    page = show(frame, "detect", "--method", method, "--top", 20)
    for column, meaning in {
        "user_id": int,
        "order_id": lambda text: int(text[1:]),
        "day": lambda text: text.split("/")[::-1],
        "price": lambda text: float(text[1:].replace(",", "")),
    }.items():
        found = sort_by(page, column)
        assert found == sorted(found, key=meaning) != sorted(found)


def test_blanks_sort_last_both_ways(show):
    frame = plain()
    frame.loc[7, ["a", "b"]] = 900, np.nan
    page = show(frame, "detect", "--top", 5)
    assert sort_by(page, "b")[-1] == sort_by(page, "b")[-1] == "blank"


@pytest.mark.parametrize("options", [(), ("--method", "knn", "--top", 40), ("--by", "country")])
def test_each_count_is_that_of_the_cells_that_it_marks(show, options):
    page = show(orders(), "detect", *options)
    for more in page.locator(".choices > button:visible").all():
        more.click()
    buttons = page.locator(".choices li button").all()
    assert len(buttons) > 2
    for button in buttons:
        button.click()
        show_all(page)
        assert page.locator("#rows .marked").count() == int(button.locator(".count").inner_text())


def test_a_cause_counts_the_rows_in_which_it_is_not_the_first(show):
    frame = plain(2000) + 100
    frame.loc[:15, "c"], frame.loc[:5, "a"] = 0, -999
    page = show(frame, "detect")
    assert page.locator("#causes li", has_text="c is 0").locator(".count").inner_text() == "16"
    assert page.locator('#rows .marked[data-name="c"]').count() == 16


def test_a_row_with_a_blank_stays_on_the_plot(show):
    frame = plain()
    frame.loc[7, ["a", "b"]] = 900, np.nan
    page = show(frame, "detect", "--top", 5)
    page.select_option("#across", label="b")
    page.select_option("#up", label="c")
    assert page.locator("#density .mark").count() == 5
    assert page.text_content("#density .mark.hollow").startswith("Row 8: blank")
    assert "1 row with no number" in page.inner_text("#density .legend")


@pytest.mark.parametrize("command", ["detect", "check m"])
def test_similar_rows_are_rows_of_the_table(show, run, command):
    frame = plain()
    frame.loc[frame.index % 4 > 0, "c"] = np.nan  # so many that blanks are filled for comparing
    frame.sample(frac=1, random_state=0).to_csv("old.csv", index=False)
    run("detect", "old.csv", "--save-model", "m")
    frame.loc[7, "a"] = 900
    page = show(frame, command, status=int(command != "detect"))
    page.get_by_role("button", name="8", exact=True).click()
    rows = [int(one[4:]) - 1 for one in page.locator("#similar thead th").all_inner_texts()[1:]]
    written = pd.read_csv("in.csv", dtype=str).fillna("blank").loc[rows]
    assert len(set(rows)) == 4
    assert "blank" in written.c[1:].tolist()
    for name in "abc":
        assert page.locator(f"#similar [data-name={name}]").all_inner_texts() == [*written[name]]


def test_the_focus_stays_on_screen(show):
    page = show(table(), "detect", "--top", 60)
    page.set_viewport_size({"width": 900, "height": 500})
    is_seen = """() => {
        const { x, y, width, height } = document.activeElement.getBoundingClientRect();
        const onTop = document.elementFromPoint(x + width / 2, y + height / 2);
        return document.activeElement.contains(onTop);
    }"""
    for button in "#rows tbody button", "#more", "#rows thead button", "#causes li button":
        page.locator(button).first.press("Enter")
        assert page.evaluate("document.activeElement.tagName") != "BODY"
        assert page.evaluate(is_seen)
        if page.is_visible("#detail"):
            assert page.locator("#detail :focus").count() == 1
            page.keyboard.press("Escape")
            assert page.inner_text("#rows :focus") == "8"
            assert page.evaluate(is_seen)


def test_back_restores_the_controls_with_their_content(show):
    page = show(orders(), "detect")
    choose(page, "typo")
    page.fill("#search", "Portgual")
    page.select_option("#across", label="price")
    page.select_option("#up", label="total")
    page.get_by_label("Action for country in row 212").select_option("replace")
    page.get_by_label("Replacement for country in row 212").fill("Spain")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#search"), listed(page)) == ("Portgual", [212])
    assert "typo" in page.inner_text("#causes [aria-pressed=true]")
    assert page.inner_text("#across :checked") == "price"
    assert page.get_attribute("#density svg", "aria-label") == "total against price"
    assert page.get_by_label("Replacement for country in row 212").input_value() == "Spain"
    page = show(orders()[5:], "detect")  # another run's report, at the same address
    assert page.input_value("#search") == ""
    assert page.locator(".changed").count() == 0


def test_search_finds_a_number_however_it_is_grouped(show):
    frame = plain(1300).astype({"b": str})
    frame.loc[[7, 9, 1233], "a"] = 48411, 900, 700
    frame.loc[20, "b"] = "52,300.5"
    page = show(frame, "detect")
    for query, row in {"48,411": 8, "48 411": 8, "1,234": 1234, "52300": 21}.items():
        page.fill("#search", query)
        assert listed(page) == [row]


def test_print_has_every_row(show):
    page = show(table(), "detect", "--top", 86)
    page.evaluate(
        """addEventListener("beforeprint", () => {
            window.printed = document.querySelectorAll("#rows tbody tr").length;
        })"""
    )
    page.pdf()
    assert page.evaluate("printed") == 86
    assert len(listed(page)) < 86


@emulates_media
def test_print_cuts_nothing_off(show):
    page = show(table(), "detect", "--top", 86)
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf())) > 4
    page.emulate_media(media="print")
    hides = "one => one.scrollHeight > one.clientHeight || one.scrollWidth > one.clientWidth"
    assert page.evaluate(f"[...document.querySelectorAll('.scroll')].filter({hides}).length") == 0


def test_a_number_keeps_all_its_digits(show):
    frame = plain()
    frame.loc[7, "a"] = 1207514.08
    page = show(frame, "detect")
    page.locator("#rows tbody button").first.click()
    assert page.inner_text("#rows .marked") == page.inner_text("#similar .marked") == "1207514.08"
    assert "1207514.08" in page.text_content("#detail .mark")


def test_a_legend_explains_each_sort_of_mark(show):
    page = show(table(), "detect")
    keys = page.locator("#density .legend li").all_inner_texts()
    assert keys == ["Few to many rows", "Flagged", "Beyond the edge"]
    assert page.locator("#curve .legend li").all_inner_texts() == ["Score", "Threshold, 6"]
    choose(page, "Only rare", "#tabs")
    assert "Not flagged" in page.inner_text("#density .legend")


def test_a_clustering_names_its_columns_and_its_reference_points(show, run):
    frame = plain().assign(noise=np.random.default_rng(0).random(400))
    options = "--clusters", 3, "--select-columns"
    page = show(frame, "cluster", *options)
    found = json.loads(run("cluster", "in.csv", *options, "--json").stdout)
    assert page.inner_text("#chosen b").split(", ") == found["chosen_columns"]
    assert "noise" in page.inner_text("#chosen .quiet")
    names = page.locator("#clusters thead th").all_inner_texts()[2:]
    for cluster, line in zip(
        found["clusters"], page.locator("#clusters tbody tr").all(), strict=True
    ):
        point = [cluster["reference_point"][name.split("\n")[0]] for name in names]
        shown = list(map(float, line.locator("td").all_inner_texts()))
        assert shown == pytest.approx([cluster["rows"], *point], rel=1e-5)
    assert "reference point" in page.inner_text("#density .legend")
    assert page.locator("#density text.title").all_text_contents()[2:] == ["0", "1", "2"]


def test_a_phone_shows_marked_cells_and_controls_without_scrolling_sideways(show):
    page = show(orders(), "detect")
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for one in page.locator("#rows .marked, #rows select, #download").all():
        box = one.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 360


@emulates_media
def test_dark_mode_is_for_the_screen_alone(show):
    page, paper = show(orders(), "detect"), "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert max(map(int, re.findall(r"\d+", page.evaluate(paper)))) < 50
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"

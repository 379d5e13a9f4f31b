"""A reader gets to the row that they want, and sees it where it is."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from oddrows import Result
from oddrows.report import content
from tests.report.pages import cells, download, listed, orders, show_all, sound_orders


def many():
    frame = sound_orders()
    frame.loc[::9, "qty"] = -999
    return frame


def open_row(page, row):
    page.fill("#search", str(row))
    page.get_by_role("button", name=str(row), exact=True).click()


def test_dates_sort_and_are_found_in_rows_that_are_not_held_whole(show, monkeypatch):
    monkeypatch.setattr(content, "_MOST_WHOLE", 30)
    page, days = show(many(), "detect"), many().day[::9]
    page.get_by_role("button", name="day", exact=True).click()
    show_all(page)
    assert cells(page, "day") == sorted(days, key=lambda day: day.split("/")[::-1])
    assert page.is_hidden("#lacking")
    page.get_by_role("button", name="price", exact=True).click()
    assert "lacks price in 70 of these rows" in page.inner_text("#lacking")
    page.fill("#search", "/03/2024")
    assert sorted(listed(page)) == list(days.index[days.str.endswith("/03/2024")] + 1)
    assert "In 70 rows, the search sees only" in page.inner_text("#lacking")


def test_a_row_is_found_by_its_number(show):
    page = show(many(), "detect")
    page.fill("#search", "1")
    assert listed(page)[0] == 1
    for query in "row 10", "Row10", "#10":
        page.fill("#search", query)
        assert listed(page) == [10]


def test_the_first_result_is_next_to_the_search_box(show):
    page = show(orders(), "detect")
    page.fill("#search", "Portgual")
    for keys in ["Enter"], ["Tab", "Enter"]:
        page.focus("#search")
        for key in keys:
            page.keyboard.press(key)
        assert page.evaluate("document.activeElement.textContent") == "212"
        assert page.is_hidden("#detail")


def test_close_stays_on_a_phones_screen(show):
    page = show(orders(), "detect")
    page.set_viewport_size({"width": 360, "height": 480})
    open_row(page, 36)
    assert page.locator("#detail").evaluate("one => (one.scrollTop = 9999, one.scrollTop)") > 100
    box = page.locator("#close").bounding_box()
    assert box["y"] > 0
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    assert page.is_hidden("#detail")


def readings():
    noise = np.random.default_rng(0).normal(0, 0.1, 900)
    times = pd.date_range("2024-01-13", periods=900, freq="h")
    return pd.DataFrame({"at": times, "level": (10 * np.sin(np.arange(900) / 40) + noise).round(3)})


def test_a_stuck_stretch_is_drawn_around_the_open_row(show):
    frame = readings()
    frame.loc[300:400, "level"] = frame.level[300]
    page = show(frame, "detect")
    for row, share in (311, 0.1), (391, 0.9):
        open_row(page, row)
        plot = page.locator("#detail .series svg[role=img]")
        zero = float(plot.locator("text[text-anchor=middle]:text-is('0')").get_attribute("x"))
        first, *_, last = plot.locator(".mark").evaluate_all(
            "all => all.map(one => one.transform.baseVal[0].matrix.e)"
        )
        assert (zero - first) / (last - first) == pytest.approx(share, abs=0.015)
        assert float(plot.locator(".here").get_attribute("cx")) == pytest.approx(zero)
        page.keyboard.press("Escape")


def test_no_line_is_drawn_where_there_are_no_readings(show):
    frame = readings()
    frame.loc[470:489, "level"] = np.nan
    page = show(frame.drop(index=range(500, 560)), "detect")
    page.locator("#tabs button", has_text="Not flagged").click()
    open_row(page, 501)
    lines = page.locator("#detail .series polyline").all()
    assert [len(one.get_attribute("points").split()) for one in lines] == [20, 10, 31]
    assert "No readings" in page.inner_text("#detail .legend")


def test_a_cells_address_is_shown_found_and_downloaded(show, monkeypatch):
    original = Result.findings_batches

    def with_addresses(*arguments):
        for batch in original(*arguments):
            names = [name for name in batch.column_names if name != "cell"]
            addresses = pa.array([f"Sales!D{row + 2}" for row in batch["row"].to_pylist()])
            yield batch.select(names).append_column("cell", addresses.cast(pa.string()))

    monkeypatch.setattr(Result, "findings_batches", with_addresses)
    page = show(many(), "detect")
    page.fill("#search", "d3")
    assert page.locator("#rows .address").first.inner_text() == "Sales!D3"
    page.fill("#search", "Sales!D12")
    assert listed(page)[0] == 10
    assert download(page)[1]["cell"] == "Sales!D12"

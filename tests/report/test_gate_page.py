"""What the page of `check` says of the whole load."""

from dataclasses import replace
from math import inf, nan

import pytest

import oddrows
from oddrows.api import checking
from oddrows.detectors.findings import Finding
from oddrows.engine.loop import Chart
from tests.report.pages import HOSTILE, sound_orders

DAY = 86_400
CHARTS = {
    "cold": Chart("median of price", "number", [31.5, 32.25, 30.0, 33.0], 24.5, 28.0, inf),
    "few": Chart("rows", "count", [9000, 9100, nan, 8900, 9050, 9200], 900, 8500, 9700),
    "blank": Chart(HOSTILE, "share", [0.0, 0.01, 0.0], 0.4, 0.0, 0.05),
    "old": Chart("latest day", "date", [day * DAY for day in range(19723, 19753)], 19400 * DAY,
                 19752 * DAY, 19754 * DAY),
}  # fmt: skip


@pytest.fixture
def check(show, monkeypatch):
    """Open the page of a load, with these findings and these parts of the gate's answer."""

    def open_page(load, general=None, rules=None, status=1, **parts):
        def write_outputs(result, *others):
            run = replace(result.run, gate=result.run.gate._replace(**parts))
            original(replace(result, run=replace(run, general=general or run.general)), *others)

        original = checking.write_outputs
        monkeypatch.setattr(checking, "write_outputs", write_outputs)
        sound_orders().to_csv("past.csv", index=False)
        oddrows.detect("past.csv", rules=rules, save_model="m.oddrows")
        return show(load, "check m.oddrows", status=status)

    return open_page


def rule_line(page, text):
    return page.locator("#rules li", has_text=text).locator("> *").first.text_content()


def test_each_metric_is_drawn_over_its_history(check):
    general = [
        Finding(None, None, "drift", 1.0, f"it is {cause}", cause, flagged=cause != "cold")
        for cause in [*CHARTS, "new"]
    ]
    page = check(sound_orders(), general, status=0, charts=CHARTS, is_broken=True)
    few, blank, old, new, cold = page.locator("#general > ul > li").all()
    badges = [one[2:] for one in page.locator(".badge").all_inner_texts()]
    assert badges == ["Failure"] * 4 + ["Warning"]
    assert few.locator(".mark.past").count() == 5
    assert few.locator("path.line").get_attribute("d").count("M") == 2
    band, now = (
        few.locator(f"svg[role=img] {one}").bounding_box() for one in (".expected", ".now")
    )
    assert now["y"] > band["y"] + band["height"]
    for item, expected, value in [
        (few, "8,500 to 9,700", "900"),
        (blank, "0% to 5%", "40%"),
        (old, "2024-01-30 to 2024-02-01", "2023-02-12"),
        (cold, "at least 28", "24.5"),
    ]:
        legend = item.locator(".legend li").all_inner_texts()
        assert legend[:2] == [f"Expected: {expected}", f"This load: {value}"]
    assert blank.locator("figcaption").inner_text() == HOSTILE
    assert new.locator("svg").count() == 0
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360")


def test_a_learned_rule_is_not_tested_on_a_column_that_was_set_aside(check):
    load = sound_orders().astype({"price": float})
    load["price"] *= 100
    page = check(load, rules=[oddrows.Rule("price > 0")], aside=["price"])
    assert rule_line(page, "qty * price").endswith("Not tested: price was set aside.")
    assert not rule_line(page, "qty * price").startswith("0")
    assert rule_line(page, "price > 0") == "0price > 0"
    assert "Set aside in this load\tprice" in page.inner_text("#uses")
    assert "blank" not in page.inner_text("#density")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda frame: frame.drop(columns="day"), "day is missing"),
        (lambda frame: frame.assign(day=""), "day has no values"),
    ],
)
def test_no_rule_is_tested_on_a_column_that_is_not_there(check, spoil, reason):
    page = check(spoil(sound_orders()), rules=[oddrows.Rule("day >= '2020-01-01'")])
    assert rule_line(page, "day >=").endswith(f"Not tested: {reason}.")
    assert rule_line(page, "qty * price").startswith("0total")


def test_a_load_with_no_rows_keeps_no_rule(check):
    page = check(sound_orders()[:0], rules=[oddrows.Rule("price > 0")])
    assert "0" not in page.locator("#rules .count").all_inner_texts()
    assert "Failure" in page.inner_text("#general")

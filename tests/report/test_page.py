"""The report in a real browser."""

import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.generate import clusters
from tests.report.pages import HOSTILE, listed, orders, table


def test_a_table_without_measurements_is_listed_and_not_plotted(show):
    page = show(orders()[["day", "country"]], "detect")
    page.locator("#rows tbody button").first.click()
    assert page.locator("#rows .marked").count() == len(listed(page)) == 4
    assert page.locator("#similar .marked").count() == 1
    assert page.locator("#density, #detail svg").count() == 0


def test_sort_and_search(show):
    page = show(table(), "detect", "--top", 12)
    ranking = (oddrows.detect("in.csv", top=12).ranking() + 1).tolist()
    assert page.inner_text("h1").startswith("12 of 600 rows flagged")
    assert listed(page) == ranking
    page.get_by_role("button", name="Row", exact=True).click()
    assert listed(page) == sorted(ranking)
    page.keyboard.press("Enter")
    assert listed(page) == sorted(ranking, reverse=True)
    page.fill("#search", "N7")
    assert listed(page) == [8]


def test_choosing_columns_and_a_row(show):
    page = show(table(), "detect", "--top", 12)
    page.select_option("#across", label="b")
    page.select_option("#up", label="c")
    assert page.get_attribute("#density svg", "aria-label") == "c against b"
    assert page.locator("#density .mark").count() == 12
    assert page.locator("#density rect").count() > 20
    assert page.is_hidden("#detail")
    page.locator("#rows tbody button").first.click()
    assert page.inner_text("#detail-title") == "Row 8"
    assert page.locator("#similar .marked").first.inner_text() == "900.0"
    assert page.locator("#detail .place polygon.mark").count() == 1


def test_markup_shows_as_text(show):
    page = show(table(), "detect", "--top", 12)
    page.locator("#rows tbody button").first.press("Enter")
    assert page.locator("img").count() == 0
    for place in ("#rows thead", "#rows tbody", "#density svg", "#detail .place svg", "#uses"):
        assert HOSTILE in page.text_content(place)


def test_the_command_in_the_report_repeats_the_run(show, run):
    options = "--method", "lof", "-k", 7, "--columns", f"{HOSTILE},b", "--top", 5
    command = shlex.split(show(table(), "detect", *options).inner_text("#command"))
    assert run(*command[1:]).stdout == run("detect", "in.csv", *options).stdout


def test_nothing_flagged_in_one_column_on_a_phone(show):
    page = show(pd.DataFrame({"x": np.random.default_rng(0).random(200)}), "detect")
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    assert page.inner_text("h1").startswith("Nothing stands out")
    assert (
        page.locator("main").bounding_box()["width"]
        == page.locator("html").bounding_box()["width"]
        == 360
    )
    assert page.locator("#curve > svg").bounding_box()["width"] < 360


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        (
            "detect --method cell-rdos --param min_cells=190 --param max_cells=210",
            "#grid .mark,#cells rect",
        ),
        (
            "detect --method cell-rdos --param min_cells=190 --param max_cells=210 --memory 1MB",
            "#cells rect",
        ),
        ("detect --method mooda", "#front .mark,#subspaces td"),
        ("cluster --clusters 3 --select-columns", "#front .mark,#subspaces td,#density .mark"),
    ],
)
@pytest.mark.usefixtures("always_a_grid")
def test_methods_add_their_own_parts(show, options, parts):
    page = show(table(3000).drop(index=7), *options.split())
    assert all(page.locator(part).count() for part in parts.split(","))
    assert page.locator("svg[role=img]").count() == page.locator(".legend:has(li)").count() > 1


def test_the_size_does_not_grow_with_the_table(tmp_path):
    for count in (200_000, 800_000):
        oddrows.detect(clusters(count, 2), "knn", top=50, report=tmp_path / f"{count}.html")
    small, large = (path.stat().st_size for path in sorted(tmp_path.iterdir()))
    assert large < 1.05 * small


def test_a_result_shows_itself_in_a_notebook():
    result = oddrows.detect(table().rename(columns={"b": r"$\b$"}), top=3)
    assert result._repr_html_().count("<tr>") == 11
    assert "<img" not in result._repr_html_()
    figure = result.plot([r"$\b$", HOSTILE])
    figure.draw_without_rendering()
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == (r"$\b$", HOSTILE)
    assert result.plot().axes[0].get_ylabel() == HOSTILE


def test_a_plot_of_the_largest_floats_can_be_saved(tmp_path):
    rows = clusters(300, 2)
    rows[:2, 0] = 1.7e308, -1.7e308
    oddrows.detect(rows).plot().savefig(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_spike_is_drawn_in_its_series(show):
    values = 10 * np.sin(np.arange(600) / 40)
    values[250] += 9
    times = pd.date_range("2024-01-13", periods=600, freq="h")
    page = show(pd.DataFrame({"at": times, HOSTILE: values.round(3)}), "detect")
    page.locator("#rows tbody button").first.click()
    points = page.locator("#detail .series polyline").get_attribute("points").split()
    mark = page.locator("#detail .series .mark").get_attribute("transform")
    assert len(points) == 61
    assert mark == f"translate({points[30].replace(',', ' ')})"


def test_a_run_without_a_report_imports_none_of_it(weather):
    code = "import sys, oddrows; oddrows.detect(sys.argv[1]); oddrows.cluster; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, weather], capture_output=True, text=True)
    assert "oddrows.api.clustering" in done.stdout
    assert "oddrows.report" not in done.stdout

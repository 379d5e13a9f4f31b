from pathlib import Path

import pyarrow as pa
import pytest
from playwright.sync_api import sync_playwright

from oddrows import Result
from tests.report.browsers import launch


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_playwright() as playwright:
        yield launch(playwright, tmp_path_factory.mktemp("downloads"))


@pytest.fixture
def edits(monkeypatch):
    """Changes to the findings' lines, by row and kind."""
    by_row_and_kind, original = {}, Result.findings_batches

    def edited(line):
        return line | by_row_and_kind.get((line["row"], line["kind"]), {})

    def batches(*arguments, **keywords):
        for batch in original(*arguments, **keywords):
            yield pa.Table.from_pylist(list(map(edited, batch.to_pylist())), batch.schema)

    monkeypatch.setattr(Result, "findings_batches", batches)
    return by_row_and_kind


@pytest.fixture
def show(browser, run, edits):
    """Run a command with --report and open the page. It must stay silent and offline."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda one: one.type == "beforeunload" or trouble.append(one))
    page.on("dialog", lambda one: one.accept())
    page.on("request", lambda asked: asked.url.endswith("r.html") or trouble.append(asked.url))

    def open_report(frame, command, *options, status=0):
        frame.to_csv("in.csv", index=False)
        outcome = run(*command.split(), "in.csv", *options, "--report", "r.html")
        assert outcome.exit_code == status, outcome.output
        page.goto(Path("r.html").absolute().as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []

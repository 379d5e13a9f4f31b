"""The Markdown and JUnit reports, as a renderer and a parser read them."""

from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.dom import minidom

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import oddrows
from oddrows.detectors.findings import Finding
from oddrows.report.job_summary import render_summary
from oddrows.report.junit import render_junit
from oddrows.report.markdown import prose
from tests.report.pages import sound_orders

MARKUP = "<b>x</b> @octocat #12 www.a.com [a](http://b.c) `` | **c** $x$ :tada: ]]> &amp;"
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.outside_code, self.in_code = set(), "", "", False
        self.feed(RENDERER.render(markdown))

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, _):
        self.in_code = False

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if self.in_code else data


def cases(xml):
    """The texts of each test's children, by its name."""
    document = minidom.parseString(xml)
    tests = document.getElementsByTagName("testcase")
    suite = document.getElementsByTagName("testsuite")[0]
    assert int(suite.getAttribute("tests")) == len(tests)
    assert int(suite.getAttribute("failures")) == len(document.getElementsByTagName("failure"))
    return {
        test.getAttribute("name"): {
            one.tagName: one.firstChild and one.firstChild.data
            for one in test.getElementsByTagName("*")
        }
        for test in tests
    }


def failed(xml):
    return [name for name, parts in cases(xml).items() if "failure" in parts]


def reports(folder, model, load, **options):
    for name in "r.md", "r.xml":
        result = oddrows.check(model, load, report=folder / name, **options)
    return result, (folder / "r.md").read_text("utf-8"), (folder / "r.xml").read_bytes()


@pytest.fixture(scope="module")
def model():
    return oddrows.detect(sound_orders()).model


def with_typo(frame):
    frame.loc[11, "country"] = "Germnay"
    return frame


@pytest.mark.parametrize(
    ("spoil", "options", "failures"),
    [
        (lambda frame: frame, {}, []),
        (with_typo, {}, ["flagged rows"]),
        (with_typo, {"tolerate": 0.01}, []),
        (lambda frame: frame.drop(columns="day"), {}, ["day"]),
        (lambda frame: with_typo(frame).drop(columns="day"), {"tolerate": 0.01}, ["day"]),
        (lambda frame: frame.assign(extra="x"), {}, []),
        (lambda frame: frame[:0], {}, ["table"]),
    ],
)
def test_the_same_tests_fail_just_when_the_check_does(model, tmp_path, spoil, options, failures):
    result, markdown, xml = reports(tmp_path, model, spoil(sound_orders()), **options)
    assert list(cases(xml)) == ["table", *sound_orders().columns, "flagged rows"]
    assert failed(xml) == failures
    assert result.passed == (not failures)
    assert Rendered(markdown).text.startswith(result.verdict)


def test_a_warning_is_shown_and_fails_nothing(model, tmp_path):
    rules = {"gate": {"warn": ["missing-column"]}}
    result, markdown, xml = reports(
        tmp_path, model, sound_orders().drop(columns="day"), rules=rules
    )
    assert result.passed
    assert not failed(xml)
    assert cases(xml)["day"]["system-out"].startswith("Warning: day is missing")
    assert "Warnings\n\nmissing-column: day is missing" in Rendered(markdown).text
    assert "Failures" not in markdown


@pytest.mark.parametrize(
    ("count", "tolerate", "failures"), [(3, 0, ["flagged rows"]), (3, 0.1, []), (600, 1, ["table"])]
)
def test_unjudged_rows_count_against_the_tolerance(tmp_path, count, tolerate, failures):
    model, load = oddrows.detect(sound_orders(), by="country").model, sound_orders()
    load.loc[: count - 1, "country"] = "Japan"
    result, markdown, xml = reports(tmp_path, model, load, tolerate=tolerate)
    assert (failed(xml), result.passed) == (failures, not failures)
    assert b"knows no country 'japan'" in xml
    assert "### Rows that could not be judged" in markdown


def test_cells_and_names_stay_text(tmp_path):
    name = f"{MARKUP}\x01\n# \ufffe"
    frame = sound_orders().rename(columns={"qty": name}).astype({name: str})
    model = oddrows.detect(frame).model
    frame.loc[5, name] = "\x1b<img src=x> @all"
    _, markdown, xml = reports(tmp_path, model, frame)
    page = Rendered(markdown)
    assert page.tags <= {"h2", "h3", "p", "ul", "li", "strong", "code"}
    assert not set(page.outside_code) & set("@#$<[&|")
    for text in page.text, cases(xml)["flagged rows"]["failure"]:
        assert MARKUP + r"\x01\n# \ufffe" in text
        assert r"\x1b<img src=x> @all" in text


@given(st.lists(st.sampled_from([*"`*_~\\<>&[]()!|#@$:.-=\"' a1", "www.", "http://", "GH-"])))
def test_any_text_is_rendered_as_it_is(parts):
    text = "".join(parts)
    page = Rendered(f"- start {prose(text)} end")
    assert page.tags <= {"ul", "li", "code"}
    assert page.text.split() == f"start {text} end".split()
    assert not any(one in page.outside_code for one in ("@", "#", "$", "://", "www.a", "GH-1"))


def test_a_column_that_was_left_out_does_not_show(tmp_path):
    frame = sound_orders().assign(secret=[f"hunter{row}" for row in range(900)])
    model = oddrows.detect(frame, ignore=["secret", "order_id"]).model
    _, markdown, xml = reports(tmp_path, model, with_typo(frame).assign(other="hunter"))
    for text in markdown, xml.decode():
        assert "Germnay" in text
        assert "hunter" not in text
        assert "A12" not in text


def test_a_huge_result_makes_small_reports(model):
    result = oddrows.check(model, sound_orders(), top=900)
    long = "` \U0001f600 " * 1000
    general = [
        Finding(None, None, kind, 1.0, long, str(number), flagged=flagged)
        for number in range(3000)
        for kind, flagged in [("blanks", True), ("blanks", False), ("unjudged", True)]
    ]
    run = replace(result.run, general=general, gate=result.run.gate._replace(is_broken=True))
    markdown = render_summary(run, result.found, result.source, result.verdict)
    assert len(markdown.encode()) < 300_000
    assert markdown.count("... and 2,950 more") == 3
    assert "... and 880 more" in markdown
    assert len(render_junit(run, result.found, result.verdict).encode()) < 300_000


@pytest.mark.parametrize(
    ("name", "start"), [("r.MD", "## 1 of 900"), ("r.xml", "<?xml"), ("r.txt", "<!doctype html>")]
)
def test_the_extension_picks_the_format(run, name, start):
    with_typo(sound_orders()).to_csv("in.csv", index=False)
    assert run("detect", "in.csv", "--report", name).exit_code == 0
    assert Path(name).read_text("utf-8").startswith(start)

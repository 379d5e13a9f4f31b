"""The manual's examples run, and print what it says that they print."""

import csv
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def pages_with(language):
    return sorted(page for page in PAGES if examples(page, language))


@pytest.fixture
def follow(run):
    """Run a page's commands. A line of `...` in their output stands for any lines."""
    shutil.copytree(ROOT / "examples", "examples")

    def commands_of(page):
        status = None
        for step in re.split(r"^\$ ", "".join(examples(page, "console")), flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            if command.startswith("oddrows "):
                outcome = run(*shlex.split(command)[1:])
                status, printed = outcome.exit_code, outcome.stdout
                assert status == printed.startswith("Failed"), outcome.output
            elif command == "echo $?":
                printed = f"{status}\n"
            else:
                printed = subprocess.check_output(command, shell=True, text=True)
            lines = (r"(.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
            assert re.fullmatch("".join(lines), printed), f"{command} printed:\n{printed}"

    return commands_of


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


@pytest.mark.parametrize("page", sorted({*pages_with("console")} - {"docs/walkthrough.md"}))
def test_commands_print_what_is_shown(page, follow):
    follow(page)


def test_the_walk_through(follow):
    follow("docs/walkthrough.md")
    table = re.findall(r"^\|( .*)\|$", text_of("docs/walkthrough.md"), re.MULTILINE)
    names, *shown = ([cell.strip() for cell in line.split("|")] for line in table)
    assert [[line[name] for name in names] for line in rows_of("findings.csv")] == shown
    repaired = rows_of("repaired.csv")
    assert (repaired[455]["shipped"], repaired[640]["postage"]) == ("", "95.00")
    assert rows_of("tonight.csv")[57]["country"] == "Portugal"


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for example in examples(page, "python"):
        exec(example, names)
    assert names.keys() & {"result", "model"}


def test_the_script_makes_the_example_files(tmp_path):
    runpy.run_path(ROOT / "examples" / "make_orders.py")["main"](tmp_path)
    for name in "orders.csv", "orders-later.csv":
        assert (tmp_path / name).read_text() == text_of(f"examples/{name}")


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]

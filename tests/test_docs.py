"""The manual's examples run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_walk_through(run):
    shutil.copytree(ROOT / "examples", "examples")
    outcomes = [run(*shlex.split(line)[1:]) for line in examples("docs/walkthrough.md", "sh")]
    assert [outcome.exit_code for outcome in outcomes] == [0] * 5
    assert outcomes[0].stdout.startswith("2 of 26,115 rows flagged")
    assert "\n11768 " in outcomes[1].stdout
    assert ",1048.36" in Path("odd.csv").read_text()
    assert "wind_speed is 1048.36" in Path("findings.csv").read_text()
    assert ",1048.36" not in Path("clean.csv").read_text()


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/usage.md", "docs/findings.md", "docs/databases.md", "docs/repairs.md"],
)
def test_python_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    for example in examples(page, "python"):
        names = {}
        exec(example, names)
        assert names.keys() & {"result", "model"}

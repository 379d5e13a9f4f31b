"""The command as a process: its streams, its signals and its exit status."""

import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.cli import app

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs bash and /dev/full"),
]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)).round(3), columns=["x", "y"])
    frame.loc[7, "x"] = 90
    frame.to_csv("in.csv", index=False)


def shell(line, **options):
    script = f'oddrows() {{ "{sys.executable}" -m oddrows "$@"; }}; {line}'
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(["bash", "-c", script], text=True, **streams)


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/proc/self/fd/1", "link", "/dev/fd/3 3>&1"])
def test_rows_are_appended_to_standard_output_and_the_summary_steps_aside(name):
    Path("all").write_text("earlier\n")
    Path("link").symlink_to("/dev/fd/1")
    done = shell(f"oddrows detect in.csv --top 1 >> all --outliers {name}")
    lines = Path("in.csv").read_text().splitlines()
    assert Path("all").read_text().splitlines() == ["earlier", lines[0], lines[8]]
    assert "1 of 60 rows" in done.stderr


def test_a_new_process_knows_the_options_of_every_command():
    tables = "".join(f"[{name}]\n" for name in app.commands.keys() - {"compile"})
    Path("odd.toml").write_text(f"top = 2\ntolerate = 0.1\n{tables}")
    assert "2 of 60 rows" in shell("oddrows detect in.csv --config odd.toml").stdout
    script = "import oddrows; print(oddrows.detect('in.csv', config='odd.toml').is_outlier.sum())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "2"


def test_a_model_and_rows_are_appended_whole():
    shell("echo earlier > e; oddrows detect in.csv --save-model - --scores /dev/stderr >>m 2>>e")
    assert zipfile.ZipFile("m").testzip() is None
    assert oddrows.check("m", "in.csv").is_outlier[7]
    assert Path("e").read_text().startswith("earlier\nrow,score")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("in.csv --clean - --json", "cannot both"),
        ("in.csv --clean - --outliers /dev/stdout", "two outputs"),
        ("in.csv --clean - --outliers o.csv >> o.csv", "two outputs"),
        ("in.csv --clean - >> in.csv", "is an input"),
        ("- --clean in.csv < in.csv", "is an input"),
        ("in.csv --scores s.7z", ".7z"),
    ],
)
def test_harmful_outputs_are_refused(line, cause):
    before = Path("in.csv").read_bytes()
    done = shell(f"oddrows detect {line}")
    assert (done.returncode, cause in done.stderr) == (2, True)
    assert Path("in.csv").read_bytes() == before


def test_the_file_behind_standard_input_keeps_outputs_private():
    shell("chmod 600 in.csv; umask 022; oddrows detect - --clean c.csv < in.csv")
    assert Path("c.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("check m in.csv", 1, ""),
        ("check m in.csv 2>&-", 1, ""),
        ("check m in.csv > /dev/full", 2, "cannot write standard output: No space"),
        ("check m in.csv --clean - > /dev/full", 2, "cannot write standard output: No space"),
        ("check m in.csv >&-", 2, "cannot write standard output"),
        ("--help > /dev/full", 2, "cannot write standard output"),
        ("detect 2> /dev/full", 2, ""),
        ("detect - <&-", 2, "error"),
    ],
)
def test_only_a_finding_gives_status_1(line, status, said):
    oddrows.detect("in.csv", save_model="m")
    done = shell(f"oddrows {line}")
    assert done.returncode == status
    assert said in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "line", ["--help", "--version", "detect in.csv", "detect in.csv --clean -"]
)
def test_a_closed_pipe_ends_the_command_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    done = shell(f"oddrows {line}", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def with_a_fault(fault, before="pass"):
    """Run the command, and meet `fault` while an output is a draft."""
    script = (
        f"import os, signal, oddrows.cli, oddrows.api.outputs as outputs; {before}\n"
        "def write(*_):\n"
        "    from oddrows.runtime.messages import notify; notify('a hint')\n"
        f"    {fault}\n"
        "outputs.write_rows = write; oddrows.cli.main()"
    )
    line = [sys.executable, "-c", script, "detect", "in.csv", "--clean", "c.csv"]
    return subprocess.run(line, capture_output=True, text=True)


@pytest.mark.parametrize("kind", ["KeyError", "EOFError"])
def test_an_unexpected_error_is_one_line_after_the_notices(kind):
    done = with_a_fault(f"raise {kind}(5)")
    assert done.returncode == 2
    assert done.stderr.startswith("notice: a hint\n")
    assert done.stderr.splitlines()[-1].startswith("error: unexpected")


@pytest.mark.parametrize(("handler", "status"), [("SIG_DFL", 130), ("SIG_IGN", 0)])
def test_a_hang_up_cleans_up_unless_it_was_ignored(handler, status):
    before = f"signal.signal(signal.SIGHUP, signal.{handler})"
    done = with_a_fault(f"signal.raise_signal({signal.SIGHUP:d})", before)
    assert done.returncode == status
    assert {path.name for path in Path().iterdir()} == {"in.csv", *["c.csv"] * (status == 0)}


def compiled_after(folder, *arguments):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-m", "oddrows", *map(str, arguments)]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return set((folder / "cache").rglob("*.nbc"))


def test_after_compile_a_run_compiles_nothing(tmp_path, weather):
    ahead = compiled_after(tmp_path, "compile")
    assert len(ahead) >= 9
    assert compiled_after(tmp_path, "detect", weather, "--clean", tmp_path / "clean.csv") == ahead


def test_only_a_cache_that_has_outlasted_a_run_is_filled_and_scores_stay(tmp_path, weather):
    first, later = tmp_path / "first.csv", tmp_path / "later.csv"
    assert not compiled_after(tmp_path, "detect", weather, "--scores", first)
    assert compiled_after(tmp_path, "detect", weather, "--scores", later)
    assert first.read_bytes() == later.read_bytes()


def test_arrow_still_knows_pandas_after_a_command_inside_another_program(weather):
    program = (
        "import sys; from oddrows.cli import app\n"
        "app(['detect', sys.argv[1]], standalone_mode=False)\n"
        "import pandas, pyarrow; print(pyarrow.array(pandas.Series([], dtype='int8')).type)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, weather], text=True)
    assert printed.splitlines()[-1] == "int8"

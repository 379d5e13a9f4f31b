import inspect
import json
from pathlib import Path

import numpy as np
import pytest

import oddrows
from oddrows.cli import app


@pytest.fixture
def detect(run):
    """Run `detect` on a small table, with a file of options."""
    rows = np.random.default_rng(0).normal(size=(60, 3))
    np.savetxt("in.csv", rows, "%.4f", ",", header='a,"b,c",d', comments="")

    def invoke(config, *arguments):
        Path("odd.toml").write_text(config, "utf-8")
        return run("detect", "in.csv", *arguments, "--config", "odd.toml")

    return invoke


def flagged(outcome):
    return len(json.loads(outcome.stdout)["outliers"])


def test_a_file_does_what_its_options_do(run, detect):
    config = """\ufeff
        method = "multi-sampling"
        top = 4
        ignore = ["d"]
        header = true
        skip_rows = 0
        save-model = "model"
        json = true
        param = { random-state = 5 }
    """
    words = "--method multi-sampling --top 4 --ignore d --json --param random_state=5"
    assert detect(config).stdout == run("detect", "in.csv", *words.split()).stdout
    assert oddrows.load("model").parameters["random_state"] == 5


def test_the_command_line_wins(detect):
    config = 'top = 4\njson = true\ncolumns = ["b,c", 3]\nmethod = "knn"'
    columns = json.loads(detect(config).stdout)["columns"]
    assert [one["name"] for one in columns if one["used"]] == ["b,c", "d"]
    assert flagged(detect(config, "--top", 2)) == 2
    assert json.loads(detect(config, "--method", "auto").stdout)["method"] == "auto"


def test_parameters_are_replaced_one_by_one(detect):
    config = 'method = "knn"\nsave_model = "model"\n[param]\nn_neighbors = 3\nmetric = "manhattan"'
    detect(config, "--param", "n_neighbors=4")
    by_call = oddrows.detect("in.csv", config="odd.toml", param={"n_neighbors": 4}, save_model="b")
    for found in oddrows.load("model").parameters, by_call.parameters:
        assert (found["n_neighbors"], found["metric"]) == (4, "manhattan")


def test_a_nearer_cutoff_replaces_another(detect):
    assert flagged(detect("top = 4", "--json", "--threshold", 1e9)) == 0
    assert flagged(detect("threshold = 1000", "--json", "--top", 3)) == 3
    assert flagged(detect("top = 4\n[detect]\ncontamination = 0.1", "--json")) == 6
    assert oddrows.detect("in.csv", config="odd.toml", top=2).flagged_count == 2


def test_one_file_serves_every_command(run, detect):
    config = """
        json = true
        method = "knn"
        top = 3
        [detect]
        save-model = "model"
        [check]
        top = 5
        [compare]
        methods = ["knn", "lof"]
        [cluster]
        clusters = 2
    """
    assert flagged(detect(config)) == 3
    assert flagged(run("check", "model", "in.csv", "--config", "odd.toml")) == 5
    compared = json.loads(run("compare", "in.csv", "--config", "odd.toml").stdout)
    assert [one["method"] for one in compared["methods"]] == ["knn", "lof"]
    assert len(json.loads(run("cluster", "in.csv", "--config", "odd.toml").stdout)["clusters"]) == 2

    assert oddrows.detect("in.csv", config="odd.toml", top=None).flagged_count == 3
    assert oddrows.detect("in.csv", "lof", config=Path("odd.toml")).method == "lof"
    assert oddrows.check("model", "in.csv", config="odd.toml").flagged_count == 5
    assert oddrows.cluster("in.csv", config="odd.toml").labels.max() == 1


def test_a_file_sets_the_gate(run, detect):
    detect('method = "knn"\ntop = 3\nsave-model = "model"')
    checking = "check", "model", "in.csv", "--config", "odd.toml"
    Path("odd.toml").write_text("top = 3\ntolerate = 0.1")
    assert run(*checking).exit_code == 0
    assert run(*checking, "--tolerate", 0).exit_code == 1
    Path("odd.toml").write_text('accept = "none.csv"')
    assert "none.csv" in run(*checking).stderr


def test_paths_start_from_the_current_folder(run, detect, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(Path("jobs").absolute()))
    Path("jobs").mkdir()
    Path("jobs/odd.toml").write_text('clean = "clean.csv"\nscores = "~/scores.csv"\nk = 3')
    run("detect", "in.csv", "--config", "jobs/odd.toml", "--method", "knn", "--report", "page.html")
    assert Path("clean.csv").exists()
    assert Path("jobs/scores.csv").exists()
    assert "--method knn -k 3" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("treshold = 3", "odd.toml: there is no option 'treshold'; did you mean 'threshold'?"),
        ("[chek]\ntop = 3", "no option 'chek'; did you mean 'check'?"),
        ("[check]\nk = 3", "odd.toml, [check]: there is no option 'k'"),
        ('config = "other.toml"', "no option 'config'"),
        ('top = "3"', "'top' must be a whole number"),
        ("top = 2.5", "'top' must be a whole number"),
        ("top = true", "'top' must be a whole number"),
        ('header = "no"', "'header' must be true or false"),
        ("clean = 3", "'clean' must be text"),
        ('method = ["knn"]', "'method' must be text"),
        ("ignore = [[1]]", "'ignore' must be"),
        ('param = "k=3"', "'param' must be a table"),
        ('clusters = "two"', "'clusters' must be a whole number"),
        ("skip-rows = 1\nskip_rows = 2", "'skip_rows' is given twice"),
        ("top = 3\nthreshold = 2", "only one of 'top' and 'threshold'"),
        ("top = ", "odd.toml is not valid TOML"),
    ],
)
def test_a_wrong_file_is_refused(detect, config, message):
    outcome = detect(config)
    assert (outcome.exit_code, outcome.stderr.count("\n")) == (2, 1)
    assert message in outcome.stderr
    with pytest.raises(oddrows.InputError) as caught:
        oddrows.detect("in.csv", config="odd.toml")
    assert message in str(caught.value)


def test_a_missing_file_is_named(run):
    assert "cannot read none.toml" in run("detect", "in.csv", "--config", "none.toml").stderr


def test_every_option_of_a_command_that_reads_a_table_is_a_keyword_and_so_a_key():
    for name in app.commands.keys() - {"compile"}:
        command = app.commands[name]
        options = {one.name for one in command.params if one.param_type_name == "option"}
        assert {"sql", "config"} <= options
        assert options - {"as_json"} <= set(inspect.signature(getattr(oddrows, name)).parameters)

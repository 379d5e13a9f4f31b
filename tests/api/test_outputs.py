import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import InputError
from oddrows.api import outputs
from oddrows.io import access

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)).round(3), columns=["x", "y"])
FRAME.loc[7, "x"] = 90
QUICK = {"population": 8, "max_generations": 2}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    FRAME.to_csv("in.csv", index=False)
    yield
    os.umask(before)


def modes(*names):
    return {Path(name).stat().st_mode & 0o777 for name in names}


@pytest.mark.parametrize(("given", "made"), [(0o600, 0o600), (0o660, 0o640), (0o444, 0o644)])
def test_new_outputs_are_no_more_readable_than_the_input(given, made):
    Path("in.csv").chmod(given)
    oddrows.detect("in.csv", clean="c.csv", report="r.html").model.save("m")
    oddrows.cluster("in.csv", 2, param=QUICK, labels="l.csv")
    oddrows.check("m", FRAME, scores="s.csv")
    oddrows.load("m").save("again")
    assert modes("c.csv", "r.html", "m", "l.csv", "s.csv", "again") == {made}


@pytest.mark.parametrize("private", ["top", "top/in", "top/in/a.parquet"])
def test_a_folder_counts_with_what_is_above_and_within_it(private):
    Path("top/in").mkdir(parents=True)
    FRAME.to_parquet("top/in/a.parquet")
    Path(private).chmod(0o700)
    oddrows.detect("top/in", clean="c.csv")
    assert modes("c.csv") == {0o600}


def test_a_group_that_cannot_be_given_gets_no_access(monkeypatch):
    Path("in.csv").chmod(0o640)
    gate = access._barrier
    monkeypatch.setattr(access, "_barrier", lambda *given: gate(*given)._replace(group=54321))
    monkeypatch.setattr(os, "chown", lambda *_: None)
    oddrows.detect("in.csv", clean="c.csv")
    assert modes("c.csv") == {0o600}


def test_a_draft_is_private_from_the_start_and_an_old_target_keeps_its_mode(monkeypatch):
    Path("in.csv").chmod(0o600)
    Path("old.csv").touch(0o644)
    share, first = access._share, set()
    monkeypatch.setattr(access, "_share", lambda *how: (first.update(modes(how[0])), share(*how)))
    oddrows.detect("in.csv", clean="old.csv", outliers="new.csv")
    assert (first, modes("old.csv")) == ({0o600}, {0o644})


@pytest.mark.parametrize(
    ("options", "is_shown"),
    [
        ({}, True),
        ({"columns": "x,y", "id": "user_id"}, True),
        ({"ignore": "user_id"}, False),
        ({"ignore": "user_id", "id": "user_id"}, False),
        ({"columns": "x,y"}, False),
    ],
)
def test_ignored_cells_are_shown_nowhere(options, is_shown):
    frame = FRAME.assign(user_id=[f"private{row}q" for row in range(200)])
    result = oddrows.detect(frame, report="r.html", save_model="m", **options)
    assert ("private7q" in Path("r.html").read_text()) == is_shown
    assert b"private" not in zipfile.ZipFile("m").read("model.json")
    for found in (result, oddrows.check("m", frame)):
        assert ("private7q" in json.dumps(found.to_dict())) == is_shown


def test_an_ignored_column_cannot_name_groups():
    with pytest.raises(InputError, match="cannot be ignored"):
        oddrows.detect(FRAME.assign(kind=["a", "b"] * 100), ignore="kind", by="kind")


def test_an_input_that_changes_leaves_the_old_outputs(monkeypatch):
    Path("r.html").write_text("old")
    monkeypatch.setattr(outputs, "write_report", lambda *_: os.truncate("in.csv", 10))
    with pytest.raises(InputError, match="changed"):
        oddrows.detect("in.csv", report="r.html")
    assert Path("r.html").read_text() == "old"


@pytest.mark.parametrize("locked", ["c.csv", "r.html"])
def test_a_target_in_use_leaves_every_old_output(monkeypatch, locked):
    replace, old = Path.replace, {"s.csv", "c.csv", "r.html"}

    def refuse(path, target):
        if target.name == locked:
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    for name in old:
        Path(name).write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match=f"{locked}.*open in another program"):
        oddrows.detect("in.csv", scores="s.csv", outliers="o.csv", clean="c.csv", report="r.html")
    assert {path.name for path in Path().iterdir()} == {"in.csv", *old}
    assert {Path(name).read_text() for name in old} == {"old"}


@pytest.mark.parametrize("frame", [FRAME * 1e306, (FRAME.clip(-3, 3) + 13) * 1e307])
def test_huge_values_can_be_shown(frame):
    result = oddrows.detect(frame, top=3, report="r.html")
    result.plot().savefig(io.BytesIO(), dpi=20)
    clusters = oddrows.cluster(frame, 2, param=QUICK, report="r.html")
    for one in result, oddrows.check(result.model, -frame), clusters, oddrows.compare(frame):
        json.dumps(one.to_dict(), allow_nan=False)


@pytest.mark.parametrize("whole", [np.int64, np.uint8])
def test_numpy_integers_are_integers(whole):
    def found(whole):
        options = {"seed": whole(1), "top": whole(200), "columns": [whole(1), whole(2)]}
        result = oddrows.detect(FRAME, k=whole(5), save_model="m", **options)
        rounds = {"n_rounds": whole(3)}
        return [
            result.to_dict(),
            oddrows.check("m", FRAME, top=whole(2)).to_dict(),
            oddrows.detect(FRAME, "multi-sampling", param=rounds, **options).to_dict(),
            oddrows.compare(FRAME, **options).to_dict()["top"],
            oddrows.cluster(FRAME, whole(2), seed=whole(1), param=QUICK).to_dict(),
            oddrows.AutoDetector(random_state=whole(1)).fit(FRAME).outlier_scores_.tolist(),
        ]

    assert json.dumps(found(whole)) == json.dumps(found(int))


@pytest.mark.parametrize("rows", [0, 200])
def test_a_load_with_no_judged_row_can_be_plotted(rows):
    model = oddrows.detect(FRAME.assign(shop="a"), by="shop").model
    result = oddrows.check(model, FRAME.assign(shop="b")[:rows])
    figure = result.plot()
    figure.savefig(io.BytesIO(), dpi=20)
    assert figure.axes[0].get_title() == result.verdict


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"columns": FRAME.columns}, " --columns x,y"),
        ({"ignore": {"y"}}, " --ignore y"),
        ({"columns": range(1, 3)}, " --columns 1,2"),
        ({"ignore": []}, ""),
    ],
)
def test_any_collection_of_columns_gives_a_command_that_runs(options, words):
    FRAME.to_csv("own.csv", index=False)
    oddrows.detect("own.csv", report="r.html", **options)
    assert f">oddrows detect own.csv{words}</pre>" in Path("r.html").read_text("utf-8")

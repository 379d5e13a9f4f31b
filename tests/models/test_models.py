import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import InputError
from oddrows.detectors.registry import METHODS


def readings(seed, count=600):
    random = np.random.default_rng(seed)
    site = random.choice(["north", "south"], count)
    temp = random.normal(np.where(site == "north", 55, 70), 5)
    columns = {"site": site, "temp": temp, "dew": temp - random.normal(9, 1, count)}
    frame = pd.DataFrame(columns | {"wind": random.gamma(4, 2, count)})
    frame.loc[3, "dew"] = np.nan
    return frame


@pytest.fixture
def model(tmp_path):
    oddrows.detect(readings(0), save_model=tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.usefixtures("always_a_grid")
def test_a_loaded_model_scores_as_the_one_in_memory(tmp_path, method, by):
    grid = {"min_cells": 150, "max_cells": 200} if method == "cell-rdos" else None
    found = oddrows.detect(readings(0), method, by=by, param=grid, save_model=tmp_path / "m")
    if grid:
        assert all("cells" in group.judged.fit.details for group in found.run.groups)
    new = readings(1)
    new.loc[7, "dew"] = 300
    loaded = oddrows.check(oddrows.load(tmp_path / "m"), new)
    assert (loaded.scores == oddrows.check(found.model, new).scores).all()
    assert loaded.threshold == found.threshold
    assert loaded.scores[7] > np.quantile(loaded.scores, 0.9)
    assert loaded.reasons([7])[7]


def test_exit_status_says_whether_outliers_were_found(run, model):
    new = readings(1)
    new.rename(columns=str.upper).iloc[:, ::-1].assign(extra=1).to_csv("good.csv", index=False)
    new.loc[7, "wind"] = 300
    new[7:8].to_csv("one.csv", index=False)
    assert run("check", model, "good.csv").exit_code == 0
    outcome = run("check", model, "one.csv")
    assert outcome.exit_code == 1
    assert "wind is 300; in 600 other rows it lies from 1.141 to 22.47" in outcome.stdout
    assert "is an input" in run("check", model, "one.csv", "--clean", model).stderr


def test_a_missing_column_is_an_error(model):
    with pytest.raises(InputError, match="needs the column 'dew'"):
        oddrows.check(model, readings(1).drop(columns="dew"))


def test_a_column_of_blanks_is_a_broken_load(model):
    result = oddrows.check(model, readings(1).assign(dew=np.nan))
    assert not result.passed
    assert result.findings()[["column", "kind"]].values.tolist() == [["dew", "blanks"]]


def test_an_unseen_category_gives_no_context_and_no_alarm(model):
    result = oddrows.check(model, readings(1).replace({"north": "east"}))
    assert not result.is_outlier.any()
    assert "new values, which give no context: 'east'" in result.notices[0]


def test_a_change_of_unit_is_reported_once_as_drift(model):
    new = readings(1)
    new["temp"] = (new.temp - 32) / 1.8
    new.loc[7, "wind"] = 300
    result = oddrows.check(model, new)
    assert [one.column for one in result.drift] == ["temp"]
    assert np.flatnonzero(result.is_outlier).tolist() == [7]


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(version=4), "newer oddrows"),
        (lambda manifest, _: manifest["model"].update(threshold=0), "damaged"),
        (lambda _, members: members.pop("arrays/2.npy"), "damaged"),
        (lambda _, members: members.update({"arrays/2.npy": b"cos\nsystem\n"}), "damaged"),
    ],
)
def test_an_altered_file_is_refused(model, change, cause):
    rewrite(model, change)
    with pytest.raises(InputError, match=cause):
        oddrows.load(model)


def test_a_file_cut_short_or_of_another_kind_is_refused(model):
    whole = model.read_bytes()
    for content in (whole[:-99], whole[:9000] + b"xx" + whole[9002:], b"", b"a,b\n"):
        model.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            oddrows.load(model)

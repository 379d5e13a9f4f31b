import numpy as np
import pytest

import oddrows
from oddrows.models.archive import read_archive
from tests.checks.tables import spoilt
from tests.models.test_misfits import is_refused, spoil

NUMERIC = "not-a-number", "placeholder", "constant", "extreme", "inconsistent"


@pytest.fixture
def path(tmp_path):
    oddrows.detect(spoilt(), save_model=tmp_path / "m")
    return tmp_path / "m"


def test_a_saved_model_judges_as_the_live_one(path):
    live, loaded = oddrows.detect(spoilt()), oddrows.check(path, spoilt())
    assert (loaded.scores == live.scores).all()
    assert loaded.findings().equals(live.findings())


@pytest.mark.parametrize("part", [*NUMERIC, "rarity"])
def test_wrong_shapes_and_types_are_refused(path, part):
    stored = read_archive(path)
    scorer = stored.content["groups"][0]["scorer"]
    state = scorer["rarity"][0] if part == "rarity" else scorer["checks"][part]
    if "facts" in state:
        del state["facts"][2:]
    outcomes = [(key, is_refused(stored, path)) for key in spoil(state, stored.arrays)]
    assert len(outcomes) > 4
    assert [key for key, refused in outcomes if not refused] == []
    assert not is_refused(stored, path)


def parts_with(key, state):
    if isinstance(state, dict) and key in state:
        yield state
    if isinstance(state, dict | list):
        for part in state.values() if isinstance(state, dict) else state:
            yield from parts_with(key, part)


@pytest.mark.parametrize("name", NUMERIC)
def test_a_column_that_the_table_lacks_is_refused(path, name):
    stored, outcomes = read_archive(path), []
    for part in parts_with("column", stored.content["groups"][0]["scorer"]["checks"][name]):
        column, part["column"] = part["column"], "absent"
        outcomes.append(is_refused(stored, path))
        part["column"] = column
    assert set(outcomes) == {True}


@pytest.mark.parametrize(("key", "value"), [("sigmas", 0), ("offsets", np.nan), ("spreads", 0)])
def test_numbers_that_would_spoil_every_score_are_refused(path, key, value):
    stored = read_archive(path)
    name = next(parts_with(key, stored.content["groups"][0]["scorer"]))[key]["array"]
    stored.arrays[name] = np.full_like(stored.arrays[name], value)
    assert is_refused(stored, path)


@pytest.mark.parametrize(
    ("name", "wrong"),
    [(name, "kind") for name in NUMERIC]
    + [(name, "kg") for name in ("typo", "garbled", "stray")]
    + [("inconsistent", "ignored")],
)
def test_a_column_of_the_wrong_type_or_one_left_out_is_refused(tmp_path, name, wrong):
    table = spoilt().assign(ignored=lambda frame: frame.feed)
    oddrows.detect(table, ignore=["ignored"], save_model=(path := tmp_path / "m"))
    stored = read_archive(path)
    assert not is_refused(stored, path)
    parts = parts_with("column", stored.content["groups"][0]["scorer"]["checks"][name])
    next(parts)["column"] = wrong
    assert is_refused(stored, path)


def test_a_category_that_is_not_text_is_refused(path):
    stored = read_archive(path)
    next(one for one in stored.content["columns"] if one["name"] == "kind")["type"] = "number"
    stored.content["groups"][0]["scorer"]["checks"].clear()
    assert is_refused(stored, path)

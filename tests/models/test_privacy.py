"""A model of the default method holds no row of its table, and no rare value."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import oddrows
from oddrows.detectors.summaries import block_means, group_means
from oddrows.models.archive import read_archive

WIDTH = 4


def measurements(count):
    random = np.random.default_rng(0)
    rows = random.normal(size=(count, WIDTH)) @ np.triu(np.ones((WIDTH, WIDTH)))
    return np.column_stack([rows[:, :-1], np.exp(rows[:, -1] / 2)])


def saved(table, path, *method):
    oddrows.detect(table, *method, save_model=path)
    return read_archive(path)


def rows_in(stored, rows):
    """How many vectors of the file are rows of the table, on a scale that the file gives."""
    group = stored.content["groups"][0]

    def array(part, key):
        return stored.arrays[part[key]["array"]]

    forms = [rows, (rows - array(group["inliers"], "centre")) / array(group["inliers"], "spread")]
    for rarity in group["scorer"].get("rarity", []):
        logs = np.sign(rows) * np.log1p(np.abs(rows) / array(rarity, "units"))
        centres, spreads = (array(rarity, key)[: 2 * WIDTH] for key in ("centres", "spreads"))
        plain, logs = np.hsplit((np.hstack([rows, logs]) - centres) / spreads, 2)
        forms += [plain, logs, np.where(array(rarity, "is_log"), logs, plain)]
    arrays = [one for one in stored.arrays.values() if one.size]
    arrays = [one for one in arrays + [one.T for one in arrays] if one.shape[-1] >= WIDTH]
    vectors = np.vstack([one.reshape(-1, one.shape[-1])[:, :WIDTH] for one in arrays])
    return np.count_nonzero(cdist(vectors, np.vstack(forms)).min(axis=1) < 1e-6)


@pytest.mark.parametrize("count", [12, 61, 3000])
def test_no_row_is_in_the_file_and_the_scores_stay(tmp_path, count):
    rows = measurements(count)
    assert rows_in(saved(rows, tmp_path / "model"), rows) == 0
    checked = oddrows.check(tmp_path / "model", rows)
    np.testing.assert_array_equal(checked.scores, oddrows.detect(rows).scores)
    assert not checked.drift


def test_the_search_finds_the_rows_that_another_method_keeps(tmp_path):
    rows = measurements(200)
    assert rows_in(saved(rows, tmp_path / "model", "knn"), rows) > 150


def test_the_summaries_of_rows_hold_no_single_cell(tmp_path):
    rows = measurements(30)
    stored = saved(rows, tmp_path / "model")
    inliers = oddrows.load(tmp_path / "model").groups[()].inliers
    rarity = stored.content["groups"][0]["scorer"]["rarity"][0]
    held = [stored.arrays[rarity[key]["array"]].ravel() for key in ("knots", "fills", "units")]
    held = np.concatenate([*held, inliers.scaling.undo(inliers.rows).ravel()])
    assert not np.isclose(held[:, None], rows.ravel(), rtol=1e-9, atol=0).any()


def test_rare_categories_are_left_out_and_are_not_new_later(tmp_path, recwarn):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"ward": random.choice(["north", "south"], 500)})
    frame["illness"] = random.choice(["cold", "gout", "mumps"], 500)
    frame.loc[[7, 90, 91], "illness"] = "leprosy", "rabies", "rabies"
    text = json.dumps(saved(frame, tmp_path / "model").content)
    assert "mumps" in text
    assert "leprosy" not in text
    assert "rabies" not in text
    checked = oddrows.check(tmp_path / "model", frame, tolerate=0.01)
    assert checked.passed
    assert not [one for one in recwarn if "new" in str(one.message)]
    np.testing.assert_array_equal(checked.scores, oddrows.detect(frame).scores)


def test_a_wide_load_like_the_first_has_not_drifted():
    first, later = np.split(np.random.default_rng(0).normal(size=(80, 40)), [50])
    assert not oddrows.check(oddrows.detect(first).model, later).drift


def test_no_row_is_in_two_groups_and_no_group_is_small():
    shares = group_means(np.eye(83))
    assert (shares > 0).sum(axis=0).max() == 1
    assert (shares > 0).sum(axis=1).min() >= 5


def test_the_mean_of_equal_values_is_exact():
    assert block_means(np.repeat([0.1, 1.7e308], 7)).tolist() == [0.1, 1.7e308]

"""Lists of columns add up, so that no way of giving them lets an ignored column through."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows


@pytest.fixture(autouse=True)
def table(run):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(80, 4)).round(3), columns=["a", "b,c", "qty", "d"])
    frame.loc[7, "a"] = 500
    frame["shop"], frame["shift"] = ["north", "south"] * 40, ["day"] * 40 + ["night"] * 40
    frame["secret"] = [f"private{row}q" for row in range(80)]
    frame.to_csv("in.csv", index=False)
    return frame


def ignored(columns):
    return [one["name"] for one in columns if one["why"] == "ignored on request"]


def columns_of(run, *arguments, config=""):
    Path("odd.toml").write_text(config)
    outcome = run("detect", "in.csv", "--json", *arguments, "--config", "odd.toml")
    return json.loads(outcome.stdout)["columns"]


@pytest.mark.parametrize(
    ("config", "arguments"),
    [
        ("", ["--ignore", "secret", "--ignore", "qty", "--ignore", "b,c"]),
        ("", ["--ignore", "SECRET, 3", "--ignore", "B,C", "--ignore", "qty"]),
        ('ignore = ["secret", "b,c"]', ["--ignore", "qty"]),
        ('ignore = "secret,qty"', ["--ignore", "b,c"]),
        ("ignore = 7", ["--ignore", "qty,2"]),
        ('ignore = "secret"\n[detect]\nignore = ["b,c"]', ["--ignore", "qty"]),
        ('ignore = ["secret", "qty", "b,c"]\n[detect]\nignore = []', []),
    ],
)
def test_every_ignored_column_is_left_out(run, config, arguments):
    columns = columns_of(run, *arguments, "--report", "page.html", config=config)
    assert ignored(columns) == ["b,c", "qty", "secret"]
    assert "private" not in Path("page.html").read_text("utf-8")


def test_a_second_file_adds_to_the_first(run):
    Path("first.toml").write_text('ignore = ["secret"]\nmethod = "none such"')
    columns = columns_of(run, "--config", "first.toml", config='ignore = "qty"\nmethod = "auto"')
    assert ignored(columns) == ["qty", "secret"]


@pytest.mark.parametrize(
    "keyword", ["qty", 3, ["qty"], ("qty",), {"qty"}, np.array([3]), pd.Index(["qty"]), "qty,3"]
)
def test_a_keyword_adds_to_the_file(keyword):
    Path("odd.toml").write_text('ignore = ["secret"]')
    result = oddrows.detect("in.csv", ignore=keyword, config="odd.toml")
    assert ignored(result.to_dict()["columns"]) == ["qty", "secret"]


def test_an_empty_keyword_brings_no_column_back():
    Path("odd.toml").write_text('ignore = ["secret"]')
    result = oddrows.detect("in.csv", ignore=[], config="odd.toml")
    assert ignored(result.to_dict()["columns"]) == ["secret"]


def test_chosen_columns_add_up_in_order_and_ignored_ones_stay_out(run):
    arguments = "--columns", "a", "--columns", "qty"
    columns = columns_of(run, *arguments, config='columns = ["d", "b,c"]\nignore = "qty"')
    assert [one["name"] for one in columns if one["used"]] == ["d", "b,c", "a"]


@pytest.mark.parametrize(
    ("config", "arguments"),
    [("", ["--by", "shop", "--by", "shift"]), ('by = "shop"', ["--by", "shift"])],
)
def test_groups_add_up(run, config, arguments):
    columns = columns_of(run, *arguments, config=config)
    assert [one["name"] for one in columns if one["role"] == "group"] == ["shop", "shift"]


@pytest.mark.parametrize("command", [["compare", "--methods", "knn"], ["cluster", "--clusters", 2]])
def test_other_commands_add_them_up_too(run, command):
    Path("odd.toml").write_text('ignore = "a"\njson = true')
    outcome = run(*command, "in.csv", "--config", "odd.toml", "--ignore", "qty", "--ignore", "d")
    assert ignored(json.loads(outcome.stdout)["columns"]) == ["a", "qty", "d"]


def test_names_may_come_from_a_generator(table):
    found = oddrows.compare(table, ["knn", "auto"], ignore=(name for name in ["a", "secret"]))
    assert ignored(found.to_dict()["columns"]) == ["a", "secret"]


def test_a_name_stands_for_every_column_that_has_it(run, table):
    pd.concat([table, table.secret], axis=1).to_csv("in.csv", index=False)
    columns = columns_of(run, "--ignore", "Secret", "--report", "page.html")
    assert ignored(columns) == ["secret", "secret.8"]
    assert "private" not in Path("page.html").read_text("utf-8")
    assert ignored(columns_of(run, "--ignore", 7)) == ["secret"]
    assert ignored(columns_of(run, "--ignore", "secret.8")) == ["secret.8"]

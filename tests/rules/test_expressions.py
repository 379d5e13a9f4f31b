"""Expressions, against what DuckDB makes of the same text."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.rules.rule import outcomes_of, tree_of
from oddrows.rules.rules_file import RulesFile


def frame():
    random = np.random.default_rng(0)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, 200), "D")
    columns = {"a": random.integers(-9, 9, 200) / 2, "b": random.integers(0, 5, 200) * 1.0}
    columns |= {"word": random.choice(["pen", "Lamp", "it's", "x1"], 200), "start": start}
    columns["stop"] = start + pd.to_timedelta(random.integers(0, 20, 200), "D")
    table = pd.DataFrame(columns)
    return table.mask(random.random(table.shape) < 0.1)


@pytest.fixture(scope="module")
def table():
    return oddrows.detect(frame()).table


def bound(text, table):
    return RulesFile.of([oddrows.Rule(text)]).bound(table.schema).rules[0]


@pytest.mark.parametrize(
    "text",
    [
        "a - (b - 1) * 2 >= -a",
        "a < b or not (a = 2 and b <> 1)",
        "a not between -1 and b",
        "a % 2 = 1 or abs(a) > power(b, 2)",
        "round(a) = floor(a)",
        "b not in (1, 2)",
        "b in (a, 3)",
        "coalesce(a, b, 0) > 1",
        "a is not null or word is null",
        "case when b > 2 then a when b = 0 then 1 else -1 end > 0",
        "word in ('pen', 'it''s')",
        "lower(word) like 'l%' or word not like '_e%'",
        "length(word) = 3 and substring(upper(word), 1, 2) || 'n' = 'PEn'",
        "regexp_full_match(word, '[a-z]+')",
        "word > 'm'",
        "(a > b) = true or (b = 1) in (false)",
        "start >= '2024-06-01' and stop < date '2025-03-04'",
        "stop <= start + interval 7 day",
        "year(start) = 2024 and month(start) > 3 and day(stop) < 15",
    ],
)
def test_it_means_what_it_does_in_sql(text, table):
    rows = frame()
    wanted = duckdb.from_df(rows).project(f"({text})::double").df().iloc[:, 0]
    rule = bound(text, table)
    np.testing.assert_array_equal(outcomes_of(rule, table.whole()), wanted)
    assert tree_of(bound(str(tree_of(rule)), table)) == tree_of(rule)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("open('made', 'w') > a", "no function 'open'"),
        ("a in (select 1)", "cannot hold a query"),
        ("a between symmetric 4 and 2", "cannot hold"),
        ("a > 0); drop table t; (1", "expression"),
        ("a >", "no SQL expression"),
        ("word = 'pen", "quotation"),
        ("a + b", "a condition is needed"),
        ("word", "a condition is needed, such as word = true"),
        ("start > 5", "a date cannot stand beside a number"),
        ("start > 'soon'", "'soon' is not a date"),
        ("abs(a, b) > 0", "abs does not take"),
        ("regexp_full_match(word, '(')", "regular expression"),
        ('word = "pen"', "no column 'pen'"),
        ("1 = 1", "names no column"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_refused(text, message, table):
    with pytest.raises(oddrows.InputError, match=f"rule 1: holds = .*{message}"):
        bound(text, table)


def test_keywords_name_columns_and_decimal_fractions_add_up():
    parts = np.arange(1, 41) % 7 / 10
    rows = pd.DataFrame({"order": parts, "From": 0.2, "end": (parts + 0.2).round(1)})
    rows.loc[3, "end"] += 0.001
    result = oddrows.detect(rows, rules=[oddrows.Rule("end = order + from")])
    assert result.ranking().tolist() == [3]


@pytest.mark.parametrize(
    "words", [(True, False), ("True", "False"), ("TRUE", "FALSE"), ("Yes", "no"), "tf", (1, 0)]
)
def test_true_and_false_match_any_spelling(words, tmp_path):
    rows = pd.DataFrame({"paid": [*words] * 20, "due": np.arange(40) % 2 * 5.0})
    rows.loc[[2, 3], "due"] = 5.0, 0.0
    rules = tmp_path / "rules.toml"
    rules.write_text(
        "[columns.paid]\nvalues = [true, false]\n"
        "[[rules]]\nholds = 'due = 0'\nwhere = 'paid = true'\n"
        "[[rules]]\nholds = 'due > 0 or paid <> false'\n"
    )
    oddrows.detect(rows, rules=rules, save_model=tmp_path / "model")
    found = oddrows.check(tmp_path / "model", rows).findings()
    assert sorted(found[found.why.str.contains("declared")].row) == [3, 4]

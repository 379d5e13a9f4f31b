"""Rules see a cell as it is written, and not only the number that it reads as."""

import numpy as np
import pandas as pd
import pytest

import oddrows

RANDOM = np.random.default_rng(1)
LONG = [1234567890123456789 + one for one in RANDOM.integers(0, 10**15, 60).tolist()]
ZIPS = RANDOM.integers(10_000, 99_999, 58).astype(str).tolist()
PHONES = [f"+4479{one}" for one in ZIPS]
SINGLES = np.array([0.1, 0.2] * 29 + [0.1, 0.3], "float32")


def of_column(**keys):
    return {"columns": {"v": keys}}


def that(holds, **others):
    return {"rules": [{"holds": holds, **others}]}


def among(keys):
    return of_column(references={"table": pd.DataFrame({"v": keys})})


def table(columns):
    rows = pd.DataFrame(columns if isinstance(columns, dict) else {"v": columns})
    return rows.assign(x=np.random.default_rng(0).uniform(40, 60, len(rows)).round(2))


def breaches(result):
    found = pd.DataFrame(result.to_dict()["findings"], columns=["row", "why"])
    return sorted(found.row[found.why.str.contains("declared|which is no")] - 1)


CASES = {
    "zips": ([*ZIPS, "02134", "2134"], of_column(pattern=r"\d{5}"), [59]),
    "listed zips": ([*ZIPS, "02134", "2134"], of_column(values=[*ZIPS, "02134"]), [59]),
    "unpadded": ([*ZIPS, "02134", "2134"], that("v <> '2134'"), [59]),
    "as a number": ([*ZIPS, "02134", "2134"], that("v <> 2134"), [58, 59]),
    "referenced zips": ([*ZIPS, "02134", "2134"], among([*ZIPS, "02134"]), [59]),
    "phones": ([*PHONES, "447912"], of_column(pattern=r"\+\d+"), [58]),
    "cents": (["1.50", "3.25"] * 29 + ["2.5"], of_column(pattern=r"\d+\.\d\d"), [58]),
    "shares": (["12%", "30%"] * 29 + ["0.2"], of_column(pattern=r"\d+%"), [58]),
    "quoted amounts": (["1.50", "3.25"] * 29 + ["2"], of_column(values=["1.5", "3.25"]), [58]),
    "months": (["2024-01", "2024-02"] * 29 + ["2024-03"], that("v <= '2024-02'"), [58]),
    "days": (["30/01/2024"] * 58 + ["29/01/2024"], of_column(values=["30/01/2024"]), [58]),
    "long ids": ([*LONG, LONG[0] // 10], of_column(pattern=r"\d{19}"), [60]),
    "long list": ([*LONG, LONG[0] + 1], of_column(values=LONG), [60]),
    "long constant": ([*LONG, LONG[0] + 1], that(f"v <> {LONG[0]}"), [0]),
    "long pairs": ({"v": LONG, "w": [LONG[0] + 1, *LONG[1:]]}, that("v = w"), [0]),
    "long reference": ([*LONG, LONG[0] + 1], among(LONG), [60]),
    "long keys": ([*LONG, LONG[0] + 1, LONG[1]], of_column(unique=True), [61]),
    "long order": ({"v": LONG, "w": [0, *(one + 1 for one in LONG[1:])]}, that("v < w"), [0]),
    "padded keys": ([*ZIPS, "02134", "2134", ZIPS[0]], of_column(unique=True), [60]),
    "lost plus": ([*PHONES, PHONES[0][1:]], among(PHONES), [58]),
    "long ties": ({"v": LONG, "w": [LONG[0], *(one + 1 for one in LONG[1:])]}, that("v < w"), [0]),
    "long limit": ([*LONG, max(LONG) + 1], of_column(max=max(LONG)), [60]),
    "near a single": ([300000.5, *[300001.25, 300002.75] * 29], of_column(min=300000.51), [0]),
    "letters": (["A", "0", "1"] * 19 + ["T"], of_column(values=["A", 0, 1]), [57]),
    "zips as floats": ([*map(float, ZIPS), np.nan, 2134], of_column(pattern=r"\d{5}"), [59]),
    "singles": (SINGLES, of_column(values=[0.1, 0.2]), [59]),
    "single limit": (SINGLES, of_column(max=0.2), [59]),
    "named word": (["Mild", "Severe"] * 29 + ["None", "NA"], that("v <> 'None'"), [58]),
    "chosen word": (["Mild"] * 58 + ["None", "NA"], that("x < 0", where="v in ('None')"), [58]),
    "empty text": (["US", "NA"] * 29 + [""], that("v <> ''"), [58]),
    "truth as 1": ([True] * 58 + [False], that("v = 1"), [58]),
}


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("case", CASES)
def test_breaches(case, form, tmp_path):
    columns, rules, wanted = CASES[case]
    getattr(table(columns), f"to_{form}")(path := tmp_path / f"in.{form}", index=False)
    assert breaches(oddrows.detect(path, rules=rules)) == wanted


def test_a_later_load_is_read_as_written_from_disk_too(tmp_path):
    zips = np.random.default_rng(0).integers(10_000, 99_999, 9000).astype(str)
    oddrows.detect(table(zips), rules=of_column(pattern=r"\d{5}"), save_model=tmp_path / "model")
    zips[[5, 8000, 8500]] = "02134", "2134", "0021"
    table(zips).to_csv(tmp_path / "later.csv", index=False)
    result = oddrows.check(tmp_path / "model", tmp_path / "later.csv", memory="1MB")
    assert result.details["plan"] == "disk"
    assert breaches(result) == [8000, 8500]
    assert any(one["why"].startswith('v is "0021"') for one in result.to_dict()["findings"])


def test_a_day_written_as_a_number_takes_no_remainder():
    with pytest.raises(oddrows.InputError, match="% does not take a date; use year, month or day"):
        oddrows.detect(table(20240101 + np.arange(60) % 28), rules=that("v % 100 <= 28"))


def test_a_model_of_single_precision_passes_the_same_values_from_text():
    prices = np.random.default_rng(0).choice([0.1, 0.1, 0.2, 19.99], 400)
    model = oddrows.detect(table(prices.astype("float32"))).model
    assert oddrows.check(model, table(prices)).drift == []


@pytest.mark.parametrize(
    ("holds", "sound", "wrong"),
    [
        ("v = true", "True", "False"),
        ("v = 'ok'", "ok", "late"),
        ("v >= day", "2024-01-03", "2023-12-31"),
        ("v >= '2024-01-01'", "2024-01-03", "2023-12-31"),
        ("v > 5", "10", "4"),
        ("v > '9'", "10", "8"),
        ("v <= 5", "4,5", "9,5"),
        ("day + v < '2024-02-01'", "10", "40"),
    ],
)
def test_a_rule_waits_for_a_column_that_is_still_blank(holds, sound, wrong):
    days = ["2024-01-01", "2024-01-02"] * 30
    model = oddrows.detect(table({"v": [None] * 60, "day": days}), rules=that(holds)).model
    assert breaches(oddrows.check(model, table({"v": [wrong, *[sound] * 59], "day": days}))) == [0]


@pytest.mark.parametrize(
    ("key", "old", "new"),
    [("max", 5, 6), ("values", [*range(6)], [*range(7)]), ("pattern", "[0-5]", "[0-6]")],
)
def test_a_later_rule_of_a_column_replaces_the_models(key, old, new):
    model = oddrows.detect(table(np.arange(60) % 6), rules=of_column(**{key: old})).model
    later = table([6, 7, *np.arange(58) % 6])
    assert breaches(oddrows.check(model, later)) == [0, 1]
    assert breaches(oddrows.check(model, later, rules=of_column(**{key: new}))) == [1]


def test_a_breach_that_a_check_can_mend_is_not_tolerated():
    def load(day):
        random = np.random.default_rng(day)
        rows = pd.DataFrame({"v": random.choice(["DE", "FR", "US"], 400)})
        rows["day"] = f"2024-01-{day + 10}"
        return rows.assign(x=np.append([-999] * 4, random.normal(50, 5, 396).round(2)))

    past = pd.concat(map(load, range(8)))
    model = oddrows.detect(past, loads="day:day", rules=of_column(values=["DE", "FR", "US"])).model
    later = load(8)
    assert oddrows.check(model, later).passed
    later.loc[9, "v"] = "de"
    result = oddrows.check(model, later)
    assert "typo" in set(result.findings().kind)
    assert not result.passed

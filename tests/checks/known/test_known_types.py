"""Columns that earn a known type, and sound ones that look like them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import beside_noise, findings, flagged, repairs, suggestions

LANDS = {
    **{"FR": "France", "DE": "Germany", "IT": "Italy", "ES": "Spain", "NE": "Niger"},
    **{"NG": "Nigeria", "IS": "Iceland", "IE": "Ireland", "PE": "Peru", "CL": "Chile"},
    **{"JP": "Japan", "IN": "India", "KE": "Kenya", "CU": "Cuba", "US": "United States"},
}
SPANISH = ["Francia", "Alemania", "Italia", "España", "Perú", "Chile", "Suecia", "Egipto"]


@pytest.mark.parametrize(
    ("usual", "odd", "right"),
    [
        (["CA", "NY", "TX", "FL"], "Georgia", "GA"),
        (["FR", "DE", "JP", "US"], "Georgia", "GE"),
        (["FRA", "DEU", "JPN"], "Spain", "ESP"),
        (["CA", "NY", "TX", "FL"], "Ilinois", "IL"),
        (["USD", "GBP", "JPY"], "Euro", "EUR"),
        (LANDS.values(), "USA", "United States"),
        (LANDS.values(), "BRA", "Brazil"),
        (LANDS.values(), "Indonasia", "Indonesia"),
        (LANDS.values(), "Phillippines", "Philippines"),
        (["U.S."] * 20 + ["Japan", "Canada"], "Malysia", "Malaysia"),
        (LANDS.values(), "The United States", "United States"),
        (["Russia", "Japan", "Canada"], "Russian Federation", "Russia"),
        (SPANISH, "Japén", "Japón"),
        (SPANISH, "Somalía", "Somalia"),
    ],
)
def test_a_listed_thing_is_suggested_in_its_columns_style(usual, odd, right):
    assert suggestions(beside_noise([odd, *list(usual) * 8])) == {(0, "x"): right}


def test_real_names_that_are_not_listed_are_left_alone():
    others = ["England", "Kosovo", "USSR", "World", "Prussia", "UK", "NA", "Republic of Ireland"]
    assert not repairs(beside_noise([*LANDS.values(), *others] * 3))
    assert not repairs(beside_noise(["Québec", "Ontario", "Alberta", "Manitoba"] * 20))
    assert not repairs(beside_noise([*LANDS.values(), "Bonaire, Saint Eustatius and Saba"]))
    assert not repairs(beside_noise(["USA", "USA", "USA", "UK", "FRANCE", "CHINA"] * 20))
    assert not repairs(beside_noise(["France", *["JFK", "LGA", "EWR", "FRA"] * 20]))


def test_a_name_beside_the_code_of_another():
    import pycountry

    table = pd.DataFrame([(one.alpha_3, one.name) for one in pycountry.countries])
    table = table.set_axis(["short", "land"], axis=1).assign(x=beside_noise(table[0]).noise)
    table.loc[5, "land"] = "Kenya"
    assert findings(table, "conflict").index.tolist() == [5]


def books(count=200):
    digits = np.c_[
        np.tile([9, 7, 8], (count, 1)), np.random.default_rng(0).integers(10, size=(count, 9))
    ]
    return np.c_[digits, -(digits @ np.tile([1, 3], 6)) % 10]


@pytest.mark.parametrize("mark", ["", "-"])
def test_a_wrong_check_digit_counts_only_where_the_others_are_right(mark):
    def table(digits):
        return beside_noise([f"978{mark}" + "".join(map(str, row[3:])) for row in digits])

    digits = books()
    digits[7, 8] = (digits[7, 8] + 1) % 10
    assert flagged(table(digits)) == [7]
    digits[:, -1] = np.random.default_rng(1).integers(10, size=len(digits))
    assert flagged(table(digits)) == []


def sites(count=300):
    random = np.random.default_rng(0)
    centres = {"north": (64, -51), "middle": (51, 10), "south": (-26, 135), "west": (39, -95)}
    site = random.choice(list(centres), count)
    pairs = random.normal([centres[one] for one in site], 1).round(4)
    return pd.DataFrame({"site": site, "a": pairs[:, 0], "b": pairs[:, 1]}).sort_values(
        "site", ignore_index=True
    )


def test_slips_in_a_position_are_undone():
    sound, table = sites(), sites()
    table.loc[0, ["a", "b"]] = sound.b[0], sound.a[0]
    table.loc[299, "b"] *= -1
    table.loc[[100, 200], ["a", "b"]] = 0
    assert flagged(table) == [0, 100, 200, 299]
    found = {cell: float(value) for cell, value in suggestions(table).items() if value}
    assert found == {(0, "a"): sound.a[0], (0, "b"): sound.b[0], (299, "b"): sound.b[299]}
    assert set(findings(table, "placeholder").action) == {"review"}


def test_a_mirror_image_among_far_places_and_amounts_of_zero_are_sound():
    random = np.random.default_rng(0)
    home, abroad = random.normal([38, -95], 7, (240, 2)), random.uniform(-60, 60, (60, 2))
    for pairs in (
        np.r_[[[36.1, 103.8]], home, abroad],
        np.r_[[[0, 0]], random.uniform(0, 40, (300, 2))],
    ):
        assert flagged(pd.DataFrame(pairs.round(4), columns=["a", "b"])) == []


def dates(count=300):
    days = np.random.default_rng(0).integers(5000, size=count)
    return pd.Timestamp("2001-01-01") + pd.to_timedelta(days, "D")


@pytest.mark.parametrize(
    "part",
    [
        lambda days: days.day_name(),
        lambda days: np.array(["Mo", "Di", "Mi", "Do", "Fr", "Sa", "So"])[days.day_of_week],
        lambda days: days.day_of_week + 1,
        lambda days: days.month_name(),
        lambda days: days.year,
    ],
)
def test_a_part_that_contradicts_its_date(part):
    days = dates()
    slipped = days + pd.to_timedelta(np.where(np.arange(len(days)) == 4, 900, 0), "D")
    table = beside_noise(part(slipped)).assign(on=days.strftime("%Y-%m-%d"))
    assert suggestions(table) == {(4, "x"): str(part(days)[4])}


def test_two_spellings_of_a_date_must_agree_and_two_events_need_not():
    days = dates()
    later = days + pd.to_timedelta(np.where(np.arange(len(days)) == 4, 3, 0), "D")
    table = beside_noise(days.strftime("%Y-%m-%d"))
    assert flagged(table.assign(again=later.strftime("%d %b %Y"))) == [4]
    assert findings(table.assign(sent=later.strftime("%Y-%m-%d")), "conflict").empty


def test_a_rota_and_a_season_are_no_parts_of_a_date():
    days = dates()
    rota = np.array(["Ann", "Bob", "Cid", "Dee", "Eve", "Flo", "Gus"])[days.day_of_week]
    rota[:3] = rota[3:6]
    assert (
        flagged(beside_noise(rota).assign(on=days, season=(days - pd.Timedelta(days=6)).year)) == []
    )


def test_a_model_keeps_the_types_and_blames_a_date_that_its_parts_contradict(tmp_path):
    days = dates()
    table = sites().assign(on=days, month=days.month, day=days.day)
    table["book"] = ["-".join(map(str, row)) for row in books(300)]
    oddrows.detect(table, save_model=tmp_path / "model")
    table.loc[1, "on"] += pd.Timedelta(days=45)
    table.loc[2, "a"] *= -1
    table.loc[3, "book"] = "9-7-8-0-0-0-0-0-0-0-0-0-0"
    found = oddrows.check(tmp_path / "model", table).findings().query("flagged")
    assert dict(zip(found.row - 1, found.column, strict=True)) == {1: "on", 2: "a", 3: "book"}


@pytest.mark.parametrize(
    ("form", "months"),
    [
        ("{} {} {}", "jan feb mrt apr mei jun jul aug sep okt nov dec"),
        ("{}. {} {}", "Januar Februar März April Mai Juni Juli August September Oktober"),
        ("{} de {} de {}", "enero febrero marzo abril mayo junio julio agosto septiembre"),
    ],
)
def test_months_in_another_language_are_read_and_written(tmp_path, form, months):
    months = months.split()
    days = [form.format(at % 27 + 1, months[at % len(months)], 2024) for at in range(300)]
    table = beside_noise([form.format(5, months[0], 2204), "2024-03-05", *days])
    assert 0 in flagged(table, save_model=tmp_path / "model")
    assert repairs(table)[1, "x"] == form.format(5, months[2], 2024)
    assert oddrows.check(tmp_path / "model", table).is_outlier[0]


def test_codes_that_start_like_a_month_are_no_dates():
    table = beside_noise([f"{word}-{2000 + at}" for at in range(40) for word in ("SET", "OUT")])
    assert oddrows.detect(table).columns[0].role != "date"


def test_a_table_with_no_such_type_loads_no_list():
    script = """if True:
        import sys
        from collections import Counter
        from oddrows.knowledge import calendars, check_digits, registers
        assert not registers.hinted(Counter(["Ideal", "Premium", "JFK", "N14228"]))
        assert not check_digits.could_have_one("N14228")
        assert calendars.language_of_months(Counter(jan=50, feb=50, mar=50, marhc=1)) == "en"
        assert not {"babel", "pycountry", "stdnum"} & sys.modules.keys()
    """
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_missing_words_and_a_chance_likeness_load_no_list():
    script = """if True:
        import sys
        import oddrows, pandas
        names = ["Frank", *(f"Member {number % 40}" for number in range(99))]
        oddrows.detect(pandas.DataFrame({"name": names, "note": ["NA"] * 90 + ["late"] * 10}))
        assert not {"babel", "pycountry"} & sys.modules.keys()
    """
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_names_are_known_among_many_missing_words():
    table = beside_noise(["NA"] * 900 + ["Indonasia", *list(LANDS.values()) * 8])
    assert suggestions(table) == {(900, "x"): "Indonesia"}


def test_a_second_name_flags_no_row():
    table = beside_noise(["Deutschland"] * 4 + ["Germany", "Spain"] * 300)
    assert set(suggestions(table).values()) == {"Germany"}
    assert flagged(table) == []

"""Repeated ids and rows."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.tables import exchange
from tests.reference import sequences


def sales(count=600, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "beleg": random.permutation(count) + 1000,
            "ort": random.choice(["Ulm", "Kiel", "Jena"], count),
            "kg": random.normal(50, 5, count).round(3),
            "preis": random.uniform(10, 90, count).round(2),
        }
    )


def with_rows(frame, *more):
    return pd.concat([frame, *more], ignore_index=True)


def duplicates(result):
    """Each 0-based row's action."""
    found = result.findings().query("kind == 'duplicate'")
    assert not found.flagged.any()
    assert found.row.is_unique
    return dict(zip(found.row - 1, found.action, strict=True))


def spoilt():
    frame = sales()
    clash = frame[40:43].assign(kg=[48.0, 49.0, 51.0])
    frame = with_rows(frame, frame[5:25], frame[5:7], clash, clash[:1])
    return frame.sample(frac=1, random_state=1, ignore_index=True)


@pytest.mark.parametrize("memory", [None, "50KB"])
@pytest.mark.parametrize("spell", [int, "{:07d}".format, "RE-{}".format])
def test_repeats_match_the_reference(spell, memory, monkeypatch):
    monkeypatch.setattr(exchange, "_FEWEST_ROWS", 100)
    frame = spoilt().assign(beleg=lambda one: one.beleg.map(spell))
    wanted = sequences.repeats(list(frame.itertuples(index=False, name=None)), 0)
    assert sum(wanted.values()) == 23
    assert len(wanted) == 26
    found = duplicates(oddrows.detect(frame, memory=memory))
    assert found == {row: "drop" if is_copy else "review" for row, is_copy in wanted.items()}


def test_both_copies_score_alike_and_the_first_is_named():
    result = oddrows.detect(with_rows(sales(), sales()[10:11]))
    assert result.scores[10] == result.scores[600]
    assert not result.is_outlier.any()
    assert "row 11 " in result.findings().why.item()


@pytest.mark.parametrize(("dropped", "action"), [([], "drop"), (["beleg"], "review")])
def test_a_file_loaded_twice(dropped, action):
    frame = sales().drop(columns=dropped)
    found = duplicates(oddrows.detect(with_rows(frame, frame)))
    assert found == dict.fromkeys(range(600, 1200), action)


def test_rows_that_chance_repeats_are_no_findings():
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.integers(1, 8, (800, 5)), columns=list("abcde"))
    base = random.normal(0, 40, (800, 1)).round()
    dependent = pd.DataFrame(base + random.integers(0, 6, (800, 4)), columns=list("abcd"))
    for frame in (answers, dependent):
        assert frame.duplicated().any()
        assert duplicates(oddrows.detect(frame)) == {}


def test_names_and_codes_that_chance_repeats_are_no_keys():
    frame = sales().drop(columns="beleg")
    frame["plz"] = [f"{one:05d}" for one in np.random.default_rng(3).integers(0, 60_000, 600)]
    frame["name"] = [f"Anna {''.join('abcdefghij'[int(d)] for d in str(n))}" for n in range(600)]
    frame.loc[7, "name"] = frame.name[300]
    assert frame.plz.duplicated().any()
    assert duplicates(oddrows.detect(frame)) == {}


def test_ids_too_long_for_a_float_do_not_make_rows_equal():
    frame = with_rows(sales(), sales()[:1]).assign(beleg=2**60 + 1024 * np.arange(601))
    frame.loc[600, "beleg"] = 2**60 + 1
    assert duplicates(oddrows.detect(frame, id="beleg")) == {}


def test_an_ignored_column_may_tell_rows_apart():
    frame = with_rows(sales(), sales()[:1].assign(ort="Gera"))
    assert duplicates(oddrows.detect(frame, ignore="ort")) == {600: "review"}
    frame = with_rows(sales(), sales()[:1].assign(beleg=1600))
    assert duplicates(oddrows.detect(frame, ignore="beleg")) == {}


def test_check_finds_the_repeats_in_new_rows(tmp_path):
    oddrows.detect(sales(), save_model=tmp_path / "model")
    new = sales(seed=1)[:8]
    new = with_rows(new, new[2:3], new[3:6].assign(kg=50.0))
    result = oddrows.check(tmp_path / "model", new, apply="duplicate")
    # Rows that differ share ids here, so this is no real key and the drop is only suggested.
    assert duplicates(result) == dict.fromkeys([8, 9, 10, 11], "review")
    assert result.fixed().index.tolist() == [*range(8), 9, 10, 11]


@pytest.mark.parametrize("name", ["zip", "ZipCode", "postal_code"])
def test_a_postcode_that_repeats_by_chance_is_no_key(name):
    frame = sales().assign(**{name: np.random.default_rng(1).integers(10_000, 99_999, 600)})
    assert frame[name].duplicated().any()
    assert "duplicate" not in set(oddrows.detect(frame).findings().kind)


def test_a_copy_under_a_counter_is_sure_in_a_small_table_and_in_a_later_load():
    frame = sales(9).assign(beleg=range(1, 10)).rename(columns={"beleg": "sale_id"})
    assert duplicates(oddrows.detect(with_rows(frame, frame[3:4]))) == {9: "drop"}
    load = sales(seed=1)[:3]
    result = oddrows.check(oddrows.detect(sales()).model, with_rows(load, load[:1]))
    assert duplicates(result) == {3: "drop"}


def test_a_copy_in_a_panel_is_dropped():
    panel = pd.DataFrame([(f"Land {a}", 1990 + b) for a in range(30) for b in range(20)])
    panel = panel.set_axis(["land", "jahr"], axis=1).assign(kg=sales().kg)
    assert duplicates(oddrows.detect(with_rows(panel, panel[7:8]))) == {600: "drop"}
    # Here the product decides the rest, so a second line is a second item.
    lines = panel.assign(kg=panel.jahr % 7 + 0.5)
    assert "drop" not in duplicates(oddrows.detect(with_rows(lines, lines[7:8]))).values()


def test_a_counter_that_skips_a_number_is_offered_it():
    frame = sales().assign(beleg=np.arange(1000, 1600))
    frame.loc[50, "beleg"] = 1049
    found = oddrows.detect(frame).findings().query("kind == 'duplicate'")
    assert found[["row", "action", "replacement"]].to_numpy().tolist() == [[51, "review", "1050"]]


def test_a_pair_that_decides_the_whole_row_is_no_key():
    random = np.random.default_rng(0)
    item, count = random.integers(40, size=900), random.integers(1, 30, 900)
    frame = pd.DataFrame({"item": [f"k{one}" for one in item], "n": count})
    frame["total"] = count * (item * 3.5 + 4.99)
    assert "drop" not in duplicates(oddrows.detect(frame)).values()

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddrows
from oddrows.checks.text.shapes import REDUCTIONS, _reduced
from oddrows.models.archive import read_archive
from tests.checks.tables import beside_noise, findings, flagged, suggestions


def drawn(*patterns, count=1200):
    """In a pattern, # is any digit and ? any letter."""
    random, pools = np.random.default_rng(0), {"#": "0123456789", "?": "ABCDEFGHJKLMNPRSTUW"}
    return [
        re.sub("[#?]", lambda one: pools[one[0]][random.integers(len(pools[one[0]]))], pattern)
        for pattern in random.choice(patterns, count)
    ]


@pytest.mark.parametrize(
    ("patterns", "grammar", "wrong"),
    [
        (["(###) ###-####"], r"\(\d{3}\) \d{3}-\d{4}", ["(555) 123-456", "call me"]),
        (["???-####"], r"[A-Z]{3}-\d{4}", ["ABC_1234", "ABC-12O4", "ABC-123"]),
        (["??# #??", "?## #??", "??## #??"], r"[A-Z]+\d+ \d[A-Z]{2}", ["LS6 2"]),
        (["????@???.org"], r"\w+@\w+\.org", ["ab.example.org", "a@@b.org", "a@b,org"]),
        (["https://????.org/##"], r"https://.+", ["https:/a.org", "https//a.org"]),
        (["1#.#.1##.#", "#.##.#.1#", "1##.1##.##.#"], r"\d+(\.\d+){3}", ["10.0.0", "1.2.3.4.5"]),
        (["??"], r"[A-Z]{2}", ["Germany", "D", "49"]),
        (["1# kg", "2## g", "3 lb"], r"\d+ \w+", ["kg", "kg 12"]),
    ],
)
def test_odd_shapes_are_those_that_a_grammar_refuses(patterns, grammar, wrong):
    texts = wrong + drawn(*patterns)
    wanted = [row for row, one in enumerate(texts) if not re.fullmatch(grammar, one)]
    assert findings(beside_noise(texts), "format").index.tolist() == wanted
    assert flagged(beside_noise(texts)) == wanted


@pytest.mark.parametrize(
    "texts",
    [
        drawn("0####", "#####") + drawn("#####-####", count=3),
        drawn("(###) ###-####", "###-###-####", "+44 #### ######"),
        [f"INV-{one}" for one in range(996, 2500)],
        [*drawn("#.#.#"), "1.4.10", "2.0.11"],
        [*drawn("?????weg 1#"), "Ringweg 12a"],
    ],
    ids=["ZIP+4", "several forms", "a counter", "versions", "streets"],
)
def test_sound_variety_is_no_error(texts):
    assert flagged(beside_noise(texts)) == []


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1"])
@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("right", ["Köln", "Київ", "5 μg", "北京", "Constanța"])
def test_garbled_text_is_restored(right, times, encoding):
    text = right
    for _ in range(times):
        # Windows passes on the five bytes that its code page leaves out.
        text = "".join(bytes([one]).decode(encoding, "ignore") or chr(one) for one in text.encode())
    assert suggestions(beside_noise([text] + ["Lyon", "Porto"] * 100)) == {(0, "x"): right}


def test_a_lost_character_has_no_repair():
    found = findings(beside_noise(["K\ufffdln"] + ["Lyon", "Porto"] * 100))
    assert found[["kind", "action", "flagged"]].values.tolist() == [["format", "review", True]]


def test_sound_text_that_would_decode_is_left_alone():
    texts = ["CAFÉ\u2019S", "NESTLÉ®", "Fuß“", "Spaß…", "Å²"]
    assert findings(beside_noise(texts + ["Lyon", "Porto"] * 100)).empty


@given(
    st.sampled_from(["aZ09 .-@:/'&,", "aZ09 .-@:/é\u0301\u0663\u4e2d"]).flatmap(
        lambda characters: st.lists(st.text(characters, max_size=9), min_size=1)
    ),
    st.sampled_from(sorted(REDUCTIONS)),
)
def test_the_quick_way_to_a_shape_equals_the_plain_patterns(texts, reduction):
    plain = pc.utf8_trim_whitespace(given_texts := pa.array(["x", *texts, "a@b.c", "ab://c"])[1:])
    for pattern, replacement in REDUCTIONS[reduction]:
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    quick = _reduced(given_texts, reduction)
    if reduction in ("email", "link"):  # all that counts is whether it is one
        quick, plain = pc.equal(quick, "@"), pc.equal(plain, "@")
    assert quick.to_pylist() == plain.to_pylist()


def test_more_odd_shapes_lower_the_odds_and_are_still_flagged():
    slips = ["??-####", "???_####", "???-##?#", "?#?-####", "???-####!", "???--####"]
    scores = []
    for count in (3, 30, 150):
        result = oddrows.detect(beside_noise(drawn(*slips, count=count) + drawn("???-####")))
        assert np.flatnonzero(result.is_outlier).tolist() == list(range(count))
        scores.append(result.scores[:count].mean())
    assert scores == sorted(scores, reverse=True)


def test_exceptions_that_are_alike_are_a_convention():
    table = beside_noise(["AB_123", *drawn("??-AL", count=12), *drawn("??-##", count=500)])
    assert flagged(table) == [0]
    assert findings(table).why[1].endswith("but many rows are written in that way")


def test_odd_values_that_repeat_as_the_others_do_are_a_series():
    codes = [*drawn("??-###", count=200), "A-1", "B_22", "C.333", "4D"]
    assert flagged(beside_noise(codes * 3)) == []


def test_a_model_holds_no_rare_code(tmp_path):
    codes = drawn("???-####") + drawn("???-####", count=300)
    oddrows.detect(beside_noise(codes), save_model=tmp_path / "m")
    stored = str(read_archive(tmp_path / "m").content["groups"][0]["scorer"]["checks"])
    assert [one for one in codes if one in stored] == []


def test_a_word_that_recurs_is_a_code_where_codes_have_letters():
    digits = drawn("0####", count=1500) * 2
    assert flagged(beside_noise(["POST"] * 6 + digits)) == list(range(6))
    codes = drawn(*["#####"] * 5, "#####?", count=1500) * 2
    assert flagged(beside_noise(["POST"] * 6 + codes)) == []
    assert flagged(beside_noise(["POST", *codes])) == [0]


def test_many_forms_of_their_own_are_a_convention_and_as_many_slips_are_not():
    codes = [f"HD-{number:03}" for number in range(300)]
    words = ["Mayor", "At-Large", "U.S. Senate", "Lt. Governor", "Ward 4, Seat B", "Judge (East)"]
    offices = [f"{first} {second}" for first in words for second in words]
    slips = [f"{one[:at]}{'kqx'[at % 3]}{one[at:]}" for one in codes[:6] for at in range(1, 7)]
    assert flagged(beside_noise([*offices[:3], *codes])) == [0, 1, 2]
    assert flagged(beside_noise([*offices, *codes])) == []
    assert len(flagged(beside_noise([*slips, *codes]))) >= 18

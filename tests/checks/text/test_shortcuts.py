"""Each quick way to search text gives what the plain way does."""

import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from rapidfuzz.distance import OSA

from oddrows.checks.text.edits import gists, long_words, skeleton
from oddrows.checks.text.patterns import matches
from oddrows.knowledge import near_words
from oddrows.knowledge.near_words import NearWords


def texts(letters, count, longest, seed=0):
    draw = random.Random(seed)
    return sorted(
        {"".join(draw.choices(letters, k=draw.randint(1, longest))) for _ in range(count)}
    )


def test_near_words_are_those_that_a_comparison_of_all_pairs_finds(monkeypatch):
    monkeypatch.setattr(near_words, "_WORDS_AT_ONCE", 50)
    words, others = texts("abé語", 400, 7), texts("abé語", 400, 7, seed=1)
    expected = [
        (one, other)
        for one in words
        for other in others
        if OSA.distance(one, other) == 1 and (one[0], one[-1]) == (other[0], other[-1])
    ]
    assert len(expected) > 100
    assert NearWords(others).pairs(words) == expected
    assert NearWords([]).pairs(words) == NearWords(words).pairs([]) == []


def test_long_words_are_the_same_in_ascii_and_beside_other_letters():
    some = texts("abcZ19_ -'", 500, 20)
    assert sum(map(bool, map(long_words, some))) > 100
    assert all(long_words(text) == long_words(f"{text} é") for text in some)


def test_texts_with_one_skeleton_have_one_gist():
    some, seen = texts("aAéÉßs\u0130\u0131i1 .-_'ж\u212ak\x80", 20_000, 4), {}
    for text, gist in zip(some, gists(some), strict=True):
        assert seen.setdefault(skeleton(text), gist) == gist
    assert len(set(seen.values())) > 500
    assert gists([]) == []


@pytest.mark.parametrize(
    "letters", ["aB1 @", "aB1 éЖ\u0301٣½語@", [*map(chr, range(0x100, 0x400))]]
)
@pytest.mark.parametrize("pattern", [r"\pL\pM*\pN", r"[\pN@:]|^\p{Lu}{2,3}$", r"^[\pL\pM]+$"])
def test_narrowed_categories_match_what_the_whole_ones_do(letters, pattern):
    array = pa.array([*texts(letters, 2000, 3), "a1"])
    expected = pc.match_substring_regex(array, pattern).to_pylist()
    assert any(expected)
    assert matches(array, pattern).tolist() == expected

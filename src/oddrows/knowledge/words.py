"""Which words exist, and how common they are, in the major languages that use an alphabet.

The lists are those of wordfreq. They are read from its files, as to import it takes longer than
most tables do, and its dictionaries take ten times the memory.
"""

import gzip
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.hashing import text_digests

LANGUAGES = (
    *("en", "es", "fr", "de", "pt", "it", "nl", "sv"),
    *("nb", "fi", "pl", "cs", "ca", "ru", "uk", "mk"),
)
#: A word's band is the power of ten of its uses in a billion words. That of an unlisted one is 0.
BANDS = 8
#: The bands from which a word is mostly real, and from which it is beyond doubt.
RARE, ESTABLISHED = 2, 3
_EVERYDAY = 4
# The shares of everyday words that settle a column's language, and that names have by chance.
_CLEAR_SHARE, _LEAST_SHARE = 0.4, 0.1
# A file has a list of words for each hundredth of a band, from a frequency of 1 down.
_STEPS, _TOP = 100, 9
_SYMBOLS, _HELD_AS_OBJECTS = 64, 20_000


class Lexicon:
    """The words of one language, in lower case, from some band up."""

    def __init__(self, language: str, lowest: int) -> None:
        parts, lengths, waiting = [], [], list[str]()
        for words in islice(_lists(language), (_TOP - lowest) * _STEPS + 1):
            lengths.append(len(words))
            waiting += words
            if len(waiting) > _HELD_AS_OBJECTS:
                parts.append(pa.array(waiting, pa.string()))
                waiting = []
        self.words = pa.concat_arrays([*parts, pa.array(waiting, pa.string())])
        bands = np.clip(_TOP + -np.arange(len(lengths)) // _STEPS, 1, BANDS - 1)
        bands, digests = np.repeat(bands.astype(np.int8), lengths), text_digests(self.words)
        order = np.argsort(digests)
        self._digests, self._bands = digests[order], bands[order]
        self.sizes = np.bincount(bands, minlength=BANDS)

    def bands(self, words: pa.Array) -> Ints:
        digests = text_digests(words)
        order, places = np.argsort(digests), np.empty(len(digests), np.int64)
        places[order] = np.searchsorted(self._digests[:-1], digests[order])  # quicker in order
        return np.where(self._digests[places] == digests, self._bands[places], 0)

    def chances(self, words: list[str]) -> Floats:
        """That a new word of the language would have just these letters."""
        chances = np.log(self._next_letters[_trigrams(words)])
        starts = np.cumsum([0, *(len(one) + 2 for one in words[:-1])])
        return np.asarray(np.exp(np.add.reduceat(chances, starts)))

    @cached_property
    def _next_letters(self) -> Floats:
        """The chance of each letter after each two. New words are like the rarest listed."""
        rarest = self.words[-_HELD_AS_OBJECTS:].to_pylist()
        counts = np.bincount(_trigrams(rarest), minlength=_SYMBOLS**3).reshape(-1, _SYMBOLS) + 0.1
        counts[:, 0] *= np.arange(len(counts)) % _SYMBOLS > 0
        chances = counts / counts.sum(axis=1, keepdims=True)
        chances[::_SYMBOLS, 0] = 1  # the second of the spaces between two words
        return np.asarray(chances.ravel())


@cache
def lexicon(language: str, lowest: int = 0) -> Lexicon:
    return Lexicon(language, lowest)


def language_of(words: pa.Array) -> str:
    """English, unless another has many of these distinct words, and half as many again."""

    def share(language: str) -> float:
        return np.count_nonzero(lexicon(language, _EVERYDAY).bands(words)) / len(words)

    if (english := share("en")) > _CLEAR_SHARE:
        return "en"
    best = max(LANGUAGES, key=share)
    return best if share(best) > max(1.5 * english, _LEAST_SHARE) else "en"


def are_words(words: list[str]) -> Flags:
    """Whether each is a word or a name somewhere. The English list has the world's names."""
    if not words:
        return np.zeros(0, bool)
    texts = pa.array(words, pa.string())
    lists = [lexicon("en", RARE), *(lexicon(one, _EVERYDAY) for one in LANGUAGES[1:])]
    return np.asarray(np.any([one.bands(texts) for one in lists], axis=0))


def _lists(language: str) -> Iterator[list[str]]:
    import msgpack

    package = find_spec("wordfreq")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'wordfreq'", name="wordfreq")
    with gzip.open(Path(package.origin).parent / "data" / f"large_{language}.msgpack.gz") as file:
        unpacker = msgpack.Unpacker(file)
        count = unpacker.read_array_header()
        unpacker.skip()  # its header
        for _ in range(count - 1):
            yield unpacker.unpack()


def _trigrams(words: list[str]) -> Ints:
    """One for each letter, and two for each word's end. Some letters share a symbol."""
    letters = np.frombuffer("\0\0".join(["", *words, ""]).encode("utf-32-le"), np.int32)
    half = _SYMBOLS // 2
    symbols = np.where(letters < 128, letters % half, half + letters % half)
    return np.asarray((symbols[:-2] * _SYMBOLS + symbols[1:-1]) * _SYMBOLS + symbols[2:])

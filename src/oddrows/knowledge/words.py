"""Which words exist, and how common they are, in the major languages that use an alphabet.

The lists are those of wordfreq. They are read from its files, as to import it takes longer than
most tables do, and its dictionaries take ten times the memory.
"""

import gzip
from collections import deque
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path

import numpy as np

from oddrows.knowledge.near_words import NearWords, word_hashes
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.hashing import mixed
from oddrows.runtime.prepared import prepared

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
_SYMBOLS, _RAREST = 64, 20_000
_MADE_FROM = "wordfreq", NearWords.__module__, mixed.__module__


class Lexicon:
    """Some words of one language, in lower case, by their hashes."""

    def __init__(self, keys: Ints, counts: list[int]) -> None:
        """They come from lists of ever rarer words, with so many in each."""
        bands = np.clip(_TOP + -np.arange(len(counts)) // _STEPS, 1, BANDS - 1)
        bands = np.repeat(bands.astype(np.int8), counts)
        order = np.argsort(keys)
        self._keys, self._bands = keys[order], bands[order]
        self.sizes = np.bincount(bands, minlength=BANDS)

    def bands(self, words: Sequence[str]) -> Ints:
        keys = word_hashes(words)
        order, bands = np.argsort(keys), np.empty(len(keys), np.int8)
        bands[order] = self.bands_of_hashes(keys[order])  # quicker in order
        return bands

    def bands_of_hashes(self, keys: Ints) -> Ints:
        places = np.searchsorted(self._keys[:-1], keys)
        return np.where(self._keys[places] == keys, self._bands[places], 0)


class WholeLexicon(Lexicon):
    def __init__(self, language: str) -> None:
        hashes, real, rarest = list[Ints](), list[str](), deque[str](maxlen=_RAREST)
        for words in _lists(language):
            if len(hashes) < _list_count(RARE):
                real += filter(str.isalpha, words)
            hashes.append(word_hashes(words))
            rarest += words
        super().__init__(np.concatenate(hashes), list(map(len, hashes)))
        #: Of the words that are mostly real.
        self.near = NearWords(real)
        self._next_letters = _next_letters(list(rarest))  # new words are like those

    def chances(self, words: list[str]) -> Floats:
        """That a new word of the language would have just these letters."""
        chances = np.log(self._next_letters[_trigrams(words)])
        starts = np.cumsum([0, *(len(one) + 2 for one in words[:-1])])
        return np.asarray(np.exp(np.add.reduceat(chances, starts)))


@prepared(*_MADE_FROM)
def lexicon(language: str) -> WholeLexicon:
    return WholeLexicon(language)


@prepared(*_MADE_FROM)
def _everyday(language: str) -> Lexicon:
    lists = list(islice(_lists(language), _list_count(_EVERYDAY)))
    return Lexicon(word_hashes(list(chain.from_iterable(lists))), list(map(len, lists)))


def language_of(words: list[str]) -> str:
    """English, unless another has many of these distinct words, and half as many again."""
    keys = np.sort(word_hashes(words))

    def share(language: str) -> float:
        return np.count_nonzero(_everyday(language).bands_of_hashes(keys)) / len(words)

    if (english := share("en")) > _CLEAR_SHARE:
        return "en"
    best = max(LANGUAGES, key=share)
    return best if share(best) > max(1.5 * english, _LEAST_SHARE) else "en"


def are_words(words: list[str]) -> Flags:
    """Whether each is a word or a name somewhere. The English list has the world's names."""
    if not words:
        return np.zeros(0, bool)
    keys = word_hashes(words)
    is_foreign = np.any([_everyday(one).bands_of_hashes(keys) for one in LANGUAGES[1:]], axis=0)
    return np.asarray(is_foreign | (lexicon("en").bands_of_hashes(keys) >= RARE))


def _next_letters(words: list[str]) -> Floats:
    """The chance of each letter after each two."""
    counts = np.bincount(_trigrams(words), minlength=_SYMBOLS**3).reshape(-1, _SYMBOLS) + 0.1
    counts[:, 0] *= np.arange(len(counts)) % _SYMBOLS > 0
    chances = counts / counts.sum(axis=1, keepdims=True)
    chances[::_SYMBOLS, 0] = 1  # the second of the spaces between two words
    return np.asarray(chances.ravel())


def _list_count(lowest: int) -> int:
    return (_TOP - lowest) * _STEPS + 1


def _lists(language: str) -> Iterator[list[str]]:
    import msgpack

    package = find_spec("wordfreq")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'wordfreq'", name="wordfreq")
    with gzip.open(Path(package.origin).parent / "data" / f"large_{language}.msgpack.gz") as file:
        unpacker = msgpack.Unpacker(file, read_size=1 << 15)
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

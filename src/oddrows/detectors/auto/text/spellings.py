"""Learn how each column of text is spelled."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.auto.text.edits import WORD, skeleton
from oddrows.detectors.auto.text.vocabulary import Census, Vocabulary
from oddrows.runtime.arrays import Ints
from oddrows.tables.schema import Role, Type

_MOST_TEXTS, _MOST_DOUBTED = 5000, 200
# The usual spelling is this many times as common as a variant; and as one that is flagged.
_USUAL_LEAD, _FLAGGING_LEAD = 2, 20
_MOST_VARIANTS, _MOST_LONE = 0.03, 0.05
# Where a third of the columns, or this many, are noisy, so is the way in which the table was typed.
_NOISY_COLUMNS = 3


class Spellings(NamedTuple):
    column: str
    usual: dict[str, int]  # the rows of each value that is the usual one of its variants
    common_variants: list[str]
    is_open: bool  # like names and prose, in which variants are common and flag no row
    distinct: list[str]  # values and words that are no typos, whatever they look like
    values: Vocabulary | None
    words: Vocabulary | None
    rows: int  # in the sample


def learn_spellings(sample: Sample) -> Iterator[Spellings]:
    fields = sample.fields(Type.TEXT)
    drafts = [_with_variants(sample, one.name) for one in fields if one.role != Role.ID]
    censuses = [Census.of(counts) for _, counts in drafts]
    is_noisy = sum(one.is_noisy for one in censuses) >= np.clip(len(drafts) / 3, 2, _NOISY_COLUMNS)
    for (draft, counts), census in zip(drafts, censuses, strict=True):
        values = Vocabulary.learn(census, is_noisy or census.is_noisy, of_words=False)
        slips = values.slips(census.texts) if values else {}
        # Lone slips in a noisy table differ from their like in other columns by chance.
        doubted = [one for one in slips if counts[one] > 1 or not (values and values.noise)]
        apart = [
            one
            for one in doubted[:_MOST_DOUBTED]
            if _is_set_apart(sample, draft.column, one, slips[one].right)
        ]
        words = None
        if sum(len(WORD.findall(one)) > 1 for one in census.texts[:100]) >= 10:
            rows = Counter[str]()
            for text in (one for one in census.texts if one not in slips):
                rows.update(WORD.findall(text) * min(counts[text], 3))
            own = Census.of(dict(rows.most_common()), shortest=5)
            words = Vocabulary.learn(own, is_noisy or own.is_noisy, of_words=True)
        usual = {text: rows for text, rows in draft.usual.items() if text not in slips}
        if usual or values or words:
            yield draft._replace(
                usual=usual, distinct=draft.distinct + apart, values=values, words=words
            )


def _with_variants(sample: Sample, name: str) -> tuple[Spellings, dict[str, int]]:
    """With the rows of each value that is no variant, commonest first."""
    levels, codes = sample.levels(name)
    counts = np.bincount(codes[codes >= 0], minlength=levels.size)
    first: dict[str, str] = {}
    kept: dict[str, int] = {}
    common, distinct = [], []
    for at in np.argsort(-counts, kind="stable")[:_MOST_TEXTS].tolist():
        text, count = levels.words[at], int(counts[at])
        right = first.setdefault(bare := skeleton(text), text)
        lead = kept.get(right, 0) / count
        # Case is all that tells some short codes apart.
        is_telling = len(bare) < 4 and text.strip() != right.strip() and lead < _FLAGGING_LEAD
        if right == text or is_telling or not bare or kept[right] < 5 or lead < _USUAL_LEAD:
            kept[text] = count
            if right != text:
                distinct.append(text)
        elif lead < _FLAGGING_LEAD and count > 1:
            common.append(text)
    variants = counts.sum() - sum(kept.values())
    is_open = bool(
        variants > _MOST_VARIANTS * counts.sum() + 1
        or (counts == 1).sum() > _MOST_LONE * counts.sum() + 5
    )
    usual = {text: kept[text] for bare, text in first.items() if bare and kept[text] >= 5}
    return Spellings(name, usual, common, is_open, distinct, None, None, len(sample)), kept


def _is_set_apart(sample: Sample, name: str, text: str, right: str) -> bool:
    """Slips fall on any rows of the right spelling. A value of its own keeps other company."""
    levels, codes = sample.levels(name)
    own, theirs = (np.flatnonzero(codes == levels.words.index(one))[:200] for one in (text, right))
    others = (sample.levels(other)[1] for other in sample.labelling if other != name)
    return any(_keep_apart(one[own], one[theirs], one[:1000]) for one in others)


def _keep_apart(own: Ints, theirs: Ints, everyone: Ints) -> bool:
    usual = np.sort(own)[len(own) // 2]
    if usual < 0 or np.mean(own == usual) < 0.8 or (theirs == usual).any():
        return False
    is_fixed = theirs[0] >= 0 and np.mean(theirs == theirs[0]) > 0.95
    return bool(len(own) > 2 or (is_fixed and np.mean(everyone == theirs[0]) < 0.8))

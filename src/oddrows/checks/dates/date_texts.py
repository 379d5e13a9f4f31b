"""Text in a column of dates or times that is none, or is one in another spelling."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.checks.check import LIKELY, NOTED, SURE, SeparateFactsCheck
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.knowledge.error_values import is_error_value
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats
from oddrows.tables.batch import Batch, folded
from oddrows.tables.schema import Type
from oddrows.tables.time_spelling import OrderEvidence, Times
from oddrows.tables.times import Status, read_times

# Text in this share of the rows is the column's own way to say "not yet" or "never".
_CONVENTION_SHARE, _FEWEST_FOR_CONVENTION = 0.02, 5
# Past this share, a way of writing is a habit of the column, and its rows are not flagged.
_HABIT_SHARE = 0.05
_ZERO_DATE = re.compile(r"0+([-/.]0+){2}([ T]0+(:0+)+(\.0+)?Z?)?|0{8}")  # as a database writes it
_OTHER_FORMS = Status.OTHER_FORM, Status.AMBIGUOUS
# For each status: the kind of finding, and what is said of the cell.
_VERDICTS = {
    Status.OTHER_FORM: ("format", "is in another spelling"),
    Status.AMBIGUOUS: ("format", "is in another spelling and can be read in two ways"),
    Status.OTHER_ORDER: ("format", "fits only with day and month swapped"),
    Status.IMPOSSIBLE: ("not-a-date", "is a {} that does not exist"),
    Status.PARTIAL: ("format", "names no day"),
    Status.OTHER_KIND: ("format", "is not written as a {}"),
    Status.JUNK: ("not-a-date", "cannot be read as a {}"),
}


class Written(NamedTuple):
    column: str
    rows: int  # that are in the usual spelling, in the sample
    example: float
    conventions: list[str]
    habits: list[str]  # the names of statuses


class DateTexts(SeparateFactsCheck[Written]):
    name, fact = "date-texts", Written
    column_types = (Type.TIME,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Written]:
        for name, times in sample.schema.times.items():
            if not len(values := sample.ordered(name)):
                continue
            words, counts = Counter[str](), Counter[Status]()
            if text := sample.batch.texts.get(name):
                statuses = read_times(text.distinct, times)[1].tolist()
                for word, status, count in zip(text.words, statuses, text.counts(), strict=True):
                    counts[Status(status)] += int(count)
                    if status > Status.OTHER_ORDER and not is_error_value(word):
                        words[folded(word)] += int(count)
            least = max(_CONVENTION_SHARE * len(sample), _FEWEST_FOR_CONVENTION)
            common = sorted(word for word, count in words.items() if count >= least)
            rows = len(values) - counts[Status.OTHER_FORM]
            habits = _habits(counts, sum(words[word] for word in common), len(values))
            yield Written(name, rows, float(values[len(values) // 2]), common, habits)

    def find(self, fact: Written, batch: Batch) -> Iterator[Proposal]:
        name, times = fact.column, batch.times[fact.column]
        if (text := batch.texts.get(name)) is None:
            return
        seconds, statuses = read_times(text.distinct, times)
        if times.evidence == OrderEvidence.NONE:  # it may be the guess that is wrong
            statuses[statuses == Status.OTHER_ORDER] = Status.BLANK
        is_empty = np.zeros(len(statuses), bool)
        for code in np.flatnonzero(statuses > Status.OTHER_ORDER).tolist():
            if folded(word := text.distinct[code].as_py()) in fact.conventions:
                statuses[code] = Status.BLANK
            is_empty[code] = is_error_value(word) or bool(_ZERO_DATE.fullmatch(word.strip()))
        is_sure, spelled = _respelled(seconds, statuses == Status.OTHER_FORM, times)
        noun = "date" if times.is_dated else times.kind.value
        for status, (kind, words) in _VERDICTS.items():
            is_flagged = status.name not in fact.habits and status != Status.PARTIAL
            for action, own in [
                (Action.REPLACE, is_sure),
                (Action.BLANK, is_empty),
                (Action.REVIEW, ~is_sure & ~is_empty),
            ]:
                if not (own := own & (statuses == status)).any():
                    continue
                rows = np.flatnonzero(own[text.codes])
                codes, said = text.codes[rows], words.format(noun)
                score = SURE if action == Action.BLANK else LIKELY if is_flagged else NOTED
                expected = spelled[codes].tolist() if action == Action.REPLACE else None
                grounds = fact, times, said, text.distinct.take(codes).to_pylist()
                hits = Proposal(
                    kind, name, rows, score, f"{name} {said}", expected, action, grounds
                )
                basis = Basis.NO_VALUE if action == Action.BLANK else Basis.SPELLING
                yield replace(hits, basis=basis)

    def explain(self, hits: Proposal, number: int) -> str:
        fact, times, said, texts = hits.grounds
        return (
            f"{fact.column} is {shown(texts[number])}, which {said}; {fact.rows:,} other rows are "
            f"written like {shown(times.spell(fact.example))}"
        )


def _habits(counts: Counter[Status], conventional: int, rows: int) -> list[str]:
    """A day that does not exist is wrong however many there are."""
    kinds = [_OTHER_FORMS, (Status.OTHER_ORDER,), (Status.OTHER_KIND, Status.JUNK)]
    totals = [
        sum(counts[one] for one in own) - (conventional if Status.JUNK in own else 0)
        for own in kinds
    ]
    most = max(_HABIT_SHARE * rows, 1)
    return [
        one.name for own, total in zip(kinds, totals, strict=True) if total > most for one in own
    ]


def _respelled(seconds: Floats, wanted: Flags, times: Times) -> tuple[Flags, np.ndarray]:
    """Those that the column's spelling holds without loss, and their texts in it."""
    is_sure, spelled = np.zeros(len(seconds), bool), np.full(len(seconds), None, object)
    if wanted.any() and not times.is_guess:
        spelled[wanted] = texts = list(map(times.spell, seconds[wanted]))
        is_sure[wanted] = read_times(pa.array(texts), times)[0] == seconds[wanted]
    return is_sure, spelled

"""It is the column's convention."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from oddrows.checks.excuses import SETTLING, TELLING, Answer, Excuse, OneOf
from oddrows.checks.explanations.explanation import Case, Doubted, Explanation
from oddrows.checks.text.edits import near_pairs
from oddrows.checks.text.format import Format
from oddrows.checks.text.patterns import COMMON, outline
from oddrows.detectors.proposals import Claim, Proposal
from oddrows.rules.counts import lead, least_share
from oddrows.runtime.arrays import Flags, Floats
from oddrows.tables.batch import Text
from oddrows.tables.schema import Role, Type
from oddrows.tables.times import Status, read_times

# The share of the rows from which a recurring code, and an outline, is a way of the column's own.
_CODE_SHARE, _OUTLINE_SHARE = 0.01, 0.05
_PROBED_OUTLINES = 200
_RANGE_END = re.compile(r"(?<=\d)( ?[-\u2013/&] ?| to )\d+(?![-/.:]?\d)|(?<=\d0)s$")
_LIST_MARK = re.compile(r" ?[;|&] ?|, | and ")
_PLAIN_NUMBER = re.compile(r"-?9([.,]9)?")
_HEDGE = r"(c|ca|circa|approx|about|around|est|before|after|early|mid|late)"
_REMARKED = re.compile(
    rf"(?i){_HEDGE}[-. ]*\d[\d.,]*'?s?|\d[\d.,]*( ?\?| \(\D+\)| {_HEDGE}\.?| ?[cd]r\.?)"
)
_LONG_POSTCODE = re.compile(r"\d{5}-\d{4}")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_NAME_MARK = re.compile(r"[_.']")


class Convention(Explanation):
    def learn(self, case: Case) -> Iterator[Excuse]:
        # What can be written in the usual way is mended, however common it is.
        if case.claim == Claim.FORM and case.proposal.expected is None:
            yield from _ways_of_writing(case)
        # A placeholder is proposed because it recurs.
        if case.claim == Claim.SIZE and case.proposal.kind == "extreme":
            values, counts = np.unique(case.batch.numbers(case.column), return_counts=True)
            if levels := values[lead(counts, 0) >= 1].tolist():
                because = "that value recurs, as a cap or a level does"
                own = OneOf(case.column, levels, [])
                yield Excuse(case.column, case.claim.name, [], [own], because, TELLING)

    def answer(self, proposal: Proposal, doubted: Doubted) -> Iterator[Answer]:
        if proposal.claim != Claim.FORM or proposal.expected is not None:
            return
        field = doubted.schema[str(proposal.column)]
        text = doubted.batch.text(field.name).take(proposal.rows)
        if field.type == Type.NUMBER:
            yield Answer(_are_like(text, _REMARKED), "it is a number with a remark", SETTLING)
        if field.type == Type.TEXT or field.role in (Role.CODE, Role.ID):
            because = "that is the long form of a ZIP code"
            yield Answer(_are_like(text, _LONG_POSTCODE), because, SETTLING)


def _are_like(text: Text, pattern: re.Pattern[str]) -> Flags:
    return np.array([bool(pattern.fullmatch(one.strip())) for one in text.words], bool)[text.codes]


def _ways_of_writing(case: Case) -> Iterator[Excuse]:
    """Errors are scattered, and conventions are alike."""
    text, others = case.batch.text(case.column), case.is_other.sum() * case.other_weight
    counts = {one: rows for one, rows in zip(text.words, text.counts(), strict=True) if rows}
    excuse = Excuse(case.column, case.claim.name, [], [], "", cause=case.proposal.cause)
    cells = _usual_cells(case)
    usual = set(map(outline, cells))

    if marked := _with_marks_for_letters(list(counts), cells):
        because = "several such codes have a mark in place of a letter"
        yield excuse._replace(because=because, outlines=sorted(marked))

    joined = {outline(one) for one in _ranges_and_lists(case, list(counts), usual)} - usual
    if joined := {one for one in joined if "9" in one}:
        because = "it is a range or a list of such values"
        yield excuse._replace(because=because, outlines=sorted(joined))

    rows, values = Counter[str](), Counter[str]()
    for one, count in counts.items():
        rows[outline(one)] += count
        values[outline(one)] += 1
    has_digits, shared = any("9" in one for one in usual), []
    unexplained = len(text.codes)
    # One error may repeat, so an outline needs several values.
    for form in sorted((one for one in rows if values[one] > 1), key=lambda one: -rows[one]):
        # Lost digits are alike by nature, and so are numbers that were shifted among words.
        is_natural = form in usual or (_PLAIN_NUMBER.fullmatch(form) and not has_digits)
        is_most = lead(rows[form], unexplained - rows[form]) >= 1
        if least_share(rows[form], others) > _OUTLINE_SHARE or (is_most and not is_natural):
            shared.append(form)
            unexplained -= rows[form]
    # Where codes of letters may have digits too, each mixture is rare and all of them are not.
    widths = {len(one) for one in cells if one.isalpha()}
    mixed = [one for one in counts if len(one) in widths and one.isalnum() and not one.isalpha()]
    if len(mixed) > 1 and least_share(sum(map(counts.__getitem__, mixed)), others) > _OUTLINE_SHARE:
        shared += set(map(outline, mixed)).difference(shared)
    if shared:
        because = "many rows are written in that way"
        yield excuse._replace(because=because, weight=TELLING, outlines=sorted(shared))

    if case.proposal.check == Format.name:
        unlike = [one for one in _no_slips(list(counts), cells) if outline(one) not in shared]
        if least_share(sum(map(counts.__getitem__, unlike)), others) > _OUTLINE_SHARE:
            yield excuse._replace(because="the column has no one form", weight=TELLING)

    codes = {one for one, count in counts.items() if least_share(count, others) > _CODE_SHARE}
    # Such as "Other" among codes of letters, and POST among product codes like 85123A.
    is_coded = case.sample.schema[case.column].role in (Role.CODE, Role.ID)
    has_letters = any(not one.isdigit() for one in (*usual, *shared))
    if (usual and not has_digits) or (is_coded and has_letters):
        codes |= {one for one in counts if one.isalpha()}
    if recurring := sorted(one for one in codes if counts[one] >= COMMON):
        yield excuse._replace(
            levels=[OneOf(case.column, [], recurring)], because="that code recurs"
        )


def _usual_cells(case: Case) -> set[str]:
    sample, name = case.sample, case.column
    rows = np.flatnonzero(case.is_other)[:_PROBED_OUTLINES]
    if sample.schema[name].type == Type.NUMBER:
        return set()
    cells = (sample.batch.cell(name, row) for row in rows.tolist())
    return {one for one in cells if isinstance(one, str)}


def _no_slips(texts: list[str], usual: set[str]) -> list[str]:
    """Those whose lengths and marks are more than one slip from those of every usual value."""
    layouts = {_ALPHANUMERIC.sub("a", one) for one in usual}
    own = [_ALPHANUMERIC.sub("a", one) for one in texts]
    near = layouts | {own[at] for at in near_pairs(own, list(layouts), 1)[0].tolist()}
    return [text for text, layout in zip(texts, own, strict=True) if layout not in near]


def _with_marks_for_letters(texts: list[str], usual: set[str]) -> set[str]:
    """The outlines of codes made from names, which keep a name's dot or pad a short one."""
    forms, marked = {(len(one), outline(one)) for one in usual}, []
    for text in texts:
        mark = _NAME_MARK.search(text)
        if mark and (len(text), outline(text.replace(mark[0], "a"))) in forms:
            marked.append(outline(text))
    return set(marked) if len(marked) > 1 else set()


def _ranges_and_lists(case: Case, texts: list[str], usual: set[str]) -> Iterator[str]:
    """Those whose members are values that the column could have. A range may shorten its end."""
    field = case.sample.schema[case.column]
    starts = {text: _RANGE_END.sub("", text) for text in texts}
    if field.times:
        statuses = read_times(pa.array(starts.values(), pa.string()), field.times)[1]
        is_read = np.isin(statuses, [Status.PLAIN, Status.VARIANT])
        yield from (text for text, read in zip(texts, is_read, strict=True) if read)
        return
    for text, start in starts.items():
        members = _LIST_MARK.split(start.strip())[:2]  # a long list is cut short
        if members == [text.strip()]:
            continue
        if field.type == Type.TEXT:
            is_own = all(outline(one) in usual for one in members)
        else:
            is_own = all(_is_within(one, case.sample.ordered(case.column)) for one in members)
        if is_own:
            yield text


def _is_within(text: str, ordered: Floats) -> bool:
    """Give or take the column's span, since a list may hold what no row has alone."""
    if not (len(ordered) and re.fullmatch(r"-?\d+(\.\d+)?", text)):
        return False
    low, high = float(ordered[0]), float(ordered[-1])
    return low - (high - low) <= float(text) <= high + (high - low)

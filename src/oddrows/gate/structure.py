"""Changes that take no statistics to see: columns, types, spellings, and a load sent again."""

import re
from collections.abc import Iterator

import numpy as np

from oddrows.detectors.findings import Finding
from oddrows.gate.faults import fault
from oddrows.gate.profiling import stored_type
from oddrows.gate.tally import LoadTally
from oddrows.models.history import History
from oddrows.models.model import Model
from oddrows.runtime.messages import counted
from oddrows.tables.input import Input
from oddrows.tables.matching import NOT_IN_MODEL
from oddrows.tables.schema import Field, Type
from oddrows.tables.time_spelling import Times

_STORED_AS = {"number": "numbers", "text": "text", "time": "dates or times"}
_EXAMPLE = 1_706_659_200  # 31 January 2024
_DATE_PARTS = re.compile(r"%[YymdbB](.*%[YymdbB])?")


def structural_changes(model: Model, tally: LoadTally, source: Input) -> Iterator[Finding]:
    """A model of one table may have been made from another kind of file, so those only warn."""
    yield from _columns(source)
    for name, then in model.profile.columns.items() if model.profile else ():
        field, own = source.schema[name], tally.columns.get(name)
        if own is None or own.junk:  # junk makes text of a column, and has findings of its own
            continue
        for found in _form(
            field, model.schema[name].times, then.stored, stored_type(field, source)
        ):
            yield found._replace(flagged=model.history is not None)
    if model.history:
        yield from _sent_again(model.history, tally.digest)


def _columns(source: Input) -> Iterator[Finding]:
    for field in source.schema:
        if field.is_missing:
            cause = f"{field.name} is missing"
            yield fault(
                field.name, "missing-column", 1.0, cause, f"{cause}, and the model's table had it"
            )
        elif field.why == NOT_IN_MODEL and field.name not in source.sources[0].index_names:
            cause = f"{field.name} is a new column"
            found = fault(field.name, "extra-column", 1.0, cause, f"{cause}, and is not checked")
            yield found._replace(flagged=False)


def _form(field: Field, times: Times | None, before: str, now: str) -> Iterator[Finding]:
    name = field.name
    if before and now and before != now:
        cause = f"{name} has changed its type"
        why = f"{cause}: it is stored as {_STORED_AS[now]}, and was {_STORED_AS[before]}"
        yield fault(name, "type", 1.0, cause, why)._replace(value=now, expected=before)
    elif (
        times
        and field.times
        and Type.TIME not in (before, field.stored)
        and is_respelled(times, field.times)
    ):
        example, earlier = (one.spell(_EXAMPLE) for one in (field.times, times))
        cause = f"{name} is written in a new way"
        why = f"{cause}: as in {example}, where it was as in {earlier}"
        yield fault(name, "spelling", 1.0, cause, why)._replace(value=example, expected=earlier)


def is_respelled(before: Times, now: Times) -> bool:
    """In its day, month and year. Padding does not count, as a load may not show it."""
    if not before.is_dated:
        return False
    plain = (re.sub("%[-^,]", "%", one.spelling).replace("%B", "%b") for one in (before, now))
    first, second = (found[0] if found else "" for found in map(_DATE_PARTS.search, plain))
    if before.is_guess or now.is_guess:
        return first.replace("%m", "%d") != second.replace("%m", "%d")
    return first != second or before.order != now.order


def _sent_again(history: History, digest: int) -> Iterator[Finding]:
    """A table that often stays the same, such as a list of shops, may do so again."""
    repeats = len(history) - len(np.unique(history.digests))
    if len(same := np.flatnonzero(history.digests == digest)) and repeats < 2:
        back = len(history) - int(same[-1])
        which = "the last load" if back == 1 else f"the load from {counted(back, 'load')} ago"
        cause = "the load was sent again"
        found = fault(None, "resent", 1.0, cause, f"{cause}: its rows are exactly those of {which}")
        yield found._replace(value=f"load {digest % 2**32:08x}")

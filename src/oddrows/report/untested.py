"""Which rules `check` could not test, so that no breaches is not taken for good news."""

import re
from functools import partial

import numpy as np

from oddrows.checks.detector import AutoModel
from oddrows.engine.loop import GroupRun, Run
from oddrows.rules.rule import Rule, columns_of
from oddrows.tables.batch import Batch
from oddrows.tables.store import Store


def untested_rules(run: Run) -> list[tuple[GroupRun, str, str]]:
    """Each rule's group, its words, and why it was not tested."""
    if run.gate is None:
        return []
    missing = {one.name: "is missing" for one in run.table.schema if one.is_missing}
    aside = dict.fromkeys(run.gate.aside, "was set aside")
    empty = {name: "has no values" for name in _empty_columns(run.table) if name not in aside}
    found = []
    for group in run.groups:
        if not isinstance(scorer := group.judged.fit.scorer, AutoModel):
            continue
        declared = {str(rule): rule for rule in scorer.declared.in_force}
        rules = {str(rule): rule for rule in scorer.learned_rules()} | declared
        for text in scorer.rules():
            unseen = missing if text in declared else aside | missing
            if not len(run.scores):
                found.append((group, text, "the load has no rows"))
            elif reason := _reason(text, rules.get(text), unseen, empty):
                found.append((group, text, reason))
    return found


def _reason(text: str, rule: Rule | None, unseen: dict[str, str], empty: dict[str, str]) -> str:
    lacking = empty | unseen
    if rule is None:  # some checks give only a sentence
        names = [one for one in lacking if re.search(rf"(?<!\w){re.escape(one)}(?!\w)", text)]
    else:
        # A blank may be just what chooses a rule's rows.
        choosing = rule._where.columns if rule._where else []
        names = columns_of(rule) + [name for name in choosing if name in unseen]
    return next((f"{name} {lacking[name]}" for name in names if name in lacking), "")


def _empty_columns(table: Store) -> list[str]:
    names = [one.name for one in table.schema if one.is_held and one.place >= 0]
    filled = set[str]().union(*table.map(None, partial(_filled_columns, names)))
    return [name for name in names if name not in filled]


def _filled_columns(names: list[str], batch: Batch, _: int) -> list[str]:
    return [name for name in names if _has_value(batch, name)]


def _has_value(batch: Batch, name: str) -> bool:
    if batch.holds_numbers(name):
        return not np.isnan(batch.numbers(name)).all()
    distinct = batch.text(name).distinct
    return any(distinct[:2].to_pylist())

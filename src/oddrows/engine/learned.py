"""The rules that a run has learned, as they hold for the whole table."""

from collections.abc import Iterator
from functools import partial, reduce

from oddrows.checks.declared import declared_breaches, without_codes
from oddrows.checks.detector import AutoModel
from oddrows.engine.loop import GroupRun, Run
from oddrows.rules.expressions import Node, applied, column
from oddrows.rules.rule import Rule, Rulebook, restricted
from oddrows.tables.schema import Role


def learned_rules(run: Run) -> list[Rule]:
    return [rule for _, rule in _by_group(run)]


def rules_to_save(run: Run) -> Iterator[tuple[Rule, bool]]:
    """Each with whether to declare it would flag only rows that the run has flagged."""
    whole = without_codes(run.declared, run.table)
    for own, rule in _by_group(run):
        table = own.group.table if own.group.key else whole
        breaches = (one.rows for one in declared_breaches(Rulebook((rule,)), table))
        places = map(own.positions, breaches) if own.group.key else breaches
        yield rule, all(run.flags[rows].all() for rows in places)


def _by_group(run: Run) -> Iterator[tuple[GroupRun, Rule]]:
    names = run.table.schema.named(Role.GROUP)
    for own in run.groups:
        if isinstance(scorer := own.judged.fit.scorer, AutoModel):
            tests = list(map(_has_label, names, own.group.key))
            where = reduce(partial(applied, "and"), tests) if tests else None
            yield from ((own, restricted(rule, where)) for rule in scorer.learned_rules())


def _has_label(name: str, label: str) -> Node:
    if not label:
        return applied("is null", column(name))
    return applied("=", applied("lower", column(name)), label)

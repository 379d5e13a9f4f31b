"""Sort a page's findings by their causes, and by the learned rules that found them."""

from dataclasses import replace
from typing import Any

import numpy as np

from oddrows.detectors.findings import Finding
from oddrows.engine.findings import Findings, named_causes
from oddrows.engine.groups import group_name
from oddrows.engine.loop import GroupRun, Run
from oddrows.report.rule_choices import rule_choices, rules_by_group
from oddrows.report.untested import untested_rules
from oddrows.rules.rule import subject_of

_MOST_RULES = 200

Places = list[int]  # among the page's findings


def causes_of(run: Run, found: list[Finding]) -> list[dict[str, Any]]:
    """Those that flag rows come first, and then the commonest."""
    of_hits = {hits.cause for group in run.groups for hits in group.judged.fit.scored.hits}
    explained = [at for at, one in enumerate(found) if one.cause not in of_hits]
    names = dict(zip(explained, named_causes([found[at] for at in explained]), strict=True))
    members: dict[tuple[str, bool], Places] = {}
    for at, one in enumerate(found):
        if one.row is not None:
            members.setdefault((names.get(at, one.cause), one.flagged), []).append(at)
    causes = sorted(members, key=lambda cause: (not cause[1], -len(members[cause]), cause[0]))
    return [{"text": one[0], "flagged": one[1], "findings": members[one]} for one in causes]


def rules_of(run: Run, findings: Findings, found: list[Finding]) -> dict[str, Any]:
    """The most broken come first. Each group of rows has rules of its own."""
    members: dict[str, Places] = {
        _worded(group, rule): [] for group in run.groups for rule in group.judged.fit.scorer.rules()
    }
    learned = rules_by_group(run)
    subjects = {_worded(group, str(rule)): subject_of(rule) for group, rule in learned}
    # A repeat names its key without the support.
    in_full = {
        _worded(group, str(replace(rule, support=None))): _worded(group, str(rule))
        for group, rule in learned
    }
    places = np.array([at for at, one in enumerate(found) if one.row is not None], np.int64)
    for group, own, _ in findings.group_of(np.array([found[at].row for at in places], np.int64)):
        fit = group.judged.fit
        rules = {hits.cause: hits.rule for hits in fit.scored.hits}
        for at in places[own].tolist():
            if rule := rules.get(found[at].cause):
                text = _worded(group, rule)
                members.setdefault(in_full.get(text, text), []).append(at)
    reasons = {_worded(group, rule): reason for group, rule, reason in untested_rules(run)}
    # A declared rule may forbid the very blanks.
    untested = {rule: reason for rule, reason in reasons.items() if not members[rule]}
    kept = sorted(members, key=lambda rule: (-len(members[rule]), rule not in untested))
    kept = kept[:_MOST_RULES]
    offered = list(dict.fromkeys(subjects[rule] for rule in kept if rule in subjects))
    return {
        "rules": [
            {"text": rule, "findings": members[rule], "untested": untested.get(rule)}
            | ({"choice": offered.index(subjects[rule])} if rule in subjects else {})
            for rule in kept
        ],
        "rule_choices": rule_choices(run, offered),
        "has_declared": bool(run.declared),
        "rules_left_off": len(members) - len(kept),
    }


def _worded(group: GroupRun, rule: str) -> str:
    return f"{group_name(group.group.key)}: {rule}" if group.group.key else rule

"""What the page writes to a rules file for a learned rule that is kept or turned off."""

from collections.abc import Hashable

from oddrows.checks.detector import AutoModel
from oddrows.engine.learned import learned_rules
from oddrows.engine.loop import GroupRun, Run
from oddrows.rules.rule import Rule, subject_of
from oddrows.rules.rules_file import written_rules


def rules_by_group(run: Run) -> list[tuple[GroupRun, Rule]]:
    """As each group words them."""
    return [
        (group, rule)
        for group in run.groups
        if isinstance(scorer := group.judged.fit.scorer, AutoModel)
        for rule in scorer.learned_rules()
    ]


def rule_choices(run: Run, subjects: list[Hashable]) -> list[dict[str, str]]:
    """A rule in a file stops its like from being learned in any group, so they share a choice."""
    alike: dict[Hashable, list[Rule]] = {subject: [] for subject in subjects}
    for rule in learned_rules(run):
        alike.get(subject_of(rule), []).append(rule)
    return [{"keep": _tables(own), "off": _tables([_forbidden(own[0])])} for own in alike.values()]


def _forbidden(rule: Rule) -> Rule:
    return Rule(rule.holds, key=rule.key, decides=rule.decides, level="off")


def _tables(rules: list[Rule]) -> str:
    """Without the file's opening comment."""
    return written_rules((rule, True) for rule in rules).removeprefix(written_rules([]))

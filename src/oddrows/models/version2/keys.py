"""What version 2 learned of dependencies and repeats."""

from oddrows.models.version2.scorer import OldScorer


def migrate(old: OldScorer) -> None:
    pass

"""What version 2 learned of series, and the ranking."""

from oddrows.models.version2.scorer import OldScorer


def migrate(old: OldScorer) -> None:
    pass

"""What version 2 learned of numbers and dates."""

from oddrows.models.version2.scorer import OldScorer


def migrate(old: OldScorer) -> None:
    pass

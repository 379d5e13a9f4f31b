"""What version 2 learned of equations, orders and durations."""

from oddrows.models.version2.scorer import OldScorer


def migrate(old: OldScorer) -> None:
    pass

"""What a check or a format from another package needs."""

from oddrows.checks.check import Check, Review
from oddrows.checks.registry import register_check
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Claim, Contrast, Grounds, Proposal
from oddrows.detectors.state import State
from oddrows.io.outside import InputFormat, register_format
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store

__all__ = [
    "Action",
    "Batch",
    "Check",
    "Claim",
    "Contrast",
    "Grounds",
    "InputFormat",
    "Proposal",
    "Review",
    "Sample",
    "Schema",
    "State",
    "Store",
    "register_check",
    "register_format",
]

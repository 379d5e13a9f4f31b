"""The checks, in the order in which they run. The first to account for a cell has it."""

from oddrows.detectors.auto.check import Check
from oddrows.detectors.auto.constant import Constant
from oddrows.detectors.auto.extreme import Extreme
from oddrows.detectors.auto.inconsistent import Inconsistent
from oddrows.detectors.auto.not_a_number import NotANumber
from oddrows.detectors.auto.placeholder import Placeholder

CHECKS: list[type[Check]] = [
    NotANumber,
    Placeholder,
    Constant,
    Extreme,
    Inconsistent,
]

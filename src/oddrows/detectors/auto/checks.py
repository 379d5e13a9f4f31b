"""The checks, in the order in which they run. The first to account for a cell has it."""

from oddrows.detectors.auto.check import Check
from oddrows.detectors.auto.conflict import Conflict
from oddrows.detectors.auto.constant import Constant
from oddrows.detectors.auto.date_texts import DateTexts
from oddrows.detectors.auto.dates import Dates
from oddrows.detectors.auto.duplicate import Duplicate
from oddrows.detectors.auto.extreme import Extreme
from oddrows.detectors.auto.format import Format
from oddrows.detectors.auto.inconsistent import Inconsistent
from oddrows.detectors.auto.not_a_number import NotANumber
from oddrows.detectors.auto.orders import Orders
from oddrows.detectors.auto.placeholder import Placeholder
from oddrows.detectors.auto.rule import Rule
from oddrows.detectors.auto.series.check import Series
from oddrows.detectors.auto.spans import Spans
from oddrows.detectors.auto.typo import Typo
from oddrows.detectors.auto.within import Within

CHECKS: list[type[Check]] = [
    Placeholder,
    Typo,
    Conflict,
    NotANumber,
    Format,
    Constant,
    Rule,
    DateTexts,
    Dates,
    Orders,
    Spans,
    Extreme,
    Within,
    Inconsistent,
    Duplicate,
    Series,
]

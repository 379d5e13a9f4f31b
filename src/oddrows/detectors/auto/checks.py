"""The checks, in the order in which they run. The first to account for a cell has it."""

from oddrows.detectors.auto.check import Check
from oddrows.detectors.auto.dates.date_texts import DateTexts
from oddrows.detectors.auto.dates.durations import Durations
from oddrows.detectors.auto.dates.extreme import Dates
from oddrows.detectors.auto.dates.spans import Spans
from oddrows.detectors.auto.numbers.constant import Constant
from oddrows.detectors.auto.numbers.extreme import Extreme
from oddrows.detectors.auto.numbers.inconsistent import Inconsistent
from oddrows.detectors.auto.numbers.not_a_number import NotANumber
from oddrows.detectors.auto.numbers.placeholder import Placeholder
from oddrows.detectors.auto.numbers.within import Within
from oddrows.detectors.auto.repeats.duplicate import Duplicate
from oddrows.detectors.auto.rules.conflict import Conflict
from oddrows.detectors.auto.rules.orders import Orders
from oddrows.detectors.auto.rules.rule import Rule
from oddrows.detectors.auto.series.check import Series
from oddrows.detectors.auto.text.error_values import ErrorValues
from oddrows.detectors.auto.text.format import Format
from oddrows.detectors.auto.text.stray import Stray
from oddrows.detectors.auto.text.typo import Typo

CHECKS: list[type[Check]] = [
    Placeholder,
    Typo,
    Conflict,
    NotANumber,
    ErrorValues,
    Format,
    Stray,
    Constant,
    Rule,
    DateTexts,
    Dates,
    Orders,
    Durations,
    Spans,
    Extreme,
    Within,
    Inconsistent,
    Duplicate,
    Series,
]

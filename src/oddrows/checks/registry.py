"""The checks, in the order in which they run. The first to account for a cell has it."""

from oddrows.checks.check import Check
from oddrows.checks.dates.date_texts import DateTexts
from oddrows.checks.relations.durations import Durations
from oddrows.checks.dates.extreme import Dates
from oddrows.checks.dates.spans import Spans
from oddrows.checks.numbers.constant import Constant
from oddrows.checks.numbers.extreme import Extreme
from oddrows.checks.numbers.inconsistent import Inconsistent
from oddrows.checks.numbers.not_a_number import NotANumber
from oddrows.checks.numbers.placeholder import Placeholder
from oddrows.checks.numbers.within import Within
from oddrows.checks.relations.duplicate import Duplicate
from oddrows.checks.relations.conflict import Conflict
from oddrows.checks.relations.orders import Orders
from oddrows.checks.relations.equations import Rule
from oddrows.checks.series.check import Series
from oddrows.checks.text.error_values import ErrorValues
from oddrows.checks.text.format import Format
from oddrows.checks.text.stray import Stray
from oddrows.checks.text.typo import Typo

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

"""How spreadsheets hold and show values."""

import numpy as np

from oddrows.runtime.arrays import Floats

#: The day from which they count, 1899-12-30, in seconds.
SPREADSHEET_EPOCH = -2_209_161_600
#: A date from 1927 to 2173, as they write it in a cell that has lost its format.
DAY_COUNT = r"^[1-9]\d{4}(\.\d+)?$"
#: From this size on they show a number with an exponent, and with so many digits.
SPREADSHEET_LONG, SPREADSHEET_DIGITS = 1e11, 6
#: The years that people type into them.
YEARS = range(1900, 2100)
# Under this size they show a long fraction with an exponent too, as 5.58E-05.
_SHORT, _SHORT_DIGITS = 1e-4, 3


def lost_in_showing(values: Floats) -> Floats:
    """How far each number may have moved, if a spreadsheet saved it as it was shown."""
    lost, sizes = np.zeros(len(values)), np.abs(values)
    rows = np.flatnonzero((sizes < _SHORT) & (sizes > 1e-300))
    unit = 10.0 ** (np.floor(np.log10(sizes[rows])) + 1 - _SHORT_DIGITS)
    digits = sizes[rows] / unit
    lost[rows] = np.where(np.abs(digits - digits.round()) < 1e-9, unit / 2, 0)
    return lost

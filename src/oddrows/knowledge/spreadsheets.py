"""How spreadsheets hold and show values."""

#: The day from which they count, 1899-12-30, in seconds.
SPREADSHEET_EPOCH = -2_209_161_600
#: A date from 1927 to 2173, as they write it in a cell that has lost its format.
DAY_COUNT = r"^[1-9]\d{4}(\.\d+)?$"
#: From this size on they show a number with an exponent, and with so many digits.
SPREADSHEET_LONG, SPREADSHEET_DIGITS = 1e11, 6
#: The years that people type into them.
YEARS = range(1900, 2100)

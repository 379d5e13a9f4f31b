"""Tell the header from a title and from the rows."""

from itertools import pairwise

from oddrows.runtime.messages import InputError
from oddrows.tables.numbers import is_missing, looks_numeric

_TITLE_LINES = 12
_YEARS = range(1800, 2200)


def find_header(
    records: dict[int, list[str]],
    comments: dict[int, list[str]],
    body: list[list[str]],
    numeric: list[int],
    wanted: bool | None,
    label: str,
) -> int | None:
    """The header's record: the fullest line with words where the rows have numbers."""
    if wanted is False:
        return None
    width = len(body[0])
    if (after_gap := _header_after_gap(records, comments, numeric, width)) is not None:
        return after_gap
    candidates: dict[int, int] = {}
    shortest = min(width - 1, _filled_width(body))
    for number, fields in records.items():
        if not (len(fields) == width or max(shortest, 2) <= len(fields) < width):
            continue
        cells = padded(fields, body)
        filled = sum(bool(cell.strip()) for cell in cells)
        numbers = [cells[column] for column in numeric if looks_numeric(cells[column])]
        words = sum(not is_missing(cells[column]) for column in numeric) - len(numbers)
        labels = filled if numbers else len({cell.strip() for cell in cells} - {""})
        is_wordy = bool(numeric) and not (numbers or candidates)
        is_title = 2 * labels <= width and (labels < 3 or is_wordy) and number != max(records)
        if not numbers and (words or not numeric):
            candidates[number] = filled * 2 + (len(fields) == width)
            if not numeric and not is_title:
                break
        elif is_title and not looks_numeric(cells[0]) and words + (0 not in numeric) and not wanted:
            if candidates and max(candidates.values()) >= 2 * width:
                break
        elif len(fields) == width:
            if max(candidates.values(), default=0) <= width and (
                wanted or _names_are_numbers(cells, numbers, words, body, numeric, label)
            ):
                return number
            break
    if candidates and (wanted or max(candidates.values()) > width):
        return max(candidates, key=lambda number: candidates[number])
    # NumPy's savetxt writes the names as a comment.
    above = comments.get(min(records) - 1, ["##"])
    if above[0] == "#" and len(above) > width:
        del above[0]
    else:
        above[0] = above[0][1:]
    if len(above) == width and above[0][:1] != "#" and not any(map(looks_numeric, above)):
        return min(records) - 1
    return None


def _header_after_gap(
    records: dict[int, list[str]], comments: dict[int, list[str]], numeric: list[int], width: int
) -> int | None:
    """A short block, an empty line, then a full line of words: the block is a title."""
    numeric_rows = 0
    for place, (number, fields) in enumerate(list(records.items())[:_TITLE_LINES]):
        if len(fields) != width or not numeric:
            continue
        cells = [fields[column] for column in numeric]
        follows_gap = place and number - 1 not in records and number - 1 not in comments
        if follows_gap and not any(looks_numeric(cell) or is_missing(cell) for cell in cells):
            return number if numeric_rows < 2 and len(set(fields)) == width else None
        numeric_rows += all(map(looks_numeric, cells))
    return None


def _names_are_numbers(
    cells: list[str],
    numbers: list[str],
    words: int,
    body: list[list[str]],
    numeric: list[int],
    label: str,
) -> bool:
    """Whether a first line with numbers in it is a header all the same: years, or 0, 1, 2."""
    whole = [int(number) for number in numbers if number.strip().isdecimal()]
    if len(whole) == len(numbers) >= 2:
        counts = whole[0] <= 1 and all(b - a == 1 for a, b in pairwise(whole))
        years = (
            all(year in _YEARS for year in whole)
            and whole == sorted(whole)
            and whole[0] < whole[-1]
        )
        below = [row[column].strip() for row in body for column in numeric[-len(whole) :]]
        if counts and (words or not all(value.lstrip("-").isdecimal() for value in below)):
            return True
        if years and not all(map(is_year, below)):
            spans = [{len(row[column].strip()) for row in body} for column in numeric]
            if words or len(whole) > 3 or any(span != {4} for span in spans):
                return True
    # pandas names a lone column 0.
    is_lone_zero = numbers == ["0"] == cells[-1:] and len(cells) <= 2
    if is_lone_zero and cells[0] == "" and all(row[0].isdecimal() for row in body):
        return True
    if (words and words < len(numbers)) or (cells == ["0"] and _are_far_from_zero(body)):
        raise InputError(
            f"{label}: cannot tell whether the line that starts {','.join(cells)[:40]!r} is a "
            "header or a row; give --header or --no-header"
        )
    return words > 0


def is_year(text: str) -> bool:
    return len(text) == 4 and text.isdecimal() and int(text) in _YEARS


def _are_far_from_zero(body: list[list[str]]) -> bool:
    try:
        values = [abs(float(row[0])) for row in body]
    except ValueError:
        return False
    return (
        len(values) >= 5
        and min(values) > max(values) - min(values)
        and any(not value.is_integer() for value in values)
    )


def padded(fields: list[str], body: list[list[str]]) -> list[str]:
    """A header may lack names for trailing delimiters, or one for R's row names in front."""
    lacking = [""] * (len(body[0]) - len(fields))
    return lacking + fields if lacking and _filled_width(body) == len(body[0]) else fields + lacking


def _filled_width(body: list[list[str]]) -> int:
    """Without the last columns, in which no row has anything."""
    width = len(body[0])
    while width and not any(row[width - 1].strip() for row in body):
        width -= 1
    return width

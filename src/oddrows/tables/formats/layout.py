"""Work out the delimiter, the title and the header from the top of a text file."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oddrows.runtime.messages import InputError, counted, notify
from oddrows.tables.formats.base import MOST_COLUMNS, ReadOptions, tidy_names
from oddrows.tables.formats.records import LONGEST_RECORD, Chunk, Text
from oddrows.tables.numbers import is_missing, looks_numeric

_DELIMITERS = ["\t", ";", "|", ",", " "]  # the first that fits wins
_HEAD_RECORDS, _SNIFFED_LINES = 200, 1000
_TITLE_LINES = 12
_YEARS = range(1800, 2200)

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))


@dataclass(frozen=True)
class Layout:
    delimiter: str  # a space stands for any run of spaces and tabs
    names: list[str]
    head: int  # records before the first row
    numeric: list[int]  # columns that start with numbers
    has_commas: bool  # in those numbers


def find_layout(text: Text, options: ReadOptions) -> Layout:
    label = text.file.label
    delimiter = options.delimiter or _sniff(text, options.skip_rows)
    records, comments = _head(text, delimiter, options.skip_rows)
    if delimiter == "\t" and not options.delimiter and len(set(map(len, records.values()))) > 1:
        # Columns lined up with extra tabs are even once the runs are merged.
        merged = _head(text, " ", options.skip_rows)
        if len(set(map(len, merged[0].values()))) == 1:
            delimiter, (records, comments) = " ", merged
    if not records:
        raise InputError(f"{label} is empty")
    width = Counter(map(len, reversed(records.values()))).most_common(1)[0][0]
    tidy_names([""] * width)
    full = {number: fields for number, fields in records.items() if len(fields) == width}
    body = list(full.values())[len(full) // 2 :]
    numeric = [column for column in range(width) if _is_numeric([row[column] for row in body])]

    header = _header(records, comments, body, numeric, options.header, label)
    head = min(full) if header is None else header + 1
    if header is None:
        names = [""] * width
        _check_skipped(
            [records[number] for number in records if number < head], body, options, label
        )
    else:
        names = _padded({**comments, **records}[header], body)
    if titles := sum(number < head and number != header for number in records):
        notify(f"{label}: {counted(titles, 'line')} above the table, taken as its title")
    commas = any("," in row[column] for row in body for column in numeric)
    return Layout(delimiter, tidy_names(names), head, numeric, commas)


def _sniff(text: Text, skip: int) -> str:
    """Ask about the last lines of the top, where no title is. Quoted text would only mislead."""
    top = next(text.blocks(), b"").decode()
    lines = re.split(r"\r\n|\r|\n", top, maxsplit=skip + _SNIFFED_LINES)[skip:]
    if len(lines) > _SNIFFED_LINES or (len(lines) > 2 and len(top) > 100_000):
        lines.pop()  # cut short
    rows = "\n".join(line for line in lines if not re.match(r"#[# ]|#$|[\s,;]*$", line))
    lines = re.sub(r'(?<![^\s,;|])"(?:[^"]|"")*+"', "q", rows).split("\n")[:_HEAD_RECORDS]
    lines = [re.sub(" +", " ", line.strip(" ")) for line in lines[len(lines) // 2 :][-10:]]
    sniffer = csv.Sniffer()
    sniffer.preferred = _DELIMITERS
    # Spaces and commas also occur inside values, so each must part the top lines as well.
    likely = "".join(
        mark for mark in _DELIMITERS if mark in rows and (mark != " " or _spaced(lines))
    )
    if " " in likely and all(
        all(map(looks_numeric, line.split())) and " " in line for line in lines
    ):
        likely = likely.replace(",", "")  # those are decimal commas
    try:
        return sniffer.sniff(re.sub("['\"]", "", "\n".join(lines)), likely).delimiter
    except csv.Error:
        return max(",;\t|", key=rows.count)


def _spaced(lines: list[str]) -> bool:
    one_number = all(
        looks_numeric(line) and not line.replace(" ", "").isdecimal() for line in lines
    )
    return not one_number and all(any(map(looks_numeric, line.split())) for line in lines)


def _head(
    text: Text, delimiter: str, skip: int
) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    """The fields of the first records by number: those that hold something, and the comments."""
    records: dict[int, list[str]] = {}
    comments: dict[int, list[str]] = {}
    first = fields = 0
    for chunk in text.chunks(ord(delimiter), -1, skip):
        for number in range(max(skip - first, 0), len(chunk.is_row)):
            if chunk.is_row[number] or chunk.text[chunk.bounds[number]] == ord("#"):
                found = split_record(chunk, number, delimiter)
                (records if chunk.is_row[number] else comments)[first + number] = found
                fields += len(found)
            if len(records) >= _HEAD_RECORDS or (records and fields > 20 * MOST_COLUMNS):
                break
        else:
            first += len(chunk.is_row)
            continue
        break
    # A line such as "#N/A,1,2" is a row, as in the scanner, now that the width is known.
    widths = Counter(map(len, reversed((records or comments).values()))).most_common(1)
    for number, found in list(comments.items()):
        marked = re.match(r"#[# ]", delimiter.join(found)) or found == ["#"]
        if len(found) == widths[0][0] and delimiter != " " and not marked:
            records[number] = comments.pop(number)
    return dict(sorted(records.items())), comments


def split_record(chunk: Chunk, number: int, delimiter: str) -> list[str]:
    record = chunk.record(number)
    if delimiter == " ":
        only = Chunk(chunk.text, chunk.bounds[number : number + 2], chunk.is_row[:1], True)
        record, delimiter = only.joined(np.ones(1, bool), True).tobytes().decode(), "\t"
    return next(csv.reader([record], delimiter=delimiter), [])


def _is_numeric(values: list[str]) -> bool:
    present = [value for value in values if not is_missing(value)]
    return 2 * sum(map(looks_numeric, present)) > len(present)


def _header(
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
    for number, fields in records.items():
        if not (len(fields) == width or (len(fields) == width - 1 and len(fields) > 1)):
            continue
        cells = _padded(fields, body)
        filled = sum(bool(cell.strip()) for cell in cells)
        numbers = [cells[column] for column in numeric if looks_numeric(cells[column])]
        words = sum(not is_missing(cells[column]) for column in numeric) - len(numbers)
        is_title = 2 * filled <= width and filled < 3 and number != max(records)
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
    above[:] = [above[0][1:], *above[1:]][above[0] == "#" and len(above) > width :]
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
        years = all(year in _YEARS for year in whole) and whole == sorted(set(whole))
        below = [row[column].strip() for row in body for column in numeric[-len(whole) :]]
        if counts and (words or not all(value.lstrip("-").isdecimal() for value in below)):
            return True
        if years and not all(value.isdecimal() and int(value) in _YEARS for value in below):
            spans = [{len(row[column].strip()) for row in body} for column in numeric]
            if words or len(whole) > 3 or any(span != {4} for span in spans):
                return True
    if words and words < len(numbers):
        raise InputError(
            f"{label}: cannot tell whether the line that starts {','.join(cells)[:40]!r} is a "
            "header or a row; give --header or --no-header"
        )
    return words > 0


def _padded(fields: list[str], body: list[list[str]]) -> list[str]:
    """A header may lack a name for a trailing delimiter, or for R's row names in front."""
    if len(fields) == len(body[0]):
        return fields
    return ["", *fields] if any(row[-1].strip() for row in body) else [*fields, ""]


def _check_skipped(
    skipped: list[list[str]], body: list[list[str]], options: ReadOptions, label: str
) -> None:
    """With no header to end it, a supposed title may be something else."""
    for fields in skipped:
        line = " ".join(fields)[:40]
        if all(map(looks_numeric, fields)):
            raise InputError(
                f"{label}: the line {line!r} has {counted(len(fields), 'field')} and the rows "
                f"have {len(body[0])}; give --skip-rows or --delimiter"
            )
        in_halves = all(re.fullmatch(r"-?[\d.]+,\d+", ",".join(row)) for row in body)
        if in_halves and options.delimiter is None:
            raise InputError(
                f"{label}: is {line!r} the name of one column with decimal commas, or a title "
                "above two? Give --delimiter ';' or --skip-rows"
            )

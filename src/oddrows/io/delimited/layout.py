"""Work out the delimiter, the title and the header from the top of a text file."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from oddrows.io.delimited.header import find_header, padded
from oddrows.io.text.records import LONGEST_RECORD, Chunk, DecodedFile
from oddrows.runtime.messages import InputError, counted, notify
from oddrows.tables.numbers import is_missing, is_padded, looks_numeric
from oddrows.tables.source import MOST_COLUMNS, ReadOptions, tidy_names

_DELIMITERS = ["\t", ";", "|", ",", " "]  # the first that fits wins
_HEAD_RECORDS, _SNIFFED_LINES = 200, 1000
_HALVES = re.compile(r"-?[\d.]+,\d+")  # two fields, or one number with a decimal comma

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))


@dataclass(frozen=True)
class DelimitedLayout:
    delimiter: str  # a space stands for any run of spaces and tabs
    names: list[str]
    head: int  # records before the first row
    numeric: list[int]  # columns that start with numbers
    padded: list[int]  # those of them that show leading zeros
    has_commas: bool  # in those numbers
    comments: int  # above the first row


def find_layout(text: DecodedFile, options: ReadOptions) -> DelimitedLayout:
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
    tidy_names([""] * width)  # refuses too many columns, before any work on them
    full = {number: fields for number, fields in records.items() if len(fields) == width}
    body = list(full.values())[len(full) // 2 :]
    numeric = [column for column in range(width) if _is_numeric([row[column] for row in body])]

    for number, fields in list(comments.items()):
        if len(fields) == width and delimiter != " " and _has_its_numbers(fields, numeric):
            records[number] = full[number] = comments.pop(number)
    records = dict(sorted(records.items()))

    header = find_header(records, comments, body, numeric, options.header, label)
    head = min(full) if header is None else header + 1
    if header is None:
        names = [""] * width
        if delimiter == "," and not options.delimiter:
            _check_halves(list(records.values()), label)
        _check_skipped(
            [records[number] for number in records if number < head], body, options, label
        )
    else:
        names = padded({**comments, **records}[header], body)
    if titles := sum(number < head and number != header for number in records):
        notify(f"{label}: {counted(titles, 'line')} above the table, taken as its title")
    commas = any("," in row[column] for row in body for column in numeric)
    above = sum(number < head and number != header for number in comments)
    zeros = [column for column in numeric if any(is_padded(row[column]) for row in body)]
    return DelimitedLayout(delimiter, tidy_names(names), head, numeric, zeros, commas, above)


def _sniff(text: DecodedFile, skip: int) -> str:
    """Ask about the last lines of the top, where no title is. Quoted text would only mislead."""
    top = next(text.blocks(), b"").decode()
    lines = re.split(r"\r\n|\r|\n", top, maxsplit=skip + _SNIFFED_LINES)[skip:]
    if len(lines) > _SNIFFED_LINES or (len(lines) > 2 and len(top) > 100_000):
        lines.pop()  # cut short
    lines = [line for line in lines if not re.match(r"[\s,;]*$", line)]
    unmarked = [line for line in lines if not re.match(r"#[# ]|#$", line)]
    rows = "\n".join(unmarked if len(unmarked) > 1 else lines)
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
    text: DecodedFile, delimiter: str, skip: int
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
    top = min((n for n, found in records.items() if len(found) == widths[0][0]), default=-1)
    for number, found in list(comments.items()):
        marked = re.match(r"#[# ]", delimiter.join(found)) or found == ["#"]
        marked = marked and (number < top or delimiter == " " or len(found) == 1)
        if len(found) == widths[0][0] and not marked:
            records[number] = comments.pop(number)
    return dict(sorted(records.items())), comments


def split_record(chunk: Chunk, number: int, delimiter: str) -> list[str]:
    record = chunk.record(number)
    if delimiter == " ":
        only = Chunk(chunk.text, chunk.bounds[number : number + 2], chunk.is_row[:1], True)
        record, delimiter = only.joined(np.ones(1, bool), True).tobytes().decode(), "\t"
    return next(csv.reader([record], delimiter=delimiter), [])


def _has_its_numbers(fields: list[str], numeric: list[int]) -> bool:
    """Above the table, a comment may have a row's fields by chance, but hardly its numbers."""
    cells = [fields[column] for column in numeric if column and not is_missing(fields[column])]
    return bool(cells) and all(map(looks_numeric, cells))


def _is_numeric(values: list[str]) -> bool:
    present = [value for value in values if not is_missing(value)]
    return 2 * sum(map(looks_numeric, present)) > len(present)


def _check_halves(rows: list[list[str]], label: str) -> None:
    """One column of decimal commas looks like two of whole numbers, but for its 3,05."""
    lines = [",".join(row) for row in rows]
    line = next(filter(re.compile(r",0\d|^-0,").search, lines), None)
    if line and all(map(_HALVES.fullmatch, lines)):
        raise InputError(
            f"{label}: is {line} one number with a decimal comma, or two? "
            "Give --delimiter ';' or --delimiter ,"
        )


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
        in_halves = all(_HALVES.fullmatch(",".join(row)) for row in body)
        if in_halves and options.delimiter is None:
            raise InputError(
                f"{label}: is {line!r} the name of one column with decimal commas, or a title "
                "above two? Give --delimiter ';' or --skip-rows"
            )

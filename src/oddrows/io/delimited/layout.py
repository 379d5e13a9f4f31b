"""Work out the delimiter, the title and the header from the top of a text file."""

import csv
import re
from collections import Counter
from itertools import filterfalse, islice, pairwise

import numpy as np

from oddrows.io.delimited.aligned import RULE, Gutters, find_gutters, split_aligned
from oddrows.io.delimited.footnotes import NOTE_MARK, Line, count_notes
from oddrows.io.delimited.header import find_header, padded
from oddrows.io.delimited.names import header_rows, joined_names
from oddrows.io.delimited.ragged import are_shifted, omits_last_fields, trimmed
from oddrows.io.text.encodings import without_held_bytes
from oddrows.io.text.records import LONGEST_RECORD, Chunk, DecodedFile
from oddrows.io.text.scanner import NO_DELIMITER
from oddrows.runtime.messages import InputError, counted, notify
from oddrows.runtime.records import record
from oddrows.tables.numbers import is_missing, is_padded, looks_numeric
from oddrows.tables.source import MOST_COLUMNS, ReadOptions, tidy_names

_DELIMITERS = ["\t", ";", "|", ",", " "]  # the first that fits wins
_HEAD_RECORDS, _SNIFFED_LINES, _TITLE_LINES = 200, 1000, 12
_HALVES = re.compile(r"-?[\d.]+,\d+")  # two fields, or one number with a decimal comma

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))

#: The fields of some records, by their number.
Records = dict[int, list[str]]


@record
class DelimitedLayout:
    delimiter: str  # a space stands for any run of spaces and tabs
    names: list[str]
    head: int  # records before the first row
    numeric: list[int]  # columns that start with numbers
    padded: list[int]  # those of them that show leading zeros
    has_commas: bool  # in those numbers
    comments: int  # above the first row
    header: range  # the records that hold the names
    gutters: Gutters  # between aligned columns
    is_ragged: bool  # rows omit their empty last fields


def find_layout(text: DecodedFile, options: ReadOptions) -> DelimitedLayout:
    label = text.file.label
    delimiter, gutters, records, comments = _split_top(text, options)
    if not records:
        raise InputError(f"{label} is empty")
    width = _usual_width(records)
    tidy_names([""] * width)  # refuses too many columns, before any work on them
    is_ragged = False
    if delimiter != " " and len(set(map(len, records.values()))) > 1:
        width, records, is_ragged = _evened(records, width)
    full = {number: fields for number, fields in records.items() if len(fields) == width}
    body, numeric = _body(records, width)

    for number, fields in list(comments.items()):
        if len(fields) == width and delimiter != " " and _has_its_numbers(fields, numeric):
            records[number] = full[number] = comments.pop(number)
    records = dict(sorted(records.items()))

    header = find_header(records, comments, body, numeric, options.header, label)
    head = min(full) if header is None else header + 1
    stack = range(0)
    if header is None:
        names = [""] * width
        if delimiter == "," and not options.delimiter:
            _check_halves(list(records.values()), label)
        _check_skipped(
            [records[number] for number in records if number < head], body, options, label
        )
    else:
        stack = range(header, header + 1)
        if not options.header:
            stack = header_rows(full, header, body, numeric)
        names = joined_names([padded({**comments, **records}[number], body) for number in stack])
        head = stack.stop
        if delimiter in " |" and RULE.fullmatch(" ".join(records.get(head, []))):
            head += 1
    titles = [
        fields for number, fields in records.items() if number < (stack[0] if stack else head)
    ]
    _check_titles(titles, width, numeric, label)
    if titles:
        notify(f"{label}: {counted(len(titles), 'line')} above the table, taken as its title")
    if len(stack) > 1:
        notify(f"{label}: {len(stack)} lines taken as the header; --header takes only one")
    commas = any("," in row[column] for row in body for column in numeric)
    above = sum(number < head and number != header for number in comments)
    zeros = [column for column in numeric if any(is_padded(row[column]) for row in body)]
    return DelimitedLayout(
        delimiter, tidy_names(names), head, numeric, zeros, commas, above, stack, gutters, is_ragged
    )


def _split_top(text: DecodedFile, options: ReadOptions) -> tuple[str, Gutters, Records, Records]:
    """The delimiter or the gutters, and the first records and comments as they part them."""
    skip, lines = options.skip_rows, _top_lines(text, options.skip_rows)
    delimiter = options.delimiter or _sniff(lines)
    records, comments = _head(text, delimiter, skip)
    widths = set(map(len, records.values()))
    if not records or options.delimiter not in (None, " ") or (len(widths) == 1 and widths != {1}):
        return delimiter, [], records, comments
    if delimiter == "\t":
        # Columns lined up with extra tabs are even once the runs are merged.
        merged = _head(text, " ", skip)
        if len(widths) > 1 and len(set(map(len, merged[0].values()))) == 1:
            return " ", [], *merged
    if gutters := find_gutters(lines):
        aligned = _head(text, " ", skip, gutters)
        if _is_better_aligned(aligned[0], len(gutters) + 1, records, delimiter):
            return " ", gutters, *aligned
    return delimiter, [], records, comments


def _is_better_aligned(aligned: Records, width: int, records: Records, delimiter: str) -> bool:
    """Gutters must fit more lines than a delimiter that parts the header as well as the rows."""
    usual = _usual_width(records)
    fitting = [number for number, fields in aligned.items() if len(fields) == width]
    if 2 * len(fitting) <= len(aligned):
        return False
    if usual == 1:  # one column of text may have a gap in the same place by chance
        is_filled = all(sum(map(bool, aligned[number])) > 1 for number in fitting)
        return bool(_body(aligned, width)[1]) or (is_filled and fitting[0] - 1 not in aligned)
    rows = [records.get(number, []) for number in fitting if all(aligned[number][1:])]
    if delimiter != " ":
        return bool(rows) and len(rows[0]) == 1 and bool(_body(aligned, width)[1])
    is_quoted = any(cell.startswith('"') for number in fitting for cell in aligned[number])
    lone = sum(sum(map(bool, aligned[number])) == 1 for number in fitting[:1])
    uneven = (len(records.get(number, [])) != usual for number in fitting[lone:])
    return any(uneven) and not is_quoted


def _usual_width(records: Records) -> int:
    """Lines of one field are no measure if they are the notes below a table."""
    counts = Counter(map(len, reversed(records.values()))).most_common(2)
    if counts[0][0] == 1 and len(counts) > 1 and counts[1][1] > 2:
        lone = sum(len(fields) == 1 for fields in list(records.values())[-counts[0][1] :])
        notes = count_notes(as_lines(records), counts[1][0], [])
        if 2 * notes > lone:
            return counts[1][0]
    return counts[0][0]


def as_lines(records: Records) -> list[Line]:
    return [Line(fields, number - 1 not in records) for number, fields in records.items()]


def _body(records: Records, width: int) -> tuple[list[list[str]], list[int]]:
    """Some rows from well below any title, and the columns in which they have numbers."""
    last = len(records) - count_notes(as_lines(records), width, [])
    full = [fields for fields in list(records.values())[:last] if len(fields) == width]
    full = full or [fields for fields in records.values() if len(fields) == width]
    body = full[len(full) // 2 :]
    return body, [column for column in range(width) if _is_numeric([row[column] for row in body])]


def _evened(records: Records, width: int) -> tuple[int, Records, bool]:
    """The table's width, its records at that width, and whether any of them had to be padded."""
    numeric = _body(records, width)[1]
    records = {number: trimmed(fields, width) for number, fields in records.items()}
    header = _wider_header(records, width, numeric)
    if header is None:
        start = _first_row(records, width, numeric)
    else:
        start, width = header + 1, len(records[header])
    last = len(records) - count_notes(as_lines(records), width, numeric)
    rows = {number: records[number] for number in list(records)[:last] if number >= start}
    counts = list(map(len, rows.values()))
    if not omits_last_fields(counts, width) or are_shifted(list(rows.values()), width):
        return width, records, False
    for number in rows:
        fields = trimmed(records[number], width)
        records[number] = fields + [""] * (width - len(fields))
    return width, records, True


def _first_row(records: Records, width: int, numeric: list[int]) -> int:
    """Above it, a short line is a title."""
    full = [number for number, fields in records.items() if len(fields) == width]
    for number in reversed(full[:_TITLE_LINES] if numeric else full[:1]):
        cells = [records[number][column] for column in numeric]
        if not any(looks_numeric(cell) or is_missing(cell) for cell in cells):
            return number + 1
    # The header may be short too, and so may the rows right below it.
    start = full[0]
    while _has_its_numbers(records.get(start - 1, []), numeric):
        start -= 1
    return start


def _wider_header(records: Records, width: int, numeric: list[int]) -> int | None:
    """A line of names that has more fields than most rows, and no other header below it."""
    for (number, fields), (after, following) in islice(pairwise(records.items()), _TITLE_LINES):
        if len(fields) == width and all(map(str.strip, fields)):
            break
        names = [cell for cell in fields[1:] if cell.strip() and not cell.startswith(" ")]
        if len(fields) <= width or any(map(looks_numeric, names)):
            continue
        has_equal = any(len(other) == len(fields) for at, other in records.items() if at > number)
        if numeric:
            cells = [following[column] for column in numeric if column < len(following)]
            is_above_rows = any(map(looks_numeric, cells)) or all(map(is_missing, cells))
            is_plain = len(names) == len(fields) - 1 and after == number + 1
            if is_above_rows and (has_equal or is_plain):
                return number
        elif has_equal and width > 1:
            return number
    return None


def _top_lines(text: DecodedFile, skip: int) -> list[str]:
    top = without_held_bytes(next(text.blocks(), b"")).decode()
    lines = top.replace("\r\n", "\n").replace("\r", "\n").split("\n", skip + _SNIFFED_LINES)[skip:]
    if len(lines) > _SNIFFED_LINES or (len(lines) > 2 and len(top) > 100_000):
        lines.pop()  # cut short
    return lines


def _sniff(lines: list[str]) -> str:
    """Ask about the last lines of the top, where no title is. Quoted text would only mislead."""
    lines = list(filterfalse(re.compile(r"[\s,;]*$").match, lines))
    unmarked = list(filterfalse(re.compile(r"#[# ]|#$").match, lines))
    rows = "\n".join(unmarked if len(unmarked) > 1 else lines)
    lines = re.sub(r'"(?<![^\s,;|]")(?:[^"]++|"")*+"', "q", rows).split("\n")[:_HEAD_RECORDS]
    notes = (at for at, line in enumerate(lines) if 2 * at > len(lines) and NOTE_MARK.match(line))
    top = lines[: next(notes, None)]
    # In a short file, the very last lines may be notes with no mark.
    lines = top[len(top) // 2 : -10 if len(top) > 40 else None][-10:]
    lines = [re.sub(" +", " ", line.strip(" ")) for line in lines]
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
    if len(likely) == 1 and likely != " ":
        return _of_header(top, likely) or likely
    try:
        found = sniffer.sniff(re.sub("['\"]", "", "\n".join(lines)), likely).delimiter
    except csv.Error:
        found = max(",;\t|", key=rows.count)
    return _of_header(top, found) or found


def _of_header(lines: list[str], found: str) -> str | None:
    """Another delimiter, if it parts every row and also the line that `found` makes a title."""
    start = next((at for at, line in enumerate(lines) if found in line), 0)
    if not start or len(lines) < start + 2:
        return None
    above, rows = lines[start - 1], lines[start:]
    for mark in _DELIMITERS[:-1]:
        if mark in above and f"{mark} " not in above:
            fitting = sum(0 < row.count(mark) <= above.count(mark) + 1 for row in rows)
            if mark in rows[0] and fitting >= 0.9 * len(rows):
                return mark
    return None


def _spaced(lines: list[str]) -> bool:
    one_number = all(
        looks_numeric(line) and not line.replace(" ", "").isdecimal() for line in lines
    )
    return not one_number and all(any(map(looks_numeric, line.split())) for line in lines)


def _head(
    text: DecodedFile, delimiter: str, skip: int, gutters: Gutters | None = None
) -> tuple[Records, Records]:
    """The fields of the first records by number: those that hold something, and the comments."""
    records: Records = {}
    comments: Records = {}
    first = fields = 0
    for chunk in text.chunks(NO_DELIMITER if gutters else ord(delimiter), -1, skip):
        for number in range(max(skip - first, 0), len(chunk.is_row)):
            if chunk.is_row[number] or chunk.text[chunk.bounds[number]] == ord("#"):
                found = split_record(chunk, number, delimiter, gutters)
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


def split_record(
    chunk: Chunk, number: int, delimiter: str, gutters: Gutters | None = None
) -> list[str]:
    record = chunk.record(number)
    if chunk.has_strays:
        record = without_held_bytes(record.encode()).decode()
    if gutters:
        return split_aligned(record.rstrip("\r\n"), gutters)
    if delimiter == " ":
        only = chunk._replace(bounds=chunk.bounds[number : number + 2], is_row=chunk.is_row[:1])
        record, delimiter = only.joined(np.ones(1, bool), True).tobytes().decode(), "\t"
    return next(csv.reader([record], delimiter=delimiter), [])


def _has_its_numbers(fields: list[str], numeric: list[int]) -> bool:
    """Above the table, a comment may have a row's fields by chance, but hardly its numbers."""
    cells = [fields[column] for column in numeric if 0 < column < len(fields)]
    cells = [cell for cell in cells if not is_missing(cell)]
    return bool(cells) and all(map(looks_numeric, cells))


def _is_numeric(values: list[str]) -> bool:
    present = ((value, rows) for value, rows in Counter(values).items() if not is_missing(value))
    return sum(rows if looks_numeric(value) else -rows for value, rows in present) > 0


def _check_halves(rows: list[list[str]], label: str) -> None:
    """One column of decimal commas looks like two of whole numbers, but for its 3,05."""
    lines = [",".join(row) for row in rows]
    line = next(filter(re.compile(r",0\d|^-0,").search, lines), None)
    if line and all(map(_HALVES.fullmatch, lines)):
        raise InputError(
            f"{label}: is {line} one number with a decimal comma, or two? "
            "Give --delimiter ';' or --delimiter ,"
        )


def _check_titles(titles: list[list[str]], width: int, numeric: list[int], label: str) -> None:
    """Lines with more than a row's fields, and with its numbers, are rows and no title."""
    rows = [
        fields for fields in titles if len(fields) > width and _has_its_numbers(fields, numeric)
    ]
    if len(rows) > 1:
        raise InputError(
            f"{label}: the line {' '.join(rows[0])[:40]!r} has {len(rows[0])} fields and the rows "
            f"below have {width}; give --skip-rows or --delimiter"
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

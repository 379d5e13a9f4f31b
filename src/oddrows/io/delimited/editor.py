"""Change fields of a delimited record, and no other byte."""

import csv
import re

from oddrows.io.delimited.aligned import split_aligned, with_cell
from oddrows.io.delimited.reader import Delimited
from oddrows.io.delimited.writer import runs_as_formula
from oddrows.io.edits.changes import Edits, Value
from oddrows.runtime.messages import InputError

_QUOTED = r'"(?:[^"]|"")*+"'
_CALL = re.compile(r"[^\W\d]\w*\s*[(|!]")


class DelimitedEditor:
    def __init__(self, source: Delimited) -> None:
        self._source, self._is_spaced = source, source.delimiter == " "
        self._parting = " \t" if self._is_spaced else source.delimiter
        mark = re.escape(self._parting)
        self._special = re.compile(f'[{mark}"\r\n]')
        self._field = re.compile(
            r'(?=")(?:"[^"]*"|[^ \t"])+|[^ \t]+'
            if self._is_spaced
            else f"(?:^|(?<={mark}))(?:{_QUOTED})?[^{mark}]*"
        )
        #: Cells that got an apostrophe.
        self.escaped = 0

    def edit(self, record: str, edits: Edits) -> str:
        """The record has no line end."""
        if self._source.gutters:
            return self._edit_aligned(record, edits)
        spans, width = self._spans(record), len(self._source.names)
        if not self._is_spaced and max(edits) >= len(spans):  # the row omits its last fields
            spans = self._spans(record := record + self._parting * (max(edits) + 1 - len(spans)))
        if not self._are_its_fields(record, spans, width):
            raise InputError(
                f"{self._source.label}: stray quotes make it unclear where the fields of "
                f"{record[:60]!r} end"
            )
        for place in sorted(edits, reverse=True):
            start, stop = spans[place]
            record = (
                record[:start] + self._text(record[start:stop], edits[place], place) + record[stop:]
            )
        if not record.strip(f" \t{self._parting}"):  # readers pass over a line with nothing on it
            start = spans[min(edits)][0]
            record = f'{record[:start]}""{record[start:]}'
        return record

    def _spans(self, record: str) -> list[tuple[int, int]]:
        return [found.span() for found in self._field.finditer(record)]

    def _are_its_fields(self, record: str, spans: list[tuple[int, int]], width: int) -> bool:
        if len(spans) == width or self._is_spaced:
            return len(spans) == width
        return len(spans) == len(next(csv.reader([record], delimiter=self._parting)))

    def _edit_aligned(self, record: str, edits: Edits) -> str:
        gutters = self._source.gutters
        for place, value in edits.items():
            text = value.text or ""
            if value.number is None and _becomes_formula(
                split_aligned(record, gutters)[place], text
            ):
                text, self.escaped = f"'{text}", self.escaped + 1
            edited = with_cell(record, gutters, place, text)
            if edited is None:
                raise InputError(
                    f"{self._source.label}: the aligned columns of {record[:60]!r} have no room "
                    f"for {text!r}; write a .csv file instead"
                )
            record = edited
        return record

    def _text(self, old: str, value: Value, place: int) -> str:
        text, inner = value.text or "", old[1:-1] if old.startswith('"') else old
        always_quotes = inner != old and not self._needs_quotes(inner, place)
        if not text and self._is_spaced:  # there, nothing is no field
            return "NaN" if place in self._source.starts_numeric and not always_quotes else '""'
        if value.number is None and _becomes_formula(inner, text):
            text, self.escaped = f"'{text}", self.escaped + 1
        if always_quotes or self._needs_quotes(text, place):
            return '"{}"'.format(text.replace('"', '""'))
        return text

    def _needs_quotes(self, text: str, place: int) -> bool:
        return bool(self._special.search(text)) or (place == 0 and text.startswith("#"))


def _becomes_formula(old: str, new: str) -> bool:
    """A telephone number such as +49 30 1234 may take another's place as it is."""
    if not runs_as_formula(new):
        return False
    is_alike = runs_as_formula(old) and old.lstrip()[:1] == new.lstrip()[:1]
    return not is_alike or (bool(_CALL.search(new)) and not _CALL.search(old))

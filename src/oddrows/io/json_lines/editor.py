"""Change values of a JSON line, and no other byte."""

import json
import re
from collections import Counter
from contextlib import suppress

import numpy as np

from oddrows.io.edits.changes import Edits, Value, can_hold
from oddrows.io.json_lines.reader import JsonLines
from oddrows.tables.number_spelling import NumberSpelling

_BETWEEN = re.compile(r"[\s,:]*")
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
_SAMPLE_LINES = 1000
_KINDS = {'"': "text", "t": "truth", "f": "truth", "[": "nested", "{": "nested"}
_DECODER = json.JSONDecoder()


class JsonEditor:
    escaped = 0  # JSON is not opened as a sheet

    def __init__(self, source: JsonLines) -> None:
        self._keys, self._encoding = source.keys, source.text.encoding or "ascii"
        self._tokens: dict[str, list[str]] = {}
        self._habits: dict[str, tuple[str | None, NumberSpelling]] = {}
        chunk = next(one for one in source.chunks() if one.is_row.any())
        for record in map(chunk.record, np.flatnonzero(chunk.is_row)[:_SAMPLE_LINES].tolist()):
            for key, (start, stop) in _spans(record).items():
                self._tokens.setdefault(key, []).append(record[start:stop])

    def edit(self, record: str, edits: Edits) -> str:
        for place, value in edits.items():
            key, spans = self._keys[place], _spans(record)
            if key in spans:
                start, stop = spans[key]
                record = (
                    record[:start] + self._token(key, value, record[start:stop]) + record[stop:]
                )
            elif value.text is not None:
                end = max((stop for _, stop in spans.values()), default=record.index("{") + 1)
                space = " " if '": ' in record else ""
                pair = f"{self._string(key)}:{space}{self._token(key, value, 'null')}"
                comma = f",{space}" if spans else ""
                record = record[:end] + comma + pair + record[end:]
        return record

    def _token(self, key: str, value: Value, old: str) -> str:
        """Of the type that the key usually has, where the value allows."""
        if value.text is None:
            return "null"
        if key not in self._habits:
            tokens = [one for one in self._tokens.get(key, []) if one != "null"]
            kinds = Counter(_KINDS.get(token[0], "number") for token in tokens).most_common(1)
            self._habits[key] = kinds[0][0] if kinds else None, NumberSpelling(tokens, ".")
        kind, spelling = self._habits[key]
        kind = kind or _KINDS.get(old[0], "number")
        if kind == "number" and value.number is not None:
            text = spelling.spell(value.number)
            return text if _NUMBER.fullmatch(text) else str(value.number)
        if kind == "truth" and value.truth is not None:
            return json.dumps(value.truth)
        if kind == "nested":
            with suppress(ValueError):
                return json.dumps(json.loads(value.text), allow_nan=False)
        return self._string(value.text)

    def _string(self, text: str) -> str:
        # Some readers end a line at a code that does not print.
        is_plain = text.isprintable() and can_hold(self._encoding, text)
        return json.dumps(text, ensure_ascii=not is_plain)


def _spans(record: str) -> dict[str, tuple[int, int]]:
    """Where each key's value lies. Of a repeated key it is the last, as for the reader."""

    def skip(at: int) -> int:
        return found.end() if (found := _BETWEEN.match(record, at)) else at

    spans, at = {}, skip(record.index("{") + 1)
    while record[at] != "}":
        key, at = _DECODER.raw_decode(record, at)
        start = skip(at)
        _, stop = _DECODER.raw_decode(record, start)
        spans[key], at = (start, stop), skip(stop)
    return spans

"""A JSON array of records. It is read and edited as JSON Lines, with one record to a line."""

from collections.abc import Iterator

import numpy as np

from oddrows.io.json_lines.reader import JsonLines
from oddrows.io.text.records import LONGEST_RECORD, DecodedFile
from oddrows.runtime.messages import InputError

# Like a line end, a tab is a space between values and an error inside a string.
_ONE_LINE = bytes.maketrans(b"\r\n", b"\t\t")


class _ArrayAsLines(DecodedFile):
    def blocks(self) -> Iterator[bytes]:
        rest, is_first = b"", True
        for block in super().blocks():
            text = rest + block
            lines, last, _ = _flattened(text)
            # The last record may go on in the next block, so it starts an array of its own.
            rest = b"[" + text[last:] if last else text
            if len(rest) > LONGEST_RECORD:
                raise InputError(
                    f"{self.file.label}: a record is over the limit of {LONGEST_RECORD >> 20} MB, "
                    "or has a quote or a bracket that never closes"
                )
            if done := lines[:last].lstrip() if is_first else lines[1:last]:
                is_first = False
                yield done
        lines, _, depth = _flattened(rest)
        if depth:
            raise InputError(f"{self.file.label}: its JSON array is cut short, or lacks a quote")
        yield lines.strip() + b"\n"


class JsonArray(JsonLines):
    is_array = True
    unit = "record"
    decoder = _ArrayAsLines


def _flattened(text: bytes) -> tuple[bytes, int, int]:
    """The text at its old length, where its last record starts, and how many brackets stay open."""
    if b"\\" in text:
        codes = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    else:
        codes = np.frombuffer(text, np.uint8)
    folded = codes | 32  # which makes a square bracket a curly one
    brackets = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    brackets = brackets[np.searchsorted(np.flatnonzero(codes == ord('"')), brackets) % 2 == 0]
    opens = folded[brackets] == ord("{")
    depths = np.cumsum(np.where(opens, 1, -1))
    starts, ends = brackets[opens & (depths == 2)], brackets[~opens & (depths == 1)]
    commas = np.append(np.flatnonzero(codes == ord(",")), len(codes))
    between = commas[np.searchsorted(commas, ends)]
    between = between[between < np.append(starts, len(codes))[np.searchsorted(starts, ends)]]
    lines = np.frombuffer(bytearray(text.translate(_ONE_LINE)), np.uint8)
    lines[between] = lines[brackets[depths == opens]] = ord(" ")
    lines[starts - 1] = ord("\n")
    return lines.tobytes(), int(starts.max(initial=0)), int(depths[-1]) if len(depths) else 0

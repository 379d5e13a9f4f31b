"""Remove rows from a sheet: ranges close up, and notes, links and pictures follow their rows."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from oddrows.io.xlsx.areas import LAST_ROW, Area, address, area_of
from oddrows.io.xlsx.markup import attribute, elements, tags, unescaped, with_attribute
from oddrows.io.xlsx.package import Package
from oddrows.io.xlsx.references import BUILT_IN_NAMES, names_sheet, what_refers_to
from oddrows.io.xlsx.survey import SheetSurvey

_NAMED_CELLS = re.compile(rb"('(?:[^']|'')+'|[^\s,!']+)!([$A-Z\d:]+)")
# What belongs to some cells, and goes when they all do. Its list goes when that is empty.
_ATTACHED = b"hyperlink|comment|threadedComment|conditionalFormatting|dataValidation|ignoredError"
_LISTS = {
    b"mergeCells": b"mergeCell",
    b"hyperlinks": b"hyperlink",
    b"dataValidations": b"dataValidation",
    b"ignoredErrors": b"ignoredError",
}
_UNMOVABLE = tags(b"controls|oleObjects|scenarios|cellWatches|dataConsolidate|smartTags")


class WouldBreak(Exception):
    """Its text names what the removal would break."""


class Removal:
    def __init__(self, rows: Sequence[int]) -> None:
        """The rows are in order, and there is at least one."""
        self._rows, self._gone = rows, set(rows)

    def takes(self, row: int) -> bool:
        return row in self._gone

    def new_row(self, row: int) -> int:
        """Where a row ends up. For one that goes, where the next does."""
        return row - bisect_left(self._rows, row)

    def require_sound_formulas(self, package: Package, sheet: str, survey: SheetSurvey) -> None:
        first, formulas = self._rows[0], survey.formulas
        cells = [(rows[-1], column) for column, rows in formulas.rows.items()]
        cells += [(area.bottom, area.left) for area in formulas.arrays]
        if cells and max(cells)[0] >= first:
            raise WouldBreak(f"the formula in {address(*max(cells)).decode()}")
        if culprit := what_refers_to(package, sheet, first):
            raise WouldBreak(culprit)

    def head(self, text: bytes) -> bytes:
        def shrunk(tag: re.Match[bytes]) -> bytes:
            return with_attribute(tag[0], b"ref", self._ranges(attribute(tag[0], b"ref")) or b"A1")

        return tags(b"dimension").sub(shrunk, text)

    def tail(self, text: bytes) -> bytes:
        if _UNMOVABLE.search(text):
            raise WouldBreak("a control, a scenario or an embedded object")
        text = elements(b"mergeCell").sub(self._merged, text)
        text = elements(b"sqref").sub(self._extension, text)
        text = elements(b"rowBreaks").sub(lambda one: tags(b"brk").sub(self._break, one[0]), text)
        return elements(b"|".join(_LISTS)).sub(_recounted, self._with_ranges(text))

    def parts(self, package: Package, sheet: str) -> dict[str, bytes]:
        """The other parts that place something in the sheet, if they change."""
        editors = {
            "table": self._table,
            "comments": self._with_ranges,
            "threadedComment": self._with_ranges,
            "vmlDrawing": lambda text: elements(b"shape").sub(self._note_box, text),
            "drawing": lambda text: elements(b"(?:one|two)CellAnchor").sub(self._picture, text),
            "pivotTable": self._pivot_table,
        }
        parts = {package.workbook: self._with_names(package.read(package.workbook), sheet)}
        for kind, edit in editors.items():
            for part in package.linked(package.sheets[sheet], kind):
                parts[part] = edit(package.read(part))
        return {part: text for part, text in parts.items() if text != package.read(part)}

    def _area(self, area: Area) -> Area | None:
        top = self.new_row(area.top)
        bottom = LAST_ROW if area.bottom == LAST_ROW else self.new_row(area.bottom + 1) - 1
        return area._replace(top=top, bottom=bottom) if top <= bottom else None

    def _ranges(self, text: bytes) -> bytes:
        """What is left of a list of ranges."""
        kept = []
        for one in text.split():
            area = area_of(one)
            if area is None or (new := self._area(area)) == area:
                kept.append(one)
            elif new:
                kept.append(new.spelled())
        return b" ".join(kept)

    def _with_ranges(self, text: bytes) -> bytes:
        def unless_gone(element: re.Match[bytes]) -> bytes:
            old = attribute(element["tag"], b"(?:sq)?ref")
            return b"" if old and not self._ranges(old) else element[0]

        def shrunk(match: re.Match[bytes]) -> bytes:
            tag = match[0]
            for name in (b"ref", b"sqref"):
                if (old := attribute(tag, name)) and (new := self._ranges(old)) != old:
                    if not new:
                        raise WouldBreak(f"the range {old.decode()}")
                    tag = with_attribute(tag, name, new)
            return tag

        return tags(rb"(?!mergeCell)\w+").sub(shrunk, elements(_ATTACHED).sub(unless_gone, text))

    def _extension(self, element: re.Match[bytes]) -> bytes:
        """Newer kinds of rule give their range as an element."""
        old = element["content"] or b""
        if not (new := self._ranges(old)):
            raise WouldBreak(f"the range {old.decode()}")
        return element["tag"] + new + element["end"]

    def _merged(self, element: re.Match[bytes]) -> bytes:
        area = area_of(attribute(element["tag"], b"ref"))
        if area is None or (new := self._area(area)) == area:
            return element[0]
        if new and self.takes(area.top):  # the first cell holds the value of all
            raise WouldBreak(f"the merged range {area.spelled().decode()}")
        if new is None or (new.top, new.left) == (new.bottom, new.right):
            return b""
        return with_attribute(element[0], b"ref", new.spelled())

    def _break(self, tag: re.Match[bytes]) -> bytes:
        return with_attribute(
            tag[0], b"id", b"%d" % self.new_row(int(attribute(tag[0], b"id") or 0))
        )

    def _table(self, text: bytes) -> bytes:
        tag = tags(b"table").search(text)
        if tag and (area := area_of(attribute(tag[0], b"ref"))):
            fixed = label_rows(tag[0], area)
            new = self._area(area)
            if any(map(self.takes, fixed)) or not new or new.bottom - new.top < len(fixed):
                raise WouldBreak(f"the table in {area.spelled().decode()}")
        return self._with_ranges(text)

    def _pivot_table(self, text: bytes) -> bytes:
        for tag in tags(b"location").finditer(text):
            ref = attribute(tag[0], b"ref")
            if self._ranges(ref) != ref:
                raise WouldBreak("a pivot table")
        return text

    def _note_box(self, shape: re.Match[bytes]) -> bytes:
        found = elements(b"Row").search(shape[0])
        if not found or not (found["content"] or b"").strip().isdigit():
            return shape[0]
        row = int(found["content"])
        if self.takes(row):
            return b""
        rise = row - self.new_row(row)

        def raised(anchor: re.Match[bytes]) -> bytes:
            # Each of two corners is a column, an offset, a row and an offset.
            numbers = [int(one) for one in re.findall(rb"-?\d+", anchor["content"] or b"")]
            numbers[2::4] = [max(one - rise, 0) for one in numbers[2::4]]
            return anchor["tag"] + b", ".join(b"%d" % one for one in numbers) + anchor["end"]

        if not rise:
            return shape[0]
        return elements(b"Anchor").sub(raised, _with_rows_raised(shape[0], b"Row", rise))

    def _picture(self, anchor: re.Match[bytes]) -> bytes:
        """It keeps its size, and moves with its first row."""
        found = elements(b"row").search(anchor[0])
        row = int(found["content"]) if found else 0
        is_in_one_row = all(
            int(one["content"]) <= row + 1 for one in elements(b"row").finditer(anchor[0])
        )
        if self.takes(row) and is_in_one_row:  # it would seem to belong to the next
            raise WouldBreak(f"the picture in row {row + 1:,}")
        return _with_rows_raised(anchor[0], b"row", row - self.new_row(row))

    def _with_names(self, workbook: bytes, sheet: str) -> bytes:
        def shrunk(cells: re.Match[bytes]) -> bytes:
            area = area_of(cells[2])
            if not area or not names_sheet(unescaped(cells[1]), sheet):
                return cells[0]
            if not (new := self._area(area)):
                raise WouldBreak(f"the range {cells[2].decode()}")
            rows = iter((new.top + 1, new.bottom + 1))
            return (
                cells[1] + b"!" + re.sub(rb"\d+", lambda _: b"%d" % next(rows), cells[2], count=2)
            )

        def edited(name: re.Match[bytes]) -> bytes:
            if not (name["content"] and attribute(name["tag"], b"name").startswith(BUILT_IN_NAMES)):
                return name[0]
            old = name["content"].replace(b"&apos;", b"'")
            new = _NAMED_CELLS.sub(shrunk, old)
            return name[0] if new == old else name["tag"] + new + name["end"]

        return elements(b"definedName").sub(edited, workbook)


def label_rows(table_tag: bytes, area: Area) -> list[int]:
    """The rows of a table's header and totals, whose texts the table's own part repeats."""
    rows = []
    if attribute(table_tag, b"headerRowCount") != b"0":
        rows.append(area.top)
    if attribute(table_tag, b"totalsRowCount") not in (b"", b"0"):
        rows.append(area.bottom)
    return rows


def _with_rows_raised(text: bytes, name: bytes, rise: int) -> bytes:
    def raised(row: re.Match[bytes]) -> bytes:
        return b"%s%d%s" % (row["tag"], int(row["content"]) - rise, row["end"])

    return elements(name).sub(raised, text)


def _recounted(element: re.Match[bytes]) -> bytes:
    count = len(tags(_LISTS[element["name"]]).findall(element[0]))
    if count and attribute(element["tag"], b"count"):
        return with_attribute(element[0], b"count", b"%d" % count)
    return element[0] if count else b""

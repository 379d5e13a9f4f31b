"""Formulas that a library wrote and that no spreadsheet has calculated since."""

from collections.abc import Iterator
from itertools import product

from oddrows.io.xlsx.areas import Position
from oddrows.io.xlsx.package import Package
from oddrows.io.xlsx.survey import SheetSurvey


def uncalculated_cells(package: Package, survey: SheetSurvey) -> set[Position]:
    """Those with no saved value, and those whose 0 only stands in for one."""
    formulas = survey.formulas
    rows = formulas.without_value | {
        column: formulas.rows[column] for column in _columns_of_stand_ins(package, survey)
    }
    cells = {(row, column) for column, own in rows.items() for row in own}
    for area in formulas.arrays:
        if (area.top, area.left) in cells:
            area_rows = range(area.top, min(area.bottom + 1, survey.height))
            cells.update(product(area_rows, survey.columns & {*range(area.left, area.right + 1)}))
    return cells


def _columns_of_stand_ins(package: Package, survey: SheetSurvey) -> Iterator[int]:
    """Nothing marks such a 0, so go by who wrote the file and by the formulas around it."""
    formulas = survey.formulas
    if package.has_chain or package.is_from_libreoffice:
        return
    if package.is_from_xlsxwriter:  # its user may give the results of some formulas
        yield from formulas.rows.keys() - formulas.calculated
    elif package.is_set(b"calcPr", b"fullCalcOnLoad") and not formulas.calculated:
        yield from formulas.rows

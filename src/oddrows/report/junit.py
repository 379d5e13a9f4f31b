"""The report as JUnit XML. Its tests are named by the model alone, so CI can follow each."""

from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.report.levels import Level, level_of
from oddrows.report.outline import at_most, flagged_rows, more, one_line
from oddrows.runtime.messages import counted, printable

_MOST_LINES = 50  # of a test
_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'


@dataclass
class _Case:
    failures: list[str] = field(default_factory=list)
    output: list[str] = field(default_factory=list)


def render_junit(run: Run, findings: Findings, verdict: str) -> str:
    table, doubts = _Case(output=[verdict]), list[str]()
    columns = {one.name: _Case() for one in run.table.schema if not one.withheld}
    for one in run.general:
        # A column that the model does not know has no test of its own.
        case, level = columns.get(one.column or "", table), level_of(run, one)
        if level == Level.FAILURE:
            case.failures.append(one.why)
        elif level == Level.UNJUDGED:
            doubts.append(one.why)
        else:
            case.output.append(f"{level.capitalize()}: {one.why}")
    is_told = any(one.failures for one in [table, *columns.values()])
    if run.gate and run.gate.is_broken and not is_told:
        table.failures = [verdict, *doubts]

    suite = Element("testsuite", name="oddrows")
    _add(suite, "oddrows.table", "table", table)
    is_empty = not len(run.scores)
    for name, case in columns.items():
        _add(suite, "oddrows.columns", name, case, is_empty)
    _add(suite, "oddrows.rows", "flagged rows", _rows_case(run, findings, doubts), is_empty)
    tags = {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }
    counts = {name: str(len(suite.findall(tag))) for name, tag in tags.items()}
    suite.attrib |= counts
    root = Element("testsuites", counts)
    root.append(suite)
    indent(root)
    return f"{_DECLARATION}\n{tostring(root, 'unicode')}\n"


def _rows_case(run: Run, findings: Findings, doubts: list[str]) -> _Case:
    if not run.suspects:
        return _Case(output=doubts)
    rows = flagged_rows(run, findings)
    what = "flagged" if run.suspects == findings.flagged_count else "flagged or not judged"
    lines = [f"{run.suspects:,} of {counted(len(run.scores), 'row')} {what}", *at_most(10, doubts)]
    lines += [f"{counted(count, 'row')}: {cause}" for count, cause in rows.causes]
    lines += [f"row {one.row}: {one.why}" for one in rows.examples]
    if rows.others:
        lines.append(more(rows.others))
    # The rows of a broken load may still be within the tolerance.
    unbroken = replace(run, gate=run.gate and run.gate._replace(is_broken=False))
    return _Case(output=lines) if unbroken.passed else _Case(failures=lines)


def _add(suite: Element, group: str, name: str, case: _Case, is_skipped: bool = False) -> None:
    test = SubElement(suite, "testcase", classname=group, name=printable(name))
    if case.failures:
        SubElement(test, "failure", message=one_line(case.failures[0])).text = _text(case.failures)
    elif is_skipped:
        SubElement(test, "skipped", message="the load has no rows")
    if case.output:
        SubElement(test, "system-out").text = _text(case.output)


def _text(lines: list[str]) -> str:
    return "\n".join(map(one_line, at_most(_MOST_LINES, lines)))

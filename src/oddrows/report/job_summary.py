"""The report in Markdown, for the summary of a CI job."""

from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.report.levels import Level, level_of
from oddrows.report.markdown import code, prose, section
from oddrows.report.outline import at_most, flagged_rows, more, one_line
from oddrows.runtime.messages import counted
from oddrows.tables.input import Input

_MOST_LINES = 50  # of a section
_HEADINGS = {
    Level.FAILURE: "Failures",
    Level.UNJUDGED: "Rows that could not be judged",
    Level.WARNING: "Warnings",
    Level.NOTE: "Whole columns and the table",
}


def render_summary(run: Run, findings: Findings, source: Input, verdict: str) -> str:
    label = code(one_line(source.sources[0].label))
    if others := len(source.sources) - 1:
        label += f" and {others:,} more"
    lines = [f"## {_text(verdict)}", "", f"oddrows report on {label}"]
    for level, heading in _HEADINGS.items():
        own = [one for one in run.general if level_of(run, one) == level]
        items = [f"**{_text(one.kind)}**: {_text(one.why)}" for one in own]
        lines += section(f"### {heading}", at_most(_MOST_LINES, items))
    rows = flagged_rows(run, findings)
    causes = [f"**{counted(count, 'row')}**: {_text(cause)}" for count, cause in rows.causes]
    items = [f"**Row {one.row}**: {_text(one.why)}" for one in rows.examples]
    if rows.others:
        items.append(f"{more(rows.others)}: `--findings` lists them all.")
    lines += section("### Causes", causes) + section("### Flagged rows", items)
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    return prose(one_line(text))

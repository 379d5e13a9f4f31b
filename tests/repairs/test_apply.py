"""`--apply`, and what the command says of changes and suggestions."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import oddrows
from tests.repairs.shops import beside, nursery, with_cells, with_copy

#: The command lines that write out.csv.
COMMANDS = {
    "detect": ["detect", "in.csv", "--fixed", "out.csv"],
    "check": ["check", "model", "in.csv", "--fixed", "out.csv"],
    "fix": ["fix", "in.csv", "findings.csv", "--output", "out.csv"],
}


@pytest.fixture(scope="module")
def tables():
    """A sound table, and one with a sure blank, a suggested spelling and a suggested total."""
    sound = nursery().assign(soil=np.random.default_rng(3).choice(["compost", "gravel"], 600))
    sound.loc[4, ["plant", "pots", "price", "cost"]] = "fern", 3, 6.5, 19.5
    sound.loc[9, "soil"] = "compost"
    table = with_cells(with_cells(sound, "cost", {4: 44.5}), "soil", {9: "compsot"})
    return sound, with_cells(table, "height", {20: -999})


@pytest.fixture(scope="module")
def model(tables):
    return oddrows.detect(tables[0]).model


@pytest.fixture
def files(run, tables, model):
    tables[1].to_csv("in.csv", index=False)
    model.save("model")
    oddrows.detect("in.csv", findings="findings.csv")


def taken(table=None):
    """The kinds of suggestion that were written. The sure blank must always be."""
    table = pd.read_csv("out.csv") if table is None else table
    assert np.isnan(table.height[20])
    is_taken = {"typo": table.soil[9] == "compost", "rule": table.cost[4] == 19.5}
    return {kind for kind in is_taken if is_taken[kind]}


@pytest.mark.parametrize(
    ("apply", "kinds"),
    [
        (None, set()),
        ("spike", set()),
        ("typo", {"typo"}),
        (["rule"], {"rule"}),
        ("Typo, rule", {"typo", "rule"}),
        ("all", {"typo", "rule"}),
    ],
)
def test_in_python(tables, model, apply, kinds):
    table = tables[1]
    result = oddrows.detect(table, apply=apply)
    assert taken(result.fixed()) == kinds
    assert taken(oddrows.check(model, table, apply=apply).fixed()) == kinds
    assert taken(oddrows.fix(table, result.findings(), apply=apply)) == kinds
    assert result.findings().action.tolist() == ["review", "review", "blank"]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ("", set()),
        ("--apply typo", {"typo"}),
        ("--apply typo --apply rule", {"typo", "rule"}),
        ("--config one.toml", {"rule"}),
        ("--config list.toml", {"typo", "rule"}),
        ("--config list.toml --apply typo", {"typo"}),
    ],
)
def test_on_the_command_line_and_in_a_config(run, files, command, options, kinds):
    Path("one.toml").write_text('apply = "rule"')
    Path("list.toml").write_text(f'[{command}]\napply = ["typo", "rule"]')
    outcome = run(*COMMANDS[command], *options.split())
    assert taken() == kinds
    assert "--apply" not in outcome.stderr


def test_a_config_in_python(tmp_path, tables):
    (config := tmp_path / "c.toml").write_text('apply = ["typo"]')
    assert taken(oddrows.detect(tables[1], config=config).fixed()) == {"typo"}
    assert taken(oddrows.detect(tables[1], config=config, apply="rule").fixed()) == {"rule"}


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_kind_is_refused(run, files, command):
    outcome = run(*COMMANDS[command], "--apply", "typo,tpyo")
    assert outcome.exit_code == 2
    assert "no kind of finding 'tpyo'; apply takes all, " in outcome.stderr
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("apply", ["tpyo", True, [3]])
def test_python_refuses_what_is_no_kind(tables, apply):
    with pytest.raises(oddrows.InputError, match="apply takes"):
        oddrows.detect(tables[1], apply=apply)


@pytest.mark.parametrize("command", ["detect", "check"])
def test_without_fixed_there_is_a_notice(run, files, command):
    arguments = COMMANDS[command][:-2]
    plain, applied = run(*arguments), run(*arguments, "--apply", "all")
    assert "notice: --apply changes nothing without --fixed" in applied.stderr
    assert "--apply" not in plain.stderr
    assert (applied.exit_code, applied.stdout) == (plain.exit_code, plain.stdout)


@pytest.mark.parametrize("command", ["detect", "check"])
@pytest.mark.parametrize("row", ["10", ""])
def test_an_accepted_cell_takes_no_suggestion(run, files, command, row):
    Path("keep.csv").write_text(f"row,column,value,action\n{row},soil,compsot,keep\n")
    run(*COMMANDS[command], "--apply", "all", "--accept", "keep.csv")
    assert taken() == {"rule"}


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("row", [10, None])
def test_a_keep_line_beats_a_suggestion(tables, is_first, row):
    findings = oddrows.detect(tables[1]).findings()
    keep = pd.DataFrame({"row": [row], "column": "soil", "value": "compsot", "action": "keep"})
    lines = pd.concat([keep, findings] if is_first else [findings, keep], ignore_index=True)
    assert taken(oddrows.fix(tables[1], lines, apply="all")) == {"rule"}


def test_a_kept_value_is_not_blanked_by_a_suggestion_for_its_whole_column():
    table = pd.DataFrame({"a": [-9.0, 2.5, -9.0], "b": [3, 4, 5]})
    line = {"row": None, "column": "a", "value": "-9", "kind": "placeholder"}
    lines = pd.DataFrame(line | {"action": ["review", "keep"]})
    assert oddrows.fix(table, lines[:1], apply="all").a.isna().tolist() == [True, False, True]
    pd.testing.assert_frame_equal(oddrows.fix(table, lines, apply="all"), table)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_kept_row_is_not_dropped_by_a_suggestion(is_first):
    table = pd.DataFrame({"a": [1, 2, 1], "b": [3, 4, 3]})
    actions = ["keep", "review"] if is_first else ["review", "keep"]
    lines = pd.DataFrame({"row": 3, "kind": "duplicate", "action": actions})
    assert len(oddrows.fix(table, lines, apply="all")) == 3
    assert len(oddrows.fix(table, lines.query("action == 'review'"), apply="all")) == 2


@pytest.mark.parametrize("kinds", ["typo", "rule", "placeholder", "duplicate", "all"])
def test_fixed_is_findings_and_then_fix(run, tables, kinds):
    table = with_cells(tables[1], "height", dict.fromkeys(range(100, 600, 50), -4321))
    table["tag"] = np.random.default_rng(5).uniform(0, 100, 600).round(3)
    with_copy(table, 12).drop(columns="sale_id").to_csv("in.csv", index=False)
    run("detect", "in.csv", "--findings", "findings.csv", "--fixed", "sure.csv")
    run("detect", "in.csv", "--fixed", "direct.csv", "--apply", kinds)
    run(*COMMANDS["fix"], "--apply", kinds)
    written = Path("out.csv").read_bytes()
    assert written == Path("direct.csv").read_bytes() != Path("sure.csv").read_bytes()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_lists_suggestions_and_changes(run, files, command):
    assert run(*COMMANDS[command], "--apply", "rule").stdout.splitlines()[-6:] == [
        "Suggested, and written only with --apply typo:",
        '  typo: 1 cell of soil: "compsot" -> "compost" (row 10)',
        "Changed:",
        '  rule: 1 cell of cost: "44.5" -> "19.5" (row 5)',
        '  placeholder: 1 cell of height: "-999.0" -> blank (row 21)',
        "Replaced 1 cell, blanked 1 cell and dropped 0 rows.",
    ]
    counts = json.loads(run(*COMMANDS[command], "--apply", "all", "--json").stdout)
    assert counts.get("repairs", counts) == {"replaced": 2, "blanked": 1, "dropped": 0}


def test_the_lists_are_short_and_safe_to_print(run):
    table = pd.DataFrame({f"c{at}": ["\x1b[2J", "b" * 50, "c", "d"] for at in range(22)})
    table.to_csv("in.csv", index=False)
    lines = table.assign(row=range(1, 5)).melt("row", var_name="column").assign(action="blank")
    lines.to_csv("findings.csv", index=False)
    printed = run(*COMMANDS["fix"], "--header").stdout.splitlines()
    assert printed[1] == (
        f'  4 cells of c0: "\\x1b[2J" -> blank (row 1), "{"b" * 37}..." -> blank (row 2), '
        '"c" -> blank (row 3)'
    )
    assert printed[21:-1] == ["  ... and 2 more causes"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (with_copy(nursery(), 12), "Changed:\n  duplicate: drop 1 row, starting at row 601"),
        (beside(town=["Lund "] + ["Lund", "Ystad"] * 200), '"Lund " -> "Lund" (row 1)'),
        (with_cells(nursery(), "price", {4: np.nan}), "only with --apply conflict:"),
    ],
    ids=["a drop", "a trim", "a suggestion"],
)
def test_nothing_stands_out_is_never_said_above_a_change(run, table, said):
    table.to_csv("in.csv", index=False)
    printed = run(*COMMANDS["detect"]).stdout
    assert said in printed
    assert "Nothing stands out" not in printed


def test_a_sound_table_has_no_lists(run):
    nursery().to_csv("in.csv", index=False)
    printed = run(*COMMANDS["detect"]).stdout
    assert printed.startswith("Nothing stands out")
    assert printed.endswith("\n\nReplaced 0 cells, blanked 0 cells and dropped 0 rows.\n")


def test_day_counts_that_outnumber_their_dates_become_date_cells(run):
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(90) * 37 % 400, "D")
    book = openpyxl.Workbook()
    book.active.append(["sold", "amount"])
    for row, day in enumerate(days):
        count = (day - pd.Timestamp("1899-12-30")).days
        book.active.append([count if row % 3 else day.date(), row * 7 % 20])
    book.save("in.xlsx")
    run("detect", "in.xlsx", "--fixed", "out.xlsx", "--apply", "format")
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["A"][1:]] == list(days)

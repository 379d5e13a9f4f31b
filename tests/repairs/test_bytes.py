"""In the input's own text format, only the repaired cells change."""

import gzip
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddrows import InputError, Notice
from oddrows.io.text import records

WORDS = st.text('ab é€,;|"\t\n#\\', max_size=6).map(lambda rest: f"w{rest}z")
ENDS = st.sampled_from(["\n", "\r\n"])


def field(text, delimiter, is_quoted=False):
    needs = re.search(f'[{re.escape(delimiter)}"\n]' if delimiter != " " else '[ \t"\n]', text)
    return '"{}"'.format(text.replace('"', '""')) if needs or is_quoted else text


@settings(max_examples=150)
@given(st.data())
def test_no_byte_outside_a_repaired_cell_changes(fixed, monkeypatch, data):
    """The file and the answer are built piece by piece, so nothing here parses either."""
    monkeypatch.setattr(records, "_FIRST_BLOCK", 64)
    monkeypatch.setattr(records, "_BLOCK", 64)
    draw, delimiter = data.draw, data.draw(st.sampled_from(",;\t| "))
    gaps = st.sampled_from([" ", "   ", " \t"] if delimiter == " " else [delimiter])
    encoding = draw(st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "cp1252"]))
    mark = "\ufeff" * (encoding != "cp1252" and draw(st.booleans()))
    before = after = mark + delimiter.join(["n", "a", "b"]) + draw(ENDS)
    findings, count = [], draw(st.integers(1, 12))
    for row in range(1, count + 1):
        filler = draw(st.sampled_from(["", "", "# note\n", "\r\n"]))
        old = new = str(1000 + row)
        is_dropped = draw(st.integers(0, 7)) == 0
        for column in "ab":
            word, gap, is_quoted = draw(WORDS), draw(gaps), draw(st.booleans())
            cell = changed = field(word, delimiter, is_quoted)
            stays_quoted = is_quoted and field(word, delimiter) == word
            action = draw(st.sampled_from(["replace", "blank", "review", None]))
            replacement = draw(WORDS) if action == "replace" else None
            if action:
                findings.append((row, column, word, action, replacement))
            if action in ("replace", "blank") and replacement != word:
                is_bare = delimiter == " " and not replacement
                changed = field(replacement or "", delimiter, stays_quoted or is_bare)
            old, new = old + gap + cell, new + gap + changed
        end = draw(ENDS) * (row < count or draw(st.booleans()))
        findings += [(row, None, None, "drop")] * is_dropped
        before, after = before + filler + old + end, after + filler + (new + end) * (not is_dropped)
    options = {"delimiter": delimiter, "encoding": encoding, "header": True}
    findings = draw(st.permutations(findings))
    assert fixed(before.encode(encoding), *findings, name="in.txt", **options) == after.encode(
        encoding
    )


@given(st.data())
def test_only_a_repaired_json_value_changes(fixed, data):
    draw, findings, before, after = data.draw, [], "", ""
    for row in range(1, draw(st.integers(1, 6)) + 1):
        word, new, space = draw(WORDS), draw(st.none() | WORDS), draw(st.sampled_from(["", "  "]))
        others = ['"é": 1.50', '"deep": {"k": ["}", 1e2]}'][:: draw(st.sampled_from([1, -1]))]
        frame = f'{{{others[0]},{space}"k"{space}:{space}@{space},{others[1]}}}' + draw(ENDS)
        old = json.dumps(word, ensure_ascii=draw(st.booleans()))
        findings.append((row, "k", word, "blank" if new is None else "replace", new))
        token = json.dumps(new, ensure_ascii=not (new or "").isprintable())
        before += frame.replace("@", old)
        after += frame.replace("@", old if new == word else token)
    assert fixed(before, *findings, name="in.jsonl") == after.encode()


def test_json_values_take_their_keys_type(fixed):
    rows = [f'{{"n": {n}.50, "zip": "0{n}111", "ok": true}}\n' for n in range(1, 7)]
    old = "".join(['{"n": "#REF!", "zip": "x", "ok": true}\n{"n": 2.50}\n', *rows])
    changes = [
        (1, "n", "#REF!", "replace", "7.5"),
        (1, "zip", "x", "replace", "1234"),
        (1, "ok", "TRUE", "replace", "FALSE"),
        (2, "zip", None, "replace", "09111"),
    ]
    new = '{"n": 7.50, "zip": "01234", "ok": false}\n{"n": 2.50, "zip": "09111"}\n'
    assert fixed(old, *changes, name="in.jsonl").decode() == "".join([new, *rows])


@pytest.mark.parametrize(
    ("cells", "replacement", "written"),
    [
        (["12.50", "3.00", "1234.25"], "43.9", "43.90"),
        (["12.5", "3", "1.25"], "44.000", "44"),
        (["-999", "12.50", "3.00"], "44", "44.00"),
        (["7", "12.50", "3"], "4.5", "4.50"),
        (["12", "3", "7"], "3.0", "3"),
        (["12.50", "3.00", "4.25"], "0.12345", "0.12345"),
        (["12,50 €", "1.003,00 €", "7,25 €"], "-4321.5", "-4.321,50 €"),
        (["$1,200.00", "($3.50)", "$7.25"], "-4321.5", "($4,321.50)"),
        (["$1.00", "$3.50", "$7.25"], "£4", "£4.00"),
        (["1 200,5", "13 000,5", "7,5"], "1234567", "1 234 567,0"),
        (["1,20,000.5", "13,000.5", "7.5"], "1234567", "12,34,567.0"),
        (["12.5%", "3.0%", "99.1%"], "7%", "7.0%"),
        (["01234", "99501", "00501"], "777", "00777"),
        (["1.500e+00", "2.250e-03", "7.125e+02"], "43.9", "4.390e+01"),
        (["  12.5", "   3.0", "  17.5"], "4", "  4.0"),
        (["31.01.2024", "01.02.2024", "15.03.2024"], "2024-04-03", "03.04.2024"),
        (["2024-01-31", "2024-02-01", "2024-03-15"], "4/25/24", "2024-04-25"),
        (["Jan 31, 2024", "Feb 1, 2024", "Mar 5, 2024"], "2024-04-03", "Apr 3, 2024"),
        (["true", "false", "true"], "FALSE", "false"),
        ([" United States", " Peru", " Peru"], "Chile", " Chile"),
    ],
)
def test_a_replacement_takes_the_columns_spelling(fixed, cells, replacement, written):
    rows = [f"r{number}|{cell}\n" for number, cell in enumerate(cells * 3)]
    change = 1, "x", cells[0].strip(), "replace", replacement
    out = fixed("".join(["name|x\n", *rows]), change, delimiter="|")
    assert out.decode() == "".join(["name|x\n", f"r0|{written}\n", *rows[1:]])


def test_a_blank_leaves_a_row_and_a_field(fixed):
    blank = 2, "x", "-999", "blank"
    assert fixed("x\n1\n-999\n3\n", blank) == b'x\n1\n""\n3\n'
    assert fixed("x,y\n1,2\n-999,\n3,4\n", blank) == b'x,y\n1,2\n"",\n3,4\n'
    assert (
        fixed("x  y\n1  2\n-999  3\n4  5\n", blank, name="a.txt") == b"x  y\n1  2\nNaN  3\n4  5\n"
    )


def test_a_replacement_starts_no_comment(fixed):
    assert fixed("x\na\nb\n", (1, "x", "a", "replace", "# 1,2")) == b'x\n"# 1,2"\nb\n'


def test_a_title_and_gzip_stay(fixed):
    old = b"Report\r\n\r\nx,y\r\n1,2\r\n3,-999\r\n5,6"
    out = fixed(gzip.compress(old), (2, "y", "-999", "blank"), name="in.csv.gz")
    assert gzip.decompress(out) == old.replace(b"-999", b"")


def test_an_encoding_that_cannot_hold_a_replacement_is_refused(fixed):
    old = "town,n\nMünchen,1\nKöln,2\nLodz,3\n".encode("cp1252")
    with pytest.raises(InputError, match=r"line 1: .* cp1252, which cannot hold 'Łódź'"):
        fixed(old, (3, "town", "Lodz", "replace", "Łódź"))


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        ("plain", "=1+2", "'=1+2"),
        ("plain", "'@SUM(A1)", "'@SUM(A1)"),
        ("+49 30 1", "+49 30 2", "+49 30 2"),
        ("+49 30 1", "+SUM(A1)", "'+SUM(A1)"),
        ("+49 30 1", "=A1", "'=A1"),
    ],
)
def test_a_replacement_becomes_no_formula(fixed, recwarn, old, new, written):
    out = fixed(f"note,n\n{old},1\nother,2\nmore,3\n", (1, "note", old, "replace", new))
    assert out.decode().splitlines()[1] == f"{written},1"
    notices = [
        one for one in recwarn if one.category is Notice and "apostrophe" in str(one.message)
    ]
    assert len(notices) == written.startswith("'")


def test_a_line_about_a_column_changes_every_cell_with_its_value(fixed, monkeypatch):
    monkeypatch.setattr(records, "_FIRST_BLOCK", 16)
    monkeypatch.setattr(records, "_BLOCK", 16)
    old = "x;y\n-999,0;-999\n1,5;2\n-999;3\n-999;4\n-999;5\n-9990;6\n-999;7\n"
    own = (4, "x", "-999", "keep"), (5, "x", "-999", "replace", "2.5"), (7, None, None, "drop")
    new = "x;y\n;-999\n1,5;2\n;3\n-999;4\n2,5;5\n-9990;6\n"
    assert fixed(old, (None, "x", "-999", "blank"), *own, delimiter=";").decode() == new

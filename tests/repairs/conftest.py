import pyarrow as pa
import pytest

import oddrows


@pytest.fixture
def lines():
    """A findings table from tuples of row, column, value, action and replacement."""

    def table(*given):
        names = "row", "column", "value", "action", "replacement"
        padded = [(*one, None, None)[:5] for one in given]
        return pa.table({name: [one[at] for one in padded] for at, name in enumerate(names)})

    return table


@pytest.fixture
def fixed(tmp_path, lines):
    """The bytes of a repaired file. The findings are tuples, or the text of a file."""

    def repair(content, *given, name="in.csv", output=None, **options):
        source, target = tmp_path / name, tmp_path / (output or f"out-{name}")
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        findings = tmp_path / "findings.csv"
        if given and isinstance(given[0], str | bytes):
            findings.write_bytes(given[0].encode() if isinstance(given[0], str) else given[0])
        else:
            findings = lines(*given)
        target.unlink(missing_ok=True)
        try:
            oddrows.fix(source, findings, output=target, **options)
        except oddrows.InputError:
            assert not target.exists()
            assert not list(tmp_path.glob(".*.part"))
            raise
        return target.read_bytes()

    return repair

import hashlib
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "fixtures"


def test_the_files_were_not_made_again():
    lines = (FIXTURES / "SHA256SUMS").read_text().splitlines()
    found = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in FIXTURES.glob("v*-*")
    }
    assert found == {name: digest for digest, name in map(str.split, lines)}

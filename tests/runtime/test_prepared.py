import os
import subprocess
import sys

import pytest

from oddrows.runtime.prepared import prepared


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "listing.py").write_text("first")
    return tmp_path / "cache"


def in_a_new_process(folder, key="en"):
    """The value, and whether it had to be made."""
    made = []

    @prepared("listing")
    def words(language):
        made.append(language)
        return [language, (folder.parent / "listing.py").read_text()]

    return words(key), bool(made)


def test_it_is_made_once_for_each_key_and_again_for_a_new_list(folder):
    assert in_a_new_process(folder) == (["en", "first"], True)
    assert in_a_new_process(folder) == (["en", "first"], False)
    assert in_a_new_process(folder, "de") == (["de", "first"], True)
    (folder.parent / "listing.py").write_text("second")
    assert in_a_new_process(folder) == (["en", "second"], True)


@pytest.mark.parametrize("kept", [0, 10, -3])
def test_a_file_that_is_cut_short_is_made_again(folder, kept):
    in_a_new_process(folder)
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes()[:kept])
    assert in_a_new_process(folder) == (["en", "first"], True)
    assert in_a_new_process(folder) == (["en", "first"], False)


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.write_text("a file is in its place")
    assert in_a_new_process(folder) == in_a_new_process(folder) == (["en", "first"], True)


def test_a_key_cannot_lead_out_of_the_folder(folder):
    (folder / "oddrows-words-").mkdir(parents=True)
    in_a_new_process(folder, "/../../outside")
    assert not (folder.parent / "outside").exists()
    assert sum(path.is_file() for path in folder.iterdir()) == 1


def test_stored_lists_give_another_process_the_same_answers(folder):
    """Python's own hashes would not, as each process has its own."""
    program = """
import sys
from oddrows.knowledge import calendars, registers, words
english = words.lexicon("en")
print((english.bands(["window", "wnidoww"]) > 0).tolist(), english.near.pairs(["wnidows"])[:1])
print(registers.register("countries").named("Alemania"), calendars.month_named("Mai", "de"))
print(bool({"babel", "msgpack", "pycountry"} & set(sys.modules)))
"""
    for seed, has_made in ("1", True), ("2", False):
        settings = os.environ | {"PYTHONHASHSEED": seed}
        said = subprocess.check_output([sys.executable, "-c", program], env=settings, text=True)
        assert said.splitlines() == [
            "[True, False] [('wnidows', 'windows')]",
            "DE 5",
            str(has_made),
        ]

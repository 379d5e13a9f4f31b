"""Kernels check no bounds, so a wrong file must be refused even if its checksum is right."""

import zipfile

import numpy as np
import pytest

import oddrows
from oddrows import InputError
from oddrows.detectors.registry import METHODS
from oddrows.models.archive import read_archive, write_archive
from tests.generate import clusters

ROWS = clusters(300, 3)
PARAMETERS = {
    "mooda": {"max_generations": 2, "population": 8},
    "cell-rdos": {"min_cells": 150, "max_cells": 200},
}
WRONG_ARRAYS = [
    lambda array: array[:0],
    lambda array: array[..., :-1],
    lambda array: array[None],
    lambda array: array.astype(np.float32),
]


def wrong_values(key, value):
    yield "text" if not isinstance(value, str) else 1
    if key == "k":
        yield from (0, -1, 10**9, 2.5)
    if key == "columns":
        yield from ([], [-1] * len(value), [3] * len(value))


def wrong_arrays(key, array):
    yield from (change(array) for change in WRONG_ARRAYS)
    if key == "weights":
        yield from (np.append(array[1:], weight) for weight in (0, -1, 1.5, np.nan, 1e300))
    if key == "points":
        yield from (np.full_like(array, value) for value in (np.nan, np.inf))


def spoil(state, arrays):
    """Make one part wrong at a time, and name it."""
    for key, value in state.items():
        if isinstance(value, dict) and "array" in value:
            array = arrays[name := value["array"]]
            for wrong in wrong_arrays(key, array):
                arrays[name] = wrong
                yield key
            arrays[name] = array
            continue
        for wrong in wrong_values(key, value):
            state[key] = wrong
            yield key
        state[key] = value
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, dict):
                yield from spoil(part, arrays)


def is_refused(stored, path):
    with path.open("wb") as sink:
        write_archive(stored, sink)
    try:
        oddrows.load(path)
    except InputError as error:
        return "do not fit together" in str(error)
    return False


@pytest.mark.parametrize("method", [name for name in METHODS if name != "auto"])
def test_wrong_shapes_types_and_counts_are_refused(tmp_path, method):
    oddrows.detect(ROWS, method, param=PARAMETERS.get(method), save_model=(path := tmp_path / "m"))
    stored = read_archive(path)
    spoiled = spoil(stored.content["groups"][0], stored.arrays)
    outcomes = [(key, is_refused(stored, path)) for key in spoiled]
    assert ("points", True) in outcomes
    assert [key for key, refused in outcomes if not refused] == []
    assert not is_refused(stored, path)


def test_a_highly_compressed_file_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    oddrows.detect(ROWS, "knn", save_model=tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("arrays/zeros.npy", bytes(20_000_000))
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("it was unpacked"))
    with pytest.raises(InputError, match="would unpack to 20 MB"):
        oddrows.load(tmp_path / "m")

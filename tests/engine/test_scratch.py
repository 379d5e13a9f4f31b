import errno
import gc
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import oddrows
from oddrows import InputError
from oddrows.runtime.scratch import Scratch
from tests.generate import clusters


def test_on_shared_storage_each_write_has_its_own_file(tmp_path):
    rows = np.arange(20.0).reshape(10, 2)
    sheet = Scratch(tmp_path, is_shared=True).array("rows", np.float64, 10, 2)
    sheet.write_all([(0, rows[:2]), (6, rows[6:8])])
    sheet.write_all([(2, rows[2:6]), (8, rows[8:9])])
    with pytest.raises(InputError, match="missing"):
        sheet.read(0, 10)
    sheet.write(9, rows[9:])
    assert len(list(sheet.path.iterdir())) == 3
    assert (sheet.mapped() == rows).all()
    rows[3] = -1
    sheet.write(3, rows[3:4])
    assert (sheet.read_all([(7, 10), (1, 4)]) == rows[[7, 8, 9, 1, 2, 3]]).all()
    assert (sheet.mapped() == rows).all()


def test_a_failed_scratch_write_is_not_blamed_on_the_input(tmp_path, monkeypatch):
    def fill_up(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    np.savetxt(tmp_path / "in.csv", clusters(500, 2), delimiter=",")
    monkeypatch.setattr(pickle, "dump", fill_up)
    with pytest.raises(InputError, match=f"cannot work in {tmp_path}: No space.*--work-dir"):
        oddrows.detect(tmp_path / "in.csv", memory="1KB", work_dir=tmp_path)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs the list of maps")
def test_where_mapped_files_cannot_be_deleted_they_go_with_the_result(tmp_path, monkeypatch):
    unlink = os.unlink

    def unlink_unless_mapped(path, *, dir_fd=None):
        number = str(os.stat(path, dir_fd=dir_fd).st_ino)
        if number in (line.split()[4] for line in Path("/proc/self/maps").read_text().splitlines()):
            raise PermissionError(errno.EACCES, "in use")
        unlink(path, dir_fd=dir_fd)

    monkeypatch.setattr(os, "unlink", unlink_unless_mapped)
    result = oddrows.detect(clusters(500, 2), "lof", memory="100KB", work_dir=tmp_path, top=1)
    assert {path.stem for path in tmp_path.glob("*/*")} == {"per-row", "lasting"}
    assert result.reasons()
    part, expected = np.asarray(result.scores[5:9]), result.scores[5:9].tolist()
    del result
    gc.collect()
    assert part.tolist() == expected
    del part
    assert not list(tmp_path.iterdir())

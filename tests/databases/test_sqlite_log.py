import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pyarrow as pa
import pytest

from oddrows import InputError
from oddrows.io.databases import sqlite
from oddrows.io.opening import open_input
from oddrows.tables.source import ReadOptions

pytestmark = pytest.mark.skipif(os.name != "posix", reason="only POSIX has these owners and locks")

WRITER = """
import sqlite3, sys
link = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    link.execute(line)
    print(flush=True)
link.close()
"""
INSERT = "insert into orders values (301, 50, 8)"


@pytest.fixture
def logged(shop):
    with closing(sqlite3.connect(shop)) as link:
        link.execute("pragma journal_mode = wal")
    return shop


@contextmanager
def writer(path, *statements):
    """In another process, since locks do not hold within one."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WRITER, path], **pipes) as job:
        for statement in statements:
            print(statement, file=job.stdin, flush=True)
            assert job.stdout.readline()
        yield


def count_rows(path, work_dir=None):
    source = open_input(path, ReadOptions(sql="select * from orders"), work_dir)
    return len(pa.concat_tables(source.batches()))


def write_during_the_query(monkeypatch, path, *statements):
    names, turns = sqlite._names, [statements]

    def after_a_write(*arguments):
        if turns:
            with writer(path, *turns.pop()):
                pass
        return names(*arguments)

    monkeypatch.setattr(sqlite, "_names", after_a_write)


def test_a_closed_database_gains_no_files(logged):
    assert count_rows(logged) == 300
    assert list(logged.parent.iterdir()) == [logged]


def test_a_link_leads_to_the_live_log(logged):
    (link := logged.with_name("link")).symlink_to(logged)
    with writer(logged, INSERT):
        assert count_rows(link) == 301


def test_a_log_without_its_index_is_read_and_gains_none(logged, tmp_path):
    (backup := tmp_path / "backup").mkdir()
    names = [logged.name, f"{logged.name}-wal"]
    with writer(logged, INSERT):
        for name in names:
            shutil.copy(tmp_path / name, backup)
    assert count_rows(backup / logged.name, backup) == 301
    assert sorted(one.name for one in backup.iterdir()) == names


def test_a_writer_may_come_and_go_during_the_query(logged, monkeypatch):
    monkeypatch.setattr(sqlite, "creates_for_owner", lambda path: False)
    write_during_the_query(monkeypatch, logged, INSERT)
    assert [count_rows(logged), count_rows(logged)] == [300, 301]


def test_the_owner_reads_again_after_a_checkpoint(logged, monkeypatch):
    write_during_the_query(monkeypatch, logged, INSERT, "pragma wal_checkpoint")
    assert count_rows(logged) == 301


def test_another_user_is_told_of_a_checkpoint(logged, monkeypatch):
    monkeypatch.setattr(sqlite, "creates_for_owner", lambda path: False)
    write_during_the_query(monkeypatch, logged, INSERT, "pragma wal_checkpoint")
    with pytest.raises(InputError, match="changed while it was being read"):
        count_rows(logged)

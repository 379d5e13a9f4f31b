import os

import pytest

from oddrows.runtime import machine

NEW = "0::/a/b", "/ {0} rw - cgroup2 cgroup2 rw"
OLD = "4:memory:/a/b\n3:cpu,cpuacct:/a/b", "/ {0} rw shared:1 - cgroup cgroup rw,memory,cpu,cpuacct"
CONTAINED = OLD[0], OLD[1].replace("/ ", "/a/b ")
OLD_LIMITS = {"memory.limit_in_bytes": 5000, "cpu.cfs_quota_us": 250, "cpu.cfs_period_us": 100}


@pytest.mark.parametrize(
    ("layout", "files"),
    [
        (NEW, {"a/b/memory.max": 5000, "a/b/cpu.max": "250 100", "other/memory.max": 1}),
        (NEW, {"a/b/memory.max": "max", "a/memory.max": 5000, "cpu.max": "300 100"}),
        (OLD, {f"a/{name}": one for name, one in OLD_LIMITS.items()} | {"cpu.cfs_quota_us": -1}),
        (CONTAINED, OLD_LIMITS),
    ],
)
def test_limits_come_from_the_own_control_group_and_its_ancestors(
    layout, files, tmp_path, monkeypatch
):
    files = files | {"cgroup": layout[0], "mountinfo": "1 2 0:3 " + layout[1].format(tmp_path)}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "_PROCESS", tmp_path)
    monkeypatch.setattr(machine, "_quotas", machine._quotas.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.usable_memory(), machine.usable_cores()) == (5000, 3)
    (tmp_path / "cgroup").unlink()
    assert (machine.usable_memory() > 1e8, machine.usable_cores()) == (True, 64)

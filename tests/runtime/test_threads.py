import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from oddrows import RDOS
from oddrows.runtime.threads import meanwhile, run_blocks, run_tasks, using_jobs
from tests.generate import clusters

pytestmark = pytest.mark.slow


def scores(seed):
    return RDOS(n_jobs=2).fit(clusters(20_000, 3, seed)).outlier_scores_.tolist()


def test_calling_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scores, range(4))) == [scores(seed) for seed in range(4)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_work():
    expected = scores(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(scores, [0]).get(120) == expected


@pytest.mark.usefixtures("ctrl_c_is_heard")
def test_ctrl_c_returns_at_once_and_starts_no_more_blocks():
    started, finished, release = [], threading.Event(), threading.Event()

    def work(first, last):
        started.append(first)
        signal.raise_signal(signal.SIGINT)
        release.wait(60)
        finished.set()

    with using_jobs(1), pytest.raises(KeyboardInterrupt):
        run_blocks(work, 3, 1)
    assert not finished.is_set()
    release.set()
    assert finished.wait(60)
    time.sleep(0.1)
    assert len(started) == 1


def test_a_failure_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_blocks(lambda first, last: 1 / (first - 7), 10, 1)


def test_a_kernel_is_compiled_again_when_a_helper_in_another_file_changes(tmp_path):
    helper = "from oddrows.runtime.jit import inline\n@inline\ndef answer(): return {}\n"
    (tmp_path / "user.py").write_text(
        "from oddrows.runtime.jit import kernel\nfrom helper import answer\n"
        "@kernel\ndef ask(): return answer()\nprint(ask(), len(ask.compiled.stats.cache_hits))\n"
    )
    outputs = []
    for value in (1, 1, 22):
        (tmp_path / "helper.py").write_text(helper.format(value))
        command = [sys.executable, "user.py"]
        outputs.append(subprocess.check_output(command, cwd=tmp_path, text=True).strip())
    assert outputs == ["1 0", "1 1", "22 0"]


def test_tasks_may_bring_more_tasks():
    done = []

    def work(number):
        done.append(number)
        return [2 * number, 2 * number + 1] if number < 64 else []

    run_tasks(work, [1], 3)
    assert sorted(done) == list(range(1, 128))


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_meanwhile_does_each_task_once(jobs):
    done = []
    with using_jobs(jobs), meanwhile(done.append, range(500)):
        pass
    assert sorted(done) == list(range(500))


def test_meanwhile_works_beside_its_body_and_passes_a_failure_on():
    started = threading.Event()

    def fail(_):
        started.set()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), using_jobs(2), meanwhile(fail, [0]):
        assert started.wait(60)


def test_meanwhile_drops_its_tasks_when_the_body_fails():
    done = []

    def slow(task):
        time.sleep(0.01)
        done.append(task)

    with pytest.raises(KeyboardInterrupt), using_jobs(2), meanwhile(slow, range(2000)):
        raise KeyboardInterrupt
    assert len(done) < 2000

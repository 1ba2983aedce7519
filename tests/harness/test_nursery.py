import os
import signal
import sys
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.workers.executor import TaskFailed, call, call_on
from clusterboard.harness.workers.local import LocalExecutor
from tests.processes import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
SCORING = Scoring(Component("none", None))


@pytest.mark.slow
def test_forked_workers_outlast_their_own_deaths_and_the_nurserys():
    with closing(LocalExecutor(1, SCORING)) as executor:

        def ask(function, *arguments, timeout=None):
            return executor.submit(call(function, *arguments).within(timeout, ())).result()

        nursery, first = psutil.Process(ask(os.getppid)), ask(os.getpid)
        assert nursery.ppid() == os.getpid()
        with pytest.raises(TaskFailed, match="exited with code 3"):
            ask(os._exit, 3)
        with pytest.raises(TaskFailed, match="no result within"):
            ask(time.sleep, 60, timeout=0.1)
        assert ask(os.getppid) == nursery.pid
        second = ask(os.getpid)
        assert second != first
        nursery.kill()
        assert ask(os.getpid) == second
        os.kill(second, signal.SIGKILL)
        other, last = ask(os.getppid), ask(os.getpid)
        assert other != nursery.pid
    until(lambda: not psutil.pid_exists(other) and not psutil.pid_exists(last), 5)


@pytest.mark.slow
def test_the_nursery_leaves_its_memory_to_a_heavy_table_and_still_serves():
    X = np.zeros((2000, 1000))
    table = Dataset("heavy", X, tuple(map(str, range(1000))), np.ones(1000), np.ones(2000, bool))
    with closing(LocalExecutor(1, SCORING)) as executor:
        nursery = psutil.Process(executor.submit(call(os.getppid)).result())
        loaded = nursery.memory_info().rss
        executor.submit(call_on(table, bool)).result()
        with pytest.raises(TaskFailed, match="exited with code 3"):
            executor.submit(call(os._exit, 3)).result()
        assert executor.submit(call(os.getppid)).result() == nursery.pid
        assert nursery.memory_info().rss < loaded / 4


def test_closing_does_not_wait_for_the_imports():
    before = psutil.Process().children()
    executor = LocalExecutor(2, SCORING)
    waiting = [executor.submit(call(os.getpid)) for _ in range(3)]
    executor.close()
    assert all(future.cancelled() or future.exception() for future in waiting)
    assert psutil.Process().children() == before

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from patchwood import compute
from patchwood.arrays import as_floats
from patchwood.compute import ComputePool, cores_at_hand


def test_lone_work_stays_on_its_thread_and_has_every_core_until_other_work_comes():
    release = threading.Event()
    with ComputePool(2) as pool:
        assert pool.run(lambda: (threading.current_thread(), cores_at_hand())) == (threading.current_thread(), 2)
        pool.submit(release.wait)
        beside_other_work = pool.run(cores_at_hand)
        release.set()
    assert beside_other_work == cores_at_hand() == 1


def test_callers_and_the_pool_s_threads_share_one_bound():
    running, counts = set(), []

    def work():
        running.add(threading.current_thread())
        time.sleep(0.002)
        counts.append(len(running))
        running.remove(threading.current_thread())

    with ComputePool(2) as pool, ThreadPoolExecutor(6) as callers:
        list(callers.map(lambda i: pool.run(work) if i % 2 else pool.submit(work).result(), range(60)))
    assert max(counts) == 2


def test_slow_work_can_be_given_up(pool, monkeypatch):
    monkeypatch.setattr(compute, "_PATIENCE_SECONDS", 0.001)
    release = threading.Event()

    def give_up():
        release.set()
        raise InterruptedError

    with pytest.raises(InterruptedError):
        list(pool.stream(release.wait, [5], give_up))


def test_every_finite_half_is_widened_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)]
    np.testing.assert_array_equal(as_floats(halves), halves.astype(np.float32), strict=True)

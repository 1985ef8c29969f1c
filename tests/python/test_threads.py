"""Threads that share a filter."""

import os
import signal
import sys
import threading
import typing
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bloomline import Filter, Kind
from support import Case


def together(*jobs):
    barrier = threading.Barrier(len(jobs))

    def run(job):
        barrier.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


class Threads(Case):
    def test_no_key_is_lost(self):
        keys = np.arange(120000)
        for kind in set(typing.get_args(Kind)) - {"static"}:
            shared = Filter(100 if kind == "scalable" else len(keys), 0.01, kind=kind)

            def add(own):
                for some in np.array_split(own, 20):
                    shared.add(some[1:])
                    shared.add(int(some[0]))
                    self.assertTrue(shared.contains(some).all() and int(some[0]) in shared)

            def read():
                for _ in range(20):
                    Filter.from_bytes(shared.to_bytes()).copy().estimate()

            together(read, *(lambda own=own: add(own) for own in np.split(keys, 3)))
            self.assertTrue(shared.contains(keys).all(), kind)

    def test_clearing_frees_no_stage_under_a_reader(self):
        shared, keys = Filter(10, kind="scalable"), np.arange(20000)

        def repeat(*calls):
            return lambda: [call() for _ in range(30) for call in calls]

        together(
            repeat(lambda: shared.add(keys), shared.clear),
            repeat(lambda: shared.contains(keys), lambda: 5 in shared, shared.to_bytes),
        )
        self.assertFalse(shared.contains(keys).any())

    def test_opposite_unions_do_not_deadlock(self):
        left, right = Filter(100000), Filter(100000)
        left.add(1)
        right.add(2)
        together(
            lambda: [left.__ior__(right) for _ in range(300)],
            lambda: [right.__ior__(left) for _ in range(300)],
        )
        self.assertTrue(2 in left and 1 in right)

    def test_a_fork_beside_busy_threads_gets_a_whole_filter(self):
        warnings.simplefilter("ignore", DeprecationWarning)  # of this very thing
        shared, keys, done = Filter(200000, 1e-9, kind="cuckoo"), np.arange(100000), []
        shared.add(-1)

        def repeat(*calls):
            while not done:
                [call(keys) for call in calls]

        def in_child():
            signal.alarm(100)
            shared.add([-2])
            return shared.contains([-1, -2]).all() and shared.contains(keys).sum() % len(keys) == 0

        def fork():
            try:
                for _ in range(10):
                    if (child := os.fork()) == 0:
                        try:
                            os._exit(not in_child())
                        finally:
                            os._exit(2)
                    self.assertEqual(os.waitpid(child, 0)[1], 0)
            finally:
                done.append(True)

        together(lambda: repeat(shared.add, shared.remove), lambda: repeat(shared.contains), fork)

    def test_a_batch_lets_other_threads_run(self):
        shared, keys = Filter(1000000, keys="int"), np.arange(1000000)
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)  # so only a call that lets go of the GIL lets another in
        go, ran = threading.Event(), []
        other = threading.Thread(target=lambda: ran.append(go.wait()))
        other.start()
        go.set()
        for _ in range(10000):
            shared.add(keys)
            if ran:
                break
        self.assertTrue(ran)
        other.join()

"""bloomline.dask, on a cluster of two worker processes on loopback."""

import logging
import os
import pathlib
import pickle
import signal
import unittest
import warnings

import numpy as np
from support import Case

import bloomline

try:
    import dask
    import dask.dataframe as dd
    import pandas as pd
    from distributed import Client, LocalCluster, WorkerPlugin

    from bloomline.dask import build, contains
except ImportError as missing:
    raise unittest.SkipTest(str(missing))

KINDS = ("blocked", "register", "static")


def ids(count):
    """With repeats, in the same partition and in others."""
    return pd.Series(np.random.default_rng(5).integers(0, 4 * count, count) * 2**40 + 1)


def in_one_process(column, capacity, fpr, kind, **options):
    if kind == "static":
        return bloomline.Filter.static(column, fpr, **options).to_bytes()
    made = bloomline.Filter(capacity, fpr, kind=kind, **options)
    made.add(column)
    return made.to_bytes()


class DiesOnce(WorkerPlugin):
    """The first worker to finish a task of this name kills itself."""

    name = "dies"

    def __init__(self, task, marker):
        self.task, self.marker = task, marker

    def transition(self, key, start, finish, **_):
        if start == "executing" and self.task in str(key):
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def maps_of(path):
    return pathlib.Path("/proc/self/maps").read_text().count(path)


class BuildCase(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "keys.bloom"

    def check_build(self, data, kind="blocked", fpr=0.01, partitions=3, slices=None, **options):
        with dask.config.set({"dataframe.convert-string": False}):
            column = dd.from_pandas(data, partitions, sort=False)
        build(column, self.path, len(data), fpr, kind, slices=slices, **options)
        expected = in_one_process(data, len(data), fpr, kind, **options)
        self.assertTrue(self.path.read_bytes() == expected, "the files differ")
        self.assertEqual(os.listdir(self.folder), [self.path.name])


class OnACluster(BuildCase):
    @classmethod
    def setUpClass(cls):
        # On a busy machine the cluster would give up on a killed worker while it restarts.
        patience = {"deploy.lost-worker-timeout": "10 minutes", "comm.timeouts.tcp": "10 minutes"}
        cls.enterClassContext(dask.config.set({f"distributed.{k}": v for k, v in patience.items()}))
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
        cls.client = cls.enterClassContext(Client(cls.enterClassContext(cluster)))

    def test_each_kind_gives_the_file_of_one_process(self):
        for kind, fpr in (*((kind, 0.01) for kind in KINDS), ("blocked", 1e-7), ("static", 1e-4)):
            with self.subTest(kind=kind, fpr=fpr):
                count = 600_000 if kind == "static" else 20_000  # for several shards
                self.check_build(ids(count), kind, fpr, partitions=3, seed=9)

    def test_a_killed_worker_costs_no_key(self):
        marker = self.folder / "killed"
        for kind, task in (("blocked", "transfer"), ("register", "_receive"), ("static", "_solve")):
            with self.subTest(task=task):
                self.client.wait_for_workers(2)
                self.client.register_plugin(DiesOnce(task, marker))
                data = ids(20_000)
                build(dd.from_pandas(data, 4), self.path, len(data), 0.01, kind)
                self.client.wait_for_workers(2)
                self.client.unregister_worker_plugin("dies")
                marker.unlink()
                self.assertTrue(self.path.read_bytes() == in_one_process(data, 20_000, 0.01, kind))
                self.assertEqual(os.listdir(self.folder), [self.path.name])

    def test_a_failed_build_leaves_what_was_there(self):
        bad = dd.from_pandas(pd.Series(["00ff"] * 99 + ["not hex"]), 4)
        with self.refused():
            build(bad, self.path, 100, keys="hex")
        self.assertEqual(os.listdir(self.folder), [])
        self.path.write_bytes(b"the old one")
        with self.refused():
            build(bad, self.path, 100, kind="static", keys="hex")
        self.assertEqual(os.listdir(self.folder), [self.path.name])
        self.assertEqual(self.path.read_bytes(), b"the old one")

    def test_a_frame_is_filtered_by_a_file_that_no_task_carries(self):
        known = bloomline.Filter(5_000_000, 0.001)
        known.add(np.arange(0, 1000, 7))
        known.save(self.path)
        data = pd.DataFrame({"id": np.arange(1000), "other": "x"}, np.arange(1000) // 3)
        frame = dd.from_pandas(data, 8)
        found = contains(frame["id"], self.path)
        self.assertLess(len(pickle.dumps(dict(found.optimize().dask))), 100_000)
        pd.testing.assert_series_equal(frame[found].compute()["id"], data["id"][::7])
        self.assertEqual(len(frame[~found]), 1000 - 143)
        self.assertEqual(max(self.client.run(maps_of, str(self.path)).values()), 1)

    def test_a_file_that_was_replaced_meanwhile_is_not_taken_for_the_old_one(self):
        build(dd.from_pandas(pd.Series([1, 2]), 1), self.path, 10)
        found = contains(dd.from_pandas(pd.Series([1, 2]), 2), self.path)
        build(dd.from_pandas(pd.Series([3]), 1), self.path, 10)
        with self.assertRaises(bloomline.MismatchError):
            found.compute()


class WithNoCluster(BuildCase):
    def test_every_type_of_key(self):
        times = pd.Series(pd.date_range("2020-01-01", periods=9, freq="h"))
        texts = pd.Series([None, None, None, "a", "", "É", "b", "a", None])
        for data, options in (
            (texts, {}),
            (texts.astype(object), {"keys": "nocase"}),
            (texts.astype("category"), {}),
            (pd.Series([b"\0\xff", b"", b"x"]), {}),
            (pd.Series([1, None, 2**62, -1], dtype="Int64"), {}),
            (pd.Series([np.nan, np.nan, 1.0, 2.0, 3.0, 4.0]), {}),
            (pd.Series([np.nan, np.nan, 1.0, 2.0, 3.0, 0.5]), {}),
            (times, {}),
            (times.dt.tz_localize("UTC"), {}),
            (pd.DataFrame({"n": range(9), "s": texts, "t": times}), {}),
            (pd.DataFrame({"n": range(9)}, index=list("abcdefghi")), {}),
            (pd.Series([], dtype="int64"), {}),
            (pd.Series([np.nan] * 3), {"keys": "int"}),
        ):
            for kind in KINDS:
                with self.subTest(data=data, kind=kind):
                    self.check_build(data, kind, **options)

    def test_any_number_of_partitions_and_slices(self):
        for partitions, slices in ((1, 1), (1, 8), (7, 1), (2, 20)):
            for kind in ("blocked", "static"):
                self.check_build(ids(1000), kind, partitions=partitions, slices=slices)

    def test_partitions_of_different_types_are_refused(self):
        parts = [pd.Series([1], dtype=object), pd.Series(["1"], dtype=object)]
        with dask.config.set({"dataframe.convert-string": False}), self.refused("int and text"):
            build(dd.from_map(lambda part: part, parts, meta=parts[0][:0]), self.path, 10)
        self.assertEqual(os.listdir(self.folder), [])

    def test_too_many_keys_give_a_warning_but_repeats_do_not(self):
        with self.assertWarns(bloomline.OverfillWarning):
            build(dd.from_pandas(ids(9000), 3), self.path, 3000)
        warnings.simplefilter("error", bloomline.OverfillWarning)
        build(dd.from_pandas(pd.Series(np.arange(9000) % 3000), 3), self.path, 3000)

    def test_refusals(self):
        column = dd.from_pandas(ids(10), 2)
        for arguments in (
            {"kind": "cuckoo"},
            {"fpr": 2},
            {"capacity": 10**18},
            {"slices": 0},
            {"path": self.folder},
            {"path": "s3://bucket/keys.bloom"},
        ):
            with self.subTest(**arguments), self.assertRaises(bloomline.ArgumentError):
                build(column, **{"path": self.path, "capacity": 10, **arguments})
        with self.assertRaises(FileNotFoundError):
            build(column, self.folder / "no" / "such", 10)
        with self.assertRaisesRegex(TypeError, "Dask series"):
            build(ids(10), self.path, 10)

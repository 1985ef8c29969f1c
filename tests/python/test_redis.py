"""The shared filter, on a server of the test's own."""

import copy
import os
import pickle
import shutil
import subprocess
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from unittest import mock

import numpy as np

import bloomline
from bloomline import RedisFilter
from support import EXACT, Case, filter_of


@unittest.skipUnless(shutil.which("redis-server"), "there is no redis-server")
class Redis(Case):
    def setUp(self):
        super().setUp()
        socket = self.folder / "socket"
        argv = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
        self.server = self.enterContext(
            subprocess.Popen(argv, cwd=self.folder, stdout=subprocess.PIPE)
        )
        self.addCleanup(self.server.kill)
        self.assertTrue(any(b"ready to accept" in line.lower() for line in self.server.stdout))
        self.url = f"unix://{socket}"
        self.shared = self.enterContext(RedisFilter(self.url, "ids", timeout=60))

    def test_keys_keep_their_type(self):
        self.assertTrue(self.shared.create(1000, EXACT, keys="int"))
        self.assertFalse(self.shared.create(1000, EXACT, keys="int"))
        self.shared.add(np.array([1, np.nan, 2]))
        other = pickle.loads(pickle.dumps(self.shared))
        self.check(other.contains([None, 2, 0.5, 3, 1]), "01001")
        self.check(other.test_and_add(np.array([3, 3, 1], np.int8)), "011")
        self.check(other.contains([None]), "0")
        self.assertIn(3, self.shared.pull())
        self.assertEqual((other.info.keys, other.estimate().keys), ("int", 3))
        with self.refused("'int'"):
            other.contains(["1"])

    def test_a_push_of_another_type_or_seed_is_followed(self):
        pusher = RedisFilter(self.url, "ids", timeout=60)
        for keys, seed in ((["a"], 0), (["b"], 1), ([(1, "a")], 1), ([5], 1)):
            pusher.push(filter_of(keys, seed=seed))
            self.check(self.shared.contains(keys), "1")
        pusher.push(filter_of(["5"], seed=1))
        with self.refused():
            5 in self.shared

    def test_threads_and_children(self):
        self.shared.create(10000, keys="int")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.shared.add, np.split(np.arange(4000), 40)))
        warnings.simplefilter("ignore", DeprecationWarning)  # of threads that other tests left
        if (child := os.fork()) == 0:
            try:
                self.shared.add(range(4000, 5000))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        self.assertTrue(self.shared.contains(range(5000)).all())

    def admin(self, *command):
        argv = ["redis-cli", "-s", self.folder / "socket", *command]
        subprocess.run(argv, check=True, capture_output=True)

    def test_a_pickle_holds_no_password(self):
        self.shared.create(10)
        self.admin("ACL", "SETUSER", "ada", "on", ">a secret@", "~*", "+@all")
        self.admin("CONFIG", "SET", "requirepass", "a secret@")
        for login, password in (
            (":a%20secret%40@", None),
            ("a secret@@", None),
            ("ada:a secret@@", None),
            ("ada@", "a secret@"),
            ("", "a secret@"),
        ):
            url = self.url.replace("://", f"://{login}")
            shared = RedisFilter(url, "ids", timeout=60, password=password)
            self.assertNotIn("a", copy.deepcopy(shared))
            pickled = pickle.dumps(shared)
            self.assertNotIn(b"secret", pickled)
            self.assertEqual(b"ada:" in pickled, "ada" in login)
            with self.assertRaisesRegex(bloomline.RedisError, "password"):
                "a" in pickle.loads(pickled)
            with mock.patch.dict(os.environ, BLOOMLINE_REDIS_PASSWORD="a secret@"):
                self.assertNotIn("a", pickle.loads(pickled))

    def test_a_replica_serves_only_if_asked(self):
        self.shared.create(10)
        self.admin("REPLICAOF", "127.0.0.1", "0")
        with self.assertRaisesRegex(bloomline.RedisError, "replica"):
            "a" in RedisFilter(self.url, "ids", timeout=60)
        self.assertNotIn("a", RedisFilter(self.url, "ids", timeout=60, allow_replica=True))

    def test_the_default_rate_and_the_warning_of_an_overfilled_filter(self):
        self.shared.create(20000, keys="int")
        warnings.simplefilter("error")
        self.assertFalse(self.shared.test_and_add(range(20000)).any())
        with self.assertWarnsRegex(bloomline.OverfillWarning, "capacity of 20000"):
            self.shared.add(range(40000))
        self.shared.add(range(60000))

    def test_a_scalable_filter_grows(self):
        self.shared.create(100, kind="scalable", keys="int")
        warnings.simplefilter("error")
        self.assertFalse(self.shared.test_and_add(range(20000)).any())
        self.assertEqual(self.shared.info.kind, "scalable")
        self.assertTrue(self.shared.pull().contains(range(20000)).all())

    def test_a_window_forgets(self):
        with self.assertRaisesRegex(bloomline.ArgumentError, "timedelta"):
            self.shared.create(100, window=60)
        self.shared.create(100, window=timedelta(days=1))
        brief = RedisFilter(self.url, "brief", timeout=60)
        brief.create(100, window=timedelta(milliseconds=300))
        self.shared.add("a")
        brief.add("a")
        time.sleep(0.6)
        self.assertNotIn("a", brief)
        self.assertIn("a", self.shared)
        self.assertIn("a", self.shared.pull())
        self.assertEqual(self.shared.info.window, 86_400_000)

    def test_every_client_refuses_other_columns(self):
        self.shared.create(100, keys="tuple")
        other = RedisFilter(self.url, "ids", timeout=60)
        self.check(other.contains([("a", 1)]), "0")
        self.shared.add([(1, "a")])
        for filter_ in (other, other.pull()):
            self.check(filter_.contains([(1, "a")]), "1")
            with self.refused("number, text"):
                filter_.contains([("a", 1)])
        self.shared.push(filter_of([("a", 1)]))
        with self.refused("text, number"):
            other.add([(1, "a")])
        self.shared.push(filter_of([datetime(2020, 1, 1, tzinfo=timezone.utc)]))
        with self.refused("zone"):
            other.contains([datetime(2020, 1, 1)])

    def test_a_file_is_pushed_by_its_path(self):
        path = self.folder / "ids.bloom"
        with self.assertRaises(FileNotFoundError):
            self.shared.push(path)
        filter_of([(1, "a")]).save(path)
        self.shared.push(path)
        self.assertEqual(self.shared.pull().to_bytes(), path.read_bytes())
        path.write_bytes(path.read_bytes()[:-1] + b"?")
        with self.assertRaises(bloomline.FormatError):
            self.shared.push(str(path))

    def test_a_fault_is_an_exception(self):
        self.shared.create(10)
        self.assertNotIn("a", self.shared)
        self.shared.drop()
        with self.assertRaises(bloomline.RedisError):
            "a" in self.shared
        with self.assertRaises(bloomline.RedisError):
            "a" in RedisFilter(self.url + "-absent", "ids", timeout=0.05)
        with self.assertRaises(bloomline.ArgumentError):
            RedisFilter("not a URL", "ids")

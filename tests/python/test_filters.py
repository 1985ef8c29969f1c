"""Kinds, files and errors."""

import copy
import datetime
import decimal
import doctest
import os
import pathlib
import pickle
import sys
import time
import typing
import uuid
import warnings

import numpy as np

import bloomline
from bloomline import Filter, _native, _parameters
from bloomline._arrays import array_of_one
from bloomline._keys import Action
from support import EXACT, Case, filter_of

MEMBERS, OTHERS = np.arange(20000), np.arange(20000, 120000)
LONG_AGO = 1_600_000_000_000


def built(kind):
    if kind == "static":
        return Filter.static(MEMBERS, 0.01)
    made = Filter(len(MEMBERS), 0.01, kind=kind, seed=5)
    made.add(MEMBERS)
    return made


class Kinds(Case):
    def test_the_annotations_name_what_the_library_has(self):
        self.assertEqual(list(typing.get_args(bloomline.Kind)), _parameters.KINDS)
        self.assertEqual(list(typing.get_args(bloomline.KeyType)), _parameters.KEY_TYPES[1:])
        self.assertEqual(doctest.testmod(bloomline).failed, 0)

    def test_every_kind_keeps_its_keys_through_every_copy(self):
        path = self.folder / "saved"
        for kind in typing.get_args(bloomline.Kind):
            made = built(kind)
            expected = made.contains(OTHERS)
            self.assertLess(expected.mean(), 0.0125, kind)
            self.assertAlmostEqual(made.estimate().keys / len(MEMBERS), 1, delta=0.05)
            made.save(path)
            self.assertEqual(path.read_bytes(), made.to_bytes())
            for same in (
                bloomline.load(path),
                bloomline.load(os.fsencode(path), mmap=True),
                Filter.from_bytes(bytearray(made.to_bytes())),
                pickle.loads(pickle.dumps(made)),
                copy.deepcopy(made),
            ):
                self.assertEqual(same.info, made.info)
                self.assertTrue(same.contains(MEMBERS.astype(np.float32)).all(), kind)
                self.assertTrue((same.contains(OTHERS) == expected).all(), kind)

    def test_a_static_filter_takes_any_column(self):
        words = Filter.static((str(n) if n % 2 else None for n in range(70000)), EXACT)
        self.check(words.contains(["1", "2", "69999"]), "101")
        self.assertIn("AB", Filter.static(["ab"], keys="hex"))
        self.assertNotIn(1, Filter.static([]))
        with self.assertRaises(bloomline.ReadOnlyError):
            words.add("2")
        with self.refused("row 1"):
            Filter.static(["ab", "x"], keys="hex")

    def test_test_and_add_and_remove(self):
        for kind in ("counting", "cuckoo"):
            seen = Filter(100, EXACT, kind=kind)
            self.check(seen.test_and_add([1, None, 2, 1, None]), "00010")
            self.check(seen.remove([1, 2, 2, None, 0.5]), "11000")
            self.assertIs(seen.remove(1), True)
            self.assertIs(seen.test_and_add(1), False)
        with self.assertRaises(bloomline.UnsupportedError):
            filter_of([1]).remove([1])
        with self.assertRaisesRegex(bloomline.FullError, r"row \d+"):
            Filter(100, kind="cuckoo").add(MEMBERS)

    def test_a_window_outlives_the_choice_of_a_type(self):
        recent = Filter(100, EXACT, kind="rotating", window=10)
        recent.advance(1000)
        recent.add([1])
        recent.advance(1009)
        self.assertIn(1, recent)
        recent.advance(1030)
        self.assertNotIn(1, recent)

    def test_union_and_intersection(self):
        left, right = filter_of([1, 2]), filter_of([2, 3])
        self.check((left | right).contains([1, 2, 3, 4]), "1110")
        self.check((left & right).contains([1, 2, 3, 4]), "0100")
        total = filter_of([])
        for part in (left, filter_of([]), right, total):
            total |= part
        self.check(total.contains([1, 2, 3, 4]), "1110")
        self.check(left.contains([1, 3]), "10")
        for other in (filter_of(["1"]), filter_of([1], seed=1), Filter(5, keys="int")):
            with self.assertRaises(bloomline.MismatchError):
                left.union(other)
        left.clear()
        self.assertNotIn(1, left)


class Fill(Case):
    def test_overfilling_warns_once(self):
        def one_by_one(made):
            return [made.add(key) for key in range(3000)]

        def merge(made):
            for start in range(0, 3000, 1000):
                made |= filter_of(np.arange(start, start + 1000))

        def save_after_repeats(made):
            for keys in [range(1000)] * 20 + [range(1000, 1500)]:
                made.add(keys)
            made.save(self.folder / "saved")

        for fill in (one_by_one, merge, save_after_repeats, lambda f: f.test_and_add(MEMBERS)):
            with warnings.catch_warnings(record=True, action="always") as heard:
                fill(Filter.from_bytes(Filter(1000, EXACT).to_bytes()))
            self.assertEqual([found.category for found in heard], [bloomline.OverfillWarning])
            self.assertEqual(heard[0].filename, __file__)

    def test_repeats_and_kinds_that_make_room_do_not_warn(self):
        filter_of(np.tile(np.arange(1000), 50))
        for kind in ("scalable", "rotating"):
            self.assertIn(19999, filter_of(MEMBERS, kind=kind))

    def test_a_warning_raised_as_an_error_loses_no_key(self):
        made = Filter(60000, EXACT)
        with self.assertRaises(bloomline.OverfillWarning):
            made.add(range(140000))
        self.assertTrue(made.contains(np.arange(140000)).all())

    def test_its_size_is_that_of_its_bits(self):
        made = Filter(100000)
        self.assertAlmostEqual(sys.getsizeof(made), made.info.nbytes, delta=1000)


class Clocks(Case):
    def saved(self, clock, now, window=3600000):
        """A file as it is written with no record of its clock, or with one."""
        handle = _native.create(100, EXACT, _parameters.options("rotating", 0, 0, window))
        _native.advance(handle, now)
        _native.apply(handle, Action.ADD, array_of_one("old"))
        if clock:
            _native.set_clock(handle, _parameters.clock_number(clock))
        _native.save(handle, os.fsencode(self.folder / "saved"))
        return self.folder / "saved"

    def test_a_timedelta_follows_the_system(self):
        recent = Filter(100, EXACT, kind="rotating", window=datetime.timedelta(milliseconds=20))
        self.assertEqual((recent.info.clock, recent.info.window), ("system", 20))
        for look_up in (recent.__contains__, lambda key: recent.contains([key])[0]):
            recent.add("a")
            time.sleep(0.05)
            self.assertFalse(look_up("a"))

    def test_a_file_of_the_system_catches_up(self):
        for mmap in (True, False):
            loaded = bloomline.load(self.saved("system", LONG_AGO), mmap=mmap)
            self.assertNotIn("old", loaded)
        loaded = bloomline.load(self.saved("system", LONG_AGO))
        loaded.add("new")
        loaded.advance(int(time.time() * 1000))
        self.assertIn("new", loaded)

    def test_your_own_clock_stands_still(self):
        self.assertEqual(Filter(1, kind="rotating", window=5).info.clock, "own")
        loaded = bloomline.load(self.saved("own", LONG_AGO))
        self.check(loaded.test_and_add(["old", "new"]), "10")
        with self.assertRaises(bloomline.MismatchError):
            bloomline.load(self.saved("own", LONG_AGO), clock="system")

    def test_a_file_that_does_not_say(self):
        path = self.saved(None, LONG_AGO)
        loaded = bloomline.load(path)
        self.assertIn("old", loaded)
        for call in (loaded.add, loaded.test_and_add):
            with self.assertRaisesRegex(bloomline.ArgumentError, "whose clock"):
                call("new")
        loaded.advance(LONG_AGO)
        self.check(loaded.test_and_add(["old", "new"]), "10")
        self.check(bloomline.load(path, clock="own").test_and_add(["old"]), "1")
        self.check(bloomline.load(path, clock="system").test_and_add(["old"]), "0")
        self.check(bloomline.load(self.saved(None, 5000)).test_and_add(["old"]), "1")
        present = self.saved(None, int(time.time() * 1000), 10**11)
        added_to, advanced = bloomline.load(present), bloomline.load(present)
        added_to.add("new")
        self.assertEqual(added_to.info.clock, "system")
        advanced.advance(int(time.time() * 1000))  # which only a program with its own clock does
        advanced.add("new")
        self.assertIsNone(advanced.info.clock)


class Pickles(Case):
    def test_a_mapped_filter_is_a_reference_while_its_file_holds_it(self):
        path = self.folder / "saved"
        filter_of(np.array([5]).view("V8")).save(path)
        mapped = bloomline.load(path, mmap=True, keys="int")
        used, unused = pickle.dumps(mapped), pickle.dumps(bloomline.load(path, mmap=True))
        self.assertLess(len(used), 1000)
        self.assertLess(sys.getsizeof(mapped), 1000)
        self.assertIn(5, pickle.loads(pickle.dumps(pickle.loads(used))))
        filter_of([6]).save(path)
        with self.assertRaisesRegex(bloomline.MismatchError, "no longer holds"):
            pickle.loads(unused)
        self.check(pickle.loads(pickle.dumps(mapped)).contains([5, 6]), "10")
        path.unlink()
        self.check(pickle.loads(pickle.dumps(mapped)).contains([5, 6]), "10")


class Errors(Case):
    def test_parameters(self):
        for capacity, fpr in ((-1, 0.1), (2**64, 0.1), (1.5, 0.1), (1, 0), (1, 1), (1, np.nan)):
            with self.assertRaises(bloomline.ArgumentError):
                Filter(capacity, fpr)
        for options in ({"kind": "static"}, {"kind": "x"}, {"keys": "x"}, {"window": 1}):
            with self.assertRaises(bloomline.ArgumentError):
                Filter(1, **options)
        with self.assertRaises((bloomline.ArgumentError, MemoryError)):
            Filter(10**18)
        self.assertEqual(Filter(1e3).info.capacity, Filter(np.int16(1000)).info.capacity)

    def test_files(self):
        path = self.folder / "saved"
        with self.assertRaises(FileNotFoundError):
            bloomline.load(path)
        with self.assertRaises(FileNotFoundError):
            Filter(1).save(path / "below")
        saved = filter_of([1]).to_bytes()
        for damaged in (b"", saved[:-1], saved[:200] + b"\xff" + saved[201:]):
            path.write_bytes(damaged)
            with self.assertRaisesRegex(bloomline.FormatError, "saved"):
                bloomline.load(path)
        path.write_bytes(saved)
        with self.assertRaises(bloomline.ReadOnlyError):
            bloomline.load(path, mmap=True).add(2)


class Released(Case):
    def test_the_stored_times_and_tuples(self):
        golden = pathlib.Path(os.environ["GOLDEN"])
        days = np.arange(100).astype("M8[D]")
        rows = [(n - 50, str(n), day, n / 4) for n, day in enumerate(days)]
        self.assertTrue(bloomline.load(golden / "filter-v2-time.blf").contains(days).all())
        self.assertTrue(bloomline.load(golden / "filter-v2-tuple.blf").contains(rows).all())

    def test_the_stored_uuids_decimals_and_columns(self):
        ids = [uuid.UUID(int=n * 3**70) for n in range(100)]
        amounts = [decimal.Decimal(f"{-n * 7**(n % 40)}e{n % 9 - 6}") for n in range(100)]
        times = [datetime.datetime.fromtimestamp(n, datetime.UTC) for n in range(100)]
        for name, keys in (("uuid", ids), ("columns", list(zip(ids, amounts, times)))):
            stored = bloomline.load(pathlib.Path(os.environ["GOLDEN"]) / f"filter-v3-{name}.blf")
            self.assertTrue(stored.contains(keys).all())
        self.assertEqual(stored.info.columns, ("uuid", "number", "zoned time"))

    def test_with_no_record_of_columns_any_are_taken(self):
        times = bloomline.load(pathlib.Path(os.environ["GOLDEN"]) / "filter-v2-time.blf")
        naive = datetime.datetime(1970, 1, 2)
        times.add(naive)
        self.check(times.contains([naive, naive.replace(tzinfo=datetime.UTC)]), "11")
        self.assertEqual(times.info.columns, ())

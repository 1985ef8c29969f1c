"""A key is found in whatever form it is given, or the call raises."""

import array
import datetime
import enum
import os
import pickle
import random
import sys
import uuid
from decimal import Decimal

import numpy as np

import bloomline
from support import EXACT, Case, filter_of


def reloaded(made):
    return bloomline.Filter.from_bytes(made.to_bytes())


class Numbers(Case):
    def test_every_width_and_byte_order(self):
        codes = [order + code for order in "<>" for code in "i1 i2 i4 i8 f2 f4 f8".split()]
        for added in codes:
            ids = filter_of(np.array([-3, 0, 100], added))
            self.assertEqual(ids.info.keys, "int")
            for asked in [*codes, "O", np.longdouble]:
                self.check(ids.contains(np.array([-3, 0, 100, 1], asked)), "1110")
            for asked in "u1 u2 u4 u8 >u8".split():
                self.check(ids.contains(np.array([253, 0, 100], asked)), "011")

    def test_strides_alignment_and_masks(self):
        ids = filter_of(np.arange(0, 20, 2))
        self.check(ids.contains(np.arange(7)[::-3]), "101")
        self.check(ids.contains(np.arange(6).reshape(2, 3)[:, 0]), "10")
        self.check(ids.contains(np.broadcast_to(2, 3)), "111")
        self.check(ids.contains(np.frombuffer(b"x" + np.arange(3).tobytes(), int, offset=1)), "101")
        self.check(ids.contains(np.ma.array([2, 4, 5], mask=[1, 0, 0])), "010")
        self.check(ids.contains(np.array([False, True])), "10")
        with self.refused("one dimension"):
            ids.contains(np.zeros((2, 2), int))

    def test_containers_and_single_keys(self):
        ids = filter_of(range(5))
        for column in ([4, 5], (4, 5), {4: 0, 5: 0}.keys(), iter([4, 5]), array.array("h", [4, 5])):
            self.check(ids.contains(column), "10")
        self.check(ids.contains(memoryview(array.array("i", [4, 5]))), "10")
        four = enum.IntEnum("Number", {"FOUR": 4}).FOUR
        for key in (4, 4.0, -0.0, True, four, np.int8(4), np.float32(4), Decimal("4.0")):
            self.assertIn(key, ids)
            self.assertIs(ids.contains(key), True)
            self.check(ids.contains([key, None, 5]), "100")
        self.assertIn(np.array(4), ids)
        for key in (5, 3.5, None, float("nan"), float("inf"), np.ma.masked):
            self.assertNotIn(key, ids)
        with self.refused("one key"):
            [4] in ids

    def test_lists_are_never_rounded(self):
        odd = 2**60 + 1
        ids = filter_of([odd, None, 3.0, float("nan")])
        ids.add([2**63 + 1, -5])
        self.check(ids.contains(np.array([odd, odd - 1, 3, -5, 0])), "10110")
        self.check(ids.contains(np.array([2**63 + 1, 2**63], np.uint64)), "10")
        self.assertIn(2**63 + 1, ids)
        for keys in ([2**64], [-(2**63) - 1], [odd, 0.5]):
            with self.refused():
                ids.contains(keys)

    def test_a_float_that_may_be_rounded_warns(self):
        ids = filter_of([2**60])
        with self.assertWarns(bloomline.PrecisionWarning) as caught:
            self.check(ids.contains(np.array([2**60, np.nan])), "10")
        self.assertEqual(caught.filename, __file__)

    def test_fractions(self):
        floats = filter_of(np.array([0.5, -0.0, 7, np.nan]))
        self.assertEqual(floats.info.keys, "float")
        self.check(floats.contains([0.5, 0, 7, float("nan"), 0.25]), "11100")
        with self.refused("row 70000: .* whole"):
            bloomline.Filter(100000, keys="int").add([*range(70000), 0.5])

    def test_the_whole_first_column_decides(self):
        for late in (0.5, Decimal("0.5"), 2**70 + 1):
            keys = [*range(70000), late]
            made = bloomline.Filter(100000, EXACT)
            made.add(iter(keys))
            for known in (made, bloomline.Filter.static(iter(keys), EXACT)):
                self.assertEqual(known.info.keys, "float")
                self.check(known.contains([69999, late, 70000]), "110")
        self.assertIn("a", filter_of([None] * 70000 + ["a"]))
        with self.refused("whole"):
            filter_of([1]).add(0.5)


class Texts(Case):
    def test_every_form_of_string(self):
        words = ["", "a", "twelve bytes", "a\0b", "well over twelve bytes"]
        forms = [
            lambda texts: texts,
            lambda texts: [text.encode() for text in texts],
            lambda texts: [bytearray(text.encode()) for text in texts],
            np.array,
            lambda texts: list(np.array(texts)),
            lambda texts: np.array(texts, ">U40"),
            lambda texts: np.array(texts, object),
            lambda texts: np.array([text.encode() for text in texts]).repeat(2)[::2],
        ]
        if hasattr(np, "dtypes") and hasattr(np.dtypes, "StringDType"):
            forms.append(lambda texts: np.array(texts, np.dtypes.StringDType()))
        for texts in (words, [*words, "żółw 🐢"]):
            for added in forms:
                known = filter_of(added(texts))
                for asked in forms:
                    self.check(known.contains(asked([*texts, "A"])), "1" * len(texts) + "0")
                self.assertTrue(all(text in known and text.encode() in known for text in texts))

    def test_numpy_may_not_drop_the_end_of_a_digest(self):
        for digest in (bytes(range(1, 16)) + b"\0", b"\xf3\xa9 no controls\0\0"):
            digests = np.array([digest], "S16")
            for column in (digests, np.rec.fromarrays([digests, [1]])):
                with self.refused("V16"):
                    filter_of(column)
            self.assertIn(digest, filter_of(digests.view("V16")))
        for keys in ([b"\1\0\xff", b"\0\0\2"], ["né".encode("latin-1"), b"longer"]):
            self.check(filter_of(np.array(keys)).contains(keys), "11")

    def test_nulls_are_not_the_empty_string(self):
        self.check(filter_of([""]).contains(["", None, float("nan")]), "100")
        self.check(filter_of(["a", None, np.nan]).contains(["", "None", "nan", "a"]), "0001")
        self.check(filter_of(["a"]).contains(np.ma.array(["a", "a"], mask=[0, 1])), "10")

    def test_a_string_is_one_key(self):
        known = filter_of("abc")
        self.check(known.contains(["abc", "a"]), "10")
        with self.assertRaises(UnicodeError):
            "\ud800" in known

    def test_hex_and_nocase(self):
        hashes = filter_of(["DEADBEEF", "3100"], keys="hex")
        self.check(hashes.contains(np.array([b"deadbeef", b"00"])), "10")
        self.check(hashes.contains([b"\xde\xad\xbe\xef", b"1"]), "10")
        self.check(hashes.contains(np.frombuffer(b"1\0" b"11", "V2")), "10")
        with self.refused("row 1: .* hex"):
            hashes.contains(["00", "0x00"])
        with self.refused("give digits as strings"):
            b"deadbeef" in hashes
        self.assertIn("wORD", filter_of(["Word"], keys="nocase"))


class Times(Case):
    def test_every_unit(self):
        days = np.array(["1969-12-01", "2024-03-01", "NaT"], "M8[D]")
        times = filter_of(days)
        for unit in "M D h m s 10s ms us ns".split():
            self.check(times.contains(days.astype(f">M8[{unit}]")), "110")
            self.check(times.contains(list(days.astype(f"M8[{unit}]"))), "110")
        self.check(times.contains(days + np.timedelta64(1, "ns")), "000")

    def test_zones(self):
        zone = datetime.timezone(datetime.timedelta(hours=2))
        zoned, naive = datetime.datetime(2024, 3, 1, 2, tzinfo=zone), datetime.datetime(2024, 3, 1)
        days = reloaded(filter_of([datetime.date.max, naive]))
        self.check(days.contains(np.array(["9999-12-31", "2024-03-01"], "M8[us]")), "11")
        self.assertIn(naive.date(), days)
        instants = reloaded(filter_of([zoned]))
        self.assertEqual(instants.info.columns, ("zoned time",))
        self.assertIn(naive.replace(tzinfo=datetime.UTC), instants)
        self.assertNotIn(zoned.replace(tzinfo=datetime.UTC), instants)
        for known, keys in ((days, zoned), (instants, naive), (instants, [zoned, None, naive])):
            for call in (known.add, known.contains):
                with self.refused("zoned time"):
                    call(keys)
        with self.refused("zoned time"):
            days | instants


class Decimals(Case):
    def test_they_are_one_key_exactly_if_they_are_equal(self):
        seed = int(os.environ.get("BLOOMLINE_TEST_SEED", 1))
        print(f"BLOOMLINE_TEST_SEED={seed}")
        pick = random.Random(seed).randrange
        parts = {(pick(2), pick(1, 10 ** pick(1, 40)) * 10 + 1, pick(-45, 9)) for _ in range(500)}

        def spelt(zeros, plus=0):
            return [
                Decimal(f"{'+-'[sign]}{(digits + plus) * 10**zeros}e{exponent - zeros}")
                for sign, digits, exponent in parts
            ]

        known = bloomline.Filter(1000, 1e-12)
        known.add(spelt(0))
        self.assertTrue(known.contains(spelt(7)).all())
        self.assertEqual(known.contains(spelt(3, 1)).sum(), 0)
        short = [float(number) for number in spelt(0) if len(number.as_tuple().digits) <= 15]
        self.assertTrue(known.contains([n for n in short if not 2**53 <= abs(n) <= 2**64]).all())

    def test_floats_and_long_integers(self):
        known = filter_of([Decimal("0.10"), None, 0.3, Decimal("-inf"), 2**100 + 1, 5])
        self.check(known.contains([0.1, Decimal(0.3), Decimal("0.3"), -np.inf, 5.0]), "11111")
        self.check(known.contains([Decimal(2**100 + 1), 2**100, Decimal("NaN")]), "100")
        self.check(filter_of([7]).contains([Decimal("7.00"), Decimal("7.01")]), "10")
        self.assertNotIn(Decimal("1e999999999"), known)
        with self.refused("76 digits"):
            known.add(10**80 + 1)


class Uuids(Case):
    ID, OTHER = uuid.UUID(int=2**127 // 7), uuid.UUID(int=5)

    def test_every_spelling(self):
        known = reloaded(filter_of([self.ID, None]))
        self.assertEqual(known.info.keys, "uuid")
        for spell in (lambda u: u, str, lambda u: u.hex.upper(), lambda u: u.bytes):
            self.check(known.contains([spell(self.ID), spell(self.OTHER), None]), "100")
            self.assertIn(spell(self.ID), known)
        with self.refused("row 1: .*UUID"):
            known.contains([self.ID, "sixteen letters!"])

    def test_plain_strings_and_bytes_are_found(self):
        for spelt in (str(self.ID), self.ID.bytes):
            self.check(filter_of([spelt]).contains([self.ID, self.OTHER]), "10")
            self.check(filter_of([spelt]).test_and_add([self.ID, self.OTHER]), "10")
            self.assertIn((1, self.ID), filter_of([(1, spelt)]))
            self.assertIn((1, spelt), filter_of([(1, self.ID)]))


class Tuples(Case):
    def test_tuples_and_records_agree(self):
        pairs = filter_of([(1, "ab"), (2, None), None])
        records = np.array([(1, "ab"), (2, ""), (1, "a")], [("id", ">f4"), ("name", "U3")])
        self.check(pairs.contains(records), "100")
        self.assertIn(records[0], pairs)
        pairs.add((3, "c"))
        self.assertIn((3.0, b"c"), pairs)
        self.assertIs(pairs.contains((2, None)), False)

    def test_other_columns_are_refused(self):
        pairs = reloaded(filter_of([(1, None), (1, "ab")]))
        for keys in ([("ab", 1)], [(1, "ab", 2)]):
            with self.refused(r"filter's have \(number, text\)"):
                pairs.contains(keys)
        with self.refused("filter's have"):
            ("ab", 1) in reloaded(bloomline.Filter.static([(1, "ab")]))
        with self.refused("one length"):
            pairs.contains([(1, "a"), (1,)])


class Register(Case):
    """It has a hash of its own, which every way in must use."""

    def test_every_form_of_column(self):
        numbers = np.arange(2000)
        texts = [f"{n:0{n % 60}}" for n in numbers.tolist()]
        ids = [uuid.UUID(int=n) for n in numbers.tolist()]
        days = numbers.astype("M8[D]")
        for keys, *forms in (
            ("int", numbers, numbers.astype("u2"), numbers * 1.0, [*map(Decimal, range(2000))]),
            ("float", numbers, numbers.astype("f4"), list(range(2000))),
            ("float", numbers / 100, [Decimal(n) / 100 for n in range(2000)]),
            (None, texts, np.array(texts)),
            ("nocase", [f"a{text}" for text in texts], np.array([f"A{text}" for text in texts])),
            ("hex", [found.hex for found in ids], ids, np.array([u.bytes for u in ids], "V16")),
            ("uuid", ids, [found.bytes for found in ids]),
            ("time", days, days.astype("M8[ns]"), days.tolist()),
            ("tuple", list(zip(texts, days)), np.rec.fromarrays([texts, days])),
        ):
            for added in forms:
                known = bloomline.Filter(1000, 0.01, kind="register", keys=keys, seed=3)
                known.add(added[:999])
                self.assertFalse(known.test_and_add([None])[0])
                known.add(added[999])
                for asked in forms:
                    found = known.contains(asked)
                    self.assertTrue(found[:1000].all() and found[1000:].sum() < 30, keys)
                    self.assertEqual([key in known for key in asked[980:1020]], [*found[980:1020]])

    def test_a_wasteful_rate_names_the_better_kind(self):
        with self.assertRaisesRegex(bloomline.ArgumentError, "blocked"):
            bloomline.Filter(1000, 1e-6, kind="register")


class SingleKeys(Case):
    def test_one_key_acts_as_a_column_of_one(self):
        day = datetime.date(1969, 3, 1)
        noon = datetime.datetime(1969, 3, 1, 12, 0, 0, 7)
        zone = datetime.timezone(datetime.timedelta(hours=-2, microseconds=3))
        values = [5, -5, 2**63, True, np.uint8(5), 0.5, 3.0, "é", np.str_("a"), b"\xff", day, noon]
        values += [noon.replace(tzinfo=zone), uuid.UUID(int=7), Decimal("0.1")]
        values += [np.datetime64(noon, unit) for unit in "M D h s ms us ns 10s".split()]
        cases = [(key, None) for key in values] + [((key, "b"), "tuple") for key in values]
        for key, keys in [*cases, ("aB12", "hex"), (b"\xab\x12", "hex"), ("Ab", "nocase")]:
            single, whole = (filter_of([key], kind="counting", keys=keys) for _ in range(2))
            single.add(key)
            self.assertIs(single.test_and_add(key), True)
            whole.add([key, key])
            self.assertEqual(single.to_bytes(), whole.to_bytes(), key)
            self.assertIn(key, single)
            self.assertEqual([single.remove(key) for _ in range(4)], [True, True, True, False])
            self.assertNotIn(key, single)
            self.assertIs(single.test_and_add(key), False)

    def test_none_keeps_its_references(self):
        """Built by a Python in which None is immortal, the extension must still count them."""
        known = filter_of([1])
        before = sys.getrefcount(None)
        for _ in range(20000):
            known.contains(None)
        self.assertGreater(sys.getrefcount(None), before - 1000)


class Types(Case):
    COLUMNS = [["12"], [12], [datetime.date(1970, 1, 12)], [(1, 2)]]

    def test_a_column_of_another_type_is_an_error(self):
        for added in self.COLUMNS:
            known = filter_of(added)
            known.save(self.folder / "saved")
            for each in (known, bloomline.load(self.folder / "saved")):
                self.check(each.contains(added), "1")
                for other in (column for column in self.COLUMNS if column is not added):
                    for call in (each.add, each.contains, lambda keys: keys[0] in each):
                        with self.refused():
                            call(other)

    def test_columns_with_no_keys_suit_any_filter_and_decide_nothing(self):
        for added in self.COLUMNS:
            known = bloomline.Filter(10, EXACT)
            self.check(known.contains(added), "0")
            for column in ([], np.array([]), [None], np.array([np.nan])):
                known.add(column)
            known = pickle.loads(pickle.dumps(known))
            known.add(added)
            for column in ([], np.array([]), [None], np.array([np.nan])):
                self.check(known.contains(column), "0" * len(column))

    def test_other_things_are_not_keys(self):
        for keys in ([1, "a"], [[1]], [object()], [1j], np.ones(1, "m8[ns]"), np.ones(1, "M8[ps]")):
            with self.refused():
                bloomline.Filter(10).add(keys)

    def test_an_untyped_file_of_integers_can_be_declared(self):
        filter_of(np.array([5], np.uint64).view("V8")).save(self.folder / "untyped")
        with self.refused("keys='int'"):
            5 in bloomline.load(self.folder / "untyped")
        self.assertIn(5.0, bloomline.load(self.folder / "untyped", keys="int", mmap=True))
        filter_of([5]).save(self.folder / "typed")
        with self.refused("'int', not 'hex'"):
            bloomline.load(self.folder / "typed", keys="hex")

"""row_groups, against DuckDB and against what the files hold."""

import base64
import datetime
import decimal
import io
import itertools
import os
import pathlib
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption

import bloomline
from bloomline.parquet import row_groups
from support import Case

START = datetime.datetime(2024, 1, 1)


def duckdb_groups(path, column, key):
    query = "select row_group_id from parquet_bloom_probe(?, ?, ?) where not bloom_filter_excludes"
    return sorted(row[0] for row in duckdb.execute(query, [str(path), column, key]).fetchall())


class RowGroups(Case):
    def write(self, values, rows=1, fpp=1e-6, name="file.parquet", **options):
        path = self.folder / name
        filters = fpp and {"key": {"ndv": max(rows, 100), "fpp": fpp}}
        table = pa.table({"other": np.zeros(len(values)), "key": values})
        pq.write_table(table, path, row_group_size=rows, bloom_filter_options=filters, **options)
        return path

    def test_it_agrees_with_duckdb_on_false_positives_too(self):
        for convert, arrow_type in (
            (int, pa.int32()),
            (int, pa.int64()),
            (str, pa.string()),
            (lambda n: n / 4, pa.float32()),
            (lambda n: n / 3, pa.float64()),
        ):
            path = self.write(pa.array(map(convert, range(4000)), arrow_type), 400, 0.3)
            keys = [convert(n) for n in range(3990, 4030)]
            expected = [duckdb_groups(path, "key", key) for key in keys]
            self.assertEqual([row_groups(path, "key", [key]) for key in keys], expected)
            self.assertEqual(row_groups(path, "key", keys), sorted(set().union(*expected)))

    def test_a_file_that_duckdb_wrote(self):
        path = self.folder / "duckdb.parquet"
        duckdb.sql(
            "copy (select range // 100 as id, (range // 100)::varchar as name from range(10240)) "
            f"to '{path}' (row_group_size 2048)"
        )
        for column, key in (("id", 50), ("id", 500), ("name", "50"), ("name", "x")):
            self.assertEqual(row_groups(path, column, [key]), duckdb_groups(path, column, key))
        self.assertIn(2, row_groups(path, "id", 50))

    def test_each_type_finds_its_own_values(self):
        times = [START + datetime.timedelta(days=days) for days in (-30000, 0, 1)]
        cents = [decimal.Decimal(text) for text in ("-1.25", "0.10", "7.00")]
        columns = [
            *(pa.array([-128, 0, 127], f"int{bits}") for bits in (8, 16, 32, 64)),
            *(pa.array([0, 1, 2**bits - 1], f"uint{bits}") for bits in (8, 16, 32, 64)),
            *(pa.array(times, pa.timestamp(unit)) for unit in ("s", "ms", "us", "ns")),
            *(pa.array(cents, pa.decimal128(digits, 2)) for digits in (5, 15, 30)),
            pa.array(times, pa.timestamp("us", "Asia/Tokyo")),
            pa.array([-0.5, 0.1, np.inf], pa.float32()),
            pa.array([time.date() for time in times]),
            pa.array([b"ab", b"a\0", b"\0\0"], pa.binary(2)),
            pa.array(["", "żółw", "well over twelve bytes"]).dictionary_encode(),
            pa.array([uuid.UUID(int=n).bytes for n in (1, 2**127, 5)], pa.uuid()),
        ]
        for column in columns:
            for as_integer, fpp in itertools.product((False, True), (1e-6, None)):
                path = self.write(column, 1, fpp, store_decimal_as_integer=as_integer)
                for row, value in enumerate(column.to_pylist()):
                    for keys in (column[row:][:1], [value, None], value):
                        self.assertEqual(row_groups(path, "key", keys), [row], column.type)

    def test_keys_count_by_value(self):
        path = self.write(pa.array([-1, 5, 0], pa.int32()))
        for keys in (
            [5, None, 2**32 - 1, 2**40],
            np.array([5, 0.5, np.nan, 2.0**32]),
            np.array([5, 2**64 - 1], ">u8"),
            pd.Series([5, None], dtype="Int8"),
            pl.Series([5, None]),
            pa.chunked_array([[6], [5]]),
            duckdb.sql("select 5::hugeint"),
        ):
            self.assertEqual(row_groups(path, "key", keys), [1])
        self.assertEqual(row_groups(path, "key", []), [])
        with self.refused("holds numbers"):
            row_groups(path, "key", ["5"])

        path = self.write(["5", "well over twelve bytes", ""])
        words = ["well over twelve bytes", None]
        for keys in (np.array(words[:1]), pl.Series(words), pl.Series(words, dtype=pl.Categorical)):
            self.assertEqual(row_groups(path, "key", keys), [1])
        with self.refused("holds strings"):
            row_groups(path, "key", [5])

        path = self.write(pa.array([START, START.replace(second=1)], pa.timestamp("ms")))
        self.assertEqual(row_groups(path, "key", [START.date(), datetime.date.max]), [0])
        self.assertEqual(row_groups(path, "key", np.array([START], "M8[ns]") + [1, 10**9]), [1])

    def test_zeros_and_nan(self):
        path = self.write([0.0, -0.0, np.nan, 2.0])
        self.assertEqual(row_groups(path, "key", [0]), [0, 1])
        self.assertEqual(row_groups(path, "key", [2, None]), [3])
        self.assertEqual(row_groups(path, "key", pl.DataFrame({"key": [2, None]})), [3])
        objects = pd.Series([5, np.nan], dtype=object)
        for keys in (np.nan, iter([np.nan]), {5, np.nan}, np.array([np.nan]), objects.to_frame()):
            self.assertIn(2, row_groups(path, "key", keys))

    def test_floats_that_may_have_been_rounded(self):
        odd = 1234567890123456789
        path = self.write([odd, 5])
        with self.assertWarns(bloomline.PrecisionWarning):
            self.assertEqual(row_groups(path, "key", pd.Series([odd, None])), [0, 1])
        self.assertEqual(row_groups(self.write([0.1, 0.5]), "key", np.float32(0.1)), [0, 1])
        self.assertEqual(row_groups(self.write([0.1, 0.5]), "key", np.float32(0.5)), [1])
        cents = [decimal.Decimal("0.10"), decimal.Decimal("1234567.89")]
        path = self.write(pa.array(cents, pa.decimal128(9, 2)))
        for keys, groups in (
            (np.array([0.1], "f4"), [0]),
            ([1234567.89, 0.101, np.nan], [1]),
            (np.array([1234567.89], "f4"), [0, 1]),
        ):
            self.assertEqual(row_groups(path, "key", keys), groups)

    def test_digests_and_uuids(self):
        found = uuid.UUID(bytes=bytes(range(200, 215)) + b"\0")
        stored, texts = [bytes(16), found.bytes], [str(uuid.UUID(int=0)), str(found)]
        spellings = (found, str(found), found.bytes, duckdb.sql(f"select '{found}'::uuid"))
        for column in (pa.array(stored, pa.binary(16)), pa.array(stored, pa.uuid()), stored, texts):
            path = self.write(column)
            for keys in spellings:
                self.assertEqual(row_groups(path, "key", keys), [1])
            with self.refused("V16"):
                row_groups(path, "key", np.array([found.bytes], "S16"))
        path = self.write(pa.array([b"ab\0", b"abc"], pa.binary(3)))
        self.assertEqual(row_groups(path, "key", np.array([b"ab\0"], "S3")), [0, 1])

    def test_a_zone_must_be_on_both_sides_or_neither(self):
        times = [START, START.replace(tzinfo=datetime.UTC)]
        for stored, key in (times, times[::-1]):
            with self.refused("zone"):
                row_groups(self.write([stored]), "key", key)

    def test_a_group_with_no_filter_goes_by_its_minimum_and_maximum(self):
        path = self.write([10, 20, None, None, 30, 40], 2, None)
        for keys, groups in (([15], [0]), ([9, 25, 41], []), ([40, 10], [0, 2])):
            self.assertEqual(row_groups(path, "key", keys), groups)
        path = self.write([10, 20], 1, None, write_statistics=False)
        self.assertEqual(row_groups(path, "key", 7), [0, 1])
        path = self.write(pa.array([1, 2**63 + 9], pa.uint64()), 2, None)
        self.assertEqual([row_groups(path, "key", key) for key in (0, 2**63)], [[], [0]])
        pl.DataFrame({"key": ["a", "é" * 200]}).write_parquet(path)
        self.assertEqual([row_groups(path, "key", key) for key in ("A", "é" * 200)], [[], [0]])

    def test_a_filter_offset_of_zero_is_no_filter(self):
        path = self.write([1])
        offset = pq.read_metadata(path).row_group(0).column(1).bloom_filter_offset
        self.assertLess(offset, 2**13)
        spelt = bytes([0x16, offset * 2 & 127 | 128, offset * 2 >> 7])  # a field of Thrift's
        self.assertEqual(path.read_bytes().count(spelt), 1)
        path.write_bytes(path.read_bytes().replace(spelt, b"\x16\x80\0"))
        self.assertEqual([row_groups(path, "key", key) for key in (1, 2)], [[0], []])

    def test_encryption(self):
        class Keeper(encryption.KmsClient):
            def wrap_key(self, key, name):
                return base64.b64encode(key)

        def written(is_clear):
            wanted = encryption.EncryptionConfiguration(
                footer_key="f", column_keys={"k": ["key"]}, plaintext_footer=is_clear
            )
            factory = encryption.CryptoFactory(lambda settings: Keeper())
            keys = factory.file_encryption_properties(encryption.KmsConnectionConfig(), wanted)
            return self.write([1, 2], 1, None, encryption_properties=keys)

        self.assertEqual(row_groups(written(True), "key", 1), [0, 1])
        with self.assertRaisesRegex(bloomline.UnsupportedError, "encrypted"):
            row_groups(written(False), "key", 1)

    def test_an_open_file(self):
        path = self.write([1, 2, 3])
        with path.open("rb") as opened:
            for file in (opened, io.BytesIO(path.read_bytes()), pa.BufferReader(path.read_bytes())):
                file.seek(3)
                self.assertEqual(row_groups(file, "key", [3, 1]), [0, 2])
                self.assertEqual(file.tell(), 3)

    def test_a_folder(self):
        with self.assertRaisesRegex(bloomline.ArgumentError, "no Parquet files"):
            row_groups(self.folder, "key", 1)
        (self.folder / "day=1").mkdir()
        (self.folder / "_SUCCESS").touch()
        first = self.write([1, 2], name="a.parquet")
        second = self.write(pa.array([2, 3], pa.int32()), name="day=1/000000_0")
        self.write([7], name="z.parquet")
        found = row_groups(self.folder, "key", iter([2, 9]))
        self.assertEqual(found, {str(first): [1], str(second): [0]})
        (self.folder / "unfinished").touch()
        with self.assertRaisesRegex(bloomline.FormatError, "unfinished: it is not a Parquet"):
            row_groups(self.folder, "key", 1)

    def test_damage_is_an_error(self):
        path = self.write([1, 2])
        with self.assertRaisesRegex(bloomline.ArgumentError, "other, key"):
            row_groups(path, "absent", [1])
        smaller_size = b"\x15\xc0\x00"
        for damage in (smaller_size, b"\xff" * 8):
            with path.open("r+b") as file:
                file.seek(pq.read_metadata(path).row_group(1).column(1).bloom_filter_offset)
                file.write(damage)
            with self.assertRaisesRegex(bloomline.FormatError, "row group 1"):
                row_groups(path, "key", [1])

    def test_a_group_of_another_type_is_damage(self):
        stored = self.write(["a"], fpp=None).read_bytes()
        before, _, after = stored.rpartition(b"\x1c\x15\x0c\x19")  # a chunk of byte arrays
        with self.assertRaisesRegex(bloomline.FormatError, "another type"):
            row_groups(io.BytesIO(before + b"\x1c\x15\x04\x19" + after), "key", "a")

    def test_public_files(self):
        paths = list(pathlib.Path(os.environ["TEST_DATA"]).glob("parquet/*.parquet"))
        if not paths:
            self.skipTest("there are no public Parquet files")
        for path in paths:
            for key in pq.read_table(path)["String"].to_pylist():
                self.assertEqual(row_groups(path, "String", [key]), [0])
            self.assertEqual(row_groups(path, "String", ["absent", "hello"]), [])

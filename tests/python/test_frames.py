"""Columns from pyarrow, Polars, pandas and DuckDB."""

import datetime
import decimal
import itertools
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import bloomline
from support import Case, filter_of

DAY = datetime.datetime(2024, 3, 1)


def forms_of(array):
    """The same rows, as each library holds them."""
    table = pa.table({"key": array})
    return [
        array,
        pa.concat_arrays([array[:1], array])[1:],
        pa.chunked_array([array[:1], array[:0], array[1:]]),
        table,
        table.to_reader(max_chunksize=2),
        list(array),
        pl.from_arrow(table),
        pl.from_arrow(array),
        table.to_pandas(),
        table.to_pandas()["key"],
        pd.Index(table.to_pandas()["key"]),
        table.to_pandas(types_mapper=pd.ArrowDtype)["key"].array,
        duckdb.connect().from_arrow(table),
    ]


class Frames(Case):
    def check_forms(self, member, other, types):
        """Each form of each type must find the member of every other, and no null."""
        known = filter_of([member])
        for arrow_type in types:
            array = pa.array([member, None, other]).cast(arrow_type)
            for index, form in enumerate(forms_of(array)):
                with self.subTest(type=arrow_type, form=index):
                    self.check(known.contains(form), "100")
            for form in forms_of(array[:2]):
                self.assertEqual(filter_of(form).to_bytes(), known.to_bytes())

    def test_numbers(self):
        types = [pa.int8(), pa.uint16(), pa.int32(), pa.uint64(), pa.float32(), pa.float64()]
        self.check_forms(7, 0, [*types, pa.decimal128(38, 0)])

    def test_texts(self):
        types = [pa.string(), pa.large_string(), pa.binary(), pa.large_binary()]
        for member in ("żółw", "well over twelve bytes"):
            self.check_forms(member, "", [*types, pa.dictionary(pa.int8(), pa.string())])
            views = pa.array([member, None, ""], pa.string_view())
            self.check(filter_of([member]).contains(views), "100")

    def test_times(self):
        types = [pa.timestamp(unit) for unit in ("s", "ms", "us", "ns")]
        types += [pa.date32(), pa.date64()]
        self.check_forms(DAY, datetime.datetime(1970, 1, 1), types)
        zoned = [pa.timestamp("us", zone) for zone in ("UTC", "Asia/Tokyo")]
        self.check_forms(DAY.replace(tzinfo=datetime.UTC), datetime.datetime(1970, 1, 1), zoned)
        fine = pd.Timestamp("2024-03-01 09:00:00.000000001", tz="Asia/Tokyo")
        self.check(filter_of([fine, pd.NaT]).contains(pd.Series([fine, fine.floor("s")])), "10")
        self.assertIn(fine, filter_of(pd.Series([fine])))
        self.assertNotIn(fine.floor("s"), filter_of(pd.Series([fine])))
        with self.refused("zoned time"):
            filter_of(pd.Series([fine])).contains(pd.Series([fine]).dt.tz_localize(None))

    def test_decimals(self):
        types = [pa.decimal128(9, 2), pa.decimal128(38, 18)]
        self.check_forms(decimal.Decimal("-0.1"), decimal.Decimal("0.11"), types)
        prices = duckdb.sql("select (range / 100)::decimal(9, 2) from range(900)")
        self.assertTrue(filter_of(prices).contains(prices.df()).all())

    def test_uuids(self):
        path, ids = self.folder / "ids.parquet", [uuid.UUID(int=2**127 // 7), None]
        column = pa.array([ids[0].bytes, None], pa.uuid())
        pq.write_table(pa.table({"id": column, "n": [1, 2]}), path)
        for names in (["id"], ["n", "id"]):
            relation = duckdb.read_parquet(str(path)).select(*names)
            typed = [pq.read_table(path, columns=names), relation, relation.df()]
            plain = [pl.read_parquet(path, columns=names), relation.pl()]
            for added, asked in itertools.product(typed, typed + plain):
                self.check(filter_of(added).contains(asked), "10")
                self.check(filter_of(asked).contains(added), "10")

    def test_objects_in_a_frame_keep_their_values(self):
        times = [DAY.date(), DAY.replace(hour=9), pd.Timestamp("2024-03-01 00:00:00.000000001")]
        numbers = [decimal.Decimal("0.1"), 2**60 + 1, 7]
        for values in (times, numbers):
            objects = pd.Series(values, dtype=object)
            words = pd.Series(pd.arrays.ArrowExtensionArray(pa.chunked_array([["a"], ["b", "c"]])))
            for column in (objects, objects.astype("category")):
                frame = pd.concat([column, words], axis=1, keys=["same", "same"])
                self.check(filter_of(frame).contains(list(zip(values, "abc"))), "111")

    def test_pandas_nulls(self):
        big = 2**60 + 1
        ids = filter_of(pd.Series([big, 5, None], dtype="Int64"))
        self.check(ids.contains([big, big - 1, 0, pd.NA]), "1000")
        self.check(ids.contains(pd.Series([big, pd.NA], dtype=object)), "10")
        for dtype in ("float64", "Float32", "UInt8", "category", "Sparse[float]"):
            self.check(ids.contains(pd.Series([5, None, 6], dtype=dtype)), "100")
        with self.assertWarns(bloomline.PrecisionWarning):
            ids.contains(pd.Series([big, None]))
        for dtype in (object, "str", "string[python]", "category"):
            self.check(filter_of(["", "a"]).contains(pd.Series(["a", None], dtype=dtype)), "10")

    def test_dictionaries(self):
        known = filter_of(["", "a"])
        encoded = pa.array(["a", None, "b"]).dictionary_encode(null_encoding="encode")
        self.check(known.contains(encoded), "100")
        for dtype in (pl.Categorical, pl.Enum(["b", "a"])):
            self.check(known.contains(pl.Series(["a", None, "b"], dtype=dtype)), "100")

    def test_polars_objects_count_by_value(self):
        objects = pl.Series(["a", None, "b"], dtype=pl.Object)
        for form in (objects, objects.to_frame()):
            self.check(filter_of(["a"]).contains(form), "100")

    def test_several_columns(self):
        pairs = filter_of([(1, "a"), (2, "b")])
        rows = {"id": [0, 1, 2, None], "name": ["", "a", "a", "b"]}
        frame = pd.DataFrame(rows, index=[9, 4, 7, 1]).iloc[1:]
        for form in (
            frame,
            pd.MultiIndex.from_frame(frame),
            pa.table(rows)[1:],
            pa.record_batch(rows).to_struct_array()[1:],
            pl.DataFrame(rows)[1:],
            pl.DataFrame(rows).to_struct()[1:],
        ):
            self.check(pairs.contains(form), "100")
        with self.refused("columns"):
            pairs.contains(frame[["name", "id"]])

    def test_a_long_stream(self):
        query = "select range::{} from range(0, 300000, {})"
        ids = bloomline.Filter.static(duckdb.sql(query.format("hugeint", 3)), 1e-9)
        found = ids.contains(duckdb.sql(query.format("int", 1)))
        self.assertTrue(np.array_equal(np.flatnonzero(found), np.arange(0, 300000, 3)))

    def test_a_failing_stream_is_an_exception(self):
        def batches():
            yield pa.record_batch({"id": [1]})
            raise RuntimeError("the source broke")

        reader = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
        with self.assertRaisesRegex(OSError, "the source broke"):
            filter_of([1]).contains(reader)

    def test_other_types_are_refused(self):
        for column in (
            pa.array([[1]]),
            pa.array([datetime.timedelta(1)]),
            pl.Series(["1"]),
            pd.Series([DAY]),
            pd.Series([DAY]).dt.to_period("D"),
        ):
            with self.refused():
                filter_of([1]).contains(column)

    def test_nothing_is_left_allocated(self):
        ids, before = filter_of([1]), pa.total_allocated_bytes()
        ids.contains(pa.array(range(1000)))
        ids.contains(pa.chunked_array([range(1000), range(1000)]))
        self.assertLessEqual(pa.total_allocated_bytes(), before)

"""semi_join, held to each library's own join. BLOOMLINE_TEST_SEED picks the seed."""

import os
import random
import unittest
from unittest import mock

import numpy as np
from support import Case

import bloomline
from bloomline import _sieve, semi_join

try:
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    from pandas.testing import assert_frame_equal, assert_series_equal
except ImportError as missing:
    raise unittest.SkipTest(str(missing))

SEED = int(os.environ.get("BLOOMLINE_TEST_SEED", 1))

# Each turns small whole numbers into values of one type, with the awkward ones first.
FLOATS = [float("nan"), 0.0, -0.0, float("inf"), 2.0**60]
VALUES = {
    pa.int32(): lambda n: n - 5,
    pa.int64(): lambda n: 2**62 + n if n % 2 else -n,
    pa.uint64(): lambda n: 2**64 - 1 - n,
    pa.float64(): lambda n: FLOATS[n] if n < len(FLOATS) else n / 2,
    pa.bool_(): lambda n: n % 2 == 0,
    pa.string(): lambda n: "é " * (n % 9) + str(n) if n else "",
    pa.binary(): lambda n: b"%d" % n,
    pa.timestamp("us"): lambda n: n,
    pa.timestamp("ns", "UTC"): lambda n: n,
    pa.date32(): lambda n: n,
}


def random_tables(chance):
    """A frame, whose column "row" numbers its rows, and members."""
    types = chance.choices(list(VALUES), k=chance.choice([1, 1, 1, 2, 3]))
    spread, nulls = chance.choice([3, 30, 1000]), chance.choice([0, 0, 0.2])

    def column(numbers, chosen):
        values = [None if chance.random() < nulls else VALUES[chosen](n) for n in numbers]
        return pa.array(values, chosen)

    def table():
        rows = chance.choice([0, 1, 20, 300, 300])
        numbers = [chance.randrange(spread) for _ in range(rows)]
        columns = {f"k{i}": column(numbers, chosen) for i, chosen in enumerate(types)}
        whole, cut = pa.table({**columns, "row": np.arange(rows)}), chance.randint(0, rows)
        return pa.concat_tables([whole[:cut], whole[cut:]])

    frame, members = table(), table().drop_columns("row")
    return frame, members, members.column_names


def sifting_always():
    """Small frames then take the path of large ones."""
    costs = mock.patch.object(_sieve._Costs, "break_even", lambda *_: float("inf"))
    return costs, mock.patch.multiple(_sieve, LEAST_WORK=0, CACHED_MEMBERS=0)


class AgainstNativeJoins(Case):
    def cases(self, count):
        print(f"BLOOMLINE_TEST_SEED={SEED}")
        chance = random.Random(SEED)
        for number in range(count):
            if number == count // 3:
                for patch in sifting_always():
                    self.enterContext(patch)
            frame, members, on = random_tables(chance)
            yield chance, frame, members, on, chance.random() < 0.5

    def test_pandas(self):
        masked = {pa.int32(): pd.Int32Dtype(), pa.int64(): pd.Int64Dtype()}
        masked |= {pa.uint64(): pd.UInt64Dtype(), pa.string(): pd.StringDtype("python")}
        for chance, frame, members, on, anti in self.cases(300):
            style = chance.choice(["numpy", "masked", "objects", "arrow"])
            if style == "arrow" and pa.float64() in members.schema.types:
                continue  # pandas's own calls disagree on Arrow's NaN and -0.0
            mapper = {"masked": masked.get, "arrow": pd.ArrowDtype}.get(style)
            left, right = (side.to_pandas(types_mapper=mapper) for side in (frame, members))
            if style == "objects":
                texts = {name: object for name in on if frame[name].type == pa.string()}
                left, right = left.astype(texts), right.astype(texts)
            if left.dtypes[on].tolist() != right.dtypes.tolist():
                continue  # nulls have turned one side's integers into floats
            left.index = [f"r{row % 7}" for row in range(len(left))]
            found = left["row"].isin(left.merge(right, on=on)["row"]).to_numpy(bool)
            assert_frame_equal(semi_join(left, right, on, anti), left[found ^ anti])

    def test_polars(self):
        for chance, frame, members, on, anti in self.cases(300):
            left, right = (pl.from_arrow(side, rechunk=False) for side in (frame, members))
            expected = left.join(right, on=on, how="anti" if anti else "semi").sort("row")
            right = right.lazy() if chance.random() < 0.3 else right
            engine = chance.choice(["in-memory", "streaming"])
            self.assertTrue(semi_join(left, right, on, anti).equals(expected))
            lazy = semi_join(left.lazy(), right, on, anti)
            self.assertTrue(lazy.collect(engine=engine).equals(expected))

    def test_pyarrow(self):
        for _, frame, members, on, anti in self.cases(300):
            expected = frame.join(members, on, join_type="left anti" if anti else "left semi")
            joined = semi_join(frame, members, on, anti)
            self.assertEqual(joined.schema, frame.schema)
            self.assertEqual(*(repr(t.sort_by("row").to_pydict()) for t in (joined, expected)))


class Members(Case):
    def test_a_stream_of_one_column(self):
        class Query:  # as DuckDB gives one
            def __arrow_c_stream__(self, requested_schema=None):
                return pa.table({"id": [2, 3]}).__arrow_c_stream__()

        for make in (pd.DataFrame, pl.DataFrame, pa.table):
            self.assertEqual(np.asarray(semi_join(make({"k": [1, 2]}), Query())["k"]).tolist(), [2])

    def test_strings_find_labels(self):
        for dtype in (pl.Categorical, pl.Enum(["a", "b"])):
            labels = pl.Series(["a", "b", None], dtype=dtype)
            self.assertEqual(semi_join(labels, ["b", "c"]).to_list(), ["b"])

    def test_integers_that_the_column_could_not_hold(self):
        small = pa.array([1, 44, 255, None], pa.uint8())
        self.assertEqual(semi_join(small, [1, 300, -1, None]).to_pylist(), [1])


class Sampling(Case):
    def rows_left_to_the_library(self, keys, members):
        frame, library = pd.DataFrame({"k": keys}), bloomline._frames.Pandas
        with mock.patch.object(library, "matches", autospec=True) as matches:
            matches.side_effect = lambda _, ours, theirs: ours[0].isin(theirs[0]).to_numpy()
            assert_frame_equal(semi_join(frame, members), frame[frame["k"].isin(members)])
        return [len(side[0]) for side in matches.call_args.args[1:]]

    def test_both_sides_are_thinned_where_few_match(self):
        rows, members = self.rows_left_to_the_library(np.arange(10**6), np.arange(-190_000, 10**4))
        self.assertLess(rows, 30_000)
        self.assertLess(members, 15_000)

    def test_no_filter_is_used_where_most_match(self):
        members = np.arange(200_000)
        for keys in (np.arange(10**6) // 5, np.full(10**6, 77), np.arange(10**6) % 2 * 7):
            self.assertEqual(self.rows_left_to_the_library(keys, members), [10**6, 200_000])


class Arguments(Case):
    def frames(self):
        columns = {"id": [1, 2, 3, 2], "name": ["a", "b", "c", "d"]}
        narrow = pa.schema({"id": pa.int32(), "name": pa.string()})
        tables = pa.table(columns, narrow), pa.record_batch(columns)
        return pd.DataFrame(columns), pl.DataFrame(columns), pl.LazyFrame(columns), *tables

    def names(self, frame):
        frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        return "".join(map(str, frame["name"]))

    def test_members_come_from_anywhere(self):
        ids, table = [2, 9, 2], {"id": [2, 9], "other": ["x", "y"]}
        for frame in self.frames():
            for members in (
                *(ids, {2, 9}, range(2, 3), iter(ids), [2, None], np.array(ids), pd.Index(ids)),
                *(pd.Series(ids), pl.Series(ids), pa.array(ids), pa.chunked_array([ids])),
                *(pd.DataFrame(table), pl.DataFrame(table), pl.LazyFrame(table), pa.table(table)),
            ):
                if isinstance(members, pa.Table) and isinstance(frame, pa.Table):
                    members = members.cast(pa.schema({"id": pa.int32(), "other": pa.string()}))
                with self.subTest(frame=type(frame), members=type(members)):
                    joined = semi_join(frame, members, on="id")
                    self.assertIs(type(joined), type(frame))
                    self.assertEqual(self.names(joined), "bd")
            self.assertEqual(self.names(semi_join(frame, [], "name", anti=True)), "abcd")
            self.assertEqual(self.names(semi_join(frame, pl.Series("name", ["c"]))), "c")
            pairs = pd.DataFrame({"name": ["d", "a"], "id": [2, 2]})
            self.assertEqual(self.names(semi_join(frame, pairs)), "d")

    def test_a_column_gives_a_column(self):
        series = pd.Series([5, 6, 7], index=[1, 1, 0], name="n")
        assert_series_equal(semi_join(series, [7, 5]), series.iloc[[0, 2]])
        kept = semi_join(pl.Series("n", [5, None, 7]), [5, None], anti=True)
        self.assertEqual((kept.name, kept.to_list()), ("n", [None, 7]))
        self.assertEqual(semi_join(pa.array([5, None]), pa.table({"x": [5, None]})), pa.array([5]))
        self.assertEqual(semi_join(pa.chunked_array([[5], [6]]), [6]), pa.chunked_array([[6]]))

    def test_a_null_member_does_not_round_large_integers(self):
        frame = pd.DataFrame({"id": pd.array([2**60, 2**60 + 1, None], "Int64")})
        for members in ([2**60, None], pa.array([2**60, None]), frame.iloc[[0, 2]]):
            self.assertEqual(semi_join(frame, members).index.tolist(), [0, 2])

    def test_values_that_no_filter_takes_are_joined_all_the_same(self):
        for patch in sifting_always():
            self.enterContext(patch)
        for values in (["\ud800", "a"], [frozenset([1]), 2**70], [1, "1"]):
            series = pd.Series(values, dtype=object)
            assert_series_equal(semi_join(series, series[:1]), series[:1])

    def test_pyarrow_keeps_nested_columns_and_metadata(self):
        table = pa.table({"id": [1, 2], "tags": [[1], [2, 3]]}, metadata={"a": "b"})
        for frame in (table, table.select(["id"])):
            self.assertTrue(semi_join(frame, [2], "id").equals(frame[1:], check_metadata=True))

    def test_a_lazy_frame_is_not_read_until_it_is_collected(self):
        for patch in sifting_always():
            self.enterContext(patch)
        path = self.folder / "rows.parquet"
        pl.DataFrame({"id": [1]}).write_parquet(path)
        joined = semi_join(pl.scan_parquet(path, schema={"id": pl.Int64}), [2, 3], "id")
        pl.DataFrame({"id": [3, 4]}).write_parquet(path)
        self.assertEqual(joined.collect()["id"].to_list(), [3])

    def test_refusals(self):
        for frame in self.frames():
            for members, on, reason in (
                ([1], None, "`on` must name"),
                ([1], "nope", "the frame must have one column 'nope'"),
                ([1], ["id", "name"], "the members must be a table"),
                (pa.table({"x": [1]}), "id", "the members must have one column 'id'"),
            ):
                with self.assertRaisesRegex(bloomline.ArgumentError, reason):
                    semi_join(frame, members, on)
            with self.assertRaises(TypeError):
                semi_join(frame, "a", "name")
            with self.assertRaises((ValueError, pl.exceptions.SchemaError)):
                self.names(semi_join(frame, ["1"], "id"))
        with self.assertRaises(TypeError):
            semi_join([1], [1])

"""Times the Python package beside the C library, pandas, pyarrow, Polars and DuckDB.

Contenders take turns, and their answers are checked first. Times are nanoseconds an item; ratios
are times over a group's first row.
"""

import argparse
import ctypes
import datetime
import json
import re
import tempfile
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import joins
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Contender, Group, measure, random_ids, require, short
from numpy.typing import NDArray

import bloomline


# ---- The Python call beside the C call ----


class Keys(ctypes.Structure):
    _fields_ = [("words", ctypes.c_uint64 * 8)]


class FilterInC:
    """A copy of a filter in the shared library, with its view and its bitmap made beforehand."""

    def __init__(self, library: Path, original: bloomline.Filter, column: Any) -> None:
        self.c, self.handle = ctypes.CDLL(str(library)), ctypes.c_void_p()
        saved, out = original.to_bytes(), ctypes.byref(self.handle)
        status = self.c.bloomline_load_buffer(out, saved, ctypes.c_size_t(len(saved)), None)
        require(status == 0, "C loads the filter")
        self.column = array = pa.array(column)
        starts = [ctypes.c_void_p(buffer.address) for buffer in reversed(array.buffers()[1:])]
        view = self.c.bloomline_keys_u64 if len(starts) == 1 else self.c.bloomline_keys_offsets32
        view.restype = Keys
        self.keys = view(*starts, ctypes.c_size_t(len(array)))
        self.bitmap = (ctypes.c_uint64 * (len(array) // 64 + 1))()

    def contains(self) -> None:
        self.c.bloomline_contains_batch(self.handle, self.keys, self.bitmap)

    def add(self) -> None:
        require(not self.c.bloomline_add_batch(self.handle, self.keys, None), "add")

    def answers(self) -> NDArray[np.uint8]:
        self.contains()
        bits = np.frombuffer(bytes(self.bitmap), np.uint8)
        return np.unpackbits(bits, count=len(self.column), bitorder="little")


def calls(library: Path, call: str, texts: bool, capacity: int, rows: int) -> list[Contender]:
    def column_of(ids: NDArray[np.int64]) -> Any:
        return pa.array(ids).cast(pa.string()) if texts else ids

    ours = bloomline.Filter(capacity, 0.01)
    ours.add(column_of(random_ids(0, capacity)))
    ids = random_ids(capacity - rows // 100, rows)
    column = column_of(np.resize(random_ids(0, capacity), rows) if call == "add" else ids)
    theirs = FilterInC(library, ours, column)
    require(np.array_equal(ours.contains(column), theirs.answers()), "Python and C agree")
    times = max(1, 2 * 10**6 // rows)

    def repeat(function: Callable[[], object]) -> None:
        for _ in range(times):
            function()

    return [
        Contender("Python", rows * times, partial(repeat, partial(getattr(ours, call), column))),
        Contender("C", rows * times, partial(repeat, getattr(theirs, call))),
    ]


def single_keys(count: int) -> list[Contender]:
    numbers, start = range(count), datetime.datetime(2024, 1, 1)
    times = [start + datetime.timedelta(seconds=n) for n in numbers]
    columns: dict[str, list[Any]] = {
        "string": [f"user{n}" for n in numbers],
        "hex": [f"{n:064x}" for n in numbers],
        "tuple": [(n, f"page{n}") for n in numbers],
        "datetime": times,
        "pandas Timestamp": list(map(pd.Timestamp, times)),
        "UUID": [uuid.UUID(int=n) for n in numbers],
    }

    def found(known: bloomline.Filter, keys: list[Any]) -> int:
        return sum([key in known for key in keys])

    contenders = []
    for name, keys in columns.items():
        known = bloomline.Filter(count, 0.01, keys="hex" if name == "hex" else None)
        known.add(keys[::2])
        require(found(known, keys) == known.contains(keys).sum(), "keys and columns agree")
        contenders.append(Contender(name, count, partial(found, known, keys)))
    return contenders


# ---- Parquet's row groups ----


def row_groups(folder: Path, groups: int, count: int, sample: int) -> list[Contender]:
    """The filters' rate is so low that most groups must be asked for every key."""
    path, rows = folder / "ids.parquet", 10000
    ids = random_ids(0, groups * rows)
    filters = {"id": {"ndv": rows, "fpp": 1e-6}}
    pq.write_table(pa.table({"id": ids}), path, row_group_size=rows, bloom_filter_options=filters)
    keys = [int(ids[0]), int(ids[-1]), *random_ids(len(ids), count - 2).tolist()]
    database = duckdb.connect()
    database.execute("set parquet_metadata_cache = true")
    query = """select row_group_id from parquet_bloom_probe(?, 'id', ?)
               where not bloom_filter_excludes"""

    def probe_each() -> list[int]:
        """DuckDB takes one key a query, so a sample gives its time a key."""
        found = (database.execute(query, [str(path), key]).fetchall() for key in keys[:sample])
        return sorted({row[0] for result in found for row in result})

    ours = partial(bloomline.parquet.row_groups, path, "id")
    require(ours(keys[:sample]) == probe_each(), "Bloomline and DuckDB agree")
    require(2 <= len(ours(keys)) <= max(2, groups // 2), "most groups are excluded")
    return [
        Contender("Bloomline", count, partial(ours, keys)),
        Contender(f"DuckDB parquet_bloom_probe, on {sample} of the keys", sample, probe_each),
    ]


# ---- Running ----


def all_groups(library: Path, folder: Path, smoke: bool) -> Iterator[tuple[str, Group]]:
    scale = 100 if smoke else 1
    for call, texts, capacity, rows in (
        ("contains", False, 20000, 10**5),
        ("contains", False, 10**6, 10**5),
        ("contains", False, 10**6, 5 * 10**6),
        ("contains", True, 10**6, 10**5),
        ("add", False, 10**6, 10**5),
        ("add", True, 10**6, 10**5),
    ):
        shape = "Arrow strings" if texts else "NumPy int64"
        yield (
            f"python/{call}/{shape}, {short(rows)} a call, {short(capacity)} members",
            partial(calls, library, call, texts, capacity // scale, rows // scale),
        )
    yield "python/one key at a time", partial(single_keys, 20000 // scale)
    yield from joins.groups(scale)
    yield (
        "python/row groups/10K keys, 100 groups",
        partial(row_groups, folder, *((4, 100, 5) if smoke else (100, 10000, 50))),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, required=True, help="the path of libbloomline.so")
    parser.add_argument("--smoke", action="store_true", help="only show that everything runs")
    parser.add_argument("--filter", default="", metavar="REGEX", help="run only these groups")
    parser.add_argument("--out", type=Path, metavar="FILE.json", help="write the results here too")
    options = parser.parse_args()
    results: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, group in all_groups(options.library.resolve(), Path(folder), options.smoke):
            if re.search(options.filter, name):
                print(name)
                results += measure(name, group(), options.smoke)
    if options.out:
        peers = ", ".join(f"{peer.__name__} {peer.__version__}" for peer in (pd, pa, pl, duckdb))
        context = {"bloomline": bloomline.__version__, "peers": peers, "caches": []}
        options.out.write_text(json.dumps({"context": context, "benchmarks": results}, indent=1))


if __name__ == "__main__":
    main()

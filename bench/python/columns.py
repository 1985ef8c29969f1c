"""Times the Python package beside the C library, pandas, pyarrow and Polars.

Contenders take turns, and their answers are checked first. Times are nanoseconds an item; a ratio
says how many times as fast a group's first row is.
"""

import argparse
import ctypes
import datetime
import json
import re
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import joins
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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


# ---- Running ----


def all_groups(library: Path, smoke: bool) -> Iterator[tuple[str, Group]]:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, required=True, help="the path of libbloomline.so")
    parser.add_argument("--smoke", action="store_true", help="only show that everything runs")
    parser.add_argument("--filter", default="", metavar="REGEX", help="run only these groups")
    parser.add_argument("--out", type=Path, metavar="FILE.json", help="write the results here too")
    options = parser.parse_args()
    results: list[dict[str, object]] = []
    for name, group in all_groups(options.library.resolve(), options.smoke):
        if re.search(options.filter, name):
            print(name)
            results += measure(name, group(), options.smoke)
    if options.out:
        peers = ", ".join(f"{peer.__name__} {peer.__version__}" for peer in (pd, pa, pl))
        context = {"bloomline": bloomline.__version__, "peers": peers}
        options.out.write_text(json.dumps({"context": context, "benchmarks": results}, indent=1))


if __name__ == "__main__":
    main()

"""Times semi_join beside each library's own ways to the same rows."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from harness import Contender, Group, random_ids, require, short

import bloomline

Ways = dict[str, Callable[[], Any]]


class Work(NamedTuple):
    rows: int
    members: int
    percent: int
    keys: str = "int64"
    anti: bool = False


WORKS = (
    Work(5 * 10**6, 10**6, 1),
    Work(5 * 10**6, 10**6, 1, anti=True),
    Work(5 * 10**6, 10**4, 1),
    Work(2 * 10**6, 2 * 10**5, 15),
    Work(10**6, 2 * 10**5, 50),
    Work(10**6, 10**6, 100),
    Work(10**5, 2 * 10**6, 50),
    Work(10**4, 10**3, 1),
    Work(10**6, 10**5, 1, "strings"),
    Work(10**6, 10**5, 1, "pairs"),
)


def pandas_ways(left: Any, right: Any, on: list[str], anti: bool) -> Ways:
    frame, members = left.to_pandas(), right.to_pandas()

    def by_isin() -> Any:
        found = frame[on[0]].isin(members[on[0]])
        return frame[~found if anti else found]

    ways: Ways = {"Bloomline": partial(bloomline.semi_join, frame, members, on, anti)}
    if len(on) == 1:
        ways["isin"] = by_isin
    if not anti:
        ways["merge"] = lambda: frame.merge(members.drop_duplicates(), on=on)
    return ways


def polars_ways(left: Any, right: Any, on: list[str], anti: bool) -> Ways:
    frame, members = pl.DataFrame(left), pl.DataFrame(right)
    return {
        "Bloomline": partial(bloomline.semi_join, frame, members, on, anti),
        "join": lambda: frame.join(members, on=on, how="anti" if anti else "semi"),
    }


def lazy_ways(left: Any, right: Any, on: list[str], anti: bool) -> Ways:
    frame, members = pl.LazyFrame(left), pl.LazyFrame(right)
    return {
        "Bloomline": lambda: bloomline.semi_join(frame, members, on, anti).collect(),
        "join": lambda: frame.join(members, on=on, how="anti" if anti else "semi").collect(),
    }


def pyarrow_ways(left: Any, right: Any, on: list[str], anti: bool) -> Ways:
    return {
        "Bloomline": partial(bloomline.semi_join, left, right, on, anti),
        "join": lambda: left.join(right, on, join_type="left anti" if anti else "left semi"),
    }


LIBRARIES = {
    "pandas": pandas_ways,
    "Polars": polars_ways,
    "lazy Polars": lazy_ways,
    "pyarrow": pyarrow_ways,
}


def key_table(ids: Any, keys: str) -> Any:
    if keys == "pairs":
        return pa.table({"high": ids >> 16, "low": ids & 0xFFFF})
    return pa.table({"key": pa.array(ids).cast("string") if keys == "strings" else ids})


def contenders(library: str, work: Work, scale: int) -> list[Contender]:
    """The frame has one more column than its key."""
    rows, size = work.rows // scale, work.members // scale
    random = np.random.default_rng(1)
    member_ids, ids = random_ids(0, size), random_ids(size, rows)
    hits = random.random(rows) < work.percent / 100
    ids[hits] = random.choice(member_ids, int(hits.sum()))
    left = key_table(ids, work.keys).append_column("row", pa.array(np.arange(rows)))
    right = key_table(member_ids, work.keys)
    ways = LIBRARIES[library](left, right, right.column_names, work.anti)
    for name, way in ways.items():
        kept = np.sort(way()["row"].to_numpy())
        require(np.array_equal(kept, np.flatnonzero(hits ^ work.anti)), f"{name} keeps its rows")
    return [Contender(name, rows, way) for name, way in ways.items()]


def groups(scale: int) -> Iterator[tuple[str, Group]]:
    for work in WORKS:
        title = f"{short(work.rows)} {work.keys}, {short(work.members)} members"
        title += f", {work.percent}% match{', anti' if work.anti else ''}"
        for library in LIBRARIES:
            yield f"python/semi-join/{title}/{library}", partial(contenders, library, work, scale)

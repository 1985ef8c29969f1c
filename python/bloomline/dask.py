"""Filters that are built and used on Dask. It needs the extra: pip install 'bloomline[dask]'.

Each partition sorts its keys' hashes by slice of the filter. Dask shuffles one row for each
partition and slice, whose value is all of those entries. A task then writes each slice to a folder
beside the result, and the caller joins them. Every task can be run twice.
"""

import contextlib
import math
import os
import pickle
import shutil
import uuid
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from . import _native
from ._keys import warn_overfilled
from ._parameters import KINDS, KeyType, key_type_number, options, rate, unsigned
from ._rule import Rule, hashes_of, merged, rule_for
from .errors import ArgumentError
from .filter import Path, load

__all__ = ["build", "contains"]

_MOST_SLICES = 1 << 16  # as in bloomline/slices.h


class _Plan(NamedTuple):
    """A filter, as python/native/slices.c takes it."""

    rule: Rule
    capacity: int
    fpr: float
    nbytes: int
    probes: int

    @property
    def is_static(self) -> bool:
        return KINDS[self.rule.kind] == "static"

    @property
    def most_entries(self) -> int:
        return self.capacity * (1 if self.is_static else self.probes)


def build(
    column: Any,
    path: Path,
    capacity: int,
    fpr: float = 0.01,
    kind: Literal["blocked", "register", "static"] = "blocked",
    *,
    keys: KeyType | None = None,
    seed: int = 0,
    slices: int | None = None,
) -> None:
    """Saves a filter of a Dask series, or of a frame's rows: the very file that Filter would save.

    All workers must see the folder of `path`. A static filter takes its size from its keys, and
    uses `capacity` only to choose `slices`, the number of tasks that fill the filter.
    """
    column = _collection(column)
    if kind not in ("blocked", "register", "static"):
        raise ArgumentError(f"Dask builds blocked, register and static filters, not {kind!r}")
    chosen = options(kind, key_type_number(keys), seed)
    capacity = unsigned(capacity, "capacity")
    plan = _Plan(Rule(*chosen[:3]), capacity, rate(fpr), *_native.plan(capacity, fpr, chosen))
    slices = _slice_count(plan, column.npartitions, slices)
    with _folder_beside(path) as folder:
        routed = column.map_partitions(_route, plan, slices, meta=_no_rows())
        shuffled = routed.set_index("slice", divisions=list(range(slices + 1)))
        counts, rules = zip(
            *dask.compute(
                *(
                    dask.delayed(_receive)(rows, plan, slices, index, folder)
                    for index, rows in enumerate(shuffled.to_delayed())
                )
            )
        )
        plan = plan._replace(rule=merged(set().union(*rules) or {plan.rule}))
        if plan.is_static:
            plan = plan._replace(capacity=sum(counts))
            slices = _solve_slices(plan, slices, folder)
        names = tuple(_name(folder, "slice", index) for index in range(slices))
        _native.slices_join(plan, names, os.fsencode(path))
    if sum(counts) > plan.most_entries:  # which may be repeats
        built = load(path, mmap=True)
        if (estimate := built.estimate()).overfilled:
            warn_overfilled(estimate, built.info)


def contains(column: Any, path: Path, *, keys: KeyType | None = None) -> Any:
    """A Dask series that says of each row whether it may be in the filter file.

    Each worker maps the file once. `keys` is as for load.
    """
    column = _collection(column)
    # As bytes, the reference passes through the scheduler without being opened there.
    reference = pickle.dumps(load(path, mmap=True, keys=keys))
    meta = pd.Series(np.zeros(0, bool), column._meta.index)
    return column.map_partitions(_contains, reference, meta=meta)


# ---- For the caller ----


def _collection(column: Any) -> Any:
    if not isinstance(column, (dd.Series, dd.DataFrame)):
        raise TypeError(f"the keys must be a Dask series or frame, not {type(column)}")
    return column.to_series() if isinstance(column, dd.Index) else column


def _slice_count(plan: _Plan, partitions: int, asked: int | None) -> int:
    if asked is None:
        # Slices of 16 MiB, or up to 64 MiB where so many would burden the shuffle. The partitions
        # count too, because repeated keys bring more entries than the capacity says.
        small, large = (math.ceil(8 * plan.most_entries / (size << 20)) for size in (16, 64))
        asked = max(min(small, 256), min(large, _MOST_SLICES), min(partitions, 32))
    if not 1 <= asked <= _MOST_SLICES:
        raise ArgumentError(f"slices must be from 1 to {_MOST_SLICES}, not {asked}")
    return 1 << (unsigned(asked, "slices") - 1).bit_length()


@contextlib.contextmanager
def _folder_beside(path: Path) -> Iterator[str]:
    name = os.fsdecode(path)
    if "://" in name or os.path.isdir(name):
        raise ArgumentError(f"{name}: the filter must be a file on a disk that all workers share")
    folder = os.path.join(os.path.dirname(os.path.realpath(name)), f".bloomline-{uuid.uuid4().hex}")
    os.mkdir(folder)
    try:
        yield folder
    finally:
        # After a failure tasks may still be running. They cannot add to a folder that has moved.
        with contextlib.suppress(OSError):
            os.rename(folder, folder + ".old")
            shutil.rmtree(folder + ".old")


def _solve_slices(plan: _Plan, slices: int, folder: str) -> int:
    """A static filter may have room for fewer slices than were shuffled. Returns their number."""
    fewer = min(slices, _native.slices_limit(plan))
    solve = dask.delayed(_solve)
    dask.compute(*(solve(plan, fewer, index, slices // fewer, folder) for index in range(fewer)))
    return fewer


def _name(folder: str, what: str, index: int) -> bytes:
    return os.fsencode(os.path.join(folder, f"{what}-{index}"))


# ---- Tasks ----


def _rows(entries: Any, rule: Rule) -> Any:
    """Row i is for slice i. It also tells what type of keys the partition had."""
    return pd.DataFrame(
        {
            "slice": np.arange(len(entries)),
            "entries": pd.arrays.ArrowExtensionArray(entries),
            "key_type": np.full(len(entries), rule.key_type),
            "columns": pd.array([rule.columns] * len(entries), "string[pyarrow]"),
        },
        copy=False,
    )


def _no_rows() -> Any:
    return _rows(pa.array([], pa.large_binary()), Rule(0, 0, 0))


def _end_to_end(pieces: list[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    return np.concatenate([np.zeros(0, np.uint64), *pieces])


def _route(partition: Any, plan: _Plan, slices: int) -> Any:
    rule = rule_for(partition, plan.rule)
    if rule is None:
        return _no_rows()
    pieces = list(hashes_of(partition, rule))
    hashes = pieces.pop() if len(pieces) == 1 else _end_to_end(pieces)
    entries, starts = _native.slices_route(plan._replace(rule=rule), slices, hashes)
    buffers = [None, pa.py_buffer(8 * np.frombuffer(starts, np.int64)), pa.py_buffer(entries)]
    return _rows(pa.Array.from_buffers(pa.large_binary(), slices, buffers), rule)


def _receive(rows: Any, plan: _Plan, slices: int, index: int, folder: str) -> tuple[int, set[Rule]]:
    """Writes a slice, or for a static filter its distinct entries. Returns their number."""
    if not os.path.isdir(folder):
        raise FileNotFoundError(f"a worker cannot see {folder}: all must share the filter's folder")
    values = pa.array(rows["entries"])
    entries = _end_to_end([np.frombuffer(value.as_buffer(), np.uint64) for value in values])
    if plan.is_static:
        entries = entries[: _native.slices_distinct(slices, entries)]
        unfinished = os.path.join(folder, uuid.uuid4().hex)
        entries.tofile(unfinished)
        os.replace(unfinished, _name(folder, "entries", index))
    else:
        _native.slices_write(plan, slices, index, entries, _name(folder, "slice", index))
    found = set(zip(rows["key_type"].tolist(), rows["columns"].tolist()))
    return len(entries), {plan.rule._replace(key_type=t, columns=c) for t, c in found}


def _solve(plan: _Plan, slices: int, index: int, each: int, folder: str) -> None:
    names = (_name(folder, "entries", number) for number in range(index * each, (index + 1) * each))
    entries = _end_to_end([np.fromfile(name, np.uint64) for name in names])
    _native.slices_write(plan, slices, index, entries, _name(folder, "slice", index))


def _contains(partition: Any, reference: bytes) -> Any:
    return pd.Series(pickle.loads(reference).contains(partition), partition.index)

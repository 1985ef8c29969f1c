"""Spares a join the rows that cannot match, where a sample says that this pays."""

import math
import threading
from typing import Any, NamedTuple

import numpy as np

from ._frames import Columns, Library, Names, Polars, Rows
from ._keys import Answers
from .errors import Error
from .filter import Filter

# Times are rough nanoseconds, to set against Library.join_costs. A wrong one costs only speed.
LEAST_WORK = 8e6  # in a shorter join, the sample itself would show
CACHED_MEMBERS = 50_000
_SAMPLE_ROWS = 512


class _Costs(NamedTuple):
    """The time for one row."""

    join: float
    lookup: float
    add: float
    passing: float

    def break_even(self, rows: int, by_rows: int) -> float:
        """The share of the rows that may pass a sieve of `by_rows`, with a margin for error."""
        saved = 0.8 * self.join - self.lookup - self.add * by_rows / rows
        return saved / (self.join + self.passing)


def _costs(library: Library, members: Columns, threads: int) -> _Costs:
    is_text = any(library.sort_of(column[:1]) == "text" for column in members)
    hashing = 6 if is_text else 3 if len(members) > 1 else 1
    return _Costs(
        join=library.join_costs[len(members[0]) > CACHED_MEMBERS] * (2 if is_text else 1) / threads,
        lookup=2 * hashing / (threads if library.asks_on_threads else 1),
        add=3 * hashing,
        passing=library.passing_cost,
    )


class _Sieve:
    """A filter of some rows, which passes every row that the library could match with them."""

    def __init__(self, library: Library, by: Columns, fpr: float = 0.01) -> None:
        self._library = library
        is_float = len(by) == 1 and library.sort_of(by[0][:1]) == "float"
        self._filter = Filter(len(by[0]), fpr, keys="float" if is_float else None)
        self._filter.add(library.keys(by))
        self._has_nulls = library.matching_nulls(by) is not None

    def passes(self, columns: Columns) -> Answers:
        passed: Answers = self._filter.contains(self._library.keys(columns))
        nulls = self._library.matching_nulls(columns) if self._has_nulls else None
        return passed if nulls is None else passed | nulls

    def share_passing(self, columns: Columns, size: int) -> float:
        passed = self.passes(_sample(self._library, columns, size))
        return np.count_nonzero(passed) / len(passed)


def _sample(library: Library, columns: Columns, size: int) -> Columns:
    """One row from each of `size` equal stretches, at places that follow no period."""
    step = len(columns[0]) // size
    if step < 2:
        return columns
    numbers = np.arange(size)
    rows = numbers * len(columns[0]) // size + (numbers * numbers * 40503 & 0xFFFF) * step // 65536
    return [library.take(column, rows) for column in columns]


def _sieve_if_it_pays(
    library: Library, costs: _Costs, columns: Columns, rows: int, by: Columns
) -> _Sieve | None:
    """A sieve of `by`, for so many rows that are like `columns`."""
    by_rows = len(by[0])
    most = costs.break_even(rows, by_rows)
    if most <= 0:
        return None
    # A large sieve is too dear to build in vain. Samples of this size from both sides have about
    # 36 keys in common if all rows match.
    size = 6 * math.isqrt(by_rows)
    if by_rows > max(rows // 50, 4 * size):
        trial = _Sieve(library, _sample(library, by, size), 1e-5)
        if trial.share_passing(columns, size) * by_rows / size > most:
            return None
    sieve = _Sieve(library, by)
    return sieve if sieve.share_passing(columns, _SAMPLE_ROWS) <= most else None


def _judged(library: Library, keys: Columns, members: Columns) -> list[int]:
    """The columns that a filter can judge. Rows that match agree in those, whatever the others."""
    return [
        number
        for number, sort in enumerate(map(library.sort_of, members))
        if sort is not None
        and (sort != "float" or len(keys) == 1)  # a tuple takes large floats for rounded integers
        and sort == library.sort_of(keys[number])
    ]


def matching_rows(library: Library, table: Any, members: Any, names: Names) -> Rows | None:
    """The exact rows of the semi-join, or None where the library does better alone."""
    counts = len(table), len(members)
    if sum(counts) * 2 * library.join_costs[1] < LEAST_WORK:
        return None
    sides = [library.columns(table, names), library.columns(members, names)]
    costs = _costs(library, sides[1], library.threads())
    if sum(counts) * costs.join < LEAST_WORK or not (judged := _judged(library, *sides)):
        return None

    # The larger side is thinned first, and what is left of it may then thin the other.
    passed: dict[int, Rows] = {}
    for side in (0, 1) if counts[0] >= counts[1] else (1, 0):
        columns, by = ([sides[which][number] for number in judged] for which in (side, 1 - side))
        if not len(columns[0]) or not len(by[0]):
            break
        try:
            sieve = _sieve_if_it_pays(library, costs, columns, len(columns[0]), by)
            if sieve is None:
                break
            passed[side] = library.rows_where(columns, sieve.passes)
        except (Error, UnicodeError):  # a value that no filter takes, such as a lone surrogate
            break
        sides[side] = [library.take(column, passed[side]) for column in sides[side]]
    if not passed:
        return None
    found = np.flatnonzero(library.matches(*sides))
    return passed[0][found] if 0 in passed else found


class _LateSieve:
    """Nothing is known of a lazy frame's rows until it runs, so the choice is made as they come."""

    _building = threading.Lock()

    def __init__(self, library: Library, costs: _Costs, by: Columns) -> None:
        self._library, self._costs, self._by = library, costs, by
        self._sieve: _Sieve | None = None
        self._seen, self._next_trial = 0, 3 * LEAST_WORK / costs.join

    def _is_due(self, rows: int) -> bool:
        return self._sieve is None and rows >= self._next_trial

    def passes(self, columns: Columns) -> Answers | None:
        count = len(columns[0])
        self._seen += count
        rows = max(self._seen, count * self._library.threads())  # each may have such a batch
        # Polars gives a waiting thread other work, so the builder could be waiting for this one.
        if count and self._is_due(rows) and self._building.acquire(timeout=1):
            try:
                if self._is_due(rows):
                    share = rows // self._library.threads()  # the others wait meanwhile
                    self._sieve = _sieve_if_it_pays(
                        self._library, self._costs, columns, max(share, 1), self._by
                    )
                    self._next_trial = 4 * rows
            finally:
                self._building.release()
        return self._sieve.passes(columns) if self._sieve else None


def sifted_lazily(library: Polars, lazy: Any, members: Any, names: Names) -> Any:
    """The lazy frame, less some rows that are not among the members."""
    if len(members) <= CACHED_MEMBERS:
        return lazy
    wanted = library.columns(members, names)
    judged = _judged(library, library.columns(lazy.clear(), names), wanted)
    if not judged:
        return lazy
    sieve = _LateSieve(library, _costs(library, wanted, 1), [wanted[number] for number in judged])
    return library.where(lazy, [names[number] for number in judged], sieve.passes)

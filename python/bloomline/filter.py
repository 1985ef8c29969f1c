"""Filters in this process."""

import datetime
import itertools
import os
import time
from collections.abc import Callable
from typing import Any, TypeAlias, overload

import numpy as np

from . import _native
from ._arrays import Array, arrays_of, is_column
from ._keys import (
    Action,
    Answers,
    Column,
    Key,
    KeySet,
    each_array,
    expectation_of,
    unpack,
    warn_if_rounded,
    warn_overfilled,
)
from ._mapped import Source, map_again
from ._parameters import (
    UNTYPED,
    Clock,
    Estimate,
    Info,
    KeyType,
    Kind,
    clock_number,
    info_from,
    key_type_number,
    milliseconds,
    options,
    rate,
    unsigned,
)
from ._rule import FirstColumn, Rule, excuse, hash_array, merged
from .errors import ArgumentError, KeyTypeError, MismatchError, _ColumnFailure

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# Finding a member of an enum takes as long as a lookup of one key.
_CONTAINS, _ADD = int(Action.CONTAINS), int(Action.ADD)
_START_OF_2020 = 1_577_836_800_000


class Filter(KeySet):
    """A set that never loses a key, and calls about the share `fpr` of other keys present.

    `keys` says what the keys are. Without it, the first column added decides. A `window` that is a
    timedelta follows the system's clock, and a number counts the ticks that you give to advance().
    Any number of threads may share a filter.
    """

    _source: Source | None = None  # if it is mapped
    _needs_the_time = False
    _owes_a_warning = False

    def __init__(
        self,
        capacity: int,
        fpr: float = 0.01,
        *,
        kind: Kind = "blocked",
        keys: KeyType | None = None,
        seed: int = 0,
        window: int | datetime.timedelta = 0,
    ) -> None:
        if kind == "static":
            raise ArgumentError("a static filter is made from its keys: use Filter.static(column)")
        clock: Clock = "own"
        if isinstance(window, datetime.timedelta):
            window, clock = milliseconds(window), "system"
        if window and kind != "rotating":
            raise ArgumentError("only a filter of kind='rotating' has a window")
        chosen = options(kind, key_type_number(keys), seed, window)
        self._handle = _native.create(unsigned(capacity, "capacity"), rate(fpr), chosen)
        if window:
            _native.set_clock(self._handle, clock_number(clock))

    @classmethod
    def _wrap(cls, handle: object) -> "Filter":
        made = cls.__new__(cls)
        made._take(handle)
        return made

    def _take(self, handle: object) -> None:
        self._handle = handle
        *_, clock, start = _native.describe(handle)
        # A file may not say whose clock it follows. If that is the system's, and nobody advances
        # it, a key that is added now would be lost.
        self._needs_the_time = not clock and _START_OF_2020 < start <= time.time() * 1000

    def _settle_clock(self) -> None:
        """For an add that no advance() came before. Only the system shows the present window."""
        *_, window, _, _, _, start = _native.describe(self._handle)
        if time.time() * 1000 >= start + window:
            raise ArgumentError(
                "the file does not say whose clock its window follows: load it with "
                "clock='system' if the command made it, or else with clock='own'"
            )
        _native.set_clock(self._handle, clock_number("system"))
        self._needs_the_time = False

    @classmethod
    def static(
        cls, column: Column, fpr: float = 0.01, *, keys: KeyType | None = None, seed: int = 0
    ) -> "Filter":
        """Makes the smallest kind of filter, which can never change, from all its keys."""
        if not is_column(column):
            raise KeyTypeError("a static filter is made from a column, not from one key")
        first = FirstColumn(Rule(*options("static", key_type_number(keys), seed)[:3]))

        def step(array: Array) -> memoryview:
            return hash_array(array, first.take(array)).hashes

        pieces = each_array(arrays_of(column), step, lambda: expectation_of(first.rule.key_type))
        # The builder needs a key type, which the first piece with a key gives.
        hashes = itertools.chain([next(filter(len, pieces), memoryview(b""))], pieces)
        chosen = options("static", first.rule.key_type, seed)
        handle = _native.build_static(hashes, rate(fpr), chosen)
        _native.set_key_type(handle, first.rule.key_type, True)
        _native.set_columns(handle, first.rule.columns)
        return cls._wrap(handle)

    @classmethod
    def from_bytes(cls, saved: bytes | bytearray | memoryview) -> "Filter":
        """Copies a filter out of what to_bytes or save wrote."""
        return cls._wrap(_native.from_bytes(saved))

    # ---- Keys ----

    def _key_type(self) -> int:
        return _native.describe(self._handle)[1]

    def _rule(self) -> Rule:
        return Rule.of(_native.describe(self._handle))

    def _apply(self, action: Action, array: Array) -> Answers:
        try:
            bitmap, rounded, overfilled = _native.apply(self._handle, action, array)
        except _ColumnFailure as failure:
            excuse(failure, self._rule(), array)
            return np.zeros(_native.rows(array), bool)
        if overfilled:
            self._owes_a_warning = True
        warn_if_rounded(rounded)
        return unpack(bitmap, 0 if action == Action.ADD else _native.rows(array))

    def _step(self, action: Action) -> Callable[[Array], Answers]:
        if action.adds and self._needs_the_time:
            self._settle_clock()
        if not action.adds or not _native.is_blank(self._handle):
            return super()._step(action)
        first = FirstColumn(self._rule())

        def step(array: Array) -> Answers:
            _native.set_key_type(self._handle, first.take(array).key_type, False)
            return self._apply(action, array)

        return step

    def _after_adding(self) -> None:
        if self._owes_a_warning:
            self._owes_a_warning = False
            warn_overfilled(self.estimate(), self.info)

    def _answer(self, action: Action, keys: object) -> Answers | bool:
        found = None if self._needs_the_time else _native.try_one(self._handle, action, keys)
        return super()._answer(action, keys) if found is None else found

    def add(self, keys: Column | Key) -> None:
        """Adds a column or one key. Nulls and NaN are left out."""
        if self._needs_the_time or _native.try_one(self._handle, _ADD, keys) is None:
            super()._answer(Action.ADD, keys)

    def __contains__(self, key: object) -> bool:
        found = _native.try_one(self._handle, _CONTAINS, key)
        return super().__contains__(key) if found is None else found

    @overload
    def remove(self, keys: Column) -> Answers:
        ...

    @overload
    def remove(self, keys: Key) -> bool:
        ...

    def remove(self, keys: Column | Key) -> Answers | bool:
        """Takes one copy of each key out of a counting or cuckoo filter, and says which were in.

        Remove only keys that you added: removing a false positive loses other keys.
        """
        return self._answer(Action.REMOVE, keys)

    # ---- The whole filter ----

    @property
    def info(self) -> Info:
        return info_from(_native.describe(self._handle))

    def estimate(self) -> Estimate:
        """Reads the whole filter to say how full it is."""
        return Estimate(*_native.estimate(self._handle))

    def clear(self) -> None:
        """Forgets every key, but not their type."""
        _native.clear(self._handle)

    def advance(self, now: int) -> None:
        """Tells a filter whose window follows your clock the time. Call it before each batch."""
        _native.advance(self._handle, unsigned(now, "now"))
        self._needs_the_time = False

    def copy(self) -> "Filter":
        """An independent filter, which is writable unless it is static."""
        return self._wrap(_native.copy(self._handle))

    def _combine(self, other: "Filter", intersects: bool) -> "Filter":
        if not isinstance(other, Filter):
            raise TypeError(f"a filter combines with a filter, not with {type(other).__name__}")
        ours, theirs = self._rule(), other._rule()
        if ours.columns and theirs.columns and ours.key_type == theirs.key_type:
            merged([ours, ours._replace(columns=theirs.columns)])
        # One that is empty and has no key type yet goes with any.
        if ours.key_type == UNTYPED != theirs.key_type:
            _native.set_key_type(self._handle, theirs.key_type, False)
        elif theirs.key_type == UNTYPED != ours.key_type:
            other = other.copy()
            _native.set_key_type(other._handle, ours.key_type, False)
        if _native.combine(self._handle, other._handle, intersects):
            warn_overfilled(self.estimate(), self.info)
        return self

    def __ior__(self, other: "Filter") -> "Filter":
        return self._combine(other, False)

    def __iand__(self, other: "Filter") -> "Filter":
        return self._combine(other, True)

    def union(self, other: "Filter") -> "Filter":
        """A new filter with the keys of either. The two need the same parameters."""
        return self.copy()._combine(other, False)

    def intersection(self, other: "Filter") -> "Filter":
        """A new filter with the keys of both. The two need the same parameters."""
        return self.copy()._combine(other, True)

    def __or__(self, other: "Filter") -> "Filter":
        return self.union(other)

    def __and__(self, other: "Filter") -> "Filter":
        return self.intersection(other)

    # ---- Storing ----

    def save(self, path: Path) -> None:
        """Replaces the file atomically, so the old one survives any failure."""
        if _native.save(self._handle, os.fsencode(path)):
            warn_overfilled(self.estimate(), self.info)

    def to_bytes(self) -> bytes:
        """What save would write."""
        return _native.to_bytes(self._handle)

    def __getstate__(self) -> tuple[bytes | Source, int]:
        by_reference = self._source if self._source and self._source.is_current() else None
        return by_reference or self.to_bytes(), self._key_type()

    def __setstate__(self, state: tuple[bytes | Source, int]) -> None:
        stored, key_type = state
        if isinstance(stored, Source):
            self._source = stored
            self._take(map_again(stored, key_type))
        else:
            self._take(_native.from_bytes(stored))

    def __sizeof__(self) -> int:
        """The bits of a mapped filter belong to its file."""
        return super().__sizeof__() + (0 if self._source else self.info.nbytes)

    def __copy__(self) -> "Filter":
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Filter":
        return self.copy()

    def __repr__(self) -> str:
        info = self.info
        return f"<Filter {info.kind}, keys={info.keys}, capacity={info.capacity}, fpr={info.fpr}>"


def load(
    path: Path, *, mmap: bool = False, keys: KeyType | None = None, clock: Clock | None = None
) -> Filter:
    """Opens a saved filter, and verifies all of it.

    With `mmap` the filter is read-only, and shares its memory with other processes. `keys` is the
    key type that the file must have, and `clock` is whose clock its window must follow. If the file
    records neither, you vouch for them.
    """
    source = Source.of(os.fsencode(path)) if mmap else None
    handle = _native.load(os.fsencode(path), mmap)
    if keys is not None:
        wanted, recorded = key_type_number(keys), _native.describe(handle)[1]
        if recorded not in (UNTYPED, wanted):
            raise KeyTypeError(f"{os.fsdecode(path)}: {expectation_of(recorded)}, not {keys!r}")
        _native.set_key_type(handle, wanted, True)
    if clock is not None:
        try:
            _native.set_clock(handle, clock_number(clock))
        except MismatchError:
            message = f"{os.fsdecode(path)}: it has no window that follows the {clock!r} clock"
            raise MismatchError(message) from None
    loaded = Filter._wrap(handle)
    if mmap and loaded.info.clock == "system":
        return loaded.copy()  # keys leave it as time passes, which a mapping cannot do
    loaded._source = source
    return loaded

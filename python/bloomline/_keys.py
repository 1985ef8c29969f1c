"""What local and shared filters have in common: how keys come in, and how answers go out."""

import abc
import datetime
import decimal
import enum
import functools
import sys
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, KeysView, Set, ValuesView
from typing import Any, Protocol, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, array_of_one, arrays_of, is_column
from ._parameters import KEY_TYPES, TUPLE, UNTYPED, Estimate, Info
from .errors import KeyTypeError, OverfillWarning, PrecisionWarning, _ColumnFailure


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]:
        ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object:
        ...


Key: TypeAlias = (
    str
    | bytes
    | bytearray
    | int
    | float
    | decimal.Decimal
    | datetime.date
    | uuid.UUID
    | np.generic
    | None
)
Column: TypeAlias = (
    NDArray[Any]
    | _ArrowArray
    | _ArrowStream
    | list[Any]
    | tuple[Any, ...]
    | range
    | Set[Any]
    | KeysView[Any]
    | ValuesView[Any]
    | Iterator[Any]
)
Answers: TypeAlias = NDArray[np.bool_]
Result = TypeVar("Result")


class Action(enum.IntEnum):
    """As in native.h."""

    CONTAINS = 0
    ADD = 1
    TEST_AND_ADD = 2
    REMOVE = 3

    @property
    def adds(self) -> bool:
        return self in (Action.ADD, Action.TEST_AND_ADD)


def unpack(bitmap: bytes, rows: int) -> Answers:
    return np.unpackbits(np.frombuffer(bitmap, np.uint8), count=rows, bitorder="little").view(bool)


def warn(message: str, category: type[Warning]) -> None:
    """Blames the nearest caller outside the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, level)


def warn_if_rounded(count: int) -> None:
    if count:
        warn(
            "some floats are so large that they may be rounded integers, which would not match; "
            "keep such keys in an integer column (in pandas, 'Int64' can hold nulls)",
            PrecisionWarning,
        )


def warn_overfilled(estimate: Estimate, info: Info) -> None:
    warn(
        f"the filter is overfilled: about {estimate.keys} keys for a capacity of {info.capacity}, "
        f"so its error rate is {estimate.fpr:.3g} where {info.fpr:g} was asked for; "
        "use a larger capacity",
        OverfillWarning,
    )


def expectation_of(key_type: int) -> str:
    if key_type != UNTYPED:
        return f"the filter's keys are {KEY_TYPES[key_type]!r}"
    return (
        "the filter records no key type, so it takes only strings and bytes. If it was built from "
        "lines of digits, pass strings, or build it again with --keys int; if from 64-bit integers "
        "in C, load it with keys='int'; and give a new shared filter its type with keys="
    )


def each_array(
    arrays: Iterable[Array], step: Callable[[Array], Result], expectation: Callable[[], str]
) -> Iterator[Result]:
    """Runs a step on each array, and makes a failure name its row in the whole column."""
    first_row = 0
    for array in arrays:
        rows = _native.rows(array)  # first, since the step may hand the array on
        try:
            yield step(array)
        except _ColumnFailure as failure:
            raise failure.explained(first_row, expectation()) from None
        first_row += rows


def joined(answers: Iterable[Answers]) -> Answers:
    parts = list(answers)
    return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, bool), *parts])


class KeySet(abc.ABC):
    """The calls on keys. Each takes a column, or a single key."""

    @abc.abstractmethod
    def _key_type(self) -> int:
        ...

    @abc.abstractmethod
    def _apply(self, action: Action, array: Array) -> Answers:
        """Acts on one array. Nobody reads the answers to an add."""

    def _after_adding(self) -> None:
        """Runs when a whole column is in, so that a warning raised as an error loses no key."""

    def _is_column(self, keys: object) -> bool:
        if isinstance(keys, tuple):
            return self._key_type() != TUPLE or all(isinstance(key, tuple) for key in keys)
        return is_column(keys)

    def _step(self, action: Action) -> Callable[[Array], Answers]:
        """What acts on each array of one column."""
        return functools.partial(self._apply, action)

    def _run(self, action: Action, arrays: Iterable[Array]) -> Answers:
        step = self._step(action)
        answers = joined(each_array(arrays, step, lambda: expectation_of(self._key_type())))
        if action.adds:
            self._after_adding()
        return answers

    def _answer(self, action: Action, keys: object) -> Answers | bool:
        if self._is_column(keys):
            return self._run(action, arrays_of(keys))
        return bool(self._run(action, (array_of_one(keys),)).any())

    def add(self, keys: Column | Key) -> None:
        """Adds a column or one key. Nulls and NaN are left out."""
        self._answer(Action.ADD, keys)

    @overload
    def contains(self, keys: Column) -> Answers:
        ...

    @overload
    def contains(self, keys: Key) -> bool:
        ...

    def contains(self, keys: Column | Key) -> Answers | bool:
        """Says of each row whether it may have been added. False is certain; a null is False."""
        return self._answer(Action.CONTAINS, keys)

    @overload
    def test_and_add(self, keys: Column) -> Answers:
        ...

    @overload
    def test_and_add(self, keys: Key) -> bool:
        ...

    def test_and_add(self, keys: Column | Key) -> Answers | bool:
        """Adds the keys, and says of each whether it was seen before, in this column too."""
        return self._answer(Action.TEST_AND_ADD, keys)

    def __contains__(self, key: object) -> bool:
        if not isinstance(key, tuple) and is_column(key):
            raise KeyTypeError("`in` takes one key; use contains() for a column")
        return bool(self._run(Action.CONTAINS, (array_of_one(key),))[0])

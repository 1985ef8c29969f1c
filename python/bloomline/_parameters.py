"""A filter's parameters, between Python's names and the library's numbers."""

import datetime
import itertools
import operator
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, cast

from . import _native
from .errors import ArgumentError

Kind: TypeAlias = Literal[
    "blocked", "classic", "counting", "cuckoo", "scalable", "rotating", "static", "register"
]
KeyType: TypeAlias = Literal["text", "nocase", "hex", "int", "float", "time", "tuple", "uuid"]
Clock: TypeAlias = Literal["own", "system"]
Described: TypeAlias = tuple[int, int, int, float, int, int, int, str, str, int, int]


def _names(name_of: Callable[[int], str | None]) -> list[str]:
    return [name or "" for name in itertools.takewhile(bool, map(name_of, itertools.count()))]


KINDS = _names(_native.kind_name)
KEY_TYPES = _names(_native.key_type_name)
UNTYPED = 0
TEXT, INT, FLOAT, TUPLE = map(KEY_TYPES.index, ("text", "int", "float", "tuple"))
CLOCKS = ["unknown", "own", "system"]
_COLUMNS = {"s": "text", "u": "uuid", "n": "number", "t": "time", "z": "zoned time"}


class Info(NamedTuple):
    """What a filter was made with."""

    kind: Kind
    keys: KeyType | None
    capacity: int
    fpr: float
    seed: int
    nbytes: int
    window: int
    kernel: str
    columns: tuple[str, ...]
    clock: Clock | None


class Estimate(NamedTuple):
    """How full a filter is: about how many keys it holds, and its error rate now."""

    keys: int
    fpr: float
    overfilled: bool


def _number_of(name: str, names: list[str], what: str, first: int = 0) -> int:
    if name not in names[first:]:
        raise ArgumentError(f"{what} must be one of {', '.join(names[first:])}, not {name!r}")
    return names.index(name)


def key_type_number(keys: str | None) -> int:
    return UNTYPED if keys is None else _number_of(keys, KEY_TYPES, "keys", UNTYPED + 1)


def clock_number(clock: Clock) -> int:
    return _number_of(clock, CLOCKS, "clock", 1)


def column_names(columns: str) -> tuple[str, ...]:
    return tuple(_COLUMNS.get(letter, letter) for letter in columns)


def milliseconds(window: datetime.timedelta) -> int:
    if window <= datetime.timedelta():
        raise ArgumentError(f"window must be longer than nothing, not {window}")
    return -(-window // datetime.timedelta(milliseconds=1))


def unsigned(value: int | float, what: str, bits: int = 64) -> int:
    """Takes a whole float too, since people write a capacity as 1e6."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, float) or not 0 <= operator.index(value) < 1 << bits:
        raise ArgumentError(f"{what} must be a whole number from 0 to 2**{bits} - 1, not {value}")
    return operator.index(value)


def rate(fpr: float) -> float:
    if not 0 < fpr < 1:
        raise ArgumentError(f"fpr must lie between 0 and 1, such as 0.01 for 1%, not {fpr}")
    return fpr


def options(kind: str, key_type: int, seed: int, window: int = 0) -> tuple[int, int, int, int]:
    kind_number = _number_of(kind, KINDS, "kind")
    return kind_number, key_type, unsigned(seed, "seed"), unsigned(window, "window")


def info_from(described: Described) -> Info:
    kind, key_type, capacity, fpr, seed, nbytes, window, kernel, columns, clock, _ = described
    return Info(
        cast(Kind, KINDS[kind]),
        None if key_type == UNTYPED else cast(KeyType, KEY_TYPES[key_type]),
        capacity,
        fpr,
        seed,
        nbytes,
        window,
        kernel,
        column_names(columns),
        cast(Clock, CLOCKS[clock]) if clock else None,
    )

"""What a filter's hashes depend on: how a first column decides that, and hashing by it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, arrays_of
from ._keys import Action, Answers, each_array, expectation_of, unpack, warn_if_rounded
from ._parameters import FLOAT, INT, KEY_TYPES, TEXT, UNTYPED, Described, column_names
from .errors import KeyTypeError, MismatchError, _ColumnFailure

_FOR_LOOKUP, _RESPELT = 1, 2  # as in bloomline/arrow.h


class Rule(NamedTuple):
    kind: int
    key_type: int
    seed: int
    columns: str = ""

    @classmethod
    def of(cls, described: Described) -> "Rule":
        return cls(described[0], described[1], described[4], described[8])

    def after(self, array: Array) -> "Rule":
        """What the rule of an empty filter becomes when the array is added."""
        return FirstColumn(self).take(array)


class FirstColumn:
    """Follows the rule of an empty filter through the pieces of the first column that it gets."""

    def __init__(self, asked: Rule) -> None:
        self.rule, self.has_keys = asked, False
        self._is_free = asked.key_type == UNTYPED

    def take(self, array: Array) -> Rule:
        if self.has_keys and not (self._is_free and self.rule.key_type == INT):
            return self.rule
        suggested, columns = _native.suggest_key_type(array)
        # Text stays untyped, which every release can open. Integers hash the same as FLOAT.
        if self._is_free and suggested != TEXT and (not self.has_keys or suggested == FLOAT):
            self.rule = self.rule._replace(key_type=suggested)
        if suggested == self.rule.key_type and not self.rule.columns:
            self.rule = self.rule._replace(columns=columns)
        self.has_keys |= suggested != UNTYPED
        return self.rule


def rule_for(column: object, asked: Rule) -> Rule | None:
    """The rule of a new filter once the column is in it, or None if the column holds no key."""
    first = FirstColumn(asked)
    for _ in each_array(arrays_of(column), first.take, lambda: expectation_of(asked.key_type)):
        pass
    return first.rule if first.has_keys else None


def merged(rules: Iterable[Rule]) -> Rule:
    """The rule of a whole column, from those of one or more of its parts."""
    distinct = set(rules)
    if {rule.key_type for rule in distinct} == {INT, FLOAT}:
        distinct = {rule._replace(key_type=FLOAT) for rule in distinct}
    if len(distinct) > 1:
        names = [_named(rule.columns) or KEY_TYPES[rule.key_type or TEXT] for rule in distinct]
        raise KeyTypeError(f"keys of different types are mixed: {' and '.join(sorted(names))}")
    return distinct.pop()


def _named(columns: str) -> str:
    return columns and f"({', '.join(column_names(columns))})"


def excuse(failure: _ColumnFailure, rule: Rule, array: Array) -> None:
    """Raises the failure, unless it is about the type of an array that holds no key."""
    if not failure.is_of_another_type:
        raise failure
    suggested, columns = _native.suggest_key_type(array)
    if suggested == rule.key_type and columns:
        message = f"the keys have the columns {_named(columns)}, "
        message += f"but the filter's have {_named(rule.columns)}"
        raise _ColumnFailure(MismatchError(message), 0)
    if suggested != UNTYPED:
        raise failure


class Hashed(NamedTuple):
    hashes: memoryview  # of the rows that hold a key
    rows: bytes  # a bitmap of those
    has_two_spellings: bool


def hash_array(array: Array, rule: Rule, flags: int = 0) -> Hashed:
    try:
        hashes, count, rows, rounded, respell = _native.hash_column(array, rule, flags)
    except _ColumnFailure as failure:
        excuse(failure, rule, array)
        return Hashed(memoryview(b"").cast("Q"), bytes(_native.rows(array) // 8 + 1), False)
    warn_if_rounded(rounded)
    return Hashed(memoryview(hashes).cast("Q")[:count], rows, respell)


def hashes_of(column: object, rule: Rule) -> Iterator[NDArray[np.uint64]]:
    """The hashes that adding the column would store, a piece at a time."""

    def step(array: Array) -> NDArray[np.uint64]:
        return np.frombuffer(hash_array(array, rule).hashes, np.uint64)

    return each_array(arrays_of(column), step, lambda: expectation_of(rule.key_type))


def ask_by_hashes(
    rule: Rule, action: Action, array: Array, ask: Callable[[Action, memoryview], bytes]
) -> Answers:
    """Acts on a filter that takes only hashes. `ask` answers for those in a bitmap."""

    def answer(action: Action, hashed: Hashed) -> Answers:
        bitmap = ask(action, hashed.hashes)
        if action == Action.ADD:
            return np.zeros(0, bool)
        answers = unpack(hashed.rows, _native.rows(array))
        answers[answers.copy()] = unpack(bitmap, len(hashed.hashes))
        return answers

    hashed = hash_array(array, rule, 0 if action.adds else _FOR_LOOKUP)
    answers = answer(action, hashed)
    if hashed.has_two_spellings and action in (Action.CONTAINS, Action.TEST_AND_ADD):
        answers |= answer(Action.CONTAINS, hash_array(array, rule, _FOR_LOOKUP | _RESPELT))
    return answers

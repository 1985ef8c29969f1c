"""One filter, shared by many processes through Redis or Valkey."""

import contextlib
import os
import threading
from collections.abc import Iterator

from . import _native
from ._arrays import Array
from ._keys import Action, Answers, KeySet
from ._parameters import (
    Estimate,
    Info,
    KeyType,
    info_from,
    key_type_number,
    options,
    rate,
    unsigned,
)
from ._rule import Rule, ask_by_hashes
from .errors import MismatchError, _ColumnFailure, _need
from .filter import Filter


class RedisFilter(KeySet):
    """The filter called `name` on a server or a cluster. A fault is an exception, never False.

    It connects when first used, and again after a fork. Threads that share one take turns.
    """

    def __init__(
        self,
        url: str,
        name: str,
        *,
        timeout: float = 5.0,
        wait_replicas: int = 0,
        password: str | None = None,
        tls_ca_file: str | os.PathLike[str] | None = None,
        tls_cert_file: str | os.PathLike[str] | None = None,
        tls_key_file: str | os.PathLike[str] | None = None,
    ) -> None:
        _need("redis_open", "Redis", "install libhiredis-dev")
        ca, cert, key = (
            None if path is None else os.fspath(path)
            for path in (tls_ca_file, tls_cert_file, tls_key_file)
        )
        milliseconds = max(1, unsigned(round(timeout * 1000), "timeout in milliseconds", 32))
        replicas = unsigned(wait_replicas, "wait_replicas", 32)
        self.name = name
        self._settings = (url, name, milliseconds, replicas, password, ca, cert, key)
        self._rule: Rule | None = None
        self._open()

    def _open(self) -> None:
        self._connection = (os.getpid(), threading.Lock(), _native.redis_open(*self._settings))

    @contextlib.contextmanager
    def _turn(self) -> Iterator[object]:
        if self._connection[0] != os.getpid():
            self._open()
        _, lock, handle = self._connection
        with lock:
            yield handle

    def close(self) -> None:
        """Lets go of the connections. The filter stays on the server; a later call reconnects."""
        self._open()

    def __enter__(self) -> "RedisFilter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_connection"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._open()

    def __repr__(self) -> str:
        return f"<RedisFilter {self.name!r}>"

    # ---- Keys ----

    def _fetch_rule(self) -> Rule:
        with self._turn() as handle:
            rule = self._rule = Rule.of(_native.redis_describe(handle))
        return rule

    def _key_type(self) -> int:
        return (self._rule or self._fetch_rule()).key_type

    def _apply_by(self, rule: Rule, action: Action, array: Array) -> Answers:
        def ask(action: Action, hashes: memoryview) -> bytes:
            with self._turn() as handle:
                return _native.redis_apply(handle, action, rule.key_type, rule.seed, hashes)

        return ask_by_hashes(rule, action, array, ask)

    def _apply(self, action: Action, array: Array) -> Answers:
        rule = self._rule or self._fetch_rule()
        try:
            return self._apply_by(rule, action, array)
        except (MismatchError, _ColumnFailure):
            newer = self._fetch_rule()  # a push may have brought another seed or key type
            if newer != rule:
                return self._apply_by(newer, action, array)
            raise

    # ---- The whole filter ----

    def create(
        self, capacity: int, fpr: float = 0.01, *, keys: KeyType | None = None, seed: int = 0
    ) -> bool:
        """Makes an empty filter unless the name has one, and says whether this call made it.

        Without `keys` it takes strings and bytes.
        """
        chosen = options("blocked", key_type_number(keys), seed)
        with self._turn() as handle:
            created = _native.redis_create(
                handle, unsigned(capacity, "capacity"), rate(fpr), chosen
            )
        self._rule = None
        return created

    def push(self, local: Filter) -> None:
        """Replaces the shared filter with a copy of a blocked one, in one atomic switch."""
        with self._turn() as handle:
            _native.redis_push(handle, local._handle)
        self._rule = None

    def pull(self) -> Filter:
        """A local copy."""
        with self._turn() as handle:
            return Filter._wrap(_native.redis_pull(handle))

    def drop(self) -> None:
        """Deletes the filter from the server."""
        with self._turn() as handle:
            _native.redis_drop(handle)
        self._rule = None

    @property
    def info(self) -> Info:
        """Asks the server, and checks that every part of the filter is in place."""
        with self._turn() as handle:
            return info_from(_native.redis_describe(handle))

    def estimate(self) -> Estimate:
        """Says how full the filter is, from a sample."""
        with self._turn() as handle:
            return Estimate(*_native.redis_estimate(handle))

"""One filter, shared by many processes through Redis or Valkey."""

import contextlib
import datetime
import os
import threading
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from . import _native
from ._arrays import Array
from ._keys import Action, Answers, KeySet, warn_overfilled
from ._parameters import (
    KEY_TYPES,
    Estimate,
    Info,
    KeyType,
    info_from,
    key_type_number,
    milliseconds,
    options,
    rate,
    unsigned,
)
from ._rule import Rule, ask_by_hashes
from .errors import ArgumentError, MismatchError, _ColumnFailure, _need
from .filter import Filter, Path


class _Settings(NamedTuple):
    """The arguments of _native.redis_open."""

    url: str
    name: str
    timeout_ms: int
    wait_replicas: int
    allow_replica: bool
    password: str | None
    tls_ca_file: str | None
    tls_cert_file: str | None
    tls_key_file: str | None

    def without_password(self) -> "_Settings":
        """Reads the URL as bloomline_redis_open does."""
        scheme, _, rest = self.url.partition("://")
        login, at, address = rest.rpartition("@")
        if not at or (scheme.lower() == "unix" and rest.startswith("/")):
            return self._replace(password=None)
        user, colon, _ = login.partition(":")
        other = os.getenv("BLOOMLINE_REDIS_PASSWORD") if self.password is None else self.password
        login = f"{user}:@" if colon or other else ":@"
        return self._replace(url=f"{scheme}://{login}{address}", password=None)


def _has_columns(rule: Rule) -> bool:
    return KEY_TYPES[rule.key_type] in ("time", "tuple")


class RedisFilter(KeySet):
    """The filter called `name` on a server or a cluster. A fault is an exception, never False.

    It connects when first used, and again after a fork. Threads that share one take turns. A
    pickle holds no password: where it is loaded, BLOOMLINE_REDIS_PASSWORD gives that.
    """

    def __init__(
        self,
        url: str,
        name: str,
        *,
        timeout: float = 5.0,
        wait_replicas: int = 0,
        allow_replica: bool = False,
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
        timeout_ms = max(1, unsigned(round(timeout * 1000), "timeout in milliseconds", 32))
        replicas = unsigned(wait_replicas, "wait_replicas", 32)
        self._start(
            _Settings(url, name, timeout_ms, replicas, bool(allow_replica), password, ca, cert, key)
        )

    def _start(self, settings: _Settings) -> None:
        self.name, self._settings = settings.name, settings
        self._pickled = tuple(settings.without_password())
        self._forget()
        self._open()

    def _forget(self) -> None:
        self._rule: Rule | None = None
        self._may_be_empty = True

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

    def __getstate__(self) -> tuple[Any, ...]:
        return self._pickled

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._start(_Settings(*state))

    def __copy__(self) -> "RedisFilter":
        made = type(self).__new__(type(self))
        made._start(self._settings)
        return made

    def __deepcopy__(self, memo: dict[int, Any]) -> "RedisFilter":
        return self.__copy__()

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

    def _learn_columns(self, rule: Rule, array: Array) -> Rule:
        """Only an empty filter learns them, since nobody knows what is in another."""
        columns = rule.after(array).columns
        if columns == rule.columns or not self._may_be_empty:
            return rule
        self._may_be_empty = not self.estimate().keys
        if self._may_be_empty:
            with self._turn() as handle:
                _native.redis_set_columns(handle, columns)
        return self._fetch_rule()

    def _apply(self, action: Action, array: Array) -> Answers:
        # The library notices another seed or key type, but hashes do not show their columns.
        rule = self._rule if self._rule and not _has_columns(self._rule) else self._fetch_rule()
        try:
            if action.adds and _has_columns(rule):
                rule = self._learn_columns(rule, array)
            return self._apply_by(rule, action, array)
        except (MismatchError, _ColumnFailure):
            newer = self._fetch_rule()  # another client may have pushed, or set the columns
            if newer != rule:
                return self._apply_by(newer, action, array)
            raise

    def _after_adding(self) -> None:
        with self._turn() as handle:
            overfill = _native.redis_watch_fill(handle)
        if overfill:
            warn_overfilled(Estimate(*overfill), self.info)

    # ---- The whole filter ----

    def create(
        self,
        capacity: int,
        fpr: float | None = None,
        *,
        kind: Literal["blocked", "scalable", "rotating"] | None = None,
        keys: KeyType | None = None,
        seed: int = 0,
        window: datetime.timedelta | None = None,
    ) -> bool:
        """Makes an empty filter unless the name has one, and says whether this call made it.

        Without `fpr` a new one errs once in a million, and an existing one may have any rate.
        Without `keys` it takes strings and bytes. A scalable one grows past its capacity. With a
        `window`, a key stays for that long and is gone after twice that, by the server's clock.
        """
        if window is not None and not isinstance(window, datetime.timedelta):
            raise ArgumentError("window needs a unit: pass a timedelta, such as timedelta(hours=1)")
        if window is not None and kind not in (None, "rotating"):
            raise ArgumentError("only a filter of kind='rotating' has a window")
        length = 0 if window is None else milliseconds(window)
        kind = kind or ("rotating" if length else "blocked")
        chosen = options(kind, key_type_number(keys), seed, length)
        rates = () if fpr is None else (rate(fpr),)
        with self._turn() as handle:
            created = _native.redis_create(handle, unsigned(capacity, "capacity"), chosen, *rates)
        self._forget()
        return created

    def push(self, local: Filter | Path) -> None:
        """Replaces the shared filter with a blocked or scalable one, in one atomic switch.

        Given a file's path, it holds only a few megabytes of the file at a time.
        """
        with self._turn() as handle:
            if isinstance(local, Filter):
                _native.redis_push(handle, local._handle)
            else:
                _native.redis_push_file(handle, os.fsencode(local))
        self._forget()

    def pull(self) -> Filter:
        """A local copy."""
        with self._turn() as handle:
            return Filter._wrap(_native.redis_pull(handle))

    def drop(self) -> None:
        """Deletes the filter from the server."""
        with self._turn() as handle:
            _native.redis_drop(handle)
        self._forget()

    @property
    def info(self) -> Info:
        """Asks the server, and checks that every part of the filter is in place."""
        with self._turn() as handle:
            return info_from(_native.redis_describe(handle))

    def estimate(self) -> Estimate:
        """Says how full the filter is, from a sample."""
        with self._turn() as handle:
            return Estimate(*_native.redis_estimate(handle))

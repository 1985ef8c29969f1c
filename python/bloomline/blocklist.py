"""Blocklists of addresses, prefixes, ranges, names and URLs."""

import ipaddress
import os
import tempfile
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, array_of_one, arrays_of, is_column
from ._keys import Answers, Column, each_array, joined, unpack, warn
from ._parameters import rate
from .errors import ArgumentError, KeyTypeError, ListWarning, _need
from .filter import Path

Text: TypeAlias = str | bytes | ipaddress.IPv4Address | ipaddress.IPv6Address | None
Columns: TypeAlias = str | int | Iterable[str | int] | None


class Entry(NamedTuple):
    """An entry in its canonical form, and the first list that held it."""

    text: str
    source: str
    allows: bool = False


def _need_blocklists() -> None:
    packages = "libunistring-dev, nettle-dev, zlib1g-dev, libzstd-dev, liblzma-dev and libbz2-dev"
    _need("blocklist_load", "blocklists", f"install {packages}")


def _spelt(item: Any) -> Any:
    return str(item) if isinstance(item, (ipaddress.IPv4Address, ipaddress.IPv6Address)) else item


def _one_or_more(given: Any) -> list[Any]:
    return [given] if isinstance(given, (str, bytes, int, os.PathLike)) else list(given)


class _Notices:
    """What the reader says of one list. Skipped lines can be millions, so only one is kept."""

    SKIP, WARNING, ERROR = range(3)

    def __init__(self, name: str) -> None:
        self.name = name
        self.skips = 0
        self.first: dict[int, str] = {}

    def __call__(self, kind: int, line: int, reason: bytes, text: bytes) -> None:
        self.skips += kind == self.SKIP
        if kind not in self.first:
            place = f"{self.name}:{line}" if line else self.name
            quoted = f": {text[:200].decode(errors='replace')!r}" if text else ""
            self.first[kind] = f"{place}: {reason.decode(errors='replace')}{quoted}"

    def cause(self) -> str:
        return "; ".join(self.first[kind] for kind in (self.ERROR, self.SKIP) if kind in self.first)

    def warn(self) -> None:
        if self.skips:
            warn(f"skipped {self.skips}, the first at {self.first[self.SKIP]}", ListWarning)
        if self.WARNING in self.first:
            warn(self.first[self.WARNING], ListWarning)


class _Builder:
    ALLOW, STRICT, SUBDOMAINS, SHARE_EXCEPTIONS, ALL_COLUMNS = 0x1, 0x2, 0x8, 0x10, 0x20

    def __init__(self, strict: bool, subdomains: bool, share_exceptions: bool) -> None:
        _need_blocklists()
        self.handle = _native.builder_create()
        self.columns = b""
        self.flags = self.STRICT * bool(strict) | self.SUBDOMAINS * bool(subdomains)
        self.flags |= self.SHARE_EXCEPTIONS * bool(share_exceptions)

    def choose(self, column: Columns, columns: Columns) -> None:
        if column is not None and columns is not None:
            raise ArgumentError("give column or columns, not both")
        self.flags |= self.ALL_COLUMNS * (columns is not None)
        given = column if columns is None else columns
        names = [] if given is None else _one_or_more(given)
        self.columns = b"".join(f"{name}\0".encode() for name in names)

    def add(self, name: Path, text: bytes | None, allows: bool) -> None:
        notices = _Notices(os.fsdecode(name))
        flags = self.flags | self.ALLOW * allows
        try:
            _native.builder_add(self.handle, os.fsencode(name), text, self.columns, flags, notices)
        except ArgumentError as error:
            raise ArgumentError(notices.cause() or str(error)) from None
        notices.warn()

    def build(self, fpr: float | None) -> "Blocklist":
        return Blocklist._wrap(_native.builder_build(self.handle, 0 if fpr is None else rate(fpr)))


class Blocklist:
    """Says exactly which addresses, names and URLs are listed, however they are spelt.

    Blocklist(entries) takes lines in any of the published forms, such as "192.0.2.0/24" and
    "*.example.com". A blocklist never changes, and any number of threads may share it.
    """

    _handle: object

    def __init__(
        self,
        entries: Iterable[object],
        *,
        allow: Iterable[object] = (),
        strict: bool = False,
        subdomains: bool = False,
    ) -> None:
        builder = _Builder(strict, subdomains, False)
        for name, lines, allows in (("entries", entries, False), ("allow", allow, True)):
            text = b"\n".join(
                line if isinstance(line, bytes) else str(line).encode()
                for line in _one_or_more(lines)
                if line is not None and line == line
            )
            if text:
                builder.add(name, text, allows)
        self._handle = builder.build(None)._handle

    @classmethod
    def _wrap(cls, handle: object) -> "Blocklist":
        made = cls.__new__(cls)
        made._handle = handle
        return made

    @staticmethod
    def compile(
        paths: Path | Iterable[Path],
        *,
        allow: Path | Iterable[Path] = (),
        column: Columns = None,
        columns: Columns = None,
        subdomains: bool = False,
        share_exceptions: bool = False,
        strict: bool = False,
        fpr: float | None = None,
    ) -> "Blocklist":
        """Reads list files, as `bloomline compile` does.

        `column` names the entries' column in a table or JSON, or several of which a list has one.
        Each of `columns` gives entries. With `subdomains` bare names stand for their subdomains
        too, and with `share_exceptions` each list's exceptions apply to all. With `strict` a
        skipped line is an error and not a warning. With `fpr` names and URLs take less room, and
        are no longer exact.
        """
        builder = _Builder(strict, subdomains, share_exceptions)
        builder.choose(column, columns)
        for given, allows in ((paths, False), (allow, True)):
            for path in _one_or_more(given):
                builder.add(path, None, allows)
        return builder.build(fpr)

    @classmethod
    def load(cls, path: Path, *, mmap: bool = False) -> "Blocklist":
        """Opens a compiled file, and verifies all of it."""
        _need_blocklists()
        return cls._wrap(_native.blocklist_load(os.fsencode(path), mmap))

    def save(self, path: Path) -> None:
        """Replaces the file atomically."""
        _native.blocklist_save(self._handle, os.fsencode(path))

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := os.path.join(folder, "blocklist"))
            with open(path, "rb") as file:
                return file.read()

    def __setstate__(self, saved: bytes) -> None:
        _need_blocklists()
        self._handle = _native.blocklist_from_bytes(saved)

    def _check(self, arrays: Iterable[Array]) -> Answers:
        def step(array: Array) -> Answers:
            return unpack(_native.blocklist_check(self._handle, array), _native.rows(array))

        advice = "a blocklist takes strings, and contains_ipv4 takes addresses as numbers"
        return joined(each_array(arrays, step, lambda: advice))

    @overload
    def contains(self, texts: Column) -> Answers:
        ...

    @overload
    def contains(self, texts: Text) -> bool:
        ...

    def contains(self, texts: Column | Text) -> Answers | bool:
        """Says of each address, name or URL whether it is listed. A null is False."""
        if not is_column(texts):
            return texts in self
        if isinstance(texts, (list, tuple)) and not set(map(type, texts)) <= {str, bytes}:
            texts = [_spelt(text) for text in texts]
        return self._check(arrays_of(texts))

    def __contains__(self, text: object) -> bool:
        return bool(self._check((array_of_one(_spelt(text)),))[0])

    def contains_ipv4(self, addresses: NDArray[np.uint32]) -> Answers:
        """The same for addresses as numbers, where 192.0.2.1 is 0xC0000201."""
        given = np.asarray(addresses)
        if given.ndim != 1 or given.dtype.kind != "u" or given.itemsize != 4:
            raise KeyTypeError("addresses as numbers must be a column of uint32")
        packed = np.ascontiguousarray(np.require(given, np.uint32, "A"))
        return unpack(_native.blocklist_check_ipv4(self._handle, packed), len(packed))

    def match(self, text: Text) -> Entry | None:
        """The entry that lists this address, name or URL, or None if it is not listed."""
        found = None if text is None else _native.blocklist_match(self._handle, _spelt(text))
        return None if found is None else Entry(found[0].decode(), os.fsdecode(found[1]))

    def sources(self, text: Text) -> list[str]:
        """Every list that blocks this address, name or URL, by whichever entry."""
        names = [] if text is None else _native.blocklist_lists_of(self._handle, _spelt(text))
        return [os.fsdecode(name) for name in names]

    def entries(self) -> list[Entry]:
        """Each distinct entry. One compiled with `fpr` does not hold its names and URLs."""
        return [
            Entry(text.decode(), os.fsdecode(source), allows)
            for text, source, allows in _native.blocklist_entries(self._handle)
        ]

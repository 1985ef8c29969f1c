"""Lets a file stand for the filter that is mapped from it, for as long as it holds that filter."""

import functools
import os
from typing import NamedTuple

from . import _native
from .errors import MismatchError

_HEADER_SIZE = 128  # its checksum covers the checksums of all the bits


def _header_of(path: bytes) -> bytes | None:
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return file.read(_HEADER_SIZE)
    except OSError:
        return None


class Source(NamedTuple):
    path: bytes
    header: bytes | None

    @classmethod
    def of(cls, path: bytes) -> "Source":
        real = os.path.realpath(path)
        return cls(real, _header_of(real))

    def is_current(self) -> bool:
        return self.header is not None and _header_of(self.path) == self.header


@functools.lru_cache(maxsize=4)
def map_again(source: Source, key_type: int) -> object:
    """Mapping verifies the whole file, which a worker should do once, and not for each task."""
    was_current = source.is_current()
    handle = _native.load(source.path, True)
    if not was_current or not source.is_current():
        raise MismatchError(
            f"{os.fsdecode(source.path)} no longer holds the mapped filter that was pickled; "
            "to pickle the keys themselves, pickle its copy()"
        )
    _native.set_key_type(handle, key_type, True)
    return handle

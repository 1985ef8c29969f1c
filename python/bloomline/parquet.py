"""Asks the Bloom filters and statistics in Parquet files which row groups are worth reading."""

import mmap
import os
import re
from collections.abc import Iterator
from typing import Any, Protocol, overload

from . import _native
from ._keys import Column, Key
from ._parquet_keys import Keys, Sought, pyarrow
from .errors import ArgumentError, Error, FormatError, UnsupportedError, _need
from .filter import Path

__all__ = ["row_groups"]

_MOST_FILTER_HEADER = 256
_SIGNATURE_SIZE = 28  # after a footer that is in the clear, in a file with encrypted columns
# These compared the bytes of decimals, and not their values.
_MISORDERS_DECIMALS = re.compile(r"parquet-(cpp(-arrow)? version [0-3]|mr version 1\.[0-9])\.")


class _File(Protocol):
    def read(self, size: int, /) -> bytes:
        ...

    def seek(self, offset: int, whence: int = 0, /) -> int:
        ...

    def tell(self) -> int:
        ...


@overload
def row_groups(path: _File, column_name: str, keys: Column | Key) -> list[int]:
    ...


@overload
def row_groups(path: Path, column_name: str, keys: Column | Key) -> Any:
    ...


def row_groups(
    path: Path | _File, column_name: str, keys: Column | Key
) -> list[int] | dict[str, list[int]]:
    """The rising numbers of the row groups in which the column may hold any of the keys.

    `path` is a file's path or an open binary file. For a folder, the result is a dict from the path
    of each file that has such groups to their numbers.

    Keys count by value, as in a Filter, and a null matches nothing. A row group with no filter is
    judged by its minimum and maximum. pyarrow reads the footer.
    """
    _need("parquet_contains_any", "Parquet's filters", "turn BLOOMLINE_BUILD_PARQUET on")
    wanted = Keys(keys)
    if not isinstance(path, (str, bytes, os.PathLike)):
        position = path.tell()
        try:
            return _groups(path, _Ranges(path), column_name, wanted)
        finally:
            path.seek(position)
    name = os.fsdecode(path)
    if not os.path.isdir(name):
        return _groups_at(name, column_name, wanted)
    found = {file: _groups_at(file, column_name, wanted) for file in _files_in(name)}
    if not found:
        raise ArgumentError(f"{name}: the folder has no Parquet files")
    return {file: groups for file, groups in found.items() if groups}


def _files_in(folder: str) -> Iterator[str]:
    """Writers keep their notes and unfinished files under names that start with _ or a dot."""
    for name in sorted(os.listdir(folder)):
        if not name.startswith(("_", ".")):
            path = os.path.join(folder, name)
            yield from _files_in(path) if os.path.isdir(path) else [path]


class _Ranges:
    """An open file that slices as a mapping of it would, and reads only those bytes."""

    def __init__(self, file: _File) -> None:
        file.seek(0, os.SEEK_END)
        self._file, self._size = file, file.tell()

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        self._file.seek(start)
        data = b""
        while len(data) < stop - start and (more := self._file.read(stop - start - len(data))):
            data += more
        return data


def _groups_at(path: str, column_name: str, keys: Keys) -> list[int]:
    with open(path, "rb") as file:
        stored = memoryview(b"")
        if os.fstat(file.fileno()).st_size:
            stored = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        try:
            return _groups(file, stored, column_name, keys)
        except Error as error:
            raise type(error)(f"{path}: {error}") from None


def _groups(file: _File, stored: memoryview | _Ranges, column_name: str, keys: Keys) -> list[int]:
    tail = bytes(stored[-8:])
    if tail.endswith(b"PARE"):
        raise UnsupportedError("its footer is encrypted")
    if not tail.endswith(b"PAR1"):
        raise FormatError("it is not a Parquet file, or is cut short")
    try:
        footer = pyarrow("pyarrow.parquet").read_metadata(file)
    except (OSError, pyarrow().ArrowException) as error:
        if getattr(error, "errno", None):
            raise
        raise FormatError(f"its footer cannot be read: {error}") from error
    index = _column_index(footer.schema, column_name)
    column, groups = footer.schema.column(index), range(footer.num_row_groups)
    sought = keys.sought_in(column)
    if sought is not None and len(sought.values) == 0:
        return []
    # pyarrow does not say which columns are encrypted, and aborts when it is asked about one.
    is_encrypted = int.from_bytes(tail[:4], "little") == footer.serialized_size + _SIGNATURE_SIZE
    if sought is None or is_encrypted:
        return list(groups)
    is_ordered = not (
        column.logical_type.type == "DECIMAL" and _MISORDERS_DECIMALS.match(footer.created_by or "")
    )

    def may_hold(group: int, sought: Sought) -> bool:
        chunk = footer.row_group(group).column(index)
        if not hasattr(chunk, "bloom_filter_offset"):
            raise UnsupportedError("finding a file's filters needs pyarrow 25 or later")
        if chunk.physical_type != column.physical_type:  # pyarrow would abort on its statistics
            raise FormatError(f"its footer is damaged: row group {group} has another type")
        if not chunk.bloom_filter_offset or chunk.file_path:  # an old writer gave 0 for none
            return not is_ordered or _statistics_allow(chunk, sought)
        try:
            return _filter_allows(stored, chunk, sought)
        except (FormatError, UnsupportedError) as error:
            raise type(error)(f"the filter of row group {group}: {error}") from None

    return [group for group in groups if may_hold(group, sought)]


def _column_index(schema: Any, name: str) -> int:
    paths = [schema.column(index).path for index in range(len(schema))]
    if paths.count(name) != 1:
        raise ArgumentError(f"{name!r} does not name one of the columns {', '.join(paths):.500}")
    return paths.index(name)


def _statistics_allow(chunk: Any, sought: Sought) -> bool:
    found = chunk.statistics
    if found is None:
        return True
    if found.has_min_max:
        return sought.any_between(found.min_raw, found.max_raw)
    return not (found.has_null_count and found.null_count == chunk.num_values)


def _filter_allows(stored: memoryview | _Ranges, chunk: Any, sought: Sought) -> bool:
    start, length = chunk.bloom_filter_offset, chunk.bloom_filter_length
    if length is None and 0 < start < len(stored):
        length = _native.parquet_measure(stored[slice(start, start + _MOST_FILTER_HEADER)])
    if length is None or not 0 < start < start + length <= len(stored):
        raise FormatError("it lies outside the file")
    return _native.parquet_contains_any(stored[slice(start, start + length)], sought.hashes)

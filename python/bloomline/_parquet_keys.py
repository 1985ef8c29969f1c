"""Keys, as a column of a Parquet file stores them.

Columns come in as they do for a Filter. Where a key may stand for a value that cannot be named,
nothing may be ruled out.
"""

import bisect
import contextlib
import decimal
import fractions
import functools
import importlib
import json
import uuid
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import NANOSECONDS, Array, array_of_one, arrays_of, is_column
from ._keys import each_array, warn_if_rounded
from ._parameters import KEY_TYPES, TUPLE, UNTYPED
from .errors import KeyTypeError, UnsupportedError

_DAY = 86400 * 10**9
_TIME_UNITS = {"milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}
_BYTE_MEANINGS = ("None", "String", "Enum", "JSON", "BSON", "UUID")


def pyarrow(module: str = "pyarrow") -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UnsupportedError("reading Parquet's footer needs pyarrow 25 or later") from error


class _Unsure(Exception):
    """Any row group may hold one of the keys."""


# ---- What to look for ----


class Sought:
    """Numbers, of the very type that the column stores."""

    def __init__(self, values: Any) -> None:
        self.values = values

    @functools.cached_property
    def hashes(self) -> bytes:
        return _native.parquet_hash_fixed(self.values, self.values.itemsize)

    @functools.cached_property
    def _rising(self) -> Any:
        return np.sort(self.values)

    def _bound(self, raw: Any) -> Any:
        return np.array(raw).astype(self.values.dtype)[()]  # the footer gives integers signed

    def any_between(self, raw_least: Any, raw_most: Any) -> bool:
        least, most = self._bound(raw_least), self._bound(raw_most)
        if not least <= most:  # a NaN, or a writer that put values in another order
            return True
        first = bisect.bisect_left(self._rising, least)
        return first < len(self._rising) and bool(self._rising[first] <= most)


class _SoughtBytes(Sought):
    @functools.cached_property
    def hashes(self) -> bytes:
        return _native.parquet_hash_texts(self.values.__arrow_c_array__())

    @functools.cached_property
    def _rising(self) -> Any:
        return self.values.sort().to_numpy(zero_copy_only=False)

    def _bound(self, raw: Any) -> Any:
        return raw


class _SoughtDecimals(Sought):
    """Counts of the column's unit."""

    def __init__(self, values: list[int], width: int, is_fixed: bool) -> None:
        super().__init__(values)
        self.width, self.is_fixed = width, is_fixed

    @functools.cached_property
    def hashes(self) -> bytes:
        order: Literal["big", "little"] = "big" if self.is_fixed else "little"
        stored = (count.to_bytes(self.width, order, signed=True) for count in self.values)
        return _native.parquet_hash_fixed(b"".join(stored), self.width)

    @functools.cached_property
    def _rising(self) -> Any:
        return sorted(self.values)

    def _bound(self, raw: Any) -> Any:
        return int.from_bytes(raw, "big", signed=True) if self.is_fixed else raw


# ---- The keys as they were given ----


class _Exported:
    def __init__(self, array: Array) -> None:
        self.array = array

    def __arrow_c_array__(self, requested_schema: object = None) -> Array:
        return self.array


def _is_arrow(keys: object) -> bool:
    return hasattr(type(keys), "__arrow_c_array__") or hasattr(type(keys), "__arrow_c_stream__")


def _plain_values(array: Array) -> Any:
    """A pyarrow array with no nulls, and with all strings and binaries as large ones."""
    pa = pyarrow()
    values = pa.array(_Exported(array))
    if pa.types.is_struct(values.type):
        values = values.flatten()[0]
    indexes = None
    if pa.types.is_dictionary(values.type):
        values, indexes = values.dictionary, values.indices
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    if "string" in str(values.type):
        values = values.cast(pa.large_binary()).view(pa.large_string())
    elif "binary" in str(values.type):
        values = values.cast(pa.large_binary())
    elif pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    values = values if indexes is None else values.take(indexes)
    return values[:0] if values.null_count == len(values) else values.drop_null()


class Keys:
    """Reads the keys once, however many files are asked."""

    def __init__(self, given: Any) -> None:
        self._given = list(given) if isinstance(given, Iterator) and not _is_arrow(given) else given
        self._sought: dict[tuple[str, str, int], Sought | None] = {}
        self._has_nulls = False

    @functools.cached_property
    def _pieces(self) -> list[tuple[str, Any]]:
        """Each piece's key type, and its values."""

        def step(array: Array) -> tuple[str, Any]:
            key_type, rows = _native.suggest_key_type(array)[0], _native.rows(array)
            if key_type == TUPLE:
                raise KeyTypeError("the keys have several columns")
            values = _plain_values(array) if rows else ()
            self._has_nulls |= len(values) < rows
            return KEY_TYPES[key_type], values

        arrays = arrays_of(self._given) if is_column(self._given) else [array_of_one(self._given)]
        pieces = each_array(arrays, step, lambda: "a file is asked about one column")
        return [piece for piece in pieces if len(piece[1])]

    def _of(self, wanted: str, *key_types: str) -> Iterator[tuple[str, Any]]:
        for key_type, values in self._pieces:
            if key_type in key_types:
                yield key_type, values
            elif key_type != KEY_TYPES[UNTYPED]:  # which has nothing but NaN
                raise KeyTypeError(f"the file's column holds {wanted}, not {values.type}")

    def _numbers(self, wanted: str = "numbers") -> list[NDArray[Any]]:
        pieces = self._of(wanted, "int", "float")
        return [values.to_numpy(zero_copy_only=False) for _, values in pieces]

    def _has_nan(self) -> bool:
        """Among Python's objects, a NaN may have been taken for a null."""
        for _, values in self._pieces:
            if pyarrow().types.is_floating(values.type) and np.isnan(values.to_numpy()).any():
                return True
        if not self._has_nulls:
            return False
        given = self._given if is_column(self._given) else [self._given]
        if hasattr(given, "to_numpy") and not hasattr(given, "null_count"):  # of pandas
            given = given.to_numpy().ravel()
        elif _is_arrow(given):
            return False
        kinds = (float, np.floating, decimal.Decimal)
        return any(isinstance(key, kinds) and key != key for key in given)

    def sought_in(self, column: Any) -> Sought | None:
        """None if the keys, or a type with no one form of bytes, let nothing be ruled out."""
        stored = column.physical_type, column.logical_type.to_json(), column.length
        if stored not in self._sought:
            try:
                self._sought[stored] = self._convert(stored[0], json.loads(stored[1]), stored[2])
            except _Unsure:
                self._sought[stored] = None
        return self._sought[stored]

    def _convert(self, physical: str, logical: dict[str, Any], length: int) -> Sought:
        meaning, is_fixed = logical["Type"], physical == "FIXED_LEN_BYTE_ARRAY"
        width = length if is_fixed else 4 if physical in ("INT32", "FLOAT") else 8
        if meaning == "Decimal" and physical != "BYTE_ARRAY":
            parts = (_units(part, logical["scale"]) for part in self._numbers("decimals"))
            limit = 1 << 8 * width - 1
            units = [count for part in parts for count in part if -limit <= count < limit]
            return _SoughtDecimals(units, width, is_fixed)
        if physical in ("FLOAT", "DOUBLE"):
            if self._has_nan():  # which has many forms, and lies between no minimum and maximum
                raise _Unsure
            return Sought(_floats(self._numbers(), np.dtype(f"f{width}")))
        if physical in ("INT32", "INT64") and meaning in ("None", "Int", "Date", "Timestamp"):
            stored = np.dtype(f"{'i' if logical.get('isSigned', True) else 'u'}{width}")
            if meaning in ("None", "Int"):
                return Sought(_integers(self._numbers(), stored))
            times = self._of("dates or timestamps", "time")
            return Sought(_integers([_ticks(values, logical) for _, values in times], stored))
        if "BYTE_ARRAY" in physical and meaning in _BYTE_MEANINGS:
            pieces = self._of("UUIDs" if meaning == "UUID" else "strings or bytes", "text", "uuid")
            return _SoughtBytes(_byte_strings(pieces, meaning, length if is_fixed else None))
        raise _Unsure


# ---- Numbers and times ----


def _within(numbers: NDArray[Any], least: int, most: int) -> NDArray[Any]:
    """The whole numbers in a range, compared with no rounding."""
    if numbers.dtype.kind == "O":
        return np.array([int(n) for n in numbers if least <= n <= most and n == int(n)], object)
    if numbers.dtype.kind != "f":
        own, of_type = np.iinfo(numbers.dtype), numbers.dtype.type
        low, high = of_type(max(least, own.min)), of_type(min(most, own.max))
        return np.asarray(numbers[(numbers >= low) & (numbers <= high)])
    wide = numbers.astype(np.float64)
    wide = wide[(wide == np.floor(wide)) & (wide >= least) & (wide <= most + 1.0)]
    if rounded := np.count_nonzero(abs(wide) >= 2.0 ** (np.finfo(numbers.dtype).nmant + 1)):
        warn_if_rounded(int(rounded))
        raise _Unsure
    return np.asarray(wide[wide <= most])


def _integers(parts: list[NDArray[Any]], stored: np.dtype[Any]) -> NDArray[Any]:
    limits = np.iinfo(stored)
    fitting = (_within(part, limits.min, limits.max).astype(stored) for part in parts)
    return np.concatenate([np.zeros(0, stored), *fitting])


def _ticks(values: Any, logical: dict[str, Any]) -> NDArray[Any]:
    """Times in the column's unit, less those that it could not hold."""
    types = pyarrow().types
    is_zoned = bool(getattr(values.type, "tz", None))
    is_known = not logical.get("is_from_converted_type")  # old writers did not say
    if is_known and is_zoned != logical.get("isAdjustedToUTC", False):
        raise KeyTypeError(
            f"the keys are times {'with' if is_zoned else 'without'} a zone, "
            f"but those of the file's column have {'none' if is_zoned else 'one'}"
        )
    unit = _DAY if logical["Type"] == "Date" else NANOSECONDS[_TIME_UNITS[logical["timeUnit"]]]
    if types.is_timestamp(values.type):
        own = NANOSECONDS[values.type.unit]
    else:
        own = _DAY if types.is_date32(values.type) else NANOSECONDS["ms"]
    ticks = values.view(f"int{values.type.bit_width}").to_numpy().astype(np.int64)
    if own < unit:
        return np.asarray(ticks[ticks % (unit // own) == 0] // (unit // own))
    factor = own // unit
    return _within(ticks, -(2**63 // factor), (2**63 - 1) // factor) * factor


def _floats(parts: list[NDArray[Any]], stored: np.dtype[Any]) -> NDArray[Any]:
    """A key is rounded to the column's width, as SQL does. Zero has two forms."""
    for part in parts:
        # A narrow float that is not the number that it prints as was rounded from something.
        if part.dtype.kind == "f" and part.itemsize < stored.itemsize:
            if (part.astype(str).astype(np.float64) != part).any():
                raise _Unsure
    with np.errstate(over="ignore"):
        numbers = np.concatenate([np.zeros(0, stored), *(part.astype(stored) for part in parts)])
    return np.concatenate([numbers, -numbers[numbers == 0][:1]])


def _units(numbers: NDArray[Any], scale: int) -> Iterator[int]:
    """A float stands for the decimal that it was rounded from, if only one can have been."""
    errors = np.zeros(len(numbers))
    if numbers.dtype.kind == "f":
        numbers = numbers[np.isfinite(numbers)]
        with np.errstate(over="ignore"):  # libraries that divide may be out by more than one step
            errors = 2 * np.spacing(abs(numbers)).astype(np.float64)
        if (errors >= 0.5 / 10**scale).any():
            raise _Unsure
    for number, error in zip(numbers.tolist(), errors.tolist()):
        if isinstance(number, decimal.Decimal) and number and abs(number.adjusted()) > 1000:
            continue
        scaled = fractions.Fraction(number) * 10**scale
        if abs(scaled - round(scaled)) <= error * 10**scale:
            yield round(scaled)


# ---- Strings, bytes and UUIDs ----


def _uuid_of(key: bytes, is_binary: bool) -> uuid.UUID | None:
    with contextlib.suppress(ValueError):
        return uuid.UUID(bytes=key) if is_binary and len(key) == 16 else uuid.UUID(key.decode())
    return None


def _byte_strings(pieces: Iterator[tuple[str, Any]], meaning: str, width: int | None) -> Any:
    """A key that may be a UUID is sought in each spelling that the column may have."""
    pa, compute = pyarrow(), pyarrow("pyarrow.compute")
    parts = [pa.array([], pa.large_binary())]
    for key_type, values in pieces:
        is_binary = pa.types.is_large_binary(values.type)
        values = values.view(pa.large_binary())
        sizes = compute.binary_length(values).to_numpy()
        if meaning == "UUID" or key_type == "uuid":
            suspects = np.ones(len(values), bool)
        elif is_binary:
            suspects = sizes == (16 if meaning == "String" else -1)
        else:
            suspects = (sizes == 36) & (meaning == "None")
        keys = values.filter(suspects).to_pylist()
        uuids = [_uuid_of(key, is_binary) for key in keys]
        if meaning == "UUID" and None in uuids:
            misfit = keys[uuids.index(None)]
            raise KeyTypeError(f"the file's column holds UUIDs, not {misfit!r:.80}")
        spelt = [
            spelling
            for found in filter(None, uuids)
            for spelling in _spellings(found)
            if width in (None, len(spelling))
        ]
        suspects[suspects] = [found is not None for found in uuids]
        # A key of another size than the column's may be padded, or spelt in hex digits.
        if width is not None and (sizes[~suspects] != width).any():
            raise _Unsure
        parts += [values if width is None else values.filter(sizes == width)]
        parts += [pa.array(spelt, pa.large_binary())]
    return pa.concat_arrays(parts)


def _spellings(found: uuid.UUID) -> tuple[bytes, ...]:
    text = str(found).encode()
    return found.bytes, text, text.upper(), text.replace(b"-", b"")

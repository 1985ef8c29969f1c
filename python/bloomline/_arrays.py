"""Turns each kind of column into Arrow arrays, which the library reads where they lie.

Nothing here changes a value. NumPy's own conversion of a list would: it makes [2**63, -1] floats
and [1, "a"] strings.
"""

import datetime
import decimal
import importlib
import itertools
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from . import _native
from .errors import KeyTypeError

# The two capsules of Arrow's PyCapsule protocol: a schema and an array.
Array: TypeAlias = tuple[object, object]

ROWS_AT_ONCE = 1 << 16
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_NUMBER_FORMATS = {
    np.dtype(name): code
    for name, code in zip("i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split(), "csilCSILefg")
}
_EPOCH = datetime.datetime(1970, 1, 1)
_DECIMALS = decimal.Context(prec=76, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


class _NoOneArray(KeyTypeError):
    """Rows that no one type of array can hold, though fewer of them may fit one."""


def _bits(valid: NDArray[np.bool_] | None) -> NDArray[np.uint8] | None:
    return None if valid is None or valid.all() else np.packbits(valid, bitorder="little")


def _lend(code: str, values: NDArray[Any], valid: NDArray[np.bool_] | None) -> Array:
    return _native.lend(code, len(values), (_bits(valid), values), [])


def _pieces(convert: Callable[[slice], Array], start: int, stop: int, step: int) -> Iterator[Array]:
    """Converts rows a step at a time, and in smaller steps where they need several arrays."""
    for first in range(start, stop, step):
        last = min(first + step, stop)
        try:
            pieces: Iterable[Array] = (convert(slice(first, last)),)
        except _NoOneArray as error:
            if last - first == 1:
                raise KeyTypeError(*error.args) from None
            pieces = _pieces(convert, first, last, (last - first + 1) // 2)
        yield from pieces


def _from_fields(fields: list[Array], rows: int) -> Array:
    return _native.lend("+s", rows, (None,), fields)


# ---- NumPy ----


def _time_unit(dtype: np.dtype[Any]) -> str:
    unit = np.datetime_data(dtype)[0]
    if unit in ("ps", "fs", "as"):
        raise KeyTypeError(f"times finer than nanoseconds, as in {dtype}, cannot be keys")
    return unit if unit in NANOSECONDS else "s"


def _from_times(times: NDArray[Any], valid: NDArray[np.bool_] | None) -> Array:
    unit = _time_unit(times.dtype)
    times = times.astype(f"M8[{unit}]", copy=False)
    known = ~np.isnat(times)
    return _lend(f"ts{unit[0]}:", times.view(np.int64), known if valid is None else known & valid)


def _may_have_lost_nuls(texts: NDArray[Any]) -> bool:
    """NumPy takes the NULs at a row's end for padding, which is right only for text."""
    rows = texts.view(np.uint8).reshape(len(texts), texts.itemsize)
    if rows[:, -1].all():
        return False
    has_controls, is_past_ascii = _native.survey_bytes(texts)
    if has_controls or not is_past_ascii:
        return has_controls
    try:
        texts.tobytes().decode()
    except UnicodeError:  # in another encoding, some row is likely to be well short of the width
        return bool(rows[:, -3:].any(axis=1).all())
    return False


def _from_padded(texts: NDArray[Any], valid: NDArray[np.bool_] | None) -> Array:
    """Byte strings count as text, not as binary: with no NUL at its end, none can hold a digest."""
    views = _native.view_padded(texts, texts.itemsize)
    sizes = np.array([texts.nbytes], np.int64)
    return _native.lend("vu", len(texts), (_bits(valid), views, texts, sizes), [])


def _from_numpy(values: NDArray[Any]) -> Array:
    code = _NUMBER_FORMATS.get(values.dtype)
    if code and type(values) is np.ndarray and values.strides == (values.itemsize,):
        return _lend(code, values, None)
    if values.dtype.names:
        return _from_fields([_from_numpy(values[name]) for name in values.dtype.names], len(values))
    if values.ndim != 1:
        raise KeyTypeError(f"a column has one dimension, not the shape {values.shape}")
    valid = None
    if hasattr(values, "mask"):
        valid = ~np.ma.getmaskarray(values)  # type: ignore[no-untyped-call]
    flat = np.asarray(values)
    if not flat.dtype.isnative:
        flat = flat.astype(flat.dtype.newbyteorder("="))
    flat, kind = np.ascontiguousarray(flat), flat.dtype.kind
    if kind == "b":
        return _lend("C", flat.astype(np.uint8), valid)
    if flat.dtype in _NUMBER_FORMATS:
        return _lend(_NUMBER_FORMATS[flat.dtype], flat, valid)
    if kind == "M":
        return _from_times(flat, valid)
    if kind == "V":
        return _lend(f"w:{flat.itemsize}", flat, valid)
    if kind == "S" and flat.itemsize:
        if _may_have_lost_nuls(flat):
            raise KeyTypeError(
                f"some rows of this {flat.dtype} array of raw bytes end in NUL, which NumPy drops; "
                f"pass .view('V{flat.itemsize}') to keep it, as digests need, or .tolist() if not"
            )
        return _from_padded(flat, valid)
    if kind == "U" and flat.nbytes and flat.view(np.uint32).max() < 128:
        ascii_texts = flat.view(np.uint32).astype(np.uint8).view(f"S{flat.itemsize // 4}")
        return _from_padded(ascii_texts, valid)
    if kind in "mc":
        raise KeyTypeError(f"values of {flat.dtype} cannot be keys")
    return from_list(values.tolist())


def _numpy_arrays(values: NDArray[Any]) -> Iterable[Array]:
    if values.dtype.kind in "iufbM" or values.ndim != 1:
        return (_from_numpy(values),)
    # The rest need scratch memory, which slices keep small and in the cache.
    step = max(1, min(ROWS_AT_ONCE, (1 << 24) // max(1, values.itemsize)))
    return _pieces(lambda rows: _from_numpy(values[rows]), 0, len(values), step)


# ---- Python's objects ----


class _Instant(NamedTuple):
    nanoseconds: int
    zoned: bool = False


def _instant(moment: datetime.date) -> _Instant:
    if not isinstance(moment, datetime.datetime):
        return _Instant((moment - _EPOCH.date()).days * 86400 * 10**9)
    clock = datetime.datetime.combine(moment.date(), moment.time())
    offset = moment.utcoffset()
    since = clock - _EPOCH - (offset or datetime.timedelta())
    microseconds = since // datetime.timedelta(microseconds=1)
    return _Instant(microseconds * 1000 + getattr(moment, "nanosecond", 0), offset is not None)


def _plain_from_numpy(item: Any) -> object:
    if isinstance(item, np.datetime64):
        unit = _time_unit(item.dtype)
        ticks = int(item.astype(f"M8[{unit}]").astype(np.int64))
        return None if np.isnat(item) else _Instant(ticks * NANOSECONDS[unit])
    if isinstance(item, np.longdouble):
        return int(item) if item.is_integer() else _plain(float(item))
    if isinstance(item, np.void) and item.dtype.names:
        return tuple(item[name] for name in item.dtype.names)
    if isinstance(item, np.timedelta64):
        raise KeyTypeError("a duration cannot be a key")
    return _plain(item.item())


def _is_missing(item: object) -> bool:
    pandas = sys.modules.get("pandas")
    if item is None or (pandas and (item is pandas.NA or item is pandas.NaT)):
        return True
    return type(item).__name__ == "MaskedConstant"


def _plain(item: Any) -> object:
    """The value as None, or exactly an int, float, Decimal, str, bytes, UUID, _Instant or tuple."""
    if isinstance(item, float):
        return float(item) if item == item else None
    if isinstance(item, int):
        return int(item)
    if isinstance(item, str):
        return str.__str__(item)
    if isinstance(item, np.generic):
        return _plain_from_numpy(item)
    if _is_missing(item):
        return None
    if isinstance(item, (bytes, bytearray, memoryview)):
        return bytes(item)
    if isinstance(item, datetime.date):
        return _instant(item)
    if isinstance(item, tuple):
        return tuple(item)
    if isinstance(item, decimal.Decimal):
        if item.is_finite():
            return decimal.Decimal(item)
        return None if item.is_nan() else float(item)
    if isinstance(item, uuid.UUID):
        return item if type(item) is uuid.UUID else uuid.UUID(int=item.int)
    if hasattr(type(item), "as_py"):
        return _plain(item.as_py())
    raise KeyTypeError(
        f"{item!r:.80} cannot be a key: keys are numbers, strings, bytes, UUIDs, dates, times, "
        "or tuples of those"
    )


def _from_decimals(numbers: list[Any], valid: NDArray[np.bool_]) -> Array:
    if float in map(type, numbers):
        raise _NoOneArray("floats and decimals are mixed")
    exact = [decimal.Decimal(number) for number in itertools.compress(numbers, valid)]
    scale = -min(int(number.as_tuple().exponent) for number in exact)
    if max(number.adjusted() for number in exact) + scale >= _DECIMALS.prec:
        raise _NoOneArray(f"a number of more than {_DECIMALS.prec} digits cannot be a key")
    units = (int(number.scaleb(scale, _DECIMALS)) for number in exact)
    packed = b"".join(count.to_bytes(32, "little", signed=True) for count in units)
    wide = np.zeros(len(numbers), "V32")
    wide[valid] = np.frombuffer(packed, "V32")
    return _lend(f"d:{_DECIMALS.prec},{scale},256", wide, valid)


def _from_numbers(numbers: list[Any], valid: NDArray[np.bool_]) -> Array:
    integers = [number for number in numbers if type(number) is int]
    least, most = min(integers, default=0), max(integers, default=0)
    if least < -(2**63) or most >= 2**64:
        return _from_decimals(numbers, valid)
    if len(integers) < len(numbers):
        if all(float(integer) == integer for integer in integers):
            return _lend("g", np.array(numbers, np.float64), valid)
        if all(number % 1 == 0 for number in numbers):
            return _from_numbers([int(number) for number in numbers], valid)
        raise KeyTypeError("the list mixes fractions with integers that a float would round")
    if most < 2**63:
        return _lend("l", np.array(numbers, np.int64), valid)
    if least >= 0:
        return _lend("L", np.array(numbers, np.uint64), valid)
    return _from_decimals(numbers, valid)


def _from_instants(instants: list[Any], valid: NDArray[np.bool_]) -> Array:
    zoned = {instant.zoned for instant in instants if instant}
    if len(zoned) > 1:
        raise _NoOneArray("times with and without a zone are mixed")
    nanoseconds = [instant.nanoseconds if instant else 0 for instant in instants]
    unit, size = next(
        item for item in NANOSECONDS.items() if not any(time % item[1] for time in nanoseconds)
    )
    ticks = [time // size for time in nanoseconds]
    if not -(2**63) <= min(ticks) <= max(ticks) < 2**63:
        raise _NoOneArray(f"a time is too far from 1970 to be counted in {unit}")
    return _lend(f"ts{unit[0]}:{'UTC' if True in zoned else ''}", np.array(ticks, np.int64), valid)


def _from_uuids(uuids: list[Any]) -> Array:
    array = from_list([None if item is None else str(item) for item in uuids])
    _native.mark_uuids(array, b"\1")
    return array


def _from_tuples(rows: list[Any]) -> Array:
    widths = {len(row) for row in rows if row is not None}
    if len(widths) != 1 or 0 in widths:
        raise KeyTypeError("the tuples of a column must have one length, of 1 or more")
    missing = (None,) * widths.pop()
    fields = zip(*(row or missing for row in rows))
    return _from_fields([from_list(list(field)) for field in fields], len(rows))


def _from_objects(items: list[Any]) -> Array:
    given = set(map(type, items))
    has_nulls = type(None) in given
    given.discard(type(None))
    if given in ({float}, {np.float64}, {np.float32}, {np.float16}):
        # Their width says how far they may have been rounded.
        floats: NDArray[Any] = np.array(items, given.pop())
        known = np.array([item is not None for item in items]) if has_nulls else None
        return _lend(_NUMBER_FORMATS[floats.dtype], floats, known)
    plain: list[Any] = [_plain(item) for item in items]
    types = set(map(type, plain)) - {type(None)}
    if types <= {str, bytes}:
        return from_list(plain)
    if types == {tuple}:
        return _from_tuples(plain)
    valid = np.array([item is not None for item in plain])
    if types == {_Instant}:
        return _from_instants(plain, valid)
    if types == {uuid.UUID}:
        return _from_uuids(plain)
    if types <= {uuid.UUID, str, bytes}:
        raise _NoOneArray("UUIDs and strings are mixed")
    if types <= {int, float}:
        return _from_numbers([item or 0 for item in plain], valid)
    if types <= {int, float, decimal.Decimal}:
        return _from_decimals(plain, valid)
    names = sorted("time" if found is _Instant else found.__name__ for found in types)
    raise KeyTypeError(
        f"the column mixes {' and '.join(names)}; a key of several parts is a tuple in a list"
    )


def from_list(items: list[Any]) -> Array:
    """The list must be the caller's own, so that no other thread changes it."""
    packed = _native.pack_list(items)
    return _native.lend(packed[0], len(items), packed[1], []) if packed else _from_objects(items)


def _object_arrays(items: Iterable[object]) -> Iterator[Array]:
    remaining = iter(items)
    while some := list(itertools.islice(remaining, ROWS_AT_ONCE)):
        yield from _pieces(lambda rows: from_list(some[rows]), 0, len(some), ROWS_AT_ONCE)


# ---- Arrow, pandas, Polars and DuckDB ----


def _stream_arrays(stream: object) -> Iterator[Array]:
    while array := _native.next_column(stream):
        yield array


def _duckdb_arrays(relation: Any) -> Iterator[Array]:
    """DuckDB exports UUIDs as plain strings."""
    are_uuids = bytes(str(found) == "UUID" for found in relation.types)
    for array in _stream_arrays(relation.__arrow_c_stream__()):
        _native.mark_uuids(array, are_uuids)
        yield array


def _pandas_values(pandas: Any, column: Any) -> Any:
    """A NumPy array or one of pyarrow's. pyarrow gets no objects: it would cut all to one type."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return column.to_numpy()
    inner = dtype.categories if isinstance(dtype, pandas.CategoricalDtype) else column
    # Arrow would show periods as plain integers, and has no sparse arrays.
    is_foreign = isinstance(inner.dtype, (pandas.PeriodDtype, pandas.SparseDtype))
    if not is_foreign and (inner.dtype != object or inner.inferred_type == "string"):
        try:
            return importlib.import_module("pyarrow").array(pandas.Series(column))
        except ImportError:
            pass
    return np.asarray(column.astype(object))


def _from_values(values: Any) -> Array:
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    if hasattr(values, "chunks"):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return cast(Array, values.__arrow_c_array__())


def _pandas_arrays(pandas: Any, data: Any) -> Iterable[Array]:
    if isinstance(data, pandas.MultiIndex):
        data = data.to_frame(index=False)
    if not isinstance(data, pandas.DataFrame):
        return arrays_of(_pandas_values(pandas, data))
    columns = [_pandas_values(pandas, column) for _, column in data.items()]
    if len(columns) == 1:
        return arrays_of(columns[0])

    def convert(rows: slice) -> Array:
        fields = [_from_values(column[rows]) for column in columns]
        return _from_fields(fields, rows.stop - rows.start)

    return _pieces(convert, 0, len(data), ROWS_AT_ONCE)


def arrays_of(column: Any) -> Iterable[Array]:
    """The rows of a column, in order. A stream is read only as far as the result is."""
    if isinstance(column, np.ndarray):
        return _numpy_arrays(column)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(
        column,
        (pandas.Series, pandas.DataFrame, pandas.Index, pandas.api.extensions.ExtensionArray),
    ):
        return _pandas_arrays(pandas, column)
    polars = sys.modules.get("polars")
    if polars and isinstance(column, (polars.Series, polars.DataFrame)):
        # Polars would export the addresses of Python's objects, as binaries.
        is_frame = isinstance(column, polars.DataFrame)
        if polars.Object in (column.dtypes if is_frame else [column.dtype]):
            return _object_arrays(column.iter_rows() if is_frame else column)
    duckdb = sys.modules.get("duckdb")
    if duckdb and isinstance(column, duckdb.DuckDBPyRelation):
        return _duckdb_arrays(column)
    if hasattr(type(column), "__arrow_c_array__"):
        return (column.__arrow_c_array__(),)
    if hasattr(type(column), "__arrow_c_stream__"):
        return _stream_arrays(column.__arrow_c_stream__())
    if hasattr(type(column), "__array__") or isinstance(column, memoryview):
        return _numpy_arrays(np.asarray(column))
    return _object_arrays(column)


def is_column(keys: object) -> bool:
    if isinstance(keys, np.ndarray):
        return keys.ndim > 0
    if isinstance(keys, memoryview):
        return keys.itemsize > 1
    if isinstance(keys, (str, bytes, int, bytearray, np.generic)):
        return False
    found = type(keys)
    if hasattr(found, "as_py"):  # a scalar of pyarrow's
        return False
    protocols = ("__arrow_c_array__", "__arrow_c_stream__", "__array__")
    return isinstance(keys, Iterable) or any(hasattr(found, name) for name in protocols)


def array_of_one(key: object) -> Array:
    if isinstance(key, (np.ndarray, np.void)) and key.ndim == 0:
        return _from_numpy(np.asanyarray(key).reshape(1))
    return from_list([key])

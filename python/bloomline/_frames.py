"""The few operations that semi_join needs, for each library of data frames.

No library is imported for this module's sake: each is found where the caller has imported it.
"""

import abc
import functools
import importlib
import sys
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._keys import Answers
from .errors import KeyTypeError

Names: TypeAlias = list[Hashable]
Columns: TypeAlias = list[Any]
Rows: TypeAlias = NDArray[np.intp]  # rising, with no repeats
Question: TypeAlias = Callable[[Columns], Answers]


class Library(abc.ABC):
    """A "frame" here is a table or a single column."""

    module_name: str
    frame_types: tuple[str, ...]

    # Rough nanoseconds that one thread of its join takes for a row of integers: against few
    # members, and against more than its cache holds.
    join_costs: tuple[float, float]
    passing_cost = 14  # to pick out a row that passed a filter, and to put its answer back
    asks_on_threads = False  # whether rows_where uses all of threads()

    @property
    def lib(self) -> Any:
        return sys.modules[self.module_name]

    def threads(self) -> int:
        return 1

    def is_lazy(self, frame: Any) -> bool:
        return False

    @abc.abstractmethod
    def names(self, frame: Any) -> Names | None:
        """None for a column."""

    def columns(self, table: Any, names: Names) -> Columns:
        return [table[name] for name in names]

    @abc.abstractmethod
    def table(self, columns: Columns, names: Names) -> Any:
        ...

    @abc.abstractmethod
    def only_column(self, table: Any, like: Any) -> Any:
        """Undoes table([like])."""

    def keys(self, columns: Columns) -> Any:
        """What a filter takes."""
        return columns[0] if len(columns) == 1 else self.table(columns, _numbers(columns))

    @abc.abstractmethod
    def adopt(self, column: Any, table: Any, name: Hashable) -> Any:
        """A column of members from anywhere, as one of this library to compare with table[name]."""

    @abc.abstractmethod
    def sort_of(self, column: Any) -> object:
        """Where the library finds values of one sort equal, so does a filter.

        It is "text", "float", some other token, or None for a column that no filter should judge.
        """

    def matching_nulls(self, columns: Columns) -> Answers | None:
        """The rows with a null that the library's join could match, if there are any."""
        return None

    def rows_where(self, columns: Columns, ask: Question) -> Rows:
        return np.flatnonzero(ask(columns))

    @abc.abstractmethod
    def take(self, frame: Any, rows: Rows) -> Any:
        ...

    @abc.abstractmethod
    def filter(self, frame: Any, kept: Answers) -> Any:
        ...

    @abc.abstractmethod
    def matches(self, keys: Columns, members: Columns) -> Answers:
        """Says exactly which rows are among the members."""

    def join(self, table: Any, members: Any, names: Names, anti: bool) -> Any:
        """The library's own way."""
        found = self.matches(self.columns(table, names), self.columns(members, names))
        return self.filter(table, ~found if anti else found)


def _numbers(columns: Columns) -> Names:
    return [str(number) for number in range(len(columns))]


def mask_of(rows: Rows, count: int) -> Answers:
    mask = np.zeros(count, bool)
    mask[rows] = True
    return mask


def _is_arrow(column: Any) -> bool:
    return any(hasattr(type(column), name) for name in ("__arrow_c_array__", "__arrow_c_stream__"))


def _convertible(column: Any) -> Any:
    """Sets and iterators become lists."""
    is_known = isinstance(column, (list, np.ndarray)) or _is_arrow(column) or library_of(column)
    return column if is_known else list(column)


def _as_arrow(column: Any) -> Any:
    pa = importlib.import_module("pyarrow")
    if isinstance(library_of(column), Polars):
        column = column.to_arrow()
    if library_of(column) or not hasattr(type(column), "__arrow_c_stream__"):
        return column if isinstance(column, pa.ChunkedArray) else pa.array(_convertible(column))
    column = pa.chunked_array(column)
    is_table_of_one = pa.types.is_struct(column.type) and column.type.num_fields == 1
    return column.flatten()[0] if is_table_of_one else column


class Pandas(Library):
    module_name = "pandas"
    frame_types = ("DataFrame", "Series")
    join_costs = (8, 20)

    def names(self, frame: Any) -> Names | None:
        return frame.columns.tolist() if frame.ndim == 2 else None

    def table(self, columns: Columns, names: Names) -> Any:
        if len(columns) > 1:
            columns = [column.reset_index(drop=True) for column in columns]
        return self.lib.DataFrame(dict(zip(names, columns)), copy=False)

    def only_column(self, table: Any, like: Any) -> Any:
        return table.iloc[:, 0].rename(like.name)

    def adopt(self, column: Any, table: Any, name: Hashable) -> Any:
        pd = self.lib
        if isinstance(column, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray, np.ndarray)):
            return pd.Series(column, copy=False)
        if _is_arrow(column):
            items = _as_arrow(column).to_pandas(integer_object_nulls=True)
        else:
            items = pd.Series(list(column), dtype=object)
        # With a null among them, pandas would infer floats and round large integers.
        return items if items.dtype == object and items.hasnans else items.infer_objects()

    def sort_of(self, column: Any) -> object:
        dtype = column.dtype
        if dtype == object:
            return "text" if self.lib.api.types.infer_dtype(column) == "string" else None
        if isinstance(dtype, self.lib.StringDtype) or dtype.kind == "U":
            return "text"
        if isinstance(dtype, self.lib.SparseDtype):
            return None
        return {"i": "signed", "u": "unsigned", "f": "float", "M": dtype}.get(dtype.kind)

    def matching_nulls(self, columns: Columns) -> Answers | None:
        nulls = [
            self._nulls(column)
            for column in columns
            if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub")
        ]
        found = functools.reduce(np.logical_or, nulls) if nulls else None
        return found if found is not None and found.any() else None

    @staticmethod
    def _nulls(column: Any) -> Answers:
        if column.dtype.kind == "f":  # a masked column can hold NaN beside its nulls
            return np.asarray(np.isnan(column.to_numpy(float, na_value=np.nan)))
        return np.asarray(column.isna())

    def take(self, frame: Any, rows: Rows) -> Any:
        return frame.take(rows)

    def filter(self, frame: Any, kept: Answers) -> Any:
        return frame[kept]

    def matches(self, keys: Columns, members: Columns) -> Answers:
        if len(keys) > 1:
            left, right = self.keys(keys), self.keys(members).drop_duplicates().assign(found=True)
            return np.asarray(left.merge(right, how="left")["found"].notna())
        # `isin` has another rule for nulls in each dtype, so this follows `merge`.
        nulls = self.matching_nulls(members)
        if nulls is None:
            return self._isin(keys[0], members[0])
        return self._isin(keys[0], members[0][~nulls]) | self._nulls(keys[0])

    def _isin(self, column: Any, values: Any) -> Answers:
        if column.dtype != values.dtype:
            sorts = {self.sort_of(side.iloc[:100]) for side in (column, values) if len(side)}
            if "text" in sorts and sorts & {"signed", "unsigned"}:
                raise KeyTypeError("one side has strings and the other integers: convert one")
        elif getattr(column.dtype, "storage", "") == "pyarrow" and column.dtype.kind in "OU":
            # pandas would make a Python object of each member on its way to this call.
            arrays = [side.array.__arrow_array__() for side in (column, values)]
            if arrays[0].type in ("string", "large_string"):
                return np.asarray(importlib.import_module("pyarrow.compute").is_in(*arrays))
        return np.asarray(column.isin(values).array, bool)


class Polars(Library):
    module_name = "polars"
    frame_types = ("DataFrame", "LazyFrame", "Series")
    join_costs = (5, 16)
    asks_on_threads = True

    def threads(self) -> int:
        return int(self.lib.thread_pool_size())

    def is_lazy(self, frame: Any) -> bool:
        return isinstance(frame, self.lib.LazyFrame)

    def names(self, frame: Any) -> Names | None:
        if isinstance(frame, self.lib.Series):
            return None
        return list(frame.collect_schema() if self.is_lazy(frame) else frame.columns)

    def columns(self, table: Any, names: Names) -> Columns:
        """This runs a lazy table's query."""
        if self.is_lazy(table):
            table = table.select(names).collect()
        return super().columns(table, names)

    def table(self, columns: Columns, names: Names) -> Any:
        return self.lib.DataFrame(dict(zip(names, columns)))

    def only_column(self, table: Any, like: Any) -> Any:
        return table.to_series().alias(like.name)

    def adopt(self, column: Any, table: Any, name: Hashable) -> Any:
        """Strings that an Enum lacks become nulls, which match nothing."""
        pl, wanted = self.lib, table.collect_schema()[name]
        column = pl.Series(_convertible(column))
        if column.dtype == pl.Struct != wanted and len(column.struct.fields) == 1:
            column = column.struct[0]
        are_labels = column.dtype == pl.String and wanted in (pl.Categorical, pl.Enum)
        has_no_type = column.dtype == pl.Null
        return column.cast(wanted, strict=False) if are_labels or has_no_type else column

    def sort_of(self, column: Any) -> object:
        pl, dtype = self.lib, column.dtype
        if dtype in (pl.String, pl.Binary):
            return "text"
        if dtype in (pl.Int16, pl.Int32, pl.Int64, pl.UInt16, pl.UInt32, pl.UInt64):
            return "whole"
        return dtype if dtype in (pl.Date, pl.Datetime) else None

    def where(self, lazy: Any, names: Names, ask: Callable[[Columns], Answers | None]) -> Any:
        """Polars calls `ask` for batches of rows, on its own threads. None keeps a whole batch."""
        pl = self.lib

        def answer(columns: Any) -> Any:
            kept = ask(list(columns))
            return pl.repeat(True, len(columns[0]), eager=True) if kept is None else pl.Series(kept)

        return lazy.filter(pl.map_batches(names, answer, pl.Boolean, is_elementwise=True))

    def rows_where(self, columns: Columns, ask: Question) -> Rows:
        names = _numbers(columns)
        found = self.where(self.table(columns, names).lazy().with_row_index(), names, ask)
        rows = found.select("index").collect(engine="in-memory")["index"]
        return np.asarray(rows.to_numpy(), np.intp)

    def take(self, frame: Any, rows: Rows) -> Any:
        return frame[rows]

    def filter(self, frame: Any, kept: Answers) -> Any:
        return frame.filter(self.lib.Series(kept))

    def matches(self, keys: Columns, members: Columns) -> Answers:
        names = _numbers(keys)
        left, right = self.table(keys, names).with_row_index(), self.table(members, names)
        return mask_of(self.join(left, right, names, False)["index"].to_numpy(), len(left))

    def join(self, table: Any, members: Any, names: Names, anti: bool) -> Any:
        if self.is_lazy(table):
            members = members.lazy()
        return table.join(members, names, "anti" if anti else "semi", maintain_order="left")


class Arrow(Library):
    module_name = "pyarrow"
    frame_types = ("Table", "RecordBatch", "ChunkedArray", "Array")
    join_costs = (6, 17)
    passing_cost = 28

    def threads(self) -> int:
        return int(self.lib.cpu_count())

    def names(self, frame: Any) -> Names | None:
        return frame.schema.names if hasattr(frame, "schema") else None

    def table(self, columns: Columns, names: Names) -> Any:
        return self.lib.Table.from_arrays(columns, names)

    def only_column(self, table: Any, like: Any) -> Any:
        return table[0].combine_chunks() if isinstance(like, self.lib.Array) else table[0]

    def adopt(self, column: Any, table: Any, name: Hashable) -> Any:
        """Its join wants equal types, but a list has no say in its width of integers."""
        column, like = _as_arrow(column), table[name]
        sort = self.sort_of(column)
        is_alike = sort in ("text", "whole") and sort == self.sort_of(like)
        if is_alike and sort == "whole" and column.type != like.type:
            numbers = column.drop_null().to_numpy()
            ours, theirs = np.iinfo(numbers.dtype), np.iinfo(str(like.type))
            limits = max(ours.min, theirs.min), min(ours.max, theirs.max)
            least, most = np.array(limits, numbers.dtype)
            column = self.lib.array(numbers[(numbers >= least) & (numbers <= most)])
        return column.cast(like.type) if is_alike or column.type == self.lib.null() else column

    def sort_of(self, column: Any) -> object:
        pa, found = self.lib, column.type
        if pa.types.is_integer(found):
            return "whole"
        if found in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
            return "text"
        return found if pa.types.is_timestamp(found) or pa.types.is_date32(found) else None

    def take(self, frame: Any, rows: Rows) -> Any:
        """Goes chunk by chunk, where pyarrow would first copy all the chunks into one."""
        pa = self.lib
        if isinstance(frame, pa.Table):
            columns = [self.take(column, rows) for column in frame.columns]
            return pa.Table.from_arrays(columns, schema=frame.schema)
        if not isinstance(frame, pa.ChunkedArray):
            return frame.take(rows)
        starts = np.cumsum([0, *map(len, frame.chunks)])
        groups = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        taken = [chunk.take(some - at) for chunk, some, at in zip(frame.chunks, groups, starts)]
        return pa.chunked_array(taken, frame.type)

    def filter(self, frame: Any, kept: Answers) -> Any:
        pa = self.lib
        bits = pa.py_buffer(np.packbits(kept, bitorder="little"))
        return frame.filter(pa.Array.from_buffers(pa.bool_(), len(kept), [None, bits]))

    def matches(self, keys: Columns, members: Columns) -> Answers:
        names = _numbers(keys)
        left = self.table([*keys, np.arange(len(keys[0]))], [*names, "row"])
        found = left.join(self.table(members, names), names, join_type="left semi")
        return mask_of(found["row"].to_numpy(), len(left))

    def join(self, table: Any, members: Any, names: Names, anti: bool) -> Any:
        pa = self.lib
        if isinstance(table, pa.Table) and isinstance(members, pa.Table):
            try:
                joined = table.join(members, names, join_type="left anti" if anti else "left semi")
            except pa.ArrowInvalid:
                pass  # It cannot carry lists or structs along. A fault of the keys comes again.
            else:
                if joined.schema.equals(table.schema, check_metadata=True):
                    return joined
                return pa.Table.from_arrays(joined.columns, schema=table.schema)
        return super().join(table, members, names, anti)


_KNOWN: tuple[type[Library], ...] = (Pandas, Polars, Arrow)
_LIBRARIES: dict[type, Library] = {}


def library_of(frame: object) -> Library | None:
    if type(frame) not in _LIBRARIES:
        for library in _KNOWN:
            module = sys.modules.get(library.module_name)
            if module and any(isinstance(frame, getattr(module, n)) for n in library.frame_types):
                _LIBRARIES[type(frame)] = library()
    return _LIBRARIES.get(type(frame))

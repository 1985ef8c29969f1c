"""An exact semi-join of data frames. The frame's own library decides every match."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar, cast

from ._arrays import is_column
from ._frames import Library, Names, Polars, library_of, mask_of
from ._sieve import matching_rows, sifted_lazily
from .errors import ArgumentError

Frame = TypeVar("Frame")


def semi_join(
    frame: Frame, members: Any, on: Hashable | Sequence[Hashable] = None, anti: bool = False
) -> Frame:
    """The rows of `frame` whose key is among the members, or with `anti` all the others.

    `frame` is a table or a column of pandas, Polars or pyarrow, and the result is of its type.
    `members` is a table with the columns `on`, or one column of any kind. `on` defaults to the
    columns that the two share. Nulls match as in that library's join.
    """
    library, theirs = library_of(frame), library_of(members)
    if library is None:
        raise TypeError(f"the frame must be of pandas, Polars or pyarrow, not {type(frame)}")
    frame_names, member_names = library.names(frame), theirs.names(members) if theirs else None
    names = _key_names(on, frame_names, member_names, members)
    table = frame if frame_names is not None else library.table([frame], names)
    if member_names is None:
        members = library.table([library.adopt(members, table, names[0])], names)
    elif theirs and type(theirs) is not type(library):
        columns = zip(theirs.columns(members, names), names)
        members = library.table([library.adopt(c, table, name) for c, name in columns], names)
    joined = _join(library, table, members, names, anti)
    return cast(Frame, joined if frame_names is not None else library.only_column(joined, frame))


def _key_names(on: Any, ours: Names | None, theirs: Names | None, members: Any) -> Names:
    """`ours` and `theirs` are None for a column."""
    if theirs is None and (isinstance(members, dict) or not is_column(members)):
        raise TypeError(f"the members must be a table or a column, not {type(members)}")
    if on is not None:
        names = list(on) if isinstance(on, (list, tuple)) else [on]
    elif ours is None:
        names = theirs or ["key"]
    elif theirs is None:
        names = ours if len(ours) == 1 else [n for n in ours if n == getattr(members, "name", None)]
    else:
        names = [name for name in ours if name in theirs]
    if not names or len(set(names)) < len(names):
        raise ArgumentError("`on` must name the key's columns, each once")
    for present, whose in ((ours, "the frame"), (theirs, "the members")):
        if present is None and len(names) > 1:
            raise ArgumentError(f"for a key of the columns {names}, {whose} must be a table")
        for name in names:
            if present is not None and present.count(name) != 1:
                raise ArgumentError(f"{whose} must have one column {name!r}, among {present}")
    return names


def _join(library: Library, table: Any, members: Any, names: Names, anti: bool) -> Any:
    is_lazy = library.is_lazy(table)
    if is_lazy and anti:  # one query has no way to send only some rows through a join
        return library.join(table, members, names, anti)
    if library.is_lazy(members):
        members = members.select(names).collect()
    if is_lazy:
        table = sifted_lazily(cast(Polars, library), table, members, names)
    elif (rows := matching_rows(library, table, members, names)) is not None:
        if anti:
            return library.filter(table, ~mask_of(rows, len(table)))
        return library.take(table, rows)
    return library.join(table, members, names, anti)

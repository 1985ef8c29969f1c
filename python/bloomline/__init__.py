"""Asks whether keys are in a set, for whole columns at memory speed.

>>> import bloomline
>>> seen = bloomline.Filter(1000, 0.001)
>>> seen.add([3, 5, 8])
>>> seen.contains([5, 6, None]).tolist()
[True, False, False]
>>> 8.0 in seen
True
"""

from . import _native, parquet
from ._keys import Column, Key
from ._parameters import Estimate, Info, KeyType, Kind
from .blocklist import Blocklist, Entry
from .errors import (
    ArgumentError,
    Error,
    FormatError,
    FullError,
    KeyTypeError,
    ListWarning,
    MismatchError,
    OverfillWarning,
    PrecisionWarning,
    ReadOnlyError,
    RedisError,
    UnsupportedError,
)
from .filter import Filter, load
from .join import semi_join
from .redis import RedisFilter

__version__ = _native.version

__all__ = [
    "ArgumentError",
    "Blocklist",
    "Column",
    "Entry",
    "Error",
    "Estimate",
    "Filter",
    "FormatError",
    "FullError",
    "Info",
    "Key",
    "KeyType",
    "KeyTypeError",
    "Kind",
    "ListWarning",
    "MismatchError",
    "OverfillWarning",
    "PrecisionWarning",
    "ReadOnlyError",
    "RedisError",
    "RedisFilter",
    "UnsupportedError",
    "load",
    "parquet",
    "semi_join",
]

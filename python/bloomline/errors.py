"""The exceptions and warnings. Files raise OSError too, and a lack of memory MemoryError."""

from . import _native


class Error(Exception):
    """The base of Bloomline's exceptions."""


class ArgumentError(Error, ValueError):
    """A parameter or a list that makes no sense, or that passes a limit."""


class KeyTypeError(Error, TypeError, ValueError):
    """A column or a key that is not of the filter's key type."""


class FormatError(Error, ValueError):
    """Stored bytes that are damaged, of another format, or from a later release."""


class MismatchError(Error, ValueError):
    """Two filters that differ in kind, size, seed or key type."""


class FullError(Error):
    """A cuckoo or scalable filter that has no room for a key."""


class ReadOnlyError(Error):
    """A change to a static or mapped filter."""


class UnsupportedError(Error, NotImplementedError):
    """Something that this kind of filter, or this build, cannot do."""


class RedisError(Error):
    """A server that is out of reach or refuses, or a shared filter that is missing or damaged."""


class PrecisionWarning(UserWarning):
    """Floats so large that they may be integers that were rounded."""


class OverfillWarning(UserWarning):
    """A filter with more keys than its capacity, which no longer keeps its error rate."""


class ListWarning(UserWarning):
    """Lines of a list that were skipped, or that may not be what was meant."""


# The values of bloomline_status.
_STATUSES: dict[type[Exception], tuple[int, ...]] = {
    ArgumentError: (1, 2, 9, 15, 16, 25),
    MemoryError: (3,),
    FormatError: (5, 6, 7, 8),
    UnsupportedError: (10,),
    MismatchError: (11,),
    ReadOnlyError: (12,),
    FullError: (13, 14),
    RedisError: (17, 18, 19, 20, 21, 22, 23),
    KeyTypeError: (24,),
}


def _for_status(status: int, reason: str, path: str) -> Exception:
    made = next((error for error, statuses in _STATUSES.items() if status in statuses), Error)
    return made(f"{path}: {reason}" if path else reason)


class _ColumnFailure(Exception):
    """A failure in one Arrow array, before the caller has said where in its column that lies."""

    def __init__(self, error: Exception, row: int) -> None:
        super().__init__(error, row)
        self.error, self.row = error, row

    @property
    def is_of_another_type(self) -> bool:
        return isinstance(self.error, MismatchError)

    def explained(self, first_row: int, expectation: str) -> Exception:
        if self.is_of_another_type:
            return KeyTypeError(f"{self.error}; {expectation}")
        if isinstance(self.error, KeyTypeError):
            return KeyTypeError(f"row {first_row + self.row}: {self.error}; {expectation}")
        if isinstance(self.error, FullError):
            return FullError(f"row {first_row + self.row}: {self.error}")
        return self.error


def _for_column(status: int, reason: str, row: int) -> Exception:
    return _ColumnFailure(_for_status(status, reason, ""), row)


def _need(function: str, part: str, remedy: str) -> None:
    if not hasattr(_native, function):
        raise UnsupportedError(
            f"this copy of bloomline was built without {part}: "
            f"{remedy}, and then install bloomline again"
        )

"""h5py picks the type of an exception by the operation, and the library by the cause."""

from types import TracebackType

_REFUSALS = ("bad argument", "exists", "not found", "out of range")


def as_kind(error: Exception, kind: type[Exception], also: tuple[str, ...] = ()) -> Exception:
    """Returns the error as a `kind` if the library refused the call, and otherwise unchanged.

    The statuses `also` count as refusals too.
    """
    is_meant = getattr(error, "status", None) in _REFUSALS + also
    return kind(*error.args) if is_meant and not isinstance(error, kind) else error


class refusing_with:
    """Applies as_kind() to what a block raises."""

    def __init__(self, kind: type[Exception], also: tuple[str, ...] = ()) -> None:
        self._kind = kind
        self._also = also

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if isinstance(error, Exception):
            changed = as_kind(error, self._kind, self._also)
            if changed is not error:
                raise changed from None

"""Python's file objects, as the bytes of a file."""

import errno
import io
import itertools
import operator
import os
import threading
import traceback
import weakref
from typing import Any, Protocol, TypeGuard

from .. import _core
from .._core import StaleError


class FileObject(Protocol):
    """The least that reading needs."""

    def read(self, nbytes: int, /) -> Any: ...
    def seek(self, offset: int, whence: int, /) -> Any: ...
    def tell(self) -> int: ...


def is_file_object(thing: object) -> TypeGuard[FileObject]:
    """Decides as h5py does, so that an object which is also a path is not opened by that."""
    return hasattr(thing, "read") and hasattr(thing, "seek")


class _Sharing:
    """What all opens of one object have in common, since it has only one position."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.change_count = 0
        self.writer: weakref.ref[ObjectSource] | None = None


class ObjectSource:
    """One open of a file object. The library keeps it alive, and calls it on any thread.

    A view of the library's memory is valid only during the call. So an object that might keep it
    gets a copy.
    """

    def __init__(self, file: Any, *, writes: bool) -> None:
        _require_usable(file, writes=writes)
        kind = "".join(filter(str.isalnum, ascii(type(file).__name__)))
        self.name = f"<{kind} {next(_numbers)}>"  # Its repr may show a URL's secrets.
        self.writes = writes
        self.is_released = False  # The library sets it, since a traceback may hold this longer.
        self.failure: BaseException | None = None
        self._file = file
        self._is_in_memory = type(file) is io.BytesIO
        self._is_on_disk = _is_plain_file(file)
        self.is_slow = not (self._is_in_memory or self._is_on_disk)
        # As in h5py, where the repr is Python's own.
        self.filename = self.name if self.is_slow else repr(file)
        self._process = os.getpid()
        with _opening:
            self._sharing = _sharings.setdefault(id(file), _Sharing())
            if writes:
                self._become_the_writer()
        self._change_count = self._sharing.change_count
        if self._is_on_disk:
            file.flush()

    def _become_the_writer(self) -> None:
        other = self._sharing.writer and self._sharing.writer()
        if other and not other.is_released:
            raise BlockingIOError(errno.EAGAIN, "another File is writing to this file object")
        self._sharing.writer = weakref.ref(self)

    def size(self) -> int:
        if self._reads_by_descriptor:
            return self._if_unchanged(os.fstat(self._file.fileno()).st_size)
        with self._turn():
            return self._if_unchanged(self._seek_end())

    def read(self, offset: int, out: memoryview) -> int:
        """Returns how many bytes it read, which is 0 only at the end."""
        if self._reads_by_descriptor:
            return self._if_unchanged(os.preadv(self._file.fileno(), [out], offset))
        with self._turn():
            self._file.seek(offset, os.SEEK_SET)
            count = self._read_copy(out) if self.is_slow else self._file.readinto(out)
            return self._if_unchanged(count)

    def write(self, offset: int, data: memoryview) -> None:
        with self._turn():
            self._sharing.change_count += 1
            self._write_at(offset, bytes(data) if self.is_slow else data)

    def resize(self, nbytes: int) -> None:
        with self._turn():
            self._sharing.change_count += 1
            if self._seek_end() < nbytes:
                self._write_at(nbytes - 1, b"\0")  # BytesIO does not grow by `truncate`.
            else:
                self._file.truncate(nbytes)
            if (found := self._seek_end()) != nbytes:
                raise OSError(f"the object was to have {nbytes} bytes, but has {found}")

    def flush(self) -> None:
        with self._turn():
            self._file.flush()

    def note_failure(self, error: BaseException) -> bytes:
        """Keeps an exception of the methods above for `_with_cause`, and returns its text."""
        text = f"{type(error).__name__}: {error}"
        # Its frames would keep the caller's File alive, where no garbage collector can see it.
        if not (_stands_alone(error) or hasattr(error, "__notes__")):
            error.add_note("".join(traceback.format_exception(error)).rstrip())
        error.__traceback__ = error.__context__ = error.__cause__ = None
        self.failure = error
        _failed[self.name] = self
        return text.encode(errors="replace")

    @property
    def _reads_by_descriptor(self) -> bool:
        """That needs no position, which threads and forked processes would share."""
        return self._is_on_disk and not self.writes

    def _turn(self) -> threading.RLock:
        if os.getpid() != self._process and not self._is_in_memory:
            raise StaleError(f"the file object of {self.name} belongs to the parent process")
        return self._sharing.lock

    def _if_unchanged(self, result: int) -> int:
        if not self.writes and self._sharing.change_count != self._change_count:
            raise StaleError(
                f"the file object of {self.name} has been written since; open it again"
            )
        return result

    def _seek_end(self) -> int:
        self._file.seek(0, os.SEEK_END)
        return operator.index(self._file.tell())

    def _read_copy(self, out: memoryview) -> int:
        if hasattr(self._file, "readinto"):
            data = bytearray(len(out))
            count = self._file.readinto(data)
        else:
            data = self._file.read(len(out))
            count = None if data is None else len(data)
        if count is None or not 0 <= count <= len(out):
            raise OSError(f"expected to read from 0 to {len(out)} bytes, found {count}")
        out[:count] = memoryview(data)[:count]
        return operator.index(count)

    def _write_at(self, offset: int, data: bytes | memoryview) -> None:
        end = offset + len(data)
        self._file.seek(offset, os.SEEK_SET)
        # Some objects return no count, so the position tells how much they took.
        while offset < end:
            self._file.write(data[offset - end :])
            position = self._file.tell()
            if not offset < position <= end:
                raise OSError(f"a write from {offset} to {end} left the object at {position}")
            offset = position


def _is_plain_file(file: object) -> bool:
    """A subclass may change the bytes on their way, so it does not count."""
    is_buffered = type(file) in (io.BufferedReader, io.BufferedRandom)
    return type(getattr(file, "raw", None) if is_buffered else file) is io.FileIO


def _require_usable(file: Any, *, writes: bool) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError("expected a binary file object, found one for text")
    if getattr(file, "closed", False) is True:
        raise ValueError("the file object is closed")
    for method in ("tell", "write", "truncate", "flush") if writes else ("tell",):
        if not hasattr(file, method):
            raise TypeError(f"the file object has no method {method!r}")
    advice = "open it with mode 'r+b' or 'w+b'" if writes else "open it with mode 'rb'"
    for ability in ("seekable", "readable", "writable") if writes else ("seekable", "readable"):
        if _denies(file, ability):
            hint = "" if ability == "seekable" else f"; {advice}"
            raise io.UnsupportedOperation(f"the file object is not {ability}{hint}")
    if writes and "a" in str(getattr(file, "mode", "")):
        raise io.UnsupportedOperation(f"the file object can only append; {advice}")


def _denies(file: object, ability: str) -> bool:
    """IOBase denies everything, and only Python's own subclasses mean it when they inherit that."""
    is_inherited = getattr(type(file), ability, None) is getattr(io.IOBase, ability)
    if not hasattr(file, ability) or (is_inherited and type(file).__module__ != "_io"):
        return False
    return not getattr(file, ability)()


def _with_cause(error: OSError) -> BaseException:
    """Returns what to raise for an I/O error of the library, which a file object may have caused.

    The object's own exception is only the cause, or else its KeyError would pass for a missing
    member.
    """
    name = next((name for name in list(_failed) if name in str(error)), None)
    source = None if name is None else _failed.pop(name, None)
    if source is None:
        return error
    cause, source.failure = source.failure, None
    if cause is not None and _stands_alone(cause):
        return cause
    error.__cause__ = cause
    return error


def _stands_alone(error: BaseException) -> bool:
    return isinstance(error, StaleError) or not isinstance(error, Exception)


def _renew_locks() -> None:
    """A forked child lacks the threads that may have held them."""
    global _opening  # noqa: PLW0603
    _opening = threading.RLock()
    for sharing in _sharings.values():
        sharing.lock = threading.RLock()


_numbers = itertools.count(1)
_opening = threading.RLock()
_sharings: weakref.WeakValueDictionary[int, _Sharing] = weakref.WeakValueDictionary()
_failed: weakref.WeakValueDictionary[str, ObjectSource] = weakref.WeakValueDictionary()
_core.set_io_error_hook(_with_cause)
os.register_at_fork(after_in_child=_renew_locks)
# A fork waits for libhdf5, which may be calling a file object, and so must not hold the GIL then.
os.register_at_fork(
    before=_core.before_fork, after_in_parent=_core.after_fork, after_in_child=_core.after_fork
)

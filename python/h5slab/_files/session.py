"""An open file, which all the objects that came from it share."""

import atexit
import contextlib
import dataclasses
import errno
import functools
import os
import time
import weakref
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _core
from .._base.lazy import lazy
from .._core import Durability, Format, MissingSources, Mode, OtherFiles, StaleError, Strategy
from .._typing import FileId
from .file_state import FileState, fail_as_changed, file_state
from .overwritten_blocks import note_rollback
from .storage_options import StorageOptions
from .urls import Url, is_url

_TURN_SECONDS = 0.1


class Join(NamedTuple):
    """The arguments of `concatenate` or `stack`, from which any process can make the same file."""

    inputs: tuple[tuple[bytes, bytes], ...]  # Each has an absolute path or a URL, and a path in it.
    is_stack: bool
    axis: int


@dataclass(frozen=True, repr=False)  # They may hold secrets.
class Options:
    """The arguments of `File`, as the library takes them. A 0 means the library's default."""

    mode: Mode = Mode.READ
    format: Format = Format.DEFAULT
    newest_format: Format = Format.DEFAULT
    other_files: OtherFiles = OtherFiles.DEFAULT
    missing_sources: MissingSources = MissingSources.ERROR
    durability: Durability = Durability.DISK
    track_order: bool = False
    track_times: bool = False
    space_strategy: Strategy = Strategy.DEFAULT
    keep_free_space: bool = False
    least_free_nbytes: int = 0
    page_nbytes: int = 0
    alignment_nbytes: int = 0
    least_aligned_nbytes: int = 0
    metadata_block_nbytes: int = 0
    ignore_locks: bool = False
    swmr: bool = False
    max_kept_nbytes: int = 0
    user_block_nbytes: int = 0
    chunk_cache_nbytes: int = 0
    device_cache_nbytes: int = 0
    threads: int = 0
    driver: str = dataclasses.field(default="sec2", compare=False)  # It is only h5py's label.
    join: Join | None = None  # With one, the file is made in memory, and its name is only a label.
    is_in_memory: bool = False  # The caller has provided the bytes, so no name leads to them.
    url: Url | None = None  # With one, that is opened, and the name is the URL without its secrets.
    storage: StorageOptions | None = None

    def for_linked_file(self, filename: str) -> "Options":
        """Returns those that open a file directly, with no secret that the link would withhold."""
        url = self.url.on_same_site(filename) if self.url and is_url(filename) else None
        if url is not None:
            return dataclasses.replace(self, url=url)
        url = Url(filename) if is_url(filename) else None
        storage = self.storage and dataclasses.replace(self.storage, headers=())
        driver = "sec2" if url is None else "ros3"
        return dataclasses.replace(
            self, url=url, storage=storage, is_in_memory=False, driver=driver
        )

    def for_library(self) -> _core.FileOptions:
        return _core.FileOptions(self)


class Session:
    """One open of a file. It closes, and so commits, when the last object that shares it goes."""

    def __init__(self, filename: str, options: Options, handle: _core.File | None = None) -> None:
        self.filename = filename
        self.absolute_path = filename if os.path.isabs(filename) else f"{os.getcwd()}/{filename}"
        self.opened_at = time.time_ns()
        self.copied_at: int | None = None  # In a group's copy, other files must be older than this.
        self.options = options
        self.is_writable = options.mode != Mode.READ
        self.swmr_mode = options.swmr
        self.refresh_count = 0
        self._reads_ahead: dict[Future[Any], int] = {}  # With the process that runs each.
        # The library decides whose turn a transaction is. This only counts the `with` blocks that
        # `close` must outlast, and one thread's may begin before another's has quite ended.
        self._open_transactions: list[None] = []
        self._closes_after_transaction = False
        self.handle = handle or _open(filename, options)
        self.root = self.handle.root()
        self._file_id = self.root.info().identity[:2]
        if self.is_writable:
            _writers.add(self)

    def __del__(self) -> None:
        if "_file_id" in vars(self):
            try:
                self.close()
            except StaleError:
                pass  # In a forked child, the changes are the parent's to commit.

    def __reduce__(self) -> tuple[object, ...]:
        self.require_reachable_by_name()
        return reopen_session, (self.state(), self.options)

    def __deepcopy__(self, memo: object) -> "Session":
        self.state()
        return self.share(self.root, self.filename)

    def state(self) -> FileState:
        """Returns the state that `reopen_session` takes, and lets that fall back on this session.

        Raises TypeError if the file is open for writing.
        """
        if self.is_writable:
            raise TypeError(f"{self.filename!r} is open for writing, so it cannot be pickled")
        self.require_open()
        _pickled[self._file_id] = self
        return file_state(self.root)

    def require_reachable_by_name(self) -> None:
        """Raises TypeError if another process could not open the file."""
        if self.options.is_in_memory:
            raise TypeError(
                f"{self.filename!r} lies in memory or in a file object, so it cannot be pickled;"
                " open the file by its path or URL, or within the other process"
            )

    def share(self, handle: _core.Object, filename: str) -> "Session":
        """Opens a read-only session on the object's file, whatever became of that file's name."""
        options = dataclasses.replace(self.options, mode=Mode.READ)
        if handle.info().identity[:2] != self._file_id:
            options = options.for_linked_file(filename)
        shared = Session(filename, options, _core.file_of(handle))
        shared.opened_at, shared.copied_at = self.opened_at, self.copied_at
        return shared

    def require_older_than_copy(self, others: list[FileState]) -> None:
        """Raises StaleError if this is a group's copy, and one of the files has changed since.

        A pickle cannot list all the files that a group may lead to, so their times must tell.
        """
        for other in others:
            if not self.copied_at or other.file_id == self._file_id:
                continue
            if other.is_remote:
                raise StaleError(
                    f"the copy of a group cannot tell whether {other.path!r} has changed since it"
                    " was made; pickle the dataset itself, or open the file again"
                )
            if other.may_have_changed_since(self.copied_at):
                fail_as_changed(other.path)

    def require_home_older_than_copy(self, handle: _core.Object, info: _core.ObjectInfo) -> None:
        """Applies `require_older_than_copy` to the file of an object that a link has led to."""
        if self.copied_at and info.identity[:2] != self._file_id:
            self.require_older_than_copy([file_state(handle)])

    def require_open(self) -> None:
        if self.handle.is_closed:
            raise StaleError(f"the file {self.filename!r} is closed")

    @lazy
    def holds_commit(self) -> bool:
        return not self.is_writable and self.handle.holds_commit()

    def refresh(self) -> None:
        self.handle.refresh()
        self._note_refresh()

    def wait_for_commit(self, timeout: float) -> bool:
        """Waits in short turns, so that Ctrl-C and another thread's `close` end the wait."""
        deadline = time.monotonic() + timeout
        while True:
            started = time.monotonic()
            turn = min(max(deadline - started, 0), _TURN_SECONDS)
            if self.handle.wait_for_commit(turn):
                self._note_refresh()
                return True
            if turn < _TURN_SECONDS or time.monotonic() - started < turn:  # Then none can come.
                return False

    def _note_refresh(self) -> None:
        if not self.is_writable:
            self.refresh_count += 1
            self.opened_at, self.copied_at = time.time_ns(), None
            self.holds_commit = self.handle.holds_commit()
            self._file_id = self.root.info().identity[:2]

    def flush(self) -> None:
        self.require_open()
        if self.is_writable:
            self.handle.commit()

    def close(self) -> None:
        """Commits, and closes the file now or when its transaction ends.

        The library would roll back a transaction in which its file is closed.
        """
        try:
            # Closing alone may be left to another thread's call, and would then promise nothing.
            if self.is_writable and not self.handle.is_closed:
                self.handle.commit()
        finally:
            if self._open_transactions:
                self._closes_after_transaction = True
            else:
                self._close_now()

    def _close_now(self) -> None:
        self.handle.close()
        for read, process in self._reads_ahead.copy().items():
            if process == os.getpid():
                read.exception()  # Until it ends, it keeps the file locked.

    def note_read_ahead(self, read: Future[Any]) -> None:
        """Makes `close` wait for a read that runs in the background."""
        self._reads_ahead[read] = os.getpid()
        read.add_done_callback(self._reads_ahead.pop)

    def transaction(self) -> _core.Transaction:
        note = functools.partial(note_rollback, self._file_id)
        return _core.Transaction(self.handle, self._open_transactions, note, self._close_if_due)

    def _close_if_due(self) -> None:
        if self._closes_after_transaction and not self._open_transactions:
            self._close_now()


def reopen_session(state: FileState, options: Options, new_path: str | None = None) -> Session:
    """Opens the file that is in that state: at its path, or else still open in this process.

    Raises StaleError if there is none.
    """
    if options.join is not None:
        return _join_again(os.path.basename(state.path), options)
    try:
        if _is_in_state(session := Session(new_path or state.path, options), state):
            return session
        session.close()
    except OSError as error:
        if not state.is_gone(error):
            raise
    original = _pickled.get(state.file_id)
    if original is None or original.handle.is_closed or not _is_in_state(original, state):
        fail_as_changed(state.path)
    return original.share(original.root, state.path)


def _join_again(label: str, options: Options) -> Session:
    """Only DatasetState can tell whether inputs that still fit together are the same."""
    try:
        return Session(label, options)
    except (FileNotFoundError, IndexError, KeyError, ValueError) as error:
        raise StaleError(
            f"an input has changed since this array or copy was made: {error.args[0]}"
        ) from None


def _is_in_state(session: Session, state: FileState) -> bool:
    return file_state(session.root).is_as(state)


def _open(filename: str, options: Options) -> _core.File:
    if options.join is not None:
        return _core.File.join(*options.join, options.for_library(), options.threads)
    try:
        return _core.File.open(os.fsencode(options.url or filename), options.for_library())
    except OSError as error:
        number = _errno_of(error, filename, options.mode)
        if number is None or error.errno is not None:
            raise
        raise OSError(number, *error.args) from error.__cause__


def _errno_of(error: OSError, filename: str, mode: Mode) -> int | None:
    """Finds the errno, since the library's statuses are coarser than the subclasses of OSError."""
    known = {
        FileNotFoundError: errno.ENOENT,
        FileExistsError: errno.EEXIST,
        BlockingIOError: errno.EAGAIN,
    }
    if type(error) in known:
        return known[type(error)]
    if is_url(filename):
        return errno.EACCES if isinstance(error, PermissionError) else None
    if os.path.isdir(filename):
        return errno.EISDIR
    nearest = filename if os.path.exists(filename) else os.path.dirname(filename) or "."
    if not os.path.exists(nearest):
        return errno.ENOENT
    wanted = os.R_OK if mode == Mode.READ else os.W_OK
    return None if os.access(nearest, wanted, effective_ids=True) else errno.EACCES


_pickled: weakref.WeakValueDictionary[FileId, Session] = weakref.WeakValueDictionary()

_writers: weakref.WeakSet[Session] = weakref.WeakSet()
os.register_at_fork(after_in_child=_writers.clear)


@atexit.register
def _commit_at_exit() -> None:
    """Commits, since Python need not destroy every object. Later handlers may still write."""
    with contextlib.ExitStack() as each:  # One failure must not stop the others.
        for session in _writers:
            if not session.handle.is_closed:
                each.callback(session.flush)

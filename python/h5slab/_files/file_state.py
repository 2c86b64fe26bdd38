"""The state of the files that values come from, by which any process can tell if they changed."""

import os
import platform
import time
from typing import NamedTuple, NoReturn

from .. import _core
from .._core import StaleError
from .urls import is_url

_CLOCK_REALTIME_COARSE = 5  # Linux stamps files by it.
_SECOND = 10**9


class Stamp(NamedTuple):
    """What the file system says of a file. A write changes it."""

    device: int
    inode: int
    nbytes: int
    modified_at: int
    changed_at: int
    write_count: int  # It is 0 unless this process has the file open for writing.
    commit: int  # It is 0 unless a reader holds that commit beside a writer. It then says all.
    access: tuple[int, ...]  # The mode, the number of links, the owner and the group.

    def is_unwritten_since(self, earlier: "Stamp", *, has_moved: bool) -> bool:
        """Returns whether the file has not been written since it had the stamp `earlier`.

        The time of modification can be set back, so a later status change needs a cause.
        """
        has_cause = has_moved or self.access != earlier.access
        return (
            (self.nbytes, self.modified_at) == (earlier.nbytes, earlier.modified_at)
            and self.write_count == earlier.write_count
            and (self.changed_at == earlier.changed_at or has_cause)
        )


class FileState(NamedTuple):
    """A file's identity and content at one moment. Of a missing file it has only the path."""

    path: str
    address: int  # The object that was asked about lies there.
    host: str
    stamp: Stamp
    head_checksum: int
    is_live: bool
    is_settled: bool  # Any later change gives it another stamp.

    @staticmethod
    def of(origin: _core.Origin) -> "FileState":
        """Returns the present state, or raises StaleError if the file changed after its open."""
        path, stamp = os.fsdecode(origin.path), Stamp(*origin.now)
        if not stamp.is_unwritten_since(Stamp(*origin.at_open), has_moved=origin.has_moved):
            raise StaleError(f"the file {path!r} has changed since it was opened; open it again")
        facts = origin.head_checksum, origin.is_live, origin.is_settled
        return FileState(path, origin.address, platform.node(), stamp, *facts)

    @property
    def file_id(self) -> tuple[int, int]:
        return self.stamp.device, self.stamp.inode

    @property
    def is_missing(self) -> bool:
        return self.file_id == (0, 0)

    @property
    def is_remote(self) -> bool:
        return is_url(self.path)

    def is_as(self, earlier: "FileState") -> bool:
        """Returns whether it is the same file with the same content, or more if it was live."""
        now, then = self.stamp, earlier.stamp
        if self.address != earlier.address:
            return False
        if self.is_remote:  # Its stamp is the same on every machine.
            return now == then and self.head_checksum == earlier.head_checksum
        if now.commit or then.commit:
            return now.commit == then.commit
        # Each machine has its own device numbers, and with FUSE its own inode numbers too.
        is_renumbered = self.host != earlier.host and now.changed_at == then.changed_at
        if now.inode != then.inode and not is_renumbered:
            return False
        if earlier.is_live:
            return now.nbytes >= then.nbytes
        return self.head_checksum == earlier.head_checksum and now.is_unwritten_since(
            then, has_moved=self.path != earlier.path
        )

    def seems_in_place(self) -> bool:
        """Returns whether the path still leads to this file, or may do so behind a permission."""
        try:
            status = os.stat(self.path)
        except OSError as error:
            return isinstance(error, PermissionError)
        return (status.st_ino, status.st_mtime_ns) == (self.stamp.inode, self.stamp.modified_at)

    def is_gone(self, error: OSError) -> bool:
        """Returns whether an open failed for want of this file, and not for a lock or a refusal."""
        return isinstance(error, FileNotFoundError) if self.is_remote else not self.seems_in_place()

    def may_have_changed_since(self, moment: int) -> bool:
        """Judges by the file's times, or if it is missing by its folder's. No state was noted."""
        changed_at, folder = self.stamp.changed_at, self.path
        if self.is_missing:
            while not os.path.exists(folder):
                folder = os.path.dirname(folder)
            changed_at = os.stat(folder).st_ctime_ns
        if changed_at % _SECOND == 0:  # The file system keeps no fractions.
            changed_at += _SECOND
        return changed_at >= moment and not self.is_live


def file_state(handle: _core.Object) -> FileState:
    return FileState.of(_core.origin_of(handle))


def source_states(handle: _core.Dataset) -> list[FileState]:
    """Returns the states of the virtual sources and raw data files that the dataset draws on."""
    return [FileState.of(origin) for origin in _core.sources_of(handle)]


def moment_after(past: int) -> int:
    """Returns a time that is after the stamps of changes up to `past`, and not after later ones."""
    deadline = time.monotonic() + 0.025  # The clock may have been set back.
    while (now := time.clock_gettime_ns(_CLOCK_REALTIME_COARSE)) <= past:
        if time.monotonic() > deadline:
            break
        time.sleep(0.00025)
    return now


def fail_as_changed(path: str) -> NoReturn:
    raise StaleError(
        f"the file {path!r} was changed, replaced or removed after this array or copy was made;"
        " make it again"
    )

"""An open file, as h5py presents it."""

import math
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Literal, Self

from .._base.arguments import tracks_times
from .._base.config import tracks_order
from .._core import Format
from .._files import open_arguments
from .._files.drivers import open_session
from .._files.file_objects import FileObject
from .._files.memory import Image
from .._files.open_arguments import choice, count
from .._files.session import Options, Session
from .._files.urls import is_url
from .group import Group

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_META_BLOCK_NBYTES = 2048  # This is libhdf5's default.


class File(Group, kind="file"):
    """An open HDF5 file, which is also its root group.

    Changes reach the disk together, in a commit that a crash cannot tear. `flush()`, `close()`,
    leaving `with` in any way, dropping the last reference and the interpreter's exit all commit.
    Only `transaction()` rolls back.

    A file that h5slab is writing in another process opens at its latest commit, and shows that one
    until `refresh()`.

    Any number of threads can read one file at once. The objects of a read-only file survive `fork`,
    and can be pickled for as long as the file does not change.

    Args:
        name: The file's path; an http://, https:// or s3:// URL, which can only be read; or a
            binary file object that can seek, which stays yours to close after this.
        mode: "r" reads, "r+" also writes, "w" replaces any file, "w-" and "x" create one that must
            not exist, and "a" opens or creates. Unlike in h5py, "w" keeps the old contents until
            the first commit.
        driver: It follows from `name`: "sec2" for a path, "fileobj" for a file object and "ros3"
            for a URL. "stdio" and "core" open a path as "sec2" does, but see `backing_store`.
        libver: The oldest version of the format that new objects use, from "earliest" through
            "v108" and "v110" to "latest". A pair also gives the newest, which is "v110" by default.
        userblock_size: The bytes to leave free at the start of a new file.
        swmr: Whether a reader lets later writers in. A file that a writer already has is read
            without it too.
        rdcc_nslots: A hint for libhdf5's cache, which h5slab has no use for.
        rdcc_nbytes: The most that is kept of decoded chunks, for all of the file's datasets
            together. 0 keeps none. By default, all open files share 16 MiB.
        rdcc_w0: A hint like `rdcc_nslots`.
        track_order: Whether the root group of a new file keeps the order of creation.
        fs_strategy: How a new file finds space: "fsm", "page", "aggregate" or "none". "page" keeps
            the metadata together, which helps those who read it from a server.
        fs_persist: Whether a new file records its free space for later writers. That makes each
            change slower.
        fs_threshold: The size in bytes below which a new file forgets a piece of free space.
        fs_page_size: The bytes in a page. The default is 4,096.
        page_buf_size: A hint like `rdcc_nslots`. As in h5py, a new file must then have pages.
        min_meta_keep: A hint like `rdcc_nslots`.
        min_raw_keep: A hint like `rdcc_nslots`.
        locking: False or "false" ignores the locks that other programs have on the file. True,
            "true" and "best-effort" take a lock wherever the file system has them.
        alignment_threshold: The size in bytes from which on what is added to the file is aligned.
        alignment_interval: The number of bytes at a multiple of which it then starts.
        meta_block_size: The bytes that a writer sets aside for metadata at a time, which keeps it
            together for those who read it from a server. A file with pages, or one that keeps its
            free space, ignores it.
        track_times: Whether the root group of a new file records when it was made and changed.
        backing_store: With the driver "core", False keeps all changes in memory, and never writes
            to the path.
        block_size: A hint for the driver "core", which h5slab has no use for.
        threads: The most threads that one call uses. The default is `H5SLAB_THREADS`, or else the
            number of cores at hand.
        device_cache_nbytes: The GPU memory in which decoded chunks stay for later reads.
        other_files: Whether links and raw data may lead to other files. With "default" links may,
            and raw data must lie in the file's folder or below, and not be hidden. "none" forbids
            both. Only "any" lets a copy or a merge take in another file's data.
        missing_sources: What a read of a virtual dataset does if it needs a source that is missing.
            "error" raises `FileNotFoundError`, and "fill" gives the fill value, as h5py does.
        durability: What a commit outlasts. With "disk" that includes a power cut. "process" never
            waits for the disk: a commit is still whole after a kill, but a power cut may damage the
            file.
        max_kept_nbytes: How much writers may overwrite before a reader beside them becomes stale.
            They keep it in memory. The default is 1 GiB.
        storage_options: How to reach a URL. `headers` is a mapping, which goes to the URL's own
            host alone. `timeout` is the seconds for which a server may be silent, and `ca_file`
            holds the certificates to trust. For S3 there are `endpoint_url`, `region`, `key`,
            `secret`, `token`, `profile`, `anon`, `requester_pays` and `credentials`. That is a
            function, which any thread may call. It returns a mapping with `key` and `secret`, and
            for temporary keys with `token` and `expires_at`, a datetime or seconds since 1970.

    Raises:
        FileNotFoundError: The mode is "r" or "r+", and there is no such file.
        FileExistsError: The mode is "w-" or "x", and the file exists.
        BlockingIOError: Another program has locked the file.
        PermissionError: The file system or the server refuses.
        OSError: It is no HDF5 file, or it is damaged, or its server cannot be reached.
    """

    def __init__(
        self,
        name: str | bytes | os.PathLike[str] | os.PathLike[bytes] | FileObject | Image,
        mode: str = "r",
        driver: Literal["sec2", "stdio", "core", "fileobj", "ros3"] | None = None,
        libver: str | tuple[str, str] | None = None,
        userblock_size: int | None = None,
        swmr: bool = False,
        rdcc_nslots: int | None = None,
        rdcc_nbytes: float | None = None,
        rdcc_w0: float | None = None,
        track_order: bool | None = None,
        *,
        fs_strategy: Literal["fsm", "page", "aggregate", "none"] | None = None,
        fs_persist: bool = False,
        fs_threshold: int = 1,
        fs_page_size: int | None = None,
        page_buf_size: int | None = None,
        min_meta_keep: int = 0,
        min_raw_keep: int = 0,
        locking: bool | str | None = None,
        alignment_threshold: int = 1,
        alignment_interval: int = 1,
        meta_block_size: int | None = None,
        track_times: bool | None = None,
        backing_store: bool | None = None,
        block_size: int | None = None,
        threads: int | None = None,
        device_cache_nbytes: int = 0,
        other_files: Literal["default", "none", "any"] = "default",
        missing_sources: Literal["error", "fill"] = "error",
        durability: Literal["disk", "process"] = "disk",
        max_kept_nbytes: float | None = None,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        if driver != "core" and (backing_store is not None or block_size is not None):
            raise TypeError("backing_store and block_size are for the driver 'core'")
        own_mode = choice("mode", mode, open_arguments.MODES)
        options = Options(
            **open_arguments.reading_options(
                rdcc_nbytes=rdcc_nbytes,
                locking=locking,
                threads=threads,
                device_cache_nbytes=device_cache_nbytes,
                other_files=other_files,
                missing_sources=missing_sources,
                storage_options=storage_options,
            ),
            mode=own_mode,
            durability=choice("durability", durability, open_arguments.DURABILITIES),
            swmr=bool(swmr),
            max_kept_nbytes=count("max_kept_nbytes", max_kept_nbytes),
            track_order=tracks_order(track_order),
            track_times=tracks_times(track_times),
            user_block_nbytes=open_arguments.user_block_nbytes(own_mode, userblock_size),
            alignment_nbytes=count("alignment_interval", alignment_interval),
            least_aligned_nbytes=count("alignment_threshold", alignment_threshold),
            metadata_block_nbytes=count("meta_block_size", meta_block_size),
            **open_arguments.format_options(libver),
            **open_arguments.space_options(
                own_mode, fs_strategy, fs_persist, fs_threshold, fs_page_size, page_buf_size
            ),
        )
        has_backing_store = backing_store is None or bool(backing_store)
        session = open_session(name, options, driver, has_backing_store=has_backing_store)
        if userblock_size and (found := session.handle.user_block_nbytes) != userblock_size:
            session.close()
            raise ValueError(f"the file has a user block of {found} bytes, not {userblock_size}")
        super().__init__(session, session.root, session.root.info())

    @classmethod
    def in_memory(
        cls,
        file_image: Any = None,
        *,
        mode: Literal["r", "r+"] = "r+",
        block_size: int | None = None,
        **options: Any,
    ) -> Self:
        """Opens a file that lives in memory. `id.get_file_image()` gives its bytes back.

        ```python
        with h5slab.File.in_memory() as new:
            new["x"] = [1, 2, 3]
            image = new.id.get_file_image()
        x = h5slab.File.in_memory(image, mode="r")["x"][...]
        ```

        Args:
            file_image: The bytes of a whole file, in any buffer. They are never changed. Without
                any, the file is new.
            mode: With "r", which h5py lacks, many threads can read at once. Then no buffer is
                copied, and it must not change while the file is open. With "r+" a buffer is copied
                unless it is `bytes`.
            block_size: A hint that h5slab has no use for.
            **options: The other keyword arguments of `File`.
        """
        own_mode = choice("mode", mode, {"r": "r", "r+": "w" if file_image is None else "a"})
        image = Image(b"" if file_image is None else file_image, may_borrow=mode == "r")
        return cls(image, own_mode, None, **options)

    @property
    def id(self) -> "FileID":
        """The one part of h5py's low-level API that h5slab has: `id.get_file_image()`."""
        return FileID(self._session)

    @property
    def filename(self) -> str:
        """The path by which the file was opened, or its URL without the password and the query."""
        return self._session.filename

    @property
    def mode(self) -> str:
        """The text "r+" if the file is open for writing, and otherwise "r", as in h5py."""
        return "r+" if self._session.is_writable else "r"

    @property
    def driver(self) -> str:
        """The driver that was given, or else h5py's for such a file: see the argument."""
        return self._session.options.driver

    @property
    def libver(self) -> tuple[str, str]:
        """The oldest and the newest version of the format that new objects use.

        A file that is only read has the bounds of what h5slab can read.
        """
        oldest, newest = self._session.handle.formats()
        if oldest == Format.DEFAULT:
            return "earliest", "v200"
        return open_arguments.libver_of(oldest), open_arguments.libver_of(newest)

    @property
    def meta_block_size(self) -> int:
        """The bytes that a writer sets aside for metadata at a time."""
        return self._session.options.metadata_block_nbytes or _META_BLOCK_NBYTES

    @property
    def swmr_mode(self) -> bool:
        """Whether `swmr=True` was given, or this was set.

        Readers can always follow an h5slab writer, so setting it only commits. It does not let
        libhdf5 read the file meanwhile.
        """
        return self._session.swmr_mode

    @swmr_mode.setter
    def swmr_mode(self, wanted: bool) -> None:
        if wanted and not self._session.is_writable:
            raise RuntimeError("the file is open for reading only; open it with swmr=True")
        if wanted:
            self._session.flush()
        elif self._session.swmr_mode:
            raise ValueError("swmr_mode cannot be turned off")
        self._session.swmr_mode = bool(wanted)

    @property
    def has_writer(self) -> bool:
        """Whether this reads beside an h5slab writer that still has the file. h5py lacks it."""
        return self._session.handle.has_writer()

    @property
    def userblock_size(self) -> int:
        """The number of bytes before the HDF5 data, which other programs may use."""
        return self._session.handle.user_block_nbytes

    @property
    def request_count(self) -> int:
        """The requests that were sent for a URL so far, with retries, or else 0. h5py lacks it."""
        return self._session.handle.traffic()[0]

    @property
    def fetched_nbytes(self) -> int:
        """The bytes that those requests have fetched, with the metadata. h5py lacks it."""
        return self._session.handle.traffic()[1]

    def flush(self) -> None:
        """Commits, so that all which this thread has written survives a crash.

        A commit syncs the disk, so flush after a batch of writes, not after each. Within a
        transaction the commit is left to the transaction's end. Another thread that has written
        into the transaction waits for that end, and gets `StaleError` if it rolls back.
        """
        self._session.flush()

    def refresh(self) -> None:
        """Moves on to the file's latest commit, with all the objects that came from it.

        Each then stands for what is at its path, and raises `StaleError` if nothing is there, or a
        dataset of another type. Dask arrays and running queries keep their commit. h5py has no such
        method.
        """
        self._session.refresh()

    def wait_for_commit(self, timeout: float | None = None) -> bool:
        """Waits for a later commit than the one that the file shows, and refreshes it.

        ```python
        with h5slab.File("run.h5", swmr=True) as live:
            while live.wait_for_commit(timeout=0.1):
                print(len(live["x"]))
        ```

        Args:
            timeout: The most seconds to wait. By default there is no limit.

        Returns:
            Whether one has come. It is False at once where none can, as when this open keeps
            writers out.
        """
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"expected a timeout of 0 or more seconds, found {timeout}")
        return self._session.wait_for_commit(math.inf if timeout is None else timeout)

    def close(self) -> None:
        """Commits as `flush` does, and closes all the objects that came from this file.

        Using one of them then raises `StaleError`. Closing again does nothing. Within its own
        transaction, the file closes when that ends.
        """
        self._session.close()

    def transaction(self) -> AbstractContextManager[None]:
        """Returns a context manager whose block changes the file wholly or not at all.

        It commits before and after the block, and rolls back if the block raises. It covers all
        that goes through this `File`, and all that this thread does to the same file. Other threads
        that write through a `File` of their own wait for it to end. h5py has no such method.

        ```python
        with f.transaction():
            d.resize(len(d) + 1, axis=0)
            d[-1] = [1, 2, 3]
        ```
        """
        return self._session.transaction()

    def __enter__(self) -> Self:
        """Returns the file, for a `with` block."""
        return self

    def __exit__(self, *exception: object) -> None:
        """Commits and closes the file, even if the block has raised an exception."""
        self.close()

    def _describe(self) -> str:
        return f"{self.filename!r}, mode {self.mode}"


class FileID:
    """What `File.id` gives."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def get_file_image(self) -> bytes:
        """Returns the bytes of the whole file, with all changes so far. It commits nothing."""
        self._session.require_open()
        return self._session.handle.image()


def is_hdf5(fname: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> bool:
    """Returns whether the path leads to a file with HDF5's signature, after any user block.

    A URL is opened without `storage_options`, and any failure to reach it raises.
    """
    if is_url(os.fspath(fname)):
        return _opens_as_hdf5(os.fsdecode(fname))
    if not os.path.isfile(fname):
        return False
    with open(fname, "rb") as file:
        offset, size = 0, os.fstat(file.fileno()).st_size
        while offset < size and os.pread(file.fileno(), len(_SIGNATURE), offset) != _SIGNATURE:
            offset = max(2 * offset, 512)
    return offset < size


def _opens_as_hdf5(url: str) -> bool:
    try:
        File(url).close()
    except FileNotFoundError:
        return False
    except OSError as error:
        status = getattr(error, "status", None)
        if status not in ("not HDF5", "truncated", "corrupt"):
            raise
        return bool(status != "not HDF5")
    return True

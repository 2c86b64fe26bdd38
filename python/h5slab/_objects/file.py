import operator
import os
from contextlib import AbstractContextManager
from typing import Any, Literal, Self, TypeVar

from .._core import NO_CACHE, Format, Mode, OtherFiles
from .._files.session import Options, Session
from .group import Group

T = TypeVar("T")

_MOST_THREADS = 1024
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_NO_SWMR_WRITING = "h5slab reads beside a SWMR writer, but cannot be one"
_MODES = {
    "r": Mode.READ,
    "r+": Mode.UPDATE,
    "w": Mode.REPLACE,
    "w-": Mode.CREATE,
    "x": Mode.CREATE,
    "a": Mode.UPDATE_OR_CREATE,
}
_FORMATS = {
    None: Format.DEFAULT,
    "earliest": Format.EARLIEST,
    "v108": Format.V1_8,
    "v110": Format.V1_10,
    "v112": Format.V1_10,
    "v114": Format.V1_10,
    "v200": Format.LATEST,
    "latest": Format.LATEST,
}
_OTHER_FILES = {"default": OtherFiles.DEFAULT, "none": OtherFiles.NONE, "any": OtherFiles.ANY}


class File(Group, kind="file"):
    """An open file, and its root group.

    Changes reach the disk together, in a commit that a crash cannot tear. `flush()`, `close()`,
    leaving `with` in any way, dropping the last reference and the interpreter's exit all commit.

    The arguments up to `locking` are h5py's, and a file under a SWMR writer needs no `swmr`.
    `rdcc_nslots` and `rdcc_w0` have no effect, since the cache has no such settings.

    threads: the most that one call uses. By default H5SLAB_THREADS, or else the cores at hand.
    device_cache_nbytes: GPU memory in which decoded chunks stay for later reads.
    other_files: whether links and raw data may lead to other files. By default links may, and raw
        data must lie in the file's folder or below, and not be hidden. Only "any" lets a copy or a
        merge take in another file's data.
    """

    def __init__(
        self,
        name: str | bytes | os.PathLike[str] | os.PathLike[bytes],
        mode: str = "r",
        driver: Literal["sec2"] | None = None,
        *,
        libver: str | tuple[str, str] | None = None,
        userblock_size: int | None = None,
        swmr: bool = False,
        rdcc_nslots: int | None = None,
        rdcc_nbytes: float | None = None,
        rdcc_w0: float | None = None,
        track_order: bool | None = None,
        locking: bool | str | None = None,
        threads: int | None = None,
        device_cache_nbytes: int = 0,
        other_files: Literal["default", "none", "any"] = "default",
    ) -> None:
        if swmr and mode != "r":
            raise ValueError(_NO_SWMR_WRITING)
        if driver not in (None, "sec2"):
            raise ValueError(f"h5slab has no drivers but the default one, found {driver!r}")
        options = Options(
            mode=_choice("mode", mode, _MODES),
            format=_choice("libver", libver[0] if isinstance(libver, tuple) else libver, _FORMATS),
            other_files=_choice("other_files", other_files, _OTHER_FILES),
            track_order=bool(track_order),
            ignore_locks=locking in (False, "false"),
            user_block_nbytes=_count("userblock_size", userblock_size),
            chunk_cache_nbytes=NO_CACHE if rdcc_nbytes == 0 else _count("rdcc_nbytes", rdcc_nbytes),
            device_cache_nbytes=_count("device_cache_nbytes", device_cache_nbytes),
            threads=min(_count("threads", threads), _MOST_THREADS),
        )
        session = Session(os.fsdecode(name), options)
        super().__init__(session, session.root, session.root.info())

    @property
    def filename(self) -> str:
        return self._session.filename

    @property
    def mode(self) -> str:
        return "r+" if self._session.is_writable else "r"

    @property
    def swmr_mode(self) -> bool:
        return False

    @swmr_mode.setter
    def swmr_mode(self, wanted: bool) -> None:
        if wanted:
            raise ValueError(_NO_SWMR_WRITING)

    @property
    def userblock_size(self) -> int:
        return self._session.handle.user_block_nbytes

    def flush(self) -> None:
        """Commits, so that all which this thread has written is kept.

        Within a transaction it leaves that to the transaction's end. Another thread that has
        written into the transaction waits for that end, and gets StaleError if it rolls back.
        """
        self._session.flush()

    def close(self) -> None:
        """Commits as `flush` does, and closes all the objects that came from this file.

        Within its own transaction, the file closes when that ends.
        """
        self._session.close()

    def transaction(self) -> AbstractContextManager[None]:
        """`with f.transaction():` commits before and after, and rolls back on an exception.

        It covers all that goes through this File, and all that this thread does to the same file.
        Other threads that write through a File of their own wait for it to end.
        """
        return self._session.transaction()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _describe(self) -> str:
        return f"{self.filename!r}, mode {self.mode}"


def is_hdf5(fname: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> bool:
    """Whether it is a file with HDF5's signature, which follows any user block."""
    if not os.path.isfile(fname):
        return False
    with open(fname, "rb") as file:
        offset, size = 0, os.fstat(file.fileno()).st_size
        while offset < size and os.pread(file.fileno(), len(_SIGNATURE), offset) != _SIGNATURE:
            offset = max(2 * offset, 512)
    return offset < size


def _choice(name: str, value: Any, choices: dict[Any, T]) -> T:
    if value not in choices:
        raise ValueError(f"expected {name} to be one of {list(choices)}, found {value!r}")
    return choices[value]


def _count(name: str, value: float | None) -> int:
    """Sizes are often written as floats, such as 1e9."""
    count = int(value) if isinstance(value, float) else operator.index(value or 0)
    if count < 0:
        raise ValueError(f"{name} is negative: {value}")
    return count

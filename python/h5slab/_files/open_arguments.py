"""Checks the arguments of `File`, and turns them into fields of `Options`."""

import operator
from collections.abc import Mapping
from typing import Any, TypeVar

from .. import _core
from .._core import NO_CACHE, Durability, Format, MissingSources, Mode, OtherFiles, Strategy
from .storage_options import StorageOptions

T = TypeVar("T")

MODES = {
    "r": Mode.READ,
    "r+": Mode.UPDATE,
    "w": Mode.REPLACE,
    "w-": Mode.CREATE,
    "x": Mode.CREATE,
    "a": Mode.UPDATE_OR_CREATE,
}
DURABILITIES = {"disk": Durability.DISK, "process": Durability.PROCESS}

_MOST_THREADS = 1024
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
_STRATEGIES = {
    None: Strategy.DEFAULT,
    "fsm": Strategy.DEFAULT,
    "page": Strategy.PAGES,
    "aggregate": Strategy.AGGREGATORS,
    "none": Strategy.NONE,
}
_IGNORES_LOCKS = dict.fromkeys((None, True, "true", "best-effort"), False) | {
    False: True,
    "false": True,
}
_OTHER_FILES = {"default": OtherFiles.DEFAULT, "none": OtherFiles.NONE, "any": OtherFiles.ANY}
_MISSING_SOURCES = {"error": MissingSources.ERROR, "fill": MissingSources.FILL}


def reading_options(
    *,
    rdcc_nbytes: float | None = None,
    locking: bool | str | None = None,
    threads: int | None = None,
    device_cache_nbytes: int = 0,
    other_files: str = "default",
    missing_sources: str = "error",
    storage_options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Returns the options that concern reading."""
    return {
        "other_files": choice("other_files", other_files, _OTHER_FILES),
        "missing_sources": choice("missing_sources", missing_sources, _MISSING_SOURCES),
        "ignore_locks": ignores_locks(locking),
        "chunk_cache_nbytes": NO_CACHE if rdcc_nbytes == 0 else count("rdcc_nbytes", rdcc_nbytes),
        "device_cache_nbytes": count("device_cache_nbytes", device_cache_nbytes),
        "threads": min(count("threads", threads), _MOST_THREADS),
        "storage": StorageOptions.of(storage_options),
    }


def ignores_locks(locking: bool | str | None) -> bool:
    return choice("locking", locking, _IGNORES_LOCKS)


def format_options(libver: Any) -> dict[str, Any]:
    """Returns the options for one bound, or for a pair."""
    oldest, newest = libver if isinstance(libver, tuple | list) else (libver, None)
    return {
        "format": choice("libver", oldest, _FORMATS),
        "newest_format": choice("libver", newest, _FORMATS),
    }


def libver_of(format_: Format) -> str:
    """Returns h5py's name for a bound. That of the latest depends on the libhdf5 that edits."""
    if format_ != Format.LATEST:
        return next(name for name, it in _FORMATS.items() if name and it == format_)
    major, minor, _ = _core.libhdf5_version()
    return f"v{major}{minor:02}" if major == 1 else "v200"


def space_options(
    mode: Mode,
    strategy: str | None,
    persists: bool,
    threshold: int,
    page_size: int | None,
    page_buffer_size: int | None,
) -> dict[str, Any]:
    """Returns the options for how a new file finds its space."""
    is_new = mode in (Mode.REPLACE, Mode.CREATE)
    if not is_new and (strategy or persists or threshold != 1 or page_size):
        raise ValueError("the arguments that start with fs_ need the mode 'w', 'w-' or 'x'")
    chosen = choice("fs_strategy", strategy, _STRATEGIES)
    if is_new and page_buffer_size and chosen != Strategy.PAGES:
        raise OSError("page_buf_size is for a file with pages, which needs fs_strategy='page'")
    return {
        "space_strategy": chosen,
        "keep_free_space": bool(persists),
        "least_free_nbytes": count("fs_threshold", threshold),
        "page_nbytes": count("fs_page_size", page_size),
    }


def user_block_nbytes(mode: Mode, size: Any) -> int:
    if size is not None and mode in (Mode.READ, Mode.UPDATE):
        raise ValueError("userblock_size needs a mode that can create the file")
    try:
        return count("userblock_size", size)
    except TypeError:
        raise ValueError(f"expected userblock_size to be a number, found {size!r}") from None


def choice(name: str, value: Any, choices: Mapping[Any, T]) -> T:
    if value not in choices:
        raise ValueError(f"expected {name} to be one of {list(choices)}, found {value!r}")
    return choices[value]


def count(name: str, value: float | None) -> int:
    """Returns a size or a count as an int, with 0 for None. It may be written as 1e9."""
    number = int(value) if isinstance(value, float) else operator.index(value or 0)
    if number < 0:
        raise ValueError(f"{name} is negative: {value}")
    return number

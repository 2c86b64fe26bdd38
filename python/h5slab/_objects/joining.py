"""Datasets in many files, as one."""

import dataclasses
import operator
import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from .. import _core
from .._base.names import encode_name
from .._files.file_state import FileState
from .._files.open_arguments import reading_options
from .._files.session import Join, Options, Session
from .._files.urls import is_url, repr_without_secrets
from .._typing import Name
from .dataset import Dataset
from .node import node_of

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Inputs: TypeAlias = Iterable[Path] | Iterable[Dataset]


def concatenate(inputs: Inputs, name: Name | None = None, axis: int = 0, **options: Any) -> Dataset:
    """Joins datasets along an axis, as `np.concatenate` does, but reads none of their elements.

    The result is a read-only virtual dataset that lives in memory, with all the ways to read that a
    `Dataset` has. It opens a file when a read needs it, so there may be any number. h5py lacks it.

    ```python
    x = h5slab.concatenate(["1.h5", "2.h5"], "x")
    every_tenth = x[1::10]
    ```

    Args:
        inputs: The paths or URLs of files; or datasets of read-only files, which may be closed
            afterwards.
        name: The dataset's path in each file. Datasets need none.
        axis: The axis along which to join. On the others, the inputs must have equal lengths.
        **options: With paths, the arguments `rdcc_nbytes`, `locking`, `threads`,
            `device_cache_nbytes`, `other_files`, `missing_sources` and `storage_options` of `File`.
            Datasets bring those of their files.

    Raises:
        ValueError: An input's shape or dtype does not fit that of the first, and the message names
            it. Only the byte order may differ.
        IndexError: There is no such axis.
        FileNotFoundError: A file is missing.
        KeyError: A file has no such dataset.
        BlockingIOError: This process, or libhdf5, has a file open for writing.
    """
    return _join(inputs, name, options, is_stack=False, axis=axis)


def stack(inputs: Inputs, name: Name | None = None, axis: int = 0, **options: Any) -> Dataset:
    """Joins datasets of one shape along a new axis, as `np.stack` does, and reads no element.

    `axis` is the new axis's place in the result. All else is as in `concatenate`. h5py lacks it.

    ```python
    x = h5slab.stack(["1.h5", "2.h5"], "x")
    firsts = x[:, 0]  # It has one element of each file.
    ```
    """
    return _join(inputs, name, options, is_stack=True, axis=axis)


def _join(
    inputs: Inputs, name: Name | None, given: dict[str, Any], *, is_stack: bool, axis: int
) -> Dataset:
    if isinstance(inputs, str | bytes | os.PathLike | Dataset):
        raise TypeError(f"expected several paths or datasets, found {repr_without_secrets(inputs)}")
    if name is not None:
        names, options = _names_in_files(inputs, name), Options(**reading_options(**given))
    elif given:
        raise TypeError(f"options need paths and a name, found {', '.join(given)} without a name")
    else:
        names, options = _names_of_datasets(inputs)
    join = Join(tuple(names), is_stack, operator.index(axis))
    label = "<stack>" if is_stack else "<concatenation>"
    session = Session(label, dataclasses.replace(options, join=join))
    joined: Dataset = node_of(session, session.root.open(b"joined"))
    return joined


def _names_in_files(paths: Iterable[Any], name: Name) -> list[tuple[bytes, bytes]]:
    folder = os.getcwdb()
    places = (it if is_url(it) else os.path.join(folder, it) for it in map(os.fsencode, paths))
    return [(place, encode_name(name)) for place in places]


def _names_of_datasets(datasets: Iterable[Any]) -> tuple[list[tuple[bytes, bytes]], Options]:
    """Holds one dataset at a time, so a generator may open more files than can be open at once."""
    names: list[tuple[bytes, bytes]] = []
    first = None
    for dataset in datasets:
        if not isinstance(dataset, Dataset):
            found = repr_without_secrets(dataset)
            raise TypeError(f"expected h5slab's datasets, or paths and a name, found {found}")
        path = encode_name(dataset._require_name())
        names.append((_present_path_of_file(dataset), path))
        options = dataclasses.replace(dataset._home().options, url=None)
        first = first or options
        if _rules_of(options) != _rules_of(first):
            raise ValueError(
                f"{dataset.file.filename!r} was opened with other values for locking, other_files, "
                "missing_sources or storage_options than the first input"
            )
    return names, first or Options()


def _present_path_of_file(dataset: Dataset) -> bytes:
    """Returns a path that leads to the very file that holds the dataset."""
    home = dataset._home()
    if home.options.join is not None:
        raise ValueError("a joined dataset cannot be joined again; join its inputs instead")
    if home.options.is_in_memory:
        raise ValueError(f"{home.filename!r} has no path or URL, by which a join opens its inputs")
    if home.is_writable:
        raise BlockingIOError(f"{home.filename!r} is open for writing; close it first")
    if home.options.url is not None:
        return os.fsencode(home.options.url)
    state = FileState.of(_core.origin_of(dataset._object))
    is_written = home.holds_commit and os.path.exists(
        state.path
    )  # It is read at its latest commit.
    if not (state.is_live or is_written or state.seems_in_place()):
        raise _core.StaleError(f"the file {home.filename!r} was replaced or removed after its open")
    return os.fsencode(state.path)


def _rules_of(options: Options) -> tuple[object, ...]:
    access = options.storage, options.storage and options.storage.credentials
    return options.ignore_locks, options.other_files, options.missing_sources, *access

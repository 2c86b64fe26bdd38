"""Datasets as Dask arrays, and the manners of a read within a task."""

import copy
import multiprocessing
import os
import sys
import uuid
from typing import TYPE_CHECKING, Any

import numpy as np

from ._blocks import block_shape
from ._reader import Reader

if TYPE_CHECKING:
    from ._view import View


def for_task(reader: Reader) -> Reader:
    """In a worker process the scheduler fills the cores, so a read keeps to its task's thread.

    Within one process that is not needed, since reads that run at once share the library's threads.
    """
    if reader.threads != 0 or os.environ.get("H5SLAB_THREADS") or not _is_in_worker():
        return reader
    limited = copy.copy(reader)
    limited.threads = 1
    return limited


def token_of(view: "View") -> object:
    """Dask takes arrays with the same token for the same values."""
    from dask.base import normalize_token

    dataset = view._dataset
    path = dataset._home().absolute_path
    if dataset._session.is_writable or not os.path.exists(path):
        return uuid.uuid4().hex
    status = os.stat(path)
    changed = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    return dataset._info.identity, changed, view.shape, normalize_token(view._reader.form)


def to_dask(view: "View", chunks: Any) -> Any:
    import dask.array
    import dask.base
    import dask.config
    import dask.utils

    source = view._reader.source
    shape, dtype = source.extent, view.dtype
    if dtype.subdtype is not None:
        raise TypeError(f"a Dask array cannot have elements that are arrays, found {dtype}")
    if chunks is None:
        nbytes = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
        chunks = block_shape(shape, source.chunks, nbytes // dtype.itemsize)

    token = dask.base.tokenize(view, chunks)
    if not source.session.is_writable:
        view = copy.deepcopy(view)  # An open of its own, which outlives the caller's `with`.
    meta = np.empty((0,) * len(shape), dtype)
    return dask.array.from_array(_Blocks(view), chunks, f"h5slab-{token}", fancy=False, meta=meta)


class _Blocks:
    def __init__(self, view: "View") -> None:
        self._view = view
        self.shape = view.shape
        self.dtype = view.dtype
        self.ndim = view.ndim

    def __getitem__(self, key: Any) -> Any:
        reader = for_task(self._view._reader)
        return reader.read(reader.source.select(key))


def _is_in_worker() -> bool:
    if multiprocessing.parent_process() is not None:
        return True
    if (distributed := sys.modules.get("distributed")) is None:
        return False
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True

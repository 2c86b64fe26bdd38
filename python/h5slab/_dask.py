"""Datasets as Dask arrays, and the manners of a read within a task."""

import copy
import multiprocessing
import os
import sys
import uuid
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._blocks import block_shape
from ._core import StaleError
from ._dataset_state import DatasetState, SourcesState
from ._indexing import select
from ._names import encode_name
from ._node import dataset_at
from ._overwrites import Overwrites
from ._reader import Reader
from ._selection import Selection
from ._session import reopen_session
from ._state import Stamp, fail_as_changed
from ._typing import Shape

if TYPE_CHECKING:
    from ._dataset import Dataset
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
    try:
        return _token_in(DatasetState(view._dataset), view)
    except StaleError:
        view._dataset._session.require_open()
        return uuid.uuid4().hex


def _token_in(state: DatasetState, view: "View") -> object:
    from dask.base import normalize_token

    if not state.is_certain:
        return uuid.uuid4().hex
    files = [(it.host, it.address, *it.stamp) for it in (state.file, *state.sources)]
    return files, view.shape, normalize_token(view._reader.form)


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

    chunks = dask.array.core.normalize_chunks(chunks, shape, dtype=dtype)
    blocks: _Blocks
    if Stamp(*_core.stamp_of(view._dataset._object)).write_count:
        blocks = _BlocksOfWrittenFile(view, chunks)
    else:
        blocks = _Blocks(view, DatasetState(view._dataset))
    name = "h5slab-" + dask.base.tokenize(_token_in(blocks.state, view), chunks)
    meta = np.empty((0,) * len(shape), dtype)
    return dask.array.from_array(blocks, chunks, name, fancy=False, meta=meta)


class _Blocks:
    """A view's values as they were when this was made.

    A worker opens the file in its first task, and so an error gets to whoever waits for the result.
    """

    def __init__(self, view: "View", state: DatasetState) -> None:
        self.state = state
        self.shape = view.shape
        self.dtype = view.dtype
        self.ndim = view.ndim
        self._form = view._reader.form
        dataset = view._dataset
        home = dataset._home()
        self._options = home.options
        self._new_path: str | None = None  # The file may be renamed before this is pickled.
        if not home.is_writable:  # A session of its own outlives the caller's `with`.
            self._path = encode_name(dataset._require_name())
            home = home.share(home.root, home.filename)
            self._file = home.state()
            dataset = dataset_at(home, self._path)
        self._opened: tuple[Dataset, Reader] | None = dataset, dataset._reader_of(self._form)

    def __getstate__(self) -> dict[str, Any]:
        if self._opened is None:
            return vars(self)
        new_path = os.fsdecode(_core.origin_of(self._opened[0]._object).path)
        return vars(self) | {"_opened": None, "_new_path": new_path}

    def __deepcopy__(self, memo: object) -> "_Blocks":
        return self

    def __getitem__(self, key: Any) -> Any:
        dataset, reader = self._opened = self._opened or self._reopen()
        wanted = select(key, self.shape)
        with self.state.around_read(dataset):  # A live dataset may have grown.
            selection = Selection(reader.source.extent, wanted.shape, wanted.picks)
            return for_task(reader).read(selection)

    def _reopen(self) -> tuple["Dataset", Reader]:
        try:
            session = reopen_session(self._file, self._options, self._new_path)
            dataset = dataset_at(session, self._path)
        except KeyError:
            fail_as_changed(self._file.path)
        return dataset, dataset._reader_of(self._form)


class _BlocksOfWrittenFile(_Blocks):
    """Other datasets of the file may change, and so may the blocks that a task does not read."""

    def __init__(self, view: "View", chunks: tuple[Shape, ...]) -> None:
        super().__init__(view, SourcesState(view._dataset))
        identity = view._dataset._info.identity
        own = (it for it in self.state.sources if it.stamp.write_count)
        self._overwrites = Overwrites(identity, chunks, {(*identity[:2], it.address) for it in own})

    def __getstate__(self) -> dict[str, Any]:
        raise TypeError(f"{self.state.file.path!r} is open for writing, so it cannot be pickled")

    def __getitem__(self, key: Any) -> Any:
        try:
            return super().__getitem__(key)
        finally:
            if self._overwrites.touch(select(key, self.shape)):
                raise StaleError(
                    f"the values in {self.state.file.path!r} were written, cut off or rolled back"
                    " after this array was made; make it again"
                )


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

"""Datasets as Dask arrays."""

import copy
import os
import sys
import uuid
from typing import Any

import numpy as np

from .. import _core
from .._core import StaleError
from .._files.file_state import Stamp, fail_as_changed
from .._files.locations import home_of, require_path
from .._files.overwritten_blocks import Overwrites
from .._files.session import reopen_session
from .._indexing.numpy_index import select
from .._indexing.selection import Selection
from .._typing import Shape
from .dataset_state import DatasetState, SourcesState
from .reader import Reader
from .stored_dataset import StoredDataset


def for_task(reader: Reader) -> Reader:
    """Returns a reader that keeps to one thread in a worker process, unless the user set threads.

    There the scheduler fills the cores. Within one process no limit is needed, since reads that run
    at once share the library's threads.
    """
    if reader.threads != 0 or os.environ.get("H5SLAB_THREADS") or not _is_in_worker():
        return reader
    limited = copy.copy(reader)
    limited.threads = 1
    return limited


def token_of(reader: Reader) -> object:
    """Returns a token that only the same values have. Raises StaleError if the file has changed."""
    return _token_in(DatasetState(reader.stored), reader)


def _token_in(state: DatasetState, reader: Reader) -> object:
    from dask.base import normalize_token

    if not state.is_certain:
        return uuid.uuid4().hex
    files = [(it.host, it.address, *it.stamp) for it in (state.file, *state.sources)]
    options = reader.stored.session.options
    arrangement = options.missing_sources.name, options.join and tuple(options.join)
    return files, arrangement, reader.stored.shape, normalize_token(reader.form)


def to_dask(reader: Reader, chunks: Any) -> Any:
    import dask.array
    import dask.base
    import dask.config
    import dask.utils

    stored = reader.stored
    shape, dtype = stored.extent, reader.form.dtype
    if dtype.subdtype is not None:
        raise TypeError(f"a Dask array cannot have elements that are arrays, found {dtype}")
    if chunks is None:
        nbytes = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
        chunks = _core.block_shape(shape, stored.chunks, nbytes // dtype.itemsize)

    chunks = dask.array.core.normalize_chunks(chunks, shape, dtype=dtype)
    blocks: _Blocks
    if Stamp(*_core.stamp_of(stored.object)).write_count:
        blocks = _BlocksOfWrittenFile(reader, chunks)
    else:
        blocks = _Blocks(reader, DatasetState(stored))
    name = "h5slab-" + dask.base.tokenize(_token_in(blocks.state, reader), chunks)
    meta = np.empty((0,) * len(shape), dtype)
    return dask.array.from_array(blocks, chunks, name, fancy=False, meta=meta)


class _Blocks:
    """What Dask's tasks index: a reader's values as they were when this was made.

    A worker opens the file in its first task, and so an error gets to whoever waits for the result.
    """

    def __init__(self, reader: Reader, state: DatasetState) -> None:
        stored = reader.stored
        self.state = state
        self.shape = stored.extent
        self.dtype = reader.form.dtype
        self.ndim = len(self.shape)
        self._form = reader.form
        home = home_of(stored.session, stored.object, stored.info)
        self._options = home.options
        self._new_path: str | None = None  # The file may be renamed before this is pickled.
        if not home.is_writable:  # A session of its own outlives the caller's `with`.
            self._path = require_path(stored.session, stored.object, stored.info)
            home = home.share(home.root, home.filename)
            self._file = home.state()
            reader = Reader(StoredDataset.at(home, self._path), self._form)
        self._opened: Reader | None = reader

    def __getstate__(self) -> dict[str, Any]:
        if self._opened is None:
            return vars(self)
        self._opened.stored.session.require_reachable_by_name()
        new_path = os.fsdecode(_core.origin_of(self._opened.stored.object).path)
        return vars(self) | {"_opened": None, "_new_path": new_path}

    def __deepcopy__(self, memo: object) -> "_Blocks":
        return self

    def __getitem__(self, key: Any) -> Any:
        reader = self._opened = self._opened or self._reopen()
        wanted = select(key, self.shape)
        with self.state.around_read(reader.stored):  # A live dataset may have grown.
            selection = Selection(reader.stored.extent, wanted.shape, wanted.picks)
            return for_task(reader).read(selection)

    def _reopen(self) -> Reader:
        try:
            session = reopen_session(self._file, self._options, self._new_path)
            stored = StoredDataset.at(session, self._path)
        except KeyError:
            fail_as_changed(self._file.path)
        return Reader(stored, self._form)


class _BlocksOfWrittenFile(_Blocks):
    """The same for a file that this process writes. Only the blocks that a task reads must stay."""

    def __init__(self, reader: Reader, chunks: tuple[Shape, ...]) -> None:
        super().__init__(reader, SourcesState(reader.stored))
        identity = reader.stored.identity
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
    """Imports nothing, since a worker has already loaded the module that started it."""
    multiprocessing = sys.modules.get("multiprocessing")
    is_child = multiprocessing is not None and multiprocessing.parent_process() is not None
    return is_child or is_in_cluster_task()


def is_in_cluster_task() -> bool:
    if (distributed := sys.modules.get("distributed")) is None:
        return False
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True

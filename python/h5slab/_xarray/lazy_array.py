"""A variable's elements, which xarray reads only when it needs them."""

import functools
import operator
import os
from typing import Any

import numpy as np
from xarray.backends import BackendArray, CachingFileManager
from xarray.core import indexing

from .._base.names import encode_name
from .._files.file_state import fail_as_changed
from .._indexing.numpy_index import select, select_outer
from .._indexing.selection import Pick, Selection
from .._io.dask_array import for_task
from .._io.dataset_state import DatasetState
from .._io.reader import Reader
from .._io.stored_dataset import StoredDataset
from .._objects.dataset import Dataset, dataset_of
from .._objects.file import File
from .._objects.view import View
from .._typing import Array, Shape
from .netcdf_layout import Variable, holds_text, padding_of

# How xarray marks strings of any length.
_TEXT = np.dtype(object, metadata={"element_type": str})


class SharedFile:
    """What xarray's cache of open files holds. It may evict one that a thread is reading."""

    def __init__(self, path: str | os.PathLike[str], mode: str, **options: Any) -> None:
        self.file = File(path, mode, **options)
        self._opened: dict[str, Reader] = {}

    def open(self, path: str) -> Reader:
        """Returns the reader of the dataset at `path`, in the form that xarray wants."""
        if path not in self._opened:
            stored = StoredDataset.at(self.file._session, encode_name(path))
            self._opened[path] = _view_of(dataset_of(stored))._reader
        return self._opened[path]

    def close(self) -> None:
        """Does nothing. The file closes when the last read lets go of this, without a lock."""


class LazyArray(BackendArray):
    """Reads a variable for xarray, and raises StaleError if the file has changed since it was made.

    xarray opens the file again after a close or a pickle.
    """

    def __init__(self, manager: CachingFileManager[Any], variable: Variable) -> None:
        self.shape = variable.shape
        self.is_text = holds_text(variable.dataset)
        self.dtype = _TEXT if self.is_text else _view_of(variable.dataset).dtype
        self.state = DatasetState(variable.dataset._stored)
        self._manager = manager
        self._path = variable.path
        is_short = variable.shape != variable.dataset.shape
        self._padding = padding_of(variable.dataset) if is_short else None
        if self._padding is not None and self.is_text:
            self._padding = self._padding.decode(errors="replace")

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Array:
        try:
            reader = self._manager.acquire().open(self._path)
        except (KeyError, OSError) as error:
            if isinstance(error, OSError) and not self.state.file.is_gone(error):
                raise
            fail_as_changed(self.state.file.path)
        with self.state.around_read(reader.stored):
            return self._read(for_task(reader), key)

    def _read(self, reader: Reader, key: indexing.ExplicitIndexer) -> Array:
        if isinstance(key, indexing.VectorizedIndexer):
            selection = select(_as_arrays(key.tuple, self.shape), self.shape)
        else:
            selection = select_outer(key.tuple, self.shape)
        extent = reader.stored.extent
        if all(map(operator.ge, extent, self.shape)):  # A live dataset may have grown.
            array = reader.read(Selection(extent, selection.shape, selection.picks))
            return array.astype(self.dtype, copy=False)
        return self._read_padded(reader, selection, extent)

    def _read_padded(self, reader: Reader, selection: Selection, extent: Shape) -> Array:
        """Pads what lies beyond the dataset's end, where it reads and discards the last element."""
        array = np.full(selection.shape, self._padding, self.dtype)
        if 0 not in extent:
            coordinates = selection.numpy_index()
            inside = functools.reduce(operator.and_, map(operator.lt, coordinates, extent))
            nearest = (it.clip(max=end - 1) for it, end in zip(coordinates, extent, strict=True))
            picks = [Pick.of_array(it, 0) for it in nearest]
            np.copyto(array, reader.read(Selection(extent, selection.shape, picks)), where=inside)
        return array


def _view_of(dataset: Dataset) -> View:
    """Returns the view that gives text as str, and numbers in the machine's byte order."""
    if holds_text(dataset):
        return dataset.asstr("utf-8", "replace")
    return dataset if dataset.dtype.isnative else dataset.astype(dataset.dtype.newbyteorder("="))


def _as_arrays(items: tuple[Any, ...], shape: Shape) -> tuple[Array, ...]:
    """Turns a vectorized index into arrays. xarray puts the slices' dimensions last."""
    slices_left = total = sum(isinstance(item, slice) for item in items)
    arrays = []
    for item, length in zip(items, shape, strict=True):
        if isinstance(item, slice):
            slices_left -= 1
            arrays.append(np.arange(*item.indices(length)).reshape((-1,) + (1,) * slices_left))
        else:
            arrays.append(item.reshape(item.shape + (1,) * total))
    return tuple(arrays)

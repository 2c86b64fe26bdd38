"""A variable's elements, which xarray reads only when it needs them."""

import functools
import operator
import os
from typing import Any

import numpy as np
from xarray.backends import BackendArray, CachingFileManager
from xarray.core import indexing

from ._dask import for_task
from ._dataset import Dataset
from ._file import File
from ._indexing import select, select_outer
from ._netcdf import Variable, holds_text, padding_of
from ._reader import Reader
from ._selection import Pick, Selection
from ._typing import Array, Shape
from ._view import View

# How xarray marks strings of any length.
_TEXT = np.dtype(object, metadata={"element_type": str})


class SharedFile:
    """What xarray's cache of open files holds. It may evict one that a thread is reading."""

    def __init__(self, path: str | os.PathLike[str], mode: str, **options: Any) -> None:
        self.file = File(path, mode, **options)
        self._readers: dict[str, Reader] = {}

    def reader(self, path: str) -> Reader:
        if path not in self._readers:
            self._readers[path] = _view_of(self.file[path])._reader
        return self._readers[path]

    def close(self) -> None:
        """The file closes when the last read lets go of this, so none needs a lock."""


class LazyArray(BackendArray):
    def __init__(self, manager: CachingFileManager[Any], variable: Variable) -> None:
        self.shape = variable.shape
        self.is_text = holds_text(variable.dataset)
        self.dtype = _TEXT if self.is_text else _view_of(variable.dataset).dtype
        self._manager = manager
        self._path = variable.path
        is_short = variable.shape != variable.dataset.shape
        self._padding = padding_of(variable.dataset) if is_short else None
        if self._padding is not None and self.is_text:
            self._padding = self._padding.decode(errors="replace")

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Array:
        reader = for_task(self._manager.acquire().reader(self._path))
        if isinstance(key, indexing.VectorizedIndexer):
            selection = select(_as_arrays(key.tuple, self.shape), self.shape)
        else:
            selection = select_outer(key.tuple, self.shape)
        extent = reader.source.extent
        if all(map(operator.ge, extent, self.shape)):  # It may have grown since it was opened.
            array = reader.read(Selection(extent, selection.shape, selection.picks))
            return array.astype(self.dtype, copy=False)
        if self._padding is None:
            raise OSError(f"{self._path!r} has shrunk from the shape {self.shape} to {extent}")
        return self._read_padded(reader, selection, extent)

    def _read_padded(self, reader: Reader, selection: Selection, extent: Shape) -> Array:
        """For a place beyond the dataset's end it reads the last element, and discards that."""
        array = np.full(selection.shape, self._padding, self.dtype)
        if 0 not in extent:
            coordinates = selection.numpy_index()
            inside = functools.reduce(operator.and_, map(operator.lt, coordinates, extent))
            nearest = (it.clip(max=end - 1) for it, end in zip(coordinates, extent, strict=True))
            picks = [Pick.of_array(it, 0) for it in nearest]
            np.copyto(array, reader.read(Selection(extent, selection.shape, picks)), where=inside)
        return array


def _view_of(dataset: Dataset) -> View:
    """xarray wants text, and the machine's byte order."""
    if holds_text(dataset):
        return dataset.asstr("utf-8", "replace")
    return dataset if dataset.dtype.isnative else dataset.astype(dataset.dtype.newbyteorder("="))


def _as_arrays(items: tuple[Any, ...], shape: Shape) -> tuple[Array, ...]:
    """In xarray's vectorized indexing, the slices' dimensions always follow those of the arrays."""
    slices_left = total = sum(isinstance(item, slice) for item in items)
    arrays = []
    for item, length in zip(items, shape, strict=True):
        if isinstance(item, slice):
            slices_left -= 1
            arrays.append(np.arange(*item.indices(length)).reshape((-1,) + (1,) * slices_left))
        else:
            arrays.append(item.reshape(item.shape + (1,) * total))
    return tuple(arrays)

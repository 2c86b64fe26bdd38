"""All the ways to read, which a dataset and its views have in common."""

import functools
import math
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._base.arguments import Device, gpu_number, index_of, is_gpu, require_positive
from .._base.errors import refusing_with
from .._base.lazy import lazy
from .._core import StaleError
from .._dtypes.read_forms import ReadForm, converted_form
from .._files.overwritten_blocks import note_write
from .._gpu.device_indexer import DeviceIndexer, device_dtype, read_to_device
from .._indexing.numpy_index import select_outer
from .._io.batches import batches_of_fixed_size, batches_of_variable_size
from .._io.dask_array import to_dask, token_of
from .._io.reader import Reader
from .._io.stored_dataset import StoredDataset
from .._io.writing import assign
from .._typing import Array, DType, Shape


@dataclass(frozen=True, kw_only=True)
class ReadReport:
    """What a read would do. A dataset that is not chunked counts as one chunk."""

    chunks_total: int
    chunks_touched: int
    chunks_unwritten: int
    chunks_cached: int
    reads: int
    fetched_nbytes: int
    returned_nbytes: int
    threads: int
    uses_libhdf5: bool
    decode: Literal["host", "device", "both"]
    gather: Literal["host", "device"]
    path: str


class OuterIndexer:
    """In `dataset.oindex[rows, cols]`, each list or mask works on its own axis."""

    def __init__(self, reader: Reader, *, is_view: bool) -> None:
        self._reader = reader
        self._is_view = is_view

    def __getitem__(self, key: Any) -> Any:
        array = self._reader.read(select_outer(key, self._reader.stored.extent))
        return array if array.ndim > 0 else array[()]

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._is_view:
            raise TypeError("a view cannot be assigned to")
        stored = self._reader.stored
        selection = select_outer(key, stored.extent)
        note_write(stored.identity, selection)
        assign(stored, selection, value)


class _NotingDeviceIndexer(DeviceIndexer):
    def write(self, sel: Any, array: Any, *, stream: Any = None) -> None:
        note_write(self._reader.stored.identity, self._resolve(index_of(sel))[1])
        super().write(sel, array, stream=stream)


class View:
    """A dataset's elements in another form, from `astype`, `fields` or `asstr`."""

    def __init__(self, dataset: "View", form: ReadForm) -> None:
        self._viewed = dataset
        self._form = form

    @property
    def _dataset(self) -> "View":
        return self._viewed

    def _require_open(self) -> None:
        self._viewed._require_open()

    @lazy
    def _stored(self) -> StoredDataset:
        return self._viewed._stored

    @lazy
    def _reader(self) -> Reader:
        return Reader(self._stored, self._form)

    @property
    def dtype(self) -> DType:
        return self._form.dtype

    @property
    def shape(self) -> Shape:
        """None if the dataset is empty, which is too rare to burden every caller's types with."""
        return self._stored.shape  # type: ignore[return-value]

    @property
    def ndim(self) -> int:
        return len(self.shape or ())

    @property
    def size(self) -> int:
        """None if the dataset is empty."""
        shape = self._stored.shape
        return None if shape is None else math.prod(shape)  # type: ignore[return-value]

    @property
    def oindex(self) -> OuterIndexer:
        return OuterIndexer(self._reader, is_view=self is not self._dataset)

    @property
    def device(self) -> DeviceIndexer:
        return _NotingDeviceIndexer(self._reader)

    def __getitem__(self, key: Any) -> Any:
        """Takes any of NumPy's indices, names of fields, or a region reference."""
        return self._reader.get(key)

    def __len__(self) -> int:
        if not (shape := self.shape):
            raise TypeError("a dataset without axes has no length")
        return shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a dataset cannot become an array without a copy")
        if self.shape is None:
            raise TypeError("the dataset is empty, so it cannot become an array")
        if dtype is not None and self is self._dataset and _are_alike(self.dtype, np.dtype(dtype)):
            return View(self, converted_form(np.dtype(dtype), lambda: self.dtype)).__array__()
        array = self._reader.read(self._reader.stored.select(()))
        return array if dtype is None else array.astype(dtype, copy=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self._dataset, self._form)

    def __dask_tokenize__(self) -> object:
        try:
            return token_of(self._reader)
        except StaleError:
            self._dataset._require_open()
            return uuid.uuid4().hex

    def __repr__(self) -> str:
        return f"<h5slab.View as {self.dtype} of {self._dataset!r}>"

    def batches(
        self, sel: Any = None, *, max_bytes: int = 64 << 20, device: Device = False
    ) -> Iterator[Any]:
        """Yields `self[sel]` in consecutive slices along its first axis.

        Each has as many rows as fit in `max_bytes`, at least one, and is yours to keep. The next is
        read meanwhile. They are DeviceArrays if `device` is True, or the number of a GPU.
        """
        reader = self._reader
        selection = reader.stored.select(index_of(sel))
        require_positive(max_bytes)
        if not selection.shape:
            raise ValueError("the index selects one element, so there is no axis to cut along")
        if is_gpu(device):
            device_dtype(reader)
            read = functools.partial(read_to_device, reader, device=gpu_number(device))
            return batches_of_fixed_size(reader, selection, max_bytes, read)
        if reader.memory_type.has_variable_part and selection.size > 0:
            return batches_of_variable_size(reader, selection, max_bytes)
        return batches_of_fixed_size(reader, selection, max_bytes, reader.read)

    def explain(self, sel: Any = None, *, device: Device = False) -> ReadReport:
        """What `self[sel]` or `self.device[sel]` would do. It reads no data, and needs no GPU."""
        reader = self._reader
        space = reader.stored.select(index_of(sel)).space()
        with refusing_with(OSError):
            fields = reader.stored.handle.explain(
                reader.memory_type, space, is_gpu(device), reader.threads
            )
        return ReadReport(**fields)

    def to_dask(self, chunks: Any = None) -> Any:
        """A Dask array. By default each task takes whole chunks, up to `array.chunk-size`."""
        return to_dask(self._reader, chunks)


def _are_alike(one: DType, other: DType) -> bool:
    """Then h5py leaves the conversion to libhdf5, which clamps, and matches fields by name."""
    return bool(one.names and other.names) or {one.kind, other.kind} <= set("iuf")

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
from .._indexing.ranges import select_ranges
from .._io.batches import batches_of_fixed_size, batches_of_variable_size
from .._io.dask_array import to_dask, token_of
from .._io.reader import Reader
from .._io.stored_dataset import StoredDataset
from .._io.writing import assign
from .._reductions.methods import Reductions
from .._typing import Array, DType, Shape


@dataclass(frozen=True, kw_only=True)
class ReadReport:
    """What a read would do, as `explain` tells it. A dataset that is not chunked is one chunk.

    Attributes:
        chunks_total: The number of chunks that the dataset has.
        chunks_touched: How many of them hold selected elements.
        chunks_unwritten: How many of those touched were never written, and give the fill value.
        chunks_cached: How many of those touched are in the cache, already decoded.
        reads: The number of system calls that fetch data, or for a URL the number of requests.
        fetched_nbytes: The bytes that those fetch.
        returned_nbytes: The bytes of the result.
        threads: The number of threads that share the work.
        uses_libhdf5: Whether libhdf5 is needed, as for a filter that h5slab does not have.
        decode: Where the chunks are decompressed.
        gather: Where the selected elements are picked out of the chunks.
        path: The steps of the read, in words for people.
    """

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
    """What `d.oindex` gives. In its index, each list or mask works on its own axis."""

    def __init__(self, reader: Reader, *, is_view: bool) -> None:
        self._reader = reader
        self._is_view = is_view

    def __getitem__(self, key: Any) -> Any:
        """Reads every combination of the indices, as NumPy does with `np.ix_`."""
        reader = self._reader.held()
        array = reader.read(select_outer(key, reader.stored.extent))
        return array if array.ndim > 0 else array[()]

    def __setitem__(self, key: Any, value: Any) -> None:
        """Writes to every combination of the indices. For a view it raises `TypeError`."""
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


class View(Reductions):
    """A dataset's elements in another form, from `astype`, `fields` or `asstr`.

    A view holds no data, and reads whenever it is indexed. It cannot be assigned to. A `Dataset` is
    a view of itself, so it has all these members too.
    """

    def __init__(self, dataset: "View", form: ReadForm) -> None:
        self._viewed = dataset
        self._form = form

    @property
    def _dataset(self) -> "View":
        """The Dataset that is viewed, which may be this very object."""
        return self._viewed

    def _require_open(self) -> None:
        self._viewed._require_open()

    @lazy
    def _stored(self) -> StoredDataset:
        return self._viewed._stored

    @lazy
    def _reader(self) -> Reader:
        return Reader(self._stored, self._form)

    def _reduced_reader(self) -> Reader:
        return self._reader

    @property
    def dtype(self) -> DType:
        """The dtype in which the elements are read."""
        return self._form.dtype

    @property
    def shape(self) -> Shape:
        """The length of each axis, or None if the dataset is `Empty`."""
        return self._stored.shape  # type: ignore[return-value]

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape or ())

    @property
    def size(self) -> int:
        """The number of elements, or None if the dataset is `Empty`."""
        shape = self._stored.shape
        return None if shape is None else math.prod(shape)  # type: ignore[return-value]

    @property
    def oindex(self) -> OuterIndexer:
        """Outer indexing, in which each list or mask works on its own axis. h5py lacks it.

        ```python
        corners = d.oindex[[0, -1], [0, -1]]  # It has the shape (2, 2).
        ```
        """
        return OuterIndexer(self._reader, is_view=self is not self._dataset)

    @property
    def device(self) -> DeviceIndexer:
        """Reads into GPU memory, and writes from it. h5py lacks it.

        ```python
        tensor = torch.from_dlpack(d.device[1::10])
        d.device[1::10] = tensor * 2
        ```
        """
        return _NotingDeviceIndexer(self._reader)

    def __getitem__(self, key: Any) -> Any:
        """Reads the elements that an index selects, as a NumPy array or a scalar.

        The index is any of NumPy's, with or without names of fields and `MultiBlockSlice`s; or else
        a region reference.
        Beyond what h5py takes, steps may be negative, and lists may be several, unsorted and with
        repeats. As in h5py, the axis of a lone list stays in its place: `d[0, :, [2, 1]]` has the
        shape `(n, 2)`, where NumPy gives `(2, n)`.

        Raises:
            IndexError: An index is out of range.
            OSError: The data is damaged, or cannot be decoded.
            StaleError: The file is closed.
        """
        return self._reader.get(key)

    def __len__(self) -> int:
        """Returns the length of the first axis, or raises `TypeError` if there is none."""
        if not (shape := self.shape):
            raise TypeError("a dataset without axes has no length")
        return shape[0]

    def __iter__(self) -> Iterator[Any]:
        """Yields `self[0]`, `self[1]` and so on, with a read for each. `batches` is faster."""
        reader = self._reader.held()
        if not (shape := reader.stored.shape):
            raise TypeError("a dataset without axes has no length")
        return map(reader.get, range(shape[0]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """Reads all the elements, for `np.asarray(d)`."""
        if copy is False:
            raise ValueError("a dataset lies in a file, so a memory allocation cannot be avoided")
        if self.shape is None:
            raise TypeError("the dataset is empty, so it cannot become an array")
        if dtype is not None and self is self._dataset and _are_alike(self.dtype, np.dtype(dtype)):
            return View(self, converted_form(np.dtype(dtype), lambda: self.dtype)).__array__()
        reader = self._reader.held()
        array = reader.read(reader.stored.select(()))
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
        """Yields `self[sel]` in consecutive slices along its first axis. h5py lacks it.

        Each batch is yours to keep. In a read-only file, the next batch of elements of a fixed size
        is read while you work on this one.

        ```python
        energy = sum(np.dot(batch, batch) for batch in d.batches(np.s_[::10]))
        ```

        Args:
            sel: An index, such as `np.s_[::10]`. The default is everything.
            max_bytes: The most bytes in a batch, unless one row is larger.
            device: True or a GPU's number gives each batch as a `DeviceArray` on that GPU.
        """
        reader = self._reader.held()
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

    def ranges(self, starts: Any, stops: Any) -> tuple[Array, Array]:
        """Reads many ranges of rows at once, and decodes each chunk once. h5py lacks it.

        The ranges may come in any order, overlap or be empty. Each lies within the first axis.

        ```python
        values, offsets = d.ranges([40, 7], [45, 9])
        second = values[offsets[1] : offsets[2]]  # It is d[7:9].
        ```

        Returns:
            The rows of one range after another; and the offsets among them at which each range
            starts and the last one ends, as int64.

        Raises:
            IndexError: A start or a stop is negative, or beyond the length.
            ValueError: A range starts after its stop.
        """
        reader = self._reader.held()
        selection, offsets = select_ranges(starts, stops, reader.stored.extent)
        return reader.read(selection), offsets

    def explain(self, sel: Any = None, *, device: Device = False) -> ReadReport:
        """Tells what a read would do, and reads no data. h5py lacks it.

        ```python
        report = d.explain(np.s_[1::10])
        print(report.chunks_touched, report.fetched_nbytes, report.path)
        ```

        Args:
            sel: An index, such as `np.s_[::10]`. The default is everything.
            device: True explains `self.device[sel]`, not `self[sel]`. That needs no GPU.
        """
        reader = self._reader.held()
        space = reader.stored.select(index_of(sel)).space()
        with refusing_with(OSError):
            fields = reader.stored.handle.explain(
                reader.memory_type, space, is_gpu(device), reader.threads
            )
        return ReadReport(**fields)

    def to_dask(self, chunks: Any = None) -> Any:
        """Returns a Dask array of the elements. h5py lacks it.

        `chunks` is Dask's argument of that name. By default each task takes whole chunks of the
        file, up to Dask's setting `array.chunk-size`.

        The array gives the values as they are now, or raises `StaleError` if they have changed.
        That of a read-only file keeps the file open by itself, and can be sent to other processes.

        ```python
        mean = d.to_dask().mean().compute()
        ```
        """
        return to_dask(self._reader, chunks)


def _are_alike(one: DType, other: DType) -> bool:
    """Returns whether h5py leaves the conversion to libhdf5, which clamps and matches names."""
    return bool(one.names and other.names) or {one.kind, other.kind} <= set("iuf")

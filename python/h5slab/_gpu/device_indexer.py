"""Reading into GPU memory, and writing from it."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import Device, gpu_number, index_of
from .._base.errors import refusing_with
from .._dtypes.read_forms import split_field_names
from .._dtypes.type_mapping import split_array_dtype, type_of, with_items
from .._indexing.ranges import select_ranges
from .._indexing.selection import Selection
from .._io.reader import Reader
from .._reductions.methods import Reductions
from .._typing import Array, DType, Shape
from .device_array import DeviceArray, innermost, is_number
from .foreign_array import ForeignArray


class DeviceIndexer(Reductions):
    """What `d.device` gives: it reads into GPU memory, and writes from it.

    It takes the indices that the dataset does. The elements must be plain numbers, so of a
    compound, pick one field. Its reductions run on the current GPU, and give `DeviceArray`s.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def __getitem__(self, key: Any) -> DeviceArray:
        """Reads the selected elements into a new `DeviceArray` on the current GPU."""
        reader, selection = self._resolve(key)
        return read_to_device(reader, selection, _core.current_device())

    def __setitem__(self, key: Any, array: Any) -> None:
        """Writes an array on a GPU to the selected elements, as `write` does."""
        self.write(key if isinstance(key, tuple) else (key,), array)

    def read(
        self, sel: Any = None, *, out: Any = None, stream: Any = None, device: Device = None
    ) -> Any:
        """Reads into a new `DeviceArray` or into `out`, and returns that when the data is complete.

        ```python
        tensor = torch.empty(d.shape, dtype=torch.float32, device="cuda")
        d.device.read(out=tensor)
        ```

        Args:
            sel: An index, such as `np.s_[::10]`. The default is everything.
            out: A C-contiguous CUDA array of the result's shape, in any dtype of numbers. It is
                written after the work that is queued on `stream`, and on its own library's current
                stream for its GPU, which need not be the current one.
            stream: With `out`, a stream of PyTorch, CuPy or cuda.core, or a stream's handle.
            device: Without `out`, the number of the GPU. The default is the current one.

        Raises:
            TypeError: The elements are not plain numbers, or `out` does not fit.
            RuntimeError: There is no GPU.
        """
        reader, selection = self._resolve(index_of(sel))
        if out is None:
            return read_to_device(reader, selection, gpu_number(True if device is None else device))
        if device is not None:
            raise ValueError("`out` picks the GPU, so `device` cannot be given too")
        target = ForeignArray.of(out, stream, writable=True)
        self._transfer(reader.stored.handle.read_device, reader, selection, target)
        return out

    def write(self, sel: Any, array: Any, *, stream: Any = None) -> None:
        """Writes an array on a GPU to the dataset, and converts it to the dataset's dtype.

        Args:
            sel: An index, such as `np.s_[::10]`, or None for everything.
            array: A C-contiguous CUDA array of the selection's shape. It is not broadcast.
            stream: A stream whose queued work must end before the array is read, as in `read`.
        """
        reader, selection = self._resolve(index_of(sel))
        origin = ForeignArray.of(array, stream, writable=False)
        self._transfer(reader.stored.handle.write_device, reader, selection, origin)

    def ranges(self, starts: Any, stops: Any) -> tuple[DeviceArray, DeviceArray]:
        """Does what `d.ranges` does, with both results on the current GPU."""
        reader, device = self._reader.held(), _core.current_device()
        selection, offsets = select_ranges(starts, stops, reader.stored.extent)
        return read_to_device(reader, selection, device), _copy_to_device(offsets, device)

    def _reduced_reader(self) -> Reader:
        return self._reader

    def _reducing_gpu(self) -> int:
        return _core.current_device()

    def _deliver(self, result: Any) -> DeviceArray:
        return _copy_to_device(np.asarray(result), _core.current_device())

    def _resolve(self, key: Any) -> tuple[Reader, Selection]:
        names, key = split_field_names(key)
        reader = self._reader.held().with_fields(names)
        return reader, reader.stored.select(key)

    @staticmethod
    def _transfer(call: Any, reader: Reader, selection: Selection, array: ForeignArray) -> None:
        shape = selection.shape + device_dtype(reader)[1]
        if array.shape != shape:
            raise TypeError(f"expected an array of the shape {shape}, found {array.shape}")
        type_ = device_type(reader, array.dtype)
        nbytes = math.prod(shape) * array.dtype.itemsize
        with refusing_with(OSError):
            call(type_, selection.space(), array.address, nbytes, array.stream, reader.threads)


def _copy_to_device(array: Array, device: int) -> DeviceArray:
    if not is_number(array.dtype):
        raise TypeError(f"a device array holds plain numbers, and the dtype is {array.dtype}")
    dtype = np.dtype(f"={array.dtype.kind}{array.dtype.itemsize}")
    data = np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8)
    values = _core.Values.create(type_of(data.dtype), data.size, data, b"", [])
    return DeviceArray(values.to_device(device), array.shape, dtype)


def device_dtype(reader: Reader) -> tuple[DType, Shape]:
    """Returns the reader's numbers in the machine's byte order, and the axes within an element.

    Raises TypeError if a DeviceArray cannot hold the elements.
    """
    form = reader.form
    dtype, inner = split_array_dtype(form.dtype)
    if not is_number(dtype) or (form.finish is not None and form.field is None):
        hint = "; fields() picks one" if dtype.names else ""
        raise TypeError(f"a device array holds plain numbers, and the dtype is {dtype}{hint}")
    return np.dtype(f"={dtype.kind}{dtype.itemsize}"), inner


def device_type(reader: Reader, numbers: DType) -> _core.Type:
    """Returns the memory type that gives the reader's elements as `numbers`."""
    dtype = with_items(reader.form.dtype, numbers)
    field = reader.form.field
    return type_of(dtype if field is None else np.dtype([(field, dtype)]), reader.stored.type)


def read_to_device(reader: Reader, selection: Selection, device: int) -> DeviceArray:
    dtype, inner = device_dtype(reader)
    type_ = device_type(reader, dtype)
    with refusing_with(OSError):
        values = reader.stored.handle.read_values(type_, selection.space(), device, reader.threads)
    if reader.form.field is not None:
        values = values.child(0)
    return DeviceArray(innermost(values), selection.shape + inner, dtype)

"""Reading into GPU memory, and writing from it."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import Device, gpu_number, index_of
from .._base.errors import refusing_with
from .._dtypes.read_forms import fields_form, split_field_names
from .._dtypes.type_mapping import split_array_dtype, type_of, with_items
from .._indexing.selection import Selection
from .._io.reader import Reader
from .._typing import DType, Shape
from .device_array import DeviceArray, innermost, is_number
from .foreign_array import ForeignArray


class DeviceIndexer:
    """`dataset.device[index]` gives a DeviceArray. It takes the indices that the dataset does."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def __getitem__(self, key: Any) -> DeviceArray:
        reader, selection = self._resolve(key)
        return read_to_device(reader, selection, _core.current_device())

    def __setitem__(self, key: Any, array: Any) -> None:
        self.write(key if isinstance(key, tuple) else (key,), array)

    def read(
        self, sel: Any = None, *, out: Any = None, stream: Any = None, device: Device = None
    ) -> Any:
        """Returns a DeviceArray on the GPU `device`, by default the current one; or else `out`.

        `out` is a C-contiguous CUDA array of the result's shape, in any dtype of numbers. It is
        written after the work that is queued on `stream`, and on its own library's current stream
        for its GPU, which need not be the current one.
        A stream is PyTorch's, CuPy's or cuda.core's, or a handle. On return the data is complete.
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
        """The mirror of `read(sel, out=array)`."""
        reader, selection = self._resolve(index_of(sel))
        origin = ForeignArray.of(array, stream, writable=False)
        self._transfer(reader.stored.handle.write_device, reader, selection, origin)

    def _resolve(self, key: Any) -> tuple[Reader, Selection]:
        names, key = split_field_names(key)
        reader = self._reader
        if names:
            form = fields_form(reader.form.dtype, names[0] if len(names) == 1 else names)
            reader = reader.in_form(form)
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


def device_dtype(reader: Reader) -> tuple[DType, Shape]:
    """The reader's numbers in the machine's byte order, and the axes within an element."""
    form = reader.form
    dtype, inner = split_array_dtype(form.dtype)
    if not is_number(dtype) or (form.finish is not None and form.field is None):
        hint = "; fields() picks one" if dtype.names else ""
        raise TypeError(f"a device array holds plain numbers, and the dtype is {dtype}{hint}")
    return np.dtype(f"={dtype.kind}{dtype.itemsize}"), inner


def device_type(reader: Reader, numbers: DType) -> _core.Type:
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

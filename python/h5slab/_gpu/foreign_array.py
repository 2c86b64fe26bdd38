"""Another library's array on a GPU, and the work that must come before ours on it."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._typing import DType, Shape
from .device_array import DeviceArray, is_number

# DLPack and the CUDA Array Interface name that stream so, and forbid the library's name for it, 0.
_LEGACY_DEFAULT_STREAM = 1


@dataclass(frozen=True)
class ForeignArray:
    """The memory of an array on a GPU, which may be touched after the work queued on `stream`."""

    address: int
    shape: Shape
    dtype: DType
    stream: int

    @staticmethod
    def of(array: Any, stream: Any, *, writable: bool) -> "ForeignArray":
        """Describes a CUDA array, or raises TypeError if the library cannot use its memory."""
        if isinstance(array, DeviceArray):
            array._wait_for_borrowers()
        interface = getattr(array, "__cuda_array_interface__", None)
        if interface is None:
            raise TypeError(f"expected an array on a GPU, found {type(array).__name__}")
        shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
        address, is_read_only = interface["data"]
        if "bfloat16" in str(getattr(array, "dtype", "")):  # Some call it float16 in the interface.
            raise TypeError("expected one of NumPy's dtypes, found bfloat16")
        if not is_number(dtype) or interface.get("mask") is not None:
            raise TypeError(f"expected an array of plain numbers, found {dtype}")
        if not _is_contiguous(shape, interface.get("strides"), dtype.itemsize):
            raise TypeError("the array on the GPU must be C-contiguous")
        if writable and is_read_only:
            raise TypeError("the array on the GPU is read-only")
        if _is_from(array, "torch", "Tensor") and (array.is_conj() or array.is_neg()):
            raise TypeError("the tensor is a conjugated or negated view, whose memory differs")

        given = None if stream is None else _stream_handle(stream)
        handle = _stream_after_own_work(array, interface.get("stream"), given)
        return ForeignArray(
            address, shape, dtype, 0 if handle == _LEGACY_DEFAULT_STREAM else handle
        )


def _stream_after_own_work(array: Any, named: int | None, given: int | None) -> int:
    """Returns a stream whose work includes that of the array's library: `given`, if there is one.

    `named` is the stream in the array's interface. Both that and DLPack speak of the current GPU's
    streams, wherever the array is. Switching GPUs for them could leave a context on GPU 0.
    """
    handle = given or _LEGACY_DEFAULT_STREAM
    if isinstance(array, DeviceArray):
        return handle
    if _is_from(array, "jax", "Array"):
        array.block_until_ready()  # Its work may not be on any stream yet.
        return handle

    gpu, is_current, own = _whereabouts(array, named)
    if own is not None and given in (None, own):
        return own
    if not is_current:
        _core.synchronize(gpu)
    elif hasattr(array, "__dlpack__"):
        array.__dlpack__(stream=handle)  # That stream now waits for the library's.
    elif own is not None:
        raise ValueError(f"the array's work is on the stream {own}, not on {handle}")
    return handle


def _whereabouts(array: Any, named: int | None) -> tuple[int, bool, int | None]:
    """Returns the array's GPU, whether its library has that current, and its stream there."""
    if _is_from(array, "torch", "Tensor"):
        cuda, gpu = sys.modules["torch"].cuda, array.device.index
        return gpu, gpu == cuda.current_device(), _stream_handle(cuda.current_stream(gpu))
    if _is_from(array, "cupy", "ndarray"):
        cuda, gpu = sys.modules["cupy"].cuda, array.device.id
        return gpu, gpu == cuda.get_device_id(), _stream_handle(cuda.get_current_stream(gpu))
    if not hasattr(array, "__dlpack_device__"):
        return -1, True, named  # The interface is all that there is to go by.
    gpu = array.__dlpack_device__()[1]
    return (gpu, True, named) if gpu == _core.current_device() else (gpu, False, None)


def _is_from(array: Any, module: str, name: str) -> bool:
    """Checks the array's class without an import: a library that is not loaded has no arrays."""
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def _is_contiguous(shape: Shape, strides: Shape | None, item_nbytes: int) -> bool:
    if strides is None or 0 in shape:
        return True
    return all(
        length == 1 or stride == item_nbytes * math.prod(shape[axis + 1 :])
        for axis, (length, stride) in enumerate(zip(shape, strides, strict=True))
    )


def _stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"expected a CUDA stream or its handle, found {stream!r}")
    return handle or _LEGACY_DEFAULT_STREAM

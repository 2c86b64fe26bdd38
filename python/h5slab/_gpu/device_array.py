import math
from typing import Any

import numpy as np

from .. import _core
from .._typing import Array, DType, Shape

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class DeviceArray:
    """A C-contiguous array on a GPU, which PyTorch, CuPy and JAX take without a copy.

    Its data is complete, so a consumer may use it on any stream at once. Neither protocol tells of
    all the streams that do. So letting go of the array and of its last borrower waits for the
    GPU's queued work, and only then is the memory reused.
    """

    def __init__(self, values: _core.Values, shape: Shape, dtype: DType) -> None:
        self._values = values
        self._shape = shape
        self._dtype = dtype
        self._is_lent = False

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def device(self) -> int:
        """The number of the GPU, or -1 for host memory."""
        return self._values.device

    def to_numpy(self) -> Array:
        """A copy in host memory."""
        array = np.empty(self.shape, self.dtype)
        if self.device < 0:
            self._values.copy_data(array)
        else:
            self._wait_for_borrowers()
            _core.copy_from_device(self._values.address, array)
        return array

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<h5slab.DeviceArray: shape {self.shape}, {self.dtype}, GPU {self.device}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        raise TypeError("the array is on a GPU; to_numpy() copies it to the host")

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CPU, 0) if self.device < 0 else (_DLPACK_CUDA, self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(map(int, dl_device))
        if wanted != own or copy:
            if wanted != (_DLPACK_CPU, 0) or copy is False:
                raise BufferError(f"the array is on the device {own}, and copies only to the host")
            # Only with `copy` does NumPy set the flag that the protocol wants on a copy.
            newer = {} if max_version is None else {"max_version": max_version, "copy": True}
            return self.to_numpy().__dlpack__(**newer)  # type: ignore[arg-type]
        self._is_lent = True
        kind, item_nbytes = self.dtype.kind, self.dtype.itemsize
        exported = _core.export_dlpack(self._values, self.shape, kind, item_nbytes, self)
        return exported.__dlpack__(max_version=max_version)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        self._is_lent = True
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self._values.address if self.size > 0 else 0, False),
            "strides": None,
            "stream": None,
        }

    def _wait_for_borrowers(self) -> None:
        if self._is_lent:  # One of them may be writing to it.
            _core.synchronize(self.device)


def is_number(dtype: DType) -> bool:
    """Whether a DeviceArray can hold it, in the machine's byte order."""
    return dtype.kind in "biufc" and dtype.char not in "gG"


def innermost(values: _core.Values) -> _core.Values:
    """The items, if the elements are arrays."""
    while values.type().type_class == _core.TypeClass.ARRAY:
        values = values.child(0)
    return values

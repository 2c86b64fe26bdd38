"""The array on a GPU that reads and queries return."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._typing import Array, DType, Shape

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class DeviceArray:
    """A C-contiguous array on a GPU, which PyTorch, CuPy and JAX take without a copy.

    Its data is complete, so any stream may use it at once. When the array and its last borrower are
    gone, that thread waits for the GPU's queued work, and only then is the memory reused.
    `d.device.read(out=...)` avoids that wait.

    ```python
    tensor = torch.from_dlpack(d.device[1::10])
    ```
    """

    def __init__(self, values: _core.Values, shape: Shape, dtype: DType) -> None:
        self._values = values
        self._shape = shape
        self._dtype = dtype
        self._is_lent = False

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The NumPy dtype of the elements, which are numbers in the machine's byte order."""
        return self._dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The size of the elements in bytes."""
        return self.size * self.dtype.itemsize

    @property
    def device(self) -> int:
        """The number of the GPU, or -1 for host memory."""
        return self._values.device

    def to_numpy(self) -> Array:
        """Copies the elements into a new NumPy array on the host."""
        array = np.empty(self.shape, self.dtype)
        if self.device < 0:
            self._values.copy_data(array)
        else:
            self._wait_for_borrowers()
            _core.copy_from_device(self._values.address, array)
        return array

    def __len__(self) -> int:
        """Returns the length of the first axis, or raises `TypeError` if there is none."""
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<h5slab.DeviceArray: shape {self.shape}, {self.dtype}, GPU {self.device}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """Raises `TypeError`, so that NumPy makes no hidden copy. Use `to_numpy`."""
        raise TypeError("the array is on a GPU; to_numpy() copies it to the host")

    def __dlpack_device__(self) -> tuple[int, int]:
        """Returns DLPack's kind of device, and the device's number."""
        return (_DLPACK_CPU, 0) if self.device < 0 else (_DLPACK_CUDA, self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Lends the memory through DLPack, for a library's `from_dlpack`.

        A copy is made only to the host. Asking for any other raises `BufferError`.
        """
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
        """Lends the memory through the CUDA Array Interface, as to Numba or `cupy.asarray`."""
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
    """Returns whether a DeviceArray can hold the dtype, once it is in the machine's byte order."""
    return dtype.kind in "biufc" and dtype.char not in "gG"


def innermost(values: _core.Values) -> _core.Values:
    """Returns the items if the elements are arrays, and otherwise the elements themselves."""
    while values.type().type_class == _core.TypeClass.ARRAY:
        values = values.child(0)
    return values

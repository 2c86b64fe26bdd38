"""The elements that a reduction is of."""

from typing import Any, TypeAlias

import numpy as np

from .._base.arguments import index_of
from .._core import StatisticKind
from .._dtypes.read_forms import split_field_names
from .._dtypes.type_mapping import split_array_dtype
from .._io.reader import Reader
from .._typing import Array
from .fused import FusedReduction, Wanted

Axis: TypeAlias = int | tuple[int, ...] | None


class Source:
    """The elements that are to be reduced, and the GPU that is to do it."""

    def __init__(self, reader: Reader, sel: Any, device: int | None) -> None:
        names, key = split_field_names(index_of(sel))
        self.reader = reader.held().with_fields(names)
        if self.reader.stored.shape is None:
            raise TypeError("the dataset is empty, so it has nothing to reduce")
        self.selection = self.reader.stored.select(key)
        self.device = device
        dtype, inner = split_array_dtype(self.reader.form.dtype)
        self.dtype = np.dtype(dtype.str) if dtype.kind in "iu" else dtype  # An enum has metadata.
        self.shape = self.selection.shape + inner

    def dims(self, axis: Axis) -> tuple[int, ...]:
        """Returns the dimensions that `axis` names, or raises as NumPy does."""
        kept = np.ones((1,) * len(self.shape)).sum(axis, keepdims=True).ndim
        if axis is None or kept == 0:
            return tuple(range(kept))
        return tuple(int(it) % kept for it in np.ravel(axis))

    def fused(self, dims: tuple[int, ...]) -> FusedReduction | None:
        return FusedReduction.of(self.reader, self.selection, dims, self.device)

    def load(self, skipna: bool) -> tuple[Array, Array | None]:
        """Reads the elements, and with `skipna` tells which of them count."""
        array = self.reader.read(self.selection)
        if not skipna:
            return array, None
        if each := self.fused(()):  # It also knows what a merged table lacks.
            wanted = Wanted(StatisticKind.COUNT, np.dtype(np.uint8))
            return array, each.run([wanted], skips_nans=True, skips_invalid=True)[0] > 0
        valid = self.reader.read_validity(self.selection)
        valid = valid.reshape(valid.shape + (1,) * (array.ndim - valid.ndim))
        return array, valid & (array == array)

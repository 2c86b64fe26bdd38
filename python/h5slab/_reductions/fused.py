"""Has the library reduce a selection, where NumPy's arguments and dtypes allow that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.errors import refusing_with
from .._dtypes.type_mapping import type_of
from .._indexing.selection import Preselected, Selection
from .._io.reader import Reader
from .._typing import Array, DType, Shape


class Wanted(NamedTuple):
    """One statistic, and the dtype of its results."""

    kind: _core.StatisticKind
    dtype: DType
    ddof: float = 0
    edges: Array | None = None


class FusedReduction:
    """A reduction over some dimensions of a selection. Each result has `depth` elements, not 0."""

    def __init__(
        self,
        reader: Reader,
        selection: Selection,
        memory_type: _core.Type,
        lengths: Shape,
        dims: Sequence[int],
        device: int | None,
    ) -> None:
        self._reader = reader
        self._selection = selection
        self._memory_type = memory_type
        self._lengths = lengths
        self._shape = tuple(n for dim, n in enumerate(selection.shape) if dim not in dims)
        self._device = device
        self.depth = selection.size // math.prod(self._shape)

    @staticmethod
    def of(
        reader: Reader, selection: Selection, dims: Sequence[int], device: int | None
    ) -> "FusedReduction | None":
        """Returns None if the library cannot do it."""
        memory_type = _memory_type(reader)
        if memory_type is None or selection.size == 0:
            return None
        lengths = _result_lengths(selection, dims)
        if lengths is None:
            return None
        return FusedReduction(reader, selection, memory_type, lengths, dims, device)

    def run(
        self, wanted: Sequence[Wanted], *, skips_nans: bool, skips_invalid: bool
    ) -> list[Array]:
        """Returns an array for each statistic. A histogram's has one more axis, of its bins."""
        results = [
            np.empty(self._shape + (() if it.edges is None else (len(it.edges) - 1,)), it.dtype)
            for it in wanted
        ]
        statistics = [
            (it.kind, type_of(it.dtype), out, it.ddof, it.edges)
            for it, out in zip(wanted, results, strict=True)
        ]
        with refusing_with(OSError):
            _core.reduce(
                self._reader.stored.handle,
                self._memory_type,
                self._selection.space(),
                self._lengths,
                statistics,
                skips_nans,
                skips_invalid,
                self._device,
                self._reader.threads,
            )
        return results


def _memory_type(reader: Reader) -> _core.Type | None:
    """Returns a type of native numbers that has the reader's values, if there is one."""
    form, field = reader.form, reader.form.field
    dtype = form.dtype
    if dtype.kind not in "biuf" or dtype.itemsize > 8 or (form.finish and field is None):
        return None
    numbers = dtype.newbyteorder("=") if not dtype.isnative else dtype
    if dtype.char == "e":
        numbers = np.dtype("f4")
    if numbers != dtype and (not _is_stored_as(reader, dtype) or _is_bitfield(reader.memory_type)):
        return None
    return type_of(numbers if field is None else np.dtype([(field, numbers)]), reader.stored.type)


def _is_stored_as(reader: Reader, dtype: DType) -> bool:
    """Otherwise the conversion to `dtype` may round or clamp, and so cannot be left out."""
    stored, field = reader.stored.dtype, reader.form.field
    return bool((stored if field is None else stored[field]) == dtype)


def _is_bitfield(type_: _core.Type) -> bool:
    if type_.type_class == _core.TypeClass.COMPOUND:
        return _is_bitfield(type_.fields()[0][2])
    return type_.type_class == _core.TypeClass.BITFIELD


def _result_lengths(selection: Selection, dims: Sequence[int]) -> Shape | None:
    """Returns the result's length on each of the dataset's axes, if its dimensions follow them."""
    kept = {dim for dim, n in enumerate(selection.shape) if dim not in dims and n > 1}
    if not kept:
        return (1,) * len(selection.extent)
    if isinstance(selection, Preselected) or selection.needs_points:
        return None
    lengths = []
    for own in selection.dims_of_axes():
        if kept.intersection(own) and not kept.issuperset(own):
            return None
        lengths.append(math.prod(selection.shape[dim] for dim in own if dim in kept))
    return tuple(lengths)

"""The results of where and merge."""

from typing import Any

import numpy as np

from .. import _core
from .._base.lazy import lazy
from .._base.names import name_as_text
from .._core import Type, TypeClass, Values
from .._dtypes.type_mapping import dtype_of, split_array_dtype
from .._dtypes.value_columns import array_of
from .._gpu.device_array import DeviceArray, innermost, is_number
from .._typing import Array, DType, Shape

ELEMENT = "x"  # The one column of a dataset without fields.


def column_types(type_: Type) -> dict[str, Type]:
    if type_.type_class != TypeClass.COMPOUND:
        return {ELEMENT: type_}
    return {name_as_text(name): field for name, _, field in type_.fields()}


class Rows:
    """A table in memory, as `merge` returns it: `rows["t"]` is a NumPy array.

    From a GPU, a column of plain numbers is a `DeviceArray` instead, and any other is copied back.
    """

    def __init__(self, values: Values, types: dict[str, Type], on_gpu: bool) -> None:
        self._is_plain = values.type().type_class != TypeClass.COMPOUND
        self._on_gpu = on_gpu
        self._count = values.count
        self._columns: dict[str, Any] = {}
        self._validity: dict[str, bytes | None] = {}
        for i, (name, type_) in enumerate(types.items()):
            column = values if self._is_plain else values.child(i)
            self._columns[name] = self._array_of(column, dtype_of(type_))
            self._validity[name] = column.validity()

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(self._columns)

    @lazy
    def values(self) -> Any:
        """All columns in one array of records, or the plain values of a dataset without fields.

        Records raise `TypeError` if the result is on a GPU.
        """
        if self._is_plain:
            return self[ELEMENT]
        if self._on_gpu:
            raise TypeError(f"a GPU holds no records, only the columns {self.columns}")
        fields = [(name, it.dtype, it.shape[1:]) for name, it in self._columns.items()]
        records = np.empty(len(self), fields)
        for name, column in self._columns.items():
            records[name] = column
        return records

    def valid(self, name: str) -> Array:
        """Returns a NumPy array of booleans that tells which rows have a value in the column.

        It is False where a merged table lacked the column, and for a null string.
        """
        bits = self._validity[self._known(name)]
        if bits is None:
            return np.ones(len(self), bool)
        packed = np.frombuffer(bits, np.uint8)
        return np.unpackbits(packed, count=len(self), bitorder="little").view(bool)

    def __getitem__(self, name: str) -> Any:
        """Returns a column by its name, or raises `KeyError`."""
        return self._columns[self._known(name)]

    def __contains__(self, name: object) -> bool:
        """Returns whether there is a column of that name."""
        return name in self._columns

    __iter__ = None  # It could mean the rows as well as the names.

    def __len__(self) -> int:
        """Returns the number of rows."""
        return self._count

    def __repr__(self) -> str:
        return f"<h5slab.{type(self).__name__}: {len(self)} rows of {self.columns}>"

    def _known(self, name: str) -> str:
        if name not in self._columns:
            raise KeyError(f"there is no column {name!r}, only {self.columns}")
        return name

    def _array_of(self, column: Values, dtype: DType) -> Any:
        if not self._on_gpu:
            return array_of(column, dtype, (self._count,))
        items, inner = split_array_dtype(dtype)
        numbers = innermost(column)
        # A merge keeps the parts of a complex number apart, and does not widen a bfloat16.
        type_ = numbers.type()
        is_as_in_numpy = type_.type_class != TypeClass.COMPOUND and type_.nbytes == items.itemsize
        if not (is_number(items) and is_as_in_numpy):
            return array_of(column.to_host(), dtype, (self._count,))
        return DeviceArray(numbers, (self._count, *inner), np.dtype(items.newbyteorder("=").str))


class Hits(Rows):
    """The rows that met a condition, as `where` returns them, with their places in the table."""

    def __init__(
        self, hits: _core.Hits, types: dict[str, Type], extent: Shape, on_gpu: bool = False
    ) -> None:
        super().__init__(hits.values, types, on_gpu)
        self._indices = self._array_of(hits.indices, np.dtype(np.int64))
        self._extent = extent

    @property
    def indices(self) -> Any:
        """The flat indices of the hits in the whole table, ascending, as from `np.flatnonzero`.

        From a GPU they are a `DeviceArray`.
        """
        return self._indices

    @property
    def coordinates(self) -> tuple[Array, ...]:
        """A NumPy array of the hits' coordinates for each axis, as from `np.nonzero`.

        So `other[hits.coordinates]` reads the same places of another dataset.
        """
        indices = self.indices.to_numpy() if self._on_gpu else self.indices
        return (indices,) if len(self._extent) <= 1 else np.unravel_index(indices, self._extent)

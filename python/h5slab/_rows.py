"""The results of where and merge."""

import numpy as np

from . import _core
from ._core import Type, TypeClass, Values
from ._dtypes import dtype_of
from ._lazy import lazy
from ._names import name_as_text
from ._typing import Array, Shape
from ._values import array_of

ELEMENT = "x"  # The one column of a dataset without fields.


def column_types(type_: Type) -> dict[str, Type]:
    if type_.type_class != TypeClass.COMPOUND:
        return {ELEMENT: type_}
    return {name_as_text(name): field for name, _, field in type_.fields()}


class Rows:
    """Columns in memory: `rows["t"]` is a NumPy array."""

    def __init__(self, values: Values, types: dict[str, Type]) -> None:
        self._is_plain = values.type().type_class != TypeClass.COMPOUND
        self._count = values.count
        self._columns: dict[str, Array] = {}
        self._validity: dict[str, bytes | None] = {}
        for i, (name, type_) in enumerate(types.items()):
            column = values if self._is_plain else values.child(i)
            self._columns[name] = array_of(column, dtype_of(type_), (self._count,))
            self._validity[name] = _core.validity_of(column)

    @property
    def columns(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(self._columns)

    @lazy
    def values(self) -> Array:
        """All in one array: of records, unless they came from datasets without fields."""
        if self._is_plain:
            return self[ELEMENT]
        fields = [(name, it.dtype, it.shape[1:]) for name, it in self._columns.items()]
        records = np.empty(len(self), fields)
        for name, column in self._columns.items():
            records[name] = column
        return records

    def valid(self, name: str) -> Array:
        """False where a merge's input lacked the column, and for a null string."""
        bits = self._validity[name]
        if bits is None:
            return np.ones(len(self), bool)
        packed = np.frombuffer(bits, np.uint8)
        return np.unpackbits(packed, count=len(self), bitorder="little").view(bool)

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            raise KeyError(f"there is no column {name!r}, only {self.columns}")
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    __iter__ = None  # It could mean the rows as well as the names.

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<h5slab.{type(self).__name__}: {len(self)} rows of {self.columns}>"


class Hits(Rows):
    """The rows that met a condition. `indices` are flat and ascending, as from np.flatnonzero."""

    def __init__(self, hits: _core.Hits, types: dict[str, Type], extent: Shape) -> None:
        super().__init__(hits.values, types)
        self.indices = array_of(hits.indices, np.dtype(np.int64), (len(self),))
        self._extent = extent

    @property
    def coordinates(self) -> tuple[Array, ...]:
        """As from np.nonzero, so that `other[hits.coordinates]` reads the same places."""
        if len(self._extent) <= 1:
            return (self.indices,)
        return np.unravel_index(self.indices, self._extent)

"""Selecting by value, and searching."""

import os
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arguments import Device, gpu_or_host, is_gpu, require_positive
from .._base.names import encode_name
from .._core import Type, TypeClass
from .._dtypes.type_mapping import dtype_of, split_array_dtype, type_of, with_items
from .._gpu.device_array import is_number
from .._indexing.numpy_index import select
from .node import HLObject
from .query_results import ELEMENT, Hits, column_types

Columns: TypeAlias = str | Sequence[str] | None
IndexPlace: TypeAlias = bool | str | os.PathLike[str]


class Queryable(HLObject):
    """A dataset, or a group of 1-D datasets of one length, as a table.

    Its columns are the dataset's fields or the group's datasets; or else the element, named x.
    """

    def where(
        self,
        condition: str,
        sel: Any = None,
        *,
        columns: Columns = None,
        index: IndexPlace = False,
        device: Device = False,
    ) -> Hits:
        """Finds the rows that meet a condition, without reading all into memory. h5py lacks it.

        A dataset's fields are its columns, and so are a group's 1-D datasets. A dataset without
        fields has one column, named `x`. A value that a merged table lacks counts as NaN, and
        `valid` of the result tells of it.

        ```python
        hits = events.where("5 <= t < 6 and not isnan(energy)", columns=["energy"])
        print(hits.indices, hits["energy"])
        ```

        Args:
            condition: Comparisons of columns with numbers or with each other, and `isnan(column)`,
                joined by `and`, `or` and `not`. There is no arithmetic.
            sel: An index, such as `np.s_[::10]`, which limits where to look.
            columns: The columns to return. The default is all.
            index: True keeps each chunk's minimum and maximum in a side file beside the data file,
                so that later queries skip chunks. A folder's path keeps the side file there.
            device: True or a GPU's number has that GPU find the hits and keep them. It cannot go
                with `index`.

        Raises:
            ValueError: The condition is malformed. The message gives the place.
            KeyError: One of `columns` does not exist.
        """
        on_gpu = is_gpu(device)
        if on_gpu and index:
            raise ValueError("a GPU scans every chunk, so `index` cannot go with `device`")
        query = _Query(self, condition, sel, index)
        memory_type, types = query.types_for(columns, on_gpu)
        hits = query.scan.find_all(query.table, memory_type, gpu_or_host(device))
        query.warn()
        return Hits(hits, types, query.extent, on_gpu)

    def count_where(self, condition: str, sel: Any = None, *, index: IndexPlace = False) -> int:
        """Returns how many hits `where` would find with these arguments, and keeps none of them.

        ```python
        count = d.count_where("x > 3")
        ```
        """
        query = _Query(self, condition, sel, index)
        count = query.scan.count(query.table)
        query.warn()
        return count

    def where_batches(
        self,
        condition: str,
        sel: Any = None,
        *,
        columns: Columns = None,
        index: IndexPlace = False,
        max_bytes: int = 64 << 20,
    ) -> Iterator[Hits]:
        """Yields the hits of `where` in consecutive batches, of which none is empty.

        `max_bytes` limits the size of a batch, and the other arguments are those of `where`.

        ```python
        for hits in events.where_batches("energy > 1", max_bytes=1 << 26):
            print(hits["t"].max())
        ```
        """
        require_positive(max_bytes)
        query = _Query(self, condition, sel, index)
        memory_type, types = query.types_for(columns)
        query.scan.open_batches(query.table, memory_type, max_bytes)

        def batches() -> Iterator[Hits]:
            while (hits := query.scan.next_batch()) is not None:
                yield Hits(hits, types, query.extent)
            query.warn()

        return batches()

    def searchsorted(
        self,
        v: ArrayLike,
        side: Literal["left", "right"] = "left",
        *,
        key: str = ELEMENT,
        descending: bool = False,
    ) -> Any:
        """Returns where numbers belong in a sorted column, as `np.searchsorted` does.

        It reads only a few chunks, so it does not check that the column is sorted. h5py lacks it.

        ```python
        start, stop = events.searchsorted([5, 6], key="t")
        between = events[start:stop]
        ```

        Args:
            v: A number, or an array of numbers. The result has its shape.
            side: Among equal values, "left" gives the first row, and "right" the one after the
                last.
            key: The column's name. A dataset without fields has only `x`.
            descending: Whether the column is sorted from the largest value down.
        """
        if side not in ("left", "right"):
            raise ValueError(f"expected the side 'left' or 'right', found {side!r}")
        numbers = np.asarray(v)
        if numbers.dtype.kind not in "biuf" or numbers.itemsize > 8:
            raise TypeError(f"expected integers or floats of up to 64 bits, found {numbers.dtype}")
        wide = {"f": np.float64, "u": np.uint64}.get(numbers.dtype.kind, np.int64)
        numbers = numbers.astype(wide, order="C")
        rows = np.empty(numbers.shape, np.int64)
        _core.Table.open(self._object).searchsorted(
            encode_name(key), descending, side == "right", type_of(numbers.dtype), numbers, rows
        )
        return rows[()]


class _Query:
    """A table and a condition, opened in the library for one call of a query method."""

    def __init__(self, node: HLObject, condition: str, sel: Any, index: IndexPlace) -> None:
        if not isinstance(condition, str):
            raise TypeError(f"expected a condition such as 'x > 3', found {type(condition)}")
        self.table = _core.Table.open(node._object)
        space = self.table.space()
        self.extent = space.shape or ()
        if sel is not None:
            space = select(sel, self.extent).space()
        folder = (b"" if index else None) if isinstance(index, bool | None) else os.fsencode(index)
        self.scan = _core.Scan(encode_name(condition), space, folder, node._session.options.threads)

    def types_for(self, columns: Columns, on_gpu: bool = False) -> tuple[Type, dict[str, Type]]:
        """Returns the memory type in which to get the hits, and the stored type of each column."""
        stored = self.table.type()
        types = column_types(stored)
        if columns is not None:
            names = [columns] if isinstance(columns, str) else list(columns)
            if unknown := [name for name in names if name not in types]:
                raise KeyError(f"there is no column {unknown[0]!r}, only {tuple(types)}")
            types = {name: types[name] for name in names}
        if stored.type_class != TypeClass.COMPOUND and types:
            return _memory_type(stored, on_gpu), types
        fields, nbytes = [], 0
        for name, type_ in types.items():
            in_memory = _memory_type(type_, on_gpu)
            fields.append((encode_name(name), nbytes, in_memory))
            nbytes += in_memory.nbytes
        if not fields:
            raise ValueError("expected at least one column")
        return Type.compound(fields, nbytes), types

    def warn(self) -> None:
        if self.scan.warning:
            warnings.warn(self.scan.warning.decode(errors="replace"), RuntimeWarning, stacklevel=3)


def _memory_type(stored: Type, on_gpu: bool) -> Type:
    dtype = dtype_of(stored)
    if on_gpu and is_number(items := split_array_dtype(dtype)[0]):
        dtype = with_items(dtype, items.newbyteorder("="))
    return type_of(dtype, stored)

"""Merging sorted tables."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from .. import _core
from .._base.arguments import Device, gpu_or_host, is_gpu
from .._base.names import encode_name
from .node import HLObject
from .query_results import Rows, column_types

Key: TypeAlias = str | Sequence[str]
Descending: TypeAlias = bool | Sequence[bool]

_FIRST_VALUE = " (merged value 1)"


def merge(
    tables: Iterable[HLObject], key: Key, *, descending: Descending = False, device: Device = False
) -> Rows:
    """Merges tables that are each sorted into one sorted table in memory. h5py lacks it.

    NaN comes last, and rows with equal keys stay in the order of the tables. Where a table lacks a
    column, its rows get the fill value and are not `valid`, and neither are those that an earlier
    merge has marked so. `Group.create_merged` writes the result to a file instead.

    ```python
    rows = h5slab.merge([f["events"], f["more_events"]], key="t")
    print(rows["t"], rows.valid("energy"))
    ```

    Args:
        tables: Compound datasets, or groups of 1-D datasets, from any files. They must agree in
            their columns' types, and in the attributes that give scales, offsets and units.
        key: The column by which each table is sorted, or several, the most significant first.
        descending: Whether the largest values come first: for all keys, or a list for each.
        device: True or a GPU's number has that GPU merge the tables and keep the result.

    Raises:
        ValueError: A table is not sorted, or the tables do not agree.
    """
    nodes = list(tables)  # They keep their files open.
    objects = objects_of(nodes)
    threads = nodes[0]._session.options.threads if nodes else 0
    values = _core.merge(objects, keys_of(key, descending), threads, gpu_or_host(device))
    return Rows(values, column_types(values.type()), is_gpu(device))


def objects_of(tables: Sequence[HLObject]) -> list[_core.Object]:
    for table in tables:
        if not isinstance(table, HLObject):
            raise TypeError(f"expected h5slab's datasets or groups, found {type(table)}")
    return [table._object for table in tables]


def keys_of(key: Key, descending: Descending) -> list[tuple[bytes, bool]]:
    """Returns the name of each key, with whether it descends."""
    names = [key] if isinstance(key, str) else list(key)
    orders = list(descending) if isinstance(descending, Iterable) else [descending] * len(names)
    if len(orders) != len(names):
        raise ValueError(f"there are {len(names)} keys, and {len(orders)} values for descending")
    return [(encode_name(name), bool(order)) for name, order in zip(names, orders, strict=True)]


def warn_of_differing_attributes(*merged: HLObject) -> None:
    for node in merged:
        for name in node.attrs:
            if isinstance(name, str) and name.endswith(_FIRST_VALUE):
                warnings.warn(
                    f"the tables differ in the attribute {name.removesuffix(_FIRST_VALUE)!r}, "
                    f"so {node.name!r} has each of their values, from {name!r} on",
                    stacklevel=3,
                )

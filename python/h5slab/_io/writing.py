"""Assignment to a selection."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.errors import refusing_with
from .._base.names import encode_name
from .._dtypes.coercion import as_items, outer_shape
from .._dtypes.read_forms import subset_dtype
from .._dtypes.type_mapping import type_of, with_items
from .._dtypes.value_columns import payload_of
from .._indexing.selection import Selection
from .._typing import Array, Shape
from .stored_dataset import StoredDataset

# A value that must be broadcast or made contiguous is copied in parts of this size.
_PART_NBYTES = 64 << 20


def assign(
    stored: StoredDataset, selection: Selection, value: Any, names: Sequence[str] = ()
) -> None:
    """Broadcasts `value` to the selection and writes it, or with `names` only those fields."""
    items = _as_fields(value, stored, names) if names else as_items(value, stored.type)
    dtype = with_items(stored.dtype, items.dtype)
    memory_type = type_of(dtype, stored.type)
    items = broadcast(items, outer_shape(items, dtype), selection.shape)

    # Objects go in one part, since the library takes only elements of a fixed size in several.
    is_whole = items.flags.c_contiguous or dtype.hasobject
    limit = selection.size if is_whole else max(_PART_NBYTES // dtype.itemsize, 1)
    threads = stored.session.options.threads
    if selection.size <= limit:
        payload = payload_of(items, memory_type)
        with refusing_with(OSError):
            stored.handle.write(memory_type, selection.space(), payload, threads)
        return
    parts = _parts(selection, items, limit, stored.chunks)
    payloads = ((part.space(), payload_of(its_items, memory_type)) for part, its_items in parts)
    with refusing_with(OSError):
        stored.handle.write_parts(memory_type, payloads, threads)


def assign_all(stored: StoredDataset, items: Array) -> None:
    """Fills a new dataset with what `as_items` has made for its type and shape."""
    if items.flags.c_contiguous and items.dtype.kind in "iuf" and stored.dtype.kind in "iuf":
        threads = stored.session.options.threads
        with refusing_with(OSError):
            stored.handle.write(
                type_of(items.dtype, stored.type), stored.handle.space(), items, threads
            )
    else:
        assign(stored, stored.select(...), items)


def broadcast(items: Array, own_shape: Shape, shape: Shape) -> Array:
    """Broadcasts `items` from `own_shape` to `shape`. The axes within an element follow both."""
    inner = items.shape[len(own_shape) :]
    extra = max(len(own_shape) - len(shape), 0)
    try:
        return np.broadcast_to(items.reshape(own_shape[extra:] + inner), shape + inner)
    except ValueError:
        raise TypeError(f"cannot broadcast the shape {own_shape} to {shape}") from None


def _parts(
    selection: Selection, items: Array, limit: int, chunks: Shape | None
) -> Iterator[tuple[Selection, Array]]:
    """Cuts a selection and its items into parts of at most `limit` elements."""
    if selection.size <= limit:
        yield selection, items
        return
    dim = next(dim for dim, length in enumerate(selection.shape) if length > 1)
    length = max(limit // math.prod(selection.shape[dim + 1 :]), 1)
    for run, part in selection.runs(dim, length, chunks):
        yield from _parts(part, items[(slice(None),) * dim + (run,)], limit, chunks)


def _as_fields(value: Any, stored: StoredDataset, names: Sequence[str]) -> Array:
    """Returns `value` as records with just these fields."""
    if stored.dtype.names is None:
        raise TypeError(f"only a compound has fields, and the dtype is {stored.dtype}")
    subset = subset_dtype(stored.dtype, names)
    given = value.dtype.names if isinstance(value, np.ndarray | np.void) else None
    if given is not None and set(names) <= set(given):
        return as_items(np.asarray(value)[list(names)], stored.type)
    if len(names) > 1:
        return as_items(np.asarray(value, subset), stored.type)
    field = next(it for name, _, it in stored.type.fields() if name == encode_name(names[0]))
    column = as_items(value, field)
    dtype = with_items(subset[0], column.dtype)
    records = np.empty(outer_shape(column, dtype), [(names[0], dtype)])
    records[names[0]] = column
    return records

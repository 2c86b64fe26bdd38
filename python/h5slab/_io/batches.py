"""Consecutive slices of a selection's result, along its first axis."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from .._base.errors import refusing_with
from .._dtypes.value_columns import array_of
from .._files.session import Session
from .._indexing.selection import Selection
from .._typing import Array
from .reader import Reader

Batch = TypeVar("Batch")


def batches_of_fixed_size(
    reader: Reader, selection: Selection, max_bytes: int, read: Callable[[Selection], Batch]
) -> Iterator[Batch]:
    """Reads each batch with `read`, into memory of its own, so that the caller may keep it."""
    row_nbytes = math.prod(selection.shape[1:]) * reader.form.read_dtype.itemsize
    rows = max(max_bytes // max(row_nbytes, 1), 1)
    parts = (part for _, part in selection.runs(0, rows, reader.stored.chunks))
    if reader.stored.session.is_writable:  # A batch that was read ahead would miss a write.
        return map(read, parts)
    return _read_ahead(reader.stored.session, read, parts)


def batches_of_variable_size(
    reader: Reader, selection: Selection, max_bytes: int
) -> Iterator[Array]:
    """Recuts the library's batches into whole rows. Only it can tell how many elements fit."""
    dtype, row_shape = reader.form.read_dtype, selection.shape[1:]
    row_size = math.prod(row_shape)
    handle = reader.stored.handle
    with refusing_with(OSError):
        batches = handle.batches(reader.memory_type, selection.space(), max_bytes, reader.threads)
    left = np.empty(0, dtype)
    while (values := batches.next()) is not None:
        elements = array_of(values, dtype, (values.count,))
        if len(left) > 0:
            elements = np.concatenate([left, elements], dtype=elements.dtype)
        rows = len(elements) // row_size
        whole, left = np.split(elements, [rows * row_size])
        if rows > 0:
            yield reader.finish(whole.reshape(rows, *row_shape, *whole.shape[1:]))


def _read_ahead(
    session: Session, read: Callable[[Selection], Batch], parts: Iterable[Selection]
) -> Iterator[Batch]:
    """Yields each part's batch, while a thread reads the next."""
    parts = iter(parts)
    process = os.getpid()
    with ThreadPoolExecutor(1, "h5slab-batches") as pool:
        part = next(parts, None)
        coming = None
        while part is not None:
            is_forked = os.getpid() != process  # Then the pool's thread is gone.
            batch = read(part) if coming is None or is_forked else coming.result()
            part = next(parts, None)
            coming = None if part is None or is_forked else pool.submit(read, part)
            if coming is not None:
                session.note_read_ahead(coming)
            yield batch
            del batch

"""What a new dataset or attribute is to hold, from the arguments that both take."""

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import Type
from .._typing import Array, Shape
from .coercion import as_items, as_new_array, outer_shape
from .special_dtypes import Empty
from .type_mapping import dtype_of, split_array_dtype, type_of


@dataclass(frozen=True)
class Contents:
    """`shape` is None for an empty object, and `items` is None if there is nothing to write."""

    type: Type
    shape: Shape | None
    items: Array | None


def to_shape(lengths: Any) -> Shape:
    """Makes a shape of one length, or of a sequence of lengths."""
    shape = tuple(map(_to_length, lengths if np.iterable(lengths) else (lengths,)))
    if not all(0 <= length < 1 << 64 for length in shape):
        raise OverflowError(f"a length is negative or too large in {shape}")
    return shape


def contents_of(data: Any, shape: Any, dtype: Any) -> Contents:
    """Reconciles the three arguments, of which any but both `data` and `dtype` may be None.

    `dtype` may also be a Datatype or a Type.
    """
    if isinstance(data, Empty):
        return Contents(_type_of(data.dtype if dtype is None else dtype), None, None)
    if data is None:
        return Contents(_type_of(dtype), None if shape is None else to_shape(shape), None)
    if dtype is None:
        data = as_new_array(data)
        dtype = data.dtype
    type_ = _type_of(dtype)
    stored = dtype_of(type_)
    if stored.kind == "f" and stored.itemsize == 2:
        data = np.asarray(data, stored)  # h5py leaves this rounding to NumPy.
    items = as_items(data, type_)
    try:
        own_shape = outer_shape(items, stored)
    except TypeError as error:
        raise ValueError(*error.args) from None
    shape = own_shape if shape is None else to_shape(shape)
    if math.prod(shape) != math.prod(own_shape):
        raise ValueError(f"data of the shape {own_shape} does not fill the shape {shape}")
    return Contents(type_, shape, items.reshape(shape + split_array_dtype(stored)[1]))


def _to_length(number: Any) -> int:
    """Returns the length as an int. It may be written as 1e6."""
    is_whole = isinstance(number, float | np.floating) and number.is_integer()
    return int(number) if is_whole else operator.index(number)


def _type_of(dtype: Any) -> Type:
    if isinstance(dtype, Type):
        return dtype
    if hasattr(dtype, "_stored_type"):
        committed: Type = dtype._stored_type()
        return committed
    return type_of(np.dtype(dtype))

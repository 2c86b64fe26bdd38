"""Turns whatever a user writes into an array of elements."""

from typing import Any

import numpy as np

from .._base.names import name_as_text
from .._core import Type, TypeClass
from .._typing import Array, DType, Shape
from .references import Reference, RegionReference
from .special_dtypes import (
    check_string_dtype,
    check_vlen_dtype,
    ref_dtype,
    regionref_dtype,
    string_dtype,
)
from .type_mapping import UNCONVERTED, dtype_of, split_array_dtype
from .value_columns import encode_string, is_plain_text, object_array

_SEQUENCES = (list, tuple, np.ndarray)
_DTYPE_OF_CLASS: dict[type, DType] = {
    str: string_dtype("utf-8"),
    bytes: string_dtype("ascii"),
    Reference: ref_dtype,
    RegionReference: regionref_dtype,
}


def as_new_array(data: Any) -> Array:
    """Makes an array of data that comes without a dtype. Python's strings get a variable length."""
    classes = _classes_in(data)
    dtype = _DTYPE_OF_CLASS.get(classes.pop()) if len(classes) == 1 else None
    return np.asarray(data) if dtype is None else _as_objects(data, dtype)


def as_items(data: Any, stored: Type) -> Array:
    """Returns `data` in a dtype that the library can write as `stored`.

    An array of numbers keeps its own, so that the conversion is libhdf5's and not NumPy's.
    """
    while stored.type_class == TypeClass.ARRAY:
        stored = stored.base()
    dtype = dtype_of(stored)
    text = check_string_dtype(dtype)
    if stored.type_class == TypeClass.VARIABLE_LIST:
        return _as_lists(data, dtype)
    if stored.type_class == TypeClass.VARIABLE_STRING and _holds_plain_text(data):
        return np.asarray(data)
    if dtype.kind == "O":
        return _as_objects(data, dtype)
    if text is not None and _holds_text(data):
        strings = np.asarray(data, object)
        encoded = [encode_string(string, text.encoding) for string in strings.flat]
        return np.array(encoded, dtype).reshape(strings.shape)
    if not isinstance(data, np.ndarray) or data.dtype.kind == "O":
        return np.asarray(data, dtype)
    if dtype.names is not None and data.dtype == dtype and not dtype.hasobject:
        return data
    if dtype.names is not None:
        return _as_records(data, stored) if data.dtype.names else np.asarray(data, dtype)
    if data.dtype.kind == "c" and dtype.kind != "c":
        raise OSError(f"{dtype} would lose the imaginary part of {data.dtype}")
    if stored.type_class in UNCONVERTED and data.dtype != dtype and dtype.kind != "V":
        if dtype.kind in "iu" and data.dtype.kind in "iu":
            own, theirs = np.iinfo(data.dtype), np.iinfo(dtype)
            data = data.clip(max(own.min, theirs.min), min(own.max, theirs.max))
        return np.asarray(data, dtype)
    return np.asarray(data)


def outer_shape(items: Array, dtype: DType) -> Shape:
    """Returns the shape of `items`, less the axes that lie within one element of `dtype`."""
    inner = split_array_dtype(dtype)[1]
    rank = items.ndim - len(inner)
    if rank < 0 or items.shape[rank:] != inner:
        raise TypeError(f"expected a shape that ends with {inner}, found {items.shape}")
    return items.shape[:rank]


def _classes_in(data: Any) -> set[type]:
    if isinstance(data, list | tuple):
        classes = set(map(type, data))
        if classes.isdisjoint(_SEQUENCES):
            return classes
        return set().union(*map(_classes_in, data))
    if isinstance(data, np.ndarray) and data.dtype.kind == "O" and not data.dtype.metadata:
        return set(map(type, data.flat))
    return {type(data)}


def _holds_plain_text(data: Any) -> bool:
    return isinstance(data, np.ndarray) and is_plain_text(data.dtype)


def _holds_text(data: Any) -> bool:
    is_unicode = isinstance(data, np.ndarray) and data.dtype.kind in "UT"
    is_objects = isinstance(data, np.ndarray) and data.dtype.kind == "O"
    return is_unicode or is_objects or any(issubclass(it, str) for it in _classes_in(data))


def _as_objects(data: Any, dtype: DType) -> Array:
    """Returns an array of objects with the dtype's metadata, which np.asarray() would drop."""
    return np.asarray(data, object).view(dtype)


def _as_lists(data: Any, dtype: DType) -> Array:
    items, inner = split_array_dtype(check_vlen_dtype(dtype))
    if isinstance(data, np.ndarray) and data.dtype.kind == "O":
        # Strings are the items of a list, where any other object is a whole list.
        if not (data.size > 0 and all(isinstance(it, str | bytes) for it in data.flat)):
            return _as_objects(data, dtype)
    try:
        regular = np.asarray(data, items)
        is_ragged = items.kind == "O" and any(isinstance(it, _SEQUENCES) for it in regular.flat)
    except ValueError:
        is_ragged = True
    if is_ragged:
        return object_array(list(data), dtype)
    shape = regular.shape[: max(regular.ndim - len(inner) - 1, 0)]
    return object_array([regular[at] for at in np.ndindex(shape)], dtype).reshape(shape)


def _as_records(data: Array, stored: Type) -> Array:
    """Converts each field for the stored field of its name. `data` may lack some."""
    dtype = dtype_of(stored)
    types = {name_as_text(name): type_ for name, _, type_ in stored.fields()}
    columns = {}
    for name in data.dtype.names or ():
        if name not in types:
            raise ValueError(f"there is no field named {name!r} in {dtype}")
        columns[name] = as_items(data[name], types[name])
    if not dtype.hasobject and all(columns[name].dtype == data[name].dtype for name in columns):
        return data
    records = np.empty(
        data.shape, [(name, it.dtype, it.shape[data.ndim :]) for name, it in columns.items()]
    )
    for name, column in columns.items():
        records[name] = column
    return records

"""Converts the library's columns of values to NumPy arrays that may hold objects, and back."""

import itertools
import math
from collections.abc import Sequence, Sized

import numpy as np

from .. import _core
from .._core import ReferenceKind, Type, TypeClass, Values
from .._typing import Array, DType, Shape
from .references import Reference, RegionReference
from .special_dtypes import check_string_dtype, check_vlen_dtype
from .type_mapping import split_array_dtype


def object_array(items: Sequence[object], dtype: DType) -> Array:
    """Returns a one-dimensional array of the items, even if they are sequences."""
    return np.fromiter(items, dtype, len(items))


def is_plain_text(dtype: DType) -> bool:
    """Returns whether it is NumPy's StringDType without missing values, which moves in bulk."""
    return dtype.kind == "T" and not hasattr(dtype, "na_object")


def array_of(values: Values, dtype: DType, shape: Shape) -> Array:
    """Copies host values that were read with the memory type of `dtype`, or a native type of it."""
    if dtype.subdtype is not None:
        return array_of(values.child(0), dtype.base, shape + dtype.shape)
    if dtype.names is not None:
        records = np.zeros(shape, dtype)
        for i, name in enumerate(dtype.names):
            records[name] = array_of(values.child(i), dtype[name], shape)
        return records
    if dtype.kind == "O":
        return object_array(_objects_of(values, dtype), dtype).reshape(shape)
    plain = np.empty(shape, dtype)
    if dtype.kind == "T":
        _core.into_numpy_strings(values, plain)
        return plain
    if dtype.kind == "c" and values.type().type_class == TypeClass.COMPOUND:
        plain.real, plain.imag = (
            array_of(values.child(i), plain.real.dtype, shape) for i in (0, 1)
        )
        return plain
    if dtype.kind == "f" and values.type().nbytes < dtype.itemsize:  # NumPy lacks bfloat16.
        upper_halves = np.empty(shape, np.uint16)
        values.copy_data(upper_halves)
        return np.left_shift(upper_halves, 16, dtype=np.uint32).view(np.float32)
    values.copy_data(plain)
    if dtype.kind == "S":
        _pad_with_nuls(plain, values.type())
    return plain


def payload_of(array: Array, memory_type: Type) -> Array | Values:
    """Returns the elements of `array` in the form in which the library takes them."""
    if array.dtype.hasobject or array.dtype.kind == "T":
        return _values_of(array, memory_type)
    return np.ascontiguousarray(array)


def decode_strings(strings: Array, encoding: str, errors: str, dtype: DType) -> Array:
    texts = _core.decode_all(strings.ravel().tolist(), encoding, errors)
    return np.array(texts, dtype).reshape(strings.shape)


def encode_string(string: object, encoding: str) -> bytes:
    if isinstance(string, str):
        return string.encode(encoding, "surrogateescape")
    if isinstance(string, bytes):
        return string
    raise TypeError(f"expected a string, found {type(string).__name__}")


def _pad_with_nuls(strings: Array, type_: Type) -> None:
    characters = strings.reshape(-1, 1).view(np.uint8)
    if type_.is_null_terminated:
        characters[np.logical_or.accumulate(characters == 0, axis=1)] = 0
    elif type_.is_space_padded:
        backwards = characters[:, ::-1]
        backwards[np.logical_and.accumulate(backwards == ord(" "), axis=1)] = 0


def _objects_of(values: Values, dtype: DType) -> Sequence[object]:
    if check_string_dtype(dtype):
        return values.strings()
    if (base := check_vlen_dtype(dtype)) is not None:
        child = values.child(0)
        items = array_of(child, base, (child.count,))
        offsets = np.frombuffer(values.offsets(), np.int64).tolist()
        return [items[start:stop] for start, stop in itertools.pairwise(offsets)]
    type_ = values.type()
    kind = RegionReference if type_.reference_kind == ReferenceKind.REGION else Reference
    elements = np.empty(values.count, f"V{type_.nbytes}")
    values.copy_data(elements)
    return [kind(element, type_) for element in elements.tolist()]


def _offsets_of(parts: Sequence[Sized]) -> Array:
    return np.cumsum([0, *map(len, parts)], dtype=np.int64)


def _values_of(array: Array, type_: Type) -> Values:
    count = array.size
    match type_.type_class:
        case TypeClass.ARRAY:
            items = _values_of(array, type_.base())
            count = items.count // math.prod(type_.array_shape)
            return Values.create(type_, count, b"", b"", [items])
        case TypeClass.COMPOUND:
            fields = zip(array.dtype.names or (), type_.fields(), strict=True)
            columns = [_values_of(array[name], field) for name, (_, _, field) in fields]
            return Values.create(type_, count, b"", b"", columns)
        case TypeClass.VARIABLE_STRING:
            if type_.is_utf8 and is_plain_text(array.dtype):
                return _core.from_numpy_strings(type_, np.ascontiguousarray(array))
            return _core.encode_all(type_, array.ravel().tolist())
        case TypeClass.VARIABLE_LIST:
            return _list_values(array, type_)
        case TypeClass.REFERENCE:
            elements = b"".join(_reference_element(item, type_) for item in array.flat)
            return Values.create(type_, count, elements, b"", [])
    return Values.create(type_, count, np.ascontiguousarray(array), b"", [])


def _list_values(array: Array, type_: Type) -> Values:
    dtype, inner = split_array_dtype(check_vlen_dtype(array.dtype))
    if dtype.kind == "O" and any(isinstance(items, str | bytes) for items in array.flat):
        raise TypeError(f"expected a list of {type_.base()}, found a lone string")
    lists = [
        object_array(items, dtype) if dtype.kind == "O" and not inner else np.asarray(items, dtype)
        for items in array.flat
    ]
    for items in lists:
        if items.size > 0 and (items.ndim == 0 or items.shape[1:] != inner):
            raise TypeError(f"expected a list of {type_.base()}, found the shape {items.shape}")
    offsets = _offsets_of(lists)
    joined = np.empty((offsets[-1], *inner), dtype)
    for start, items in zip(offsets, lists, strict=False):
        joined[start : start + len(items)] = items.reshape(-1, *inner)
    return Values.create(type_, array.size, b"", offsets, [_values_of(joined, type_.base())])


def _reference_element(item: object, type_: Type) -> bytes:
    if item is None:
        return bytes(type_.nbytes)
    if not isinstance(item, Reference):
        raise TypeError(f"expected an h5slab.Reference, found {type(item).__name__}")
    return item._stored_as(type_)

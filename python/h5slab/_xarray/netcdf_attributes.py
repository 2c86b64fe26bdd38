"""Attributes as netCDF4-python has them: text is str, and a single value is no array."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._base.names import encode_name, name_as_text
from .._core import Space, Type
from .._dtypes.special_dtypes import Empty, string_dtype
from .._objects.node import HLObject
from .._typing import Array, Name
from .netcdf_names import by_netcdf_name

# The netCDF library hides these, whoever wrote them.
_RESERVED = {
    "CLASS",
    "DIMENSION_LIST",
    "NAME",
    "REFERENCE_LIST",
    "_ARRAY_DIMENSIONS",
    "_Codecs",
    "_Format",
    "_IsNetcdf4",
    "_NCProperties",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_SuperblockVersion",
    "_nc3_strict",
    "_nczarr_array",
    "_nczarr_attr",
    "_nczarr_group",
    "_nczarr_superblock",
}


def attributes_of(node: HLObject) -> dict[str, Any]:
    """Returns the attributes that netCDF shows, and warns of any that it cannot convert."""
    attributes = {}
    for name in node.attrs:
        try:
            if name not in _RESERVED:
                attributes[name_as_text(name)] = _value_of(node, name)
        except (TypeError, ValueError) as error:
            warnings.warn(f"{node.name!r} is without its attribute {name!r}: {error}", stacklevel=1)
    return attributes


def storable_attributes(attributes: Mapping[Any, Any]) -> dict[str, Array]:
    """Returns what `write_attributes` takes, or raises if netCDF cannot hold an attribute."""
    arrays = {}
    for name, value in by_netcdf_name(attributes).items():
        if name in _RESERVED:
            raise ValueError(f"netCDF reserves the attribute {name!r}")
        array = arrays[name] = np.array(value)
        if array.dtype.kind not in "iufSU" or array.dtype.char in "eg":
            raise TypeError(f"the attribute {name!r} must be numbers or text, found {value!r}")
        if array.ndim > 1:
            raise ValueError(f"the attribute {name!r} must have one axis, found {array.shape}")
    return arrays


def write_attributes(node: HLObject, attributes: Mapping[str, Array]) -> None:
    """Stores one piece of ASCII text or of bytes as characters, and other text as strings."""
    for name, array in attributes.items():
        if array.dtype.kind not in "SU":
            numbers = array.astype(array.dtype.str[1:]).ravel()
            node.attrs[name] = numbers if numbers.size > 0 else Empty(numbers.dtype)
            continue
        texts = [it.encode() if isinstance(it, str) else it for it in array.ravel().tolist()]
        if len(texts) > 1 or (array.dtype.kind == "U" and not b"".join(texts).isascii()):
            node.attrs.create(name, texts, dtype=string_dtype())
        else:
            _write_characters(node, name, b"".join(texts) or b"\0")


def _write_characters(node: HLObject, name: str, text: bytes) -> None:
    # What follows a NUL would be dropped from a string that is said to end with one.
    has_nul = b"\0" in text[:-1]
    type_ = Type.string(len(text), False) if has_nul else Type.terminated_string(len(text))
    node._object.write_attribute(encode_name(name), type_, Space(()), type_, np.array(text))


def _value_of(node: HLObject, name: Name) -> Any:
    value = node.attrs[name]
    if isinstance(value, Empty):
        return "" if value.dtype.kind == "S" else np.empty(0, value.dtype)
    array = np.ravel(np.array(value, object) if isinstance(value, str) else value)
    if array.dtype.kind == "S":
        stored = _stored_strings(node, name, array.size)
        if np.ndim(value) > 0:
            return _as_text([it.partition(b"\0")[0] for it in stored])
        is_character = name == "_FillValue" and array.dtype == "S1"
        return array[0] if is_character else _as_text([stored[0].replace(b"\0", b"")])
    if array.size > 0 and isinstance(array[0], str):
        return _as_text([encode_name(it) for it in array])
    array = array.astype(array.dtype.newbyteorder("="))
    return array[0] if array.size == 1 else array.reshape(np.shape(value))


def _stored_strings(node: HLObject, name: Name, count: int) -> list[bytes]:
    """Reads the raw bytes, since netCDF's characters go on after a NUL and keep their spaces."""
    attribute = node._object.attribute(encode_name(name))
    type_ = attribute.type()
    stored = np.zeros(count, f"S{type_.nbytes}")
    attribute.read(type_, stored)
    return list(stored)


def _as_text(strings: list[bytes]) -> str | list[str]:
    texts = [it.decode(errors="replace") for it in strings]
    return texts[0] if len(texts) == 1 else texts

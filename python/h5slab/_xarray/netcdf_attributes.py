"""Attributes as netCDF4-python gives them: text is str, and a single value is no array."""

import warnings
from typing import Any

import numpy as np

from .._base.names import encode_name, name_as_text
from .._dtypes.special_dtypes import Empty
from .._objects.node import Node
from .._typing import Name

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


def attributes_of(node: Node) -> dict[str, Any]:
    """Returns the attributes that netCDF shows, and warns of any that it cannot convert."""
    attributes = {}
    for name in node.attrs:
        try:
            if name not in _RESERVED:
                attributes[name_as_text(name)] = _value_of(node, name)
        except (TypeError, ValueError) as error:
            warnings.warn(f"{node.name!r} is without its attribute {name!r}: {error}", stacklevel=1)
    return attributes


def _value_of(node: Node, name: Name) -> Any:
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


def _stored_strings(node: Node, name: Name, count: int) -> list[bytes]:
    """Reads the raw bytes, since netCDF's characters go on after a NUL and keep their spaces."""
    attribute = node._object.attribute(encode_name(name))
    type_ = attribute.type()
    stored = np.zeros(count, f"S{type_.nbytes}")
    attribute.read(type_, stored)
    return list(stored)


def _as_text(strings: list[bytes]) -> str | list[str]:
    texts = [it.decode(errors="replace") for it in strings]
    return texts[0] if len(texts) == 1 else texts

"""The attributes of an object, as a mapping."""

from collections.abc import Iterator, MutableMapping
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import refusing_with
from .._base.names import Names, completions_of, encode_name
from .._dtypes.initial_contents import Contents, contents_of
from .._dtypes.special_dtypes import Empty, check_string_dtype
from .._dtypes.type_mapping import dtype_of, type_of, with_items
from .._dtypes.value_columns import array_of, decode_strings, payload_of
from .._typing import Array, Name


class AttributeManager(MutableMapping[Name, Any]):
    """An object's attributes, as `obj.attrs` gives them: a mapping from names to values.

    The names come in the order of creation if that is tracked, and otherwise sorted.
    """

    def __init__(self, handle: _core.Object, node: object) -> None:
        self._owner = handle
        self._node = node  # It keeps the file open, and is false once that is closed.

    def __getitem__(self, name: Name) -> Any:
        """Reads an attribute as a NumPy array, a scalar or `Empty`, or raises `KeyError`.

        Strings of variable length come as `str`, and all other strings as bytes.
        """
        array = read_attribute(self._owner.attribute(encode_name(name)).held())
        if isinstance(array, Empty):
            return array
        if array.dtype.kind == "O" and check_string_dtype(array.dtype):
            array = decode_strings(array, "utf-8", "surrogateescape", array.dtype)
        return array[()] if array.ndim == 0 else array

    def __setitem__(self, name: Name, value: Any) -> None:
        """Creates or replaces an attribute, with the type and the shape of `value`."""
        self.create(name, value)

    def __delitem__(self, name: Name) -> None:
        """Deletes an attribute, or raises `KeyError`."""
        with refusing_with(KeyError):
            self._owner.delete_attribute(encode_name(name))

    def __contains__(self, name: object) -> bool:
        """Returns whether there is an attribute of that name."""
        return self._owner.has_attribute(encode_name(name))

    def keys(self) -> Names:
        """Returns a view of the attributes' names."""
        return Names(self)

    def __iter__(self) -> Iterator[Name]:
        """Yields the names. One that is not UTF-8 comes as bytes."""
        return iter(self._owner.attribute_names())

    def __reversed__(self) -> Iterator[Name]:
        """Yields the names from the last to the first."""
        return reversed(self._owner.attribute_names())

    def __len__(self) -> int:
        """Returns the number of attributes."""
        return self._owner.count_attributes()

    def __repr__(self) -> str:
        if not self._node:
            return "<closed h5slab.AttributeManager>"
        return f"<h5slab.AttributeManager {list(self)}>"

    def create(self, name: Name, data: Any, shape: Any = None, dtype: Any = None) -> None:
        """Creates an attribute, or replaces the one of that name. If it fails, the old one stays.

        Args:
            name: The attribute's name.
            data: Its value: anything that NumPy makes an array of, or `Empty`.
            shape: The shape to store, with as many elements as `data` has. The default is the shape
                of `data`.
            dtype: The dtype or the `Datatype` to store. The default is that of `data`. An array's
                numbers that do not fit are clamped, where h5py wraps them around.
        """
        if data is None:
            raise TypeError("an attribute cannot be None; see Empty")
        self._write(name, contents_of(data, shape, dtype))

    def modify(self, name: Name, value: Any) -> None:
        """Sets the value of an attribute, and keeps its type and shape if it exists.

        Raises `TypeError` if `value` has another number of elements than the attribute.
        """
        if name not in self:
            return self.create(name, value)
        old = self._owner.attribute(encode_name(name))
        shape = old.space().shape
        if shape is None:
            raise OSError(f"the attribute {name!r} is empty, so it has no value to modify")
        try:
            contents = contents_of(value, shape, old.type())
        except ValueError as error:
            raise TypeError(*error.args) from None
        return self._write(name, contents)

    def _ipython_key_completions_(self) -> list[str]:
        return completions_of(self)

    def _write(self, name: Name, contents: Contents) -> None:
        dtype = dtype_of(contents.type)
        items = np.empty(0, dtype) if contents.items is None else contents.items
        space = _core.Space.null() if contents.shape is None else _core.Space(contents.shape)
        memory_type = type_of(with_items(dtype, items.dtype), contents.type)
        payload = payload_of(items, memory_type)
        encoded = encode_name(name)
        with refusing_with(OSError):
            self._owner.write_attribute(encoded, contents.type, space, memory_type, payload)


def read_attribute(attribute: _core.Attribute) -> Array | Empty:
    stored = attribute.type()
    dtype = dtype_of(stored)
    shape = attribute.space().shape
    if shape is None:
        return Empty(dtype)
    if dtype.hasobject:
        return array_of(attribute.read_values(type_of(dtype, stored)), dtype, shape)
    array = np.zeros(shape, dtype)
    attribute.read(type_of(dtype, stored), array)
    return array

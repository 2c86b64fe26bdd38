"""The forms in which elements can be asked for: another dtype, some fields, or text."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._typing import Array, DType
from .special_dtypes import check_string_dtype
from .value_columns import decode_strings, is_plain_text


@dataclass(frozen=True)
class ReadForm:
    """How a read gets from the stored elements to its result.

    The library is asked for `read_dtype`, and `finish` turns that into `dtype` on the host. `field`
    is set if `finish` only takes that one field out of its records.
    """

    dtype: DType
    read_dtype: DType
    finish: Callable[[Array], Array] | None = None
    field: str | None = None


def plain_form(dtype: DType) -> ReadForm:
    return ReadForm(dtype, dtype)


def converted_form(dtype: DType, stored: Callable[[], DType]) -> ReadForm:
    """Returns the form of `astype`. It calls `stored` only at need: NumPy may lack that dtype."""
    if is_plain_text(dtype) and stored().kind == "O" and check_string_dtype(stored()):
        return plain_form(dtype)
    if dtype.kind == "T":
        return text_form(stored(), "utf-8", "strict", dtype)
    is_string_cast = (
        dtype.kind in "OS" and stored().kind != dtype.kind and check_string_dtype(stored())
    )
    if is_string_cast:
        return ReadForm(dtype, stored(), operator.methodcaller("astype", dtype))
    if _has_booleans(dtype) and (read_dtype := _with_stored_numbers(dtype, stored())) != dtype:
        return ReadForm(dtype, read_dtype, operator.methodcaller("astype", dtype.base))
    return plain_form(stored() if dtype.kind == "O" and stored().kind == "O" else dtype)


def _has_booleans(dtype: DType) -> bool:
    if dtype.subdtype is not None:
        return _has_booleans(dtype.base)
    return dtype.kind == "b" or any(_has_booleans(dtype[name]) for name in dtype.names or ())


def _with_stored_numbers(dtype: DType, stored: DType) -> DType:
    """Replaces the booleans that are stored as numbers, as PyTables' are. NumPy casts those."""
    if dtype.subdtype is not None:
        return np.dtype((_with_stored_numbers(dtype.base, stored.base), dtype.shape))
    if dtype.names is None or stored.names is None:
        return stored if dtype.kind == "b" and stored.kind in "iuf" else dtype
    formats = [
        _with_stored_numbers(dtype[name], stored[name]) if name in stored.names else dtype[name]
        for name in dtype.names
    ]
    is_same = formats == [dtype[name] for name in dtype.names]
    return dtype if is_same else np.dtype({"names": dtype.names, "formats": formats})


def text_form(stored: DType, encoding: str | None, errors: str, dtype: DType) -> ReadForm:
    text = check_string_dtype(stored)
    if text is None:
        raise TypeError(f"expected a dataset of an HDF5 string datatype, found {stored}")
    encoding = encoding or text.encoding
    decode = functools.partial(decode_strings, encoding=encoding, errors=errors, dtype=dtype)
    return ReadForm(dtype, stored, decode)


def fields_form(records: DType, names: str | Sequence[str]) -> ReadForm:
    """Returns the form of `fields`: one field's own dtype, or for a sequence packed records."""
    if isinstance(names, str):
        dtype = subset_dtype(records, [names])
        return ReadForm(dtype[names], dtype, operator.itemgetter(names), names)
    return plain_form(subset_dtype(records, names))


def subset_dtype(records: DType, names: Sequence[str]) -> DType:
    """Returns packed records of these fields, or raises ValueError if one is missing."""
    if records.names is None:
        raise ValueError(f"only a compound has fields, and the dtype is {records}")
    for name in names:
        if name not in records.names:
            raise ValueError(f"there is no field named {name!r} among {records.names}")
    return np.dtype([(name, records[name]) for name in names])


def split_field_names(key: Any) -> tuple[list[str], Any]:
    """Returns the names of fields in an index such as `["x", "y", ::2]`, and the rest of it."""
    items = key if isinstance(key, tuple) else (key,)
    names = [item for item in items if isinstance(item, str)]
    return names, tuple(item for item in items if not isinstance(item, str))

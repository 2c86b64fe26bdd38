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
    if is_string_cast or (dtype.kind == "b" and stored().kind in "iuf"):
        return ReadForm(dtype, stored(), operator.methodcaller("astype", dtype))
    return plain_form(stored() if dtype.kind == "O" and stored().kind == "O" else dtype)


def text_form(stored: DType, encoding: str | None, errors: str, dtype: DType) -> ReadForm:
    text = check_string_dtype(stored)
    if text is None:
        raise TypeError(f"expected a dataset of strings, found {stored}")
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

"""HDF5's types that NumPy lacks. They are dtypes with h5py's metadata, so h5py's work here too."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .._typing import DType, Name
from .references import Reference, RegionReference

ref_dtype: DType = np.dtype(object, metadata={"ref": Reference})
"""The dtype of a dataset or an attribute whose elements are each a `Reference`."""

regionref_dtype: DType = np.dtype(object, metadata={"ref": RegionReference})
"""The dtype of a dataset or an attribute whose elements are each a `RegionReference`."""


@dataclass(init=False, unsafe_hash=True)
class Empty:
    """The value of a dataset or an attribute that has a type, but no shape and no element.

    `obj.attrs["name"] = Empty("f4")` stores one.

    Attributes:
        dtype: The NumPy dtype.
        shape: Always None.
        size: Always None.
    """

    dtype: DType
    shape = None
    size = None

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)


class StringInfo(NamedTuple):
    """What `check_string_dtype` tells of strings.

    Attributes:
        encoding: "utf-8" or "ascii".
        length: The length in bytes, or None for strings of any length.
    """

    encoding: str
    length: int | None


def string_dtype(encoding: str = "utf-8", length: int | None = None) -> DType:
    """Returns the dtype for HDF5's strings.

    Args:
        encoding: "utf-8" or "ascii".
        length: The length in bytes, not in characters. None allows any length.
    """
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        name = encoding
    if name not in ("utf-8", "ascii"):
        raise ValueError(f"expected the encoding 'utf-8' or 'ascii', found {encoding!r}")
    if length is None:
        return np.dtype(object, metadata={"vlen": str if name == "utf-8" else bytes})
    return np.dtype(f"S{length:d}", metadata={"h5py_encoding": name})


def vlen_dtype(basetype: DTypeLike) -> DType:
    """Returns the dtype whose elements are 1-D arrays of `basetype`, each of any length."""
    base = basetype if basetype is str or basetype is bytes else np.dtype(basetype)
    return np.dtype(object, metadata={"vlen": base})


def enum_dtype(values_dict: Mapping[Any, int], basetype: DTypeLike = np.uint8) -> DType:
    """Returns a dtype of integers that is stored as an enum. Its elements read as integers.

    Args:
        values_dict: The value of each name, such as `{"OFF": 0, "ON": 1}`.
        basetype: A dtype of integers.
    """
    base = np.dtype(basetype)
    if base.kind not in "iu":
        raise TypeError(f"an enum needs a base of integers, found {base}")
    return np.dtype(base.str, metadata={"enum": dict(values_dict)})


def opaque_dtype(np_dtype: DTypeLike) -> DType:
    """Returns a dtype that stores what HDF5 has no type for, such as datetime64, as tagged bytes.

    h5slab and h5py read it back as `np_dtype`, and other programs see only the bytes.
    """
    dtype = np.dtype(np_dtype)
    if dtype.hasobject or dtype.names or dtype.subdtype or dtype.itemsize == 0:
        raise TypeError(f"only a plain dtype of a fixed size can be opaque, found {dtype}")
    return np.dtype(dtype.str, metadata={"h5py_opaque": True})


def special_dtype(*, vlen: Any = None, enum: Any = None, ref: Any = None) -> DType:
    """Returns a special dtype in h5py's older way. Give exactly one argument.

    Args:
        vlen: What `vlen_dtype` takes, or `str` or `bytes` for strings of any length.
        enum: A pair of a dtype of integers and a mapping from names to values.
        ref: The class `Reference` or `RegionReference`.
    """
    if [vlen is None, enum is None, ref is None].count(False) != 1:
        raise TypeError("expected exactly one of vlen, enum and ref")
    if vlen is not None:
        return vlen_dtype(vlen)
    if enum is not None:
        base, values = enum
        return enum_dtype(values, base)
    if ref not in (Reference, RegionReference):
        raise ValueError(f"expected ref to be Reference or RegionReference, found {ref!r}")
    return ref_dtype if ref is Reference else regionref_dtype


def _metadata(dtype: DType, key: str) -> Any:
    return None if dtype.metadata is None else dtype.metadata.get(key)


def check_vlen_dtype(dt: DType) -> Any:
    """Returns the dtype of a list's items, `str` or `bytes` for a string of any length, or None."""
    base = _metadata(dt, "vlen")
    return base if base is None or base is str or base is bytes else np.dtype(base)


def check_string_dtype(dt: DType) -> StringInfo | None:
    """Returns the `encoding` and the `length` of a dtype of strings, or None for any other."""
    if dt.kind == "S":
        return StringInfo(_metadata(dt, "h5py_encoding") or "ascii", dt.itemsize)
    base = _metadata(dt, "vlen")
    if base is str or dt.kind == "T":
        return StringInfo("utf-8", None)
    return StringInfo("ascii", None) if base is bytes else None


def check_enum_dtype(dt: DType) -> dict[Name, int] | None:
    """Returns the value of each name of an enum, or None for any other dtype."""
    names: dict[Name, int] | None = _metadata(dt, "enum")
    return names


def check_opaque_dtype(dt: DType) -> bool:
    """Returns whether the dtype is one that `opaque_dtype` makes."""
    return bool(_metadata(dt, "h5py_opaque"))


def check_ref_dtype(dt: DType) -> type[Reference] | None:
    """Returns the class `Reference` or `RegionReference` for a dtype of references, or None."""
    kind = _metadata(dt, "ref")
    if kind is None:
        return None
    return RegionReference if kind.__name__ == "RegionReference" else Reference  # Or h5py's own.


def check_dtype(*, vlen: Any = None, enum: Any = None, ref: Any = None) -> Any:
    """Examines a special dtype in h5py's older way. Give exactly one argument.

    Args:
        vlen: A dtype for `check_vlen_dtype`.
        enum: A dtype for `check_enum_dtype`.
        ref: A dtype for `check_ref_dtype`.
    """
    if [vlen is None, enum is None, ref is None].count(False) != 1:
        raise TypeError("expected exactly one of vlen, enum and ref")
    if vlen is not None:
        return check_vlen_dtype(vlen)
    return check_ref_dtype(ref) if enum is None else check_enum_dtype(enum)


def complex_compat_dtype(complex_dtype: DTypeLike, names: tuple[str, str] = ("r", "i")) -> DType:
    """Returns the records of two floats as which complex numbers are stored.

    Args:
        complex_dtype: A dtype of complex numbers.
        names: Those of the real and the imaginary part. Only the default reads back as complex.
    """
    dtype = np.dtype(complex_dtype)
    if dtype.kind != "c":
        raise TypeError(f"expected a dtype of complex numbers, found {dtype}")
    real, imaginary = names
    part = f"{dtype.byteorder}f{dtype.itemsize // 2}"
    return np.dtype([(real, part), (imaginary, part)])


def check_complex_dtype(dt: DType, names: tuple[str, str] | None = ("r", "i")) -> DType | None:
    """Returns the complex dtype that is `dt`, or that its records stand for, or else None.

    Args:
        dt: Any dtype.
        names: Those that the two fields of such records must have. None allows any.
    """
    if dt.kind == "c":
        return dt
    if dt.names is None or len(dt.names) != 2 or (names is not None and dt.names != tuple(names)):
        return None
    part = dt[0]
    is_pair = part == dt[1] and part.kind == "f" and part.itemsize > 2
    return np.dtype(f"{part.byteorder}c{2 * part.itemsize}") if is_pair else None

"""Turns xarray's variables into those that netCDF can hold, by xarray's own CF conventions."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from xarray.backends import netcdf3
from xarray.backends.common import WritableCFDataStore
from xarray.coding import strings

from .._dtypes.special_dtypes import check_enum_dtype, string_dtype
from .._typing import Array, DType, Shape
from .filter_encoding import FILTER_KEYS
from .netcdf_attributes import storable_attributes
from .netcdf_layout import DEFAULT_FILL_VALUES
from .netcdf_names import netcdf_name
from .rounding import ROUNDING_KEYS, rounding_for

# xarray's coders take away the keys that they have used.
_STORAGE_KEYS = {
    *FILTER_KEYS,
    *ROUNDING_KEYS,
    "_FillValue",
    "chunksizes",
    "contiguous",
    "dtype",
    "endian",
    "original_shape",
    "preferred_chunks",
    "source",
}


class Model(Enum):
    """The types that a file may have."""

    CLASSIC = auto()
    ENHANCED = auto()
    WITH_COMPLEX = auto()


class EnumType(NamedTuple):
    name: str
    members: dict[Any, int]


@dataclass(frozen=True)
class EncodedVariable:
    dimensions: tuple[str, ...]
    values: Any  # A NumPy array or a Dask array.
    dtype: DType
    enum: EnumType | None
    fill_value: Any  # None unless the variable has the attribute "_FillValue".
    attributes: dict[str, Array]
    encoding: Mapping[str, Any]
    is_encoding_given: bool  # Otherwise it may be left from a file that the values have outgrown.

    @property
    def shape(self) -> Shape:
        return tuple(self.values.shape)


@contextlib.contextmanager
def naming_variable(name: object) -> Iterator[None]:
    """Adds the variable's name to an exception from the block."""
    try:
        yield
    except Exception as error:
        error.add_note(f"It was raised for the variable {name!r}.")
        raise


def encode_variables(
    dataset: xr.Dataset, encodings: Mapping[Any, Any], model: Model
) -> tuple[dict[Any, EncodedVariable], dict[Any, Any]]:
    """Returns the variables, and the dataset's attributes with those that the conventions add."""
    plain, attributes = xr.conventions.encode_dataset_coordinates(dataset)
    for name, encoding in encodings.items():
        if name not in plain:
            raise KeyError(f"there is an encoding for {name!r}, but no such variable")
        plain[name].encoding = encoding
    enums = {name: _enum_of(name, it) for name, it in plain.items()}  # Dask would lose them.
    coded, attributes = WritableCFDataStore().encode(plain, attributes)
    variables = {}
    for name in coded:
        with naming_variable(name):
            variable = _within(model, coded[name], name)
            if model is Model.CLASSIC and enums[name] is not None:
                raise ValueError("NETCDF4_CLASSIC has no enums")
            _check_encoding(variable.encoding, is_given=name in encodings)
            variables[name] = _encoded(variable, enums[name], is_given=name in encodings)
    if model is Model.CLASSIC:
        attributes = _as_characters(netcdf3.encode_nc3_attrs(attributes))
    return variables, attributes


def _within(model: Model, variable: xr.Variable, name: Any) -> Any:
    """Gives text and numbers a form that the model has."""
    if variable.dtype.kind == "c" and model is not Model.WITH_COMPLEX:
        raise ValueError("complex numbers need auto_complex=True, and the format NETCDF4")
    if model is Model.CLASSIC:
        if variable.encoding.get("dtype") is str:
            del variable.encoding["dtype"]
        if isinstance(digit := variable.encoding.get("least_significant_digit"), int | np.integer):
            variable.encoding["least_significant_digit"] = np.int32(digit)  # It is stored too.
        variable = netcdf3.encode_nc3_variable(variable, name)
        variable.attrs = _as_characters(variable.attrs)
        return variable
    variable = strings.EncodedStringCoder().encode(variable, name)
    return strings.CharacterArrayCoder().encode(variable, name)


def _as_characters(attributes: Mapping[Any, Any]) -> dict[Any, Any]:
    """Turns lists of text into the characters that the classic model has in place of strings."""
    converted = dict(attributes)
    for name, value in attributes.items():
        array = np.asarray(value)
        if array.dtype.kind in "SU" and array.size > 1:
            raise ValueError(
                f"NETCDF4_CLASSIC has no lists of text, such as the attribute {name!r}"
            )
        if array.dtype.kind == "U":
            converted[name] = np.char.encode(array)
    return converted


def _enum_of(name: object, variable: xr.Variable) -> EnumType | None:
    dtype = variable.encoding.get("dtype", variable.dtype)
    if not isinstance(dtype, np.dtype) or not (members := check_enum_dtype(dtype)):
        return None
    metadata: Mapping[str, Any] = dtype.metadata or {}
    return EnumType(netcdf_name(metadata.get("enum_name", f"{name}_enum")), members)


def _check_encoding(encoding: Mapping[str, Any], *, is_given: bool) -> None:
    if is_given and (unknown := sorted(encoding.keys() - _STORAGE_KEYS)):
        raise ValueError(f"h5slab knows no encoding {unknown}")
    if encoding.get("endian", "native") != "native":
        raise ValueError(f"expected the endian 'native', found {encoding['endian']!r}")


def _encoded(variable: xr.Variable, enum: EnumType | None, *, is_given: bool) -> EncodedVariable:
    dtype = _stored_dtype(variable)
    attributes = dict(variable.attrs)
    fill_value = _fill_value_as(dtype, attributes.pop("_FillValue", None))
    values = variable.data if hasattr(variable.data, "__dask_graph__") else variable.to_numpy()
    unwritten = DEFAULT_FILL_VALUES.get(dtype.str[1:]) if fill_value is None else fill_value
    rounding = rounding_for(variable.encoding, dtype)
    if rounding.steps:
        marks = [unwritten, *np.ravel(attributes.get("missing_value", ()))]
        values = _for_each_block(values, functools.partial(rounding.apply, marks))
    if dtype.hasobject:
        values = _for_each_block(values, _checked_text)
    if enum is not None:
        values = _for_each_block(values, functools.partial(_checked_members, enum, unwritten))
    return EncodedVariable(
        dimensions=tuple(map(netcdf_name, variable.dims)),
        values=values,
        dtype=dtype,
        enum=enum,
        fill_value=fill_value,
        attributes=storable_attributes(rounding.attributes | attributes),
        encoding=variable.encoding,
        is_encoding_given=is_given,
    )


def _stored_dtype(variable: xr.Variable) -> DType:
    dtype: DType = variable.dtype
    if variable.encoding.get("dtype") is str or strings.is_unicode_dtype(dtype):
        return string_dtype()
    if dtype.kind not in "iufcS" or dtype.char in "egG":
        raise TypeError(f"netCDF has no type for {dtype}")
    native: DType = np.dtype(dtype.str[1:])
    return native


def _fill_value_as(dtype: DType, value: Any) -> Any:
    if value is None:
        return None
    with np.errstate(invalid="ignore"):
        converted = np.asarray(value).astype(dtype)
    if converted.size != 1 or (dtype.kind in "iu" and converted != value):
        raise ValueError(f"the _FillValue {value!r} is not one value of {dtype}")
    return converted.flat[0]


def _for_each_block(values: Any, function: Callable[[Array], Array]) -> Any:
    if isinstance(values, np.ndarray):
        return function(values)
    return values.map_blocks(function, meta=np.empty((0,) * values.ndim, values.dtype))


def _checked_text(values: Array) -> Array:
    """Raises UnicodeEncodeError for a surrogate, since netCDF's strings are UTF-8."""
    for text in values.flat:
        if isinstance(text, str) and not text.isascii():
            text.encode()
    return values


def _checked_members(enum: EnumType, unwritten: Any, values: Array) -> Array:
    is_known = np.isin(values, np.array([*enum.members.values(), unwritten], values.dtype))
    if not is_known.all():
        raise ValueError(f"{values[~is_known][0]} is no member of the enum {enum.name!r}")
    return values

"""Adds groups, dimensions, types and variables to a file, as the netCDF library would store them.

That library appends only to a file whose links and attributes keep their order of creation.
netcdf_layout.py describes how dimensions are stored.
"""

import itertools
import operator
import posixpath
import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._base.names import encode_name
from .._core import Type, version
from .._dtypes.special_dtypes import check_enum_dtype
from .._dtypes.type_mapping import dtype_of, type_of
from .._objects.dataset import Dataset
from .._objects.file import File
from .._objects.group import Group
from .._typing import DType
from .encoded_groups import EncodedGroup
from .encoded_variables import EncodedVariable, Model, naming_variable
from .netcdf_attributes import write_attributes
from .netcdf_layout import DEFAULT_FILL_VALUES, Dimension, Layout, Scope, Variable
from .netcdf_names import NOT_A_COORDINATE
from .netcdf_scales import attach_scales, create_placeholder, make_coordinate, remove_placeholder
from .storage_choice import storage_for

_CLASSIC_MARK = "_nc3_strict"
_COMPLEX_NAMES = {8: "_PFNC_FLOAT_COMPLEX_TYPE", 16: "_PFNC_DOUBLE_COMPLEX_TYPE"}
_DECODING_ATTRIBUTES = ("scale_factor", "add_offset", "_Unsigned", "missing_value", "dtype")


class Target(NamedTuple):
    """A dataset that awaits its values."""

    dataset: Dataset
    values: Any
    is_new: bool


class Definition:
    """Keeps the file's layout up to date while it adds to it."""

    def __init__(self, file: File, model: Model, *, is_new: bool) -> None:
        self._is_classic = model is Model.CLASSIC
        if is_new:
            write_attributes(file, {"_NCProperties": np.array(f"version=2,h5slab={version}")})
            if self._is_classic:
                file.attrs[_CLASSIC_MARK] = np.int32(1)
        elif _CLASSIC_MARK in file.attrs and not self._is_classic:
            raise ValueError(f"to append to {file.filename!r}, give its format='NETCDF4_CLASSIC'")
        self._root = Layout(file).root
        last_number = -1
        for dimension in (it for scope in self._root.subtree() for it in scope.dimensions):
            if dimension.scale is not None:
                last_number = max(last_number, dimension.number)
                if "_Netcdf4Dimid" not in dimension.scale.attrs:  # New ones would renumber it.
                    dimension.scale.attrs["_Netcdf4Dimid"] = np.int32(dimension.number)
        self._numbers = itertools.count(last_number + 1)

    def add(self, group: EncodedGroup) -> list[Target]:
        """Adds all of the group but its values. Variables that exist keep their storage."""
        lineage = self._lineage_of(group.path)
        scope = lineage[0]
        write_attributes(scope.group, group.attributes)
        dimensions = {
            name: self._dimension(lineage, name, length, name in group.unlimited)
            for name, length in group.lengths.items()
        }
        if self._is_classic and (group.path or len(scope.unlimited_names) > 1):
            raise ValueError("NETCDF4_CLASSIC has no groups, and only one unlimited dimension")
        old = {it.name: it for it in scope.variables}
        targets, added = [], []
        for name, source in group.variables.items():
            with naming_variable(name):
                if (variable := old.get(name)) is not None:
                    _prepare_to_overwrite(variable, source)
                else:
                    variable = _create_variable(lineage, name, source, dimensions)
                    added.append(variable)
                write_attributes(variable.dataset, source.attributes)
            targets.append(Target(variable.dataset, source.values, name not in old))
        for dimension in dimensions.values():
            if dimension.scale is None:
                create_placeholder(scope.group, dimension)
        attach_scales(added)
        scope.variables += added
        return targets

    def _lineage_of(self, path: tuple[str, ...]) -> list[Scope]:
        """Returns the group, which it creates if need be, and then those above it."""
        lineage = [self._root]
        for name in path:
            parent, wanted = lineage[0], posixpath.join(lineage[0].path, name)
            child = next((it for it in parent.children if it.path == wanted), None)
            if child is None:
                child = Scope(wanted, parent.group.create_group(name, track_order=True))
                parent.children.append(child)
            lineage.insert(0, child)
        return lineage

    def _dimension(
        self, lineage: list[Scope], name: str, length: int, is_unlimited: bool
    ) -> Dimension:
        """Finds the dimension, or shares an outer group's, or adds one that has no scale yet."""
        scope = lineage[0]
        visible = (it for each in lineage for it in each.dimensions if it.name == name)
        if (found := next(visible, None)) is not None:
            if found in scope.dimensions or any(scope.users_of(found)):
                if found.is_phony:
                    raise ValueError(
                        f"{name!r} is a phony dimension, which the file does not store"
                    )
                if found.length != length:
                    raise ValueError(
                        f"the file's {name!r} has {found.length} items, found {length}"
                    )
                return found
            is_alike = found.length == length and (found.is_unlimited or not is_unlimited)
            if is_alike and not found.is_phony:
                return found
        if any(it.name == name for it in scope.variables) and name in scope.group:
            scope.group.move(name, NOT_A_COORDINATE + name)
        is_unlimited = is_unlimited or length == 0  # netCDF has no other empty dimensions.
        dimension = Dimension(name, next(self._numbers), is_unlimited, length, length)
        scope.dimensions.append(dimension)
        return dimension


def _create_variable(
    lineage: list[Scope], name: str, source: EncodedVariable, by_name: dict[str, Dimension]
) -> Variable:
    scope, dimensions = lineage[0], [by_name[it] for it in source.dimensions]
    namesake = next((it for it in scope.dimensions if it.name == name and not it.is_phony), None)
    is_coordinate = dimensions[:1] == [namesake]
    link = name if is_coordinate or namesake is None else NOT_A_COORDINATE + name
    if is_coordinate:
        remove_placeholder(scope, dimensions[0])
    dataset = _create_dataset(scope.group, link, source, _type_for(lineage, source), dimensions)
    variable = Variable(name, posixpath.join(scope.path, link), dataset, dimensions=dimensions)
    if dimensions:
        dataset.attrs["_Netcdf4Coordinates"] = np.array([it.number for it in dimensions], np.int32)
    if is_coordinate:
        make_coordinate(scope, variable)
    return variable


def _create_dataset(
    group: Group, link: str, source: EncodedVariable, type_: Type, dimensions: list[Dimension]
) -> Dataset:
    def create(variable: EncodedVariable) -> Dataset:
        storage = storage_for(variable, [it.is_unlimited for it in dimensions])
        if storage:
            storage["maxshape"] = [None if it.is_unlimited else it.length for it in dimensions]
        fill = _unwritten_value(source)
        return group.create_dataset(
            link, source.shape, type_, fillvalue=fill, track_order=True, **storage
        )

    try:
        dataset = create(source)
    except ValueError as error:
        if source.is_encoding_given or getattr(error, "status", None) != "bad argument":
            raise
        # The values may be a slice that is too small for their old file's filter.
        dataset = create(replace(source, encoding={}))
        warnings.warn(f"{link!r} is stored without its old file's filters: {error}", stacklevel=1)
    if source.fill_value is not None and source.dtype.kind == "S":
        write_attributes(dataset, {"_FillValue": np.array(source.fill_value)})
    elif source.fill_value is not None:
        dataset.attrs.create("_FillValue", np.array([source.fill_value], source.dtype), dtype=type_)
    return dataset


def _unwritten_value(source: EncodedVariable) -> Any:
    if source.dtype.hasobject:
        return source.fill_value
    default = DEFAULT_FILL_VALUES.get(source.dtype.str[1:], np.zeros((), source.dtype))
    return np.array(default if source.fill_value is None else source.fill_value, source.dtype)


def _type_for(lineage: list[Scope], source: EncodedVariable) -> Type:
    dtype = source.dtype
    if source.enum is not None:
        name, members = source.enum
        pairs = [(encode_name(it), np.array(members[it], dtype).tobytes()) for it in members]
        return _named_type(lineage, name, Type.enum(type_of(dtype), pairs))
    if dtype.kind == "c":
        return _named_type(lineage, _COMPLEX_NAMES[dtype.itemsize], type_of(dtype))
    return Type.terminated_string(1) if dtype.kind == "S" else type_of(dtype)


def _named_type(lineage: list[Scope], name: str, type_: Type) -> Type:
    """Returns the type as a group stores it under the name, which netCDF needs to know it."""
    scope, wanted = lineage[0], dtype_of(type_)
    for found in (it.types[name] for it in lineage if name in it.types):
        if found.dtype == wanted and check_enum_dtype(found.dtype) == check_enum_dtype(wanted):
            return found._stored_type()
    if name in scope.group:
        raise ValueError(f"{scope.path!r} has something else under the type's name {name!r}")
    scope.group._object.commit_type(encode_name(name), type_)
    scope.types[name] = scope.group[name]
    return scope.types[name]._stored_type()


def _prepare_to_overwrite(old: Variable, source: EncodedVariable) -> None:
    """Raises unless the new values will read back from the old variable as they are meant."""
    dataset, sizes = old.dataset, [(it.name, it.length) for it in old.dimensions]
    if sizes != (wanted := list(zip(source.dimensions, source.shape, strict=True))):
        raise ValueError(f"the file's variable has the dimensions {sizes}, not {wanted}")
    members = source.enum.members if source.enum else None
    fits = _can_hold(dataset.dtype, source.dtype) or _holds_exactly(dataset.dtype, source)
    if not fits or check_enum_dtype(dataset.dtype) != members:
        raise ValueError(
            f"the file's variable is {dataset._stored.type}, which cannot hold these values of"
            f" {source.dtype}; give them its dtype in their encoding"
        )
    differing = [
        it for it in _DECODING_ATTRIBUTES if it in dataset.attrs.keys() - source.attributes
    ]
    if _marks_in(source.fill_value) != _marks_in(dataset.attrs.get("_FillValue")):
        differing.append("_FillValue")
    if " since " in str(dataset.attrs.get("units")) and "units" not in source.attributes:
        differing.append("units")
    if differing:
        raise ValueError(f"the file's variable has another {differing[0]}; put it in the encoding")
    if any(map(operator.lt, dataset.shape, source.shape)):
        dataset.resize(tuple(map(max, dataset.shape, source.shape)))


def _marks_in(fill_value: Any) -> list[Any]:
    """Returns the values that would be read as missing. A NaN is so in any case."""
    values = [] if fill_value is None else np.ravel(fill_value).tolist()
    return [it for it in values if not (isinstance(it, float | complex) and np.isnan(it))]


def _can_hold(stored: DType, given: DType) -> bool:
    if stored.kind == given.kind:
        return stored.itemsize >= given.itemsize
    are_numbers = {stored.kind, given.kind} <= set("iuf")
    return are_numbers and stored.itemsize > given.itemsize and np.can_cast(given, stored)


def _holds_exactly(stored: DType, source: EncodedVariable) -> bool:
    """Looks at numbers that are in memory. NaT and "_Unsigned" mean the same in no other type."""
    values = source.values
    if "_Unsigned" in source.attributes:
        return False
    if not isinstance(values, np.ndarray) or not {stored.kind, values.dtype.kind} <= set("iuf"):
        return False
    with np.errstate(all="ignore"):
        converted = values.astype(stored)
        forms = (converted, converted.astype(values.dtype))
    is_kept = all(np.array_equal(it, values, equal_nan=True) for it in forms)
    return is_kept and not (values.dtype.kind == "i" and np.any(values == np.iinfo("i8").min))

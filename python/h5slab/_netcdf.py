"""netCDF-4's view of an HDF5 file: groups of variables over named dimensions.

A dimension is stored as a dimension scale, to which variables refer. An axis without one gets a
phony dimension, under the name that the netCDF library would give it.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._dataset import Dataset
from ._group import Group
from ._names import encode_name, name_as_text
from ._node import Node
from ._special_dtypes import Empty, check_string_dtype
from ._typing import Name, Shape

_NOT_A_VARIABLE = "This is a netCDF dimension but not a netCDF variable"
_NOT_A_COORDINATE = "_nc4_non_coord_"
_BOOKKEEPING = {
    "CLASS",
    "DIMENSION_LIST",
    "NAME",
    "REFERENCE_LIST",
    "_IsNetcdf4",
    "_NCProperties",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_SuperblockVersion",
    "_nc3_strict",
}
_DEFAULT_FILL_VALUES = {
    "i1": 1 - 2**7,
    "i2": 1 - 2**15,
    "i4": 1 - 2**31,
    "i8": 2 - 2**63,
    "u1": 2**8 - 1,
    "u2": 2**16 - 1,
    "u4": 2**32 - 1,
    "u8": 2**64 - 2,
    "f4": 15.0 * 2**119,
    "f8": 15.0 * 2**119,
}


@dataclass(eq=False)
class Dimension:
    name: str
    length: int  # If it is unlimited, that of the longest variable.
    is_unlimited: bool


@dataclass
class Variable:
    name: str
    path: str
    dataset: Dataset
    dimensions: list[Dimension] = field(default_factory=list)

    @property
    def shape(self) -> Shape:
        """Along an unlimited dimension, the dataset may be shorter than this."""
        pairs = zip(self.dimensions, self.dataset.shape, strict=True)
        return tuple(
            dimension.length if dimension.is_unlimited else own for dimension, own in pairs
        )


@dataclass
class Scope:
    """A group."""

    path: str
    group: Group
    dimensions: list[Dimension] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    children: list["Scope"] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # Datasets that cannot be variables.

    def subtree(self) -> Iterator["Scope"]:
        yield self
        for child in self.children:
            yield from child.subtree()


class Layout:
    """It takes in the whole file, since any group can lengthen a dimension or use up a name."""

    def __init__(self, root: Group) -> None:
        self._by_scale: dict[Node, Dimension] = {}
        self._by_number: dict[int, Dimension] = {}
        self._next_number = 0
        self.root = self._read("/", root, [])
        self._resolve(self.root)

    def _read(self, path: str, group: Group, ancestors: list[Group]) -> Scope:
        scope = Scope(path, group)
        members = {name_as_text(name): member for name, member in group.items()}
        for name, member in members.items():
            if isinstance(member, Dataset) and _can_be_variable(member):
                self._add_dataset(scope, name, member)
            elif isinstance(member, Dataset):
                scope.left_out.append(_join(path, name))
        lineage = [*ancestors, group]
        for name, member in members.items():
            if isinstance(member, Group) and member not in lineage:
                scope.children.append(self._read(_join(path, name), member, lineage))
        return scope

    def _add_dataset(self, scope: Scope, name: str, dataset: Dataset) -> None:
        if dataset.ndim > 0 and _text_attribute(dataset, "CLASS") == "DIMENSION_SCALE":
            number = dataset.attrs.get("_Netcdf4Dimid", self._next_number)
            dimension = self._add_dimension(scope, name, dataset, 0, int(np.ravel(number)[0]))
            self._by_scale[dataset] = dimension
            if _text_attribute(dataset, "NAME").startswith(_NOT_A_VARIABLE):
                return
        own_name = name.removeprefix(_NOT_A_COORDINATE)
        scope.variables.append(Variable(own_name, _join(scope.path, name), dataset))

    def _add_dimension(
        self, scope: Scope, name: str, dataset: Dataset, axis: int, number: int
    ) -> Dimension:
        dimension = Dimension(name, dataset.shape[axis], _is_unlimited(dataset, axis))
        scope.dimensions.append(dimension)
        self._by_number[number] = dimension
        self._next_number = max(self._next_number, number + 1)
        return dimension

    def _resolve(self, scope: Scope) -> None:
        for child in scope.children:
            self._resolve(child)
        for variable in scope.variables:
            dataset = variable.dataset
            for axis, declared in enumerate(self._declared_dimensions(dataset)):
                dimension = declared or self._phony_dimension(scope, variable, axis)
                variable.dimensions.append(dimension)
                if dimension.is_unlimited:
                    dimension.length = max(dimension.length, dataset.shape[axis])

    def _declared_dimensions(self, dataset: Dataset) -> list[Dimension | None]:
        rank, attrs = dataset.ndim, dataset.attrs
        if dataset in self._by_scale:  # A scale cannot have scales, so it lists their numbers.
            numbers = np.ravel(attrs.get("_Netcdf4Coordinates", ()))[1:]
            found = [self._by_scale[dataset], *map(self._by_number.get, numbers.tolist())]
        else:
            found = [self._scale_among(dataset, it) for it in attrs.get("DIMENSION_LIST", ())]
        return found[:rank] + [None] * (rank - len(found))

    def _scale_among(self, dataset: Dataset, references: Any) -> Dimension | None:
        try:
            return self._by_scale.get(dataset.file[references[-1]])
        except (LookupError, TypeError, ValueError, OSError):
            return None  # The axis has no scale, or that was deleted.

    def _phony_dimension(self, scope: Scope, variable: Variable, axis: int) -> Dimension:
        """Axes of a group that are alike share one, except within a variable."""
        wanted = variable.dataset.shape[axis], _is_unlimited(variable.dataset, axis)
        for dimension in scope.dimensions:
            is_alike = (dimension.length, dimension.is_unlimited) == wanted
            if is_alike and dimension not in variable.dimensions:
                return dimension
        number = self._next_number
        return self._add_dimension(scope, f"phony_dim_{number}", variable.dataset, axis, number)


def attributes_of(node: Node) -> dict[str, Any]:
    """As netCDF4-python gives them: text is str, and a single value is no array."""
    attributes = {}
    for name in node.attrs:
        try:
            if name not in _BOOKKEEPING:
                attributes[name_as_text(name)] = _attribute_value(name, node.attrs[name])
        except (TypeError, ValueError) as error:
            warnings.warn(f"{node.name!r} is without its attribute {name!r}: {error}", stacklevel=1)
    return attributes


def holds_text(dataset: Dataset) -> bool:
    """Strings of one byte are netCDF's characters, and stay bytes."""
    text = check_string_dtype(dataset.dtype)
    return text is not None and text.length != 1


def padding_of(dataset: Dataset) -> Any:
    """What follows the end of a variable that is shorter than its dimension."""
    dtype = dataset.dtype
    if dataset._source.handle.has_fill_value() or dtype.metadata:
        return dataset.fillvalue
    return _DEFAULT_FILL_VALUES.get(dtype.str[1:], dataset.fillvalue)


def _can_be_variable(dataset: Dataset) -> bool:
    try:
        return dataset.shape is not None and dataset.dtype.subdtype is None
    except (TypeError, ValueError):  # NumPy has no such dtype.
        return False


def _join(path: str, name: str) -> str:
    return f"{path.rstrip('/')}/{name}"


def _is_unlimited(dataset: Dataset, axis: int) -> bool:
    return (dataset.maxshape or ())[axis] is None


def _text_attribute(dataset: Dataset, name: str) -> str:
    value = dataset.attrs.get(name)
    return name_as_text(value) if isinstance(value, str | bytes) else ""


def _attribute_value(name: Name, value: Any) -> Any:
    if isinstance(value, Empty):
        return "" if value.dtype.kind == "S" else np.empty(0, value.dtype)
    array = np.ravel(np.array(value, object) if isinstance(value, str) else value)
    if name == "_FillValue" and array.dtype == "S1":
        return array[0]
    if array.dtype.kind == "S" or (array.size > 0 and isinstance(array[0], str)):
        texts = [encode_name(it).decode(errors="replace").replace("\0", "") for it in array]
        return texts[0] if len(texts) == 1 else texts
    array = array.astype(array.dtype.newbyteorder("="))
    return array[0] if array.size == 1 else array.reshape(np.shape(value))

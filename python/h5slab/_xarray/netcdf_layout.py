"""netCDF-4's view of an HDF5 file: groups of variables over named dimensions.

A dimension is stored as a dimension scale, and has a number. A variable lists the numbers of its
dimensions, or else refers to their scales, or else gets phony dimensions. The rules are those of
the netCDF library. Where that fails on a file, an axis gets the nearest thing, or a phony one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._base.names import name_as_text
from .._core import TypeClass
from .._dtypes.special_dtypes import check_enum_dtype, check_ref_dtype, check_string_dtype
from .._objects.dataset import Dataset
from .._objects.group import Group
from .._objects.node import Datatype, HLObject
from .._typing import Shape
from .netcdf_names import NOT_A_COORDINATE

NOT_A_VARIABLE = b"This is a netCDF dimension but not a netCDF variable"
_NO_FAULTS_OF_THE_FILE = ("I/O error", "access denied", "forbidden", "stale")
DEFAULT_FILL_VALUES = {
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
    number: int
    is_unlimited: bool
    first_length: int  # An axis must match this to have it as its phony dimension.
    length: int  # An unlimited dimension is as long as its longest variable.
    is_phony: bool = False
    scale: Dataset | None = None


@dataclass
class Variable:
    name: str
    path: str
    dataset: Dataset
    own_number: int | None = None  # It is the scale of the dimension with this number.
    dimensions: list[Dimension] = field(default_factory=list)

    @property
    def shape(self) -> Shape:
        """The lengths of its dimensions.

        The dataset may be shorter along an unlimited dimension, and longer along a fixed one.
        """
        pairs = zip(self.dimensions, self.dataset.shape, strict=True)
        return tuple(it.length if it.is_unlimited else min(it.length, own) for it, own in pairs)


@dataclass
class Scope:
    """A group as netCDF sees it. Its dimensions are visible in the groups below it too."""

    path: str
    group: Group
    dimensions: list[Dimension] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    types: dict[str, Datatype] = field(default_factory=dict)
    children: list["Scope"] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # Datasets that cannot be variables.

    # Links and copies make both ambiguous. Then a scale means its first dimension, and a number
    # its last.
    number_of_scale: dict[HLObject, int] = field(default_factory=dict)
    by_number: dict[int, Dimension] = field(default_factory=dict)

    @property
    def unlimited_names(self) -> set[str]:
        return {self.by_number.get(it.number, it).name for it in self.dimensions if it.is_unlimited}

    def subtree(self) -> Iterator["Scope"]:
        yield self
        for child in self.children:
            yield from child.subtree()

    def users_of(self, dimension: Dimension) -> Iterator[Variable]:
        """Yields the variables in and below this group that have the dimension."""
        return (
            it for each in self.subtree() for it in each.variables if dimension in it.dimensions
        )


class Layout:
    """The scopes of a whole file, since any group can lengthen a dimension or use up a name."""

    def __init__(self, root: Group) -> None:
        self._anywhere = Scope("", root)  # The last resort, for a scale in a group to the side.
        self._next_number = 0
        self._unknown_to_netcdf: list[tuple[Variable, list[Scope]]] = []
        root._prefetch(descends=True)
        self.root = self._read("/", root, [])
        self._resolve([self.root, self._anywhere])
        for variable, lineage in self._unknown_to_netcdf:  # So they shift no other's phony names.
            self._give_dimensions(variable, lineage)

    def name_of_enum(self, dataset: Dataset) -> str | None:
        """Returns the first name under which the file has an enum that equals the dataset's."""
        members = check_enum_dtype(dataset.dtype)
        for scope in self.root.subtree():
            for name, named in scope.types.items():
                if named._stored_type().type_class != TypeClass.ENUM:
                    continue
                if named.dtype == dataset.dtype and check_enum_dtype(named.dtype) == members:
                    return name
        return None

    def _read(self, path: str, group: Group, ancestors: list[Group]) -> Scope:
        scope = Scope(path, group)
        members = {name_as_text(name): member for name, member in group.items()}
        for name, member in members.items():
            if isinstance(member, Dataset):
                self._add_dataset(scope, name, member)
            elif isinstance(member, Datatype):
                scope.types[name] = member
        lineage = [*ancestors, group]
        for name, member in members.items():
            if isinstance(member, Group) and member not in lineage:
                scope.children.append(self._read(_join(path, name), member, lineage))
        return scope

    def _add_dataset(self, scope: Scope, name: str, dataset: Dataset) -> None:
        path, number = _join(scope.path, name), None
        if dataset.ndim > 0 and _fixed_text(dataset, "CLASS") == b"DIMENSION_SCALE":
            number = next((it for it in _numbers(dataset, "_Netcdf4Dimid") if it >= 0), None)
            dimension = self._add_dimension(scope, name, dataset, 0, number)
            number, dimension.scale = dimension.number, dataset
            for each in (scope, self._anywhere):
                each.number_of_scale.setdefault(dataset, number)
                each.by_number[number] = dimension
            if _fixed_text(dataset, "NAME").startswith(NOT_A_VARIABLE):
                if dimension.is_unlimited:
                    dimension.first_length = _longest_so_far(scope, number)
                return
        if _can_be_variable(dataset):
            own_name = name.removeprefix(NOT_A_COORDINATE) or name
            scope.variables.append(Variable(own_name, path, dataset, number))
        else:
            scope.left_out.append(path)

    def _add_dimension(
        self, scope: Scope, name: str, dataset: Dataset, axis: int, number: int | None
    ) -> Dimension:
        number = self._next_number if number is None else number
        self._next_number = max(self._next_number, number + 1)
        length = dataset.shape[axis]
        is_unlimited = length == 0 or _is_unlimited(dataset, axis)
        dimension = Dimension(name, number, is_unlimited, length, 0 if is_unlimited else length)
        scope.dimensions.append(dimension)
        return dimension

    def _resolve(self, lineage: list[Scope]) -> None:
        """Gives dimensions to the variables in and below the group `lineage[0]`.

        The dimensions are looked for in the scopes of `lineage`, in that order.
        """
        for child in lineage[0].children:
            self._resolve([child, *lineage])
        for variable in lineage[0].variables:
            if check_ref_dtype(variable.dataset.dtype) is None:
                self._give_dimensions(variable, lineage)
            else:
                self._unknown_to_netcdf.append((variable, lineage))

    def _give_dimensions(self, variable: Variable, lineage: list[Scope]) -> None:
        numbers = _declared_numbers(variable, lineage)
        for axis, length in enumerate(variable.dataset.shape):
            number = numbers[axis] if axis < len(numbers) else None
            found = (it.by_number[number] for it in lineage if number in it.by_number)
            dimension = next(found, None) or self._phony_dimension(lineage[0], variable, axis)
            variable.dimensions.append(dimension)
            if dimension.is_unlimited:
                dimension.length = max(dimension.length, length)

    def _phony_dimension(self, scope: Scope, variable: Variable, axis: int) -> Dimension:
        """Finds or adds a dimension. Like axes of a group share one, except within a variable."""
        wanted = variable.dataset.shape[axis], _is_unlimited(variable.dataset, axis)
        for dimension in scope.dimensions:
            is_alike = (dimension.first_length, dimension.is_unlimited) == wanted
            if is_alike and all(it.number != dimension.number for it in variable.dimensions):
                return scope.by_number.get(dimension.number, dimension)
        name = f"phony_dim_{self._next_number}"
        dimension = self._add_dimension(scope, name, variable.dataset, axis, None)
        dimension.is_phony = True
        return dimension


def _declared_numbers(variable: Variable, lineage: list[Scope]) -> list[int | None]:
    """Returns the file's dimension numbers for the variable's first axes, or for all."""
    dataset, own = variable.dataset, variable.own_number
    if dataset.ndim == 0:
        return []
    if own is not None and dataset.ndim == 1:
        return [own]
    if len(listed := _numbers(dataset, "_Netcdf4Coordinates")) == dataset.ndim:
        return [*listed]
    if own is not None:
        return [own]
    attached = dataset.attrs.get("DIMENSION_LIST", ())
    if np.ndim(attached) != 1 or len(attached) == 0 or np.size(attached[0]) == 0:
        return []  # Without a scale on the first axis, the others do not count.
    return [_number_of_last(dataset, scales, lineage) for scales in attached]


def _number_of_last(dataset: Dataset, scales: Any, lineage: list[Scope]) -> int | None:
    """Returns the dimension number of the last of an axis's scales, if it has one."""
    try:
        scale = dataset.file[scales[-1]]
    except (LookupError, TypeError, ValueError, OSError) as error:
        if getattr(error, "status", None) in _NO_FAULTS_OF_THE_FILE:
            raise
        return None  # The axis has no scale, or that was deleted.
    return next((it.number_of_scale[scale] for it in lineage if scale in it.number_of_scale), None)


def _longest_so_far(scope: Scope, number: int) -> int:
    """Returns the greatest length along that dimension among the variables added so far."""
    lengths = [0]
    for variable in scope.variables:
        listed = _numbers(variable.dataset, "_Netcdf4Coordinates")
        pairs = zip(listed, variable.dataset.shape, strict=False)
        lengths += [length for each, length in pairs if each == number]
    return max(lengths)


def holds_text(dataset: Dataset) -> bool:
    """Returns whether the elements become str. Strings of one byte are netCDF's characters."""
    text = check_string_dtype(dataset.dtype)
    return text is not None and text.length != 1


def padding_of(dataset: Dataset) -> Any:
    """Returns the value that follows the end of a variable that is shorter than its dimension."""
    dtype = dataset.dtype
    if dataset._stored.handle.has_fill_value() or dtype.metadata:
        return dataset.fillvalue
    return DEFAULT_FILL_VALUES.get(dtype.str[1:], dataset.fillvalue)


def _can_be_variable(dataset: Dataset) -> bool:
    try:
        return dataset.shape is not None and dataset.dtype.subdtype is None
    except (TypeError, ValueError):  # NumPy has no such dtype.
        return False


def _join(path: str, name: str) -> str:
    return f"{path.rstrip('/')}/{name}"


def _is_unlimited(dataset: Dataset, axis: int) -> bool:
    return (dataset.maxshape or ())[axis] is None


def _fixed_text(dataset: Dataset, name: str) -> bytes:
    """Returns an attribute of fixed length, or b"". libhdf5 takes no other for a scale's name."""
    value = dataset.attrs.get(name)
    return value if isinstance(value, bytes) else b""


def _numbers(dataset: Dataset, name: str) -> list[int]:
    values = np.ravel(dataset.attrs.get(name, ()))
    return list(values.tolist()) if values.dtype.kind in "iu" else []

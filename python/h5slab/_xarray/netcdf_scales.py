"""Stores dimensions as dimension scales, and attaches them to their variables."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._dtypes.special_dtypes import ref_dtype, vlen_dtype
from .._dtypes.value_columns import object_array
from .._objects.dataset import Dataset
from .._objects.dimensions import _STORED_USER, _read_users, _write_users
from .._objects.group import Group
from .netcdf_layout import NOT_A_VARIABLE, Dimension, Scope, Variable


def create_placeholder(group: Group, dimension: Dimension) -> None:
    """Creates the scale of a dimension that has no variable. Its elements are never written."""
    growth: dict[str, Any] = {"chunks": (1,), "maxshape": (None,)} if dimension.is_unlimited else {}
    scale = group.create_dataset(
        dimension.name, dimension.length, ">f4", track_order=True, **growth
    )
    _become_scale(dimension, scale, b"%s.%10d" % (NOT_A_VARIABLE, dimension.length))


def remove_placeholder(scope: Scope, dimension: Dimension) -> None:
    """Makes room for the dimension's variable."""
    if (scale := dimension.scale) is not None:
        for user in scope.users_of(dimension):
            for axis in user.dataset.dims:
                if scale in axis.values():
                    axis.detach_scale(scale)
        del scope.group[dimension.name]


def make_coordinate(scope: Scope, variable: Variable) -> None:
    """Makes a new variable the scale of its first dimension, for the old variables too."""
    dimension = variable.dimensions[0]
    variable.own_number = dimension.number
    _become_scale(dimension, variable.dataset, variable.name.encode())
    for user in filter(_takes_scales, scope.users_of(dimension)):
        for axis, each in zip(user.dataset.dims, user.dimensions, strict=True):
            if each is dimension:
                axis.attach_scale(variable.dataset)


def attach_scales(new_variables: Iterable[Variable]) -> None:
    """Writes each list of attachments once, where `attach_scale` would for every axis."""
    users = defaultdict(list)
    for variable in filter(_takes_scales, new_variables):
        scales = [it.scale for it in variable.dimensions if it.scale is not None]
        references = object_array([[it.ref] for it in scales], vlen_dtype(ref_dtype))
        variable.dataset.attrs["DIMENSION_LIST"] = references
        for axis, scale in enumerate(scales):
            users[scale].append((variable.dataset._info.identity[2], axis))
    for scale, added in users.items():
        records = [_read_users(scale), np.array(added, _STORED_USER)]
        _write_users(scale, np.concatenate(records, dtype=_STORED_USER))


def _takes_scales(variable: Variable) -> bool:
    """A scale cannot have scales, so its dimensions are known by their numbers alone."""
    return bool(variable.dimensions) and variable.own_number is None


def _become_scale(dimension: Dimension, dataset: Dataset, name: bytes) -> None:
    dataset.make_scale(name)
    dataset.attrs["_Netcdf4Dimid"] = np.int32(dimension.number)
    dimension.scale = dataset

"""Turns a Dataset or a DataTree into the groups of a netCDF file, before any file is touched."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from .._typing import Array
from .encoded_variables import EncodedVariable, Model, encode_variables
from .netcdf_attributes import storable_attributes
from .netcdf_names import by_netcdf_name, netcdf_name


@dataclass(frozen=True)
class EncodedGroup:
    path: tuple[str, ...]
    attributes: dict[str, Array]
    unlimited: tuple[str, ...]
    variables: dict[str, EncodedVariable]

    @property
    def lengths(self) -> dict[str, int]:
        """The length of each dimension, with the unlimited ones first."""
        lengths = dict.fromkeys(self.unlimited, 0)
        for variable in self.variables.values():
            lengths.update(zip(variable.dimensions, variable.shape, strict=True))
        return lengths

    def snapshot(self) -> "EncodedGroup":
        """Returns a copy that later changes to the caller's NumPy arrays do not reach."""
        copies = {
            name: replace(it, values=it.values.copy())
            for name, it in self.variables.items()
            if isinstance(it.values, np.ndarray)
        }
        return replace(self, variables=self.variables | copies)


def encode_groups(
    source: xr.Dataset | xr.DataTree,
    top: str,
    encoding: Mapping[Any, Any],
    unlimited_dims: Any,
    model: Model,
    *,
    inherits: bool,
) -> list[EncodedGroup]:
    """Returns the groups from `top` down, each before those within it."""
    if isinstance(source, xr.Dataset):
        return [_encode_group(source, top, encoding, unlimited_dims, model)]
    if not isinstance(source, xr.DataTree):
        raise TypeError(f"expected a Dataset or a DataTree, found {type(source).__name__}")
    unlimited_dims = unlimited_dims or {}
    if not isinstance(unlimited_dims, Mapping):
        raise TypeError("for a DataTree, unlimited_dims maps each group's path to its dimensions")
    if unknown := {*encoding, *unlimited_dims} - {node.path for node in source.subtree}:
        raise ValueError(f"the tree has no group {unknown.pop()!r}")
    return [
        _encode_group(
            node.to_dataset(inherit=inherits or node is source),
            top if node is source else f"{top}/{node.relative_to(source)}",
            encoding.get(node.path) or {},
            unlimited_dims.get(node.path),
            model,
        )
        for node in source.subtree
    ]


def _encode_group(
    dataset: xr.Dataset,
    path: str,
    encoding: Mapping[Any, Any],
    unlimited_dims: Any,
    model: Model,
) -> EncodedGroup:
    variables, attributes = encode_variables(dataset, encoding, model)
    return EncodedGroup(
        tuple(netcdf_name(name) for name in path.split("/") if name),
        storable_attributes(attributes),
        _unlimited_names(dataset, unlimited_dims),
        by_netcdf_name(variables),
    )


def _unlimited_names(dataset: xr.Dataset, given: Any) -> tuple[str, ...]:
    wanted = (dataset.encoding.get("unlimited_dims") or ()) if given is None else given
    names = [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else [*wanted]
    if given is not None and (unknown := [it for it in names if it not in dataset.dims]):
        raise ValueError(
            f"unlimited_dims names {unknown}, but the dimensions are {[*dataset.dims]}"
        )
    return tuple(netcdf_name(it) for it in dataset.dims if it in names)

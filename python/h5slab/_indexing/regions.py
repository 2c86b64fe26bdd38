"""Between selections and region references."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import refusing_with
from .._core import SelectionKind
from .._dtypes.references import RegionReference
from .._typing import Array, Shape
from .multi_block import BlockSelection, blocks_of
from .numpy_index import select
from .selection import Preselected, Selection


class RegionReferences:
    """What `regionref` gives: it makes references to parts of a dataset, and describes them."""

    def __init__(self, handle: _core.Object, owner: object) -> None:
        self._object = handle
        self._owner = owner  # It keeps the file open.

    def __getitem__(self, key: Any) -> RegionReference:
        """Returns a reference to the elements that an index selects. The file must be writable."""
        if self._object.info().kind != _core.ObjectKind.DATASET:
            raise TypeError("only a dataset has regions to refer to")
        selection = select(key, self._object.dataset().space().shape or ())
        type_ = _core.Type.reference(_core.ReferenceKind.REGION)
        kind, numbers = _stored_form(selection)
        with refusing_with(RuntimeError):
            element = self._object.region_reference(type_, kind, len(selection.extent), numbers)
        return RegionReference(element, type_)

    def shape(self, ref: RegionReference) -> Shape:
        """Returns the shape of the whole dataset into which `ref` leads."""
        return self._region_of(ref).shape or ()

    def selection(self, ref: RegionReference) -> Shape:
        """Returns the shape that `d[ref]` has."""
        return _shape_of(self._region_of(ref))

    def _region_of(self, reference: RegionReference) -> _core.Space:
        region = reference._follow(self._object)[1]
        if region is None:
            raise TypeError("expected a RegionReference, found a reference to a whole object")
        return region


def select_region(reference: RegionReference, dataset: _core.Dataset) -> Selection:
    """Returns the reference's selection, or raises ValueError if it is of another dataset."""
    own = dataset.object()
    target, region = reference._follow(own)
    if region is None or target.info().identity != own.info().identity:
        raise ValueError("the reference leads to another dataset")
    return Preselected(region, _shape_of(region))


def _shape_of(region: _core.Space) -> Shape:
    """Returns the shape of a region, which is flat unless all lines have the same coordinates."""
    extent = region.shape or ()
    kind, stored = region.stored_selection()
    numbers = np.array(stored, np.uint64)
    if kind == SelectionKind.ALL:
        return extent
    if region.selected_count == 0:
        return (0,) * max(len(extent), 1)
    shape: Shape = ()
    if kind == SelectionKind.REGULAR:
        shape = tuple(count * block for _, _, count, block in numbers.reshape(-1, 4).tolist())
    elif kind == SelectionKind.BLOCKS:
        firsts, lasts = numbers.astype(np.int64).reshape(-1, 2, len(extent)).transpose(1, 2, 0)
        shape = tuple(map(_count_covered, firsts, lasts))
    is_product = bool(shape) and math.prod(shape) == region.selected_count
    return shape if is_product else (region.selected_count,)


def _count_covered(firsts: Array, lasts: Array) -> int:
    """Returns how many coordinates lie in at least one of the closed intervals."""
    order = np.argsort(firsts)
    ends = np.maximum.accumulate(lasts[order] + 1)
    starts = np.maximum(firsts[order], np.concatenate([[0], ends[:-1]]))
    return int((ends - starts).sum())


def _stored_form(selection: Selection) -> tuple[SelectionKind, Array]:
    """Returns the kind and the numbers by which a region reference stores the selection."""
    if selection.size == 0 or not selection.extent:
        kind = SelectionKind.ALL if selection.size else SelectionKind.NONE
        return kind, np.empty(0, np.int64)
    if isinstance(selection, BlockSelection) and (axes := selection.hyperslab()):
        return SelectionKind.REGULAR, np.array(axes, np.int64)
    runs = [it.coordinates for it in selection.picks if isinstance(it.coordinates, range)]
    if isinstance(selection, Preselected) or selection.needs_points:
        return SelectionKind.POINTS, selection.points()
    if len(runs) == len(selection.extent) and all(run.step > 0 for run in runs):
        return SelectionKind.REGULAR, np.array([blocks_of(run) for run in runs], np.int64)
    points = selection.points()
    if all((np.diff(pick.as_array().ravel()) > 0).all() for pick in selection.picks):
        return SelectionKind.BLOCKS, np.hstack([points, points])
    return SelectionKind.POINTS, points

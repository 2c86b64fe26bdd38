"""Parses an index. The rules are NumPy's, and the exceptions' types are h5py's."""

import operator
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from .._core import Space
from .._typing import Array, Shape
from .multi_block import Blocks, BlockSelection, MultiBlockSlice
from .selection import Pick, Preselected, Selection

Item: TypeAlias = int | slice | MultiBlockSlice | Array | EllipsisType | None


def select(key: Any, extent: Shape) -> Selection:
    """Selects as NumPy does, but like h5py leaves the axis of a lone index list in its place."""
    items = _parse(key, extent)
    arrays = [item for item in items if isinstance(item, np.ndarray)]
    if not arrays or (len(arrays) == 1 and arrays[0].ndim == 1):
        return _select_outer(items, extent)
    if len(items) == 2 and items[1] is ... and _is_mask(arrays[0]) and arrays[0].shape == extent:
        return _select_mask(arrays[0])
    return _select_jointly(items, extent)


def select_outer(key: Any, extent: Shape) -> Selection:
    """Selects so that each index list works on its own axis, as a slice does."""
    items = _parse(key, extent)
    if any(isinstance(it, np.ndarray) and _is_mask(it) and it.ndim != 1 for it in items):
        raise IndexError("in an outer index, a mask must have one dimension")
    return _select_outer(items, extent)


def _is_mask(array: Array) -> bool:
    return array.dtype.kind == "b"


def _parse_item(item: Any) -> Item:
    if item is None or item is ... or isinstance(item, slice):
        return item
    if isinstance(item, int | np.integer):  # As in h5py, that includes True and False.
        return int(item)
    if isinstance(item, MultiBlockSlice):
        return item
    if not hasattr(item, "__array__") and hasattr(item, "__index__"):
        return operator.index(item)
    array = np.asarray(item)
    if array.size == 0 and not isinstance(item, np.ndarray):
        return array.astype(np.int64)
    if array.dtype.kind not in "biu":
        found = array.dtype if array.ndim > 0 else type(item).__name__
        raise TypeError(f"expected an index of integers, slices or masks, found {found}")
    return int(array) if array.ndim == 0 and not _is_mask(array) else array


def _axes_taken(item: Item) -> int:
    if isinstance(item, np.ndarray) and _is_mask(item):
        return item.ndim
    return 0 if item is None or item is ... else 1


def _parse(key: Any, extent: Shape) -> list[Item]:
    """Returns items that take every axis. An ellipsis stays, and stands for none of them."""
    items = [_parse_item(item) for item in (key if isinstance(key, tuple) else (key,))]
    ellipses = [i for i, item in enumerate(items) if item is ...]
    if len(ellipses) > 1:
        raise ValueError(f"an index can have one ellipsis, found {len(ellipses)}")
    taken = sum(map(_axes_taken, items))
    if taken > len(extent):
        raise ValueError(f"the index is for {taken} axes, and the shape is {extent}")
    if not ellipses:
        ellipses.append(len(items))
        items.append(...)
    items[ellipses[0] : ellipses[0]] = [slice(None)] * (len(extent) - taken)
    return items


def _require_within(index: int, axis: int, extent: Shape) -> None:
    if not -extent[axis] <= index < extent[axis]:
        raise IndexError(f"{index} is out of range for axis {axis} of the shape {extent}")


def _coordinates(array: Array, axis: int, extent: Shape) -> list[Array]:
    """Returns checked coordinates, none negative, for each axis of the array from `axis` on."""
    if _is_mask(array):
        if array.shape != (expected := extent[axis : axis + array.ndim]):
            raise TypeError(f"expected a mask of the shape {expected}, found {array.shape}")
        return list(array.nonzero()) if array.ndim > 0 else []
    lowest = 0
    if array.size > 0:
        _require_within(lowest := int(array.min()), axis, extent)
        _require_within(int(array.max()), axis, extent)
    array = array.astype(np.int64, copy=False)
    return [np.where(array < 0, array + extent[axis], array) if lowest < 0 else array]


class _Builder:
    """Collects a selection's picks and its result's shape, one item of the index at a time."""

    def __init__(self, extent: Shape) -> None:
        self.extent = extent
        self.shape: list[int] = []
        self.picks: list[Pick] = []
        self.blocks: dict[int, Blocks] = {}

    def add_basic(self, item: Item) -> None:
        axis = len(self.picks)
        if item is None:
            self.shape.append(1)
        elif isinstance(item, slice):
            run = range(self.extent[axis])[item]
            self.picks.append(Pick(run, (len(self.shape),)))
            self.shape.append(len(run))
        elif isinstance(item, int):
            _require_within(item, axis, self.extent)
            index = item % self.extent[axis]
            self.picks.append(Pick(range(index, index + 1), ()))
        elif isinstance(item, MultiBlockSlice):
            self.blocks[axis] = _, _, count, block = item.indices(self.extent[axis])
            self.picks.append(Pick(range(count * block), (len(self.shape),)))
            self.shape.append(count * block)

    def selection(self) -> Selection:
        if self.blocks:
            return BlockSelection(self.extent, tuple(self.shape), self.picks, self.blocks)
        return Selection(self.extent, tuple(self.shape), self.picks)


def _select_outer(items: list[Item], extent: Shape) -> Selection:
    built = _Builder(extent)
    for item in items:
        if isinstance(item, np.ndarray):
            (coordinates,) = _coordinates(item, len(built.picks), extent)
            built.picks.append(Pick.of_array(coordinates, len(built.shape)))
            built.shape += coordinates.shape
        else:
            built.add_basic(item)
    return built.selection()


def _select_mask(mask: Array) -> Selection:
    space = Space(mask.shape)
    space.select_mask(np.ascontiguousarray(mask))
    return Preselected(space, (space.selected_count,))


def _select_jointly(items: list[Item], extent: Shape) -> Selection:
    """Broadcasts the arrays together. Their dimensions come first if anything parts them."""
    coordinates = {}
    shapes = []
    axis = 0
    for i, item in enumerate(items):
        if isinstance(item, np.ndarray):
            coordinates[i] = _coordinates(item, axis, extent)
            shapes.append(coordinates[i][0].shape if item.ndim > 0 else (int(item),))
        axis += _axes_taken(item)
    try:
        joint = np.broadcast_shapes(*shapes)
    except ValueError:
        raise IndexError(f"index arrays of the shapes {shapes} do not broadcast") from None

    places = [i for i, item in enumerate(items) if isinstance(item, int | np.ndarray)]
    joint_place = places[0] if places[-1] - places[0] < len(places) else 0
    built = _Builder(extent)
    joint_end = 0
    for i, item in enumerate(items):
        if i == joint_place:
            built.shape += joint
            joint_end = len(built.shape)
        if i in coordinates:
            built.picks += [Pick.of_array(it, joint_end - it.ndim) for it in coordinates[i]]
        else:
            built.add_basic(item)
    return built.selection()

"""One side of a virtual dataset's mapping, between an index and the form that the file stores."""

import itertools
import math
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._core import SelectionKind
from .._typing import Shape
from .multi_block import Blocks, BlockSelection, blocks_of
from .numpy_index import select
from .selection import Pick, Preselected

UNLIMITED: int = _core.UNLIMITED
"""As the stop of a slice in a `VirtualLayout` or a `VirtualSource`, it goes on as far as the data.

It may also stand for None in a `maxshape`.
"""

_Regular: TypeAlias = tuple[Shape, Shape, Shape, Shape]


class MappedSpace:
    """The elements that a mapping selects, in its source or in the virtual dataset.

    It has those methods of h5py's dataspaces that describe a selection. A source that is mapped
    whole has no selection to describe, since the virtual dataset does not record its shape.
    """

    def __init__(self, kind: SelectionKind, rank: int, numbers: Shape) -> None:
        self._stored = kind, rank, numbers

    @staticmethod
    def _of_everything() -> "MappedSpace":
        return MappedSpace(SelectionKind.ALL, 0, ())

    @staticmethod
    def _of_axes(axes: list[Blocks]) -> "MappedSpace":
        return MappedSpace(SelectionKind.REGULAR, len(axes), tuple(itertools.chain(*axes)))

    def is_regular_hyperslab(self) -> bool:
        """Returns whether the selection is of evenly spaced blocks, as slices give."""
        return self._axes() is not None

    def get_regular_hyperslab(self) -> _Regular:
        """Returns the start, stride, count and block, or raises `ValueError` if it has none."""
        if (axes := self._axes()) is None:
            raise ValueError("the selection is no regular hyperslab")
        start, stride, count, block = zip(*axes, strict=True)
        return start, stride, count, block

    def get_select_bounds(self) -> tuple[Shape, Shape]:
        """Returns the least and the greatest coordinates. Raises `ValueError` if it has no end."""
        if (axes := self._limited_axes()) is not None:
            lasts = (
                start + stride * (count - 1) + block - 1 for start, stride, count, block in axes
            )
            return tuple(axis[0] for axis in axes), tuple(lasts)
        corners = self._corners()
        return tuple(corners.min((0, 1)).tolist()), tuple(corners.max((0, 1)).tolist())

    def get_select_npoints(self) -> int:
        """Returns the number of elements. Raises `ValueError` if the selection has no end."""
        if (axes := self._limited_axes()) is not None:
            return math.prod(count * block for _, _, count, block in axes)
        corners = self._corners()
        return int((corners[:, 1] - corners[:, 0] + 1).prod(axis=1).sum())

    def __repr__(self) -> str:
        if (axes := self._axes()) is None:
            return f"<h5slab selection of {self._stored[0].name.lower()}>"
        return f"<h5slab selection of the start, stride, count and block {axes}>"

    @property
    def _is_unlimited(self) -> bool:
        return UNLIMITED in self._stored[2]

    def _corners(self) -> Any:
        """Returns the first and the last coordinates of each block."""
        kind, rank, numbers = self._stored
        if kind != SelectionKind.BLOCKS or not numbers:
            raise ValueError(f"the selection is of {kind.name.lower()}, and has no coordinates")
        return np.array(numbers, np.int64).reshape(-1, 2, rank)

    def _limited_axes(self) -> list[Blocks] | None:
        if self._is_unlimited:
            raise ValueError("the selection is unlimited")
        return self._axes()

    def _axes(self) -> list[Blocks] | None:
        """Older formats list every block of a regular hyperslab, so that must be recognised."""
        kind, rank, numbers = self._stored
        if kind == SelectionKind.REGULAR:
            return list(zip(numbers[::4], numbers[1::4], numbers[2::4], numbers[3::4], strict=True))
        if kind != SelectionKind.BLOCKS or not numbers:
            return None
        corners, axes = self._corners(), []
        for axis in range(rank):
            starts = np.unique(corners[:, 0, axis]).tolist()
            strides = np.unique(np.diff(starts)).tolist() or [1]
            blocks = np.unique(corners[:, 1, axis] - corners[:, 0, axis] + 1).tolist()
            if len(strides) > 1 or len(blocks) > 1:
                return None
            axes.append((starts[0], strides[0], len(starts), blocks[0]))
        return axes if math.prod(axis[2] for axis in axes) == len(corners) else None


def stored_space(kind: SelectionKind, rank: int, numbers: Shape, extent: Shape = ()) -> MappedSpace:
    """Wraps what the file stores. If the extent is known, everything becomes a block."""
    if kind == SelectionKind.ALL and extent:
        return MappedSpace._of_axes([(0, 1, 1, length) for length in extent])
    return MappedSpace(kind, rank, numbers)


def select_mapped(key: Any, extent: Shape) -> tuple[MappedSpace, Shape]:
    """Returns what an index selects, with the shape that this has within the extent."""
    selection = select(key, extent)
    if isinstance(selection, Preselected) or selection.needs_points:
        raise ValueError("a mapping cannot select points, only slices and lists of indices")
    if not extent:
        return MappedSpace._of_everything(), selection.shape
    endless = _endless_axes(key if isinstance(key, tuple) else (key,), extent)
    if isinstance(selection, BlockSelection) and selection.size and (axes := selection.hyperslab()):
        axes = [endless.get(axis, blocks) for axis, blocks in enumerate(axes)]
        return MappedSpace._of_axes(axes), selection.shape
    runs = [
        [endless[axis]] if axis in endless else _runs_of(it)
        for axis, it in enumerate(selection.picks)
    ]
    if all(len(it) == 1 for it in runs):
        return MappedSpace._of_axes([it[0] for it in runs]), selection.shape
    if endless and all(runs):
        raise ValueError("an unlimited slice cannot go with a list of indices")
    corners: list[int] = []
    for box in itertools.product(*map(_intervals_of, runs)) if all(runs) else ():
        corners += [first for first, _ in box] + [last for _, last in box]
    kind = SelectionKind.BLOCKS if corners else SelectionKind.NONE
    return MappedSpace(kind, len(extent), tuple(corners)), selection.shape


def _endless_axes(items: tuple[Any, ...], extent: Shape) -> dict[int, Blocks]:
    """Finds the slices that stop at UNLIMITED. Their start may lie beyond the present extent."""
    items = tuple(it for it in items if it is not None)
    axis, found = 0, {}
    for item in items:
        if isinstance(item, slice) and item.stop == UNLIMITED:
            run = range(extent[axis])[item]
            _require_forwards(run.step)
            found[axis] = max(run.start, int(item.start or 0)), run.step, UNLIMITED, 1
        axis += len(extent) - len(items) + 1 if item is ... else 1
    return found


def _runs_of(pick: Pick) -> list[Blocks]:
    """Returns an entry for a slice that is not empty, or for each run of neighbours in a list."""
    if isinstance(run := pick.coordinates, range):
        _require_forwards(run.step)
        return [blocks_of(run)] if run else []
    indices = run.ravel()
    steps = np.diff(indices)
    _require_forwards(int(steps.min(initial=1)))
    parts = np.split(indices, np.flatnonzero(steps > 1) + 1)
    return [(int(part[0]), 1, 1, len(part)) for part in parts if len(part) > 0]


def _intervals_of(runs: list[Blocks]) -> list[tuple[int, int]]:
    return [
        (first, first + block - 1)
        for start, stride, count, block in runs
        for first in range(start, start + stride * count, stride)
    ]


def _require_forwards(step: int) -> None:
    if step < 1:
        raise ValueError("a mapping needs its indices in increasing order")

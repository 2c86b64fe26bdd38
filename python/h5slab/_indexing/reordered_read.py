"""Avoids long lists of points, by reading in the file's order and rearranging on the host.

In `d[rows, cols, :]`, each pair of a row and a column brings a whole run of elements along. As
points, those would cost a few words each.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._core import Space
from .._typing import Array, Shape
from .selection import Pick, Selection

# A hyperslab in a union costs about as much as this many points.
_LEAST_RUN = 32

# One that lies along earlier axes, as in `d[:, rows, cols]`, saves only memory. Below this many
# points that does not matter.
_MANY_POINTS = 1 << 21

# Returns the selected elements, with this shape.
Read = Callable[[Space, Shape], Array]


def read_selection(selection: Selection, read: Read) -> Array:
    """Returns the selected elements in the result's order, from one call of `read`."""
    if selection.size == 0 or not selection.needs_points:
        return read(selection.space(), selection.shape)
    picks = selection.picks
    dims = [dim for pick in picks for dim in pick.dims]
    coupled = [i for i, pick in enumerate(picks) if any(dims.count(d) > 1 for d in pick.dims)]
    if not coupled:
        array = _read_product(selection, dims, read)
    else:
        before, after = picks[: coupled[0]], picks[coupled[-1] + 1 :]
        between = picks[coupled[0] : coupled[-1] + 1]
        joint = sorted({dim for pick in between for dim in pick.dims})
        if not _is_union_worthwhile(before, after, selection.size):
            return read(selection.space(), selection.shape)
        array = _read_union(selection.extent, before, between, after, joint, read)
        dims = [d for it in before for d in it.dims] + joint + [d for it in after for d in it.dims]
    return _in_result_order(array, dims, selection.shape)


def _is_union_worthwhile(before: Sequence[Pick], after: Sequence[Pick], size: int) -> bool:
    if not all(isinstance(pick.coordinates, range) for pick in (*before, *after)):
        return False
    counted = after if size < _MANY_POINTS else (*before, *after)
    return math.prod(len(pick.coordinates) for pick in counted) >= _LEAST_RUN


def _read_product(selection: Selection, dims: list[int], read: Read) -> Array:
    """Reads picks that share no dimension, and leaves the dimensions in the dataset's order."""
    picks = [Pick(it.coordinates, tuple(map(dims.index, it.dims))) for it in selection.picks]
    shape = tuple(selection.shape[dim] for dim in dims)
    return read(Selection(selection.extent, shape, picks).space(), shape)


def _read_union(
    extent: Shape,
    before: Sequence[Pick],
    between: Sequence[Pick],
    after: Sequence[Pick],
    joint: list[int],
    read: Read,
) -> Array:
    """Reads one hyperslab for each distinct point of the picks `between`."""
    axes = slice(len(before), len(before) + len(between))
    places = np.ravel_multi_index([pick.spread_over(joint) for pick in between], extent[axes])
    distinct, ranks = np.unique(places, return_inverse=True)

    one = Pick(range(1), ())
    picks = [*before, *[one] * len(between), *after]
    runs = [it.coordinates for it in picks if isinstance(it.coordinates, range)]
    starts = np.tile([min(run[0], run[-1]) for run in runs], (len(distinct), 1))
    starts[:, axes] = np.transpose(np.unravel_index(distinct, extent[axes]))
    space = Space(extent)
    strides = tuple(abs(run.step) if len(run) > 1 else 1 for run in runs)
    space.select_union(starts, strides, tuple(map(len, runs)))

    kept = [run for run, pick in zip(runs, picks, strict=True) if pick.dims]
    joint_dim = sum(len(pick.dims) for pick in before)
    kept.insert(joint_dim, range(len(distinct)))
    array = read(space, tuple(map(len, kept)))
    array = array[tuple(slice(None, None, 1 if run.step > 0 else -1) for run in kept)]
    if places.shape == distinct.shape and (places == distinct).all():
        return array
    return array.take(ranks.reshape(places.shape), joint_dim)


def _in_result_order(array: Array, dims: list[int], shape: Shape) -> Array:
    """Reorders `array`, which has the result's dimensions `dims`, then those within an element."""
    inner = range(len(dims), array.ndim)
    ordered = array.transpose(*np.argsort(dims), *inner)
    return np.ascontiguousarray(ordered).reshape(shape + array.shape[len(dims) :])

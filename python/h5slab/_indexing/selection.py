"""Which element of a dataset goes to each place of a result.

Any NumPy index comes down to a Pick for each of the dataset's axes. In `d[5, ::2, rows, cols]` with
`rows` and `cols` of shape (7,), the first varies along no dimension of the result, the second along
one, and the last two share the other. If picks share none and keep their order, the library takes
them as they are. Otherwise it gets a list of points.
"""

import bisect
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.lazy import lazy
from .._core import Space
from .._typing import Array, Shape


class Pick(NamedTuple):
    """The coordinates along one axis, and the result's dimensions along which they vary."""

    coordinates: range | Array  # An array has those dimensions.
    dims: tuple[int, ...]

    @staticmethod
    def of_array(coordinates: Array, first_dim: int) -> "Pick":
        """Makes a pick whose dimensions start at `first_dim`. Even steps become a range."""
        dims = tuple(first_dim + i for i, length in enumerate(coordinates.shape) if length != 1)
        coordinates = coordinates.squeeze()
        if coordinates.ndim == 0:
            return Pick(range(coordinates, coordinates + 1), ())
        if coordinates.ndim == 1 and len(coordinates) > 1:
            first, second, last = coordinates[[0, 1, -1]].tolist()
            step = second - first
            if step != 0 and last == first + step * (len(coordinates) - 1):
                if (np.diff(coordinates) == step).all():
                    return Pick(range(first, last + step, step), dims)
        return Pick(coordinates, dims)

    def as_array(self) -> Array:
        if isinstance(self.coordinates, range):
            run = self.coordinates
            return run.start + np.arange(len(run)) * (run.step if len(run) > 1 else 0)
        return self.coordinates

    def spread_over(self, dims: Sequence[int]) -> Array:
        """Returns the coordinates, with a length of 1 along those `dims` that are not its own."""
        array = self.as_array()
        lengths = dict(zip(self.dims, array.shape, strict=False))
        return array.reshape([lengths.get(dim, 1) for dim in dims])

    def part(self, dim: int, run: slice) -> "Pick":
        """Returns the pick for the slice `run` of the result's dimension `dim`."""
        if dim not in self.dims:
            return self
        if isinstance(self.coordinates, range):
            return Pick(self.coordinates[run], self.dims)
        return Pick(self.coordinates[(slice(None),) * self.dims.index(dim) + (run,)], self.dims)


class Selection:
    """Picks elements from a dataset of the shape `extent`, for a result of the shape `shape`."""

    def __init__(self, extent: Shape, shape: Shape, picks: Sequence[Pick]) -> None:
        self.extent = extent
        self.shape = shape
        self._picks = picks

    @property
    def picks(self) -> Sequence[Pick]:
        return self._picks

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def needs_points(self) -> bool:
        """Whether the picks share or reorder dimensions, so that only points can express them."""
        dims = [dim for pick in self._picks for dim in pick.dims]
        return dims != sorted(set(dims))

    def dims_of_axes(self) -> list[tuple[int, ...]]:
        """Returns for each of the dataset's axes the result's dimensions along which it varies."""
        return [pick.dims for pick in self._picks]

    def numpy_index(self) -> tuple[Array, ...]:
        """Returns the index that selects the same elements from a NumPy array."""
        return tuple(pick.spread_over(range(len(self.shape))) for pick in self.picks)

    def points(self) -> Array:
        """Returns a row of coordinates for each element, in the result's order."""
        points = np.empty((*self.shape, len(self.extent)), np.int64)
        for axis, coordinates in enumerate(self.numpy_index()):
            points[..., axis] = coordinates
        return points.reshape(self.size, len(self.extent))

    def _flat_indices(self) -> Array:
        """Returns each element's row-major index, in the result's order."""
        first, *later = self.numpy_index()
        indices = np.empty(self.shape, np.int64)
        so_far = first
        for coordinates, length in zip(later, self.extent[1:], strict=True):
            so_far = np.multiply(so_far, length, out=indices, dtype=np.int64)
            so_far += coordinates
        return so_far.reshape(self.size)

    def space(self) -> Space:
        """Returns the selection as the library takes it."""
        space = Space(self.extent)
        if self.size == 0:
            space.select_none()
        elif self.needs_points:
            space.select_indices(self._flat_indices())
        elif self.extent:
            picked = (pick.coordinates for pick in self.picks)
            space.select_axes([it if isinstance(it, range) else it.ravel() for it in picked])
        return space

    def runs(
        self, dim: int, length: int, chunks: Shape | None
    ) -> Iterator[tuple[slice, "Selection"]]:
        """Cuts the result along `dim`, into runs of at most `length` that end with a chunk."""
        start = 0
        while start < self.shape[dim]:
            stop = min(start + length, self.shape[dim])
            if chunks is not None and stop < self.shape[dim]:
                stop = self._start_of_chunk(dim, start, stop, chunks)
            run = slice(start, stop)
            shape = (*self.shape[:dim], stop - start, *self.shape[dim + 1 :])
            yield run, Selection(self.extent, shape, [it.part(dim, run) for it in self.picks])
            start = stop

    def _start_of_chunk(self, dim: int, start: int, place: int, chunks: Shape) -> int:
        """Returns where along `dim` the chunk at `place` begins.

        If that is unknown, or not after `start`, it returns `place`.
        """
        for pick, length in zip(self.picks, chunks, strict=True):
            if pick.dims == (dim,) and isinstance(run := pick.coordinates, range):
                chunk_start = run[place] // length * length
                if run.step > 0:
                    first = bisect.bisect_left(run, chunk_start)
                else:
                    first = len(run) - bisect.bisect_left(run[::-1], chunk_start + length)
                return first if first > start else place
        return place


class Preselected(Selection):
    """A mask or a region, which the library holds more compactly than coordinates would."""

    def __init__(self, space: Space, shape: Shape) -> None:
        super().__init__(space.shape or (), shape, ())
        self._space = space

    @property
    def picks(self) -> Sequence[Pick]:
        return self._listed

    @property
    def needs_points(self) -> bool:
        return False

    def space(self) -> Space:
        return self._space

    @lazy
    def _listed(self) -> list[Pick]:
        points = np.frombuffer(self._space.points(0, self.size), np.int64)
        points = points.reshape(*self.shape, len(self.extent))
        return [Pick.of_array(points[..., axis], 0) for axis in range(len(self.extent))]

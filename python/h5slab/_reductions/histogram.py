"""Counts as `np.histogram` does."""

from typing import Any

import numpy as np

from .._core import StatisticKind
from .._typing import Array
from .fused import Wanted
from .source import Axis, Source

# Beyond this, float64 does not hold every integer.
_MOST_EXACT = 1 << 53


def histogram(
    source: Source, bins: Any, bounds: Any, density: bool, weights: Any, axis: Axis, skipna: bool
) -> tuple[Array, Array]:
    """Returns what `np.histogram` does, for each place on the axes that are kept."""
    dims = source.dims(axis)
    fused = None if weights is not None or isinstance(bins, str) else source.fused(dims)
    edges = None if fused is None else _edges(source, bins, bounds, skipna)
    if fused is None or edges is None:
        return _histogram_loaded(*source.load(skipna), bins, bounds, density, weights, dims)
    wanted = Wanted(StatisticKind.HISTOGRAM, np.dtype(np.int64), edges=edges.astype(np.float64))
    (counts,) = fused.run([wanted], skips_nans=False, skips_invalid=skipna)
    if density:
        return counts / np.diff(edges).astype(float) / counts.sum(-1, keepdims=True), edges
    return counts, edges


def _edges(source: Source, bins: Any, bounds: Any, skipna: bool) -> Array | None:
    """Returns NumPy's edges, or None if comparing as float64 would not give NumPy's counts."""
    dtype = np.dtype(np.uint8) if source.dtype.kind == "b" else source.dtype.newbyteorder("=")
    sample = np.empty(0, dtype)
    if np.ndim(bins) == 0 and bounds is None:
        whole = source.fused(source.dims(None))
        assert whole is not None
        kinds = {
            StatisticKind.MIN: dtype,
            StatisticKind.MAX: dtype,
            StatisticKind.COUNT: np.dtype(np.int64),
        }
        wanted = [Wanted(*it) for it in kinds.items()]
        *extremes, count = whole.run(wanted, skips_nans=skipna, skips_invalid=skipna)
        sample = np.array(extremes if count else [], dtype)
    edges = np.histogram_bin_edges(sample, bins, bounds)
    if edges.dtype.kind not in "iuf" or edges.dtype.itemsize > 8 or len(edges) < 2:
        return None
    if np.isnan(edges).any() or (
        edges.dtype.kind != "f" and np.abs(edges * 1.0).max() >= _MOST_EXACT
    ):
        return None
    return edges


def _histogram_loaded(
    array: Array,
    counts: Array | None,
    bins: Any,
    bounds: Any,
    density: bool,
    weights: Any,
    dims: tuple[int, ...],
) -> tuple[Array, Array]:
    if weights is not None and np.shape(weights) != array.shape:
        raise ValueError(f"expected weights of the shape {array.shape}, found {np.shape(weights)}")
    counts = np.ones(array.shape, bool) if counts is None else counts

    def part(of: Any, index: Any) -> Any:
        return None if of is None else np.asarray(of)[index][counts[index]]

    total, edges = np.histogram(part(array, ...), bins, bounds, density, part(weights, ...))
    kept = [dim for dim in range(array.ndim) if dim not in dims]
    if not kept:
        return total, edges
    each = np.empty([array.shape[dim] for dim in kept] + [len(total)], total.dtype)
    for place in np.ndindex(each.shape[:-1]):
        at = dict(zip(kept, place, strict=True))
        index = (*(at.get(dim, slice(None)) for dim in range(array.ndim)), ...)
        each[place] = np.histogram(part(array, index), edges, None, density, part(weights, index))[
            0
        ]
    return each, edges

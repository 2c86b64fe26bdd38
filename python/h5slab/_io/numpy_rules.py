"""Gives reductions NumPy's dtypes, shapes, warnings and errors.

NumPy itself checks the arguments and names the dtype, on an array of one element. What the library
cannot reduce is read whole, and left to NumPy.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._base.arguments import index_of
from .._core import StatisticKind
from .._dtypes.read_forms import split_field_names
from .._dtypes.type_mapping import split_array_dtype
from .._typing import Array, DType
from .fused_reduction import FusedReduction, Wanted
from .reader import Reader

Axis: TypeAlias = int | tuple[int, ...] | None

_INT64 = np.dtype(np.int64)
_FLOAT64 = np.dtype(np.float64)

# Beyond this, float64 does not hold every integer.
_MOST_EXACT = 1 << 53


@dataclass(frozen=True, kw_only=True)
class Description:
    """What `describe` finds. The last four leave out NaN, and are None if nothing is left.

    Attributes:
        size: The number of selected elements.
        nans: How many of them are NaN.
        count: How many of them the figures below rest on.
        min: The least.
        max: The greatest.
        mean: Their mean.
        std: Their standard deviation, as `np.std` gives it.
    """

    size: int
    nans: int
    count: int
    min: int | float | None
    max: int | float | None
    mean: float | None
    std: float | None


class Source:
    """The elements that are to be reduced, and the GPU that is to do it."""

    def __init__(self, reader: Reader, sel: Any, device: int | None) -> None:
        names, key = split_field_names(index_of(sel))
        self.reader = reader.held().with_fields(names)
        if self.reader.stored.shape is None:
            raise TypeError("the dataset is empty, so it has nothing to reduce")
        self.selection = self.reader.stored.select(key)
        self.device = device
        dtype, inner = split_array_dtype(self.reader.form.dtype)
        self.dtype = np.dtype(dtype.str) if dtype.kind in "iu" else dtype  # An enum has metadata.
        self.shape = self.selection.shape + inner

    def dims(self, axis: Axis) -> tuple[int, ...]:
        """Returns the dimensions that `axis` names, or raises as NumPy does."""
        kept = np.ones((1,) * len(self.shape)).sum(axis, keepdims=True).ndim
        if axis is None or kept == 0:
            return tuple(range(kept))
        return tuple(int(it) % kept for it in np.ravel(axis))

    def fused(self, dims: tuple[int, ...]) -> FusedReduction | None:
        return FusedReduction.of(self.reader, self.selection, dims, self.device)

    def load(self, skipna: bool) -> tuple[Array, Array | None]:
        """Reads the elements, and with `skipna` tells which of them count."""
        array = self.reader.read(self.selection)
        if not skipna:
            return array, None
        if each := self.fused(()):  # It also knows what a merged table lacks.
            wanted = Wanted(StatisticKind.COUNT, np.dtype(np.uint8))
            return array, each.run([wanted], skips_nans=True, skips_invalid=True)[0] > 0
        valid = self.reader.read_validity(self.selection)
        valid = valid.reshape(valid.shape + (1,) * (array.ndim - valid.ndim))
        return array, valid & (array == array)


def reduce(
    source: Source,
    name: str,
    axis: Axis,
    out: Any,
    keepdims: bool,
    skipna: bool,
    more: dict[str, Any],
) -> Any:
    """Returns what the NumPy function of this name does. `more` has its other arguments."""
    if "correction" in more and not more.get("ddof"):
        more["ddof"] = more.pop("correction")
    dims = source.dims(axis)
    fused = source.fused(dims) if more.keys() <= {"dtype", "ddof"} else None
    dtype = None if fused is None else _result_dtype(source, name, axis, out, more.get("dtype"))
    if fused is None or dtype is None:
        arguments = {"axis": axis, "out": out, "keepdims": keepdims, **more}
        return _reduce_loaded(name, *source.load(skipna), arguments)

    result = _reduce_fused(source, fused, name, dtype, float(more.get("ddof", 0)), skipna)
    if keepdims:
        result = np.expand_dims(result, dims)
    if out is None:
        return result if result.ndim > 0 else result[()]
    if out.shape != result.shape:
        raise ValueError(f"expected out to have the shape {result.shape}, found {out.shape}")
    out[...] = result
    return out


def _result_dtype(source: Source, name: str, axis: Axis, out: Any, asked: Any) -> DType | None:
    """Returns None if NumPy would compute in a type that loses values on the way."""
    if asked is not None and np.dtype(asked).kind not in "iuf":
        return None
    one = np.ones((1,) * len(source.shape), source.dtype)
    arguments = {} if asked is None else {"dtype": asked}
    dtype = np.asarray(getattr(np, name)(one, axis, **arguments)).dtype
    if out is not None:
        if not isinstance(out, np.ndarray) or not np.can_cast(dtype, out.dtype):
            return None
        if name in ("sum", "mean", "var", "std") and asked is None:
            dtype = asked = out.dtype.newbyteorder("=")
    if asked is None:
        return dtype
    is_wide = dtype.char in "fd" or (name == "sum" and dtype.kind in "iu" and dtype.itemsize == 8)
    return dtype if is_wide and np.can_cast(source.dtype, dtype) else None


def _reduce_fused(
    source: Source, fused: FusedReduction, name: str, dtype: DType, ddof: float, skipna: bool
) -> Array:
    computed = np.dtype(np.int8) if dtype.kind == "b" else dtype
    wanted = [Wanted(StatisticKind[name.upper()], computed, ddof)]
    if skipna and name in ("min", "max") and dtype.kind != "f":
        wanted.append(Wanted(StatisticKind.COUNT, np.dtype(np.uint8)))  # It saturates.
    if not skipna and name in ("var", "std") and fused.depth <= ddof:
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=5)
        (squares,) = fused.run([wanted[0]._replace(ddof=0)], skips_nans=False, skips_invalid=False)
        return np.where(squares > 0, np.inf, np.nan).astype(dtype)
    result, *counts = fused.run(wanted, skips_nans=skipna, skips_invalid=skipna)
    if (counts and not counts[0].all()) or (name.startswith("arg") and result.min() < 0):
        raise ValueError(f"skipna leaves no element of which to take the {name}")
    return result.astype(dtype, copy=False)


def _reduce_loaded(name: str, array: Array, counts: Array | None, arguments: dict[str, Any]) -> Any:
    if counts is None or array.size == 0:
        return getattr(np, name)(array, **arguments)
    counts = counts & arguments.pop("where", True)
    if name in ("sum", "mean", "var", "std"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return getattr(np, name)(array, where=counts, **arguments)
    if array.dtype.kind in "fc":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return getattr(np, f"nan{name}")(np.where(counts, array, np.nan), **arguments)
    if "initial" in arguments:
        return getattr(np, name)(array, where=counts, **arguments)
    if not counts.any(arguments["axis"]).all():
        raise ValueError(f"skipna leaves no element of which to take the {name}")
    extreme = getattr(np, name.removeprefix("arg"))
    farthest = array.max() if extreme is np.min else array.min()
    if not name.startswith("arg"):
        return extreme(array, where=counts, initial=farthest, **arguments)
    best = extreme(array, arguments["axis"], keepdims=True, where=counts, initial=farthest)
    return np.argmax(counts & (array == best), **arguments)


def histogram(
    source: Source, bins: Any, bounds: Any, density: bool, weights: Any, axis: Axis, skipna: bool
) -> tuple[Array, Array]:
    """Returns what `np.histogram` does, for each place on the axes that are kept."""
    dims = source.dims(axis)
    fused = None if weights is not None or isinstance(bins, str) else source.fused(dims)
    edges = None if fused is None else _edges(source, bins, bounds, skipna)
    if fused is None or edges is None:
        return _histogram_loaded(*source.load(skipna), bins, bounds, density, weights, dims)
    wanted = Wanted(StatisticKind.HISTOGRAM, _INT64, edges=edges.astype(np.float64))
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
        kinds = {StatisticKind.MIN: dtype, StatisticKind.MAX: dtype, StatisticKind.COUNT: _INT64}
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


def describe(source: Source, skipna: bool) -> Description:
    if source.dtype.kind not in "biuf":
        hint = "; fields() picks one" if source.dtype.names else ""
        raise TypeError(f"expected real numbers to describe, and the dtype is {source.dtype}{hint}")
    if fused := source.fused(source.dims(None)):
        exact = np.dtype({"f": "f8", "u": "u8"}.get(source.dtype.kind, "i8"))
        dtypes = {"NAN_COUNT": _INT64, "COUNT": _INT64, "MIN": exact, "MAX": exact}
        dtypes |= {"MEAN": _FLOAT64, "STD": _FLOAT64}
        wanted = [Wanted(StatisticKind[name], dtype) for name, dtype in dtypes.items()]
        found = [it.item() for it in fused.run(wanted, skips_nans=True, skips_invalid=skipna)]
    else:
        array, counts = source.load(skipna)
        left = array[array == array if counts is None else counts]
        found = [np.count_nonzero(array != array), left.size]
        if left.size > 0:
            wide = np.promote_types(left.dtype, _FLOAT64)
            found += [left.min().item(), left.max().item()]
            found += [float(left.mean(dtype=wide)), float(left.std(dtype=wide))]
    nans, count, *figures = found
    least, greatest, mean, std = figures if count > 0 else [None] * 4
    size = math.prod(source.shape)
    return Description(
        size=size, nans=int(nans), count=count, min=least, max=greatest, mean=mean, std=std
    )

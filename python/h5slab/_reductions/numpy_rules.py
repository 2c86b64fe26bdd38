"""Gives reductions NumPy's dtypes, shapes, warnings and errors.

NumPy itself checks the arguments and names the dtype, on an array of one element. What the library
cannot reduce is read whole, and left to NumPy.
"""

import warnings
from typing import Any

import numpy as np

from .._core import StatisticKind
from .._typing import Array, DType
from .fused import FusedReduction, Wanted
from .source import Axis, Source

# These are NumPy's further arguments, for each function that has any.
_MORE_ARGUMENTS = {
    "sum": {"dtype", "where", "initial"},
    "mean": {"dtype", "where"},
    **{name: {"dtype", "where", "ddof", "correction", "mean"} for name in ("var", "std")},
    **{name: {"where", "initial"} for name in ("min", "max")},
}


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
    if unknown := more.keys() - _MORE_ARGUMENTS.get(name, ()):
        raise TypeError(f"{name}() got an unexpected keyword argument {min(unknown)!r}")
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
        if name.startswith("arg") and out.dtype != dtype:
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
    if array.dtype.kind in "fc" and not name.startswith("arg"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return getattr(np, f"nan{name}")(np.where(counts, array, np.nan), **arguments)
    if "initial" in arguments:
        return getattr(np, name)(array, where=counts, **arguments)
    if not counts.any(arguments["axis"]).all():
        raise ValueError(f"skipna leaves no element of which to take the {name}")
    extreme = getattr(np, name.removeprefix("arg"))
    farthest = (np.fmax if extreme is np.min else np.fmin).reduce(array, axis=None)
    if not name.startswith("arg"):
        return extreme(array, where=counts, initial=farthest, **arguments)
    best = extreme(array, arguments["axis"], keepdims=True, where=counts, initial=farthest)
    return np.argmax(counts & (array == best), **arguments)

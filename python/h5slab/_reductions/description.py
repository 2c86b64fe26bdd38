"""Sums up a selection in a few figures."""

import math
from dataclasses import dataclass

import numpy as np

from .._core import StatisticKind
from .fused import Wanted
from .source import Source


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


def describe(source: Source, skipna: bool) -> Description:
    if source.dtype.kind not in "biuf":
        hint = "; fields() picks one" if source.dtype.names else ""
        raise TypeError(f"expected real numbers to describe, and the dtype is {source.dtype}{hint}")
    if fused := source.fused(source.dims(None)):
        exact = np.dtype({"f": "f8", "u": "u8"}.get(source.dtype.kind, "i8"))
        dtypes = {
            "NAN_COUNT": np.dtype(np.int64),
            "COUNT": np.dtype(np.int64),
            "MIN": exact,
            "MAX": exact,
        }
        dtypes |= {"MEAN": np.dtype(np.float64), "STD": np.dtype(np.float64)}
        wanted = [Wanted(StatisticKind[name], dtype) for name, dtype in dtypes.items()]
        found = [it.item() for it in fused.run(wanted, skips_nans=True, skips_invalid=skipna)]
    else:
        array, counts = source.load(skipna)
        left = array[array == array if counts is None else counts]
        found = [np.count_nonzero(array != array), left.size]
        if left.size > 0:
            wide = np.promote_types(left.dtype, np.dtype(np.float64))
            found += [left.min().item(), left.max().item()]
            found += [float(left.mean(dtype=wide)), float(left.std(dtype=wide))]
    nans, count, *figures = found
    least, greatest, mean, std = figures if count > 0 else [None] * 4
    size = math.prod(source.shape)
    return Description(
        size=size, nans=int(nans), count=count, min=least, max=greatest, mean=mean, std=std
    )

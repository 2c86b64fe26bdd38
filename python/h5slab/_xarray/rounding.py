"""Rounds floats as netCDF does, so that they compress better.

BitGroom is from Zender (2016), BitRound from Klöwer et al. (2021), and GranularBitRound joins that
to the digit rounding of Delaunay et al. (2019).
"""

import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._typing import Array, DType

ROUNDING_KEYS = {"least_significant_digit", "quantize_mode", "significant_digits"}

_BITS_PER_DIGIT = math.log2(10)
_ATTRIBUTE_OF_MODE = {
    "BitGroom": "_QuantizeBitGroomNumberOfSignificantDigits",
    "BitRound": "_QuantizeBitRoundNumberOfSignificantBits",
    "GranularBitRound": "_QuantizeGranularBitRoundNumberOfSignificantDigits",
}


class Rounding(NamedTuple):
    attributes: dict[str, Any]  # They record it in the file.
    steps: list[Callable[[Array], Array]]

    def apply(self, marks: Sequence[Any], values: Array) -> Array:
        """Leaves zeros, the marks of missing values, and all that is or would become infinite."""
        rounded: Array = values.astype(values.dtype.newbyteorder("=")).ravel()
        with np.errstate(all="ignore"):
            for step in self.steps:
                rounded = np.where(rounded == 0, rounded, step(rounded))
        rounded = rounded.reshape(values.shape)
        is_marked = np.isin(values, np.array(marks, values.dtype))
        return np.where(np.isfinite(values) & np.isfinite(rounded) & ~is_marked, rounded, values)


def rounding_for(encoding: Mapping[str, Any], dtype: DType) -> Rounding:
    rounding = Rounding({}, [])
    if (digit := encoding.get("least_significant_digit")) is not None:
        rounding.attributes["least_significant_digit"] = digit
        if dtype.kind == "f":
            rounding.steps.append(functools.partial(_to_decimal, digit))
    if (count := encoding.get("significant_digits")) is not None:
        mode = encoding.get("quantize_mode", "BitGroom")
        _check_quantizing(mode, operator.index(count), dtype)
        rounding.attributes[_ATTRIBUTE_OF_MODE[mode]] = np.int32(count)
        step = {"BitGroom": _groom, "BitRound": _to_bits, "GranularBitRound": _to_digits}[mode]
        rounding.steps.append(functools.partial(step, int(count)))
    return rounding


def _check_quantizing(mode: str, count: int, dtype: DType) -> None:
    if mode not in _ATTRIBUTE_OF_MODE:
        raise ValueError(f"expected a quantize_mode of {list(_ATTRIBUTE_OF_MODE)}, found {mode!r}")
    if dtype.kind != "f":
        raise TypeError(f"significant_digits is for floats, found {dtype}")
    bits = np.finfo(dtype).nmant
    most = bits if mode == "BitRound" else int((bits + 1) / _BITS_PER_DIGIT)
    if not 1 <= count <= most:
        raise ValueError(f"expected significant_digits of 1 to {most}, found {count}")


def _to_decimal(digit: float, values: Array) -> Array:
    """Rounds to a power of two that is at most the decimal place."""
    decimals = math.ceil(digit) if digit > 0 else math.floor(digit)
    scale = 2.0 ** math.ceil(decimals * _BITS_PER_DIGIT)
    return (np.round(values.astype(np.float64) * scale) / scale).astype(values.dtype)


def _groom(digits: int, values: Array) -> Array:
    """Clears and sets the spare bits by turns, so that the errors cancel in a mean."""
    spare = _mask_of_spare_bits(math.ceil(digits * _BITS_PER_DIGIT) + 1, values.dtype)
    bits = values.view(spare.dtype) & ~spare
    bits[1::2] |= spare
    groomed: Array = bits.view(values.dtype)
    return groomed


def _to_bits(kept_bits: Any, values: Array) -> Array:
    spare = _mask_of_spare_bits(kept_bits, values.dtype)
    half = spare ^ (spare >> 1)
    rounded: Array = ((values.view(spare.dtype) + half) & ~spare).view(values.dtype)
    return rounded


def _to_digits(digits: int, values: Array) -> Array:
    """Keeps of each value the fewest bits that hold its digits."""
    sizes = np.abs(values.astype(np.float64))
    mantissas, exponents = np.frexp(sizes)
    last_bit = np.floor(_BITS_PER_DIGIT * (np.floor(np.log10(sizes)) + 1 - digits))
    return _to_bits(np.nan_to_num(exponents + (mantissas == 0.5) - last_bit - 1), values)


def _mask_of_spare_bits(kept_bits: Any, dtype: DType) -> Array:
    bits = np.finfo(dtype).nmant
    spare_bits = np.clip(bits - np.atleast_1d(kept_bits), 0, bits).astype(f"u{dtype.itemsize}")
    mask: Array = (1 << spare_bits) - 1
    return mask

"""Cutting a dataset into blocks."""

import itertools
import math
from collections.abc import Iterator, Sequence

from .._typing import Shape


def block_shape(shape: Shape, chunks: Shape | None, max_size: int) -> Shape:
    """As many whole chunks as fit, and at least one. The last axes fill up first."""
    block = [max(min(pair), 1) for pair in zip(shape, chunks or (1,) * len(shape), strict=True)]
    for axis in reversed(range(len(shape))):
        repeats = max(max_size // math.prod(block), 1)
        block[axis] = max(min(block[axis] * repeats, shape[axis]), 1)
    return tuple(block)


def blocks_within(runs: Sequence[range], block: Shape) -> Iterator[tuple[slice, ...]]:
    """The part of `runs` that each block of a grid covers."""
    return itertools.product(*map(_slices, runs, block))


def _slices(run: range, length: int) -> list[slice]:
    starts = range(run.start // length * length, run.stop, length) if run else ()
    return [slice(max(it, run.start), min(it + length, run.stop), 1) for it in starts]

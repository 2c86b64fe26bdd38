"""Gives the slices that `Dataset.iter_chunks` yields."""

import itertools
from collections.abc import Iterator, Sequence

from .._typing import Shape


def blocks_within(runs: Sequence[range], block: Shape) -> Iterator[tuple[slice, ...]]:
    """The part of `runs` that each block of a grid covers."""
    return itertools.product(*map(_slices, runs, block))


def _slices(run: range, length: int) -> list[slice]:
    starts = range(run.start // length * length, run.stop, length) if run else ()
    return [slice(max(it, run.start), min(it + length, run.stop), 1) for it in starts]

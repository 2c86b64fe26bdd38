"""Evenly spaced blocks along an axis, which no slice can express."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .._base.lazy import lazy
from .._core import Space
from .._typing import Shape
from .selection import Pick, Selection

# These are the start, the stride, the count and the block along one axis.
Blocks: TypeAlias = tuple[int, int, int, int]


@dataclass(frozen=True)
class MultiBlockSlice:
    """An index for one axis that takes evenly spaced blocks, as HDF5's hyperslabs do.

    `d[MultiBlockSlice(start=1, stride=5, count=2, block=3)]` reads the rows 1, 2, 3, 6, 7 and 8.
    It goes wherever a slice does.

    Attributes:
        start: Where the first block begins.
        stride: How far apart two blocks begin.
        count: The number of blocks. None takes as many as fit whole.
        block: The length of a block, which cannot exceed the stride.
    """

    start: int = 0
    stride: int = 1
    count: int | None = None
    block: int = 1

    def __post_init__(self) -> None:
        for name, number in list(vars(self).items()):
            if name != "count" or number is not None:
                object.__setattr__(self, name, operator.index(number))
        if self.start < 0 or min(self.block, 1 if self.count is None else self.count) < 1:
            raise ValueError(f"{self} has a negative start, or no element")
        if self.block > self.stride:
            raise ValueError(f"the blocks of {self} overlap")

    def indices(self, length: int) -> Blocks:
        """Returns the start, stride, count and block for an axis of this length.

        Raises `ValueError` unless all the blocks, and at least one, fit within it.
        """
        fitting = (length - self.start - self.block) // self.stride + 1
        count = fitting if self.count is None else self.count
        if not 1 <= count <= fitting:
            raise ValueError(f"{self} reaches beyond the length {length}")
        return self.start, self.stride, count, self.block


def blocks_of(run: range) -> Blocks:
    """Takes a forward run. One without gaps is a single block, since older formats list each."""
    if run.step == 1 or len(run) <= 1:
        return run.start, 1, 1, len(run)
    return run.start, run.step, len(run), 1


class BlockSelection(Selection):
    """A selection with `blocks` along some axes, whose coordinates are listed only at need.

    Of the picks that are given for those axes, only the dimensions count.
    """

    def __init__(
        self, extent: Shape, shape: Shape, picks: Sequence[Pick], blocks: Mapping[int, Blocks]
    ) -> None:
        super().__init__(extent, shape, picks)
        self._blocks = blocks

    @property
    def picks(self) -> Sequence[Pick]:
        return self._listed

    def hyperslab(self) -> list[Blocks] | None:
        """Returns the blocks along every axis, or None if one has a list or runs backwards."""
        axes = []
        for axis, (run, _) in enumerate(self._picks):
            if not isinstance(run, range) or run.step < 0:
                return None
            axes.append(self._blocks.get(axis) or blocks_of(run))
        return axes

    def space(self) -> Space:
        if self.size == 0 or (axes := self.hyperslab()) is None:
            return super().space()
        space = Space(self.extent)
        space.select_hyperslab(*zip(*axes, strict=True))
        return space

    @lazy
    def _listed(self) -> list[Pick]:
        picks = list(self._picks)
        for axis, (start, stride, count, block) in self._blocks.items():
            firsts = start + np.arange(count) * (stride if count > 1 else 0)
            picks[axis] = Pick(np.add.outer(firsts, np.arange(block)).ravel(), picks[axis].dims)
        return picks

"""Which blocks of a Dask array this process has overwritten since the array was made."""

import bisect
import itertools
import weakref
from collections.abc import Sequence

import numpy as np

from .._indexing.selection import Pick, Selection
from .._typing import FileId, Identity, Shape


class Overwrites:
    """Records, for as long as it lives, which blocks of one Dask array have been overwritten.

    It goes by blocks, so an array may be stored into the dataset that it reads. A change to one of
    the virtual `sources` overwrites all blocks.
    """

    def __init__(
        self, identity: Identity, block_lengths: Sequence[Shape], sources: set[Identity]
    ) -> None:
        self._identity = identity
        self._sources = sources
        self._ends = [list(itertools.accumulate(lengths)) for lengths in block_lengths]
        self._is_overwritten = np.zeros([len(ends) for ends in self._ends], bool)
        _watchers.add(weakref.ref(self, _watchers.discard))

    def touch(self, selection: Selection) -> bool:
        """Returns whether a block within the selection's bounds has been overwritten."""
        return selection.size > 0 and bool(self._is_overwritten[self._blocks_of(selection)].any())

    def _blocks_of(self, selection: Selection) -> tuple[slice, ...]:
        """Returns the index of the blocks within the selection's bounds."""
        bounds = zip(map(_bounds_of, selection.picks), self._ends, strict=True)
        return tuple(
            slice(bisect.bisect(ends, least), bisect.bisect(ends, most) + 1)
            for (least, most), ends in bounds
        )

    def _note_write(self, identity: Identity, selection: Selection) -> None:
        if identity in self._sources:
            self._is_overwritten[...] = True
        elif selection.size > 0 and len(selection.extent) == len(self._ends):
            self._is_overwritten[self._blocks_of(selection)] = True

    def _note_resize(self, identity: Identity, shape: Shape) -> None:
        if identity in self._sources:
            self._is_overwritten[...] = True
        for axis, (ends, length) in enumerate(zip(self._ends, shape, strict=False)):
            cut_off = slice(bisect.bisect(ends, length), None)
            self._is_overwritten[(slice(None),) * axis + (cut_off,)] = True


# Each of these is called before the change, and a task looks after its read. So none slips through.


def note_write(identity: Identity, selection: Selection) -> None:
    for each in _watchers_of(identity):
        each._note_write(identity, selection)


def note_resize(identity: Identity, shape: Shape) -> None:
    for each in _watchers_of(identity):
        each._note_resize(identity, shape)


def note_rollback(file_id: FileId) -> None:
    for each in _all_watchers():
        if each._identity[:2] == file_id:
            each._is_overwritten[...] = True


def _watchers_of(identity: Identity) -> list[Overwrites]:
    if not _watchers:
        return []
    return [it for it in _all_watchers() if identity == it._identity or identity in it._sources]


def _all_watchers() -> list[Overwrites]:
    return [each for reference in _watchers.copy() if (each := reference()) is not None]


def _bounds_of(pick: Pick) -> tuple[int, int]:
    places = pick.coordinates
    if isinstance(places, range):
        return min(places[0], places[-1]), max(places[0], places[-1])
    return int(places.min()), int(places.max())


# A WeakSet cannot be walked while another thread adds to it.
_watchers: set[weakref.ref[Overwrites]] = set()

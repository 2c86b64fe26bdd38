"""Holding a dataset to the values that it had at one moment."""

import contextlib
import copy
import hashlib
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from . import _core
from ._blocks import block_shape
from ._state import FileState, fail_as_changed, file_state, source_states

if TYPE_CHECKING:
    from ._dataset import Dataset

_SAMPLE_NBYTES = 1 << 18


class DatasetState:
    """The state of its file and of its sources. It keeps no file open, and it can be pickled."""

    def __init__(self, dataset: "Dataset") -> None:
        self.file = file_state(dataset._object)
        self.sources = source_states(dataset._source.handle)
        self.shape = dataset.shape
        self._sample = self._sample_of(dataset) if self.file.is_live else None
        self._glance_that_passed: object = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_glance_that_passed": None}

    @property
    def is_certain(self) -> bool:
        """Whether no other values can ever have this state."""
        return all(it.is_settled or it.is_missing for it in (self.file, *self.sources))

    def require(self, dataset: "Dataset") -> None:
        """Fails unless the dataset, which may be of another open, is in this state."""
        glance = self._glance_at(dataset)
        if glance == self._glance_that_passed:
            return
        self._compare(dataset)
        self._glance_that_passed = glance

    @contextlib.contextmanager
    def around_read(self, dataset: "Dataset") -> Iterator[None]:
        """Only a look after the read covers all of it. A change also explains a failure."""
        try:
            yield
        except Exception:
            self.require(dataset)
            raise
        self.require(dataset)

    def _compare(self, dataset: "Dataset") -> None:
        if not file_state(dataset._object).is_as(self.file):
            fail_as_changed(self.file.path)
        self._compare_sources(dataset, FileState.is_as)
        if self._sample is not None and self._sample_of(dataset) != self._sample:
            fail_as_changed(self.file.path)

    def _compare_sources(
        self, dataset: "Dataset", is_as: Callable[[FileState, FileState], bool]
    ) -> None:
        sources = source_states(dataset._source.handle)
        for now, then in zip(sources, self.sources, strict=False):
            if not is_as(now, then):
                fail_as_changed(then.path)
        if len(sources) != len(self.sources):
            fail_as_changed(self.file.path)

    def _glance_at(self, dataset: "Dataset") -> object:
        """It opens no file, and stays the same for as long as the state does."""
        own = dataset._info.identity, _core.stamp_of(dataset._object)
        if not self.sources:
            return own
        working_folder = os.stat(".").st_ino  # Sources may be looked for there.
        return own, working_folder, [_glance_at_path(it.path) for it in self.sources]

    def _sample_of(self, dataset: "Dataset") -> bytes:
        """No stamp tells a file that grew from one that was begun again, but the values do."""
        digest = hashlib.blake2b()
        fresh = copy.copy(dataset)
        fresh._open_source()
        fresh.refresh()
        if self.shape is None or fresh.shape is None:
            return b""
        if fresh.ndim != len(self.shape) or any(map(int.__lt__, fresh.shape, self.shape)):
            return b""
        block = block_shape(self.shape, None, _SAMPLE_NBYTES // fresh.dtype.itemsize)
        ends = list(zip(block, self.shape, strict=True))
        first = [slice(min(length, end)) for length, end in ends]
        last = [slice(max(end - length, 0), end) for length, end in ends]
        for corner in (first, last):
            digest.update(_as_bytes(fresh[(*corner, ...)]))
        return digest.digest()


class SourcesState(DatasetState):
    """For a dataset in a file that this process writes. Overwrites keeps track of that file."""

    def _compare(self, dataset: "Dataset") -> None:
        def is_as(now: FileState, then: FileState) -> bool:
            return now.address == then.address if then.stamp.write_count else now.is_as(then)

        if self.sources:
            self._compare_sources(dataset, is_as)


def _as_bytes(values: Any) -> bytes:
    return repr(values.tolist()).encode() if values.dtype.hasobject else bytes(values.tobytes())


def _glance_at_path(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns

"""Holding a dataset to the values that it had at one moment."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from typing import Any

from .. import _core
from .._dtypes.read_forms import plain_form
from .._files.file_state import FileState, fail_as_changed, file_state, source_states
from .._files.session import Session
from .reader import Reader
from .stored_dataset import StoredDataset

_SAMPLE_NBYTES = 1 << 18


class DatasetState:
    """The state of a dataset's file and sources. It keeps no file open, and can be pickled."""

    def __init__(self, dataset: StoredDataset) -> None:
        self.file = file_state(dataset.object)
        self.sources = source_states(dataset.handle)
        self.shape = dataset.shape
        self._sample = self._sample_of(dataset) if self.file.is_live else None
        self._glance_that_passed: object = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_glance_that_passed": None}

    @property
    def is_certain(self) -> bool:
        """Whether no other values can ever have this state."""
        return all(it.is_settled or it.is_missing for it in (self.file, *self.sources))

    def require(self, dataset: StoredDataset) -> None:
        """Raises StaleError unless the dataset, which may be of another open, is in this state."""
        glance = self._glance_at(dataset)
        if glance == self._glance_that_passed:
            return
        self._compare(dataset)
        self._glance_that_passed = glance

    def reopen(self, session: Session, path: bytes) -> StoredDataset:
        """Opens the dataset at `path`, and raises StaleError unless it is in this state."""
        try:
            dataset = StoredDataset.at(session, path)
        except KeyError:
            fail_as_changed(session.filename)
        self.require(dataset)
        return dataset

    @contextlib.contextmanager
    def around_read(self, dataset: StoredDataset) -> Iterator[None]:
        """Checks the state after the block's read, even a failed one: a change may explain that."""
        try:
            yield
        except Exception:
            self.require(dataset)
            raise
        self.require(dataset)

    def _compare(self, dataset: StoredDataset) -> None:
        is_joined = dataset.session.options.join is not None
        if not is_joined and not file_state(dataset.object).is_as(self.file):
            fail_as_changed(self.file.path)
        self._compare_sources(dataset, FileState.is_as)
        if is_joined and dataset.shape != self.shape:  # A live input has grown, and moved the rest.
            fail_as_changed(next((it for it in self.sources if it.is_live), self.file).path)
        if self._sample is not None and self._sample_of(dataset) != self._sample:
            fail_as_changed(self.file.path)

    def _compare_sources(
        self, dataset: StoredDataset, is_as: Callable[[FileState, FileState], bool]
    ) -> None:
        sources = source_states(dataset.handle)
        for now, then in zip(sources, self.sources, strict=False):
            if not is_as(now, then):
                fail_as_changed(then.path)
        if len(sources) != len(self.sources):
            fail_as_changed(self.file.path)

    def _glance_at(self, dataset: StoredDataset) -> object:
        """Returns a value that stays the same for as long as the state does, and opens no file."""
        own = dataset.identity, _core.stamp_of(dataset.object)
        if not self.sources:
            return own
        working_folder = os.stat(".").st_ino  # Sources may be looked for there.
        # Another open may hold another commit of a source that has not changed since.
        places = [_glance_at_path(it.path) for it in self.sources]
        return own, dataset.session.opened_at, working_folder, places

    def _sample_of(self, dataset: StoredDataset) -> bytes:
        """Hashes both ends of a live dataset. No stamp tells a grown file from one begun again."""
        digest = hashlib.blake2b()
        fresh = StoredDataset(dataset.session, dataset.object, dataset.info)
        fresh.handle.refresh()
        shape = fresh.shape
        if self.shape is None or shape is None:
            return b""
        if len(shape) != len(self.shape) or any(map(int.__lt__, shape, self.shape)):
            return b""
        reader = Reader(fresh, plain_form(fresh.dtype))
        block = _core.block_shape(self.shape, None, _SAMPLE_NBYTES // fresh.dtype.itemsize)
        ends = list(zip(block, self.shape, strict=True))
        first = [slice(min(length, end)) for length, end in ends]
        last = [slice(max(end - length, 0), end) for length, end in ends]
        for corner in (first, last):
            digest.update(_as_bytes(reader.get((*corner, ...))))
        return digest.digest()


class SourcesState(DatasetState):
    """Checks only the sources, since Overwrites keeps track of a file that this process writes."""

    def _compare(self, dataset: StoredDataset) -> None:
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

"""A dataset's handle, with what every transfer needs to know of it."""

import copy
from typing import Any

from .. import _core
from .._base.lazy import lazy
from .._dtypes.references import RegionReference
from .._dtypes.type_mapping import dtype_of
from .._files.file_state import fail_as_changed
from .._files.session import Session
from .._indexing.numpy_index import select
from .._indexing.regions import select_region
from .._indexing.selection import Selection
from .._typing import DType, Shape


class StoredDataset:
    """A dataset's elements as they are stored. The dataset, its views and its readers share it."""

    def __init__(self, session: Session, object_: _core.Object, info: _core.ObjectInfo) -> None:
        self.session = session
        self.object = object_
        self.info = info
        self.identity = info.identity
        self.handle = object_.dataset()
        self.type = self.handle.type()
        if session.is_writable:
            object_.keep()

    @staticmethod
    def at(session: Session, path: bytes) -> "StoredDataset":
        """Opens again what was a dataset. The caller must hold it to its DatasetState."""
        handle = session.root.open(path)
        info = handle.info()
        session.require_home_older_than_copy(handle, info)
        if info.kind != _core.ObjectKind.DATASET:
            fail_as_changed(session.filename)
        return StoredDataset(session, handle, info)

    @lazy
    def dtype(self) -> DType:
        return dtype_of(self.type)

    def held(self) -> "StoredDataset":
        """Returns one that stays on the present commit, though another thread refreshes."""
        held = copy.copy(self)
        held.handle = self.handle.held()
        return held

    def refresh(self) -> None:
        if self.session.holds_commit:
            self.session.refresh()
        else:
            self.handle.refresh()
            self.session.refresh_count += 1  # A source's writer makes that refresh the file.

    @lazy
    def is_chunked(self) -> bool:
        """It is asked once, which suits a file that is being written."""
        return self.chunks is not None

    @property
    def chunks(self) -> Shape | None:
        shape = self.handle.chunk_shape()
        return None if shape is None else tuple(shape)

    @property
    def shape(self) -> Shape | None:
        return self.handle.space().shape

    @property
    def extent(self) -> Shape:
        """The shape. For an empty dataset, which has none, it raises ValueError."""
        shape = self.shape
        if shape is None:
            raise ValueError("the dataset is empty: it has no shape, and no element to select")
        return shape

    def select(self, key: Any) -> Selection:
        """Returns the selection of an index or a region reference."""
        only = key[0] if isinstance(key, tuple) and len(key) == 1 else key
        if isinstance(only, RegionReference):
            return select_region(only, self.handle)
        return select(key, self.extent)

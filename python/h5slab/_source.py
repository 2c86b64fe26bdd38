from typing import Any

from . import _core
from ._dtypes import dtype_of
from ._indexing import select
from ._lazy import lazy
from ._references import RegionReference
from ._regions import select_region
from ._selection import Selection
from ._session import Session
from ._typing import DType, Identity, Shape


class Source:
    """A dataset's elements as they are stored. The dataset and its views share it."""

    def __init__(self, session: Session, handle: _core.Dataset, identity: Identity) -> None:
        self.session = session
        self.handle = handle
        self.identity = identity
        self.type = handle.type()

    @lazy
    def dtype(self) -> DType:
        return dtype_of(self.type)

    @lazy
    def chunks(self) -> Shape | None:
        shape = self.handle.chunk_shape()
        return None if shape is None else tuple(shape)

    @property
    def shape(self) -> Shape | None:
        return self.handle.space().shape

    @property
    def extent(self) -> Shape:
        """The shape, of a dataset that must have one."""
        shape = self.shape
        if shape is None:
            raise ValueError("the dataset is empty: it has no shape, and no element to select")
        return shape

    def select(self, key: Any) -> Selection:
        only = key[0] if isinstance(key, tuple) and len(key) == 1 else key
        if isinstance(only, RegionReference):
            return select_region(only, self.handle)
        return select(key, self.extent)

"""The few low-level calls of h5py that have no counterpart in its high-level interface."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import _core
from .._base.errors import refusing_with
from .._files.overwritten_blocks import note_write
from .._io.stored_dataset import StoredDataset
from .._typing import Shape


class StoreInfo(NamedTuple):
    """Where a chunk is stored. Of one that was never written, both offsets are None.

    Attributes:
        chunk_offset: The coordinates of its first element.
        filter_mask: Bit i is set if filter i was not applied.
        byte_offset: Its place, from the start of the file.
        size: Its stored bytes.
    """

    chunk_offset: Shape | None
    filter_mask: int
    byte_offset: int | None
    size: int


class DatasetID:
    """What `Dataset.id` gives. The calls on chunks raise `TypeError` unless there are chunks."""

    def __init__(self, stored: StoredDataset) -> None:
        self._stored = stored
        self._listed: tuple[object, list[StoreInfo]] = None, []

    def refresh(self) -> None:
        """Does what `Dataset.refresh` does."""
        self._stored.refresh()

    def flush(self) -> None:
        """Does what `Dataset.flush` does."""
        self._stored.session.flush()

    def get_offset(self) -> int | None:
        """Returns where contiguous data starts in the file, or None if there is no such data."""
        pieces = self._pieces() if self._stored.chunks is None else []
        return pieces[0].byte_offset if pieces else None

    def get_num_chunks(self) -> int:
        """Returns the number of chunks that have been written."""
        self._chunk_shape()
        return len(self._pieces())

    def get_storage_size(self) -> int:
        """Returns the bytes that the dataset's chunks, or its contiguous data, take in the file."""
        return sum(piece.size for piece in self._pieces())

    def get_chunk_info(self, index: int) -> StoreInfo:
        """Tells of one of the written chunks, by its number in the chunk index."""
        if not 0 <= index < (count := self.get_num_chunks()):
            raise IndexError(f"there are {count} chunks, so none has the number {index}")
        return self._pieces()[index]

    def get_chunk_info_by_coord(self, chunk_offset: Sequence[int]) -> StoreInfo:
        """Tells of the chunk whose first element has these coordinates."""
        found = _core.find_chunk(self._stored.handle, self._start_at(chunk_offset))
        return StoreInfo(*found) if found else StoreInfo(None, 0, None, 0)

    def chunk_iter(self, func: Callable[[StoreInfo], Any]) -> Any:
        """Passes each written chunk to `func`, until that returns something other than None."""
        self._chunk_shape()
        return next((it for it in map(func, self._pieces()) if it is not None), None)

    def read_direct_chunk(self, offsets: Sequence[int], *, out: Any = None) -> tuple[int, Any]:
        """Returns a chunk's filter mask and its stored bytes, without decoding them.

        Args:
            offsets: The coordinates of the chunk's first element.
            out: A writable buffer for the bytes. The result then has a view of its first part.

        Raises:
            KeyError: The chunk was never written.
        """
        room = None if out is None else _writable_bytes_of(out)
        found = _core.read_chunk(self._stored.handle.held(), self._start_at(offsets))
        if found is None:
            raise KeyError(f"the chunk at {tuple(offsets)} was never written")
        if room is None:
            return found
        mask, stored = found
        if len(room) < len(stored):
            raise ValueError(f"the chunk has {len(stored)} bytes, and `out` {len(room)}")
        room[: len(stored)] = stored
        return mask, room[: len(stored)]

    def write_direct_chunk(self, offsets: Sequence[int], data: Any, filter_mask: int = 0) -> None:
        """Stores bytes that are encoded already as one chunk, as detectors deliver them.

        Args:
            offsets: The coordinates of the chunk's first element.
            data: The bytes, in any contiguous buffer.
            filter_mask: Bit i is set if filter i was not applied.
        """
        start = self._start_at(offsets)
        box = (slice(at, at + it) for at, it in zip(start, self._chunk_shape(), strict=True))
        note_write(self._stored.identity, self._stored.select(tuple(box)))
        with refusing_with(OSError):
            _core.write_chunk(self._stored.handle, start, filter_mask, data)

    def _chunk_shape(self) -> Shape:
        if (shape := self._stored.chunks) is None:
            raise TypeError("the dataset is not chunked")
        return shape

    def _start_at(self, offsets: Sequence[int]) -> Shape:
        start, shape = tuple(offsets), self._chunk_shape()
        if len(start) != len(shape) or any(
            at < 0 or at % it for at, it in zip(start, shape, strict=True)
        ):
            raise ValueError(f"no chunk of the shape {shape} starts at {start}")
        return start

    def _pieces(self) -> list[StoreInfo]:
        """The list is kept while the file stays the same, so that a loop over it is linear."""
        state = self._stored.session.refresh_count, _core.stamp_of(self._stored.object)
        if self._listed[0] != state:
            self._listed = state, [StoreInfo(*it) for it in _core.list_chunks(self._stored.handle)]
        return self._listed[1]


def _writable_bytes_of(buffer: Any) -> memoryview:
    view = memoryview(buffer)
    if view.readonly:
        raise BufferError("`out` is not writable")
    if not view.c_contiguous:
        raise ValueError("`out` is not contiguous")
    return view.cast("B")

"""Encodes a dataset's chunks in a process that does not have its file."""

import itertools
from typing import NamedTuple, TypeAlias

from .. import _core
from .._objects.dataset import Dataset
from .._objects.file import File
from .._typing import Array, Shape

Region: TypeAlias = tuple[slice, ...]


class StoredChunk(NamedTuple):
    start: Shape
    skipped_filters: int
    stored: bytes


class ChunkEncoder:
    """Holds a file's bytes with an empty copy of the dataset, and so can be pickled.

    Values that are written there pass through the very filters and parameters of the original.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._threads = dataset._session.options.threads or 1  # The scheduler fills the cores.
        with File.in_memory() as file:
            file.create_dataset_like("copy", dataset)
            self._image = file.id.get_file_image()

    def __call__(self, region: Region, values: Array) -> list[StoredChunk]:
        """REQUIRES: the region consists of whole chunks, but for those at the dataset's end."""
        with File.in_memory(self._image, threads=self._threads) as file:
            copy = file["copy"]
            copy[region] = values
            pairs = zip(region, copy.chunks, strict=True)
            starts = itertools.product(*(range(it.start, it.stop, step) for it, step in pairs))
            found = ((start, _core.read_chunk(copy._stored.handle, start)) for start in starts)
            return [StoredChunk(start, *chunk) for start, chunk in found if chunk is not None]


def store_chunks(dataset: Dataset, chunks: list[StoredChunk]) -> None:
    for chunk in chunks:
        _core.write_chunk(dataset._stored.handle, *chunk)

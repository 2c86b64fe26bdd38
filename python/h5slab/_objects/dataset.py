"""A dataset, as h5py presents it."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._base.arguments import index_of
from .._base.errors import refusing_with
from .._base.lazy import lazy
from .._base.names import encode_name
from .._dtypes.initial_contents import to_shape
from .._dtypes.read_forms import (
    converted_form,
    fields_form,
    plain_form,
    split_field_names,
    text_form,
)
from .._files.file_state import source_states
from .._files.overwritten_blocks import note_resize, note_write
from .._files.session import Session
from .._indexing.blocks import blocks_within
from .._indexing.numpy_index import select
from .._io.dataset_state import DatasetState
from .._io.reader import Reader
from .._io.stored_dataset import StoredDataset
from .._io.writing import assign, broadcast
from .._typing import Array, DType, Name, Shape
from . import storage_keywords
from .attributes import read_attribute
from .dataset_id import DatasetID
from .dimensions import Dimensions, is_scale, make_scale
from .queries import Queryable
from .view import View
from .virtual import VirtualMapping, mappings_of


class Dataset(Queryable, View, kind=_core.ObjectKind.DATASET):
    """An array in a file. Indexing reads it, and assignment writes it.

    A group gives it, as `f["x"]` or from `create_dataset`. It has all the ways to read that a
    `View` has, and `where` and `searchsorted` query it.
    """

    @lazy
    def _stored(self) -> StoredDataset:
        stored = StoredDataset(self._session, self._object, self._info)
        if self._session.copied_at:
            self._session.require_older_than_copy(source_states(stored.handle))
        return stored

    @lazy
    def _reader(self) -> Reader:
        return Reader(self._stored, plain_form(self.dtype))

    @property
    def _filters(self) -> dict[int, list[int]]:
        return dict(self._stored.handle.filters())

    @property
    def _dataset(self) -> "Dataset":
        return self

    @property
    def dtype(self) -> DType:
        """The NumPy dtype of the elements, with h5py's metadata for strings, enums and the like."""
        return self._stored.dtype

    @property
    def shape(self) -> Shape:
        """The length of each axis, or None if the dataset is `Empty`. Assigning to it resizes."""
        return self._stored.shape  # type: ignore[return-value]

    @shape.setter
    def shape(self, shape: Any) -> None:
        self.resize(shape)

    @property
    def nbytes(self) -> int:
        """The size of the whole dataset as a NumPy array, not its size in the file."""
        return (self.size or 0) * self.dtype.itemsize

    @property
    def maxshape(self) -> tuple[int | None, ...] | None:
        """The largest shape that `resize` allows, with None for an unlimited axis."""
        limits = self._stored.handle.space().max_shape
        return limits and tuple(None if limit == _core.UNLIMITED else limit for limit in limits)

    @property
    def chunks(self) -> Shape | None:
        """The shape of a chunk, or None if the dataset is not chunked."""
        return self._stored.chunks

    @property
    def compression(self) -> str | None:
        """The compressor's name: "gzip", "lzf", "szip", "unknown" for any other, or None.

        Unlike h5py's, this value stands for the real filters when it is passed to `create_dataset`
        as `compression`, even where it reads "unknown". `filter_ids` tells what they are.
        """
        return storage_keywords.describe_compression(self._filters)[0]

    @property
    def compression_opts(self) -> Any:
        """The level of gzip, the coding and the pixels per block of szip, and otherwise None."""
        return storage_keywords.describe_compression(self._filters)[1]

    @property
    def shuffle(self) -> bool:
        """Whether the shuffle filter regroups the elements' bytes before they are compressed."""
        return storage_keywords.SHUFFLE in self._filters

    @property
    def fletcher32(self) -> bool:
        """Whether each chunk has a Fletcher-32 checksum, which reads verify."""
        return storage_keywords.FLETCHER32 in self._filters

    @property
    def scaleoffset(self) -> int | None:
        """The setting of the scale-offset filter, or None without it.

        For floats it is the number of decimals that are kept. For integers it is the number of
        bits, or 0 if the filter chooses that.
        """
        parameters = self._filters.get(storage_keywords.SCALE_OFFSET)
        return None if parameters is None else parameters[1]

    @property
    def filter_ids(self) -> tuple[int, ...]:
        """The registered numbers of the filters, in the order in which a write applies them."""
        return tuple(number for number, _ in self._stored.handle.filters())

    @property
    def filter_names(self) -> tuple[str, ...]:
        """The names that the file gives those filters."""
        stored = zip(self.filter_ids, self._stored.handle.filter_names(), strict=True)
        return tuple(storage_keywords.filter_name_of(number, name) for number, name in stored)

    @property
    def external(self) -> list[tuple[str, int, int]] | None:
        """The name, offset and size of each part of another file that holds elements, or None."""
        parts = self._stored.handle.externals()
        return [(os.fsdecode(name), offset, size) for name, offset, size in parts] or None

    @property
    def fillvalue(self) -> Any:
        """The value that an element has until it is written."""
        return np.asarray(read_attribute(self._stored.handle.fill_value()))[()]

    @property
    def is_virtual(self) -> bool:
        """Whether the dataset is virtual, which means that its elements lie in other datasets."""
        return self._stored.handle.is_virtual()

    def virtual_sources(self) -> list[VirtualMapping]:
        """Returns the mappings of a virtual dataset, and raises `RuntimeError` for any other."""
        if not self.is_virtual:
            raise RuntimeError("the dataset is not virtual")
        return mappings_of(self._stored)

    @property
    def dims(self) -> Dimensions["Dataset"]:
        """The axes, each with its label and its dimension scales: `d.dims[0].label`."""
        return Dimensions(self)

    @property
    def is_scale(self) -> bool:
        """Whether the dataset is a dimension scale."""
        return is_scale(self)

    def make_scale(self, name: Name = "") -> None:
        """Makes the dataset a dimension scale, for `other.dims[0].attach_scale(self)`.

        `other.dims[0][name]` then finds it. Raises `RuntimeError` if it has scales of its own.
        """
        with refusing_with(RuntimeError):
            make_scale(self, name)

    def len(self) -> int:
        """Returns the length of the first axis, as `len(d)` does."""
        return len(self)

    def astype(self, dtype: DTypeLike) -> View:
        """Returns a view that reads the elements as another dtype: `d.astype("f4")[:10]`.

        Numbers are converted as libhdf5 does it, so those that do not fit are clamped.
        """
        return View(self, converted_form(np.dtype(dtype), lambda: self.dtype))

    def asstr(self, encoding: str | None = None, errors: str = "strict") -> View:
        """Returns a view that reads strings as `str`, not as bytes: `names.asstr()[:10]`.

        Args:
            encoding: The strings' encoding. The default is the one that the file names.
            errors: What to do with bytes that do not decode, as in `bytes.decode`.

        Raises:
            TypeError: The elements are not strings.
        """
        return View(self, text_form(self.dtype, encoding, errors, np.dtype(object)))

    def fields(self, names: str | Sequence[str]) -> View:
        """Returns a view that reads only some fields of a compound: `events.fields("t")[:10]`.

        One name gives that field's values, and a sequence of names gives records. Raises
        `ValueError` if there is no such field.
        """
        return View(self, fields_form(self.dtype, names))

    def __setitem__(self, key: Any, value: Any) -> None:
        """Writes `value` to the elements that `d[key]` would read, and broadcasts it if need be.

        An array's numbers that do not fit the dtype are clamped. A write that fails, or that Ctrl-C
        stops, changes nothing. The values reach the disk with the next commit.
        """
        names, key = split_field_names(key)
        if self.shape is None:
            raise OSError("the dataset is empty, so it has no element to assign to")
        selection = self._stored.select(key)
        note_write(self._stored.identity, selection)
        assign(self._stored, selection, value, names)

    def read_direct(self, dest: Array, source_sel: Any = None, dest_sel: Any = None) -> None:
        """Reads into an existing array, and converts to its dtype.

        Args:
            dest: A C-contiguous, writable NumPy array.
            source_sel: The index to read, such as `np.s_[::10]`. The default is everything.
            dest_sel: The index in `dest` to fill. The default is everything.
        """
        if not (isinstance(dest, np.ndarray) and dest.flags.c_contiguous and dest.flags.writeable):
            raise TypeError("expected a NumPy array that is C-contiguous and writable")
        if self.shape is None:
            raise TypeError("the dataset is empty, so it has no element to read")
        reader = self.astype(dest.dtype)._reader.held()
        selection = reader.stored.select(index_of(source_sel))
        target = select(index_of(dest_sel), dest.shape)
        is_paired = _squeezed(selection.shape) == _squeezed(target.shape)
        if is_paired and reader.form.finish is None and not dest.dtype.hasobject:
            spaces = selection.space(), dest, target.space()
            with refusing_with(OSError):
                reader.stored.handle.read(reader.memory_type, *spaces, reader.threads)
        else:
            items = reader.read(selection)
            items = items.reshape(target.shape) if is_paired else items
            items = broadcast(items, items.shape, target.shape)
            dest[target.numpy_index() or ...] = items

    def write_direct(self, source: Array, source_sel: Any = None, dest_sel: Any = None) -> None:
        """Writes `source[source_sel]` to `self[dest_sel]`. An index of None means everything."""
        if self.shape is None:
            raise TypeError("the dataset is empty, so it has no element to write")
        self[index_of(dest_sel)] = source[... if source_sel is None else source_sel]

    def resize(self, size: Any, axis: int | None = None) -> None:
        """Changes the shape, within `maxshape`. New elements have the fill value.

        Args:
            size: The new shape, or with `axis` the new length of that axis.
            axis: The one axis to change.

        Raises:
            TypeError: The dataset is not chunked, or the shape has another number of axes.
            RuntimeError: The shape exceeds `maxshape`.
        """
        if not self._stored.is_chunked:
            raise TypeError("only a chunked dataset can be resized")
        old = self.shape
        if axis is not None:
            if not 0 <= axis < len(old):
                raise ValueError(f"there is no axis {axis} in the shape {old}")
            size = (*old[:axis], size, *old[axis + 1 :])
        shape = to_shape(size)
        if len(shape) != len(old):
            raise TypeError(f"expected a shape of {len(old)} axes, found {shape}")
        note_resize(self._stored.identity, shape)
        with refusing_with(RuntimeError):
            self._stored.handle.resize(shape)

    def flush(self) -> None:
        """Commits all changes to the dataset's file, as `File.flush` does."""
        self._session.flush()

    def refresh(self) -> None:
        """Takes in what the file's writer has added, so that `shape` and later reads show it.

        Beside an h5slab writer it is `File.refresh`, so that all objects stay on one commit.
        """
        self._stored.refresh()

    @lazy
    def id(self) -> DatasetID:
        """The part of h5py's low-level API that deals in stored chunks, and its SWMR calls."""
        return DatasetID(self._stored)

    def iter_chunks(self, sel: Any = None) -> Iterator[tuple[slice, ...]]:
        """Yields a tuple of slices for each chunk, which indexes the elements of that chunk.

        `sel` limits them to a part of the dataset, and consists of integers or of slices without a
        step. Raises `TypeError` if the dataset is not chunked.
        """
        if self.chunks is None:
            raise TypeError("the dataset is not chunked")
        picks = select(index_of(sel), self.shape).picks
        runs = [it.coordinates for it in picks if isinstance(it.coordinates, range)]
        if len(runs) != len(picks) or any(run.step != 1 for run in runs):
            raise ValueError("expected integers, or slices without a step")
        return blocks_within(runs, self.chunks)

    def _require_open(self) -> None:
        self._session.require_open()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        path = encode_name(self._require_name())
        home = self._home()
        home.state()  # It refuses a file that is open for writing.
        return _reopen, (home, path, DatasetState(self._stored))

    def _describe(self) -> str:
        return f"{self.name!r}: shape {self.shape}, {self._stored.type}"


def dataset_of(stored: StoredDataset) -> Dataset:
    """Wraps what `StoredDataset.at` has opened."""
    dataset = Dataset(stored.session, stored.object, stored.info)
    dataset._stored = stored
    return dataset


def _reopen(session: Session, path: bytes, state: DatasetState) -> Dataset:
    return dataset_of(state.reopen(session, path))


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)

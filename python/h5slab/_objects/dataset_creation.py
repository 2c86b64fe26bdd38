"""The methods of a group that create a dataset."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from .. import _core
from .._base.arguments import tracks_times
from .._base.config import tracks_order
from .._base.errors import refusing_with
from .._base.names import encode_name
from .._core import FillTime
from .._dtypes.initial_contents import contents_of
from .._dtypes.special_dtypes import check_string_dtype
from .._dtypes.type_mapping import dtype_of, type_of, with_items
from .._dtypes.value_columns import payload_of
from .._files.open_arguments import choice
from .._files.walk import first_new_link
from .._io.writing import assign_all
from .._typing import DType, Name
from . import storage_keywords
from .dataset import Dataset
from .node import HLObject
from .other_files import require_own_elements
from .virtual import VirtualLayout

_FILL_TIMES = {
    None: FillTime.IF_SET,
    "ifset": FillTime.IF_SET,
    "alloc": FillTime.ALWAYS,
    "never": FillTime.NEVER,
}
# An anonymous dataset is born under this name, in a group to which no link leads.
_PASSING_NAME = b"anonymous"


class DatasetCreator(HLObject):
    """The base that gives a `Group` these methods."""

    def create_dataset(
        self,
        name: Name | None,
        shape: Any = None,
        dtype: Any = None,
        data: Any = None,
        *,
        chunks: Any = None,
        maxshape: Any = None,
        compression: Any = None,
        compression_opts: Any = None,
        shuffle: bool | None = None,
        fletcher32: bool | None = None,
        scaleoffset: int | None = None,
        fillvalue: Any = None,
        track_order: bool | None = None,
        track_times: bool | None = None,
        fill_time: Literal["ifset", "alloc", "never"] | None = None,
        external: Any = None,
        efile_prefix: Any = None,
        virtual_prefix: Any = None,
        allow_unknown_filter: bool = False,
        rdcc_nslots: int | None = None,
        rdcc_nbytes: float | None = None,
        rdcc_w0: float | None = None,
    ) -> Dataset:
        """Creates a dataset from `data`, or from a `shape` and a `dtype`, and returns it.

        ```python
        t = f.create_dataset("t", data=np.ones((20, 3)), maxshape=(None, 3), compression="gzip")
        ```

        Args:
            name: The new dataset's name or path. Groups that are missing on the way are created.
                None makes it anonymous: the next commit deletes it, unless it has a link by then.
            shape: The length of each axis. The default is the shape of `data`. With neither, the
                dataset is `Empty`.
            dtype: The dtype or the `Datatype` to store. The default is that of `data`, or float32.
            data: The first contents: anything that NumPy makes an array of.
            chunks: The shape of a chunk, or True to have one chosen. By default the dataset has
                chunks only if a filter or `maxshape` needs them.
            maxshape: The largest shape that `resize` is to allow, with None for an unlimited axis.
            compression: "gzip", "lzf", "szip", "zstd", "lz4", "bitshuffle", "bzip2", "blosc" or
                "blosc2"; a gzip level from 0 to 9; a filter's registered number; or an object such
                as `hdf5plugin.Zfp(rate=8)`.
            compression_opts: The compressor's level, or the tuple of its parameters.
            shuffle: Whether to regroup the elements' bytes first, which helps numbers compress.
            fletcher32: Whether each chunk gets a checksum.
            scaleoffset: The number of decimals to keep of floats, or of bits of integers. That
                loses precision, except that 0 for integers keeps as many bits as they need.
            fillvalue: The value that an element has until it is written. The default is zero.
            track_order: Whether its attributes keep the order of their creation.
            track_times: Whether it records when it was made, and when its header last changed.
            fill_time: When space in the file gets the fill value: "ifset" if one is given, "alloc"
                always, or "never". With "never", unwritten elements read as zeros.
            external: The raw files that hold the elements, which are then only read. It is a path,
                or a list of tuples of a path, an offset and a size in bytes.
            efile_prefix: It is refused if `external` has a relative path. Set the variable
                `HDF5_EXTFILE_PREFIX` instead.
            virtual_prefix: It concerns only a virtual dataset, for which `require_dataset` refuses
                it. Set the variable `HDF5_VDS_PREFIX` instead.
            allow_unknown_filter: A filter that cannot be applied is refused even so, since nothing
                could be written through it.
            rdcc_nslots: A hint for libhdf5's cache, which h5slab has no use for.
            rdcc_nbytes: Another such hint. The datasets of a file share the cache that `File` sets.
            rdcc_w0: Another such hint.

        Raises:
            ValueError: The name is taken, or the shapes or the filters do not fit together.
            TypeError: HDF5 has no type for the dtype, or a dataset without axes is to have chunks.
        """
        if data is None and dtype is None:
            if shape is None:
                raise TypeError("a dataset needs data, a shape or a dtype")
            dtype = np.float32
        if isinstance(data, Dataset):
            require_own_elements(data._object, data._session, "data=dataset[...]")
        contents = contents_of(data, shape, dtype)
        stored = dtype_of(contents.type)
        filters = storage_keywords.filters_of(
            stored, compression, compression_opts, shuffle, fletcher32, scaleoffset
        )
        if externals := storage_keywords.externals_of(external):
            names = [it[0] for it in externals]
            refuse_prefixes(efile_prefix, virtual_prefix, names, is_virtual=False)
            if contents.items is not None:
                raise ValueError("external files are never written, so they cannot take data")
        needs_chunks = bool(filters) or (maxshape is not None and maxshape != () and not externals)
        is_chunked = needs_chunks or (chunks is not None and chunks is not False)
        if is_chunked and not contents.shape:
            raise TypeError("an Empty or scalar dataset cannot have chunks, filters or a maxshape")
        if needs_chunks and chunks is False:
            raise ValueError("filters and a maxshape need chunks")
        space = storage_keywords.space_of(contents.shape, maxshape)
        storage = _core.make_storage(
            is_chunked,
            storage_keywords.chunk_shape_of(chunks, space),
            filters,
            _fill_of(fillvalue, stored, contents.type),
            choice("fill_time", fill_time, _FILL_TIMES),
            tracks_order(track_order),
            tracks_times(track_times),
            externals,
        )

        made: list[_core.Object] = []
        try:
            with refusing_with(ValueError, also=("unsupported",)):
                parent, path = self._place_of(name)
                new_link = path if contents.items is None else first_new_link(parent, path)
                # Ctrl-C could come between a call and an assignment, but not within `extend`.
                arguments = (parent, path, contents.type, space, storage)
                made.extend(itertools.starmap(_core.create_dataset, [arguments]))
            dataset = self._adopt(made[0], parent)
            if contents.items is not None:
                assign_all(dataset._stored, contents.items)
        except BaseException:
            if made and name is not None and contents.items is not None:
                parent.delete_link(new_link)
            raise
        return dataset

    def create_dataset_like(self, name: Name | None, other: Any, **kwupdate: Any) -> Dataset:
        """Creates a dataset with the shape, the dtype and the storage of another, and returns it.

        Args:
            name: The new dataset's name or path.
            other: A dataset of h5slab or h5py. Its elements and attributes are not copied.
            **kwupdate: Arguments of `create_dataset` that replace the settings of `other`.
        """
        if isinstance(other, Dataset) and other.chunks and not kwupdate:  # This needs no plugin.
            with refusing_with(ValueError):
                parent, path = self._place_of(name)
                model = other._stored.handle
                made = _core.create_dataset_like(parent, path, model, other._info.tracks_times)
            return self._adopt(made, parent)
        storage = (
            "chunks",
            "compression",
            "compression_opts",
            "scaleoffset",
            "shuffle",
            "fletcher32",
        )
        settings = {key: getattr(other, key) for key in ("shape", "dtype", "fillvalue", *storage)}
        is_ours = isinstance(other, Dataset)
        has_fill_value = is_ours and other._stored.handle.has_fill_value()
        keeps_objects = check_string_dtype(other.dtype) or (
            has_fill_value and other._stored.type.has_variable_part
        )
        if other.dtype.hasobject and not keeps_objects:
            del settings["fillvalue"]
        if other.maxshape != other.shape:
            settings["maxshape"] = other.maxshape
        if is_ours:
            settings["track_order"] = other._info.tracks_order
            settings["track_times"] = other._info.tracks_times
        return self.create_dataset(name, **settings | kwupdate)

    def create_virtual_dataset(
        self, name: Name | None, layout: VirtualLayout, fillvalue: Any = None
    ) -> Dataset:
        """Creates a dataset whose elements lie in other datasets, and returns it.

        Args:
            name: The new dataset's name or path. Groups that are missing on the way are created.
            layout: Its shape, its dtype and its mappings. Their sources need not exist yet.
            fillvalue: The value of the elements that no mapping covers. The default is zero.

        Raises:
            ValueError: The name is taken, or a mapping is invalid.
        """
        type_ = contents_of(None, layout.shape, layout.dtype).type
        space = storage_keywords.space_of(layout.shape, layout.maxshape)
        mappings = layout._mappings_for(self.file.filename)
        fill = _fill_of(fillvalue, dtype_of(type_), type_)
        storage = _core.make_storage(False, (), [], fill, FillTime.IF_SET, False, False, [])
        with refusing_with(ValueError, also=("unsupported",)):
            parent, path = self._place_of(name)
            made = _core.create_virtual_dataset(parent, path, type_, space, mappings, storage)
        return self._adopt(made, parent)

    @contextlib.contextmanager
    def build_virtual_dataset(
        self, name: Name, shape: Any, dtype: Any, maxshape: Any = None, fillvalue: Any = None
    ) -> Iterator[VirtualLayout]:
        """Gives a `with` block a `VirtualLayout` to fill, and then creates the dataset from it.

        The arguments are those of `VirtualLayout` and `create_virtual_dataset`. If the block
        raises an exception, nothing is created.

        ```python
        with f.build_virtual_dataset("both", (2, 1000), "f8") as layout:
            layout[0] = h5slab.VirtualSource("1.h5", "x", shape=(1000,))
            layout[1] = h5slab.VirtualSource("2.h5", "x", shape=(1000,))
        ```
        """
        layout = VirtualLayout(shape, dtype, maxshape, self.file.filename)
        yield layout
        self.create_virtual_dataset(name, layout, fillvalue)

    def _place_of(self, name: Name | None) -> tuple[_core.Object, bytes]:
        """Returns the group in which to create a dataset of this name, and its path from there."""
        if name is None:
            return self._object.create_anonymous_group(False, False), _PASSING_NAME
        return self._object, encode_name(name)

    def _adopt(self, made: _core.Object, parent: _core.Object) -> Dataset:
        """Wraps what was created where `_place_of` said."""
        dataset = Dataset(self._session, made, made.info())
        if parent is not self._object:
            parent.delete_link(_PASSING_NAME)
        return dataset


def refuse_prefixes(
    efile_prefix: Any, virtual_prefix: Any, external_names: list[Any], *, is_virtual: bool
) -> None:
    """Raises if either would matter. The library has only the prefixes of the whole process."""
    if efile_prefix and not all(map(os.path.isabs, external_names)):
        raise ValueError("a dataset cannot have its own efile_prefix; set HDF5_EXTFILE_PREFIX")
    if virtual_prefix and is_virtual:
        raise ValueError("a dataset cannot have its own virtual_prefix; set HDF5_VDS_PREFIX")


def _fill_of(value: Any, dtype: DType, type_: _core.Type) -> bytes | _core.Values:
    """Returns the fill value as one element of the type, or b"" for the default."""
    if value is None or (dtype.hasobject and isinstance(value, str | bytes) and not value):
        return b""
    if dtype.names is not None and isinstance(value, int | float | np.number):
        raise ValueError(f"expected a fill value with the fields {dtype.names}, found {value!r}")
    if dtype.hasobject and not type_.has_variable_part:
        raise ValueError("a fill value cannot hold references")
    items = contents_of(value, (), type_).items
    assert items is not None
    if dtype.hasobject:
        values = payload_of(items, type_of(with_items(dtype, items.dtype), type_))
        assert isinstance(values, _core.Values)
        return values
    element = np.zeros((), dtype)
    element[...] = items
    return element.tobytes()

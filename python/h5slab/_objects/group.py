"""A group, as h5py presents it."""

import contextlib
import os
from collections.abc import Callable, ItemsView, Iterable, Iterator, MutableMapping, ValuesView
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._base.arguments import require_positive
from .._base.errors import refusing_with
from .._base.names import Names, decode_name, encode_name
from .._core import LinkKind
from .._dtypes.initial_contents import contents_of, to_shape
from .._dtypes.references import Reference
from .._dtypes.special_dtypes import check_string_dtype
from .._dtypes.type_mapping import dtype_of, type_of
from .._files.urls import is_url
from .._files.walk import first_new_link, visit_objects
from .._io.writing import assign_all
from .._typing import DType, Name
from . import storage_keywords
from .dataset import Dataset
from .links import ExternalLink, HardLink, SoftLink
from .merge import Descending, Key, keys_of, objects_of, warn_of_differing_attributes
from .node import Node, node_of
from .other_files import require_own_elements, suggesting
from .queries import Queryable
from .virtual import VirtualLayout

T = TypeVar("T")

# A link to a missing file, a cycle of links, and a link of a kind that its writer defined.
_BROKEN_LINKS = ("no such file", "limit", "unsupported")


class Group(Queryable, MutableMapping[Name, Any], kind=_core.ObjectKind.GROUP):
    """A folder in a file: a mapping from names and paths to groups, datasets and committed types.

    A path that starts with "/" starts at the root, and any other at this group. The names come in
    the order of creation if that is tracked, and otherwise sorted. A group of 1-D datasets is also
    a table, which `where` and `searchsorted` query.
    """

    def __getitem__(self, name: Name | Reference) -> Any:
        """Opens the `Group`, `Dataset` or `Datatype` at a path, or the target of a `Reference`.

        Raises:
            KeyError: There is no such link, or it leads nowhere.
            OSError: The object is damaged.
        """
        if isinstance(name, Reference):
            return self._follow(name)
        with refusing_with(KeyError, also=_BROKEN_LINKS):
            handle = self._object.open(encode_name(name))
        return node_of(self._session, handle)

    def __setitem__(self, name: Name, value: Any) -> None:
        """Adds a member under a new name, or raises `OSError` if the name is taken.

        A group, a dataset or a `Datatype` of this file gets another hard link. A `SoftLink` or an
        `ExternalLink` is stored as that link, and a NumPy dtype as a `Datatype`. Anything else
        becomes the data of a new dataset.
        """
        path = encode_name(name)
        if not isinstance(value, Node | SoftLink | ExternalLink | np.dtype):
            if name in self:
                raise OSError(f"the name {name!r} is taken")
            self.create_dataset(name, data=value)
            return
        with refusing_with(OSError):
            if isinstance(value, Node):
                self._object.link_hard(path, value._object)
            elif isinstance(value, SoftLink):
                self._object.link_soft(path, encode_name(value.path))
            elif isinstance(value, ExternalLink):
                target = os.fsencode(value.filename)
                self._object.link_external(path, target, encode_name(value.path))
            else:
                self._object.commit_type(path, type_of(value))

    def __delitem__(self, name: Name) -> None:
        """Deletes a link, or raises `KeyError`. The object goes with its last hard link.

        A variable that holds the deleted object can use it until the next commit.
        """
        with refusing_with(KeyError):
            self._object.delete_link(encode_name(name))

    def __contains__(self, name: object) -> bool:
        """Returns whether there is a link at that path, even one that leads nowhere."""
        path = encode_name(name)
        return bool(self) and self._find_link(path) is not None

    def __iter__(self) -> Iterator[Name]:
        """Yields the members' names. One that is not UTF-8 comes as bytes."""
        return iter(self._object.link_names())

    def __reversed__(self) -> Iterator[Name]:
        """Yields the members' names from the last to the first."""
        return reversed(self._object.link_names())

    def __len__(self) -> int:
        """Returns the number of links in the group itself, without those further down."""
        return self._object.count_links()

    def keys(self) -> Names:
        """Returns a view of the members' names."""
        return Names(self)

    def values(self) -> ValuesView[Any]:
        """Returns a view of the members. A link that leads nowhere gives None."""
        return _Values(self)

    def items(self) -> ItemsView[Name, Any]:
        """Returns a view of pairs of a name and a member. A link that leads nowhere gives None."""
        return _Items(self)

    def get(
        self, name: Name, default: Any = None, getclass: bool = False, getlink: bool = False
    ) -> Any:
        """Returns the member at a path, or `default` if there is none.

        Args:
            name: The member's name or path.
            default: What to return if nothing is there.
            getclass: Whether to return only the class of what was found, such as `Dataset`.
            getlink: Whether to return the `HardLink`, `SoftLink` or `ExternalLink` itself, and not
                follow it.
        """
        try:
            found = self._find_link(encode_name(name)) if getlink else self[name]
        except KeyError:
            return default
        if found is None:
            return default
        return type(found) if getclass else found

    def visit(self, func: Callable[[Name], T | None]) -> T | None:
        """Calls `func(path)` once for each object below this group, depth first and by name.

        The path is relative to this group. Soft and external links are not followed. The first
        result of `func` that is not None ends the visit, and is returned.

        ```python
        paths = []
        f.visit(paths.append)
        ```
        """
        return self.visititems(lambda name, _: func(name))

    def visititems(self, func: Callable[[Name, Any], T | None]) -> T | None:
        """Calls `func(path, object)` for each object below this group, as `visit` does."""
        return visit_objects(
            self._object, lambda path, it: func(decode_name(path), node_of(self._session, it))
        )

    def visit_links(self, func: Callable[[Name], T | None]) -> T | None:
        """Calls `func(path)` for each link below this group, be it hard, soft or external.

        The order and the result are as in `visit`.
        """
        return _core.visit_links(self._object, lambda path, _: func(decode_name(path)))

    def visititems_links(self, func: Callable[[Name, Any], T | None]) -> T | None:
        """Calls `func(path, link)` for each link below this group, as `visit_links` does.

        The link is a `HardLink`, a `SoftLink` or an `ExternalLink`.
        """
        return self.visit_links(lambda name: func(name, self.get(name, getlink=True)))

    def copy(
        self,
        source: Name | Node,
        dest: "Name | Group",
        name: Name | None = None,
        shallow: bool = False,
        expand_soft: bool = False,
        expand_external: bool = False,
        expand_refs: bool = False,
        without_attrs: bool = False,
    ) -> None:
        """Copies an object and all below it, within a file or into another.

        If it fails, no part of the copy stays. The validity bits of a merged table, or of its
        column, go to the path of the copy + "_validity". Datasets that share a committed type share
        one in the copy. Dimension scales stay attached: in another file, a scale from outside the
        source is copied too, beside the copy, unless an equal one of its name is there or above.

        Args:
            source: A path from this group, or an object of any file.
            dest: The copy's path from this group, or a group of any file that is to hold the copy.
            name: The copy's name if `dest` is a group. The default is the name of the source.
            shallow: Whether the groups within the source are copied without their members.
            expand_soft: Whether a soft link becomes a copy of its target.
            expand_external: Whether an external link becomes a copy of its target. Without it,
                nothing beyond such a link is copied, even if `source` or a soft link leads there.
            expand_refs: Whether the targets of references are copied too. Without it, references
                become null in another file.
            without_attrs: Whether to leave out all attributes.

        Raises:
            RuntimeError: There is no such source, or the copy's name is taken.
        """
        with refusing_with(RuntimeError):
            if not isinstance(source, Node):
                source = node_of(self._session, self._object.open(encode_name(source)))
            assert isinstance(source, Node)
            if isinstance(dest, Group):
                group = dest
                path = os.path.basename(source._require_name()) if name is None else name
            else:
                group, path = self, dest
            rules = (
                bool(shallow),
                bool(expand_soft),
                bool(expand_external),
                bool(expand_refs),
                bool(without_attrs),
            )
            threads = group._session.options.threads
            with suggesting("expand_external=True", source._session):
                _core.copy_object(source._object, group._object, encode_name(path), *rules, threads)

    def move(self, source: Name, dest: Name) -> None:
        """Moves or renames the link at the path `source` to the path `dest`. It copies no data.

        Raises `ValueError` if there is no such link, or if `dest` is taken.
        """
        if source != dest:
            with refusing_with(ValueError):
                self._object.move_link(encode_name(source), encode_name(dest))

    def create_group(self, name: Name, track_order: bool | None = None) -> "Group":
        """Creates a group, and any that are missing on the way to it, and returns it.

        Args:
            name: The new group's name or path.
            track_order: Whether its members and attributes keep the order of their creation.

        Raises:
            ValueError: The name is taken.
        """
        with refusing_with(ValueError):
            handle = self._object.create_group(encode_name(name), bool(track_order))
        return Group(self._session, handle, handle.info())

    def require_group(self, name: Name) -> "Group":
        """Returns the group at a path, and creates it if nothing is there.

        Raises `TypeError` if something other than a group is there.
        """
        return self._require(name, Group) if name in self else self.create_group(name)

    def create_dataset(
        self,
        name: Name,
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
    ) -> Dataset:
        """Creates a dataset from `data`, or from a `shape` and a `dtype`, and returns it.

        ```python
        t = f.create_dataset("t", data=np.ones((20, 3)), maxshape=(None, 3), compression="gzip")
        ```

        Args:
            name: The new dataset's name or path. Groups that are missing on the way are created.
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
            track_times: It must be False or None, since h5slab records no times.

        Raises:
            ValueError: The name is taken, or the shapes or the filters do not fit together.
            TypeError: HDF5 has no type for the dtype, or a dataset without axes is to have chunks.
        """
        if track_times:
            raise ValueError("track_times must be False, since h5slab records no times")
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
        needs_chunks = bool(filters) or (maxshape is not None and maxshape != ())
        is_chunked = needs_chunks or (chunks is not None and chunks is not False)
        if is_chunked and not contents.shape:
            raise TypeError("a dataset without axes cannot have chunks, filters or a maxshape")
        if needs_chunks and chunks is False:
            raise ValueError("filters and a maxshape need chunks")
        space = storage_keywords.space_of(contents.shape, maxshape)
        storage = is_chunked, storage_keywords.chunk_shape_of(chunks, space), filters
        fill = b"" if fillvalue is None else _fill_bytes(fillvalue, stored, contents.type)

        path = encode_name(name)
        with refusing_with(ValueError, also=("unsupported",)):
            new_link = path if contents.items is None else first_new_link(self._object, path)
            handle = self._object.create_dataset(
                path, contents.type, space, *storage, fill, bool(track_order)
            )
        dataset: Dataset = node_of(self._session, handle.object())
        if contents.items is not None:
            try:
                assign_all(dataset._stored, contents.items)
            except BaseException:
                self._object.delete_link(new_link)
                raise
        return dataset

    def create_dataset_like(self, name: Name, other: Any, **kwupdate: Any) -> Dataset:
        """Creates a dataset with the shape, the dtype and the storage of another, and returns it.

        Args:
            name: The new dataset's name or path.
            other: A dataset of h5slab or h5py. Its elements and attributes are not copied.
            **kwupdate: Arguments of `create_dataset` that replace the settings of `other`.
        """
        if isinstance(other, Dataset) and other.chunks and not kwupdate:  # This needs no plugin.
            with refusing_with(ValueError):
                made = self._object.create_dataset_like(encode_name(name), other._stored.handle)
            return Dataset(self._session, made, made.info())
        storage = (
            "chunks",
            "compression",
            "compression_opts",
            "scaleoffset",
            "shuffle",
            "fletcher32",
        )
        settings = {key: getattr(other, key) for key in ("shape", "dtype", "fillvalue", *storage)}
        if other.dtype.hasobject and not check_string_dtype(other.dtype):
            del settings["fillvalue"]
        if other.maxshape != other.shape:
            settings["maxshape"] = other.maxshape
        if isinstance(other, Dataset):
            settings["track_order"] = other._info.tracks_order
        return self.create_dataset(name, **settings | kwupdate)

    def create_virtual_dataset(
        self, name: Name, layout: VirtualLayout, fillvalue: Any = None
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
        fill = b"" if fillvalue is None else _fill_bytes(fillvalue, dtype_of(type_), type_)
        with refusing_with(ValueError, also=("unsupported",)):
            made = _core.create_virtual_dataset(
                self._object, encode_name(name), type_, space, mappings, fill
            )
        return Dataset(self._session, made, made.info())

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

    def create_merged(
        self,
        name: Name,
        tables: Iterable[Node],
        key: Key,
        *,
        descending: Descending = False,
        max_bytes: int = 256 << 20,
        chunks: Any = None,
        compression: Any = None,
        compression_opts: Any = None,
        shuffle: bool | None = None,
        fletcher32: bool | None = None,
    ) -> Any:
        """Merges tables that are each sorted into a new table, and returns that. h5py lacks it.

        It writes what `h5slab.merge` would give, and the tables may be larger than memory. The new
        table is a group if the first table is one, and otherwise a dataset. It has that table's
        filters, unless `chunks` or an argument after it is given.

        Validity bits, which mark the values that a table lacked, go to the group `name` +
        "_validity". Attributes and fill values are kept. If the tables differ in an attribute, each
        of its values is kept, with a warning. Data from other files than those that were opened
        needs `other_files="any"`.

        ```python
        merged = f.create_merged("all_events", [f["events"], f["more_events"]], key="t")
        ```

        Args:
            name: The new table's name or path.
            tables: Compound datasets, or groups of 1-D datasets, from any files.
            key: The column by which each table is sorted, or several, the most significant first.
            descending: Whether the largest values come first: for all keys, or a list for each.
            max_bytes: The memory that the merge may use.
            chunks: The number of rows in a chunk. One is chosen if a filter needs it.
            compression: The compressor, as in `create_dataset`.
            compression_opts: The compressor's level, or the tuple of its parameters.
            shuffle: Whether to regroup the elements' bytes before they are compressed.
            fletcher32: Whether each chunk gets a checksum.

        Raises:
            ValueError: The name is taken, a table is not sorted, or the tables do not agree.
        """
        require_positive(max_bytes)
        settings = compression, compression_opts, shuffle, fletcher32
        storage = None
        if any(it is not None for it in (chunks, *settings)):
            shape = storage_keywords.chunk_shape_of(
                chunks, storage_keywords.space_of((0,), (None,))
            )
            storage = shape, storage_keywords.filters_of(np.dtype("V1"), *settings, None)
        nodes = list(tables)  # They keep their files open.
        inputs = objects_of(nodes), keys_of(key, descending), self._session.options.threads
        with refusing_with(ValueError):
            _core.merge_into(*inputs, self._object, encode_name(name), storage, max_bytes)
        merged = self[name]
        warn_of_differing_attributes(
            merged, *(merged.values() if isinstance(merged, Group) else ())
        )
        return merged

    def require_dataset(
        self, name: Name, shape: Any, dtype: Any, exact: bool = False, **kwds: Any
    ) -> Dataset:
        """Returns the dataset at a path, and creates it if nothing is there.

        Args:
            name: The dataset's name or path.
            shape: The shape that it must have, unless it has the `maxshape` that `kwds` gives.
            dtype: A dtype that must convert to the dataset's without loss.
            exact: Whether the dataset must have that very dtype.
            **kwds: Further arguments of `create_dataset`.

        Raises:
            TypeError: Something is there that is no dataset, or that has another shape or dtype.
        """
        if name not in self:
            return self.create_dataset(name, shape, dtype, **kwds)
        dataset = self._require(name, Dataset)
        if dataset.shape != to_shape(shape) and kwds.get("maxshape", ()) != dataset.maxshape:
            raise TypeError(f"expected the shape {shape}, found {dataset!r}")
        if not (dataset.dtype == dtype if exact else np.can_cast(dtype, dataset.dtype)):
            raise TypeError(f"expected a dataset for {np.dtype(dtype)}, found {dataset!r}")
        return dataset

    def _prefetch(self, *, descends: bool = False) -> None:
        """Spares a caller who opens each member of a remote group a round trip apiece."""
        if is_url(self._info.file_path):
            _core.prefetch_members(self._object, descends)

    def _require(self, name: Name, kind: type[T]) -> T:
        found = self[name]
        if not isinstance(found, kind):
            raise TypeError(f"expected a {kind.__name__}, found {found!r}")
        return found

    def _find_link(self, path: bytes) -> HardLink | SoftLink | ExternalLink | None:
        """Returns the last link of the path without following it, or None if there is none."""
        if not path or b"\0" in path:
            return None
        names = [name for name in path.split(b"/") if name not in (b"", b".")]
        if not names:
            return HardLink()
        folder = b"/".join([b"" if path.startswith(b"/") else b".", *names[:-1], b""])
        try:
            with refusing_with(KeyError, also=_BROKEN_LINKS):
                link = self._object.open(folder).find_link(names[-1])
        except KeyError:
            return None
        if link is None:
            return None
        if link.link_kind == LinkKind.SOFT:
            return SoftLink(decode_name(link.target_path))
        if link.link_kind == LinkKind.EXTERNAL:
            return ExternalLink(os.fsdecode(link.target_file), decode_name(link.target_path))
        return HardLink()

    def _describe(self) -> str:
        return f"{self.name!r}: {len(self)} members"


class _Values(ValuesView[Any]):
    _mapping: Group

    def __iter__(self) -> Iterator[Any]:
        self._mapping._prefetch()
        return map(self._mapping.get, self._mapping)


class _Items(ItemsView[Name, Any]):
    _mapping: Group

    def __iter__(self) -> Iterator[tuple[Name, Any]]:
        self._mapping._prefetch()
        return ((name, self._mapping.get(name)) for name in self._mapping)


def _fill_bytes(value: Any, dtype: DType, type_: _core.Type) -> bytes:
    """Returns the fill value as one element of the type, or b"" for the default."""
    if dtype.hasobject and isinstance(value, str | bytes) and not value:
        return b""  # That is the default.
    if dtype.hasobject:
        raise ValueError("a fill value cannot hold strings of variable length, lists or references")
    element = np.zeros((), dtype)
    element[...] = contents_of(value, (), type_).items
    return element.tobytes()

"""A group, as h5py presents it."""

import os
from collections.abc import Callable, ItemsView, Iterable, Iterator, MutableMapping, ValuesView
from typing import Any, Literal, TypeVar

import numpy as np

from .. import _core
from .._base.arguments import require_positive, tracks_times
from .._base.config import tracks_order
from .._base.errors import refusing_with
from .._base.names import Names, completions_of, decode_name, encode_name
from .._core import LinkKind
from .._dtypes.initial_contents import to_shape
from .._dtypes.references import Reference
from .._dtypes.type_mapping import type_of
from .._files.external_links import link_options, open_across_links
from .._files.urls import is_url
from .._files.walk import visit_objects
from .._typing import Name
from . import storage_keywords
from .dataset import Dataset
from .dataset_creation import DatasetCreator, refuse_prefixes
from .links import ExternalLink, HardLink, SoftLink
from .merge import Descending, Key, keys_of, objects_of, warn_of_differing_attributes
from .node import HLObject, node_of
from .other_files import suggesting
from .queries import Queryable

T = TypeVar("T")

# A link to a missing file, a cycle of links, and a link of a kind that its writer defined.
_BROKEN_LINKS = ("no such file", "limit", "unsupported")


class Group(DatasetCreator, Queryable, MutableMapping[Name, Any], kind=_core.ObjectKind.GROUP):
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
        if not isinstance(value, HLObject | SoftLink | ExternalLink | np.dtype):
            if name in self:
                raise OSError(f"the name {name!r} is taken")
            self.create_dataset(name, data=value)
            return
        with refusing_with(OSError):
            if isinstance(value, HLObject):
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
        self,
        name: Name,
        default: Any = None,
        getclass: bool = False,
        getlink: bool = False,
        elink_mode: Literal["r", "r+"] | None = None,
        elink_locking: bool | str | None = None,
        elink_swmr: bool | None = None,
    ) -> Any:
        """Returns the member at a path, or `default` if there is none.

        Args:
            name: The member's name or path.
            default: What to return if nothing is there.
            getclass: Whether to return only the class of what was found, such as `Dataset`.
            getlink: Whether to return the `HardLink`, `SoftLink` or `ExternalLink` itself, and not
                follow it.
            elink_mode: The mode of a file that an external link leads to, which is "r" by default.
                With "r+" that file has its own commits, as any `File` does.
            elink_locking: `File`'s `locking` for such a file. The default is as for this one.
            elink_swmr: `File`'s `swmr` for such a file. The default is as for this one.
        """
        try:
            if elink_mode is None and elink_locking is None and elink_swmr is None:
                found = self._find_link(encode_name(name)) if getlink else self[name]
            else:
                changes = link_options(self._session, elink_mode, elink_locking, elink_swmr)
                found = self._get_across_links(encode_name(name), changes, getlink=getlink)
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
        source: Name | HLObject,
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
            if not isinstance(source, HLObject):
                source = node_of(self._session, self._object.open(encode_name(source)))
            assert isinstance(source, HLObject)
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

    def create_group(
        self, name: Name | None, track_order: bool | None = None, *, track_times: bool | None = None
    ) -> "Group":
        """Creates a group, and any that are missing on the way to it, and returns it.

        Args:
            name: The new group's name or path. None makes it anonymous: the next commit deletes it,
                unless it has a link by then.
            track_order: Whether its members and attributes keep the order of their creation.
            track_times: Whether it records when it was made and changed. A group of the earliest
                format cannot, unless it also tracks the order.

        Raises:
            ValueError: The name is taken.
        """
        tracking = tracks_order(track_order), tracks_times(track_times)
        with refusing_with(ValueError):
            if name is None:
                handle = self._object.create_anonymous_group(*tracking)
            else:
                handle = self._object.create_group(encode_name(name), *tracking)
        return Group(self._session, handle, handle.info())

    def require_group(self, name: Name) -> "Group":
        """Returns the group at a path, and creates it if nothing is there.

        Raises `TypeError` if something other than a group is there.
        """
        return self._require(name, Group) if name in self else self.create_group(name)

    def create_merged(
        self,
        name: Name,
        tables: Iterable[HLObject],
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
        prefixes = kwds.get("efile_prefix"), kwds.get("virtual_prefix")
        if any(prefixes):
            names = [it[0] for it in dataset.external or ()]
            refuse_prefixes(*prefixes, names, is_virtual=dataset.is_virtual)
        return dataset

    def _ipython_key_completions_(self) -> list[str]:
        return completions_of(self)

    def _get_across_links(self, path: bytes, changes: dict[str, Any], *, getlink: bool) -> Any:
        """Does what `get` does, with these changes to the options of other files."""
        if not path:
            return None
        folder, last = os.path.split(path.rstrip(b"/") or b"/") if getlink else (path, b"")
        with refusing_with(KeyError, also=_BROKEN_LINKS):
            found = node_of(*open_across_links(self._session, self._object, folder, changes))
        if not getlink:
            return found
        return found._find_link(last or b".") if isinstance(found, Group) else None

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

    def __contains__(self, value: object) -> bool:
        return any(it is value or it == value for it in self)

    def __reversed__(self) -> Iterator[Any]:
        self._mapping._prefetch()
        return map(self._mapping.get, reversed(self._mapping))


class _Items(ItemsView[Name, Any]):
    _mapping: Group

    def __iter__(self) -> Iterator[tuple[Name, Any]]:
        self._mapping._prefetch()
        return ((name, self._mapping.get(name)) for name in self._mapping)

    def __contains__(self, item: Any) -> bool:
        name, value = item
        return name in self._mapping and bool(self._mapping.get(name) == value)

    def __reversed__(self) -> Iterator[tuple[Name, Any]]:
        self._mapping._prefetch()
        return ((name, self._mapping.get(name)) for name in reversed(self._mapping))

"""Group.copy, which follows the rules of libhdf5's H5Ocopy."""

import collections
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._base.names import name_as_text
from .._core import Entry, LinkKind, Object, ObjectKind, Type, TypeClass, Values
from .._files.session import Session
from .._files.walk import first_new_link
from .._indexing.blocks import block_shape, blocks_within
from .._indexing.numpy_index import select
from .._typing import Array, Identity
from .other_files import require_at_home
from .validity_bits import SUFFIX, find, folder_from, holds_bits, masks_of

_BLOCK_NBYTES = 16 << 20


@dataclass(frozen=True, kw_only=True)
class Rules:
    shallow: bool
    expand_soft: bool
    expand_external: bool
    expand_refs: bool
    without_attrs: bool
    threads: int


class Copier:
    """It makes the objects and links first, so that a reference can lead to any of the copies."""

    def __init__(self, rules: Rules, source_session: Session) -> None:
        self._rules = rules
        self._source_session = source_session
        self._copies: dict[Identity, Object] = {}
        self._unfilled: list[tuple[Object, Object]] = []
        self._new_links: list[tuple[Object, bytes]] = []
        # What may have validity bits outside the copied tree, with the place of its copy.
        self._maybe_masked: list[tuple[Object, Object, bytes]] = []

    def copy(self, source: Object, group: Object, path: bytes) -> None:
        """If it fails, no part of the copy stays."""
        try:
            self._copy_tree(source, group, path)
            while self._unfilled or self._maybe_masked:
                if self._unfilled:
                    self._fill(*self._unfilled.pop())
                else:
                    self._copy_masks(*self._maybe_masked.pop())
        except BaseException:
            for link in self._new_links:
                with contextlib.suppress(Exception):  # The first failure tells more.
                    link[0].delete_link(link[1])
            raise

    def _copy_tree(self, source: Object, group: Object, path: bytes) -> None:
        # Listed first, since the copy may lie within the source.
        steps = list(self._links_below(source))
        inner_links = collections.Counter(
            target.info().identity
            for _, link, target in steps
            if target is not None and link.link_kind == LinkKind.HARD
        )
        # A table's copy brings its bits along, and a loop over a group copies them by name too.
        folder = folder_from(source, group, path)
        if folder is None:
            new_link = first_new_link(group, path)
            self._create(source, group, path)
            self._new_links.append((group, new_link))
        else:
            self._copies[source.info().identity] = folder
            self._unfilled.append((source, folder))
        for parent, link, target in steps:
            home = self._copies[parent.info().identity]
            if home is folder:
                if home.find_link(link.name) is not None:
                    continue
                self._new_links.append((home, link.name))
            if target is None:
                _copy_symbolic_link(link, home)
            elif (known := self._copies.get(target.info().identity)) is not None:
                home.link_hard(link.name, known)
            else:
                self._create(target, home, link.name)
                info = target.info()
                if info.link_count > inner_links[info.identity] or (
                    self._rules.shallow
                    and info.kind == ObjectKind.DATASET
                    and parent.find_link(link.name + SUFFIX) is not None
                ):
                    self._maybe_masked.append((target, home, link.name))
        self._maybe_masked.append((source, group, path))

    def _copy_masks(self, table: Object, group: Object, path: bytes) -> None:
        """Without them, the copy's missing values would pass for numbers."""
        folder = path.rstrip(b"/") + SUFFIX
        for column, mask in masks_of(table, self._source_session).items():
            place = folder + b"/" + column
            if mask.info().identity in self._copies or holds_bits(group, place, mask):
                continue
            if find(group, place) is not None:
                raise RuntimeError(
                    f"the copy's validity bits belong at {name_as_text(place)!r}, which is taken"
                )
            if find(group, folder) is None:
                group.create_group(folder, False)
                self._new_links.append((group, folder))
            self._create(mask, group, place)
            self._new_links.append((group, place))
            del self._copies[mask.info().identity]  # Another column may share it.

    def _links_below(self, top: Object) -> Iterator[tuple[Object, Entry, Object | None]]:
        """Each link after one to its group, with the object to copy, if there is one."""
        groups = [top] if top.info().kind == ObjectKind.GROUP else []
        seen = {top.info().identity, *self._copies}
        while groups:
            parent = groups.pop()
            for link in parent.links(by_creation=True):
                target = self._target_of(parent, link)
                yield parent, link, target
                if target is not None and (info := target.info()).identity not in seen:
                    seen.add(info.identity)
                    if info.kind == ObjectKind.GROUP and not self._rules.shallow:
                        groups.append(target)

    def _target_of(self, parent: Object, link: Entry) -> Object | None:
        if link.link_kind == LinkKind.HARD:
            return parent.open(link.name)
        is_soft = link.link_kind == LinkKind.SOFT
        if self._rules.expand_soft if is_soft else self._rules.expand_external:
            with contextlib.suppress(KeyError, FileNotFoundError):  # Then it stays a link.
                return parent.open(link.name)
        return None

    def _create(self, source: Object, group: Object, path: bytes) -> None:
        if not self._rules.expand_external:
            require_at_home(source, self._source_session, "expand_external=True")
        info = source.info()
        if info.kind == ObjectKind.GROUP:
            made = group.create_group(path, info.tracks_order)
        elif info.kind == ObjectKind.DATASET:
            made = group.create_dataset_like(
                path, source.dataset(), self._fill_value(source, group)
            )
        else:
            made = group.commit_type(path, source.type(), info.tracks_order)
        self._copies[info.identity] = made
        self._unfilled.append((source, made))

    def _fill_value(self, source: Object, group: Object) -> bytes:
        """Empty if the source's serves as it is."""
        dataset = source.dataset()
        type_ = dataset.type()
        if not (dataset.has_fill_value() and _holds_references(type_)):
            return b""
        refusal = f"the fill value of {name_as_text(source.info().path)!r} holds"
        if type_.has_variable_part:
            raise RuntimeError(f"{refusal} both references and data of variable length")
        stored = np.zeros(type_.nbytes, np.uint8)
        dataset.fill_value().read(type_, stored)
        cleared = stored.copy()
        _clear_references(type_, cleared)
        if self._rules.expand_refs and not np.array_equal(cleared, stored):
            raise RuntimeError(f"{refusal} a reference, which expand_refs cannot follow")
        is_at_home = source.info().identity[:2] == group.info().identity[:2]
        return (stored if is_at_home else cleared).tobytes()

    def _fill(self, source: Object, copy: Object) -> None:
        info = source.info()
        if info.comment:
            copy.set_comment(info.comment)
        for entry in [] if self._rules.without_attrs else source.attributes(True):
            attribute = source.attribute(entry.name)
            type_ = attribute.type()
            values = self._translated(attribute.read_values(type_), source, copy)
            copy.write_attribute(entry.name, type_, attribute.space(), type_, values)
        if info.kind == ObjectKind.DATASET and source.dataset().holds_its_elements():
            self._copy_elements(source, copy)

    def _copy_elements(self, source: Object, copy: Object) -> None:
        old, new, threads = source.dataset(), copy.dataset(), self._rules.threads
        type_, shape, chunks = old.type(), old.space().shape, old.chunk_shape()
        if shape is None:
            return
        if chunks is None:
            block = block_shape(shape, None, _BLOCK_NBYTES // type_.nbytes)
            parts = blocks_within([range(it) for it in shape], block)
        elif type_.has_variable_part or _holds_references(type_):
            parts = (_chunk_at(start, chunks) for start in old.written_chunks())
        else:
            for start in old.written_chunks():
                old.copy_chunk(start, new)
            return
        for part in parts:
            space = select(part, shape).space()
            values = self._translated(old.read_values(type_, space, None, threads), source, copy)
            new.write(type_, space, values, threads)

    def _translated(self, values: Values, source: Object, copy: Object) -> Values:
        """With references that are right for the copy."""
        type_ = values.type()
        is_at_home = source.info().identity[:2] == copy.info().identity[:2]
        if (is_at_home and not self._rules.expand_refs) or not _holds_references(type_):
            return values
        if type_.type_class != TypeClass.REFERENCE:
            parts = range(len(_parts_of(type_)))
            children = [self._translated(values.child(i), source, copy) for i in parts]
            return Values.create(type_, values.count, b"", values.offsets(), children)
        elements = np.zeros(values.count, f"V{type_.nbytes}")
        if self._rules.expand_refs:
            values.copy_data(elements)
            for i, element in enumerate(elements.tolist()):
                elements[i] = self._expanded(type_, element, source, copy)
        return Values.create(type_, values.count, elements, b"", [])

    def _expanded(self, type_: Type, element: bytes, source: Object, copy: Object) -> bytes:
        if not any(element):
            return element
        target, region = source.follow(type_, element)
        identity = target.info().identity
        if identity not in self._copies:
            name = b"/~obj_pointed_by_%d" % identity[2]
            while copy.open(b"/").find_link(name[1:]) is not None:
                name += b"~"
            self._copy_tree(target, copy.open(b"/"), name)
        if region is None:
            return self._copies[identity].reference(type_)
        kind, numbers = region.stored_selection()
        selection = kind, len(region.shape or ()), np.array(numbers, np.uint64)
        return self._copies[identity].region_reference(type_, *selection)


def _copy_symbolic_link(link: Entry, group: Object) -> None:
    if link.link_kind == LinkKind.SOFT:
        group.link_soft(link.name, link.target_path)
    elif link.link_kind == LinkKind.EXTERNAL:
        group.link_external(link.name, link.target_file, link.target_path)
    else:
        raise OSError(f"only the program that defined its kind can copy the link {link.name!r}")


def _chunk_at(start: list[int], chunks: list[int]) -> tuple[slice, ...]:
    return tuple(slice(first, first + length) for first, length in zip(start, chunks, strict=True))


def _parts_of(type_: Type) -> list[Type]:
    if type_.type_class == TypeClass.COMPOUND:
        return [field for _, _, field in type_.fields()]
    has_base = type_.type_class in (TypeClass.ARRAY, TypeClass.VARIABLE_LIST)
    return [type_.base()] if has_base else []


def _clear_references(type_: Type, element: Array) -> None:
    if type_.type_class == TypeClass.REFERENCE:
        element[:] = 0
    elif type_.type_class == TypeClass.COMPOUND:
        for _, offset, field in type_.fields():
            _clear_references(field, element[offset : offset + field.nbytes])
    elif type_.type_class == TypeClass.ARRAY:
        for item in element.reshape(-1, type_.base().nbytes):
            _clear_references(type_.base(), item)


def _holds_references(type_: Type) -> bool:
    return type_.type_class == TypeClass.REFERENCE or any(map(_holds_references, _parts_of(type_)))

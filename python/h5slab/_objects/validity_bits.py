"""The validity bits of merged tables: those of PATH's column C are the dataset PATH_validity/C."""

import weakref
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from .._core import LinkKind, Object, ObjectKind, TypeClass, stamp_of
from .._files.session import Session
from .._files.walk import walk_links

SUFFIX = b"_validity"
_ELEMENT = b"x"

_PathsByAddress: TypeAlias = dict[int, list[bytes]]

# The latest search, with its file's stamp. Copying each object in turn would take quadratic time.
_searches: weakref.WeakKeyDictionary[Session, tuple[object, _PathsByAddress]]
_searches = weakref.WeakKeyDictionary()


def masks_of(table: Object, session: Session) -> dict[bytes, Object]:
    """By column, however the table was reached. A group's column is a table by itself too."""
    places = list(_places_of(table, session))
    folders = [find(group, name + SUFFIX) for group, name in places]
    masks = {
        name: mask
        for folder in folders
        if folder is not None and folder.info().kind == ObjectKind.GROUP
        for name in _columns_of(table)
        if (mask := _find_mask(folder, name)) is not None
    }
    if masks or table.info().kind != ObjectKind.DATASET:
        return masks
    for group, column in places:
        for parent, name in _places_of(group, session):
            if (mask := _find_mask(parent, name + SUFFIX + b"/" + column)) is not None:
                return dict.fromkeys(_columns_of(table), mask)
    return {}


def holds_bits(group: Object, path: bytes, mask: Object) -> bool:
    """Whether the same bits are at that path."""
    there = _find_mask(group, path)
    return there is not None and np.array_equal(_bits_of(there), _bits_of(mask))


def folder_from(source: Object, group: Object, path: bytes) -> Object | None:
    """The group at that path, if it holds nothing but bits that `source` holds too."""
    there = find(group, path) if path.rstrip(b"/").endswith(SUFFIX) else None
    if there is None or {source.info().kind, there.info().kind} != {ObjectKind.GROUP}:
        return None
    masks = {link.name: _find_mask(source, link.name) for link in there.links(False)}
    is_same = all(
        mask is not None and holds_bits(there, name, mask) for name, mask in masks.items()
    )
    return there if masks and is_same and not there.attributes(False) else None


def find(group: Object, path: bytes) -> Object | None:
    try:
        return group.open(path)
    except (KeyError, FileNotFoundError):
        return None


def _find_mask(group: Object, path: bytes) -> Object | None:
    found = find(group, path)
    if found is None or found.info().kind != ObjectKind.DATASET:
        return None
    type_, shape = found.dataset().type(), found.dataset().space().shape
    is_byte = type_.type_class == TypeClass.INTEGER and type_.nbytes == 1 and not type_.is_signed
    return found if is_byte and len(shape or ()) == 1 else None


def _bits_of(mask: Object) -> bytes:
    dataset = mask.dataset()
    bits = np.empty(dataset.space().shape or (), np.uint8)
    dataset.read(dataset.type(), dataset.space(), bits, None, 0)
    return bits.tobytes()


def _columns_of(table: Object) -> list[bytes]:
    kind = table.info().kind
    if kind == ObjectKind.GROUP:
        return [link.name for link in table.links(True)]
    if kind != ObjectKind.DATASET or len(table.dataset().space().shape or ()) != 1:
        return []
    type_ = table.dataset().type()
    is_plain = type_.type_class != TypeClass.COMPOUND
    return [_ELEMENT] if is_plain else [name for name, _, _ in type_.fields()]


def _places_of(it: Object, session: Session) -> Iterator[tuple[Object, bytes]]:
    """The groups and names of its hard links. Those that no bits go by may be left out."""
    info, root = it.info(), it.open(b"/")
    if info.identity == root.info().identity:
        return
    if info.link_count == 1 and (place := _place_at(info.path, it)) is not None:
        yield place
        return
    stamp = stamp_of(root)
    if session not in _searches or _searches[session][0] != stamp:
        _searches[session] = stamp, _search(root)
    for path in _searches[session][1].get(info.identity[2], []):
        if (place := _place_at(path, it)) is not None:
            yield place


def _place_at(path: bytes, it: Object) -> tuple[Object, bytes] | None:
    """None unless the path ends with a hard link to the object."""
    folder, _, name = path.rpartition(b"/")
    group = find(it, folder + b"/") if name else None
    if group is None or (info := group.info()).kind != ObjectKind.GROUP:
        return None
    link = group.find_link(name)
    if link is None or link.link_kind != LinkKind.HARD:
        return None
    return (group, name) if (*info.identity[:2], link.address) == it.info().identity else None


def _search(root: Object) -> _PathsByAddress:
    """The links that have bits beside them, and those within the groups that these lead to."""
    found: _PathsByAddress = {}
    for path in (
        b"/" + it.removesuffix(SUFFIX) for it, _ in walk_links(root) if it.endswith(SUFFIX)
    ):
        if (table := find(root, path)) is None:
            continue
        found.setdefault(table.info().identity[2], []).append(path)
        for link in table.links(False) if table.info().kind == ObjectKind.GROUP else []:
            found.setdefault(link.address, []).append(path + b"/" + link.name)
    return found

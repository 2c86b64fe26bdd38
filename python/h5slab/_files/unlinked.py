"""Keeps a deleted object usable until the next commit, if a variable still holds it.

h5py's users count on that, as in `f["new"] = f.pop("old")`.
"""

import contextlib
import weakref

from .._core import LinkKind, Object, StaleError
from .._typing import FileId, Identity
from .walk import visit_objects


class Claim:
    """It lives as long as any variable holds its object."""


_claims: weakref.WeakValueDictionary[Identity, Claim] = weakref.WeakValueDictionary()

# The library keeps these objects, and they have lost their claims since.
_abandoned: dict[FileId, list[tuple[Identity, Object]]] = {}


def claim(identity: Identity) -> Claim:
    return _claims.setdefault(identity, Claim())


def delete_link(root: Object, group: Object, path: bytes) -> None:
    abandoned = _abandoned.setdefault(root.info().identity[:2], [])
    with contextlib.suppress(IndexError):  # Or replacing a dataset in a loop would fill the disk.
        while True:
            identity, handle = abandoned.pop()
            if identity not in _claims:
                with contextlib.suppress(StaleError):
                    handle.stop_keeping()
    for handle in _at_and_below(group, path):
        identity = handle.info().identity
        if (held := _claims.get(identity)) is not None:
            handle.keep()
            weakref.finalize(held, abandoned.append, (identity, handle))
    group.delete_link(path)


def forget_abandoned(file_id: FileId) -> None:
    _abandoned.pop(file_id, None)


def _at_and_below(group: Object, path: bytes) -> list[Object]:
    """Nothing for another kind of link. Nor for what cannot be read, which can still be deleted."""
    folder, slash, name = path.rstrip(b"/").rpartition(b"/")
    try:
        parent = group.open(folder + slash or b".")
        link = parent.find_link(name)
        if link is None or link.link_kind != LinkKind.HARD:
            return []
        found = [parent.open(name)]
        visit_objects(found[0], lambda _, it: found.append(it))
        return found
    except (KeyError, OSError, ValueError):
        return []

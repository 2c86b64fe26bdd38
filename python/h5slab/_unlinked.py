"""Keeps a deleted object usable until the next commit, if a variable still holds it.

h5py's users count on that, as in `f["new"] = f.pop("old")`. The library drops an object with its
last link, so such a one gets a link in a hidden group, which no commit includes.
"""

import contextlib
import weakref

from ._core import LinkKind, Object, ObjectKind
from ._typing import FileId, Identity
from ._walk import HIDDEN_GROUP, walk


class Claim:
    """It lives as long as any variable holds its object."""


_claims: weakref.WeakValueDictionary[Identity, Claim] = weakref.WeakValueDictionary()

# What has a hidden link, and has lost its claim since.
_abandoned: dict[FileId, list[Identity]] = {}


def claim(identity: Identity) -> Claim:
    return _claims.setdefault(identity, Claim())


def delete_link(root: Object, group: Object, path: bytes) -> None:
    abandoned = _abandoned.setdefault(root.info().identity[:2], [])
    with contextlib.suppress(IndexError):  # Or replacing a dataset in a loop would fill the disk.
        while True:
            if (identity := abandoned.pop()) not in _claims:
                with contextlib.suppress(KeyError):
                    root.delete_link(_hidden_path(identity))
    handles = _at_and_below(group, path)
    if any(handle.info().identity in _claims for handle in handles):
        for handle in handles:
            _require_changeable(handle)
    for handle in handles:
        identity = handle.info().identity
        if (held := _claims.get(identity)) is not None:
            with contextlib.suppress(FileExistsError):
                root.link_hard(_hidden_path(identity), handle)
                weakref.finalize(held, abandoned.append, identity)
    group.delete_link(path)


def release_all(root: Object) -> None:
    _abandoned.pop(root.info().identity[:2], None)
    if root.find_link(HIDDEN_GROUP) is not None:
        root.delete_link(HIDDEN_GROUP)


def _hidden_path(identity: Identity) -> bytes:
    return b"%s/%d" % (HIDDEN_GROUP, identity[2])


def _require_changeable(handle: Object) -> None:
    """Tries a change that does nothing. At the commit, it would be too late to refuse."""
    with contextlib.suppress(KeyError):
        handle.delete_attribute(HIDDEN_GROUP)


def _at_and_below(group: Object, path: bytes) -> list[Object]:
    """Nothing for another kind of link. Nor for what cannot be read, which can still be deleted."""
    folder, slash, name = path.rstrip(b"/").rpartition(b"/")
    try:
        parent = group.open(folder + slash or b".")
        link = parent.find_link(name)
        if link is None or link.link_kind != LinkKind.HARD:
            return []
        top = parent.open(name)
        below = walk(top) if top.info().kind == ObjectKind.GROUP else ()
        return [top, *(it for _, it in below)]
    except (KeyError, OSError, ValueError):
        return []

"""Finds the file that holds an object, and the path that leads to it there."""

import contextlib
import os

from .._core import Object, ObjectInfo, StaleError
from .session import Session


def home_of(session: Session, handle: Object, info: ObjectInfo) -> Session:
    """Returns a session on the object's own file: `session`, unless an external link led away."""
    if info.identity[:2] == session.root.info().identity[:2]:
        return session
    return session.share(handle, os.fsdecode(info.file_path))


def path_of(session: Session, handle: Object, info: ObjectInfo) -> bytes | None:
    """Returns the object's present path in its own file, or None if no link leads to it."""
    home = home_of(session, handle, info)
    if home is session and info.path and not home.is_writable:
        return info.path
    # The object may have been moved, or been reached by a reference or from another file.
    with contextlib.suppress(KeyError, OSError):
        if info.path and home.root.open(info.path).info().identity == info.identity:
            return info.path
    try:
        return handle.find_path()
    except StaleError:  # It was deleted or rolled back.
        return None


def require_path(session: Session, handle: Object, info: ObjectInfo) -> bytes:
    """Returns what `path_of` does, and raises if the file is closed or there is no path."""
    session.require_open()
    path = path_of(session, handle, info)
    if path is None:
        raise ValueError("no link leads to the object")
    return path

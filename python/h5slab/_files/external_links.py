"""Follows a path, and opens the files that it crosses into with options of their own.

The library finds each file, and so applies its search path and the rule `other_files`.
"""

import dataclasses
import os
from typing import Any

from .._core import Mode, Object
from .file_state import fail_as_changed
from .locations import home_of, require_path
from .open_arguments import choice, ignores_locks
from .session import Session

_MODES = {None: Mode.READ, "r": Mode.READ, "r+": Mode.UPDATE}


def link_options(
    session: Session, mode: str | None, locking: bool | str | None, swmr: bool | None
) -> dict[str, Any]:
    """Checks h5py's arguments for external links, and returns the options that they change."""
    changes: dict[str, Any] = {"mode": choice("elink_mode", mode, _MODES)}
    if mode == "r+" and not session.is_writable:
        raise ValueError("elink_mode cannot be 'r+' in a file that is open for reading only")
    if session.is_writable and session.swmr_mode and (mode == "r" or swmr not in (None, True)):
        raise ValueError("elink_mode and elink_swmr cannot differ from a writer in swmr_mode")
    if locking is not None:
        changes["ignore_locks"] = ignores_locks(locking)
    if swmr is not None:
        changes["swmr"] = bool(swmr)
    return changes


def open_across_links(
    session: Session, group: Object, path: bytes, changes: dict[str, Any]
) -> tuple[Session, Object]:
    """Returns the object at the path from `group`, with the session that it belongs to."""
    handle = group.open(b"/" if path.startswith(b"/") else b".")
    for name in filter(None, path.split(b"/")):
        file_id = handle.info().identity[:2]
        finder, handle = _open_member(session, handle, name, changes)
        info = handle.info()
        if info.identity[:2] == file_id:
            continue
        inner_path = require_path(finder, handle, info)
        del finder, handle  # They hold a reader's lock, which would keep a writer out.
        filename = os.fsdecode(info.file_path)
        options = dataclasses.replace(session.options.for_linked_file(filename), **changes)
        session = Session(filename, options)
        handle = session.root.open(inner_path)
    return session, handle


def _open_member(
    session: Session, group: Object, name: bytes, changes: dict[str, Any]
) -> tuple[Session, Object]:
    """A lock on the target must not hide where it is, if the final open may get past that lock."""
    try:
        return session, group.open(name)
    except BlockingIOError:
        may_get_past = changes.get("ignore_locks") or changes["mode"] == Mode.UPDATE
        if not may_get_past or session.options.is_in_memory:
            raise
    info = group.info()
    home = home_of(session, group, info)
    options = dataclasses.replace(home.options, mode=Mode.READ, ignore_locks=True, swmr=True)
    finder = Session(home.absolute_path, options)
    same_group = finder.root.open(require_path(session, group, info))
    if same_group.info().identity != info.identity:
        fail_as_changed(home.filename)
    return finder, same_group.open(name)

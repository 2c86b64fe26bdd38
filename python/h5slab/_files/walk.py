"""Goes through the links of a group, and along a path."""

from collections.abc import Callable
from typing import TypeVar

from .._core import Object, visit_links

T = TypeVar("T")


def first_new_link(group: Object, path: bytes) -> bytes:
    """Creating `path` makes this link first, so deleting it takes back all that was made."""
    names = path.rstrip(b"/").split(b"/")
    for count in range(1, len(names)):
        try:
            group.open((prefix := b"/".join(names[:count])) or b"/")
        except KeyError:
            return prefix
    return path


def visit_objects(group: Object, function: Callable[[bytes, Object], T | None]) -> T | None:
    """Passes each object below `group` once, with its relative path, until there is a result."""
    return visit_links(group, lambda path, it: None if it is None else function(path, it))

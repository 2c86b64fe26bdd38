from collections.abc import Iterator

from .._core import LinkKind, Object, ObjectKind


def first_new_link(group: Object, path: bytes) -> bytes:
    """Creating `path` makes this link first, so deleting it takes back all that was made."""
    names = path.rstrip(b"/").split(b"/")
    for count in range(1, len(names)):
        try:
            group.open((prefix := b"/".join(names[:count])) or b"/")
        except KeyError:
            return prefix
    return path


def walk_links(group: Object) -> Iterator[tuple[bytes, Object | None]]:
    """The relative path of each link below `group`: depth first, and by name.

    The first hard link to an object comes with that object.
    """
    seen = {group.info().identity[2]}
    stack = [(b"", group, iter(group.links(by_creation=False)))]
    while stack:
        prefix, parent, links = stack[-1]
        link = next(links, None)
        if link is None:
            stack.pop()
        elif link.link_kind != LinkKind.HARD or link.address in seen:
            yield prefix + link.name, None
        else:
            seen.add(link.address)
            child = parent.open(link.name)
            is_group = child.info().kind == ObjectKind.GROUP
            yield prefix + link.name, child
            if is_group:
                below = child.links(by_creation=False)
                stack.append((prefix + link.name + b"/", child, iter(below)))


def walk(group: Object) -> Iterator[tuple[bytes, Object]]:
    """Each object below `group` once, with its relative path."""
    return ((path, child) for path, child in walk_links(group) if child is not None)

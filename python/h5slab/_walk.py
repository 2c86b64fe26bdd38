from collections.abc import Iterator

from ._core import LinkKind, Object, ObjectKind


def walk(group: Object) -> Iterator[tuple[bytes, Object]]:
    """Each object below `group` once, with its relative path: depth first, and by name."""
    seen = {group.info().identity[2]}
    stack = [(b"", group, iter(group.links(False)))]
    while stack:
        prefix, parent, links = stack[-1]
        link = next(links, None)
        if link is None:
            stack.pop()
        elif link.link_kind == LinkKind.HARD and link.address not in seen:
            seen.add(link.address)
            child = parent.open(link.name)
            is_group = child.info().kind == ObjectKind.GROUP
            yield prefix + link.name, child
            if is_group:
                stack.append((prefix + link.name + b"/", child, iter(child.links(False))))

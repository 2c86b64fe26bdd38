"""Numbers the phony dimensions as h5netcdf does, for programs that give its `phony_dims`."""

import itertools
from collections.abc import Iterable

from .netcdf_layout import Scope


def rename_as_h5netcdf(root: Scope, top: Scope, phony_dims: str) -> None:
    """With "sort" all groups count, and with "access" only those above `top` and from it down."""
    scopes = list(root.subtree())
    taken = {it.name for scope in scopes for it in scope.dimensions if not it.is_phony}
    names = (name for it in itertools.count() if (name := f"phony_dim_{it}") not in taken)
    for scope in scopes if phony_dims == "sort" else _on_the_way(scopes, top):
        phony = [it for it in scope.dimensions if it.is_phony]
        lengths = [it.first_length for it in phony]
        for dimension in sorted(phony, key=lambda it: lengths.index(it.first_length)):
            dimension.name = next(names)


def _on_the_way(scopes: list[Scope], top: Scope) -> Iterable[Scope]:
    def contains(outer: Scope, inner: Scope) -> bool:
        return f"{inner.path}/".startswith(f"{outer.path.rstrip('/')}/")

    return (it for it in scopes if contains(it, top) or contains(top, it))

"""Names and paths, which are bytes in the file."""

from collections.abc import Iterable, Iterator, KeysView
from typing import Any

from .._typing import Name


class Names(KeysView[Name]):
    """A view of keys whose repr shows the names, where Python's own would show their owner."""

    _mapping: Any

    def __reversed__(self) -> Iterator[Name]:
        yield from reversed(self._mapping)

    def __repr__(self) -> str:
        return f"<h5slab names {list(self)}>"


def encode_name(name: object) -> bytes:
    if isinstance(name, str):
        return name.encode("utf-8", "surrogateescape")
    if isinstance(name, bytes):
        return name
    raise TypeError(f"expected a name of str or bytes, found {type(name).__name__}")


def decode_name(name: bytes) -> Name:
    """Returns the name as str, or as bytes if it is not UTF-8."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name


def name_as_text(name: Name) -> str:
    """Returns the name as str even if it is not UTF-8. encode_name() restores the bytes."""
    return name if isinstance(name, str) else name.decode("utf-8", "surrogateescape")


def completions_of(names: Iterable[Name]) -> list[str]:
    """Returns what IPython is to offer between square brackets."""
    return sorted(map(name_as_text, names))

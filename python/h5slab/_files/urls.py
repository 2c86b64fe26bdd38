"""URLs, whose password and query are secrets."""

import os
import urllib.parse
from dataclasses import dataclass

from .. import _core


def is_url(name: str | bytes) -> bool:
    return _core.is_url(os.fsencode(name))


def without_secrets(name: str | bytes) -> str:
    """Returns a URL as the library's messages show it, and a path as it is."""
    return os.fsdecode(_core.without_secrets(os.fsencode(name)))


def repr_without_secrets(argument: object) -> str:
    if isinstance(argument, str | bytes) and is_url(argument):
        return repr(without_secrets(argument))
    return repr(argument)


@dataclass(frozen=True)
class Url:
    """A URL with its secrets, which its repr leaves out. It opens as a path does."""

    whole: str

    def __fspath__(self) -> str:
        return self.whole

    def __repr__(self) -> str:
        return repr(without_secrets(self.whole))

    def on_same_site(self, other: str) -> "Url | None":
        """Returns `other` with this one's login, or None if its scheme, host or port differs."""
        own, theirs = urllib.parse.urlsplit(self.whole), urllib.parse.urlsplit(other)
        if (own.scheme, own.hostname, own.port) != (theirs.scheme, theirs.hostname, theirs.port):
            return None
        return Url(other.replace(theirs.netloc, own.netloc, 1))

"""Checks `storage_options`. No message here quotes a value, since it may be a secret."""

import dataclasses
import datetime
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class StorageOptions:
    """How to reach a URL. None and 0 mean the library's default."""

    endpoint_url: str | None = None
    region: str | None = None
    key: str | None = None
    secret: str | None = None
    token: str | None = None
    profile: str | None = None
    anon: bool = False
    requester_pays: bool = False
    # Each load of a pickle may make another function, which must not defeat xarray's file cache.
    credentials: Callable[[], Any] | None = dataclasses.field(default=None, compare=False)
    headers: tuple[str, ...] = ()  # Each is a whole line.
    ca_file: str | None = None
    timeout: float = 0.0

    @staticmethod
    def of(given: "Mapping[str, Any] | StorageOptions | None") -> "StorageOptions | None":
        if given is None or isinstance(given, StorageOptions):
            return given
        _require_names("storage_options", given, _CHECKS)
        checked = {name: _CHECKS[name](name, it) for name, it in given.items() if it is not None}
        return StorageOptions(**checked) if checked else None

    def renew(self) -> tuple[str, str, str, int]:
        """Calls `credentials`, and returns the key, the secret, the token and the expiry."""
        assert self.credentials is not None
        fresh = self.credentials()
        _require_names("the credentials", fresh, ("key", "secret", "token", "expires_at"))
        expiry = fresh.get("expires_at") or 0
        if not isinstance(expiry, datetime.datetime | numbers.Real):
            raise _wrong_type("expires_at", "a datetime, or seconds since 1970", expiry)
        return (
            _text("key", fresh.get("key")),
            _text("secret", fresh.get("secret")),
            _text("token", fresh.get("token") or ""),
            int(expiry.timestamp() if isinstance(expiry, datetime.datetime) else float(expiry)),
        )


def _wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"expected {name} to be {wanted}, found {type(value).__name__}")


def _require_names(subject: str, given: object, known: Iterable[str]) -> None:
    if not isinstance(given, Mapping):
        raise _wrong_type(subject, "a mapping", given)
    for name in given:
        if name not in known:
            raise TypeError(f"{subject} cannot have {name!r}; the names are {', '.join(known)}")


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise _wrong_type(name, "a str", value)
    if not value.isprintable():
        raise ValueError(f"{name} holds a line break, or another character that is not printable")
    return value


def _flag(name: str, value: object) -> bool:
    if isinstance(value, str):  # "False" would be true.
        raise _wrong_type(name, "a bool", value)
    return bool(value)


def _function(name: str, value: object) -> object:
    if not callable(value):
        raise _wrong_type(name, "a function", value)
    return value


def _header_lines(name: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, Mapping):
        raise _wrong_type(name, "a mapping", value)
    return tuple(
        _text("a header's name", key) + ": " + _text("a header's value", text)
        for key, text in value.items()
    )


def _absolute_path(name: str, value: Any) -> str:
    """A worker may have another working folder."""
    return _text(name, os.path.abspath(os.fsdecode(value)))


def _seconds(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise _wrong_type(name, "a number of seconds", value)
    if not 0 < float(value) < math.inf:
        raise ValueError(f"expected {name} to be positive and finite, found {value}")
    return float(value)


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("endpoint_url", "region", "key", "secret", "token", "profile"), _text),
    "anon": _flag,
    "requester_pays": _flag,
    "credentials": _function,
    "headers": _header_lines,
    "ca_file": _absolute_path,
    "timeout": _seconds,
}

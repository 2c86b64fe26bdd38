"""Opens a file where its name and h5py's `driver` say that its bytes are."""

import dataclasses
import os
from typing import Any

from .._core import Mode
from .file_objects import is_file_object
from .memory import Image, open_in_memory
from .session import Options, Session
from .urls import Url, is_url, without_secrets


def open_session(
    name: Any, options: Options, driver: str | None, *, has_backing_store: bool
) -> Session:
    """Takes an `Image`, a file object, a URL or a path."""
    if isinstance(name, Image):
        return open_in_memory(name, _with_driver(options, driver, "an image", "core"))
    if is_file_object(name):
        return open_in_memory(name, _with_driver(options, driver, "a file object", "fileobj"))
    filename = os.fsdecode(name)
    if is_url(filename):
        options = _with_driver(options, driver, "a URL", "ros3")
        return Session(without_secrets(filename), dataclasses.replace(options, url=Url(filename)))
    options = _with_driver(options, driver, "a path", "sec2", "stdio", "core")
    if has_backing_store or options.mode == Mode.READ:
        return Session(filename, options)
    return open_in_memory(
        Image(_first_bytes(filename, options), may_borrow=True), options, filename
    )


def _with_driver(options: Options, driver: str | None, place: str, *drivers: str) -> Options:
    """The first of `drivers` is the default."""
    if driver is not None and driver not in drivers:
        raise ValueError(f"expected a driver of {list(drivers)} for {place}, found {driver!r}")
    name = driver or drivers[0]
    return options if name == options.driver else dataclasses.replace(options, driver=name)


def _first_bytes(filename: str, options: Options) -> bytes:
    """Returns what a file in memory starts with, if it stands in for the one at this path."""
    has_contents = os.path.exists(filename) and os.path.getsize(filename) > 0
    if options.mode != Mode.UPDATE and not (options.mode == Mode.UPDATE_OR_CREATE and has_contents):
        return b""
    original = Session(filename, dataclasses.replace(options, mode=Mode.READ))
    try:
        return original.handle.image()
    finally:
        original.close()

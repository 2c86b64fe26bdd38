"""The file that to_netcdf writes, which gets all of the changes or none."""

import atexit
import contextlib
import os
from collections.abc import Callable
from typing import Any, TypeVar

from .._base.interrupts import run_before_ctrl_c
from .._files.file_objects import is_file_object
from .._objects.file import File
from .turns import turn_to_write

T = TypeVar("T")


def write_file(
    place: Any, mode: str, options: dict[str, Any], fill: Callable[[File, bool], T]
) -> T:
    """Passes `fill` the file and whether it is new, and commits unless that raises.

    `place` is a path, a file object, or None for memory. It is no context manager, since Ctrl-C
    can skip the end of those that are written in Python.
    """
    with turn_to_write(place):
        output = _Output(place, mode, options)
        try:
            atexit.register(output.give_up)  # The exit would commit a daemon thread's half.
            run_before_ctrl_c(output.open)  # A file that was dropped would commit too.
            return output.fill_and_close(fill)
        except BaseException:
            output.give_up()
            raise
        finally:
            atexit.unregister(output.give_up)


class _Output:
    def __init__(self, place: Any, mode: str, options: dict[str, Any]) -> None:
        self._place = place
        self._mode = mode
        self._options = options
        self._process = os.getpid()
        self._file: File | None = None
        self._created: str | None = None

    def open(self) -> None:
        place, options = self._place, self._options
        if place is None:
            self._file = File.in_memory(track_order=True, **options)
        elif isinstance(place, str) and not os.path.exists(place):
            self._created = os.path.realpath(place)
            self._file = File(self._created, "x", track_order=True, **options)
        else:
            self._mode = "w" if _is_empty(place) else self._mode
            self._file = File(place, self._mode, track_order=True, **options)

    def fill_and_close(self, fill: Callable[[File, bool], T]) -> T:
        file = self._file
        assert file is not None
        is_new = self._mode == "w" or self._place is None or self._created is not None
        # A transaction starts with a commit, which would put an empty file in the old one's place.
        replaces = self._mode == "w" and self._created is None
        with contextlib.nullcontext() if replaces else file.transaction():
            result = fill(file, is_new)
        file.flush()
        file.close()
        return result

    def give_up(self) -> None:
        if os.getpid() != self._process:  # A forked child inherits the handler for the exit.
            return
        if self._file is None or self._file._session.handle.is_closed:
            return
        if self._created is not None:  # It is still locked, so no other writer has filled it.
            with contextlib.suppress(OSError):
                os.remove(self._created)
        self._file._session.handle.abandon()


def _is_empty(place: Any) -> bool:
    if not is_file_object(place):
        return os.path.getsize(place) == 0
    place.seek(0, os.SEEK_END)
    return place.tell() == 0

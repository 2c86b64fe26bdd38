"""The file that to_netcdf writes, which gets all of the changes or none."""

import atexit
import contextlib
import os
from collections.abc import Iterator
from typing import Any

from .._files.file_objects import is_file_object
from .._objects.file import File
from .turns import turn_to_write


@contextlib.contextmanager
def output_file(place: Any, mode: str, **options: Any) -> Iterator[tuple[File, bool]]:
    """Yields the file and whether it is new, and commits unless the block raises.

    `place` is a path, a file object, or None for memory.
    """
    with turn_to_write(place), _opened(place, mode, options) as opened:
        yield opened


@contextlib.contextmanager
def _opened(place: Any, mode: str, options: dict[str, Any]) -> Iterator[tuple[File, bool]]:
    created = None
    if place is None:
        file = File.in_memory(track_order=True, **options)
    elif isinstance(place, str) and not os.path.exists(place):
        created = os.path.realpath(place)
        file = File(created, "x", track_order=True, **options)
    else:
        mode = "w" if _is_empty(place) else mode
        file = File(place, mode, track_order=True, **options)
    is_new = mode == "w" or place is None or created is not None
    process = os.getpid()

    def give_up() -> None:
        if os.getpid() != process:  # A forked child inherits the handler for the exit.
            return
        if created is not None:  # It goes while it is locked, so no other writer has filled it.
            with contextlib.suppress(OSError):
                os.remove(created)
        file._session.handle.abandon()

    atexit.register(give_up)  # The interpreter's exit would commit a daemon thread's half.
    try:
        # A transaction starts with a commit, which would put an empty file in the old one's place.
        replaces = mode == "w" and created is None
        with contextlib.nullcontext() if replaces else file.transaction():
            yield file, is_new
        file.flush()
    except BaseException:
        give_up()
        raise
    finally:
        atexit.unregister(give_up)
    file.close()


def _is_empty(place: Any) -> bool:
    if not is_file_object(place):
        return os.path.getsize(place) == 0
    place.seek(0, os.SEEK_END)
    return place.tell() == 0

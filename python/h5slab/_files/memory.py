"""Opens files that have no path."""

import dataclasses
import os
from typing import Any

from .. import _core
from .._core import Mode
from .file_objects import FileObject, ObjectSource
from .session import Options, Session


class Image:
    """The bytes of a whole file. It tells them from a path, which may be bytes too."""

    def __init__(self, buffer: Any, *, may_borrow: bool) -> None:
        """Copies a buffer that could change, unless it may borrow that."""
        try:
            view = memoryview(buffer)
        except TypeError:
            raise TypeError(f"expected a file's bytes, found {type(buffer).__name__}") from None
        with view:
            if not view.c_contiguous:
                raise ValueError("expected a file's bytes in one piece, found a strided buffer")
            self.buffer = buffer if may_borrow or type(buffer) is bytes else view.tobytes()


def open_in_memory(place: Image | FileObject, options: Options, name: str = "") -> Session:
    """Without a `name`, an image has the one that the library makes up for messages."""
    for_library = options.for_library()
    if isinstance(place, Image):
        handle = _core.File.open_image(place.buffer, for_library)
    else:
        source = ObjectSource(place, writes=options.mode != Mode.READ)
        handle = _core.File.open_object(source, for_library)
        name = source.filename
    label = name or os.fsdecode(handle.root().info().file_path)
    return Session(label, dataclasses.replace(options, is_in_memory=True), handle)

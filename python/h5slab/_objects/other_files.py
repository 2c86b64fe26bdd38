"""Keeps other files' bytes out of copies: a file from a stranger can name the user's own."""

import contextlib
import os
from collections.abc import Iterator

from .._core import Object, OtherFiles, sources_of, stamp_of
from .._files.session import Session


@contextlib.contextmanager
def suggesting(other_way: str, session: Session) -> Iterator[None]:
    """Adds Python's way to allow it to the library's refusal of another file's data."""
    try:
        yield
    except PermissionError as error:
        if session.options.other_files == OtherFiles.DEFAULT:
            error.args = (f"{error}, or pass {other_way}",)
        raise


def require_own_elements(dataset: Object, session: Session, other_way: str) -> None:
    """Refuses a dataset that lies in another file than the session's, or draws on another."""
    info = dataset.info()
    if info.identity[:2] != session.root.info().identity[:2]:
        _refuse(info.file_path, session, other_way)
    for source in sources_of(dataset.dataset()):
        if source.now[:2] != stamp_of(dataset)[:2]:
            _refuse(source.path, session, other_way)


def _refuse(other_file: bytes, session: Session, other_way: str) -> None:
    if session.options.other_files != OtherFiles.ANY:
        raise PermissionError(
            f"{session.filename!r} leads to the file {os.fsdecode(other_file)!r}, whose data would "
            f"go into the copy; if that is what you want, pass {other_way}, or open the file with "
            "other_files='any'"
        )

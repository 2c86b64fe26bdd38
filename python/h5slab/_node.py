"""What groups, datasets and committed types have in common."""

import contextlib
import itertools
import os
from typing import TYPE_CHECKING, Any, ClassVar, Self, SupportsIndex, TypeVar

from . import _core
from ._attributes import AttributeManager
from ._dataset_state import DatasetState
from ._dtypes import dtype_of
from ._names import decode_name, encode_name
from ._references import Reference
from ._session import Session
from ._state import fail_as_changed, file_state, moment_after
from ._typing import DType, Name
from ._unlinked import claim
from ._walk import walk

if TYPE_CHECKING:
    from ._file import File
    from ._group import Group

T = TypeVar("T", bound="Node")

# Of a live file, a group's pickle samples the datasets among this many objects.
_MOST_LANDMARKS = 16


class Node:
    _classes: ClassVar[dict[_core.ObjectKind, type["Node"]]] = {}

    def __init_subclass__(cls, kind: _core.ObjectKind | None = None) -> None:
        super().__init_subclass__()
        if kind is not None:
            Node._classes[kind] = cls

    def __init__(self, session: Session, handle: _core.Object, info: _core.ObjectInfo) -> None:
        self._session = session
        self._object = handle
        self._info = info
        self._claim = claim(info.identity) if session.is_writable else None

    @property
    def attrs(self) -> AttributeManager:
        return AttributeManager(self)

    @property
    def name(self) -> Name | None:
        """Its path in `file`. None if that is closed, or if no link leads here any more."""
        if not self:
            return None
        home = self._home()
        if home is self._session and self._info.path and not home.is_writable:
            return decode_name(self._info.path)
        found = self._find_path(home.root)
        return None if found is None else decode_name(found)

    @property
    def file(self) -> "File":
        """The file that holds it, to which an external link may have led."""
        from ._file import File

        return File._of_session(self._home())

    @property
    def parent(self) -> "Group":
        group: Group = self.file[os.path.dirname(self._require_name())]
        return group

    @property
    def ref(self) -> Reference:
        # It is only an address, so unlike a region it needs no writable file.
        type_ = _core.Type.reference(_core.ReferenceKind.OBJECT)
        return Reference(self._object.info().identity[2].to_bytes(type_.nbytes, "little"), type_)

    def __bool__(self) -> bool:
        return not self._session.handle.is_closed

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented  # So an array compares its elements with a dataset's.
        return self._info.identity == other._info.identity

    def __hash__(self) -> int:
        return hash(self._info.identity)

    def __copy__(self) -> Self:
        return _node_as(type(self), self._session, self._object)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        self._session.require_open()
        home, path = self._home(), encode_name(self._require_name())
        is_live = home.state().is_live
        node: Any = self
        if self._info.kind == _core.ObjectKind.DATASET:
            return _reopen, (home, path, {path: DatasetState(node)})
        copied_at = home.copied_at or moment_after(home.opened_at)
        return _reopen, (home, path, _landmarks_of(home) if is_live else {}, type(self), copied_at)

    def __repr__(self) -> str:
        kind = f"h5slab.{type(self).__name__}"
        try:
            return f"<{kind} {self._describe()}>" if self else f"<closed {kind}>"
        except _core.StaleError:
            return f"<stale {kind}>"

    def _describe(self) -> str:
        return repr(self.name)

    def _follow(self, reference: Reference) -> Any:
        return node_of(self._session, reference._follow(self._object)[0])

    def _home(self) -> Session:
        if self._info.identity[:2] == self._session.root.info().identity[:2]:
            return self._session
        return self._session.share(self._object, os.fsdecode(self._info.file_path))

    def _find_path(self, root: _core.Object) -> bytes | None:
        """It may have been moved, or been reached by a reference or from another file."""
        for path in (self._info.path, b"/"):
            try:
                if path and root.open(path).info().identity == self._info.identity:
                    return path
            except (KeyError, OSError):
                continue
        paths = (path for path, it in walk(root) if it.info().identity == self._info.identity)
        return next((b"/" + path for path in paths), None)

    def _require_name(self) -> Name:
        self._session.require_open()
        name = self.name
        if name is None:
            raise ValueError("no link leads to the object")
        return name


class Datatype(Node, kind=_core.ObjectKind.TYPE):
    """A committed type. Datasets and attributes that are created with it share it."""

    @property
    def dtype(self) -> DType:
        return dtype_of(self._stored_type())

    def _stored_type(self) -> _core.Type:
        return self._object.type()

    def _describe(self) -> str:
        return f"{self.name!r}: {self._stored_type()}"


def node_of(session: Session, handle: _core.Object) -> Any:
    """A Group, a Dataset or a Datatype."""
    info = handle.info()
    if session.copied_at and info.identity[:2] != session.root.info().identity[:2]:
        session.require_older_than_copy([file_state(handle)])
    return Node._classes[info.kind](session, handle, info)


def dataset_at(session: Session, path: bytes) -> Any:
    """For a caller that holds it to a DatasetState."""
    dataset = node_of(session, session.root.open(path))
    if dataset._info.kind != _core.ObjectKind.DATASET:
        fail_as_changed(session.filename)
    dataset._open_source()
    return dataset


def _node_as(kind: type[T], session: Session, handle: _core.Object) -> T:
    """A File's own constructor would open a path."""
    node = kind.__new__(kind)
    Node.__init__(node, session, handle, handle.info())
    return node


def _landmarks_of(session: Session) -> dict[bytes, DatasetState]:
    """They tell a live file that has grown from one that was begun again."""
    landmarks = {}
    for path, handle in itertools.islice(walk(session.root), _MOST_LANDMARKS):
        if handle.info().kind == _core.ObjectKind.DATASET:
            with contextlib.suppress(OSError, TypeError):  # It need not be readable.
                landmarks[path] = DatasetState(dataset_at(session, path))
    return landmarks


def _reopen(
    session: Session,
    path: bytes,
    states: dict[bytes, DatasetState],
    kind: type[Node] | None = None,
    copied_at: int | None = None,
) -> Any:
    """`kind` and `copied_at` are for all but datasets."""
    try:
        datasets = {each: dataset_at(session, each) for each in states}
    except KeyError:
        fail_as_changed(session.filename)
    for each, state in states.items():
        state.require(datasets[each])
    if kind is None:
        return datasets[path]
    session.copied_at = copied_at
    return _node_as(kind, session, session.root.open(path))

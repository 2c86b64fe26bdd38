"""What groups, datasets and committed types have in common."""

import contextlib
import itertools
import os
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    Self,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    cast,
)

from .. import _core
from .._base.names import decode_name, encode_name
from .._dtypes.references import Reference
from .._dtypes.type_mapping import dtype_of
from .._files.file_state import moment_after
from .._files.locations import home_of, path_of, require_path
from .._files.session import Session
from .._files.walk import visit_objects
from .._indexing.regions import RegionReferences
from .._io.dataset_state import DatasetState
from .._io.stored_dataset import StoredDataset
from .._typing import DType, Name
from .attributes import AttributeManager

# h5py's interface is a circle: a file holds objects, and each object names its file. Only these
# two annotations follow it.
if TYPE_CHECKING:
    from .file import File
    from .group import Group

T = TypeVar("T", bound="HLObject")
Kind: TypeAlias = _core.ObjectKind | Literal["file"]

# Of a live file, a group's pickle samples the datasets among this many objects.
_MOST_LANDMARKS = 16


class HLObject:
    """An object in an open file: the base of `File`, `Group`, `Dataset` and `Datatype`."""

    # A subclass names the `kind` of object that it stands for. So a node can make its file, its
    # members and the targets of its references without knowing their classes.
    _classes: ClassVar[dict[Kind, type["HLObject"]]] = {}

    def __init_subclass__(cls, kind: Kind | None = None) -> None:
        super().__init_subclass__()
        if kind is not None:
            HLObject._classes[kind] = cls

    def __init__(self, session: Session, handle: _core.Object, info: _core.ObjectInfo) -> None:
        self._session = session
        self._object = handle
        self._known_info = info
        self._known_at = session.refresh_count
        if session.is_writable:
            handle.keep()  # Users of h5py count on it, as in `f["new"] = f.pop("old")`.

    @property
    def _info(self) -> _core.ObjectInfo:
        """A refresh may have found another object at the path. Without any, it stays as it was."""
        if self._known_at != (now := self._session.refresh_count):
            with contextlib.suppress(_core.StaleError):
                self._known_info, self._known_at = self._object.info(), now
        return self._known_info

    def _is_gone(self) -> bool:
        return bool(self) and self._known_at != self._session.refresh_count

    @property
    def attrs(self) -> AttributeManager:
        """The object's attributes, as a mapping from names to values."""
        return AttributeManager(self._object, self)

    @property
    def name(self) -> Name | None:
        """The object's path in `file`, or None if that is closed or no link leads here any more."""
        path = path_of(self._session, self._object, self._info) if self else None
        return None if path is None else decode_name(path)

    @property
    def file(self) -> "File":
        """The file that holds the object, to which an external link may have led."""
        home = self._home()
        return cast("File", _node_as(HLObject._classes["file"], home, home.root))

    @property
    def parent(self) -> "Group":
        """The group that holds the last link of `name`. The root group is its own parent."""
        group: Group = self.file[os.path.dirname(self._require_name())]
        return group

    @property
    def ref(self) -> Reference:
        """A reference to the object, which can be stored in its file. `f[ref]` follows it."""
        # It is only an address, so unlike a region it needs no writable file.
        type_ = _core.Type.reference(_core.ReferenceKind.OBJECT)
        return Reference(self._object.info().identity[2].to_bytes(type_.nbytes, "little"), type_)

    @property
    def regionref(self) -> RegionReferences:
        """Makes references to parts of a dataset: `d[d.regionref[2:5]]` reads `d[2:5]`.

        That of any object can describe such a reference into its file.
        """
        return RegionReferences(self._object, self)

    def __bool__(self) -> bool:
        """Returns whether the object's file is still open."""
        return not self._session.handle.is_closed

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HLObject):
            return NotImplemented  # So an array compares its elements with a dataset's.
        is_same = self._info.identity == other._info.identity
        return self is other or (is_same and not self._is_gone() and not other._is_gone())

    def __hash__(self) -> int:
        return hash(self._info.identity)

    def __copy__(self) -> Self:
        return _node_as(type(self), self._session, self._object)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        path = encode_name(self._require_name())
        home = self._home()
        is_live = home.state().is_live
        copied_at = home.copied_at or moment_after(home.opened_at)
        return _reopen, (home, path, _landmarks_of(home) if is_live else {}, type(self), copied_at)

    def __repr__(self) -> str:
        kind = f"h5slab.{type(self).__name__}"
        try:
            return f"<{kind} {self._describe()}>" if self else f"<closed {kind}>"
        except _core.StaleError:
            return f"<stale {kind}>"

    def _describe(self) -> str:
        """Returns what the repr shows after the name of the class."""
        return repr(self.name)

    def _follow(self, reference: Reference) -> Any:
        return node_of(self._session, reference._follow(self._object)[0])

    def _home(self) -> Session:
        """Returns a session on the file that holds the object."""
        return home_of(self._session, self._object, self._info)

    def _require_name(self) -> Name:
        return decode_name(require_path(self._session, self._object, self._info))


class Datatype(HLObject, kind=_core.ObjectKind.TYPE):
    """A type that is stored under a name of its own, as by `f["name"] = np.dtype("f4")`.

    Datasets and attributes that are created with it as their `dtype` share it.
    """

    @property
    def dtype(self) -> DType:
        """The NumPy dtype that stands for the type."""
        return dtype_of(self._stored_type())

    def _stored_type(self) -> _core.Type:
        return self._object.type()

    def _describe(self) -> str:
        return f"{self.name!r}: {self._stored_type()}"


def node_of(session: Session, handle: _core.Object) -> Any:
    """Wraps a handle in a Group, a Dataset or a Datatype."""
    info = handle.info()
    if session.copied_at:
        session.require_home_older_than_copy(handle, info)
    return HLObject._classes[info.kind](session, handle, info)


def _node_as(kind: type[T], session: Session, handle: _core.Object) -> T:
    """Makes a node without its class's constructor, which for a File would open a path."""
    node = kind.__new__(kind)
    HLObject.__init__(node, session, handle, handle.info())
    return node


def _landmarks_of(session: Session) -> dict[bytes, DatasetState]:
    """Samples the first datasets, which tell a live file that grew from one that began again."""
    landmarks: dict[bytes, DatasetState] = {}
    count = itertools.count(1)

    def note(path: bytes, handle: _core.Object) -> bool | None:
        if handle.info().kind == _core.ObjectKind.DATASET:
            with contextlib.suppress(OSError, TypeError):  # It need not be readable.
                landmarks[path] = DatasetState(StoredDataset.at(session, path))
        return True if next(count) == _MOST_LANDMARKS else None

    visit_objects(session.root, note)
    return landmarks


def _reopen(
    session: Session,
    path: bytes,
    landmarks: dict[bytes, DatasetState],
    kind: type[HLObject],
    copied_at: int,
) -> HLObject:
    """Loads the pickle of any node but a dataset."""
    for landmark, state in landmarks.items():
        state.reopen(session, landmark)
    session.copied_at = copied_at
    return _node_as(kind, session, session.root.open(path))

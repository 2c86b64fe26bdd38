"""Dimension scales and labels, in the attributes that libhdf5's H5DS functions use."""

import itertools
from collections.abc import Iterator
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from .._base.errors import refusing_with
from .._base.interrupts import run_to_the_end
from .._base.names import decode_name, encode_name
from .._core import Object, ObjectInfo, ReferenceKind, Space, Type, Values
from .._dtypes.references import Reference
from .._dtypes.special_dtypes import ref_dtype, string_dtype
from .._dtypes.type_mapping import type_of
from .._typing import Array, Name
from .attributes import AttributeManager

_SCALE_CLASS = b"DIMENSION_SCALE"
_LABELS = "DIMENSION_LABELS"
_SCALES = "DIMENSION_LIST"  # A dataset has a list of references there for each axis.
_USERS = "REFERENCE_LIST"  # A scale lists there the datasets and axes that use it.
_USER = np.dtype([("dataset", ref_dtype), ("dimension", "u4")], align=True)
_USER_TYPE = type_of(_USER)
_ADDRESS_TYPE = Type.reference(ReferenceKind.OBJECT)
_LIST_TYPE = Type.variable_list(_ADDRESS_TYPE)
_STORED_USER = np.dtype([("dataset", "u8"), ("dimension", "u4")], align=True)  # It has an address.


class _Dataset(Protocol):
    """What dimension scales need of a dataset."""

    _object: Object

    @property
    def _info(self) -> ObjectInfo: ...
    @property
    def attrs(self) -> AttributeManager: ...
    @property
    def ndim(self) -> int: ...
    @property
    def ref(self) -> Reference: ...
    def _follow(self, reference: Reference) -> Any: ...


DatasetT = TypeVar("DatasetT", bound=_Dataset)


def is_scale(dataset: _Dataset) -> bool:
    return _text_of(dataset, "CLASS") == _SCALE_CLASS


def make_scale(dataset: _Dataset, name: Name | None) -> None:
    """Marks the dataset as a scale. With None, any name that it has stays."""
    if _SCALES in dataset.attrs:
        raise RuntimeError(f"{dataset!r} has scales, so it cannot be one")

    def write() -> None:
        if name is not None:
            _write_text(dataset, b"NAME", encode_name(name))
        _write_text(dataset, b"CLASS", _SCALE_CLASS)

    run_to_the_end(write)


class Dimensions(Generic[DatasetT]):
    """What `d.dims` gives: a sequence with a `Dimension` for each axis."""

    def __init__(self, dataset: DatasetT) -> None:
        self._dataset = dataset

    def __getitem__(self, axis: int) -> "Dimension[DatasetT]":
        """Returns an axis by its number, which may be negative."""
        return Dimension(self._dataset, range(len(self))[axis])

    def __len__(self) -> int:
        """Returns the number of axes."""
        return self._dataset.ndim

    def __iter__(self) -> Iterator["Dimension[DatasetT]"]:
        """Yields the axes in order."""
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<h5slab.Dimensions of {self._dataset!r}>"


class Dimension(Generic[DatasetT]):
    """An axis of a dataset, with its label and the dimension scales that give its coordinates."""

    def __init__(self, dataset: DatasetT, axis: int) -> None:
        self._dataset = dataset
        self._axis = axis

    @property
    def label(self) -> Name:
        """The axis's name for people, or "" if it has none. It can be assigned to."""
        return decode_name(self._labels()[self._axis])

    @label.setter
    def label(self, text: Name) -> None:
        labels = self._labels()
        labels[self._axis] = encode_name(text)
        self._dataset.attrs.create(_LABELS, labels, dtype=string_dtype("ascii"))

    def attach_scale(self, dset: DatasetT) -> None:
        """Attaches a dataset as a scale of this axis, and makes it a scale if it is none yet.

        Raises `RuntimeError` unless `dset` is another dataset of the same file. A dataset cannot
        both be a scale and have one.
        """
        own = self._dataset
        if dset == own or dset._info.identity[:2] != own._info.identity[:2]:
            raise RuntimeError(f"a scale must be another dataset of the same file, found {dset!r}")
        if is_scale(own):
            raise RuntimeError(f"{own!r} is a scale, so it cannot have one")
        run_to_the_end(lambda: self._attach(dset))

    def detach_scale(self, dset: DatasetT) -> None:
        """Detaches a scale from this axis, or raises `RuntimeError` if it is not attached."""
        lists = self._lists()
        scales = lists[self._axis]
        places = [i for i, it in enumerate(scales) if _leads_to(it, dset)]
        if not places or dset._info.identity[:2] != self._dataset._info.identity[:2]:
            raise RuntimeError(f"{dset!r} is no scale of {self!r}")
        scales[places[0]] = scales[-1]  # libhdf5 leaves them in this order too.

        def write() -> None:
            self._write_lists([*lists[: self._axis], scales[:-1], *lists[self._axis + 1 :]])
            _write_users(dset, self._other_users(dset))

        run_to_the_end(write)

    def keys(self) -> list[Name]:
        """Returns the names that `make_scale` gave to the attached scales."""
        return [name for name, _ in self.items()]

    def values(self) -> list[DatasetT]:
        """Returns the attached scales, which are datasets."""
        return [self._dataset._follow(it) for it in self._lists()[self._axis]]

    def items(self) -> list[tuple[Name, DatasetT]]:
        """Returns a pair of a name and a dataset for each attached scale."""
        return [(decode_name(_text_of(scale, "NAME")), scale) for scale in self.values()]

    def __getitem__(self, item: int | Name) -> DatasetT:
        """Returns an attached scale by its number or its name."""
        if not isinstance(item, str | bytes):
            return self.values()[item]
        for scale in self.values():
            if _text_of(scale, "NAME") == encode_name(item):
                return scale
        raise KeyError(item)

    def __iter__(self) -> Iterator[Name]:
        """Yields the names of the attached scales."""
        return iter(self.keys())

    def __len__(self) -> int:
        """Returns the number of attached scales."""
        return len(self._lists()[self._axis])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dimension) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self._dataset, self._axis))

    def __repr__(self) -> str:
        return f"<h5slab.Dimension {self._axis} of {self._dataset!r}>"

    def _attach(self, scale: DatasetT) -> None:
        if not is_scale(scale):
            make_scale(scale, None)
        lists = self._lists()
        if not any(_leads_to(it, scale) for it in lists[self._axis]):
            user = np.array([(self._dataset._info.identity[2], self._axis)], _STORED_USER)
            # NumPy joins records slowly.
            rows = self._other_users(scale).tobytes() + user.tobytes()
            _write_users(scale, np.frombuffer(rows, _STORED_USER))
            lists[self._axis].append(scale.ref)
            self._write_lists(lists)

    def _per_axis(self, attribute: str, missing: Any) -> list[Any]:
        """Returns an attribute's items, cut or padded with `missing` to one for each axis."""
        rank, attrs = self._dataset.ndim, self._dataset.attrs
        items = np.ravel(attrs[attribute]) if attribute in attrs else ()
        return [*items, *[missing] * rank][:rank]

    def _labels(self) -> list[bytes]:
        return [encode_name(label) for label in self._per_axis(_LABELS, b"")]

    def _lists(self) -> list[list[Reference]]:
        return [list(scales) for scales in self._per_axis(_SCALES, ())]

    def _write_lists(self, lists: list[list[Reference]]) -> None:
        if not any(lists):
            if _SCALES in self._dataset.attrs:
                del self._dataset.attrs[_SCALES]
            return
        offsets = np.array([0, *itertools.accumulate(map(len, lists))], np.int64)
        addresses = [it._stored_as(_ADDRESS_TYPE) for scales in lists for it in scales]
        items = Values.create(_ADDRESS_TYPE, len(addresses), b"".join(addresses), b"", [])
        values = Values.create(_LIST_TYPE, len(lists), b"", offsets, [items])
        name, space = encode_name(_SCALES), Space((len(lists),))
        with refusing_with(OSError):
            self._dataset._object.write_attribute(name, _LIST_TYPE, space, _LIST_TYPE, values)

    def _other_users(self, scale: DatasetT) -> Array:
        """Returns the datasets and axes that have the scale attached, apart from this axis."""
        users = _read_users(scale)
        is_own = users["dataset"] == self._dataset._info.identity[2]
        if not is_own.any():
            return users
        others: Array = users[~is_own | (users["dimension"] != self._axis)]
        return others


def _leads_to(reference: Reference, dataset: _Dataset) -> bool:
    """Compares the address alone, since what other references led to may have been deleted."""
    return int.from_bytes(reference._element, "little") == dataset._info.identity[2]


def _read_users(scale: _Dataset) -> Array:
    """Returns records of `_STORED_USER`. A scale may have too many to make objects of."""
    if _USERS not in scale.attrs:
        return np.empty(0, _STORED_USER)
    attribute = scale._object.attribute(encode_name(_USERS))
    fields = attribute.type().fields()
    names = tuple(decode_name(name) for name, _, _ in fields)
    if names == _USER.names and fields[0][2].reference_kind == ReferenceKind.OBJECT:
        users = np.zeros(attribute.space().shape or (), _STORED_USER)
        attribute.read(_USER_TYPE, users)
        return users.ravel()
    pairs = [(reference._stored_as(_ADDRESS_TYPE), axis) for reference, axis in scale.attrs[_USERS]]
    return np.array([(int.from_bytes(it, "little"), axis) for it, axis in pairs], _STORED_USER)


def _write_users(scale: _Dataset, users: Array) -> None:
    if users.size > 0:
        name, space = encode_name(_USERS), Space(users.shape)
        with refusing_with(OSError):
            scale._object.write_attribute(name, _USER_TYPE, space, _USER_TYPE, users)
    elif _USERS in scale.attrs:
        del scale.attrs[_USERS]


def _text_of(dataset: _Dataset, attribute: str) -> bytes:
    attrs = dataset.attrs
    text = attrs[attribute] if attribute in attrs else None  # A KeyError would take far longer.
    return encode_name(text) if isinstance(text, str | bytes) else b""


def _write_text(dataset: _Dataset, attribute: bytes, text: bytes) -> None:
    """Writes a string that ends with a NUL, since libhdf5 takes no other for a scale."""
    type_ = Type.terminated_string(len(text) + 1)
    dataset._object.write_attribute(attribute, type_, Space(()), type_, np.array(text + b"\0"))

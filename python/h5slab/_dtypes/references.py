"""References, as values. A file follows them: `f[reference]`, or `dataset[region_reference]`."""

from .. import _core


class Reference:
    """Leads to an object. One that was made without arguments is null, and false."""

    __slots__ = ("_element", "_type")

    def __init__(self, _element: bytes = b"", _type: _core.Type | None = None) -> None:
        self._element = _element
        self._type = _type

    def __bool__(self) -> bool:
        return any(self._element)

    def __repr__(self) -> str:
        return f"<h5slab.{type(self).__name__}{'' if self else ' (null)'}>"

    def _follow(self, origin: _core.Object) -> tuple[_core.Object, _core.Space | None]:
        if not self or self._type is None:
            raise ValueError("the reference is null")
        return origin.follow(self._type, self._element)

    def _stored_as(self, type_: _core.Type) -> bytes:
        if not self or self._type is None:
            return bytes(type_.nbytes)
        if self._type.reference_kind != type_.reference_kind:
            raise TypeError(f"expected {type_}, found {self._type}")
        return self._element.ljust(type_.nbytes, b"\0")


class RegionReference(Reference):
    """Leads to a selection in a dataset."""

    __slots__ = ()

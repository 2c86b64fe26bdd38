"""References, as values. A file follows them: `f[reference]`, or `dataset[region_reference]`."""

from .. import _core


class Reference:
    """A value that leads to an object of a file: `obj.ref` makes it, and `f[ref]` follows it.

    Datasets and attributes of `ref_dtype` store it. `Reference()` is the null reference.
    """

    __slots__ = ("_element", "_type")

    def __init__(self, _element: bytes = b"", _type: _core.Type | None = None) -> None:
        self._element = _element
        self._type = _type

    def __bool__(self) -> bool:
        """Returns False for the null reference."""
        return any(self._element)

    def __repr__(self) -> str:
        return f"<h5slab.{type(self).__name__}{'' if self else ' (null)'}>"

    def _follow(self, origin: _core.Object) -> tuple[_core.Object, _core.Space | None]:
        """Returns the target in the file of `origin`, and the region if there is one."""
        if not self or self._type is None:
            raise ValueError("the reference is null")
        return origin.follow(self._type, self._element)

    def _stored_as(self, type_: _core.Type) -> bytes:
        """Returns the bytes that an element of that type of reference holds."""
        if not self or self._type is None:
            return bytes(type_.nbytes)
        if self._type.reference_kind != type_.reference_kind:
            own, wanted = (it.reference_kind.name.lower() for it in (self._type, type_))
            raise TypeError(f"cannot convert {own} references to {wanted} references")
        return self._element.ljust(type_.nbytes, b"\0")


class RegionReference(Reference):
    """A value that leads to a part of a dataset: `d.regionref[index]` makes it.

    `d[ref]` reads that part, and `f[ref]` gives the dataset. `regionref_dtype` stores it.
    """

    __slots__ = ()

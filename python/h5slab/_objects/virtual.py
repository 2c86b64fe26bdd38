"""The mappings of a virtual dataset, as h5py presents them."""

import copy
import math
import os
from typing import Any, NamedTuple, Self

from .. import _core
from .._base.names import encode_name
from .._core import SelectionKind
from .._dtypes.initial_contents import to_shape
from .._indexing.mapped_space import UNLIMITED, MappedSpace, select_mapped, stored_space
from .._io.stored_dataset import StoredDataset
from .._typing import Name, Shape


class VirtualSource:
    """A dataset that a virtual dataset is to draw on. Index it once to take only a part.

    In a path or a name that you give, "%%" stands for a percent sign, and "%b" for the number of a
    block in an unlimited slice of the layout. The path "." is the virtual dataset's own file.

    Args:
        path_or_dataset: The path of a file, which need not exist yet. Or a dataset, and then no
            other argument.
        name: The dataset's path in that file.
        shape: The dataset's shape.
        dtype: The dataset's dtype. It is kept for your own use, since a read converts from any.
        maxshape: The dataset's largest shape. It too is only kept.
    """

    def __init__(
        self,
        path_or_dataset: Any,
        name: Name | None = None,
        shape: Any = None,
        dtype: Any = None,
        maxshape: Any = None,
    ) -> None:
        self._has_literal_names = not isinstance(path_or_dataset, str | bytes | os.PathLike)
        path = path_or_dataset
        if self._has_literal_names:
            if any(it is not None for it in (name, shape, dtype, maxshape)):
                raise TypeError("a source that is given as a dataset takes no other argument")
            if not hasattr(dataset := path_or_dataset, "maxshape"):
                raise TypeError(f"expected a path or a dataset, found {dataset!r}")
            path, name, shape = dataset.file.filename, dataset.name, dataset.shape
            dtype, maxshape = dataset.dtype, dataset.maxshape
        if name is None or shape is None:
            raise TypeError("a source needs a name and a shape")
        self.path = path
        self.name = name
        self.shape = to_shape(shape)
        self.dtype = dtype
        limits = _as_tuple(self.shape if maxshape is None else maxshape)
        self.maxshape = tuple(UNLIMITED if it is None else it for it in limits)
        self._part: MappedSpace | None = None

    def __getitem__(self, key: Any) -> Self:
        """Returns the part that an index selects: of integers, slices and increasing lists."""
        if self._part is not None:
            raise RuntimeError("a VirtualSource can be indexed only once")
        part = copy.copy(self)
        part._part, part.shape = select_mapped(key, self.shape)
        return part

    def _stored_name(self, name: bytes) -> bytes:
        return name.replace(b"%", b"%%") if self._has_literal_names else name


class VirtualLayout:
    """Collects the mappings of a virtual dataset, for `Group.create_virtual_dataset`.

    ```python
    layout = h5slab.VirtualLayout((2, 1000), "f8")
    layout[0] = h5slab.VirtualSource("1.h5", "x", shape=(1000,))
    layout[1, :500] = h5slab.VirtualSource("2.h5", "x", shape=(1000,))[::2]
    ```

    Args:
        shape: The virtual dataset's shape.
        dtype: Its dtype, or a `Datatype`.
        maxshape: The largest shape to which unlimited slices may let it grow, with None for an
            unlimited axis.
        filename: The path of the file that it is meant for. Any other then refuses it.
    """

    def __init__(self, shape: Any, dtype: Any, maxshape: Any = None, filename: Any = None) -> None:
        self.shape = to_shape(shape)
        self.dtype = dtype
        self.maxshape = None if maxshape is None else _as_tuple(maxshape)
        self._filename = filename
        self._assigned: list[tuple[VirtualSource, MappedSpace]] = []

    def __setitem__(self, key: Any, source: VirtualSource) -> None:
        """Maps the elements that an index selects to those of a source, in row-major order.

        Both must have the same number of elements, or else it raises `ValueError`. A slice that
        stops at `UNLIMITED` follows the source as that grows. Where mappings overlap, the last
        counts.
        """
        if not isinstance(source, VirtualSource):
            raise TypeError(f"expected a VirtualSource, found {type(source).__name__}")
        place, shape = select_mapped(key, self.shape)
        part = source._part
        if not place._is_unlimited:
            expected = math.prod(shape)
        elif part is None:  # Each block has a source, whose size only this side knows.
            _, _, counts, blocks = place.get_regular_hyperslab()
            expected = math.prod(it for it in counts + blocks if it != UNLIMITED)
        else:
            expected = None  # The library compares these.
        if expected is not None and expected != math.prod(source.shape):
            raise ValueError(
                f"the index selects {expected} elements, and the source a different number: "
                f"{math.prod(source.shape)}"
            )
        if place._stored[0] != SelectionKind.NONE and expected != 0:
            self._assigned.append((copy.copy(source), place))

    def _mappings_for(self, filename: str) -> list[Any]:
        """Returns the mappings as the library takes them. That file itself becomes "."."""
        own = os.fsencode(filename)
        if self._filename is not None and os.fsencode(self._filename) != own:
            raise ValueError(f"the layout is meant for {self._filename!r}, and not {filename!r}")
        mappings = []
        for source, place in self._assigned:
            path = os.fsencode(source.path)
            file = b"." if path == own else source._stored_name(path)
            name = source._stored_name(encode_name(source.name))
            part = source._part or MappedSpace._of_everything()
            mappings.append((file, name, part._stored, place._stored))
        return mappings


class VirtualMapping(NamedTuple):
    """One mapping of a virtual dataset, as `Dataset.virtual_sources` lists it.

    Attributes:
        vspace: The selection in the virtual dataset.
        file_name: The source's file as it is stored, with "." for the virtual dataset's own.
        dset_name: The source's path in that file.
        src_space: The selection in the source.
    """

    vspace: MappedSpace
    file_name: str
    dset_name: str
    src_space: MappedSpace


def mappings_of(dataset: StoredDataset) -> list[VirtualMapping]:
    extent: Shape = dataset.shape or ()
    return [
        VirtualMapping(
            stored_space(*in_virtual, extent),
            os.fsdecode(file),
            name.decode("utf-8", "surrogateescape"),
            stored_space(*in_source),
        )
        for file, name, in_source, in_virtual in _core.mappings_of(dataset.handle)
    ]


def _as_tuple(lengths: Any) -> tuple[Any, ...]:
    return tuple(lengths) if hasattr(lengths, "__iter__") else (lengths,)

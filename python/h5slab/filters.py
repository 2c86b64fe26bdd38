"""The filters that this build has, and objects that stand for a filter with its settings.

`encode` and `decode` hold the names of those that h5slab applies and undoes by itself. Pass
`Gzip(level=6)`, or any other `FilterRefBase`, to `create_dataset` as `compression` or with `**`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._objects.storage_keywords import COMPRESSORS, DEFLATE, FLETCHER32, SCALE_OFFSET, SHUFFLE

_NUMBERS = COMPRESSORS | {"shuffle": SHUFFLE, "fletcher32": FLETCHER32, "scaleoffset": SCALE_OFFSET}

encode: tuple[str, ...] = tuple(it for it in _NUMBERS if _core.is_filter_native(_NUMBERS[it]))
decode: tuple[str, ...] = encode


class FilterRefBase(Mapping[str, Any]):
    """A filter with its settings, as a mapping of `compression` and `compression_opts`.

    Attributes:
        filter_id: The filter's registered number, which a subclass sets.
        filter_options: Its parameters.
    """

    filter_id: int | None = None
    filter_options: tuple[int, ...] = ()

    def __getitem__(self, key: str) -> Any:
        """Returns the value of one of the two arguments."""
        return self._arguments()[key]

    def __iter__(self) -> Iterator[str]:
        """Yields the names of the two arguments."""
        return iter(self._arguments())

    def __len__(self) -> int:
        """Returns 2."""
        return len(self._arguments())

    def __hash__(self) -> int:
        return hash((self.filter_id, self.filter_options))

    def _arguments(self) -> dict[str, Any]:
        return {"compression": self.filter_id, "compression_opts": self.filter_options}


class Gzip(FilterRefBase):
    """The filter deflate, at a `level` from 0 to 9."""

    filter_id = DEFLATE

    def __init__(self, level: int = 4) -> None:
        self.filter_options = (level,)

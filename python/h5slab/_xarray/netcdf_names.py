"""The names that netCDF allows."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")

NOT_A_COORDINATE = "_nc4_non_coord_"  # It goes before a variable's name that a dimension has too.

_MOST_NBYTES = 256
_NAME = re.compile(r"[\w\x80-\U0010ffff][^/\x00-\x1f\x7f]*(?<! )")


def netcdf_name(name: object) -> str:
    """Returns the name as the netCDF library would store it, or raises if that would refuse it."""
    if not isinstance(name, str):
        raise TypeError(f"netCDF's names are strings, found {name!r}")
    normal = unicodedata.normalize("NFC", name)
    if not _NAME.fullmatch(normal) or len(normal.encode()) > _MOST_NBYTES:
        raise ValueError(
            f"{name!r} is no netCDF name, which starts with a letter, a digit or '_', has at most"
            f" {_MOST_NBYTES} bytes, and has no '/', control character or space at its end"
        )
    if normal.startswith(NOT_A_COORDINATE):
        raise ValueError(f"netCDF reserves the names that start as {name!r} does")
    return normal


def by_netcdf_name(items: Mapping[Any, T]) -> dict[str, T]:
    """Returns the items under the names that netCDF would store, which must all differ."""
    renamed = {netcdf_name(name): item for name, item in items.items()}
    if len(renamed) < len(items):
        raise ValueError(f"two of {list(items)} are one name in Unicode's normal form")
    return renamed

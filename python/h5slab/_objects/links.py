"""What `group.get(name, getlink=True)` gives, and `group[name] = link` takes."""

import os
from dataclasses import dataclass

from .._typing import Name


@dataclass(frozen=True)
class HardLink:
    """What `group.get(name, getlink=True)` gives for an ordinary link.

    It has no content. To make a hard link, assign the object itself: `f["new"] = f["old"]`.
    """


@dataclass(frozen=True)
class SoftLink:
    """A link to a path in the same file, made by `f["name"] = SoftLink("/path")`.

    Attributes:
        path: Where it leads. Nothing needs to be there.
    """

    path: Name


@dataclass(frozen=True)
class ExternalLink:
    """A link into another file, made by `f["name"] = ExternalLink("other.h5", "/path")`.

    Unlike in h5py, what it leads to can only be read, unless `get` has `elink_mode="r+"`.

    Attributes:
        filename: The other file's path.
        path: The object's path within that file.
    """

    filename: Name | os.PathLike[str]
    path: Name

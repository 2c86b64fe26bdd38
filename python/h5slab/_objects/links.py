"""What `group.get(name, getlink=True)` gives, and `group[name] = link` takes."""

import os
from dataclasses import dataclass

from .._typing import Name


@dataclass(frozen=True)
class HardLink:
    """It has no content. To make one, assign the object itself."""


@dataclass(frozen=True)
class SoftLink:
    path: Name


@dataclass(frozen=True)
class ExternalLink:
    filename: Name | os.PathLike[str]
    path: Name

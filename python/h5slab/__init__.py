"""Fast reads and safe writes of ordinary HDF5 files, with h5py's names and h5py's results.

```python
with h5slab.File("run.h5") as f:
    every_tenth = f["x"][1::10]
```
"""

import types as _types

# NumPy comes first. In a conda environment it loads that one's libstdc++, which PyTorch may need.
import numpy as _numpy  # noqa: F401

from . import _core, filters, h5, version
from ._acceleration.accelerate import Acceleration, accelerate
from ._base.config import Config, get_config
from ._base.plugins import find_hdf5plugin as _find_hdf5plugin
from ._core import StaleError, device_count
from ._dtypes.references import Reference, RegionReference
from ._dtypes.special_dtypes import (
    Empty,
    check_complex_dtype,
    check_dtype,
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
    complex_compat_dtype,
    enum_dtype,
    opaque_dtype,
    ref_dtype,
    regionref_dtype,
    special_dtype,
    string_dtype,
    vlen_dtype,
)
from ._gpu.device_array import DeviceArray
from ._indexing.mapped_space import UNLIMITED
from ._indexing.multi_block import MultiBlockSlice
from ._objects.attributes import AttributeManager
from ._objects.dataset import Dataset
from ._objects.file import File, is_hdf5
from ._objects.group import Group
from ._objects.joining import concatenate, stack
from ._objects.links import ExternalLink, HardLink, SoftLink
from ._objects.merge import merge
from ._objects.node import Datatype, HLObject
from ._objects.query_results import Hits, Rows
from ._objects.view import ReadReport, View
from ._objects.virtual import VirtualLayout, VirtualSource
from ._reductions.description import Description

__version__: str = _core.version

__all__ = [
    "UNLIMITED",
    "Acceleration",
    "AttributeManager",
    "Config",
    "Dataset",
    "Datatype",
    "Description",
    "DeviceArray",
    "Empty",
    "ExternalLink",
    "File",
    "Group",
    "HLObject",
    "HardLink",
    "Hits",
    "MultiBlockSlice",
    "ReadReport",
    "Reference",
    "RegionReference",
    "Rows",
    "SoftLink",
    "StaleError",
    "View",
    "VirtualLayout",
    "VirtualSource",
    "accelerate",
    "check_complex_dtype",
    "check_dtype",
    "check_enum_dtype",
    "check_opaque_dtype",
    "check_ref_dtype",
    "check_string_dtype",
    "check_vlen_dtype",
    "complex_compat_dtype",
    "concatenate",
    "device_count",
    "enum_dtype",
    "filters",
    "get_config",
    "h5",
    "is_hdf5",
    "merge",
    "opaque_dtype",
    "ref_dtype",
    "regionref_dtype",
    "special_dtype",
    "stack",
    "string_dtype",
    "version",
    "vlen_dtype",
]


def _claim_public_names() -> None:
    """Makes reprs, tracebacks and pickles say `h5slab.File`, not the module that defines it."""
    for public in map(globals().__getitem__, __all__):
        if isinstance(public, type | _types.FunctionType):
            public.__module__ = __name__


_claim_public_names()
_find_hdf5plugin()

"""The versions of h5slab, and of the libhdf5 with which it edits files, under h5py's names.

`version` and `hdf5_version` are text, and `version_tuple` and `hdf5_version_tuple` have three
numbers. `info` is a summary for a bug report. Asking for libhdf5's version loads that library,
which need not be the one that h5py uses.
"""

import platform

import numpy as np

from . import _core

version: str = _core.version
version_tuple: tuple[int, ...] = tuple(map(int, version.split(".")))

# These get their values in __getattr__, so that an import does not load libhdf5.
hdf5_version: str
hdf5_version_tuple: tuple[int, int, int]
info: str


def __getattr__(name: str) -> object:
    if name == "hdf5_version_tuple":
        return _core.libhdf5_version()
    if name == "hdf5_version":
        return ".".join(map(str, _core.libhdf5_version()))
    if name == "info":
        versions = {
            "h5slab": version,
            "HDF5": __getattr__("hdf5_version"),
            "Python": platform.python_version(),
            "NumPy": np.__version__,
        }
        return "".join(f"{part:8}{its_version}\n" for part, its_version in versions.items())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

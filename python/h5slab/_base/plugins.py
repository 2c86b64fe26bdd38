"""Tells the library where this Python has hdf5plugin."""

import importlib.util
import os

from .._core import add_plugin_folder


def find_hdf5plugin() -> None:
    """It does not import the package, which would import h5py and load every plugin."""
    try:
        package = importlib.util.find_spec("hdf5plugin")
    except ValueError:  # Something that is no package has taken its place.
        return
    for folder in (package.submodule_search_locations or ()) if package else ():
        add_plugin_folder(os.fsencode(os.path.join(folder, "plugins")))

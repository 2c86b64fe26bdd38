"""The command on virtual datasets whose sources are new, damaged or missing."""

import os
import zlib

import h5py
import hdf5plugin
import numpy as np
import pytest

DATA = np.arange(1, 100001, dtype="i4")


def write(folder, libver=None, **options):
    with h5py.File(folder / "source.h5", "w", libver=libver) as file:
        file.create_dataset("x", data=DATA, chunks=DATA.shape, **options)
    layout = h5py.VirtualLayout(DATA.shape, DATA.dtype)
    layout[:] = h5py.VirtualSource("source.h5", "x", DATA.shape)
    with h5py.File(folder / "virtual.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    return folder / "virtual.h5"


def test_a_source_in_a_newer_format_is_read(h5slab, tmp_path):
    path = write(tmp_path, libver="latest", compression="gzip")
    assert h5slab("read", path, "x", ":3").stdout == "1\n2\n3\n"


@pytest.mark.parametrize("selection", [":100", ":"])
def test_a_source_chunk_that_inflates_short_is_named(h5slab, tmp_path, selection):
    path = write(tmp_path, compression="gzip")
    with h5py.File(tmp_path / "source.h5", "r+") as file:
        file["x"].id.write_direct_chunk((0,), zlib.compress(b"short"))
    assert "chunk at (0)" in h5slab("read", path, "x", selection, expect=1).stderr


def test_a_source_whose_filter_is_missing_says_how_to_get_it(h5slab, tmp_path):
    path = write(tmp_path, **hdf5plugin.SZ3(absolute=0.1))
    environment = os.environ | {"HDF5_PLUGIN_PRELOAD": "::"}
    message = h5slab("read", path, "x", expect=1, env=environment).stderr
    assert "32024" in message
    assert "HDF5_PLUGIN_PATH" in message


def test_check_names_a_missing_source(h5slab, tmp_path):
    path = write(tmp_path)
    h5slab("check", path)
    (tmp_path / "source.h5").unlink()
    result = h5slab("check", path, expect=None)
    assert result.returncode != 0
    assert '"source.h5" is missing' in result.stdout + result.stderr

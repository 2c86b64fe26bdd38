"""The registered filters, as their own plugins write them."""

import os

import h5py
import hdf5plugin
import numpy as np
import pytest

NATIVE = {
    "zstd": hdf5plugin.Zstd(),
    "lz4": hdf5plugin.LZ4(),
    "lz4 in blocks": hdf5plugin.LZ4(nbytes=1000),
    "lzf": {"compression": "lzf"},
    "shuffle, lzf": {"compression": "lzf", "shuffle": True},
    "shuffle, zstd, fletcher32": {**hdf5plugin.Zstd(), "shuffle": True, "fletcher32": True},
    **{f"bitshuffle {c}": hdf5plugin.Bitshuffle(cname=c) for c in ("none", "lz4", "zstd")},
    "bitshuffle in small blocks": hdf5plugin.Bitshuffle(nelems=24),
    **{
        f"blosc {c} {shuffle}": hdf5plugin.Blosc(cname=c, shuffle=shuffle)
        for c, shuffle in [("blosclz", 0), ("lz4", 1), ("zlib", 1), ("zstd", 2)]
    },
}
WITHOUT_PLUGINS = os.environ | {"HDF5_PLUGIN_PATH": "/no/such/folder"}
WITH_PLUGINS = os.environ | {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}


@pytest.mark.parametrize("name", NATIVE)
def test_native_filters(read, tmp_path, name):
    generator = np.random.default_rng(1)
    path = tmp_path / "filtered.h5"
    for dtype in ("u1", ">i2", "f4", "f8", "S3", "S20"):
        count = int(generator.choice([7, 100, 5000, 70001]))
        data = generator.integers(0, generator.choice([2, 250]), count).astype(dtype)
        chunk = int(generator.integers(count // 3 + 1, count + 1))
        with h5py.File(path, "w") as file:
            file.create_dataset("x", data=data, chunks=(chunk,), **NATIVE[name])
        np.testing.assert_array_equal(read(path, "x", env=WITHOUT_PLUGINS), data)
        np.testing.assert_array_equal(read(path, "x", "3::7", env=WITHOUT_PLUGINS), data[3::7])


@pytest.mark.parametrize("name", NATIVE)
def test_a_cut_chunk_is_named(h5slab, tmp_path, name):
    path = tmp_path / "filtered.h5"
    with h5py.File(path, "w") as file:
        x = file.create_dataset("x", data=np.arange(2000), chunks=(1000,), **NATIVE[name])
        _, stored = x.id.read_direct_chunk((1000,))
        x.id.write_direct_chunk((1000,), stored[: len(stored) // 2])
    assert "chunk at (1000)" in h5slab("read", path, "x", expect=1).stderr
    assert h5slab("read", path, "x", "999").stdout == "999\n"


def test_other_filters_go_through_their_plugins(h5slab, read, tmp_path):
    path = tmp_path / "filtered.h5"
    data = np.random.default_rng(1).normal(size=(40, 50))
    with h5py.File(path, "w") as file:
        file.create_dataset("bzip2", data=data, chunks=(16, 16), shuffle=True, **hdf5plugin.BZip2())
        file.create_dataset("zfp", data=data, chunks=(16, 16), **hdf5plugin.Zfp(accuracy=0.01))
    with h5py.File(path) as file:
        for name in file:
            found = read(path, name, "::3,1::2", env=WITH_PLUGINS)
            np.testing.assert_array_equal(found, file[name][::3, 1::2])
    assert "filter 307 (bzip2) in libhdf5" in h5slab("explain", path, "bzip2").stdout
    missing = h5slab("read", path, "bzip2", expect=1, env=WITHOUT_PLUGINS).stderr
    assert "filter 307 (bzip2)" in missing
    assert "HDF5_PLUGIN_PATH" in missing

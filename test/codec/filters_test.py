"""The registered filters, as their own plugins write them."""

import os
import sys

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
    "blosc2": hdf5plugin.Blosc2(),
    "blosc2 zstd 2": hdf5plugin.Blosc2("zstd", 1, 2),
    "bzip2": hdf5plugin.BZip2(),
}
WITHOUT_PLUGINS = os.environ | {"HDF5_PLUGIN_PRELOAD": "::"}
WITH_PLUGINS = {
    "named": os.environ | {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH, "PATH": ""},
    "found": os.environ | {"HDF5_PLUGIN_PATH": "/no/such/folder", "PATH": f"{sys.prefix}/bin"},
}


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


@pytest.mark.parametrize("how", WITH_PLUGINS)
def test_other_filters_go_through_their_plugins(h5slab, read, tmp_path, how):
    path = tmp_path / "filtered.h5"
    data = np.random.default_rng(1).normal(size=(40, 50))
    with h5py.File(path, "w") as file:
        file.create_dataset("sz", data=data, chunks=(16, 16), **hdf5plugin.SZ(absolute=0.01))
        file.create_dataset(
            "sperr", data=data, chunks=(16, 16), fletcher32=True, **hdf5plugin.Sperr()
        )
    with h5py.File(path) as file:
        for name in file:
            found = read(path, name, "::3,1::2", env=WITH_PLUGINS[how])
            np.testing.assert_array_equal(found, file[name][::3, 1::2])
    assert "filter 32017 (SZ) in libhdf5" in h5slab("explain", path, "sz").stdout
    missing = h5slab("read", path, "sz", expect=1, env=WITHOUT_PLUGINS).stderr
    assert "filter 32017 (SZ)" in missing
    assert "HDF5_PLUGIN_PATH" in missing


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        ("SZIP=8,NN", "szip"),
        ("UD=307,0,1,9", "bzip2"),
        ("UD=32001,0,0", "Blosc"),
        ("UD=32013,0,1,5", "ZFP"),
        ("UD=32026,0,7,0,0,0,0,5,1,5", "Blosc2"),
    ],
)
def test_repack_needs_no_plugin(h5slab, tmp_path, rule, name):
    paths = tmp_path / "in.h5", tmp_path / "out.h5"
    data = np.arange(6000, dtype="i4").reshape(60, 100)
    with h5py.File(paths[0], "w") as file:
        file["x"] = data
    h5slab("repack", "-f", rule, "-l", "CHUNK=32x64", *paths, env=WITHOUT_PLUGINS)
    assert f"> {name} >" in h5slab("explain", paths[1], "x").stdout
    with h5py.File(paths[1]) as file:
        np.testing.assert_array_equal(file["x"], data)
        assert file["x"].id.get_storage_size() < data.nbytes / 2


@pytest.mark.parametrize(
    ("number", "parameters", "words"),
    [
        (307, (10,), "block size from 1 to 9"),
        (32001, (0, 0, 0, 0, 10), "level from 0 to 9"),
        (32001, (0, 0, 0, 0, 5, 3), "shuffle"),
        (32026, (0, 0, 0, 0, 10), "level from 0 to 9"),
        (32013, (6,), "mode"),
        (32013, hdf5plugin.Zfp(rate=1e9).filter_options, "limits"),
        (32013, hdf5plugin.Zfp(accuracy=np.nan).filter_options, "limits"),
        (32013, (4, 0, 9, 8, 7, 0), "limits"),
        (32013, (5,), "4 or 8 bytes"),
    ],
)
def test_absurd_parameters_are_refused(h5slab, tmp_path, number, parameters, words):
    paths = tmp_path / "in.h5", tmp_path / "out.h5"
    with h5py.File(paths[0], "w") as file:
        file["x"] = np.arange(6000, dtype="i2" if "bytes" in words else "f4")
    rule = ",".join(map(str, [f"UD={number}", 0, len(parameters), *parameters]))
    assert words in h5slab("repack", "-f", rule, *paths, expect=None).stderr

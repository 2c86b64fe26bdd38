"""A filter loses no more than it was asked to. h5py reads what was written."""

import subprocess

import h5py
import hdf5plugin
import numpy as np
import pytest

import h5slab

ROUNDING = {
    "scale-offset": {"scaleoffset": 2},
    "scale-offset, gzip": {"scaleoffset": 2, "shuffle": True, "compression": "gzip"},
    "scale-offset, bzip2": {"scaleoffset": 2, **hdf5plugin.BZip2()},
    "sperr": hdf5plugin.Sperr(absolute=0.002),
    "sz": hdf5plugin.SZ(relative=0.0005),
    "sz3": hdf5plugin.SZ3(absolute=0.002),
    "zfp": hdf5plugin.Zfp(accuracy=0.002),
}


def assert_kept(path, expected, tolerance):
    for library in (h5py, h5slab):
        with library.File(path) as file:
            np.testing.assert_allclose(file["x"][:], expected, rtol=3e-7, atol=tolerance)


@pytest.mark.parametrize("name", ROUNDING)
@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4"])
@pytest.mark.parametrize("fill", [0, np.nan])
def test_nan_and_infinity(path, rng, name, dtype, fill):
    values = rng.uniform(1, 2, (45, 45)).astype(dtype)
    values[0, 0], values[3, 20], values[20, 3], values[33, 33] = np.nan, np.inf, -np.inf, np.nan
    values[:16, 32:] = np.nan
    expected = np.full((50, 50), fill, dtype)
    with h5slab.File(path, "w") as file:
        settings = {"chunks": (16, 16), "maxshape": (None, None), "fillvalue": fill}
        x = file.create_dataset("x", data=values, **settings, **ROUNDING[name])
        file.flush()
        x[17, 17] = values[17, 17] = np.nan  # A chunk loses its filter, and one gets it back.
        x[3, 20] = values[3, 20] = 1
        x.resize((40, 35))
        x.resize((50, 50))
    expected[:40, :35] = values[:40, :35]
    assert_kept(path, expected, 0.015)


@pytest.mark.parametrize("after", [{}, hdf5plugin.BZip2()])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_large_floats_spare_their_neighbours(path, rng, dtype, after):
    limit = np.finfo(dtype).max
    values = rng.uniform(1, 2, (6, 16)).astype(dtype)
    values[:, 3] = [-1e6, -1e15, 1e30, limit, -limit, -2e7]
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(1, 16), scaleoffset=2, **after)
    assert_kept(path, values, 0.01)


@pytest.mark.parametrize("after", [{}, hdf5plugin.BZip2()])
@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "i4", "u4", "i8", ">u8"])
@pytest.mark.parametrize("bits", [0, 3])
def test_integers_get_the_bits_that_they_need(path, rng, dtype, bits, after):
    limits = np.iinfo(dtype)
    starts = [limits.min, limits.min // 2 + 1]
    rows = [
        [start, *(min(start + 2**width - k, limits.max) for k in (1, 1, 0)), 0, start + 1]
        for width in range(1, limits.bits + 1)
        for start in starts
    ]
    rows += [[row[0], row[1], row[1], 0, 0, row[0]] for row in rows]
    values = np.array(rows, dtype)
    with h5slab.File(path, "w") as file:
        settings = {"chunks": (1, 6), "scaleoffset": bits, **after}
        file.create_dataset("x", data=values, **settings).resize((len(rows), 5))
    for library in (h5py, h5slab):
        with library.File(path) as file:
            np.testing.assert_array_equal(file["x"][:], values[:, :5])


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "i8", "f4", ">f8"])
@pytest.mark.parametrize("fill", [0, 7])
def test_ordinary_chunks_have_the_bytes_of_libhdf5(tmp_path, rng, dtype, fill):
    values = rng.uniform(0, 100, 1000).astype(dtype)
    values[:200] = [fill] * 100 + [3] * 100
    settings = {"chunks": (75,), "scaleoffset": 2 if "f" in dtype else 0, "fillvalue": fill}
    chunks = []
    for library in (h5py, h5slab):
        with library.File(tmp_path / "x.h5", "w") as file:
            file.create_dataset("x", data=values, **settings)
        with h5py.File(tmp_path / "x.h5") as file:
            chunks.append([file["x"].id.read_direct_chunk((at,)) for at in range(0, 1000, 75)])
    assert chunks[0] == chunks[1]


@pytest.mark.parametrize("name", ["sz", "sz3", "zfp", "sperr"])
def test_shuffled_bytes_are_not_rounded(path, name):
    with h5slab.File(path, "w") as file:
        with pytest.raises(ValueError, match="cannot come after shuffle"):
            file.create_dataset("x", (16, 16), "f4", shuffle=True, **ROUNDING[name])
        assert not list(file)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (16, 16), "f4", chunks=(16, 16), shuffle=True, **ROUNDING[name])
    with h5slab.File(path, "a") as file:
        file["x"][...] = values = np.arange(256).reshape(16, 16) / 8
    assert_kept(path, values, 0)


def test_a_repack_keeps_nan(path, tmp_path, build, rng):
    values = rng.uniform(1, 2, 100)
    values[[5, 99]] = np.nan
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("x", data=values, fillvalue=np.inf)
    arguments = "repack", "-f", "SOFF=2,DS", "-l", "CHUNK=30", tmp_path / "in.h5", path
    subprocess.run([build / "bin" / "h5slab", *arguments], check=True)
    assert_kept(path, values, 0.01)


@pytest.mark.parametrize("maxshape", [(8,), (None,)])
def test_a_resize_keeps_nan_or_is_refused(path, maxshape):
    values = np.array([np.nan, 1, 2, 3, 4, 5, 6, 7], "f4")
    with h5py.File(path, "w", libver=("v110", "v110")) as file:
        file.create_dataset("x", (8,), "f4", chunks=(8,), maxshape=maxshape, scaleoffset=1)
    with h5slab.File(path, "a") as file:
        file["x"][:] = values
        if maxshape == (8,):
            with pytest.raises(OSError, match="single chunk"):
                file["x"].resize((5,))
        else:
            file["x"].resize((5,))
            values = values[:5]
    assert_kept(path, values, 0)

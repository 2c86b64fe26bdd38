"""Chunks that start and stop skipping a filter keep their values, whoever touches them next."""

import h5py
import hdf5plugin
import numpy as np
import pytest

import h5slab

DECLINING = {
    "blosc": hdf5plugin.Blosc(),
    "blosc2": hdf5plugin.Blosc2(),
    "lzf": {"compression": "lzf"},
    "scale-offset": {"scaleoffset": 0},
    "shuffle, lzf": {"compression": "lzf", "shuffle": True},
    "szip": {"compression": "szip"},
}


@pytest.mark.parametrize("libver", ["earliest", "v110"])
@pytest.mark.parametrize("name", DECLINING)
def test_random_writes_and_resizes_in_one_open(path, rng, name, libver):
    values = np.zeros(512, "i4")
    with h5slab.File(path, "w", libver=libver, durability="process") as file:
        x = file.create_dataset(
            "x", data=values, chunks=(256,), maxshape=(None,), **DECLINING[name]
        )
        for _ in range(60):
            start = rng.choice([0, rng.integers(len(values))])
            limit = rng.choice([1, 2**31])  # The values are plain, or do not shrink.
            x[start:] = values[start:] = rng.integers(-limit, limit, len(values) - start)
            if rng.random() < 0.5:
                file.flush()
            length = max(len(values) + rng.integers(-60, 60), 1)
            x.resize((length,))
            values = np.append(values, np.zeros(60, "i4"))[:length]
            np.testing.assert_array_equal(x[:], values)
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["x"], values)


def test_a_cut_chunk_whose_stream_comes_to_have_its_old_size(path, rng):
    """Each cut leaves a few more zeros, and some chunk's stream then has just the raw size."""
    values = rng.integers(256, size=(100, 256), dtype="u1")
    with h5slab.File(path, "w", durability="process") as file:
        storage = {"chunks": (1, 256), "maxshape": (None, None), "compression": "szip"}
        x = file.create_dataset("x", data=values, **storage)
        for length in range(255, 180, -1):
            x.resize(length, axis=1)
            np.testing.assert_array_equal(x[:], values[:, :length])
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["x"], values[:, :length])


def test_an_edge_chunk_goes_back_and_forth_between_two_encoders(path, rng):
    """h5slab stores a NaN past SZ, and libhdf5 applies that filter to a chunk without one."""
    with h5slab.File(path, "w", durability="process") as file:
        x = file.create_dataset("x", (100,), "f4", chunks=(64,), **hdf5plugin.SZ(absolute=1e-3))
        for turn in range(6):
            values = rng.uniform(1, 2, 36)
            values[9] = np.nan if turn % 2 == 0 else 1
            x[64:] = values
            file.flush()
            np.testing.assert_allclose(x[64:], values, atol=2e-3)
    with h5py.File(path) as file:
        np.testing.assert_allclose(file["x"][64:], values, atol=2e-3)


def test_shuffled_strings_can_be_cut_off(path):
    words = [f"word {i}".encode() for i in range(600)]
    with h5slab.File(path, "w") as file:
        storage = {"chunks": (64,), "maxshape": (None,), "shuffle": True}
        file.create_dataset("x", data=words, dtype=h5py.string_dtype(), **storage).resize((595,))
    with h5py.File(path) as file:
        assert file["x"][:].tolist() == words[:595]


@pytest.mark.parametrize("parameters", [(), (12,), (4, 0)])
def test_a_deflate_filter_that_libhdf5_cannot_run_is_skipped(path, parameters):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_filter(h5py.h5z.FILTER_DEFLATE, h5py.h5z.FLAG_OPTIONAL, parameters)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (1000,), "i4", chunks=(100,), dcpl=creation)
    with h5slab.File(path, "r+") as file:
        file["x"][:] = np.arange(1000)
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["x"][:], np.arange(1000))


@pytest.mark.parametrize("storage", [hdf5plugin.Blosc(shuffle=0), {"compression": "lzf"}])
def test_no_stream_has_the_raw_size(path, rng, storage):
    """If h5py stored raw bytes over such a stream, libhdf5 would go on taking them for one."""
    values = rng.integers(256, size=(200, 512), dtype="u1")
    for row in range(200):
        values[row, :row] = 0
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(1, 512), **storage)
    with h5py.File(path) as file:
        chunks = map(file["x"].id.get_chunk_info, range(200))
        assert {(it.size == 512, it.filter_mask) for it in chunks} == {(True, 1), (False, 0)}
        np.testing.assert_array_equal(file["x"], values)

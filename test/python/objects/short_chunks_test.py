"""Edge chunks whose streams end with the dataset, as some sequencers write them."""

import contextlib

import h5py
import hdf5plugin
import numpy as np
import pytest

import h5slab

FILTERS = {
    "gzip": {"compression": "gzip"},
    "shuffle, gzip, fletcher32": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "shuffle": {"shuffle": True},
    "fletcher32": {"fletcher32": True},
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "blosc2": hdf5plugin.Blosc2(),
}
FILL = -7


def write(path, values, chunks, settings, count=None):
    """The last chunk's stream holds `count` elements, by default just those that it needs."""
    with h5py.File(path, "w") as file:
        room = {"maxshape": (None,) * values.ndim, "fillvalue": FILL}
        x = file.create_dataset("x", data=values, chunks=chunks, **room, **settings)
        last = list(x.iter_chunks())[-1]
        elements = np.full(chunks, FILL, values.dtype)
        elements[tuple(map(slice, values[last].shape))] = values[last]
        needed = np.ravel_multi_index([it - 1 for it in values[last].shape], chunks) + 1
        part = elements.ravel()[: needed if count is None else count]
        model = file.create_dataset(None, data=part, chunks=part.shape, **settings)
        mask, stream = model.id.read_direct_chunk((0,))
        x.id.write_direct_chunk(tuple(it.start for it in last), stream, mask)


@pytest.fixture(params=[((170,), (100,)), ((23, 14), (10, 9))], ids=["line", "plane"])
def sample(request, rng):
    shape, chunks = request.param
    return rng.integers(0, 1000, shape, "i4"), chunks


@pytest.mark.parametrize("name", FILTERS)
def test_reading(path, sample, name):
    values, chunks = sample
    write(path, values, chunks, FILTERS[name])
    with h5slab.File(path) as file:
        for selection in (..., np.s_[..., 1::3], -1, -1):
            np.testing.assert_array_equal(file["x"][selection], values[selection])
        assert len(file["x"].where("x > 500")) == (values > 500).sum()


@pytest.mark.parametrize("name", FILTERS)
def test_one_element_too_few(path, name):
    write(path, np.arange(170, dtype="i4"), (100,), FILTERS[name], count=69)
    with h5slab.File(path) as file, pytest.raises(OSError, match=r"chunk at \(100\)"):
        file["x"][100]


def test_only_an_edge_chunk_may_be_short(path):
    write(path, np.arange(200, dtype="i4"), (100,), FILTERS["gzip"], count=99)
    with h5slab.File(path) as file, pytest.raises(OSError, match="expected 400 bytes"):
        file["x"][100]


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("steps", ["w", "g", "s", "wg", "wfg", "gw", "gG", "sg", "Sg"])
def test_changing(path, sample, name, steps):
    """The steps write, flush, and grow or shrink the first axis, or in capitals the last."""
    values, chunks = sample
    write(path, values, chunks, FILTERS[name])
    with h5slab.File(path, "a") as file:
        x = file["x"]
        for step in steps:
            axis = values.ndim - 1 if step.isupper() else 0
            if step == "w":
                x[(-1,) * x.ndim] = values[(-1,) * x.ndim] = 5
            elif step == "f":
                file.flush()
            else:
                length = values.shape[axis] + (3 if step in "gG" else -1)
                x.resize(length, axis=axis)
                padded = np.pad(values, (0, 3), constant_values=FILL)
                values = padded[tuple(map(slice, x.shape))]
    for library in (h5slab, h5py):
        with library.File(path) as file:
            np.testing.assert_array_equal(file["x"][...], values)


def test_a_growth_that_is_rolled_back(path):
    values = np.arange(170, dtype="i4")
    write(path, values, (100,), FILTERS["gzip"])
    with h5slab.File(path, "a") as file:
        with contextlib.suppress(KeyError), file.transaction():
            file["x"].resize((180,))
            raise KeyError
        file["x"].resize((171,))
        np.testing.assert_array_equal(file["x"][:], [*values, FILL])

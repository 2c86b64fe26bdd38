"""`ranges` gives what a loop of slices gives."""

import h5py
import numpy as np
import pytest

import h5slab

needs_gpu = pytest.mark.skipif(h5slab.device_count() == 0, reason="there is no GPU")


@pytest.fixture(params=["host", pytest.param("gpu", marks=needs_gpu)])
def ranges(request):
    def on_gpu(view, starts, stops):
        return tuple(it.to_numpy() for it in view.device.ranges(starts, stops))

    return on_gpu if request.param == "gpu" else h5slab.View.ranges


def random_ranges(rng, length):
    starts = rng.integers(length + 1, size=rng.choice([0, 1, 5, 600]))
    longest = int(rng.choice([2, 40, length // 8 + 2]))
    return starts, np.minimum(starts + rng.integers(longest, size=len(starts)), length)


def assert_as_slices(found, values, starts, stops):
    expected = np.concatenate([values[:0], *map(values.__getitem__, map(slice, starts, stops))])
    np.testing.assert_array_equal(found[0], expected, strict=True)
    np.testing.assert_array_equal(found[1], np.r_[0, np.cumsum(stops - starts)], strict=True)


@pytest.mark.parametrize("shape", [(1,), (300,), (200_000,), (900, 7), (400, 3, 20), (50, 0)])
def test_random_ranges(path, ranges, rng, shape):
    values = rng.integers(1 << 20, size=shape, dtype="i4")
    with h5py.File(path, "w") as file:
        file["plain"] = values
        for i in range(6 if values.size > 0 else 0):
            chunks = tuple(int(np.ceil(n ** rng.uniform(0.3, 1))) for n in shape)
            filters = {"compression": "gzip", "shuffle": True} if i % 2 else {}
            file.create_dataset(str(i), data=values, chunks=chunks, **filters)
    with h5slab.File(path) as file:
        for dataset in file.values():
            for view, expected in [
                (dataset, values),
                (dataset.astype("f8"), values.astype("f8")),
                (h5slab.concatenate([dataset, dataset]), np.concatenate([values, values])),
            ]:
                starts, stops = random_ranges(rng, len(expected))
                assert_as_slices(ranges(view, starts, stops), expected, starts, stops)


def test_strings_and_fields(path):
    words = np.array([str(i) * (i % 5) for i in range(100)], object)
    records = np.array([(i, -i) for i in range(100)], "i2,f4")
    with h5py.File(path, "w") as file:
        file.create_dataset("words", data=words, dtype=h5py.string_dtype(), chunks=(9,))
        file["records"] = records
    starts, stops = np.array([90, 3, 3, 5, 5]), np.array([100, 8, 3, 7, 20])
    with h5slab.File(path) as file:
        assert_as_slices(file["words"].asstr().ranges(starts, stops), words, starts, stops)
        found = file["records"].fields("f1").ranges(starts.astype("u1"), stops.tolist())
        assert_as_slices(found, records["f1"], starts, stops)


def test_each_chunk_is_fetched_once(server, path, rng):
    values = rng.integers(1 << 30, size=1 << 20, dtype="i4")
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(1 << 16,), compression="gzip")
    starts = rng.integers(len(values) - 5000, size=2000)
    with h5slab.File(server.url(path.name), rdcc_nbytes=0) as file:
        assert_as_slices(file["x"].ranges(starts, starts + 5000), values, starts, starts + 5000)
    assert len(server.requests) < 32


@pytest.mark.parametrize(
    ("starts", "stops", "error", "words"),
    [
        ([-1], [3], IndexError, "starts from 0 to 10, found -1"),
        ([1], [11], IndexError, "stops from 0 to 10, found 11"),
        ([0, 5], [1, 4], ValueError, "range 1 starts at 5, after its stop 4"),
        ([0, 1], [2], ValueError, "2 starts, and 1 stops"),
        ([0.0], [2.0], TypeError, "integers"),
        (0, 2, ValueError, "one dimension"),
    ],
)
def test_bad_ranges(path, starts, stops, error, words):
    with h5slab.File(path, "w") as file:
        file["x"] = np.arange(10)
        with pytest.raises(error, match=words):
            file["x"].ranges(starts, stops)

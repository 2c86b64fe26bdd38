"""MultiBlockSlice selects what h5py's does, wherever an index goes."""

import tracemalloc

import h5py
import numpy as np
import pytest
from comparing import assert_same

import h5slab

VALUES = np.arange(23 * 17 * 5, dtype="i4").reshape(23, 17, 5)


def random_blocks(rng, length):
    block = int(rng.integers(1, min(length, 4) + 1))
    start, stride = int(rng.integers(length - block + 1)), block + int(rng.integers(4))
    most = (length - start - block) // stride + 1
    return start, stride, rng.choice([None, int(rng.integers(1, most + 1))]), block


def random_keys(rng):
    """Returns the same index for h5slab and for h5py. It has blocks along at least one axis."""
    others = [1, slice(None), slice(1, None, 2), slice(2, 2)]
    items = [
        random_blocks(rng, length) if rng.random() < 0.4 else others[rng.integers(4)]
        for length in VALUES.shape
    ]
    listed, blocked = rng.permutation(3)[:2]
    items[blocked] = random_blocks(rng, VALUES.shape[blocked])
    if rng.random() < 0.3:
        items[listed] = [0, 1, 4]
    return [
        tuple(library.MultiBlockSlice(*it) if isinstance(it, tuple) else it for it in items)
        for library in (h5slab, h5py)
    ]


@pytest.fixture
def pair():
    with h5slab.File.in_memory() as ours, h5py.File.in_memory() as theirs:
        yield [it.create_dataset("x", data=VALUES, chunks=(4, 5, 3)) for it in (ours, theirs)]


def test_reads_and_writes_are_h5pys(pair, rng):
    ours, theirs = pair
    for _ in range(150):
        our_key, their_key = random_keys(rng)
        expected = theirs[their_key]
        assert_same(ours[our_key], expected)
        assert_same(ours.oindex[our_key], expected)
        new = rng.integers(1000, size=expected.shape, dtype="i4")
        ours[our_key], theirs[their_key] = new, new
        assert_same(ours[...], theirs[...])


def test_batches_regions_and_direct_reads_take_it(pair, rng):
    ours, theirs = pair
    for _ in range(40):
        our_key, their_key = random_keys(rng)
        expected = theirs[their_key]
        if expected.size == 0:
            continue
        assert_same(np.concatenate(list(ours.batches(our_key, max_bytes=64))), expected)
        assert_same(ours[ours.regionref[our_key]].ravel(), expected.ravel())
        target = np.zeros_like(VALUES)
        ours.read_direct(target, our_key, our_key)
        assert sorted(target[target > 0]) == sorted(expected[expected > 0])


def test_it_goes_with_indices_that_h5py_refuses(pair):
    blocks, rows = h5slab.MultiBlockSlice(1, 5, 2, 3), [1, 2, 3, 6, 7, 8]
    assert_same(pair[0][blocks, ::-1, None], VALUES[rows][:, ::-1, None])
    assert_same(pair[0][blocks, [3, 0], [1, 1]], VALUES[rows][:, [3, 0], [1, 1]])


def test_it_maps_the_blocks_of_a_virtual_dataset(path):
    with h5slab.File(path, "w") as file:
        file["x"] = np.arange(12)
        layout = h5slab.VirtualLayout((10,), "i8")
        source = h5slab.VirtualSource(file["x"])
        layout[h5slab.MultiBlockSlice(1, 3, 3, 2)] = source[h5slab.MultiBlockSlice(0, 6, 2, 3)]
        file.create_virtual_dataset("v", layout, fillvalue=-1)
    with h5py.File(path) as file:
        assert file["v"][...].tolist() == [-1, 0, 1, -1, 2, 6, -1, 7, 8, -1]


def test_a_read_lists_no_coordinates(path):
    with h5slab.File(path, "w") as file:
        dataset = file.create_dataset("x", (8_000_000,), "u1", chunks=(1 << 20,))
        tracemalloc.start()
        try:
            nbytes = dataset[h5slab.MultiBlockSlice(stride=2000, block=1000)].nbytes
            assert tracemalloc.get_traced_memory()[1] < 2 * nbytes
        finally:
            tracemalloc.stop()


def test_indices_and_refusals_are_h5pys(rng):
    def outcome(library, numbers, length):
        try:
            return library.MultiBlockSlice(*numbers).indices(length)
        except ValueError:
            return "refused"

    for _ in range(2000):
        numbers = rng.integers(-1, 6, 4).tolist()
        numbers[2] = rng.choice([None, numbers[2]])
        length = int(rng.integers(14))
        assert outcome(h5slab, numbers, length) == outcome(h5py, numbers, length), (numbers, length)

"""An index gives h5py's result where h5py accepts it, and NumPy's otherwise."""

import itertools
import math
import os

import h5py
import numpy as np
import pytest
from comparing import assert_same
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps

import h5slab

IS_FULL = os.environ.get("H5SLAB_TEST_FULL") == "1"
sweep = settings(
    max_examples=10000 if IS_FULL else 400, deadline=None, derandomize=True, database=None
)

# An axis of 70 is long enough for pairs of indices to be read as a union of hyperslabs.
SHAPES = [(), (1,), (23,), (0, 3), (7, 9), (5, 6, 7), (3, 1, 4, 5), (4, 5, 70), (70, 3, 4, 2)]
DTYPES = {"number": ">i4", "array": ("f4", (2,)), "text": h5py.string_dtype()}


def elements(shape, kind, first=0):
    numbers = np.arange(first, first + math.prod(shape)).reshape(shape)
    if kind == "text":
        return np.array([b"%d" % n for n in numbers.flat], object).reshape(shape)
    return (
        np.stack([numbers, -numbers], -1).astype("f4") if kind == "array" else numbers.astype(">i4")
    )


def fill(file):
    for shape, kind in itertools.product(SHAPES, DTYPES):
        chunks = tuple((n + 1) // 2 for n in shape) if shape and 0 not in shape else None
        dataset = file.create_dataset(f"{shape} {kind}", shape, DTYPES[kind], chunks=chunks)
        if kind == "array":
            dataset.id.write(
                h5py.h5s.ALL, h5py.h5s.ALL, elements(shape, kind), dataset.id.get_type()
            )
        elif dataset.size:
            dataset[()] = elements(shape, kind)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexing")
    for name in ("read.h5", "write.h5"):
        with h5py.File(folder / name, "w") as file:
            fill(file)
    with (
        h5slab.File(folder / "read.h5") as ours,
        h5py.File(folder / "read.h5") as theirs,
        h5slab.File(folder / "write.h5", "r+") as written,
    ):
        yield ours, theirs, written


def integers(n):
    return st.integers(-n, n - 1) if n else st.nothing()


def lists(n):
    masks = nps.arrays(bool, n)
    if n == 0:
        return masks | st.just([])
    increasing = st.sets(st.integers(0, n - 1)).map(sorted)
    return masks | masks.map(list) | increasing | st.lists(integers(n), max_size=6)


@st.composite
def indices(draw, shape):
    """Items of every kind, whose arrays often broadcast together."""
    joint = draw(nps.array_shapes(min_dims=1, max_dims=3, min_side=1, max_side=3))
    kinds = draw(st.sampled_from(["si", "sil", "ssa", "siaa", "simn", "silamn"]))
    items, axis = [], 0
    while axis < len(shape):
        n, kind = shape[axis], draw(st.sampled_from(kinds))
        if kind == "n":
            items.append(draw(st.sampled_from([None, None, np.True_, np.False_])))
            continue
        if kind == "m":
            items.append(draw(nps.arrays(bool, shape[axis : axis + draw(st.integers(1, 4))])))
            axis += items[-1].ndim
            continue
        if kind == "s" or n == 0:
            items.append(draw(st.just(slice(None)) | st.slices(n)))
        elif kind == "a":
            own = [draw(st.sampled_from([side, 1])) for side in joint]
            own = own[draw(st.integers(0, len(own) - 1)) :]
            items.append(draw(nps.arrays("i2", own, elements=integers(n), fill=st.nothing())))
        else:
            items.append(draw(integers(n) if kind == "i" else lists(n)))
        axis += 1
    if draw(st.booleans()):
        start = draw(st.integers(0, len(items)))
        stop = draw(st.integers(start, len(items)))
        items[start:stop] = [...] if stop < len(items) or draw(st.booleans()) else []
    return items[0] if len(items) == 1 and draw(st.booleans()) else tuple(items)


def places_of(shape, key):
    """The ordinals that NumPy selects, with the axis of a lone index list left in its place."""
    items = key if isinstance(key, tuple) else (key,)
    arrays = [it for it in items if isinstance(it, list | np.ndarray | np.bool_)]
    ordinals = np.arange(math.prod(shape)).reshape(shape)
    if len(arrays) != 1 or np.ndim(arrays[0]) != 1:
        return np.asarray(ordinals[key])
    lines = ordinals[tuple(slice(None) if it is arrays[0] else it for it in items)]
    before = items[: [it is arrays[0] for it in items].index(True)]
    after = items[len(before) + 1 :]
    if any(it is ... for it in before):
        dim = lines.ndim - 1 - sum(not isinstance(it, int) for it in after)
    else:
        dim = sum(not isinstance(it, int) for it in before)
    return lines[(slice(None),) * dim + (arrays[0],)]


def taken(shape, kind, places):
    everything = elements(shape, kind)
    flat = everything.reshape(math.prod(shape), *everything.shape[len(shape) :])
    return flat[places]


@st.composite
def cases(draw):
    shape, kind = draw(st.sampled_from(SHAPES)), draw(st.sampled_from(["number", *DTYPES]))
    return shape, kind, draw(indices(shape))


@sweep
@given(cases())
def test_reading(files, case):
    shape, kind, key = case
    ours, theirs = (file[f"{shape} {kind}"] for file in files[:2])
    try:
        places = places_of(shape, key)
    except IndexError:
        with pytest.raises((IndexError, TypeError)):
            ours[key]
        return
    try:
        expected = theirs[key]
    except (TypeError, ValueError, IndexError, OSError, OverflowError):
        expected = taken(shape, kind, places)
    assert_same(ours[key], expected)
    if places.ndim > 0 and len(places) > 0:
        assert_same(
            np.concatenate(list(ours.batches(key, max_bytes=99)), dtype=expected.dtype), expected
        )


@sweep
@given(cases(), st.integers(0, 4))
def test_assignment(files, case, broadcast_dims):
    shape, kind, key = case
    dataset = files[2][f"{shape} {kind}"]
    try:
        places = places_of(shape, key)
    except IndexError:
        return
    value = elements(places.shape[broadcast_dims:], kind, first=5000)
    expected = taken(shape, kind, slice(None)).copy()
    expected[places.ravel()] = np.broadcast_to(
        value, taken(shape, kind, places[None]).shape
    ).reshape(places.size, *expected.shape[1:])
    dataset[key] = value
    found = dataset[...]
    dataset[...] = elements(shape, kind)
    assert_same(found, expected.reshape(found.shape))


@sweep
@given(st.data())
def test_outer_indexing(files, data):
    shape = data.draw(st.sampled_from(SHAPES[1:]))
    key = tuple(data.draw(integers(n) | st.slices(n) | lists(n)) for n in shape)
    places = np.arange(math.prod(shape)).reshape(shape)
    for axis in reversed(range(len(shape))):
        places = places[(slice(None),) * axis + (key[axis],)]
    assert_same(files[0][f"{shape} number"].oindex[key], taken(shape, "number", places))

    dataset = files[2][f"{shape} number"]
    dataset.oindex[key] = -1
    changed = np.flatnonzero(dataset[...] == -1)
    dataset[...] = elements(shape, "number")
    assert_same(changed, np.unique(places))


@pytest.mark.parametrize(
    ("shape", "key"),
    [
        ((4, 5, 70), np.s_[[3, 0, 3], [1, 4, 1], ::-2]),
        ((4, 5, 70), np.s_[np.eye(4, 5, dtype=bool), None]),
        ((70, 3, 4, 2), np.s_[::-1, [[2], [0]], [[1, 3], [3, 3]], 1]),
        ((70, 3, 4, 2), np.s_[3:, [2, 0], 1, [1, 1]]),
        ((70, 3, 4, 2), np.s_[3:, [2, 0], :, [1, 1]]),
        ((70, 3, 4, 2), np.s_[None, :, [2, 0], [1, 1]]),
        ((5, 6, 7), np.ix_([4, 1], [0, 5, 2], [6, 6])),
        ((5, 6, 7), np.s_[[4, 1], [[0], [5], [2]], ::3]),
    ],
)
@pytest.mark.parametrize("kind", DTYPES)
def test_indices_that_are_rearranged(files, monkeypatch, shape, key, kind):
    monkeypatch.setattr(h5slab._indexing.reordered_read, "_MANY_POINTS", 0)
    assert_same(files[0][f"{shape} {kind}"][key], taken(shape, kind, places_of(shape, key)))


def test_a_broadcast_value_is_written_in_parts(path, monkeypatch):
    monkeypatch.setattr(h5slab._io.writing, "_PART_NBYTES", 100)
    expected = np.zeros((9, 50, 6), "i2")
    with h5slab.File(path, "w") as file:
        dataset = file.create_dataset("x", expected.shape, "i2", chunks=(2, 7, 4))
        for target in (dataset, expected):
            target[::-2, 48:2:-3] = np.arange(6)
            target[1::2] = np.arange(1200).reshape(6, 50, 4).T
    with h5py.File(path) as file:
        assert_same(file["x"][...], expected)

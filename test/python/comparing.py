"""Strict equality between what h5slab gives and what h5py or NumPy does."""

import h5py
import numpy as np

import h5slab


def described(dtype):
    """NumPy's own comparison ignores metadata."""
    if dtype.subdtype:
        return described(dtype.base), dtype.shape
    if dtype.names:
        fields = [(name, described(dtype[name]), dtype.fields[name][1]) for name in dtype.names]
        return fields, dtype.itemsize
    metadata = dict(dtype.metadata or {})
    if "ref" in metadata:
        metadata["ref"] = metadata["ref"].__name__
    if "vlen" in metadata and metadata["vlen"] not in (str, bytes):
        metadata["vlen"] = described(np.dtype(metadata["vlen"]))
    return dtype.str, metadata


def assert_same(ours, theirs, files=None):
    """`files` are h5slab's and h5py's, in which references are followed."""
    assert type(ours).__name__ == type(theirs).__name__
    if isinstance(theirs, h5py.Empty):
        assert described(ours.dtype) == described(theirs.dtype)
    elif isinstance(theirs, h5py.Reference):
        _assert_same_target(ours, theirs, files)
    elif isinstance(theirs, np.ndarray | np.generic):
        assert ours.shape == theirs.shape
        assert ours.dtype == theirs.dtype
        _assert_same_elements(np.asarray(ours), np.asarray(theirs), files)
    else:
        assert ours == theirs


def _assert_same_elements(ours, theirs, files):
    if theirs.dtype.names:
        for name in theirs.dtype.names:
            _assert_same_elements(ours[name], theirs[name], files)
    elif theirs.dtype.kind in "OT":
        for one, other in zip(ours.flat, theirs.flat, strict=True):
            assert_same(one, other, files)
    elif theirs.dtype.kind in "fcmM":
        assert np.array_equal(ours, theirs, equal_nan=True)
    else:
        assert np.array_equal(ours, theirs)


def _assert_same_target(ours, theirs, files):
    assert bool(ours) == bool(theirs)
    try:
        target = files[1][theirs]
    except (KeyError, ValueError):
        return
    found = files[0][ours]
    assert found == files[0][target.name] if target.name else found.name is None
    if isinstance(ours, h5slab.RegionReference):
        assert_same(found[ours], target[theirs], files)


def names_in(path):
    with h5py.File(path) as file:
        return list(file)

"""Files that other programs wrote give what h5py gives."""

import collections
import math
import os

import h5py
import hdf5plugin  # noqa: F401
import pytest
from comparing import assert_same, described

import h5slab

PROPERTIES = (
    "shape ndim size nbytes maxshape chunks compression compression_opts shuffle fletcher32 "
    "scaleoffset is_virtual"
).split()
CRASHES_H5PY = "h5repack_attr_refs.h5"
EXCEPTIONS = {
    # h5py labels big-endian items of a list as native, without swapping them.
    ("vlunicode_endian.h5", "vlunicode_big"),
    ("tcomplex_be.h5", "VariableLengthDatasetFloatComplex"),
    # h5py reads these IEEE quadruples as if they were the x87's long doubles.
    ("tcomplex.h5", "DatasetLongDoubleComplex"),
    # Its shape claims more than 2^63 bytes, which h5slab calls damage.
    ("tlayouto.h5", "Dataset"),
}
MOST_ELEMENTS = 1 << 22


class Comparison:
    def __init__(self):
        self.counts = collections.Counter()
        self.differences = []
        self.files = None

    def compare(self, what, where, get, ours, theirs):
        """Only where h5py gives a result."""
        try:
            expected = get(theirs)
        except Exception:
            self.counts["refused by h5py"] += 1
            return
        try:
            assert_same(get(ours), expected, self.files)
            self.counts[what] += 1
        except Exception as error:
            self.differences.append(f"{theirs.file.filename}: {where}: {what}: {error!r:.300}")

    def compare_file(self, ours, theirs):
        self.files = ours, theirs
        names = []
        self.compare("walks", "/", walked, ours, theirs)
        ours.visit(names.append)
        for name in ["/", *names]:
            try:
                other = theirs[name]
            except (KeyError, OSError):
                self.counts["refused by h5py"] += 1
                continue
            if (os.path.basename(ours.filename), name) not in EXCEPTIONS:
                self.compare_object(name, ours[name], other)

    def compare_object(self, name, ours, theirs):
        def check(what, get):
            self.compare(what, name, get, ours, theirs)

        check("objects", lambda it: (type(it).__name__, it.name, list(it.attrs)))
        for key in () if theirs.file.filename.endswith(CRASHES_H5PY) else ours.attrs:
            check("attributes", lambda it, key=key: it.attrs[key])
        if isinstance(theirs, h5py.Group):
            check("groups", list)
            for key in ours:
                check("links", lambda it, key=key: link_of(it, key))
            return
        check("dtypes", lambda it: described(it.dtype))
        if isinstance(theirs, h5py.Dataset):
            check("properties", lambda it: {key: getattr(it, key) for key in PROPERTIES})
            check("fill values", fill_value_of)
            is_large = math.prod(theirs.shape or ()) > MOST_ELEMENTS
            check("datasets", lambda it: it[(slice(50),) * it.ndim if is_large else ()])
            if theirs.shape and not is_large:
                check("slices", lambda it: it[..., 1::2])


def walked(group):
    names = []
    group.visit(names.append)
    return names


def link_of(group, name):
    link, target = group.get(name, getlink=True), group.get(name)
    ends = getattr(link, "filename", None), getattr(link, "path", None)
    is_found_by_name = target is not None and target.file[target.name] == target
    return type(link).__name__, ends, type(target).__name__, is_found_by_name


def fill_value_of(dataset):
    """h5py crashes on some that hold objects."""
    return None if dataset.dtype.hasobject else dataset.fillvalue


def test_every_object_equals_h5py(corpus):
    comparison = Comparison()
    for path in sorted(corpus.glob("*/**/*")):
        if path.is_file() and h5py.is_hdf5(path):
            try:
                theirs = h5py.File(path)
            except OSError:
                continue
            with theirs, h5slab.File(path) as ours:
                comparison.counts["files"] += 1
                comparison.compare_file(ours, theirs)
    print(dict(comparison.counts))
    if comparison.differences:
        pytest.fail("\n".join(comparison.differences), pytrace=False)
    assert comparison.counts["datasets"] > comparison.counts["files"] > 0

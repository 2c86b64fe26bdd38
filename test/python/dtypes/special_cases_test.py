"""Dtypes for which h5py has a rule of its own."""

import h5py
import numpy as np
import pytest
from comparing import assert_same

import h5slab


def with_bitfields(dtype):
    """Returns the type that PyTables stores, which has a bitfield for each boolean."""
    if dtype.subdtype:
        return h5py.h5t.array_create(with_bitfields(dtype.base), dtype.shape)
    if dtype.names is None:
        return h5py.h5t.STD_B8LE if dtype.kind == "b" else h5py.h5t.py_create(dtype)
    compound = h5py.h5t.create(h5py.h5t.COMPOUND, dtype.itemsize)
    for name, (field, offset) in dtype.fields.items():
        compound.insert(name.encode(), offset, with_bitfields(field))
    return compound


@pytest.mark.parametrize(
    "dtype",
    ["?", "?,f8", "(3,)?,i2", [("a", "i4"), ("b", [("c", "?"), ("d", "(2,2)?")])]],
    ids=str,
)
def test_pytables_booleans_read_as_booleans(path, rng, dtype):
    dtype = np.dtype(dtype)
    values = rng.integers(2, size=9 * dtype.itemsize, dtype="u1").view(dtype)
    with h5py.File(path, "w") as file:
        type_, space = with_bitfields(dtype), h5py.h5s.create_simple((9,))
        h5py.h5d.create(file.id, b"x", type_, space).write(space, space, values, type_)
    with h5slab.File(path) as ours, h5py.File(path) as theirs:
        assert_same(ours["x"][::2], theirs["x"][::2])
        assert_same(ours["x"].astype(dtype)[::2], theirs["x"].astype(dtype)[::2])
        assert_same(ours["x"].astype(dtype)[3], values[3])
        ours["x"].read_direct(target := np.zeros(9, dtype))
        assert_same(target, values)


def test_a_pair_of_float16_stays_a_record(path):
    values = np.array([(1, 2), (0.5, -3)], [("r", "f2"), ("i", "f2")])
    with h5slab.File(path, "w") as file:
        file["x"] = file.attrs["x"] = values
    for library in (h5slab, h5py):
        with library.File(path) as file:
            assert_same(file["x"][...], values)
            assert_same(file.attrs["x"], values)
            assert file["x"].astype("c8")[...].tolist() == [1 + 2j, 0.5 - 3j]


def test_an_array_of_strings_is_one_list_of_strings(path):
    dtype = h5slab.vlen_dtype(h5slab.string_dtype())
    with h5slab.File(path, "w") as file:
        dataset = file.create_dataset("x", (4,), dtype)
        dataset[0] = np.array(["one", "two"], dtype)
        dataset[1] = ["three"]
        dataset[2:] = np.array([["a", "bc"], ["d", "ef"]], object)
        with pytest.raises(TypeError, match="lone string"):
            dataset[:2] = np.array([["a"], "bc"], object)
    with h5py.File(path) as file:
        expected = [[b"one", b"two"], [b"three"], [b"a", b"bc"], [b"d", b"ef"]]
        assert [it.tolist() for it in file["x"][...]] == expected


@pytest.mark.parametrize("dtype", ["<c8", ">c16", np.clongdouble])
def test_the_records_for_complex_numbers_are_h5pys(dtype):
    for names in [("r", "i"), ("re", "im")]:
        records = h5slab.complex_compat_dtype(dtype, names)
        assert records == h5py.complex_compat_dtype(dtype, names)
        for given in (records, np.dtype(dtype), np.dtype("f4,f8"), np.dtype("f4")):
            for wanted in (("r", "i"), None):
                found = h5slab.check_complex_dtype(given, wanted)
                assert repr(found) == repr(h5py.check_complex_dtype(given, wanted))


@pytest.mark.parametrize("kind", ["vlen", "enum"])
def test_check_dtype_is_h5pys(kind):
    for dtype in (h5py.string_dtype(), h5py.vlen_dtype(np.dtype("i2")), h5py.enum_dtype({"A": 1})):
        assert repr(h5slab.check_dtype(**{kind: dtype})) == repr(h5py.check_dtype(**{kind: dtype}))
    assert h5slab.check_dtype(ref=h5py.regionref_dtype) is h5slab.RegionReference
    with pytest.raises(TypeError, match="exactly one"):
        h5slab.check_dtype()

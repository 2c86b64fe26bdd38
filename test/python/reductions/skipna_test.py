"""`skipna` leaves out what a file's writer has marked as missing, and nothing else."""

import h5py
import numpy as np
import pytest

import h5slab


def test_the_fill_value_of_netcdf_counts_where_filling_is_off(path, call, rng):
    netcdf = pytest.importorskip("netCDF4")
    values = np.ma.masked_less(rng.integers(10, size=(40, 30)), 3)
    with netcdf.Dataset(path, "w") as file:
        file.set_fill_off()
        axes = [file.createDimension(name, n) for name, n in zip("ab", values.shape, strict=True)]
        file.createVariable("x", "f4", axes, fill_value=-999, zlib=True)[:] = values
    dataset = h5slab.File(path)["x"]
    np.testing.assert_allclose(call(dataset, "mean", 0, skipna=True), values.mean(0), 1e-6)
    assert call(h5slab.concatenate([dataset] * 2), "sum", skipna=True) == 2 * values.sum()


@pytest.mark.parametrize(
    ("dtype", "values", "mark", "left"),
    [
        ("f4", [1, 2, 7, 1e20], 1e20, 2),
        (">f8", [1, 2, 7, -999], -999, 2),
        ("i2", [1, 2, 7, -999], [-999.0], 2),
        ("g", [1, 2, 7, -999], -999, 2),
        (h5py.enum_dtype({"a": 1, "b": 2, "c": 7, "d": 255}), [1, 2, 7, 255], 255, 2),
        ("f4", [1, 2, 7, np.inf], 1e300, 3),
        ("u1", [0, 2, 7, 255], -999, 3),
        ("i2", [0, 2, 7, 1], 2.5, 3),
        ("i2", [0, 2, 7, 1], np.nan, 3),
        ("i2", [0, 2, 7, 1], "2", 3),
        ("i2", [0, 2, 7, 1], [1, 2], 3),
    ],
)
def test_the_attribute_counts_beside_the_property(path, call, dtype, values, mark, left):
    with h5slab.File(path, "w") as file:
        dataset = file.create_dataset("x", data=np.array(values, dtype), fillvalue=7, chunks=(3,))
        assert call(dataset, "describe", skipna=True).count == 3
        dataset.attrs["_FillValue"] = mark
        assert call(dataset, "describe", skipna=True).count == left
        assert call(dataset, "describe").count == 4


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_a_virtual_dataset_and_each_source_have_their_own_fill_values(path, call, dtype):
    with h5py.File(path, "w") as file:
        layout = h5py.VirtualLayout((3, 4), "f4")
        for row, fill in enumerate((-9, 20)):
            values = np.array([1, -1, -9, 20], dtype)
            layout[row] = h5py.VirtualSource(
                file.create_dataset(str(row), data=values, fillvalue=fill)
            )
        outer = h5py.VirtualLayout((3, 4), "f4")
        outer[:] = h5py.VirtualSource(file.create_virtual_dataset("x", layout, fillvalue=-1))
        file.create_virtual_dataset("outer", outer)
    for name in ("x", "outer"):
        assert call(h5slab.File(path)[name], "sum", 1, skipna=True).tolist() == [21, -8, 0]


@pytest.mark.parametrize("dtype", ["f8", "g"])
def test_a_position_is_never_that_of_what_was_left_out(stored, call, dtype):
    dataset = stored(np.array([[np.nan, np.inf], [np.nan, -np.inf]], dtype))
    for name in ("argmin", "argmax"):
        assert call(dataset, name, 1, skipna=True).tolist() == [1, 1]
        with pytest.raises(ValueError, match="no element"):
            call(dataset, name, 0, skipna=True)


def test_what_a_merged_table_lacks_is_left_out(path, call):
    with h5slab.File(path, "w") as file:
        file["a"] = np.array([(1, 10), (3, 20)], [("t", "i4"), ("n", "i4")])
        file["b"] = np.array([(2,), (4,)], [("t", "i4")])
        file.create_merged("both", [file["a"], file["b"]], "t")
        column = file["both"].fields("n")
        assert (call(column, "mean"), call(column, "mean", skipna=True)) == (7.5, 15)
        assert call(column, "min", skipna=True, initial=99) == 10

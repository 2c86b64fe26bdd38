"""Group.copy keeps dimension scales attached and committed types shared, as h5py sees them."""

import h5py
import netCDF4
import numpy as np
import pytest

import h5slab


@pytest.fixture
def scaled(tmp_path):
    """The dataset g/cube has one scale in its group, and one above that has another user."""
    with h5py.File(tmp_path / "scaled.h5", "w") as file:
        file["g/cube"], file["other"] = np.ones((2, 3)), np.ones(2)
        file["time"], file["g/x"] = [10, 20], [1.0, 2.0, 3.0]
        file["time"].make_scale("t")
        file["g/cube"].dims[0].attach_scale(file["time"])
        file["g/cube"].dims[1].attach_scale(file["g/x"])
        file["other"].dims[0].attach_scale(file["time"])
    return tmp_path / "scaled.h5"


def scales_of(dataset):
    """Returns the paths of each axis's scales, after libhdf5 has checked both directions."""
    for axis, dimension in enumerate(dataset.dims):
        assert all(h5py.h5ds.is_attached(dataset.id, it.id, axis) for it in dimension.values())
    return [[it.name for it in dimension.values()] for dimension in dataset.dims]


def users_of(scale):
    return sorted(scale.file[ref].name for ref, _ in scale.attrs.get("REFERENCE_LIST", ()))


@pytest.mark.parametrize("expand_refs", [False, True])
def test_scales_go_along_into_another_file(scaled, path, expand_refs):
    with h5slab.File(scaled) as old, h5slab.File(path, "w") as new:
        old.copy("g", new, expand_refs=expand_refs)
        old.copy("g", new, "below/h", expand_refs=expand_refs)
    with h5py.File(path) as new:
        assert set(new) == {"g", "below", "time"}
        assert scales_of(new["g/cube"]) == [["/time"], ["/g/x"]]
        assert scales_of(new["below/h/cube"]) == [["/time"], ["/below/h/x"]]
        assert users_of(new["time"]) == ["/below/h/cube", "/g/cube"]
        assert new["g/cube"].dims[0]["t"][...].tolist() == [10, 20]


def test_a_copy_within_a_file_uses_the_scales_outside_it(scaled):
    with h5slab.File(scaled, "r+") as file:
        file.copy("g", "h")
        file.copy("time", "unused")
    with h5py.File(scaled) as file:
        assert scales_of(file["h/cube"]) == [["/time"], ["/h/x"]]
        assert users_of(file["time"]) == ["/g/cube", "/h/cube", "/other"]
        assert (users_of(file["g/x"]), users_of(file["unused"])) == (["/g/cube"], [])


def test_a_scale_of_the_same_name_must_be_equal(scaled, path):
    with h5slab.File(scaled) as old, h5slab.File(path, "w") as new:
        new["time"] = [10, 21]
        new["time"].make_scale("t")
        old.copy("other", new)
        with pytest.raises(RuntimeError, match="already"):
            old.copy("time", new)
    with h5py.File(path) as new:
        assert (scales_of(new["other"]), users_of(new["time"])) == ([["/time~"]], [])


@pytest.mark.parametrize("is_at_home", [False, True])
def test_a_deleted_scale_is_detached(scaled, path, is_at_home):
    with h5py.File(scaled, "r+") as file:
        del file["time"]
    with h5slab.File(scaled, "r+") as old, h5slab.File(path, "w") as new:
        old.copy("g", old if is_at_home else new, "h")
    with h5py.File(scaled if is_at_home else path) as file:
        assert scales_of(file["h/cube"]) == [[], ["/h/x"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_loop_copies_a_netcdf_file(tmp_path, path, order):
    with netCDF4.Dataset(tmp_path / "old.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("x", 3)
        file.createVariable("time", "f8", ("time",))[:] = [1, 2]
        file.createVariable("heat", "f4", ("time", "x"))[:] = np.ones((2, 3))
    with h5slab.File(tmp_path / "old.nc") as old, h5slab.File(path, "w") as new:
        for name in list(old)[::order]:
            old.copy(name, new)
    with netCDF4.Dataset(path) as file:
        assert (set(file.variables), set(file.dimensions)) == ({"time", "heat"}, {"time", "x"})
        assert (file["heat"].dimensions, file["heat"].shape) == (("time", "x"), (2, 3))


def test_committed_types_stay_shared(tmp_path, path):
    with h5py.File(tmp_path / "old.h5", "w") as file:
        file["g/inner"], file["outer"] = np.dtype("i2"), np.dtype("f4")
        for name, type_name in [("a", "g/inner"), ("b", "outer"), ("c", "outer")]:
            file["g"].create_dataset(name, data=[1, 2], dtype=file[type_name])
    with h5slab.File(tmp_path / "old.h5") as old, h5slab.File(path, "w") as new:
        old.copy("g", new)
    with h5py.File(path) as new:
        a, b, c = (h5py.h5o.get_info(new["g"][name].id.get_type()).addr for name in "abc")
        assert (list(new), a, b) == (["g"], h5py.h5o.get_info(new["g/inner"].id).addr, c)

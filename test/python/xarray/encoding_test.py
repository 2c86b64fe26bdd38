"""Filters and enums outlast a round trip, and the engine takes the other engines' arguments."""

import threading

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest
import xarray as xr

from h5slab.xarray import to_netcdf

VALUES = (np.arange(40 * 64) // 7).reshape(40, 64).astype("i4")
NETCDF_FILTERS = [
    {"compression": "zlib", "complevel": 7, "shuffle": False, "fletcher32": True},
    {"compression": "zlib"},
    {"compression": "zstd", "complevel": 9},
    {"compression": "zstd", "complevel": -3},
    {"compression": "bzip2", "complevel": 2},
    {"compression": "szip", "szip_coding": "ec", "szip_pixels_per_block": 16},
    {"compression": "blosc_lz"},
    {"compression": "blosc_zstd", "complevel": 2, "blosc_shuffle": 2},
]
OTHER_FILTERS = {
    "lzf": {"compression": "lzf", "shuffle": True, "fletcher32": True},
    "scale-offset": {"scaleoffset": 0, "shuffle": True, "compression": "gzip"},
    "shuffled zstd": {"shuffle": True, **hdf5plugin.Zstd(5)},
    "lz4": hdf5plugin.LZ4(),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="zstd"),
    "bitshuffle alone": hdf5plugin.Bitshuffle(cname="none"),
    "blosc2": hdf5plugin.Blosc2(cname="zstd", clevel=2),
    "zfp": hdf5plugin.Zfp(reversible=True),
}


def filters_in(path):
    with netCDF4.Dataset(path) as file:
        np.testing.assert_array_equal(file["v"][...], VALUES)
        return file["v"].filters(), file["v"].chunking()


@pytest.mark.parametrize("filters", NETCDF_FILTERS, ids=str)
def test_the_filters_of_netcdf(tmp_path, filters):
    first, copy = tmp_path / "first.nc", tmp_path / "copy.nc"
    dataset = xr.Dataset({"v": (("y", "x"), VALUES, {}, {"chunksizes": (16, 64), **filters})})
    dataset.to_netcdf(first, engine="netcdf4")
    expected = filters_in(first)
    ours, theirs = (xr.load_dataset(first, engine=it) for it in ("h5slab", "netcdf4"))
    assert {key: ours.v.encoding[key] for key in expected[0]} == expected[0]
    for source in (dataset, ours, theirs):
        to_netcdf(source, copy, durability="process")
        assert filters_in(copy) == expected
    if filters["compression"] != "szip":  # That engine drops it, since it has no level.
        ours.to_netcdf(copy, engine="netcdf4")
        assert filters_in(copy) == expected


@pytest.mark.parametrize("filters", OTHER_FILTERS.values(), ids=OTHER_FILTERS)
def test_other_filters(path, tmp_path, filters):
    def pipeline(place):
        with h5py.File(place) as file:
            np.testing.assert_array_equal(file["v"][...], VALUES)
            settings = file["v"].id.get_create_plist()
            found = [settings.get_filter(it) for it in range(settings.get_nfilters())]
            return [(number, parameters[2:]) for number, _, parameters, _ in found]

    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=VALUES, chunks=(16, 64), fillvalue=1 - 2**31, **filters)
    to_netcdf(xr.load_dataset(path, engine="h5slab"), tmp_path / "copy.nc", durability="process")
    assert pipeline(tmp_path / "copy.nc") == pipeline(path)


def test_the_compression_of_h5netcdf(path):
    encoding = {"a": {"compression": "gzip", "compression_opts": 9}, "b": {"compression": "lzf"}}
    to_netcdf(xr.Dataset(dict.fromkeys("ab", (("y", "x"), VALUES))), path, encoding=encoding)
    with h5py.File(path) as file:
        assert (file["a"].compression_opts, file["b"].compression) == (9, "lzf")


@pytest.mark.parametrize("chunks", [None, {}])
def test_enums(path, tmp_path, chunks):
    members = {"sea": 0, "land": -2, "ice": 1}
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("n", 3)
        surface = file.createEnumType("i2", "surface", members)
        file.createVariable("whole", surface, "n")[:] = np.array([-2, 0, 1], "i2")
        file.createGroup("g").createVariable("part", surface, "n", fill_value=0)[1] = 1
    with xr.open_datatree(path, engine="h5slab", chunks=chunks) as tree:
        to_netcdf(tree, tmp_path / "ours.nc")
        tree.compute().to_netcdf(tmp_path / "theirs.nc", engine="netcdf4")
    for name in ("ours.nc", "theirs.nc"):
        with netCDF4.Dataset(tmp_path / name) as file:
            for variable, values in (("whole", [-2, 0, 1]), ("g/part", [None, 1, None])):
                kind = file[variable].datatype
                assert (kind.name, kind.enum_dict) == ("surface", members)
                assert file[variable][...].tolist() == values


def test_an_enum_without_a_name_gets_one(path, tmp_path):
    with h5py.File(path, "w") as file:
        file["state"] = np.array([1, 0], h5py.enum_dtype({"off": 0, "on": 1}, ">i2"))
    to_netcdf(xr.load_dataset(path, engine="h5slab"), tmp_path / "copy.nc")
    with netCDF4.Dataset(tmp_path / "copy.nc") as file:
        assert file.enumtypes["state_enum"].enum_dict == {"off": 0, "on": 1}
        assert file["state"][...].tolist() == [1, 0]


@pytest.mark.parametrize("phony_dims", ["sort", "access"])
@pytest.mark.parametrize("group", [None, "g", "g/h", "gk"])
def test_phony_dims_are_those_of_h5netcdf(path, phony_dims, group):
    with h5py.File(path, "w") as f:
        f["cube"], f["line"], f["g/line"] = np.ones((3, 4, 3)), np.ones(5), np.ones(4)
        f["g/h/square"], f["gk/x"] = np.eye(2), np.ones((2, 5))
    options = {"group": group, "phony_dims": phony_dims, "lock": threading.Lock()}
    xr.testing.assert_identical(
        *(xr.load_dataset(path, engine=it, **options) for it in ("h5slab", "h5netcdf"))
    )


@pytest.mark.parametrize("option", [{"phony_dims": "x"}, {"mode": "a"}, {"auto_complex": False}])
def test_an_argument_that_cannot_be_honoured_is_an_error(path, option):
    with pytest.raises(ValueError, match=f"expected {next(iter(option))} to be one of"):
        xr.open_dataset(path, engine="h5slab", **option)

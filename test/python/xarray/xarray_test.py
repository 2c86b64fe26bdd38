"""The xarray backend gives what the netcdf4 engine gives."""

import fcntl
import os
import pickle

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from comparing import assert_same

import h5slab

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::xarray.SerializationWarning"
)

# The netcdf4 engine fails on their compounds and lists.
BEYOND_NETCDF4 = ["ref_tst_compounds.nc", "ref_tst_xplatform2_1.nc", "ref_tst_xplatform2_2.nc"]
ENCODING = "dtype zlib complevel shuffle fletcher32 contiguous chunksizes preferred_chunks".split()


def assert_identical(path, **options):
    ours, theirs = (xr.open_groups(path, engine=it, **options) for it in ("h5slab", "netcdf4"))
    assert list(ours) == list(theirs)
    for name, expected in theirs.items():
        found = ours[name]
        xr.testing.assert_identical(found, expected)
        assert list(found.variables) == list(expected.variables)
        assert found.encoding["unlimited_dims"] == expected.encoding["unlimited_dims"]
        for key, variable in expected.variables.items():
            if variable.dtype.names:  # netCDF4 aligns the fields, and h5slab leaves them as stored.
                continue
            assert found[key].dtype == variable.dtype
            assert {k: type(v) for k, v in found[key].attrs.items()} == {
                k: type(v) for k, v in variable.attrs.items()
            }
            assert [found[key].encoding.get(it) for it in ENCODING] == [
                variable.encoding.get(it) for it in ENCODING
            ]
    for group in (*ours.values(), *theirs.values()):
        group.close()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("xarray") / "sample.nc"
    with netCDF4.Dataset(path, "w") as f:
        f.setncatts({"title": "ü", "empty": "", "one": 1.5, "several": [1, 2], "none": []})
        f.setncattr_string("words", ["a", "bc"])
        for name, length in {"time": None, "y": 40, "x": 50, "chars": 3, "level": None}.items():
            f.createDimension(name, length)
        f.createVariable("time", "f8", "time").units = "days since 2000-01-01"
        f["time"][:] = np.arange(12)
        f.createVariable("x", ">i4", "x", endian="big")[:] = np.arange(50)
        f.createVariable("y", "i2", ("y", "x"))[:] = 1
        f.createVariable("chars", "f4", "x")[:] = 2
        cube = f.createVariable("cube", "f4", ("time", "y", "x"), zlib=True, chunksizes=(5, 16, 16))
        cube[:] = np.arange(12 * 40 * 50).reshape(12, 40, 50)
        packed = f.createVariable("packed", "i2", ("y", "x"), fill_value=-1)
        packed.setncatts({"scale_factor": 0.5, "coordinates": "chars"})
        packed[:20] = 3
        f.createVariable("short", "f4", ("time", "x"), fill_value=-9)[:4] = np.eye(4, 50)
        f.createVariable("unwritten", "i4", ("time", "x"))
        f.createVariable("names", str, "time")[:2] = np.array(["ü", "b"], object)
        f.createVariable("letters", "S1", ("y", "chars"), fill_value=b"-")[0] = [b"a", b"b", b"c"]
        f.createVariable("scalar", "u1", least_significant_digit=1)[...] = 7
        kind = f.createEnumType("u1", "kind", {"land": 0, "sea": 1})
        f.createVariable("surface", kind, "x", fill_value=0)[:] = np.arange(50) % 2
        inner = f.createGroup("inner")
        inner.createDimension("z", 2)
        inner.createVariable("deep", "f4", ("level", "z", "x"))[:3] = 5
        inner.createGroup("most").createVariable("z", "i8", "z")[:] = [4, 5]
    return path


@pytest.fixture(scope="module")
def pair(sample):
    with xr.open_dataset(sample, engine="netcdf4") as theirs:
        return xr.open_dataset(sample, engine="h5slab", cache=False), theirs.load()


@pytest.mark.parametrize("options", [{}, {"decode_cf": False}, {"group": "inner"}], ids=str)
def test_netcdf(sample, options):
    assert_identical(sample, **options)


def test_padding_along_an_inner_axis(path):
    """Here the netCDF library misplaces the values."""
    with netCDF4.Dataset(path, "w") as f:
        f.createDimension("a", None)
        f.createDimension("b", None)
        f.createVariable("long", "i2", ("a", "b"))[:3, :3] = np.ones((3, 3))
        f.createVariable("short", "i2", ("a", "b"), fill_value=9)[:2, :2] = [[1, 2], [3, 4]]
    short = xr.open_dataset(path, engine="h5slab", decode_cf=False).short
    assert short.values.tolist() == [[1, 2, 9], [3, 4, 9], [9, 9, 9]]


def test_padding_without_a_fill_value(path):
    with netCDF4.Dataset(path, "w") as f:
        f.createDimension("t", None)
        f.set_fill_off()
        f.createVariable("long", "f4", ("t",))[:3] = 1
        for dtype in netCDF4.default_fillvals.keys() - {"c8", "c16"}:
            f.createVariable(f"short_{dtype}", dtype, ("t",))[:2] = 5
    assert_identical(path)


def test_an_attribute_keeps_its_axes(path):
    with h5py.File(path, "w") as f:
        f.attrs["matrix"] = np.eye(2)
    assert_same(xr.load_dataset(path, engine="h5slab").attrs["matrix"], np.eye(2))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "time units"), ({"group": "g"}, "no group"), ({"lack": 0}, "'lack'")],
)
def test_a_failure_to_open_unlocks_the_file(path, options, cause):
    xr.Dataset({"t": ("t", [1, 2], {"units": "days since then"})}).to_netcdf(path)
    with pytest.raises((OSError, TypeError, ValueError), match=cause) as failure:
        xr.open_dataset(path, engine="h5slab", **options)
    assert failure.traceback
    h5slab.File(path, "r+").close()


def test_plain_hdf5_gets_the_same_phony_dimensions(path):
    with h5py.File(path, "w") as f:
        f["square"], f["line"], f["g/line"] = np.eye(3), np.arange(3), np.arange(4)
        f["g/h/words"], f["fixed"], f["k/x"] = ["a", "b"], np.array([b"abc"] * 5), np.ones((2, 5))
        f.create_dataset("growing", data=[1, 2, 3], maxshape=(None,))
        f["line"].attrs.update(text="ü", fixed=np.bytes_(b"ab"), several=["a", "b"])
    assert_identical(path)


def test_what_xarray_cannot_hold_is_left_out_with_a_warning(path):
    with h5py.File(path, "w") as f:
        f["kept"], f["empty"] = [1], h5py.Empty("f4")
        f.create_dataset("arrays", 2, ("f4", (3,)))
        h5py.h5a.create(f.id, b"time", h5py.h5t.UNIX_D32LE, h5py.h5s.create(h5py.h5s.SCALAR))
    with pytest.warns(UserWarning, match=r"'/arrays', '/empty'|attribute 'time'") as warned:
        dataset = xr.open_dataset(path, engine="h5slab")
    assert (list(dataset), dataset.attrs, len(warned)) == (["kept"], {}, 2)


def test_the_corpus(corpus):
    paths = sorted(corpus.rglob("*.nc"))
    assert paths
    for path in paths:
        if path.name not in BEYOND_NETCDF4:
            # That one is unwritten and has no fill value, so netCDF4 leaves its buffer as it was.
            unset = ["var2"] if path.name == "f03tst_open_mem.nc" else []
            assert_identical(path, drop_variables=unset)
            assert_identical(path, drop_variables=unset, decode_cf=False)
            continue
        with xr.open_dataset(path, engine="h5slab", decode_cf=False) as ours, h5py.File(path) as f:
            for name, variable in ours.variables.items():
                assert_same(variable.values, f[name][...].astype(variable.dtype))


def test_trees_and_groups(sample):
    options = {"drop_variables": ["y", "short"]}
    with xr.open_datatree(sample, engine="h5slab", **options) as ours:
        xr.testing.assert_identical(ours, xr.open_datatree(sample, engine="netcdf4", **options))
    assert list(xr.open_dataset(sample, engine="h5slab", group="/inner/most/").z) == [4, 5]
    with pytest.raises(OSError, match="no group 'cube'"):
        xr.open_dataset(sample, engine="h5slab", group="cube")
    with pytest.raises(TypeError, match="a file object or bytes, found list"):
        xr.open_dataset([sample], engine="h5slab")


def random_indexer(rng, length, points):
    match rng.integers(5):
        case 0:
            return int(rng.integers(-length, length))
        case 1:
            start, stop = sorted(rng.choice(length, 2, replace=False).tolist())
            step = int(rng.integers(1, 4))
            return slice(start, stop, step) if rng.integers(2) else slice(stop, start, -step)
        case 2:
            return rng.integers(-length, length, rng.integers(1, 6))
        case 3:
            dims = [dim for dim in points if rng.integers(3)] or list(points)
            return xr.Variable(dims, rng.integers(0, length, [points[dim] for dim in dims]))
    return slice(None)


@pytest.mark.parametrize("name", ["cube", "short", "unwritten", "packed"])
def test_random_indexers(pair, rng, name):
    for _ in range(2000 if os.environ.get("H5SLAB_TEST_FULL") == "1" else 100):
        ours, theirs = (it[name].variable for it in pair)
        points = {"p": rng.integers(1, 5), "q": 2}
        key = {dim: random_indexer(rng, length, points) for dim, length in ours.sizes.items()}
        # xarray itself fails to take one element of a lazily transposed array.
        is_element = all(isinstance(it, int) for it in key.values())
        order = ours.dims if is_element or rng.integers(3) else rng.permutation(ours.dims)
        found, expected = (it.transpose(*order).isel(key) for it in (ours, theirs))
        xr.testing.assert_identical(found, expected)


def test_only_what_is_selected_is_read(sample, tmp_path):
    """Every chunk is damaged, but the two that hold the points."""
    path = tmp_path / "damaged.nc"
    path.write_bytes(sample.read_bytes())
    with h5py.File(path, "r+") as f:
        for chunk in f["cube"].iter_chunks():
            if (start := tuple(it.start for it in chunk)) not in [(0, 0, 0), (0, 32, 48)]:
                f["cube"].id.write_direct_chunk(start, b"damaged")
    cube = xr.open_dataset(path, engine="h5slab").cube
    points = {"y": xr.DataArray([1, 39], dims="p"), "x": xr.DataArray([2, 49], dims="p")}
    assert cube.isel(time=slice(0, 5, 4), **points).values.tolist() == [[52, 1999], [8052, 9999]]
    with pytest.raises(OSError, match="chunk at"):
        cube.load()


def test_a_closed_dataset_unlocks_its_file_and_still_loads(sample, tmp_path):
    path = tmp_path / "copy.nc"
    path.write_bytes(sample.read_bytes())
    with xr.open_dataset(path, engine="h5slab", threads=1) as ours:
        copied = pickle.loads(pickle.dumps(ours.cube))
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert ours.cube[-1, -1, -1] == copied[-1, -1, -1] == 23999

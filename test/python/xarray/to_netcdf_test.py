"""to_netcdf writes what the netcdf4 engine writes, and the netCDF library can go on with it."""

import io
import os

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import h5slab
from h5slab.xarray import to_netcdf

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::xarray.SerializationWarning"
)

SURFACE = np.dtype("u1", metadata={"enum": {"sea": 0, "land": 2, "ice": 1}, "enum_name": "surface"})
NUMBERS = "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 >f4 >i2".split()
COMPRESSIONS = [None, "zlib", "zstd", "bzip2"]


def description(path):
    """All that the netCDF library tells of a file, but for the chunks that each writer chooses."""

    def attributes(it):
        values = {name: np.asarray(it.getncattr(name)) for name in it.ncattrs()}
        return [(name, value.dtype.str, repr(value.tolist())) for name, value in values.items()]

    def variable(it):
        enum = isinstance(it.datatype, netCDF4.EnumType) and it.datatype
        return {
            "dimensions": [(dim.group().path, dim.name) for dim in it.get_dims()],
            "type": (it.dtype, enum and (enum.name, enum.enum_dict)),
            "filters": it.filters(),
            "is contiguous": it.chunking() == "contiguous",
            "fill value": it.dtype is str or repr(it.get_fill_value()),
            "attributes": sorted(attributes(it)),
            "values": repr(np.asarray(it[...]).tolist()),
        }

    def group(it):
        return {
            "attributes": attributes(it),
            "dimensions": {k: (len(v), v.isunlimited()) for k, v in it.dimensions.items()},
            "order": list(it.variables),
            "variables": {name: variable(each) for name, each in it.variables.items()},
            "groups": {name: group(each) for name, each in it.groups.items()},
        }

    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        return group(file) | {"model": file.data_model}


def assert_scales_agree(path):
    """libhdf5 finds each attachment on both sides, and no reference that leads nowhere."""

    def check(_, item):
        if isinstance(item, h5py.Dataset):
            for axis, scales in enumerate(item.dims if "DIMENSION_LIST" in item.attrs else ()):
                assert [h5py.h5ds.is_attached(item.id, it.id, axis) for it in scales.values()] == [
                    1
                ]
            for user, axis in item.attrs.get("REFERENCE_LIST", ()):
                assert file[user].dims[axis][0] == item

    with h5py.File(path) as file:
        file.visititems(check)


class Twins:
    """Two files that get the same writes, one through h5slab and one through the netcdf4 engine."""

    def __init__(self, folder):
        self.ours, self.theirs = folder / "ours.nc", folder / "theirs.nc"

    def write(self, source, **options):
        to_netcdf(source, self.ours, durability="process", **options)
        source.to_netcdf(self.theirs, engine="netcdf4", **options)
        self.compare()

    def edit(self, action):
        for path in (self.ours, self.theirs):
            with netCDF4.Dataset(path, "a") as file:
                action(file)
        self.compare()

    def compare(self):
        assert description(self.ours) == description(self.theirs)
        assert_scales_agree(self.ours)


@pytest.fixture
def twins(tmp_path):
    return Twins(tmp_path)


@pytest.fixture
def weather(rng):
    temperature = rng.normal(280, 5, (4, 3, 5)).astype("f4")
    temperature[1, 1] = np.nan
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -1}
    cube = ("time", "y", "x")
    return xr.Dataset(
        {
            "t": (cube, temperature, {"units": "K"}, {"zlib": True, "chunksizes": (3, 2, 2)}),
            "packed": (cube, temperature, {}, packing),
            "rounded": (cube, temperature, {}, {"least_significant_digit": 1}),
            "surface_at": ("x", np.array([2, 0, 1, 1, 0], "u1"), {}, {"dtype": SURFACE}),
            "is_wet": ("time", [True, False, False, True]),
            "words": ("time", ["a", "", "grün", "long word "]),
            "objects": ("y", np.array(["a", None, "c"], object)),
            "letters": ("y", np.array([b"ab", b"", b"c d"])),
            "as_letters": ("y", ["ü", "b", "cd"], {}, {"dtype": "S1"}),
            "wait": ("x", pd.to_timedelta(np.arange(5), "h")),
            "scalar": ((), 7, {"range": [1.5, 2], "one": np.int8(3), "none": []}),
            "word": ((), "alone"),
            "nothing": (("empty", "x"), np.zeros((0, 5))),
        },
        {
            "time": pd.date_range("2000-01-01", periods=4),
            "x": np.arange(5.0),
            "height": (("y", "x"), np.ones((3, 5))),
        },
        {"title": "ü", "ascii": "text ", "empty": "", "list": ["a", "bc"], "raw": b"a\0b", "n": 1},
    )


@pytest.mark.parametrize("options", [{}, {"unlimited_dims": ["time"]}, {"group": "a/b"}], ids=str)
def test_every_kind_of_variable(twins, weather, options):
    twins.write(weather, **options)
    group = options.get("group")
    expected = xr.load_dataset(twins.theirs, engine="netcdf4", group=group)
    for engine in ("netcdf4", "h5slab"):
        found = xr.load_dataset(twins.ours, engine=engine, group=group)
        xr.testing.assert_identical(found, expected)


def test_h5netcdf_reads_it(twins, weather):
    twins.write(weather.drop_attrs(deep=False), unlimited_dims="time")
    found, expected = (xr.load_dataset(it, engine="h5netcdf") for it in (twins.ours, twins.theirs))
    xr.testing.assert_identical(found, expected)


def test_the_netcdf_library_appends(twins, weather):
    def append(file):
        file["t"][5] = 1
        file["words"][4] = "more"
        file.createDimension("z", 2)
        file.createVariable("y", "i4", "y")[:] = [4, 5, 6]
        file.createVariable("new", file.enumtypes["surface"], ("z", "x"))[:] = np.ones((2, 5), "u1")
        file.createGroup("g").createVariable("inner", "f4", ("time", "z"))[:2] = 3
        file["x"].units = "m"
        file.renameVariable("packed", "renamed")

    twins.write(weather, unlimited_dims="time")
    twins.edit(append)


def random_dataset(rng, lengths, names):
    variables = {}
    for name in names:
        dims = list(rng.choice(list(lengths), rng.integers(4), replace=False))
        if name in lengths and rng.integers(3):
            dims = [name, *(it for it in dims if it != name and rng.integers(2))]
        elif name in lengths and not dims:
            continue  # xarray has no scalar that is named after a dimension.
        shape = [lengths[it] for it in dims]
        encoding = {"compression": rng.choice(COMPRESSIONS), "fletcher32": bool(rng.integers(2))}
        if dims and rng.integers(2):
            encoding["chunksizes"] = [int(rng.integers(1, it + 1)) for it in shape]
        if rng.integers(2):
            encoding["_FillValue"] = 101
        values = rng.integers(0, 100, shape).astype(rng.choice(NUMBERS))
        variables[str(name)] = list(map(str, dims)), values, {"own": str(name)}, encoding
    return xr.Dataset(variables)


def test_random_series_of_writes(twins, rng):
    """Either library may have begun the file, and a later write may give a dimension its values."""
    for _ in range(300 if os.environ.get("H5SLAB_TEST_FULL") == "1" else 15):
        lengths = {name: int(rng.integers(1, 5)) for name in "xyz"}
        parts = np.array_split(rng.permutation([*"xyzabcde"]), 3)
        first, *others = (random_dataset(rng, lengths, it) for it in parts)
        unlimited_dims = list(first.dims)[: rng.integers(2)]
        twins.write(first, unlimited_dims=unlimited_dims)
        if rng.integers(2):
            twins.ours.write_bytes(twins.theirs.read_bytes())
        expected = {None: dict(first.variables)}
        for dataset in others:
            group = rng.choice([None, None, "g"])
            to_netcdf(dataset, twins.ours, "a", group=group, durability="process")
            expected.setdefault(group, {}).update(dataset.variables)
        with netCDF4.Dataset(twins.ours, "a") as file:
            file.createDimension("last", 1)
            file.createVariable("end", "i1", list(file.dimensions))
        assert_scales_agree(twins.ours)
        for group, variables in expected.items():
            found = xr.load_dataset(twins.ours, engine="netcdf4", group=group, drop_variables="end")
            assert found.variables.keys() == variables.keys()
            for name, variable in variables.items():
                xr.testing.assert_identical(found.variables[name], variable)


def test_appending_overwrites_and_adds(twins, weather):
    twins.write(weather, unlimited_dims="time")
    later = weather[["t", "words", "surface_at"]].isel(time=slice(None, None, -1))
    twins.write(later.assign(more=later.t * 2).assign_attrs(n=2), mode="a")


def test_appending_to_a_file_without_dimension_numbers(path):
    with h5py.File(path, "w") as f:
        for name, length in (("x", 2), ("g/y", 3)):
            f[name] = np.arange(length)
            f[name].make_scale()
        f["plain"] = np.ones(7)
    to_netcdf(xr.Dataset({"a": (("y", "x"), np.ones((3, 2)))}), path, "a", group="g")
    to_netcdf(xr.Dataset({"b": ("z", np.ones(4))}), path, "a")
    assert xr.load_dataset(path, engine="netcdf4", group="g").a.sizes == {"y": 3, "x": 2}
    phony = xr.load_dataset(path, engine="netcdf4")[["plain"]]
    with pytest.raises(ValueError, match="phony dimension"):
        to_netcdf(phony, path, "a")


@pytest.mark.parametrize("inherits", [False, True])
def test_trees(twins, weather, inherits):
    tree = xr.DataTree.from_dict(
        {
            "/": weather[["t"]],
            "/a": xr.Dataset({"u": (("time", "z"), np.ones((4, 2)))}, attrs={"own": 1}),
            "/a/b": xr.Dataset({"v": ("z", [1, 2])}),
            "/c": xr.Dataset({"w": ("z", [1, 2, 3])}, {"z": [4, 5, 6]}),
            "/empty": None,
        }
    )
    options = {"encoding": {"/c": {"w": {"zlib": True}}}, "unlimited_dims": {"/c": ["z"]}}
    twins.write(tree, write_inherited_coords=inherits, **options)
    with xr.open_datatree(twins.ours, engine="h5slab") as found:
        with xr.open_datatree(twins.theirs, engine="netcdf4") as expected:
            xr.testing.assert_identical(found, expected)
        to_netcdf(found, twins.theirs, group="below")
    assert description(twins.theirs)["groups"]["below"]["groups"]["c"]["dimensions"] == {
        "z": (3, True)
    }


def test_the_corpus(corpus, twins):
    compared = 0
    for path in sorted(corpus.rglob("*.nc")):
        dataset = xr.load_dataset(path, engine="h5slab", decode_cf=False)
        try:
            dataset.to_netcdf(twins.theirs, engine="netcdf4")
        except (AttributeError, RuntimeError, TypeError, ValueError):
            continue  # It has types that xarray does not write.
        to_netcdf(dataset, twins.ours, durability="process")
        pair = (twins.ours, twins.theirs)
        xr.testing.assert_identical(
            *(xr.load_dataset(it, engine="netcdf4", decode_cf=False) for it in pair)
        )
        compared += 1
    assert compared > 10


def test_complex_numbers(path):
    dataset = xr.Dataset({"a": ("x", [1 + 2j, 3j]), "b": ("x", np.array([1j, 2], "c8"))})
    to_netcdf(dataset, path, auto_complex=True)
    for engine in ("netcdf4", "h5slab"):
        xr.testing.assert_identical(
            xr.load_dataset(path, engine=engine, auto_complex=True), dataset
        )


def test_the_classic_model(twins, weather):
    classic = {"format": "NETCDF4_CLASSIC"}
    twins.write(weather.drop_vars(["surface_at", "nothing"]).assign_attrs(list=[1, 2]), **classic)
    twins.write(xr.Dataset({"more": ("z", [1, 2])}), mode="a", unlimited_dims="z", **classic)
    twins.edit(lambda file: file["more"].__setitem__(3, 4))
    with pytest.raises(ValueError, match="give its format"):
        to_netcdf(weather, twins.ours, "a")


@pytest.mark.parametrize("mode", ["BitGroom", "BitRound", "GranularBitRound"])
def test_significant_digits(twins, rng, mode):
    values = rng.normal(size=(5, 41)) * 10.0 ** rng.integers(-20, 20, (5, 41))
    values[0, :6] = 0, np.nan, 1, -0.5, 64, -9999.5
    settings = [("f4", 1), ("f4", 3), ("f4", 6), ("f8", 2), ("f8", 14)]
    shared = {"quantize_mode": mode, "_FillValue": -9999.5}
    variables = {
        f"{dtype}_{count}": (("y", "x"), values.astype(dtype), {}, {"significant_digits": count})
        for dtype, count in settings
    }
    for *_, encoding in variables.values():
        encoding.update(shared)
    twins.write(xr.Dataset(variables))


def test_rounding_keeps_the_fill_value(path):
    encoding = {"least_significant_digit": 0, "_FillValue": -99.9}
    to_netcdf(xr.Dataset({"a": ("x", [1.2, np.nan], {}, encoding)}), path)
    np.testing.assert_array_equal(xr.load_dataset(path, engine="netcdf4").a, [1, np.nan])


def test_memory_and_file_objects(twins, weather):
    twins.write(weather)
    stream = io.BytesIO()
    to_netcdf(weather[["t"]], stream, "a")
    to_netcdf(weather, stream)
    for image in (to_netcdf(weather), stream.getvalue()):
        twins.ours.write_bytes(image)
        twins.compare()


def test_the_source_is_not_changed(weather):
    before, encoding = weather.copy(deep=True), {"t": {"dtype": "f8", "zlib": True}}
    to_netcdf(weather, encoding=encoding)
    xr.testing.assert_identical(weather, before)
    assert [it.encoding for it in weather.values()] == [it.encoding for it in before.values()]
    assert encoding == {"t": {"dtype": "f8", "zlib": True}}


def test_chunks_that_no_longer_fit_are_chosen_anew(twins, weather):
    twins.write(weather)
    twins.write(xr.load_dataset(twins.theirs, engine="h5slab")[["t"]].isel(time=0, x=[1]))


def one(values=(1, 2), attributes=None, name="a", **encoding):
    return xr.Dataset({name: ("x", np.asarray(values), attributes, encoding)})


@pytest.mark.parametrize("mode", "wa")
@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (one().a, {}, "found DataArray"),
        (one(name="a/b"), {}, "no netCDF name"),
        (one(name="a "), {}, "no netCDF name"),
        (one(name=1), {}, "names are strings"),
        (one(name="\u00e9").assign({"e\u0301": 1}), {}, "are one name"),
        (one(attributes={"NAME": "n"}), {}, "reserves the attribute 'NAME'"),
        (one(attributes={"b": None}), {}, "attribute 'b' must be numbers or text"),
        (one(attributes={"b": np.eye(2)}), {}, "one axis"),
        (one(attributes={"_FillValue": 0.5}), {}, "not one value of int64"),
        (one(np.ones(2, "f2")), {}, "no type for float16"),
        (one([1j, 2]), {}, "auto_complex"),
        (one(["a\0b", "c"]), {}, "NUL"),
        (one([1, 7], dtype=SURFACE), {}, "7 is no member"),
        (one(dtype=SURFACE).assign(surface=1), {}, 'named "surface" already'),
        (one([0.5, 1], hdf5_filters=[(6, (2, 0))]), {}, "not one for float64"),
        (one(compression="rar"), {}, "'rar'"),
        (one(zlib=True, complevel=10), {}, "complevel of 0 to 9"),
        (one(significant_digits=2), {}, "is for floats"),
        (one([0.5, 1], significant_digits=16), {}, "1 to 15"),
        (one(dtype=SURFACE), {"format": "NETCDF4_CLASSIC"}, "no enums"),
        (one(attributes={"b": ["x", "y"]}), {"format": "NETCDF4_CLASSIC"}, "no lists of text"),
        (one(["caf\udce9", "c"]), {}, "surrogates"),
        (one(), {"format": "NETCDF4_CLASSIC", "group": "g"}, "no groups"),
        (one([1, 2**40]), {"format": "NETCDF4_CLASSIC"}, "could not safely cast"),
        (one(), {"encoding": {"b": {}}}, "no such variable"),
        (one(), {"encoding": {"a": {"zlip": True}}}, "zlip"),
        (one(), {"encoding": {"a": {"chunksizes": (3,)}}}, "do not fit"),
        (one(), {"encoding": {"a": {"contiguous": True, "zlib": True}}}, "contiguous"),
        (one(), {"unlimited_dims": "t"}, "unlimited_dims names"),
        (one(), {"format": "NETCDF3_64BIT"}, "format"),
        (xr.DataTree(one()), {"encoding": {"/g": {}}}, "no group '/g'"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_refusal_leaves_the_old_file(path, mode, source, options, cause):
    one(name="old").to_netcdf(path, engine="netcdf4")
    before = path.read_bytes()
    with pytest.raises((KeyError, OSError, TypeError, ValueError), match=cause):
        to_netcdf(source, path, mode, **options)
    assert path.read_bytes() == before
    h5slab.File(path, "r+").close()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (one([1, 2, 3]), "has 2 items, found 3"),
        (one().rename(x="y"), "has the dimensions"),
        (one([0.5, 1]), "cannot hold"),
        (one([1, 2**16]), "cannot hold"),
        (one([1, -1], attributes={"_Unsigned": "true"}), "cannot hold"),
        (one(np.ones(2, "i2")), "another scale_factor"),
        (one([1.0, np.nan], dtype="i2", scale_factor=2, _FillValue=-2), "another _FillValue"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_values_that_would_read_back_wrong_are_refused(path, source, cause):
    one([2.0, 4.0], dtype="i2", scale_factor=2, _FillValue=-1).to_netcdf(path, engine="netcdf4")
    before = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        to_netcdf(source, path, "a")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        (one([5, 6], _FillValue=0), "_FillValue"),
        (one([5, 6], missing_value=1), "missing_value"),
        (one([True, False]), "dtype"),
        (one(np.array([5, 6], "M8[D]").astype("M8[ns]")), "units"),
    ],
)
def test_plain_numbers_do_not_overwrite_a_variable_that_would_decode_them(path, old, cause):
    old.to_netcdf(path, engine="netcdf4")
    with pytest.raises(ValueError, match=cause):
        to_netcdf(one(np.array([0, 1], "i1")), path, "a")


def test_strings_that_an_append_skips_read_as_their_fill_value(path):
    words = one(np.array(["a", "b"], object), _FillValue="none")
    to_netcdf(words, path, unlimited_dims="x")
    with netCDF4.Dataset(path, "a") as file:
        (variable,) = file.variables.values()
        variable[3] = "d"
        assert list(variable[:]) == ["a", "b", "none", "d"]


@pytest.mark.parametrize("mode", "wa")
def test_a_failure_leaves_no_new_file(tmp_path, mode):
    with pytest.raises(ValueError, match="rar"):
        to_netcdf(one(compression="rar"), tmp_path / "new.nc", mode)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_a_variable_is_appended_on_the_same_times(path, dtype):
    times = {"t": np.array(["2000-01-01", "2000-01-02"], "M8[ns]")}
    old, new = xr.Dataset({"a": ("t", [1, 2])}, times), xr.Dataset({"b": ("t", [3, 4])}, times)
    old.to_netcdf(path, engine="netcdf4", encoding={"t": {"dtype": dtype}})
    to_netcdf(new, path, "a")
    xr.testing.assert_identical(xr.load_dataset(path, engine="netcdf4"), old.merge(new))


@pytest.mark.parametrize("model", ["NETCDF4", "NETCDF4_CLASSIC"])
def test_characters_have_characters_as_their_fill_value(path, model):
    source = one(np.array([b"a", b"X"]), attributes={"note": ["\u00e4"]}, _FillValue=b"X")
    theirs = path.with_name("theirs.nc")
    source.to_netcdf(theirs, format=model, engine="netcdf4")
    to_netcdf(source, path, format=model)
    assert description(path) == description(theirs)
    with h5py.File(path) as ours, h5py.File(theirs) as expected:
        for name in ("_FillValue", "note"):
            forms = [it["a"].attrs.get_id(name) for it in (ours, expected)]
            assert (forms[0].shape, forms[0].dtype) == (forms[1].shape, forms[1].dtype)


def test_a_slice_that_is_too_small_for_its_old_filter_goes_without(path):
    source = one([1.0, 2.0], compression="szip", szip_pixels_per_block=8, szip_coding="nn")
    with pytest.warns(UserWarning, match="without its old file's filters"):
        to_netcdf(source, path)
    xr.testing.assert_identical(xr.load_dataset(path, engine="netcdf4"), source)
    with pytest.raises(ValueError, match="pixels per block"):
        to_netcdf(source, path, encoding={"a": source["a"].encoding})


def test_a_delayed_write_has_the_values_of_its_call(path):
    values = np.zeros(2)
    delayed = to_netcdf(one(values), path, compute=False)
    values[:] = 1
    delayed.compute()
    assert xr.load_dataset(path, engine="netcdf4")["a"].values.tolist() == [0, 0]

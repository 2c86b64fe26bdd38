"""Random files of the netCDF library, also edited by h5py, open as that library reads them."""

import collections
import contextlib
import operator
import os

import h5py
import netcdf_c as nc
import numpy as np
import pytest
import xarray as xr
from netcdf_c import NetcdfError

import h5slab
from h5slab._xarray.netcdf_layout import Layout

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = list("abcdef")  # So few that dimensions and variables often share one.
ROUNDS = 300 if os.environ.get("H5SLAB_TEST_FULL") == "1" else 12
MODES = {
    "plain": 0,
    "classic": nc.CLASSIC_MODEL,
    "unattached": nc.NODIMSCALE_ATTACH,
    "unordered": nc.NOATTCREORD,
    "all": nc.CLASSIC_MODEL | nc.NODIMSCALE_ATTACH | nc.NOATTCREORD,
}
RESERVED = """_ARRAY_DIMENSIONS _Codecs _Format _IsNetcdf4 _SuperblockVersion _nc3_strict
    _nczarr_array _nczarr_attr _nczarr_group _nczarr_superblock""".split()


@pytest.fixture(scope="module", autouse=True)
def _imports_done(tmp_path_factory):
    """Otherwise each child would import the engines anew."""
    path = tmp_path_factory.mktemp("netcdf") / "first.nc"
    xr.Dataset({"x": ("x", [1])}).to_netcdf(path, engine="netcdf4")
    xr.load_dataset(path, engine="netcdf4")


def pick(rng, items):
    return items[rng.integers(len(items))] if len(items) else None


def free_names(group):
    """The library cannot finish a file in which a dimension took a variable's name."""
    taken = [nc.name_from("inq_varname", group, it) for it in nc.numbers_from("inq_varids", group)]
    return [it for it in NAMES if it not in taken]


def define_dimension(rng, group):
    length = pick(rng, [0, 0, 2, 2, 3])  # 0 is unlimited.
    nc.number_from("def_dim", group, pick(rng, free_names(group)) or "z", nc.size(length))


def define_variable(rng, group):
    visible = nc.numbers_from("inq_dimids", group, after=[1])
    dimensions = rng.permutation(visible)[: rng.integers(4)].astype(np.intc)
    name = pick(rng, NAMES)
    if len(dimensions) and rng.integers(3) == 0:
        name = nc.name_from("inq_dimname", group, int(dimensions[0]))
    kind = pick(rng, list(nc.TYPES.values()))
    variable = nc.number_from("def_var", group, name, kind, len(dimensions), dimensions)
    text = pick(rng, [b"K", b"a\0b", b"spaces  ", b"", b"end\0"])
    nc.call("put_att_text", group, variable, "note", nc.size(len(text)), text)


def define_group(rng, group):
    nc.number_from("def_grp", group, pick(rng, ["g", "h"]))


def rename_dimension(rng, group):
    if (dimension := pick(rng, nc.numbers_from("inq_dimids", group, after=[0]))) is not None:
        nc.call("rename_dim", group, dimension, pick(rng, NAMES))


def rename_variable(rng, group):
    if (variable := pick(rng, nc.numbers_from("inq_varids", group))) is not None:
        nc.call("rename_var", group, variable, pick(rng, NAMES))


def fill(rng, root):
    for _, group in nc.groups_from(root):
        unlimited = {
            it for _, each in nc.groups_from(root) for it in nc.numbers_from("inq_unlimdims", each)
        }
        for variable in nc.numbers_from("inq_varids", group):
            shape = [
                rng.integers(5) if it in unlimited else nc.length_of(group, it)
                for it in nc.dimensions_of(group, variable)
            ]
            kind = nc.number_from("inq_vartype", group, variable)
            dtype = next(name for name, it in nc.TYPES.items() if it == kind)
            values = np.array(rng.integers(1, 10, shape)).astype(dtype)
            start, count = np.zeros(len(shape), np.uintp), np.array(shape, np.uintp)
            nc.call("put_vara", group, variable, start, count, values)


def write_with_netcdf(rng, path, mode):
    """It makes the file, and then comes back to it. A step that is not allowed is passed over."""
    steps = [define_dimension] * 3 + [define_variable] * 4 + [define_group]
    for visit in range(rng.integers(1, 4)):
        if visit == 0:
            root = nc.number_from("create", path, nc.NETCDF4 | mode)
        else:
            root = nc.number_from("open", path, nc.WRITE)
        try:
            with contextlib.suppress(NetcdfError):
                nc.call("redef", root)
            for _ in range(rng.integers(1, 5) if visit else rng.integers(6, 20)):
                step = pick(rng, steps + [rename_dimension, rename_variable] * visit)
                with contextlib.suppress(NetcdfError):
                    step(rng, pick(rng, list(nc.groups_from(root)))[1])
            nc.call("enddef", root)
            fill(rng, root)
        finally:
            with contextlib.suppress(NetcdfError):
                nc.call("close", root)


def edit_with_h5py(rng, file):
    everything = [file]
    file.visititems(lambda _, it: everything.append(it))
    group = pick(rng, [it for it in everything if isinstance(it, h5py.Group)])
    datasets = [it for it in everything if isinstance(it, h5py.Dataset) and it.ndim > 0]
    dataset, scales = pick(rng, datasets), [it for it in datasets if it.is_scale]
    name = pick(rng, NAMES) + "2"
    shape = tuple(rng.integers(4, size=rng.integers(1, 3)))
    limits = tuple(pick(rng, [None, it or None]) for it in shape) if rng.integers(2) else None
    match rng.integers(9) if dataset else 0:
        case 0 | 1:
            new = group.create_dataset(name, data=rng.integers(9, size=shape), maxshape=limits)
            if new.ndim == 1 and rng.integers(2):
                new.make_scale(pick(rng, ["", "label"]))
        case 2 if scales:
            axes = [pick(rng, scales) for _ in shape]
            shape = [len(it) + (rng.integers(6) == 0) for it in axes]
            new = group.create_dataset(name, data=rng.integers(9, size=shape))
            for axis, scale in enumerate(axes):
                for each in pick(rng, [[], [scale], [scale], [pick(rng, scales), scale]]):
                    new.dims[axis].attach_scale(each)
        case 3:
            group[name] = pick(rng, [dataset, h5py.SoftLink(dataset.name)])
        case 4 if dataset.maxshape[0] is None:
            dataset.resize(rng.integers(7), 0)
        case 5:
            del dataset.attrs[pick(rng, ["_Netcdf4Coordinates", "DIMENSION_LIST", "_Netcdf4Dimid"])]
        case 6:
            pick(rng, everything).attrs[pick(rng, RESERVED)] = np.bytes_("x")
        case 7:
            group.create_dataset(name, shape, h5py.ref_dtype)
        case 8:
            group.create_group(pick(rng, ["g", "k"]))


def describe(path):
    with h5slab.File(path) as file:
        return {
            scope.path: [
                (it.name, [(each.name, each.length) for each in it.dimensions])
                for it in scope.variables
                if h5slab.check_ref_dtype(it.dataset.dtype) is None
            ]
            for scope in Layout(file).root.subtree()
        }


def left_to_chance(path):
    """In each group: references, and variables that the netCDF library pads wrongly."""
    with h5slab.File(path) as file:
        return {
            scope.path: [
                it.name
                for it in scope.variables
                if h5slab.check_ref_dtype(it.dataset.dtype)
                or (
                    any(map(operator.gt, it.shape, it.dataset.shape))
                    and any(each.is_unlimited for each in it.dimensions[1:])
                )
            ]
            for scope in Layout(file).root.subtree()
        }


def load(path, engine, group, dropped):
    return xr.load_dataset(
        path, engine=engine, group=group, drop_variables=dropped, decode_cf=False
    )


def ask_netcdf(path, dropped):
    described, loaded = nc.describe(path), {}
    for group, variables in described.items():
        lengths = {name: tuple(length for _, length in axes) for name, axes in variables}
        with contextlib.suppress(AttributeError, IndexError, OSError, RuntimeError, ValueError):
            dataset = load(path, "netcdf4", group, dropped[group])
            # netCDF4 looks dimensions up by name, and so takes one for another that it shadows.
            if all(it.shape == lengths[name] for name, it in dataset.variables.items()):
                loaded[group] = dataset
    return described, loaded


def compare(path, tally):
    dropped = left_to_chance(path)
    try:
        described, loaded = nc.in_child(ask_netcdf, path, dropped)
    except NetcdfError:
        return
    assert describe(path) == described, path
    with h5py.File(path) as file:
        is_classic = "_nc3_strict" in file.attrs  # Then netCDF4 owns to one unlimited dimension.
    for group, theirs in loaded.items():
        ours = load(path, "h5slab", group, dropped[group])
        xr.testing.assert_identical(ours, theirs)
        unlimited, expected = (it.encoding["unlimited_dims"] for it in (ours, theirs))
        assert unlimited >= expected, path
        assert unlimited == expected or dropped[group] or is_classic, path
    tally.update(files=1, groups=len(loaded))


@pytest.mark.parametrize("mode", MODES)
def test_random_files(tmp_path, rng, mode):
    tally = collections.Counter()
    for number in range(ROUNDS):
        path = tmp_path / f"{number}.nc"
        try:
            nc.in_child(write_with_netcdf, rng.spawn(1)[0], path, MODES[mode])
        except NetcdfError:
            continue  # Some renames leave a file that the library cannot finish.
        compare(path, tally)
        edited = tmp_path / f"{number}-edited.nc"
        edited.write_bytes(path.read_bytes())
        with h5py.File(edited, "r+") as file:
            for _ in range(rng.integers(1, 6)):
                with contextlib.suppress(KeyError, OSError, RuntimeError, ValueError):
                    edit_with_h5py(rng, file)
        compare(edited, tally)
    assert min(tally["files"], tally["groups"]) >= ROUNDS


def test_random_files_of_h5py_alone(tmp_path, rng):
    tally = collections.Counter()
    for number in range(2 * ROUNDS):
        path = tmp_path / f"{number}.h5"
        with h5py.File(path, "w", track_order=bool(number % 2)) as file:
            for _ in range(15):
                with contextlib.suppress(KeyError, OSError, RuntimeError, ValueError):
                    edit_with_h5py(rng, file)
        compare(path, tally)
    assert min(tally["files"], tally["groups"]) >= ROUNDS


def test_a_scale_with_two_names_keeps_its_first(path):
    with h5py.File(path, "w") as file:
        file["a/time"], file["a/v"] = [1, 2], [3, 4]
        file["a/time"].make_scale()
        file["a/v"].dims[0].attach_scale(file["a/time"])
        file["a/when"] = file["b/t"] = file["a/time"]
    for engine in ("netcdf4", "h5slab"):
        assert load(path, engine, "a", []).v.dims == ("time",)


def test_a_variable_longer_than_its_dimension_is_cut_with_a_warning(path):
    with h5py.File(path, "w") as file:
        file["x"], file["v"] = [1, 2], [3, 4, 5]
        file["x"].make_scale()
        file["v"].dims[0].attach_scale(file["x"])
    with pytest.warns(UserWarning, match=r"'/v' is cut to \(2,\)"):
        ours = load(path, "h5slab", "/", [])
    xr.testing.assert_identical(ours, load(path, "netcdf4", "/", []))


@pytest.mark.parametrize("padding", ["NULLTERM", "NULLPAD", "SPACEPAD"])
def test_text_attributes_keep_their_stored_characters(path, padding):
    type_ = h5py.h5t.C_S1.copy()
    type_.set_size(4)
    type_.set_strpad(getattr(h5py.h5t, f"STR_{padding}"))
    texts = [b"a\0bc", b"ab  ", b"full", b""]
    with h5py.File(path, "w") as file:
        for number, value in enumerate([*texts, texts]):
            array = np.array(value, "S4")
            space = h5py.h5s.create_simple(array.shape)
            h5py.h5a.create(file.id, b"a%d" % number, type_, space).write(array, type_)
    assert load(path, "h5slab", "/", []).attrs == load(path, "netcdf4", "/", []).attrs

"""What a merge keeps besides the values: attributes, fill values and validity."""

import h5py
import netCDF4
import numpy as np
import pytest

import h5slab

COLUMNS = {"t": "i8", "v": "f4", "n": ">i2", "s": h5py.string_dtype()}
FILLS = {"v": -9.5, "n": -1}


def write_table(file, name, columns, is_group, has_fill):
    if is_group:
        for key, values in columns.items():
            fill = FILLS.get(key) if has_fill else None
            file.create_dataset(f"{name}/{key}", data=values, dtype=COLUMNS[key], fillvalue=fill)
        return
    rows = np.zeros(len(columns["t"]), [(key, COLUMNS[key]) for key in columns])
    for key, values in columns.items():
        rows[key] = values
    fill = None
    if has_fill and "s" not in columns:
        fill = np.array(tuple(FILLS.get(key, 0) for key in columns), rows.dtype)
    file.create_dataset(name, data=rows, fillvalue=fill)


def stored_columns(file, name):
    """As h5py reads them: the values, and whether each is valid."""
    table = file[name] if isinstance(file[name], h5py.Group) else file[name][...]
    found = {}
    for key in table if isinstance(table, h5py.Group) else table.dtype.names:
        values = table[key][...].tolist()
        bits = file.get(f"{name}_validity/{key}", np.full(len(values), 255, "u1"))[...]
        found[key] = values, np.unpackbits(bits, count=len(values), bitorder="little").tolist()
    return found


@pytest.mark.parametrize("seed", range(16))
def test_a_merge_of_merged_tables_is_the_merge_at_once(path, seed):
    rng = np.random.default_rng(seed)
    inputs, fills = [], {"v": 0, "n": 0, "s": b""}
    with h5py.File(path, "w") as file:
        for name in "abcd":
            count = rng.integers(1, 90)
            columns = {"t": np.sort(rng.integers(40, size=count))}
            for key in filter(lambda _: rng.random() < 0.55, "vns"):
                numbers = rng.integers(1, 99, count)
                columns[key] = (
                    np.array([b"%d" % n for n in numbers], object) if key == "s" else numbers
                )
            is_group, has_fill = rng.random(2) < 0.5
            write_table(file, name, columns, is_group, has_fill)
            if has_fill and (is_group or "s" not in columns):
                fills |= {key: FILLS[key] for key in columns if key in FILLS}
            inputs.append(columns)
    order = np.argsort(np.concatenate([it["t"] for it in inputs]), kind="stable")
    expected = {}
    for key in {key for it in inputs for key in it}:
        values = [v for it in inputs for v in it.get(key, [fills.get(key)] * len(it["t"]))]
        valid = [int(key in it) for it in inputs for _ in it["t"]]
        expected[key] = [values[i] for i in order], [valid[i] for i in order]

    with h5slab.File(path, "r+") as file:
        options = {"key": "t", "max_bytes": int(rng.choice([2000, 1 << 20]))}
        halves = [file.create_merged(x + y, [file[x], file[y]], **options) for x, y in ("ab", "cd")]
        file.create_merged("once", [file[name] for name in "abcd"], **options)
        file.create_merged("twice", halves, **options)
        rows = h5slab.merge(halves, "t")
        assert {it: (rows[it].tolist(), rows.valid(it).tolist()) for it in rows.columns} == expected
    with h5py.File(path) as file:
        for name in ("once", "twice"):
            assert stored_columns(file, name) == expected
            for key in expected.keys() & FILLS.keys():
                is_group = isinstance(file[name], h5py.Group)
                fill = file[name][key].fillvalue if is_group else fill_of(file[name], key)
                assert fill == fills[key]


def fill_of(records, key):
    fill = np.zeros(1, [(key, COLUMNS[key])])
    records.id.get_create_plist().get_fill_value(fill)
    return fill[0][key]


@pytest.fixture
def earlier(path):
    """A merged table as 0.1.0 wrote it: what is missing holds a fill value that is not recorded."""
    with h5py.File(path, "w") as file:
        file["g/e/t"], file["g/e/v"] = [1, 2, 3], [-9.0, 4, 5]
        file["g/e_validity/v"] = np.array([0b110], "u1")
        file["soft"], file["view/t"] = h5py.SoftLink("g/e"), h5py.SoftLink("/g/e/t")
        file["view/v"] = h5py.SoftLink("/g/e/v")
    return path


@pytest.mark.parametrize("way", ["path", "soft", "view", "hard", "reference", "external", "moved"])
def test_validity_is_found_however_the_table_was_reached(earlier, tmp_path, way):
    with h5py.File(tmp_path / "top.h5", "w") as file:
        file["external"] = h5py.ExternalLink(earlier.name, "/soft")
    with h5slab.File(tmp_path / "top.h5" if way == "external" else earlier, "r+") as file:
        if way == "hard":
            file["hard"] = file["g/e"]
        table = file[way if way in file else "g/e"]
        if way == "reference":
            table = file[table.ref]
        if way == "moved":
            file.move("g", "h")
        rows = h5slab.merge([table], "t")
        assert (rows["v"].tolist(), rows.valid("v").tolist()) == ([-9, 4, 5], [False, True, True])


def test_validity_that_cannot_be_kept_is_refused(earlier):
    with h5slab.File(earlier, "r+") as file:
        for table, key in [("g/e", "v"), ("g/e/v", "x")]:
            with pytest.raises(ValueError, match=f'the key "{key}" has no value in row 0'):
                h5slab.merge([file[table]], key)
        del file["g/e_validity/v"]
        file["g/e_validity/v"] = np.zeros(2, "u1")
        with pytest.raises(ValueError, match="expected 1 bytes of validity bits"):
            h5slab.merge([file["g/e"]], "t")


def write_pair(path, first, second, holder="v"):
    with h5py.File(path, "w") as file:
        for name, attributes in {"a": first, "b": second}.items():
            file[f"{name}/t"], file[f"{name}/v"] = [1], [2]
            file[name][holder].attrs.update(attributes)


@pytest.mark.parametrize(
    ("holder", "name", "first", "second"),
    [
        ("v", "scale_factor", 0.1, 0.01),
        ("v", "scale_factor", 1, None),
        ("v", "add_offset", None, 273.15),
        ("v", "add_offset", np.float32(1.7e9), 1.7e9 + 50),
        ("v", "ScaleFactor", [1, 2], [1, 3]),
        ("v", "Offset", 2**63 - 1, 2**63 - 2),
        ("t", "units", "ms", "Ms"),
        ("t", "calendar", "noleap", "360_day"),
        ("v", "_FillValue", np.nan, -999.0),
        ("v", "missing_value", -1, -2),
        (".", "UNIT", "K", "degC"),
        (".", "v_scale", 2, 3),
        (".", "FIELD_1_UNIT", "K", None),
    ],
)
def test_values_that_mean_different_things_are_not_mixed(path, holder, name, first, second):
    write_pair(path, *({} if it is None else {name: it} for it in (first, second)), holder)
    with h5slab.File(path, "r+") as file:
        tables = [file["a"], file["b"]]
        for merge in (h5slab.merge, lambda *given: file.create_merged("m", *given)):
            with pytest.raises(ValueError, match=f'attribute "{name}"') as caught:
                merge(tables, "t")
            assert all(f'"/{it}"' in str(caught.value) for it in "ab")
        assert list(file) == ["a", "b"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"units": "K"}, {"units": np.bytes_("K")}),
        ({"units": ["K"]}, {"units": np.array("K", "S9")}),
        ({"scale_factor": 0.1}, {"scale_factor": np.array([0.1], ">f4")}),
        ({"scale_factor": np.float32(0.1)}, {"scale_factor": float(np.float32(0.1))}),
        ({"add_offset": np.uint8(0)}, {"add_offset": -0.0}),
        ({"_FillValue": np.nan}, {"_FillValue": -np.float32(np.nan)}),
        ({"units": "K"}, {"Unit": "K"}),
    ],
)
def test_the_same_value_in_another_form_is_no_disagreement(path, first, second):
    write_pair(path, first, second)
    with h5slab.File(path, "r+") as file:
        file.create_merged("m", [file["a"], file["b"]], "t")
    with h5py.File(path) as file:
        np.testing.assert_equal(dict(file["m/v"].attrs), second | first)


def test_fill_values_that_differ_are_not_mixed(path):
    with h5slab.File(path, "w") as file:
        tables = [file.create_dataset(str(fill), data=[1], fillvalue=fill) for fill in (-1, 0, -99)]
        assert file.create_merged("m", tables[1::-1], "x").fillvalue == -1
        with pytest.raises(ValueError, match=r'fill value of the column "x" is -99, .* it is -1'):
            h5slab.merge(tables, "x")


def test_attributes_are_kept_in_every_form_of_table(path):
    kept = {
        "text": "é",
        "grid": np.arange(6, dtype=">i2").reshape(2, 3),
        "nothing": h5py.Empty("f4"),
        "record": np.array((1, 2.5), "i1,f8"),
        "flag": True,
        "z": 1 + 2j,
    }
    write_pair(path, kept | {"only": 1}, kept, holder=".")
    with h5py.File(path, "r+") as file:
        file["a/v"].attrs["units"] = file["b/v"].attrs["units"] = "K"
        file["rows"], file["plain"] = np.array([(0,)], [("t", "i8")]), [1]
        file["plain"].attrs["units"] = "m"
    with h5slab.File(path, "r+") as file:
        records = file.create_merged("records", [file["rows"], file["a"]], "t")
        file.create_merged("group", [file["b"], records], "t")
        file.create_merged("elements", [file["plain"]] * 2, "x")
    with h5py.File(path) as file:
        for name, more in {"records": {"v.units": "K"}, "group": {}}.items():
            expected = dict(file["a"].attrs) | more
            assert repr(sorted(file[name].attrs.items())) == repr(sorted(expected.items()))
        assert dict(file["group/v"].attrs) == {"units": "K"}
        assert dict(file["elements"].attrs) == {"units": "m"}


def test_each_value_of_an_attribute_that_differs_is_kept(path):
    with h5slab.File(path, "w") as file:
        runs = [*range(20, 8, -1), 20, 5]
        tables = [file.create_dataset(f"in/{i}", data=[i]) for i in range(len(runs))]
        for table, run in zip(tables, runs, strict=True):
            table.attrs["run"] = run
        with pytest.warns(UserWarning, match="differ in the attribute 'run'"):
            first = file.create_merged("first", tables[:12], "x")
        with pytest.warns(UserWarning, match="differ in the attribute 'run'"):
            file.create_merged("twice", [first, *tables[12:]], "x")
    with h5py.File(path) as file:
        assert dict(file["twice"].attrs) == {
            f"run (merged value {i})": run for i, run in enumerate(dict.fromkeys(runs), start=1)
        }


def test_netcdf_variables_keep_their_meaning(path, tmp_path):
    with netCDF4.Dataset(path, "w") as file:
        for name, times in {"a": [1, 3], "b": [2, 4]}.items():
            group = file.createGroup(name)
            group.createDimension("t", 2)
            group.createVariable("t", "i4", "t")[:] = times
            v = group.createVariable("v", "i2", "t", fill_value=-99)
            v.scale_factor, v.units = 0.5, "K"
            v[:] = np.ma.array(times, mask=[False, name == "a"])
    with h5slab.File(path) as file, h5slab.File(tmp_path / "out.h5", "w") as out:
        out.create_merged("m", [file["a"], file["b"]], "t")
    with netCDF4.Dataset(tmp_path / "out.h5") as out:
        assert (out["m/v"][:].tolist(), out["m/v"].units) == ([1, 2, None, 4], "K")


def test_an_attribute_with_references_is_refused(path):
    with h5slab.File(path, "w") as file:
        x = file.create_dataset("x", data=[1])
        x.attrs["to"] = x.ref
        assert len(h5slab.merge([x], "x")) == 1
        with pytest.raises(OSError, match='attribute "to": it holds references'):
            file.create_merged("m", [x], "x")


def test_enums_keep_values_that_have_no_name(path):
    with h5py.File(path, "w") as file:
        kind = h5py.enum_dtype({"on": 1}, basetype=">i2")
        file["a/t"], file["b"] = [1, 2], np.array([(3, 8)], [("t", "i8"), ("kind", kind)])
        file["a/kind"] = np.array([1, 7], kind)
    with h5slab.File(path, "r+") as file:
        assert h5slab.merge([file["a"], file["b"]], "t")["kind"].tolist() == [1, 7, 8]
        file.create_merged("group", [file["a"], file["b"]], "t")
        file.create_merged("rows", [file["b"], file["a"]], "t")
    with h5py.File(path) as file:
        assert file["group/kind"][...].tolist() == file["rows"]["kind"].tolist() == [1, 7, 8]


def test_floats_that_no_native_type_holds_are_refused(path):
    quadruple = h5py.h5t.IEEE_F64LE.copy()
    quadruple.set_size(16)
    quadruple.set_precision(128)
    quadruple.set_fields(127, 112, 15, 0, 112)
    quadruple.set_ebias(16383)
    with h5py.File(path, "w") as file:
        file["a/t"] = [1]
        h5py.h5d.create(file["a"].id, b"wide", quadruple, h5py.h5s.create_simple((1,)))
    with h5slab.File(path) as file, pytest.raises(OSError, match="no native type"):
        h5slab.merge([file["a"]], "t")


def test_a_fill_value_of_variable_length_is_kept_in_both_forms(path):
    with h5py.File(path, "w") as file:
        file["a/t"], file["rows"] = [1], np.array([(2,)], [("t", "i8")])
        file.create_dataset("a/s", data=["one"], dtype=COLUMNS["s"], fillvalue="none")
    with h5slab.File(path, "r+") as file:
        file.create_merged("group", [file["a"], file["rows"]], "t")
        file.create_merged("records", [file["rows"], file["a"]], "t", chunks=1).resize((3,))
    with h5py.File(path, "r+") as file:  # libhdf5 copies such a fill value into the file's heap.
        assert (file["group/s"][...].tolist(), file["group/s"].fillvalue) == (
            [b"one", b"none"],
            b"none",
        )
        assert file["records"]["s"].tolist() == [b"one", b"none", b"none"]

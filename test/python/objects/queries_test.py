"""where, merge and searchsorted. The command's tests have the long comparisons with NumPy."""

import h5py
import numpy as np
import pytest

import h5slab

EVENT = np.dtype(
    [("t", ">i8"), ("e", "f4"), ("z", "c8"), ("grid", "u1", (2,)), ("name", h5py.string_dtype())]
)


def events(rng, count):
    rows = np.zeros(count, EVENT)
    rows["t"] = np.sort(rng.integers(50, size=count))
    rows["e"] = rng.choice([np.nan, 0.1, 2, 3], count)
    rows["z"], rows["grid"] = rng.normal(size=count) * (1 + 2j), rng.integers(9, size=(count, 2))
    rows["name"] = [b"n" * length for length in rng.integers(4, size=count)]
    return rows


def write_both_ways(file, name, rows):
    file.create_dataset(f"{name}_rows", data=rows, chunks=(16,), compression=1)
    for column in rows.dtype.names:
        if column != "grid":
            file[f"{name}_columns/{column}"] = rows[column]


def assert_columns(found, expected, names):
    assert set(found.columns) == set(names)
    assert len(found) == len(expected)
    for name in names:
        np.testing.assert_array_equal(found[name], expected[name])
        np.testing.assert_array_equal(found.values[name], expected[name])


def test_where_on_an_array(path, rng):
    x = rng.normal(size=(30, 20, 10)).astype(">f4")
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=x, chunks=(7, 7, 7))
        file["y"], file["one"], file["null"] = 2 * x, 5, h5py.Empty("f4")
    with h5slab.File(path) as file:
        for sel in [None, np.s_[::-2, 3], np.s_[[5, 1, 1], ..., 2:], x < 1, np.s_[:0]]:
            mask = np.zeros(x.shape, bool)
            mask[... if sel is None else sel] = True
            mask &= (x > 0.5) & (x <= 1.1)
            hits = file["x"].where("0.5 < x <= 1.1", sel)
            assert np.array_equal(hits.indices, np.flatnonzero(mask))
            assert hits.values.dtype == x.dtype
            assert np.array_equal(hits.values, x[mask])
            assert np.array_equal(file["y"][hits.coordinates], 2 * x[mask])
            assert file["x"].count_where("0.5 < x <= 1.1", sel) == len(hits)
        assert file["one"].where("x == 5").values.tolist() == [5]
        assert len(file["null"].where("x == 5")) == 0


@pytest.mark.parametrize("form", ["rows", "columns"])
def test_where_on_a_table(path, rng, form):
    rows = events(rng, 300)
    with h5py.File(path, "w") as file:
        write_both_ways(file, "a", rows)
    names = [name for name in EVENT.names if form == "rows" or name != "grid"]
    mask = (rows["t"] > 9) & (np.isnan(rows["e"]) | (rows["e"] == 0.1))
    condition = "t > 9 and (isnan(e) or e == 0.1)"
    with h5slab.File(path) as file:
        table = file[f"a_{form}"]
        assert_columns(table.where(condition), rows[mask], names)
        assert_columns(table.where(condition, columns=["z", "t"]), rows[mask], ["z", "t"])
        assert_columns(table.where("t < 0"), rows[:0], names)
        batches = list(table.where_batches(condition, columns="t", max_bytes=160))
        assert {len(batch) for batch in batches[:-1]} == {10}
        assert np.array_equal(np.concatenate([it.indices for it in batches]), np.flatnonzero(mask))

        sought = np.array([[-1, 7.5], [7, np.nan]])
        for side in ("left", "right"):
            expected = np.searchsorted(rows["t"], sought, side)
            assert np.array_equal(table.searchsorted(sought, side, key="t"), expected)
        assert table.searchsorted(7, key="t") == np.searchsorted(rows["t"], 7)
        unfinished = table.where_batches(condition)
    with pytest.raises(h5slab.StaleError):
        next(unfinished)


def test_a_column_takes_the_place_of_a_constant(path):
    with h5slab.File(path, "w") as file:
        file.update({"true": [0, 1, 2, 0], "guess": [0, 1, 1, 1], "Inf": [0.0, 0, np.inf, 9]})
        assert file.where("guess == true").indices.tolist() == [0, 1]
        assert file.where("guess == True").indices.tolist() == [1, 2, 3]
        assert file.where("1 < Inf < inf").indices.tolist() == [3]


def test_the_side_file_and_mistakes(path, tmp_path):
    with h5py.File(path, "w") as file:
        file["x"] = np.arange(9)
    with h5slab.File(path) as file:
        x = file["x"]
        assert x.count_where("x > 6", index=True) == 2
        assert path.with_name(path.name + ".h5slab-index").exists()
        with pytest.warns(RuntimeWarning, match="not saved"):
            assert len(x.where("x > 6", index=tmp_path / "missing")) == 2
        with pytest.raises(ValueError, match="at character 4"):
            x.where_batches("x >")
        with pytest.raises(KeyError, match="no column"):
            x.where("y > 1")
        with pytest.raises(TypeError, match="expected a condition"):
            x.where(x[...] > 1)


def test_merge_into_memory_and_into_a_file(path, tmp_path, rng):
    runs = [events(rng, count) for count in (200, 90, 150)]
    with h5py.File(path, "w") as file:
        for name, rows in zip("abc", runs, strict=True):
            write_both_ways(file, name, rows)
    runs[1]["grid"] = 0
    order = np.argsort(np.concatenate(runs)["t"], kind="stable")
    expected = np.concatenate(runs)[order]
    has_grid = np.repeat([True, False, True], [200, 90, 150])[order]

    with h5slab.File(path) as file, h5slab.File(tmp_path / "out.h5", "w") as out:
        tables = [file["a_rows"], file["b_columns"], file["c_rows"]]
        merged = h5slab.merge(tables, key="t")
        assert_columns(merged, expected, EVENT.names)
        assert np.array_equal(merged.valid("grid"), has_grid)
        assert merged.valid("t").all()
        assert out.create_merged("like", tables, "t", max_bytes=20000).compression == "gzip"
        assert out.create_merged("own", tables, "t", chunks=7).chunks == (7,)
        with pytest.raises(ValueError, match=r'"/a_rows": it is not sorted by "t" descending: row'):
            h5slab.merge(tables, "t", descending=True)
    with h5py.File(tmp_path / "out.h5") as out:
        for name in EVENT.names:
            np.testing.assert_array_equal(out["like"][name], expected[name])
            np.testing.assert_array_equal(out["own"][name], expected[name])


def test_merge_of_padded_strings_and_of_nothing(path):
    with h5py.File(path, "w") as file:
        for padding, text in [(h5py.h5t.STR_SPACEPAD, b"b  "), (h5py.h5t.STR_NULLTERM, b"b\0x")]:
            type_ = h5py.h5t.C_S1.copy()
            type_.set_size(3)
            type_.set_strpad(padding)
            dataset = h5py.h5d.create(file.id, b"%d" % padding, type_, h5py.h5s.create_simple((1,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([text]), type_)
        file["none"] = np.zeros(0, EVENT)
    with h5slab.File(path) as file:
        for name in set(file) - {"none"}:
            assert h5slab.merge([file[name]] * 2, "x").values.tolist() == [b"b", b"b"]
        assert h5slab.merge([file["none"]], ["t", "name"]).values.shape == (0,)

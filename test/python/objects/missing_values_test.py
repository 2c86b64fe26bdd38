"""Queries and copies of tables that have validity bits. To NumPy, a missing value is a NaN."""

import operator

import h5py
import numpy as np
import pytest

import h5slab

TYPES = {"a": "i2", "b": ">f4", "c": "u1", "whole": "i8"}
RELATIONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}


def random_condition(rng, columns, depth=2):
    """Its text, and where it holds."""
    kind = rng.integers(7 if depth > 0 else 4)
    if kind >= 4:
        (a, first), (b, second) = (random_condition(rng, columns, depth - 1) for _ in "ab")
        texts = f"not ({a})", f"({a}) and ({b})", f"({a}) or ({b})"
        return texts[kind - 4], (~first, first & second, first | second)[kind - 4]
    name, other = rng.choice(list(columns), 2)
    relation, number = rng.choice(list(RELATIONS)), rng.choice([-1, 0, 7, 20.5, 49, 1000])
    compare = getattr(operator, RELATIONS[relation])
    if kind == 0:
        return f"isnan({name})", np.isnan(columns[name])
    if kind == 1:
        return f"{name} {relation} {other}", compare(columns[name], columns[other])
    return f"{name} {relation} {number}", compare(columns[name], number)


def write_random_table(rng, path, is_group):
    """Gives the stored numbers, and where they are valid."""
    count = int(rng.integers(1, 9000))
    stored = {key: np.sort(rng.integers(50, size=count)).astype(it) for key, it in TYPES.items()}
    stored["b"][rng.integers(count)] = np.nan
    valid = {key: rng.random(count) < rng.choice([0, 0.5, 0.999, 1]) for key in "abc"}

    def store(name, data):
        chunks = int(rng.integers(len(data) // 20, len(data))) + 1
        options = {"chunks": chunks, "compression": 1} if rng.random() < 0.8 else {}
        file.create_dataset(name, data=data, **options)

    with h5py.File(path, "w") as file:
        for key, bits in valid.items():
            store(f"t_validity/{key}", np.packbits(bits, bitorder="little"))
        if is_group:
            for key, data in stored.items():
                store(f"t/{key}", data)
        else:
            store("t", np.rec.fromarrays(list(stored.values()), names=list(stored)))
    return stored, valid | {"whole": np.ones(count, bool)}


@pytest.mark.parametrize("seed", range(12))
def test_a_missing_value_is_a_nan_to_a_condition(path, seed):
    rng = np.random.default_rng(seed)
    stored, valid = write_random_table(rng, path, is_group=seed % 3 > 0)
    count = len(stored["a"])
    with h5slab.File(path, "r+" if seed % 4 == 0 else "r") as file:
        table = file["t"]
        if seed % 3 == 2:
            table, stored, valid = table["a"], {"x": stored["a"]}, {"x": valid["a"]}
        numbers = {key: np.where(valid[key], it, np.nan) for key, it in stored.items()}
        for _ in range(15):  # The later ones go by the index.
            text, holds = random_condition(rng, numbers)
            sel = np.s_[rng.integers(count) :: rng.choice([1, 3])] if rng.random() < 0.4 else ...
            rows = np.arange(count)[sel][holds[sel]]
            assert table.count_where(text, sel) == len(rows), text
            names = list(rng.permutation(list(stored))[:2])
            whole = [table.where(text, sel, columns=names)]
            batches = list(table.where_batches(text, sel, columns=names, max_bytes=9999))
            for parts in (whole, batches):
                assert [row for it in parts for row in it.indices] == rows.tolist(), text
                for it in parts:
                    for name in names:
                        np.testing.assert_array_equal(it[name], stored[name][it.indices])
                        np.testing.assert_array_equal(it.valid(name), valid[name][it.indices])


def test_threads_share_the_bits_of_a_long_table(path):
    rng = np.random.default_rng(0)
    x, valid = rng.integers(9, size=600_001), rng.random(600_001) < 0.5
    with h5py.File(path, "w") as file:
        file.create_dataset("t/x", data=x, chunks=7001, compression=1)
        bits = np.packbits(valid, bitorder="little")
        file.create_dataset("t_validity/x", data=bits, chunks=5000, compression=1)
    for mode in ("r", "r+"):
        with h5slab.File(path, mode, threads=4) as file:
            assert np.array_equal(file["t"].where("x < 3").indices, np.flatnonzero(valid & (x < 3)))


@pytest.fixture
def merged(path):
    """In "g/e", a group, and in "g/r", a compound, the rows 0 and 2 lack "v" and "ok"."""
    with h5slab.File(path, "w") as file:
        file["a/t"] = [1, 3]
        file["b/t"], file["b/v"], file["b/ok"] = [2, 4], [0, 5], [True, False]
        file["c"] = np.array([(1,), (3,)], [("t", "i8")])
        file.create_merged("g/e", [file["a"], file["b"]], key="t")
        file.create_merged("g/r", [file["c"], file["b"]], key="t")
        file["soft"], file["view/v"] = h5slab.SoftLink("g/e"), h5slab.SoftLink("/g/e/v")
    return path


def missing_rows(table, column="v"):
    return table.where(f"isnan({column})").indices.tolist()


def test_a_row_that_is_appended_later_is_not_missing(merged):
    with h5slab.File(merged, "r+") as file:
        records = file.create_merged("growing", [file["c"], file["b"]], key="t", chunks=(2,))
        records.resize((5,))
        records[4] = records[3]
        assert missing_rows(records) == [0, 2]


def test_a_missing_boolean_is_not_true(merged):
    with h5slab.File(merged, "r+") as file:
        file["g/e/ok"][0] = True
        assert file["g/e"].where("ok").indices.tolist() == [1]
        assert file["g/e"].where("not ok").indices.tolist() == [0, 2, 3]


@pytest.mark.parametrize("way", ["g/e", "g/r", "soft", "view", "hard", "linked", "reference"])
def test_queries_and_copies_find_the_bits_by_any_way(merged, way):
    with h5slab.File(merged, "r+") as file:
        assert missing_rows(file[file["b"].ref]) == []  # That search must not be kept.
        if way in ("hard", "linked"):
            file["hard" if way == "hard" else "linked/v"] = file[
                "g/e" if way == "hard" else "g/e/v"
            ]
        table = file[file["g/e"].ref] if way == "reference" else file[way]
        assert missing_rows(table) == [0, 2]
        file.copy(table, "copy", expand_soft=True)
        assert missing_rows(file["copy"]) == [0, 2]
        if way != "g/r":
            assert missing_rows(table["v"], "x") == missing_rows(file["copy/v"], "x") == [0, 2]
            file.copy(table["v"], "column")
            assert missing_rows(file["column"], "x") == [0, 2]


def test_the_fields_of_a_missing_compound_are_missing(path):
    with h5slab.File(path, "w") as file:
        file["t/p"], file["t_validity/p"] = np.zeros(2, "i4,i4"), np.array([0b10], "u1")
        file.copy("t/p", "u/p")
        assert missing_rows(file["t"], "p.f1") == missing_rows(file["t/p"], "f1") == [0]
        assert missing_rows(file["u/p"], "f0") == missing_rows(file["u/p"], "f1") == [0]
        with pytest.raises(Exception, match="its fields have validity bits"):
            missing_rows(file["u"], "p.f1")


def test_searchsorted_refuses_a_missing_key(merged):
    with h5slab.File(merged, "r+") as file:
        assert file["g/e"].searchsorted(3, key="t") == 2
        with pytest.raises(ValueError, match='the key "v" has no value in row 0'):
            file["g/r"].searchsorted(3, key="v")
        file["g/e_validity/v"][0] = 0b0111
        with pytest.raises(ValueError, match='the key "x" has no value in row 3'):
            file["g/e/v"].searchsorted(3)
        file["g/e_validity/v"][0] = 0b1111
        assert file["g/e/v"].searchsorted(3) == 3


def test_bits_that_no_longer_fit_are_refused(merged):
    with h5slab.File(merged, "r+") as file:
        file["short"], file["short_validity/x"] = np.arange(9), np.zeros(1, "u1")
        with pytest.raises(ValueError, match="expected 2 bytes of validity bits"):
            file["short"].count_where("x > 0")
        file["cube"], file["cube_validity/x"] = np.ones((2, 2)), np.zeros(1, "u1")
        assert file["cube"].count_where("x > 0") == 4


@pytest.mark.parametrize("order", [1, -1])
def test_a_loop_may_copy_the_bits_by_name_too(merged, tmp_path, order):
    with h5slab.File(merged, "r+") as old, h5slab.File(tmp_path / "new.h5", "w") as new:
        old["g/e_validity/note"], old["g/e_validity"].attrs["by"] = 1.5, "me"
        for name in list(old["g"])[::order]:
            old["g"].copy(name, new)
    with h5py.File(tmp_path / "new.h5") as new:
        assert set(new) == {"e", "e_validity", "r", "r_validity"}
        assert new["e_validity/v"][0] == new["r_validity/ok"][0] == 0b1111_1010
        assert (new["e_validity/note"][()], new["e_validity"].attrs["by"]) == (1.5, "me")


def test_a_shallow_copy_keeps_the_bits_of_what_it_holds(merged):
    with h5slab.File(merged, "r+") as file:
        file.copy("g", "h", shallow=True)
        assert missing_rows(file["h/r"]) == [0, 2]
        assert list(file["h/e"]) == list(file["h/e_validity"]) == []


def test_a_copy_is_refused_where_other_bits_lie(merged):
    with h5slab.File(merged, "r+") as file:
        file["h_validity/v"] = np.array([0b1111], "u1")
        with pytest.raises(RuntimeError, match='"h_validity/v", which is taken'):
            file.copy("g/e", "h")
        assert "h" not in file
        assert list(file["h_validity"]) == ["v"]

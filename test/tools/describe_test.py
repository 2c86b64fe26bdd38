"""`h5slab describe` tells what NumPy does."""

import json

import h5py
import numpy as np
import pytest


@pytest.fixture
def describe(h5slab, tmp_path):
    def run(values, *arguments, expect=0, **keywords):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file.create_dataset("x", data=values, **keywords)
        result = h5slab("describe", tmp_path / "a.h5", "x", *arguments, expect=expect)
        return json.loads(result.stdout) if "--json" in arguments else result.stdout + result.stderr

    return run


@pytest.mark.parametrize("dtype", ["i1", ">u2", "i4", "f2", "f4", ">f8", "g", "c8"])
@pytest.mark.parametrize(("scale", "offset"), [(20, 0), (1e-3, 100), (0, 7)])
def test_figures_and_histogram(describe, dtype, scale, offset):
    rng = np.random.default_rng(1)
    values = np.abs(rng.normal(offset, scale, (700, 900))) * (-1 if "f" in dtype else 1)
    values = values.astype(dtype)
    if values.dtype.kind in "fc":
        values[5, :9] = np.nan
    found = describe(values, "1::2", "--json", "--bins", "50", chunks=(30, 30))
    numbers = (np.abs(values.astype("c16")) if dtype == "c8" else values.astype("f8"))[1::2]
    left = numbers[~np.isnan(numbers)]
    assert found["shape"] == [350, 900]
    assert (found["count"], found["nans"], found["missing"]) == (
        left.size,
        numbers.size - left.size,
        0,
    )
    assert (found["min"], found["max"]) == (left.min(), left.max())
    assert [found["mean"], found["std"]] == pytest.approx([left.mean(), left.std()])
    counts, edges = found["histogram"]["counts"], found["histogram"]["edges"]
    assert counts == np.histogram(left, edges)[0].tolist()
    assert sum(counts) == left.size
    assert 25 <= len(counts) <= 50 or np.ptp(left) < 25 * (values.dtype.kind in "iu") + 1e-9


def test_text(describe):
    lines = describe(np.array([3, 3, 3, 3, 5, 6], "u1")).splitlines()
    assert lines[:7] == [
        "x: 6",
        "count    6",
        "NaNs     0",
        "min      3",
        "max      6",
        "mean     3.833333333",
        "std      1.213351648",
    ]
    assert [line.split()[:2] for line in lines[8:]] == [
        ["3", "4"],
        ["4", "0"],
        ["5", "1"],
        ["6", "1"],
    ]
    assert lines[8].count("#") == 4 * lines[10].count("#") - (-lines[8].count("#") % 4)


def test_extremes_are_exact(describe):
    assert describe(np.array([2**64 - 1, 1], "u8"), "--json")["max"] == 2**64 - 1
    assert "max      0.1\n" in describe(np.array([0.1, -np.inf], "f4"))
    found = describe(np.array([-1.7e308, 5e-324, 0, 1.7e308, np.inf]), "--json")
    assert (found["max"], sum(found["histogram"]["counts"])) == (None, 4)


def test_skipna_and_nothing_left(describe):
    values = np.array([-9, 1, 3, np.nan])
    assert describe(values, "--json", fillvalue=-9)["min"] == -9
    found = describe(values, "--json", "--skipna", fillvalue=-9)
    assert (found["count"], found["nans"], found["missing"], found["mean"]) == (2, 1, 1, 2)
    for nothing in (values[3:], values[:0], h5py.Empty("f4")):
        found = describe(nothing, "--json")
        assert (found["count"], found["min"], found["histogram"]["counts"]) == (0, None, [])


def test_a_huge_sparse_dataset(describe):
    found = describe(None, "--json", shape=(10**15,), dtype="i2", chunks=(1000,), fillvalue=4)
    assert (found["mean"], found["std"], found["histogram"]["counts"]) == (4, 0, [10**15])


def test_fields_and_what_is_no_number(describe):
    records = np.array(
        [(1, (2.5, 0)), (2, (3.5, 0))], [("n", "i4"), ("at", [("x", "f4"), ("y", "f4")])]
    )
    assert describe(records, "--field", "at.x", "--json")["mean"] == 3
    assert '--field must name one of "n", "at"' in describe(records, expect=1)
    assert "expected numbers" in describe(np.array([b"a"]), expect=1)
    assert "at least 2" in describe([1], "--bins", "1", expect=2)


def test_numbers_at_zero_get_the_right_bins(describe):
    assert describe(np.zeros(5), "--json")["histogram"] == {"counts": [5], "edges": [0, 1]}
    values = [-1e30, 1e30, -1e-300]
    found = describe(values, "--json")["histogram"]
    assert found["counts"] == np.histogram(values, found["edges"])[0].tolist()

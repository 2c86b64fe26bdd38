"""Queries on tables of which little is written. The huge ones would never end chunk by chunk."""

import contextlib

import h5py
import numpy as np
import pytest

import h5slab

FORMATS = pytest.mark.parametrize("libver", ["earliest", "latest"])


def random_selection(rng, shape):
    axes = []
    for length in shape:
        start = int(rng.integers(length // 4))
        axes.append(rng.choice([slice(None), slice(start, None, int(rng.integers(1, 4)))]))
    if rng.integers(3) == 0:
        axis = int(rng.integers(len(shape)))
        axes[axis] = np.flatnonzero(rng.integers(3, size=shape[axis]))
    return tuple(axes)


def write_sparsely(rng, group, name, shape):
    chunks = tuple(int(rng.integers(1, length // 8 + 2)) for length in shape)
    options = {"chunks": chunks, "compression": rng.choice([None, "gzip"])}
    maxshape = tuple(rng.choice([None, length]) for length in shape)
    fill = rng.choice([0, 5, np.nan])
    x = group.create_dataset(name, shape, "f4", fillvalue=fill, maxshape=maxshape, **options)
    for _ in range(rng.integers(4)):
        corner = [rng.choice([0, length - 1, rng.integers(length)]) for length in shape]
        box = tuple(slice(first, first + int(rng.integers(1, 5))) for first in corner)
        x[box] = rng.integers(10, size=x[box].shape)


def check(table, condition, selection, passes):
    flat = np.arange(passes.size).reshape(passes.shape)
    expected = flat[selection][passes[selection]]
    assert table.count_where(condition, selection) == len(expected)
    np.testing.assert_array_equal(table.where(condition, selection).indices, expected)
    batches = table.where_batches(condition, selection, max_bytes=1 << 16)
    np.testing.assert_array_equal([i for hits in batches for i in hits.indices], expected)


@pytest.mark.parametrize("seed", range(30))
def test_random_datasets_and_groups(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = [(30000,), (150, 200), (30, 40, 35)][seed % 3]
    with h5py.File(tmp_path / "a.h5", "w", libver=["earliest", "latest"][seed % 2]) as f:
        write_sparsely(rng, f, "x", shape)
        for name in "ab":
            write_sparsely(rng, f.require_group("table"), name, (30000,))
        x, a, b = f["x"][...], f["table/a"][...], f["table/b"][...]
    with h5slab.File(tmp_path / "a.h5") as f:
        for condition, passes in (("x > 3", x > 3), ("not x > 3", ~(x > 3))):
            check(f["x"], condition, random_selection(rng, shape), passes)
        for condition, passes in (("a < b", a < b), ("a > 3 or isnan(b)", (a > 3) | np.isnan(b))):
            check(f["table"], condition, random_selection(rng, (30000,)), passes)


@FORMATS
def test_a_huge_dataset(tmp_path, libver):
    with h5py.File(tmp_path / "a.h5", "w", libver=libver) as f:
        x = f.create_dataset("x", (10**8, 10**7), "i2", chunks=(9, 70), maxshape=(None, None))
        x[5, 6], x[10**8 - 1, 10**6] = 7, 9
        f.create_dataset("never", (10**15,), "i2", fillvalue=3)
    with h5slab.File(tmp_path / "a.h5") as f:
        x = f["x"]
        hits = x.where("x > 1")
        assert list(hits.values) == [7, 9]
        assert list(hits.indices) == [5 * 10**7 + 6, 10**15 - 9 * 10**6]
        assert [list(it.values) for it in x.where_batches("x > 1", max_bytes=1)] == [[7], [9]]
        assert x.count_where("x != 7") == 10**15 - 1
        assert x.count_where("x == 0", np.s_[1::2, ::4]) == 10**15 // 8 - 1
        assert x.count_where("x > 1", np.s_[[3, 5], :]) == 1
        assert list(next(iter(x.where_batches("x == 0", max_bytes=30))).indices) == [0, 1, 2]
        assert f["never"].count_where("x == 3") == 10**15
        assert len(f["never"].where("x != 3")) == 0


@pytest.mark.parametrize("mask_fill", [0, 255])
def test_a_huge_table_with_missing_values(tmp_path, mask_fill):
    rows = 10**13
    with h5py.File(tmp_path / "a.h5", "w") as f:
        f.create_dataset("t/a", (rows,), "i4", chunks=(100,))[10**12] = 4
        f.create_dataset("t/b", (rows,), "f8", chunks=(4096,), fillvalue=2)[77] = 9
        mask = f.create_dataset(
            "t_validity/a", (rows // 8,), "u1", chunks=(64,), fillvalue=mask_fill
        )
        mask[10**12 // 8] = 0b1
        mask[10**9] = 0b11
    with h5slab.File(tmp_path / "a.h5") as f:
        assert f["t"].count_where("isnan(a)") == (13 if mask_fill else rows - 3)
        hits = f["t"].where("a > b or b > 5")
        assert (list(hits.indices), list(hits.values["b"])) == ([77, 10**12], [9, 2])


def test_a_mask_whose_fill_value_tells_rows_apart(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as f:
        f.create_dataset("t/a", (80000,), "i4", chunks=(100,))
        f.create_dataset("t_validity/a", (10000,), "u1", chunks=(64,), fillvalue=0b111)
    with h5slab.File(tmp_path / "a.h5") as f:
        assert f["t"].count_where("a == 0") == 30000


def test_writes_show_at_once_and_between_batches(tmp_path):
    with h5slab.File(tmp_path / "a.h5", "w") as f:
        x = f.create_dataset("x", (10**13,), "i4", chunks=(1000,), compression="gzip")
        x[10**6] = 1
        with contextlib.suppress(InterruptedError), f.transaction():
            x[10**9] = 2
            assert list(x.where("x > 0").values) == [1, 2]
            raise InterruptedError
        found = []
        for hits in x.where_batches("x > 0"):
            found += list(hits.values)
            if len(found) < 3:
                x[5] = 9  # The scan is past this one.
                x[len(found) * 10**10] = len(found) + 1
        assert found == [1, 2, 3]

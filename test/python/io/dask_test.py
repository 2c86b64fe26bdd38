"""Dask arrays, on threads and on a cluster of worker processes."""

import os
import signal
from pathlib import Path

import dask.array
import h5py
import numpy as np
import pytest
import xarray as xr
from comparing import assert_same

import h5slab

VALUES = np.arange(40 * 256 * 256, dtype="f4").reshape(40, 256, 256)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("dask") / "sample.h5"
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=VALUES, chunks=(3, 100, 256), compression="gzip")
        file["flat"], file["words"] = VALUES[0], ["a", "ü"]
        file["scalar"], file["none"] = 4, np.zeros((0, 3))
    return path


@pytest.mark.parametrize(
    ("limit", "expected"),
    [("1kB", (3, 100, 256)), ("700kB", (3, 200, 256)), ("2MB", (6, 256, 256))],
)
def test_tasks_take_whole_chunks(sample, limit, expected):
    with h5slab.File(sample) as file, dask.config.set({"array.chunk-size": limit}):
        array = file["x"].to_dask()
    assert array.chunksize == expected
    assert_same(
        array[::-3, [7, 250, 3], 5].compute(scheduler="threads"), VALUES[::-3, [7, 250, 3], 5]
    )


def test_views_and_unusual_shapes(sample):
    with h5slab.File(sample) as file:
        views = file["flat"].astype("i2"), file["words"].asstr(), file["scalar"], file["none"]
        for view in views:
            assert_same(np.asarray(view.to_dask().compute(scheduler="sync")), np.asarray(view))
        assert file["flat"].to_dask(chunks=(128, -1)).numblocks == (2, 1)


@pytest.mark.parametrize("to_dask", [h5slab.View.to_dask, dask.array.from_array])
def test_the_name_follows_the_contents(path, to_dask):
    def name(dtype):
        with h5slab.File(path) as file:
            return to_dask(file["x"].astype(dtype) if dtype else file["x"]).name

    with h5py.File(path, "w") as file:
        file["x"] = [1]
    first = name(None), name("i1")
    assert first == (name(None), name("i1"))
    assert len({*first, name("i2")}) == 3
    with h5py.File(path, "r+") as file:
        file["x"][0], file["y"] = 2, 0
    assert len({*first, name(None), name("i1")}) == 4


def test_an_open_file_needs_no_name(path):
    with h5py.File(path, "w") as file:
        file["x"] = [1, 2]
    with h5slab.File(path) as file:
        os.remove(path)
        assert dask.array.from_array(file["x"]).compute(scheduler="sync").tolist() == [1, 2]


def test_a_cluster_survives_the_death_of_a_worker(sample, client, tmp_path):
    def die_once(block, block_id=None):
        if block_id == (7, 0, 0) and not (tmp_path / "died").exists():
            (tmp_path / "died").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    before = client.run(os.getpid).values()
    with h5slab.File(sample) as file, dask.config.set({"array.chunk-size": "1MB"}):
        array = file["x"].to_dask()
    assert_same(array.map_blocks(die_once, meta=array._meta).compute(), VALUES)
    assert int((tmp_path / "died").read_text()) in before


def test_xarray_on_a_cluster_starts_no_threads(sample, client):
    def native_threads():
        tasks = os.listdir("/proc/self/task")
        return [Path(f"/proc/self/task/{task}/comm").read_text().strip() for task in tasks]

    with xr.open_dataset(sample, engine="h5slab", chunks={}) as dataset:
        assert dataset.x.data.chunksize == (3, 100, 256)
        assert_same(dataset.x[::2].values, VALUES[::2])
    with h5slab.File(sample) as file:
        assert_same(file["x"].to_dask().max().compute(), VALUES.max())
    assert not any("h5slab" in names for names in client.run(native_threads).values())

    def read_on_two_threads():
        h5slab.File(sample, threads=2)["x"][:]
        return native_threads()

    assert "h5slab" in client.submit(read_on_two_threads).result()

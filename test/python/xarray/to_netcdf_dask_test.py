"""to_netcdf stores Dask arrays, from threads and from a cluster of worker processes."""

import os
import signal
import subprocess
import sys
import uuid

import dask.array
import netCDF4
import numpy as np
import pytest
import xarray as xr

import h5slab
from h5slab._xarray import dask_storing
from h5slab.xarray import to_netcdf

SURFACE = np.dtype("u1", metadata={"enum": {"sea": 0, "land": 1}, "enum_name": "surface"})
VALUES = np.arange(24 * 50, dtype="f4").reshape(24, 50)
GZIP = {"zlib": True, "chunksizes": (1, 20)}


@pytest.fixture(autouse=True)
def _small_blocks():
    """These few values then take as many steps as a large array would."""
    with dask.config.set({"array.chunk-size": "200B"}):
        yield


@pytest.fixture(params=["threads", "sync", "cluster"])
def anywhere(request):
    if request.param == "cluster":
        yield request.getfixturevalue("client")
        return
    with dask.config.set(scheduler=request.param):
        yield


def rows_through(function):
    """A variable with a block for each row, which passes through `function(block, block_id)`."""
    rows = dask.array.from_array(VALUES, (1, -1))
    return xr.Variable(("y", "x"), rows.map_blocks(function, meta=rows._meta), encoding=GZIP)


def assert_holds(path, expected):
    xr.testing.assert_identical(xr.load_dataset(path, engine="netcdf4"), expected.compute())


def test_random_blocks_and_chunks(path, rng, anywhere):
    variables = {}
    for index in range(8):
        shape = rng.integers(1, 12, rng.integers(1, 4)).tolist()
        encoding = {"compression": rng.choice([None, "zlib", "zstd"]), "fletcher32": index % 3 == 0}
        if index % 4:
            encoding["chunksizes"] = [int(rng.integers(1, it + 1)) for it in shape]
        blocks = [int(rng.integers(2, 12)) for _ in shape]
        values = dask.array.from_array(rng.normal(size=shape), blocks)
        variables[f"v{index}"] = (
            [f"d{index}_{it}" for it in range(len(shape))],
            values,
            {},
            encoding,
        )
    dataset = xr.Dataset(variables)
    to_netcdf(dataset, path, unlimited_dims=["d0_0", "d1_0"])
    assert_holds(path, dataset)


def test_every_kind_of_variable(path, tmp_path, anywhere):
    packing = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1, "zlib": True}
    dataset = xr.Dataset(
        {
            "packed": ("x", [1.0, np.nan, 2.5], {}, packing),
            "rounded": ("x", [1.23, 4.56, 7], {}, {"least_significant_digit": 1}),
            "kind": ("x", np.array([1, 0, 1], "u1"), {}, {"dtype": SURFACE, "zlib": True}),
            "words": ("x", ["a", "grün", ""]),
            "letters": ("x", [b"ab", b"c", b""], {}, {"zlib": True}),
            "nothing": ("empty", np.zeros(0)),
        }
    )
    dataset.to_netcdf(tmp_path / "theirs.nc", engine="netcdf4")
    expected = xr.load_dataset(tmp_path / "theirs.nc", engine="netcdf4").assign(scalar=3)
    lazy = dataset.chunk(x=2).assign(scalar=((), dask.array.ones(3, dtype=int).sum()))
    for mode in "wa":
        to_netcdf(lazy, path, mode)
        assert_holds(path, expected)


def test_the_netcdf_library_appends_within_a_chunk(path, anywhere):
    encoding = {"zlib": True, "chunksizes": (4,), "_FillValue": -1}
    dataset = xr.Dataset({"v": ("t", dask.array.arange(6, chunks=4), {}, encoding)})
    to_netcdf(dataset, path, unlimited_dims="t")
    with netCDF4.Dataset(path, "a") as file:
        file["v"][7] = 7
        assert file["v"][...].tolist() == [0, 1, 2, 3, 4, 5, None, 7]


@pytest.mark.parametrize("mode", "wa")
def test_a_failed_job_leaves_the_old_file(path, anywhere, mode):
    def fail_late(block, block_id=None):
        if block_id == (12, 0):
            raise ZeroDivisionError
        return block

    xr.Dataset({"v": (("y", "x"), -VALUES)}).to_netcdf(path, engine="netcdf4")
    before = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        to_netcdf(xr.Dataset({"v": rows_through(fail_late)}), path, mode)
    assert path.read_bytes() == before
    h5slab.File(path, "r+").close()


def test_a_block_of_the_wrong_shape_is_an_error(path):
    with pytest.raises(ValueError, match=r"promised a block of \(1, 50\)"):
        to_netcdf(xr.Dataset({"v": rows_through(lambda block: block[:, :1])}), path)


def test_a_lazy_dataset_cannot_destroy_its_own_file(path, anywhere):
    dataset = xr.Dataset({"v": (("y", "x"), VALUES)})
    to_netcdf(dataset, path)
    with xr.open_dataset(path, engine="h5slab", chunks={}) as lazy:
        with pytest.raises(BlockingIOError):
            to_netcdf(lazy, path)
    with pytest.raises(h5slab.StaleError):
        to_netcdf(lazy + 1, path)
    assert_holds(path, dataset)


def test_compute_false_writes_later(path, anywhere):
    dataset = xr.Dataset({"v": rows_through(np.negative)})
    job = to_netcdf(dataset, path, compute=False)
    assert not path.exists()
    job.compute()
    assert_holds(path, dataset)


def test_an_exit_during_the_write_leaves_the_old_file(path):
    script = """if True:
        import sys, threading, dask.array, xarray, h5slab.xarray
        started = threading.Event()
        def hang(block):
            started.set()
            threading.Event().wait()
        dask.config.set(scheduler="sync")
        values = dask.array.ones(4).map_blocks(hang, meta=dask.array.ones(4)._meta)
        arguments = xarray.Dataset({"v": ("x", values)}), sys.argv[1]
        threading.Thread(target=h5slab.xarray.to_netcdf, args=arguments, daemon=True).start()
        assert started.wait(200)
    """
    to_netcdf(xr.Dataset({"old": 1}), path)
    before = path.read_bytes()
    subprocess.run([sys.executable, "-B", "-c", script, path], check=True, timeout=300)
    assert path.read_bytes() == before


def test_workers_encode_no_faster_than_chunks_are_stored(path, tmp_path, client, monkeypatch):
    def leave_mark(block):
        (tmp_path / f"{uuid.uuid4()}.mark").touch()
        return block

    def store(dataset, chunks):
        assert len(chunks) == 3
        leads.append(len(list(tmp_path.glob("*.mark"))) - len(leads))
        store_chunks(dataset, chunks)

    leads, store_chunks = [], dask_storing.store_chunks
    monkeypatch.setattr(dask_storing, "store_chunks", store)
    to_netcdf(xr.Dataset({"v": rows_through(leave_mark)}), path)
    assert len(leads) == len(VALUES)
    assert max(leads) <= 4
    assert_holds(path, xr.Dataset({"v": (("y", "x"), VALUES)}))


def test_a_shared_task_runs_once(path, tmp_path, client):
    def leave_mark(block):
        (tmp_path / f"{uuid.uuid4()}.mark").touch()
        return block

    def derived(v):
        return xr.Dataset({"v": v, "twice": 2 * v, "rest": v - v.max()})

    to_netcdf(derived(rows_through(leave_mark)), path)
    assert len(list(tmp_path.glob("*.mark"))) == len(VALUES)
    assert_holds(path, derived(xr.Variable(("y", "x"), VALUES)))


def test_persisted_arrays(path, client):
    dataset = xr.Dataset({"v": rows_through(np.negative)}).persist()
    dataset["rest"] = dataset.v - dataset.v.max()
    to_netcdf(dataset, path)
    assert_holds(path, dataset)


def test_a_worker_that_dies_is_retried(path, tmp_path, client):
    def die_once(block, block_id=None):
        if block_id == (12, 0) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    shared = dask.array.ones(50, dtype="f4").cumsum(0)
    to_netcdf(
        xr.Dataset({"v": rows_through(die_once) + xr.Variable("x", shared)}),
        path,
        encoding={"v": GZIP},
    )
    assert (tmp_path / "died").exists()
    assert_holds(path, xr.Dataset({"v": (("y", "x"), VALUES + np.arange(1, 51))}))


@pytest.mark.parametrize("scheduler", ["threads", "one worker thread"])
def test_delayed_writes_to_one_new_file_take_turns(path, scheduler, request):
    options = {"scheduler": "threads"}
    if scheduler != "threads":
        client = request.getfixturevalue("client")
        options = {"workers": next(iter(client.scheduler_info()["workers"]))}
    parts = [xr.Dataset({"v": (f"x{k}", dask.array.arange(3 + k, chunks=1))}) for k in range(3)]
    writes = [to_netcdf(it, path, "a", group=f"g{k}", compute=False) for k, it in enumerate(parts)]
    dask.compute(*writes, **options)
    with netCDF4.Dataset(path) as file:
        assert [list(file[f"g{k}/v"][:]) for k in range(3)] == [list(range(n)) for n in (3, 4, 5)]

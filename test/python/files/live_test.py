"""Reading a file that another process is writing."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading

import h5py
import numpy as np
import pytest
import xarray
from support.writer_process import WriterProcess

import h5slab

GROW = "x.resize(len(x) + 10, axis=0); x[...] = len(x); f.flush()"
ROLL_BACK = GROW + "; t = f.transaction(); t.__enter__(); f['large'] = np.ones(1 << 20); del t"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "live.h5"


@pytest.fixture
def writer(build, path):
    """Each element of its dataset `x` is the dataset's length."""
    with WriterProcess(build, path) as process:
        process("x = f.create_dataset('x', (0,), 'i8', maxshape=(None,), chunks=(4,)); " + GROW)
        yield process


def has_length(values, length):
    return np.array_equal(values, np.full(length, length))


def test_a_reader_keeps_its_commit_until_it_is_refreshed(path, writer):
    writer("f['uncommitted'] = 1")
    with h5slab.File(path) as file:
        x, text = file["x"], file["x"].astype("f4")
        assert list(file) == ["x"]
        assert file.has_writer
        assert not file.swmr_mode
        writer("f['g/words'] = ['a', 'bc']; x.attrs['unit'] = 'm'; " + GROW)
        assert has_length(x[:], 10)
        assert list(file) == ["x"]
        assert not x.attrs
        file.refresh()
        assert has_length(x[:], 20)
        assert has_length(text[:], 20)
        assert has_length(x[x[:] > 0], 20)
        assert list(file["g/words"].asstr()) == ["a", "bc"]
        assert x.attrs["unit"] == "m"
        assert len(x.where("x == 20").indices) == 20
        writer("del f['x']; f.create_dataset('x', data=[1, 2], compression='gzip'); f.close()")
        x.refresh()
        assert (list(x), x.chunks, x.compression, file.has_writer) == ([1, 2], (2,), "gzip", False)


def test_the_recipe_of_h5py_runs(build, path):
    with WriterProcess(build, path, "w") as writer:
        writer("d = f.create_dataset('data', chunks=(2,), maxshape=(None,), data=np.arange(4))")
        writer("f.swmr_mode = True; assert f.swmr_mode")
        with h5slab.File(path, "r", libver="latest", swmr=True) as file:
            assert file.swmr_mode
            dataset = file["data"]
            for length in (8, 12):
                writer(f"d.resize(({length},)); d[-4:] = np.arange({length})[-4:]; d.flush()")
                dataset.refresh() if length == 8 else dataset.id.refresh()
                assert list(dataset) == list(range(length))


def test_libhdf5_is_locked_out_and_later_finds_a_plain_file(path, writer):
    with h5slab.File(path) as file:
        writer(GROW)
        with pytest.raises(BlockingIOError):
            h5py.File(path)
        writer("f.close()")
        with h5py.File(path, "r+") as theirs:
            assert has_length(theirs["x"][:], 20)
            theirs["x"][:] = -1
        with pytest.raises(h5slab.StaleError, match="refresh"):
            file["x"][:]
        file.refresh()
        assert set(file["x"][:]) == {-1}
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("last_deed", ["pass", GROW, "f['large'] = np.ones(1 << 20)", ROLL_BACK])
def test_a_reader_goes_on_after_its_writer_is_killed(build, path, writer, last_deed):
    with h5slab.File(path, rdcc_nbytes=0) as file:
        writer(last_deed)
        writer.kill()
        with WriterProcess(build, path) as successor:
            successor("x = f['x']; " + GROW)
            assert has_length(file["x"][:], 10)
            assert file.wait_for_commit(0)
            assert len(file["x"]) > 10


def test_a_stopped_writer_keeps_no_reader_waiting(path, writer):
    writer.process.send_signal(signal.SIGSTOP)
    with h5slab.File(path) as file:
        assert has_length(file["x"][:], 10)


def test_waiting(path, writer):
    with h5slab.File(path) as file:
        assert not file.wait_for_commit(0)
        assert not file.wait_for_commit(0.15)
        later = threading.Timer(0.15, writer, [GROW])
        later.start()
        assert file.wait_for_commit()
        assert has_length(file["x"][:], 20)
        later.join()
        with pytest.raises(ValueError, match="timeout"):
            file.wait_for_commit(float("nan"))
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            file.wait_for_commit()
    writer("f.close()")
    with h5slab.File(path) as file:
        assert not file.wait_for_commit()


def test_an_index_is_of_one_commit_while_another_thread_refreshes(path, writer):
    with h5slab.File(path) as file:
        x = file["x"]
        grow = "x.attrs['copy'] = np.full(len(x), len(x)); " + GROW
        grower = threading.Thread(target=lambda: [(writer(grow), x.refresh()) for _ in range(100)])
        grower.start()
        while grower.is_alive():
            reads = x[:], x[None][0], np.asarray(x), x.oindex[:], x.attrs.get("copy", [])
            assert all(has_length(values, len(values)) for values in reads)


def test_batches_and_iterators_keep_their_commit_through_a_refresh(path, writer):
    with h5slab.File(path) as file:
        iterators = file["x"].batches(max_bytes=8), iter(file["x"])
        writer(GROW)
        file.refresh()
        assert all(has_length(np.hstack(list(each)), 10) for each in iterators)


def test_after_a_refresh_an_object_equals_what_is_at_its_path(path, writer):
    writer("f['p'] = f['q'] = 1; f.flush()")
    with h5slab.File(path) as file:
        p, q = file["p"], file["q"]
        writer("del f['p'], f['q']; f['a'] = f['b'] = f['p'] = 2; f.flush()")
        file.refresh()
        assert [name for name in file if file[name] in (p, q)] == ["p"]
        assert file["p"] in {p}


def test_an_object_follows_an_external_link_that_has_changed(path, writer, tmp_path):
    for number in (1, 2):
        with h5py.File(tmp_path / f"{number}.h5", "w") as other:
            other["y"] = number
    writer("f['latest'] = h5slab.ExternalLink('1.h5', 'y'); f.flush()")
    with h5slab.File(path) as file:
        latest = file["latest"]
        writer("del f['latest']; f['latest'] = h5slab.ExternalLink('2.h5', 'y'); f.flush()")
        file.refresh()
        assert latest[()] == 2


def test_a_live_file_behind_closed_ones_keeps_its_commit_and_is_waited_for(path, writer, tmp_path):
    for name, target in (("middle.h5", path.name), ("top.h5", "middle.h5")):
        with h5py.File(tmp_path / name, "w") as file:
            file["x"] = h5py.ExternalLink(target, "x")
    with h5slab.File(tmp_path / "top.h5") as top:
        assert has_length(top["x"][:], 10)
        writer(GROW)
        assert has_length(top["x"][:], 10)
        assert top.wait_for_commit(0)
        writer(GROW)
        assert top.wait_for_commit(0)
        assert has_length(top["x"][:], 30)


@pytest.mark.parametrize("regrown_nbytes", [0, 1 << 20])
def test_a_file_that_libhdf5_has_emptied_is_stale(path, writer, regrown_nbytes):
    with h5slab.File(path) as file:
        x = file["x"]
        with pytest.raises(BlockingIOError):
            h5py.File(path, "w")
        os.truncate(path, regrown_nbytes)
        with pytest.raises(h5slab.StaleError):
            x[:]


def test_a_forked_child_keeps_the_commit_after_its_parent_has_let_go(path, writer):
    file = h5slab.File(path)
    context = multiprocessing.get_context("fork")
    go = context.Event()
    child = context.Process(target=lambda: sys.exit(go.wait() and not has_length(file["x"][:], 10)))
    child.start()
    file.close()
    writer(GROW)
    go.set()
    child.join()
    assert child.exitcode == 0


def test_a_dask_array_gives_its_commit_or_an_error(path, writer):
    with h5slab.File(path) as file:
        array = file["x"].to_dask(chunks=4)
        in_worker = pickle.dumps(array)
        assert has_length(array.compute(scheduler="processes"), 10)
        writer("x[...] = -1; f.flush()")
        file.refresh()
        assert file["x"].to_dask(chunks=4).name != array.name
        assert has_length(array.compute(), 10)
        with pytest.raises(h5slab.StaleError):
            array.compute(scheduler="processes")
    del array
    with pytest.raises(h5slab.StaleError):
        pickle.loads(in_worker).compute()


@pytest.mark.parametrize("chunks", [None, {}])
def test_xarray_opens_one_commit(path, writer, chunks):
    with xarray.open_dataset(path, engine="h5slab", chunks=chunks, cache=False) as old:
        writer("x[...] = 3; f.flush()")
        with xarray.open_dataset(path, engine="h5slab", chunks=chunks) as new:
            assert set((old["x"] - new["x"]).values) == {7}
    with pytest.raises(h5slab.StaleError):
        old["x"].load()


def test_a_virtual_dataset_and_a_join_keep_the_commits_of_their_sources(path, writer, tmp_path):
    layout = h5py.VirtualLayout((10,), "i8")
    layout[:] = h5py.VirtualSource(path, "x", (10,))[:10]
    with h5py.File(tmp_path / "top.h5", "w") as top:
        top.create_virtual_dataset("v", layout)
    joined = h5slab.concatenate([path, path], "x")
    with h5slab.File(tmp_path / "top.h5", rdcc_nbytes=0) as top:
        assert set(top["v"][:]) == set(joined[:]) == {10}
        v, array = top["v"], top["v"].to_dask()
        writer(GROW)
        assert set(top["v"][:]) == set(joined[:]) == set(array.compute()) == {10}
        v.refresh()
        assert set(v[:]) == {20}


def test_the_example_shows_whole_frames(build, source, path):
    folder = source / "examples" / "live_monitor"
    options = {"env": os.environ | {"PYTHONPATH": str(build / "python")}, "text": True}
    with subprocess.Popen(
        [sys.executable, "-B", folder / "detector.py", path, "--frames", "30"],
        stdout=subprocess.PIPE,
        **options,
    ) as detector:
        assert "monitor.py" in detector.stdout.readline()
        shown = subprocess.check_output(
            [sys.executable, "-B", folder / "monitor.py", path], timeout=120, **options
        )
    assert detector.returncode == 0
    assert shown.splitlines()[-2].startswith("30 frames")
    assert "finished" in shown

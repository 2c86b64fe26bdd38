"""Commits, closing, threads, signals, pickles, fork, and sharing a process with libhdf5."""

import concurrent.futures
import copy
import errno
import multiprocessing
import os
import pickle
import signal
import threading
import time

import h5py
import numpy as np
import pytest
from comparing import assert_same, names_in

import h5slab


@pytest.fixture
def sample(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("g/x", data=np.arange(1000), chunks=(64,), compression="gzip")
        file["records"] = np.array([(1, b"a"), (2, b"b")], [("n", "i2"), ("s", "S1")])
        file["words"] = ["one", "two"]
        file.attrs["x"] = file["g/x"].ref
    return path


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """Each element of its dataset costs the inflating of 16 MiB, so all take seconds."""
    path = tmp_path_factory.mktemp("endless") / "file.h5"
    with h5py.File(path, "w") as file:
        x = file.create_dataset("x", (2000, 1 << 24), "u1", chunks=(1, 1 << 24), compression=9)
        x[0] = 1
        _, chunk = x.id.read_direct_chunk((0, 0))
        for row in range(1, len(x)):
            x.id.write_direct_chunk((row, 0), chunk)
    return path


def test_leaving_with_by_an_exception_commits(path):
    with pytest.raises(ZeroDivisionError), h5slab.File(path, "w") as file:  # noqa: PT012
        file["kept"] = 1
        file["lost"] = 1 / 0
    assert names_in(path) == ["kept"]


def test_dropping_the_last_reference_commits_and_unlocks(path):
    dataset = h5slab.File(path, "w").create_dataset("x", 3, "i1")
    dataset[1] = 5
    del dataset
    with h5py.File(path, "r+") as file:
        assert list(file["x"]) == [0, 5, 0]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("ctypes.pythonapi.Py_IncRef(ctypes.py_object(f))", ["a", "b"]),
        ("os._exit(0)", ["a"]),
        ("f.flush(); del f['b']; os._exit(0)", ["a", "b"]),
    ],
    ids=["exit", "death", "flush"],
)
def test_exit_commits_and_death_keeps_the_last_commit(path, run_python, ending, expected):
    run_python(
        f"""
        import ctypes, os, sys, h5slab
        f = h5slab.File(sys.argv[1], "w")
        f["a"] = 1
        f.flush()
        f["b"] = 2
        {ending}
        """,
        path,
    )
    assert names_in(path) == expected


def test_a_deleted_object_lasts_while_it_is_held_but_not_past_a_commit(path):
    with h5slab.File(path, "w") as file:
        file["g/x"] = np.zeros(100_000, "u1")
        for _ in range(20):
            old = file["g/x"]
            del file["g"]
            file["g/x"] = old[:] + 1
        assert (list(file), old.name, old[0]) == (["g"], None, 19)
        file.flush()
        with pytest.raises(h5slab.StaleError):
            old[0]
        held = file.pop("g")
        file["x"] = held["x"]
    assert names_in(path) == ["x"]
    assert path.stat().st_size < 500_000


def test_closing_unlocks_whatever_is_still_held(sample):
    with h5slab.File(sample) as file:
        held = file["g/x"], file["g"].attrs, file["words"].batches(max_bytes=1)
        next(held[2])
        with pytest.raises(IndexError) as failure:
            held[0][1000]
        with pytest.raises(BlockingIOError):
            h5slab.File(sample, "r+")
    assert failure.traceback
    h5py.File(sample, "r+").close()
    for use in (lambda: held[0][0], lambda: len(held[1]), lambda: next(held[2]), lambda: file["g"]):
        with pytest.raises(h5slab.StaleError, match="closed"):
            use()


def test_closing_waits_for_the_batch_that_is_read_ahead(path, rng):
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=rng.random(2_000_000), compression="gzip")
    with h5slab.File(path, threads=1) as file:
        batches = file["x"].batches(max_bytes=6 << 20)
        next(batches)
        time.sleep(0.002)  # For its thread to begin.
    h5slab.File(path, "r+").close()


def test_h5pys_arguments_work_or_are_refused(path):
    with h5slab.File(path, "w", None, rdcc_nbytes=1e6) as file:
        file.swmr_mode = True
        with pytest.raises(ValueError, match="swmr_mode"):
            file.swmr_mode = False
    with pytest.raises(ValueError, match="'split'"):
        h5slab.File(path, driver="split")


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.pop("g"),
        lambda file: file.pop("g/x"),
        lambda file: file["g/x"].__setitem__(0, 9),
        lambda file: file["g/x"].resize((20,)),
        lambda file: file["g/x"].resize((2,)),
        lambda file: file.__delitem__("g"),
    ],
)
def test_an_object_too_new_for_libhdf5_costs_no_other_change(path, change):
    with h5py.File(path, "w", libver="latest") as file:
        file.create_dataset("g/x", data=np.arange(10), maxshape=(None,), compression="gzip")
    with h5slab.File(path, "r+") as file:
        file["kept"] = 1
        try:
            change(file)
        except (KeyError, OSError, RuntimeError) as error:
            refusal = str(error)
        else:
            pytest.skip("this build's libhdf5 opens all that h5py's writes")
    assert "newer libhdf5" in refusal
    assert "unlinked" not in refusal
    with h5py.File(path) as file:
        assert (list(file), file["g/x"][:].tolist()) == (["g", "kept"], list(range(10)))


@pytest.mark.parametrize(
    ("name", "mode", "kind", "number"),
    [
        ("missing.h5", "r", FileNotFoundError, errno.ENOENT),
        ("missing.h5", "r+", FileNotFoundError, errno.ENOENT),
        ("missing/new.h5", "w", FileNotFoundError, errno.ENOENT),
        ("file.h5", "x", FileExistsError, errno.EEXIST),
        ("file.h5", "w-", FileExistsError, errno.EEXIST),
        (".", "r", IsADirectoryError, errno.EISDIR),
        ("text", "r", OSError, None),
        ("text", "a", OSError, None),
    ],
)
def test_a_failure_to_open_is_as_in_h5py(sample, name, mode, kind, number):
    (sample.parent / "text").write_text("not HDF5")
    for module in (h5py, h5slab):
        with pytest.raises(kind) as failure:
            module.File(sample.parent / name, mode)
        assert (failure.type, failure.value.errno) == (kind, number)
    assert (sample.parent / "text").read_text() == "not HDF5"


def test_the_options_of_a_new_file(path):
    with h5slab.File(
        os.fsencode(path), "a", userblock_size=512, track_order=True, libver="v110"
    ) as f:
        f["z"], f["a"], f[b"\xff"] = 1, 2, 3
        assert list(f) == ["z", "a", b"\xff"]
        with pytest.raises(ValueError, match="NUL"):
            f.create_group("cut\0short")
    with h5py.File(path) as f:
        assert (list(f), f.userblock_size) == (["z", "a", b"\xff"], 512)
    for options in ({"mode": "q"}, {"threads": -1}, {"libver": "new"}, {"other_files": "all"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            h5slab.File(path, **options)


def test_read_only_objects_pickle(sample, monkeypatch):
    monkeypatch.chdir(sample.parent)
    with h5slab.File(sample.name) as f:
        views = f["g/x"].astype("f4"), f["records"].fields("n"), f["words"].asstr()
        pickled = pickle.dumps((f, f["g"], f[f.attrs["x"]], *views))
        expected = [view[:] for view in views]
    monkeypatch.chdir("/")
    file, group, dataset, *views = pickle.loads(pickled)
    assert (type(file), group.name, dataset[999], group["x"]) == (h5slab.File, "/g", 999, dataset)
    for view, values in zip(views, expected, strict=True):
        assert_same(view[:], values)


def test_writable_and_closed_objects_do_not_pickle(sample):
    with h5slab.File(sample, "r+") as file, pytest.raises(TypeError, match="open for writing"):
        pickle.dumps(file["g/x"])
    with h5slab.File(sample) as file:
        dataset = file["g/x"]
    with pytest.raises(h5slab.StaleError):
        copy.deepcopy(dataset)


def in_child(action):
    process = multiprocessing.get_context("fork").Process(target=action)
    process.start()
    process.join(120)
    process.kill()
    return process.exitcode


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_reads_and_leaves_the_parents_writes_alone(sample, tmp_path):
    with h5slab.File(sample) as file, h5slab.File(tmp_path / "new.h5", "w") as new:
        dataset = file["g/x"]
        batches = dataset.batches(max_bytes=800)
        first = next(batches)
        new["parent"] = 1

        def child():
            assert_same(dataset[::-3], np.arange(1000)[::-3])
            assert_same(np.concatenate([first, *batches]), np.arange(1000))
            with pytest.raises(h5slab.StaleError):
                new["child"] = 1

        assert in_child(child) == 0
    assert names_in(tmp_path / "new.h5") == ["parent"]


def test_threads_read_and_write_at_once(path):
    def work(row):
        for turn in range(30):
            dataset[row, turn::30] = row + turn
            file.attrs[str(row)] = turn
            assert dataset[row, turn] == row + turn

    with h5slab.File(path, "w") as file, concurrent.futures.ThreadPoolExecutor(4) as pool:
        dataset = file.create_dataset("x", (4, 90), "i4", chunks=(4, 16), compression="gzip")
        list(pool.map(work, range(4)))
    with h5py.File(path) as file:
        assert_same(file["x"][:], np.add.outer(range(4), np.arange(90) % 30).astype("i4"))
        assert list(file.attrs.values()) == [29] * 4


@pytest.mark.parametrize("key", [np.s_[:, 0], np.s_[np.arange(2000), [0]]], ids=["slices", "lists"])
def test_a_read_lets_other_threads_run_and_answers_ctrl_c(endless, key):
    """The signal can only come if the read has released the GIL, and must find it under way."""
    with h5slab.File(endless, threads=1) as file:
        timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        out = np.zeros(2000, "u1")
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            file["x"].read_direct(out, key)
        signal.signal(signal.SIGINT, previous)
        assert out[-1] == 0
        assert file["x"][-1, 0] == 1


def test_exit_does_not_abort_beside_a_reading_daemon_thread(sample, run_python):
    script = """
        import sys, threading, time, h5slab
        dataset = h5slab.File(sys.argv[1])["g/x"]
        def read():
            while True:
                dataset[:]
        threading.Thread(target=read, daemon=True).start()
        time.sleep(0.05)
        print("done")
    """
    assert run_python(script, sample) == "done\n"


@pytest.mark.parametrize("order", ["h5slab, h5py, netCDF4", "netCDF4, h5py, h5slab"])
def test_it_shares_a_process_with_h5py_and_netcdf4(tmp_path, run_python, order):
    script = f"""
        import os, sys
        os.chdir(sys.argv[1])
        def write(module):
            if module.__name__ == "netCDF4":
                with module.Dataset("netCDF4", "w") as f:
                    f.createDimension("n", 3)
                    f.createVariable("x", "i4", "n", zlib=True)[:] = [1, 2, 3]
            else:
                with module.File(module.__name__, "w") as f:
                    f.create_dataset("x", data=[1, 2, 3], compression="gzip")
        names = {order!r}.split(", ")
        for name in names + names:
            write(__import__(name))
        import {order}
        opens = h5slab.File, h5py.File, netCDF4.Dataset
        print({{tuple(it(name)["x"][:].tolist()) for it in opens for name in names}})
    """
    assert run_python(script, tmp_path) == "{(1, 2, 3)}\n"


def test_refresh_sees_what_a_swmr_writer_adds(path):
    with h5py.File(path, "w", libver="latest") as theirs:
        growing = theirs.create_dataset("x", data=[1], maxshape=(None,))
        theirs.swmr_mode = True
        with h5slab.File(path, swmr=True) as ours:
            dataset = ours["x"]
            view = dataset.astype("f4")
            assert list(view) == [1]
            growing.resize((2,))
            growing[1] = 2
            growing.flush()
            dataset.refresh()
            assert list(dataset) == list(view) == [1, 2]


def test_a_name_that_a_thread_has_missed_does_not_trouble_the_exit(path, run_python):
    script = """
        import sys, threading, h5slab
        with h5slab.File(sys.argv[1], "w") as f:
            d = f.create_dataset("x", data=[1, 2])
            thread = threading.Thread(target=lambda: print(d.name))
            thread.start()
            thread.join()
    """
    assert run_python(script, path) == "/x\n"

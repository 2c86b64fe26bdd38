"""Files in Python's file objects, which may fail, lie or go away."""

import contextlib
import gc
import gzip
import io
import itertools
import os
import signal
import tempfile
import threading
import weakref
import zipfile
from concurrent.futures import ThreadPoolExecutor

import fsspec
import h5py
import numpy as np
import pytest

import h5slab

VALUES = np.random.default_rng(1).integers(0, 1 << 40, (200, 2000))


@pytest.fixture(scope="module")
def image():
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file.create_dataset("x", data=VALUES, chunks=(2, 2000), compression="gzip")
        file["texts"] = [str(it) * 50 for it in range(2000)]
        file["group/y"] = [1, 2]
        file["group"].attrs["unit"] = "m"
    return stream.getvalue()


class Hooked(io.BytesIO):
    """Passes the name of each of its calls to `hook`, before it does anything."""

    def hook(self, method):
        pass

    def readinto(self, out):
        self.hook("readinto")
        return super().readinto(out)

    def write(self, data):
        self.hook("write")
        return super().write(data)

    def truncate(self, nbytes):
        self.hook("truncate")
        return super().truncate(nbytes)

    def flush(self):
        self.hook("flush")

    def fail_at(self, number, error, *, for_good=False):
        """Returns a list, which gets an entry for each failure."""
        calls, failures = itertools.count(), []

        def hook(method):
            call = next(calls)
            if call == number or (for_good and call > number):
                failures.append(method)
                raise error("broken")

        self.hook = hook
        return failures


def contents_by_h5py(image):
    with h5py.File(io.BytesIO(image)) as file:
        return {name: it[...].tolist() for name, it in file.items()}


def test_the_usual_kinds_of_object_are_read(image, tmp_path):
    path = tmp_path / "file.h5"
    path.write_bytes(image)
    with zipfile.ZipFile(tmp_path / "file.zip", "w") as archive:
        archive.write(path, "inner.h5")
    (tmp_path / "file.gz").write_bytes(gzip.compress(image, 1))
    for opened in (
        path.open("rb"),
        path.open("r+b", buffering=0),
        gzip.open(tmp_path / "file.gz"),
        fsspec.open(path),
        fsspec.open(f"zip://inner.h5::{tmp_path}/file.zip"),
    ):
        with opened as stream:
            with h5slab.File(stream, driver="fileobj", threads=4) as file:
                assert np.array_equal(file["x"][::5], VALUES[::5])
            assert not stream.closed


def test_ranges_are_joined_for_an_object_that_may_be_slow(image):
    stream, calls = Hooked(image), []
    x = h5slab.File(stream, threads=1)["x"]
    stream.hook = calls.append
    assert np.array_equal(x[::4], VALUES[::4])
    assert len(calls) < 10  # There are 50 chunks, with a gap after each.


def test_opens_and_threads_share_one_object(image):
    stream, threads = Hooked(image), set()
    stream.hook = lambda _: (threads.add(threading.get_ident()), os.sched_yield())

    def read(start):
        return np.array_equal(h5slab.File(stream, threads=4)["x"][start::3], VALUES[start::3])

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(read, range(6)))
    assert len(threads) > 1


def test_an_object_lives_as_long_as_its_file_and_no_longer(image):
    stream = Hooked(image)
    alive, y = weakref.ref(stream), h5slab.File(stream)["group/y"]
    del stream
    assert list(y) == [1, 2]
    del y
    gc.collect()
    assert alive() is None


def test_an_object_may_keep_the_buffer_that_it_was_given(image):
    class Keeps(io.BytesIO):
        def readinto(self, out):
            count = super().readinto(out)
            kept.append((self.tell() - count, memoryview(out)[:count]))
            return count

    kept = []
    h5slab.File(Keeps(image))["x"][...]
    assert kept
    assert all(view == image[at : at + len(view)] for at, view in kept)


def test_any_failure_of_a_read_is_an_oserror_with_its_cause(image):
    def read(stream):
        file = h5slab.File(stream, threads=2)
        assert "group/y" in file
        assert file.get("group").attrs.get("unit") == "m"
        assert np.array_equal(file["x"][::20], VALUES[::20])
        assert file["texts"][-1] == b"1999" * 50

    for number in itertools.count():
        stream = Hooked(image)
        failures = stream.fail_at(number, KeyError)
        try:
            read(stream)
        except OSError as error:
            caught = error
        else:
            if not failures:
                break
            continue
        assert "KeyError: 'broken'" in str(caught)
        assert isinstance(caught.__cause__, KeyError)
    assert number > 10


def test_ctrl_c_in_an_object_comes_out_as_itself(image):
    stream = Hooked(image)
    x = h5slab.File(stream, threads=1)["x"]
    stream.fail_at(0, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        x[...]
    assert np.array_equal(x, VALUES)


@pytest.mark.parametrize("count", [None, -1, 1 << 30])
def test_an_impossible_count_is_an_error(image, count):
    stream = Hooked(image)
    stream.readinto = lambda out: count
    with pytest.raises(OSError, match=f"bytes, found {count}"):
        h5slab.File(stream)


def test_an_object_that_was_cut_or_closed_is_an_error(image, path):
    path.write_bytes(image)
    for stream in (io.BytesIO(image), path.open("r+b")):
        x = h5slab.File(stream)["x"]
        stream.truncate(len(image) // 4)
        with pytest.raises(OSError, match="truncated"):
            x[...]
        stream.close()
        with pytest.raises(OSError, match="closed file"):
            x[-1]
        with pytest.raises(ValueError, match="the file object is closed"):
            h5slab.File(stream)


@pytest.mark.parametrize(
    ("opened_as", "mode", "kind", "cause"),
    [
        ("r", "r", TypeError, "binary"),
        ("ab", "r", io.UnsupportedOperation, "not readable"),
        ("ab", "w", io.UnsupportedOperation, "not readable; open it with mode 'r.b' or 'w.b'"),
        ("rb", "r+", io.UnsupportedOperation, "not writable"),
        ("a+b", "a", io.UnsupportedOperation, "only append"),
        ("r+b", "x", FileExistsError, "not empty"),
    ],
)
def test_an_unfit_object_is_refused_untouched(image, path, opened_as, mode, kind, cause):
    path.write_bytes(image)
    with path.open(opened_as) as stream, pytest.raises(kind, match=cause):
        h5slab.File(stream, mode)
    assert path.read_bytes() == image


def test_a_pipe_is_refused():
    ends = os.pipe()
    with open(ends[0], "rb") as stream, open(ends[1], "wb"):
        with pytest.raises(io.UnsupportedOperation, match="not seekable"):
            h5slab.File(stream)


class WritesLittle(io.BytesIO):
    def write(self, data):
        super().write(data[:3000])


@pytest.mark.parametrize(
    "make", [io.BytesIO, WritesLittle, tempfile.TemporaryFile, tempfile.SpooledTemporaryFile]
)
def test_the_modes_work_as_in_h5py(make):
    def write(mode, name):
        with h5slab.File(stream, mode, threads=4) as file:
            file.create_dataset(name, data=VALUES[:20], chunks=(2, 2000), shuffle=True)
        with h5py.File(stream) as theirs:
            assert all(np.array_equal(it, VALUES[:20]) for it in theirs.values())
            assert stream.seek(0, os.SEEK_END) == theirs.id.get_filesize()
            return list(theirs)

    for first in ("w", "x", "a"):
        with make() as stream:
            with pytest.raises(OSError, match="HDF5") as failure:
                h5slab.File(stream, "r+")
            assert write(first, "a") == ["a"]
            assert failure.traceback  # It holds the failed open, which keeps no writer out.
            assert write("r+", "b") == ["a", "b"]
            assert write("a", "c") == ["a", "b", "c"]
            assert write("w", "d") == ["d"]


def test_the_object_holds_the_last_commit():
    stream = io.BytesIO()
    file = h5slab.File(stream, "w")
    file["a"] = [1]
    assert contents_by_h5py(stream.getvalue()) == {}
    file.flush()
    assert contents_by_h5py(stream.getvalue()) == {"a": [1]}
    file["b"] = [2]
    del file
    assert contents_by_h5py(stream.getvalue()) == {"a": [1], "b": [2]}


def test_a_second_writer_is_refused_and_a_reader_goes_stale(image):
    stream = io.BytesIO(image)
    x = h5slab.File(stream)["x"]
    array = x.to_dask()
    with h5slab.File(stream, "r+") as file:
        with pytest.raises(BlockingIOError, match="another File"):
            h5slab.File(stream, "a")
        file["x"][0] = 0
    for read in (lambda: x[...], array.compute):
        with pytest.raises(h5slab.StaleError, match="open it again"):
            read()


def test_closing_the_object_first_is_an_error():
    stream = io.BytesIO()
    file = h5slab.File(stream, "w")
    file["a"] = [1]
    stream.close()
    with pytest.raises(OSError, match="closed file"):
        file.close()
    assert not file


@pytest.mark.parametrize("mode", ["r+", "w"])
@pytest.mark.parametrize("for_good", [False, True])
def test_a_failure_at_any_call_loses_nothing_silently(mode, for_good):
    start = io.BytesIO()
    with h5py.File(start, "w") as file:
        file["old"] = [1, 2]
    before = {"old": [1, 2]}
    after = (before if mode == "r+" else {}) | {"new": VALUES[:6].tolist()}
    for number in itertools.count():
        stream, allowed = Hooked(start.getvalue()), [after]
        failures = stream.fail_at(number, RuntimeError, for_good=for_good)
        try:
            with h5slab.File(stream, mode) as file:
                file["new"] = VALUES[:6]
        except OSError as error:
            allowed += [before, {}] if mode == "w" else [before]
            if failures[0] == "readinto":  # As on a disk, the new dataset may be left unwritten.
                allowed.append(after | {"new": np.zeros((6, 2000)).tolist()})
            message = str(error)
        else:
            message = "RuntimeError: broken"
        assert "RuntimeError: broken" in message
        with h5slab.File.in_memory(stream.getvalue(), mode="r") as file:
            found = {name: it[...].tolist() for name, it in file.items()}
        assert found in allowed, number
        del stream.hook
        h5slab.File(stream, "r+").close()  # It finishes a commit that was cut short.
        assert contents_by_h5py(stream.getvalue()) == found
        if not failures:
            break
    assert number > 20


def test_ctrl_c_at_any_call_keeps_the_earlier_changes():
    for number in itertools.count():
        stream, calls, sent = Hooked(), itertools.count(), []

        def interrupt(_, number=number, calls=calls, sent=sent):
            if next(calls) == number:
                sent.append(True)
                signal.raise_signal(signal.SIGINT)

        file = h5slab.File(stream, "w")
        file["early"] = [1]
        stream.hook = interrupt
        with contextlib.suppress(KeyboardInterrupt):
            file["late"] = VALUES[:6]
            file.flush()
            assert not sent
        del stream.hook
        file.close()
        assert contents_by_h5py(stream.getvalue())["early"] == [1]
        if not sent:
            break
    assert number > 10


def test_nothing_waits_for_the_gil_in_vain(run_python, image, path):
    """Covers a dropped read-ahead, a collected writer, daemon threads and the commit at exit."""
    path.write_bytes(image)
    script = """
        import gc, io, sys, threading, time, h5slab, numpy as np

        class Slow(io.BytesIO):
            def readinto(self, out):
                time.sleep(0.001)
                self.cycles = [[] for _ in range(2000)]
                return super().readinto(out)

        image = open(sys.argv[1], "rb").read()
        next(h5slab.File(Slow(image))["texts"].batches(max_bytes=10_000))
        for _ in range(3):
            forgotten = [h5slab.File.in_memory()]
            forgotten[0]["x"] = 1
            forgotten.append(forgotten)
            del forgotten
            h5slab.File(Slow(image), "r+")["group"].attrs["a"] = 1
        assert gc.isenabled()

        def read_for_ever(x):
            while True:
                x[...]

        x = h5slab.File(Slow(image), threads=4)["x"]
        threading.Thread(target=read_for_ever, args=[x], daemon=True).start()
        left_open = h5slab.File(open(sys.argv[1], "w+b"), "w")
        left_open.create_dataset("x", data=np.arange(5), compression="gzip")
    """
    run_python(script, path)
    assert contents_by_h5py(path.read_bytes()) == {"x": [0, 1, 2, 3, 4]}


def test_a_forked_child_uses_no_position_of_its_parent(run_python, image, path):
    path.write_bytes(image)
    script = """
        import io, os, sys, fsspec, h5slab

        plain, wrapped = open(sys.argv[1], "rb"), fsspec.open(sys.argv[1]).open()
        files = [h5slab.File(it) for it in (io.BytesIO(plain.read()), plain, wrapped)]
        position = plain.raw.tell()
        if os.fork() == 0:
            for file in files:
                try:
                    print(file["x"][100, 0], flush=True)
                except h5slab.StaleError as error:
                    print("parent process" in str(error), flush=True)
            os._exit(0)
        os.wait()
        print(plain.raw.tell() == position)
    """
    assert run_python(script, path).split() == [str(VALUES[100, 0])] * 2 + ["True"] * 2


def test_a_fork_goes_ahead_while_another_thread_writes_to_a_file_object():
    has_written = threading.Event()

    def write():
        for _ in range(20):
            with h5slab.File(io.BytesIO(), "w") as file:
                for i in range(20):
                    file[f"{i}/x"] = i
                    file.flush()
        has_written.set()

    thread = threading.Thread(target=write)
    thread.start()
    while thread.is_alive():
        if (child := os.fork()) == 0:
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    assert has_written.is_set()

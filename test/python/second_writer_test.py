"""Where no lock keeps writers apart, none of them loses a commit."""

import contextlib
import os
import subprocess
import sys

import h5py
import numpy as np
import pytest

import h5slab

LARGE = np.arange(200_000)

# It runs each line of its input, and answers with the name of the exception, if any.
OTHER_PROCESS = """
import sys, h5py, h5slab, numpy as np
path = sys.argv[1]
for line in sys.stdin:
    try:
        exec(line)
        print(flush=True)
    except Exception as error:
        print(type(error).__name__, flush=True)
"""


@pytest.fixture(params=[None, "latest"])
def path(tmp_path, monkeypatch, request):
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "FALSE")
    with h5py.File(tmp_path / "a.h5", "w", libver=request.param) as file:
        file["x"] = np.zeros(100, "i4")
    return tmp_path / "a.h5"


@pytest.fixture
def other(path):
    command = [sys.executable, "-c", OTHER_PROCESS, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:

        def run(line):
            print(line, file=it.stdin, flush=True)
            return it.stdout.readline().strip()

        run.process = it
        yield run
        it.kill()


def contents(path):
    with h5py.File(path) as file:
        return {name: dataset[...].sum() for name, dataset in file.items()}


@pytest.mark.parametrize("mode", ["r+", "w"])
def test_a_second_writer_is_refused_while_the_first_has_a_tail(path, other, mode, build):
    with h5slab.File(path, "r+") as file:
        file["large"] = LARGE
        assert other(f"h5slab.File(path, {mode!r})") == "BlockingIOError"
        recover = [build / "bin" / "h5slab", "recover", path]
        said = subprocess.run(recover, capture_output=True, text=True, check=False).stderr
        assert f"process {os.getpid()} is writing" in said
    assert contents(path) == {"x": 0, "large": LARGE.sum()}


def test_a_writer_with_a_lock_is_refused_too(path, other, monkeypatch):
    assert other("f = h5slab.File(path, 'r+'); f['large'] = np.arange(200_000)") == ""
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING")
    with pytest.raises(BlockingIOError, match="is writing"):
        h5slab.File(path, "r+")


@pytest.mark.parametrize("library", ["h5slab", "h5py"])
@pytest.mark.parametrize("theirs", ["f['x'][0] = 5", "f['x'][0] = 5; f['y'] = 0"])
@pytest.mark.parametrize(("mode", "ours"), [("r+", [1]), ("r+", LARGE), ("w", [1])])
def test_the_first_writer_learns_of_a_commit_that_came_between(
    path, other, library, theirs, mode, ours
):
    file = h5slab.File(path, mode)
    file.attrs["early"] = 1
    assert other(f"f = {library}.File(path, 'r+'); {theirs}; f.close()") == ""
    committed = path.read_bytes()
    with pytest.raises(BlockingIOError, match="another writer"), file:
        file["ours"] = ours
    assert path.read_bytes() == committed


@pytest.mark.parametrize("ending", ["f.close()", "pass"])
def test_the_first_writer_learns_that_libhdf5_has_opened_the_file(path, other, ending):
    file = h5slab.File(path, "r+")
    file["large"] = LARGE
    assert other(f"f = h5py.File(path, 'r+'); {ending}") == ""
    with pytest.raises(BlockingIOError, match="another writer"):
        file.close()


def test_a_dead_writer_is_no_obstacle(path, other):
    assert other("f = h5slab.File(path, 'r+'); f['lost'] = np.arange(200_000)") == ""
    other.process.kill()
    other.process.wait()
    left = path.read_bytes(), path.stat().st_mtime_ns
    h5slab.File(path, "r+").close()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == left
    with h5slab.File(path, "r+") as file:
        file["y"] = 3
    assert contents(path) == {"x": 0, "y": 3}


def test_a_writer_on_another_machine_counts_as_alive_until_recover(path, other, build):
    claim_at = path.stat().st_size
    assert other("f = h5slab.File(path, 'r+'); f['lost'] = np.arange(200_000)") == ""
    with path.open("r+b") as file:
        file.seek(claim_at + 32)
        file.write(b"elsewhere\0")
    with pytest.raises(BlockingIOError, match=r'on "elsewhere".*h5slab recover'):
        h5slab.File(path, "r+")
    subprocess.run([build / "bin" / "h5slab", "recover", path], check=True)
    with h5slab.File(path, "r+") as file:
        file["large"] = LARGE
    assert other("f.close()") == "BlockingIOError"
    assert contents(path) == {"x": 0, "large": LARGE.sum()}


@pytest.mark.parametrize(
    "settings", [{}, {"fs_strategy": "page", "fs_persist": True, "fs_page_size": 1 << 18}]
)
def test_an_open_that_writes_nothing_changes_nothing(tmp_path, settings):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w", **settings) as file:
        file["x"], file["y"], file["z"] = LARGE, LARGE, LARGE
        del file["y"]
    before = path.read_bytes(), path.stat().st_mtime_ns
    with h5slab.File(path, "r+") as file:
        assert file["x"][5] == 5
        with contextlib.suppress(KeyError):
            del file.attrs["absent"]
        with pytest.raises(ValueError, match="already"):
            file.create_group("x")
        file.flush()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before

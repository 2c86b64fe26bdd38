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


@contextlib.contextmanager
def running(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:

        def run(line):
            print(line, file=it.stdin, flush=True)
            return it.stdout.readline().strip()

        run.process = it
        try:
            yield run
        finally:
            it.kill()


@pytest.fixture
def neighbour(path):
    """Another process on this machine."""
    with running([sys.executable, "-c", OTHER_PROCESS, path]) as run:
        yield run


@pytest.fixture
def stranger(path):
    """A process that has a host name and devices of its own, as on another machine."""
    steps = 'mount --bind /dev/zero /dev/full && hostname elsewhere && exec "$@"'
    apart = ["unshare", "--mount", "--uts", "--map-root-user", "sh", "-c", steps, "sh"]
    if subprocess.run([*apart, "true"], check=False).returncode != 0:
        pytest.skip("no namespace can be made here")
    with running([*apart, sys.executable, "-c", OTHER_PROCESS, path]) as run:
        yield run


def contents(path):
    with h5py.File(path) as file:
        return {name: dataset[...].sum() for name, dataset in file.items()}


@pytest.mark.parametrize("mode", ["r+", "w"])
@pytest.mark.parametrize("locking", ["FALSE", "TRUE"])
def test_a_second_writer_on_this_machine_is_refused(path, neighbour, mode, locking, monkeypatch):
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", locking)
    with h5slab.File(path, "r+") as file:
        assert neighbour(f"h5slab.File(path, {mode!r})") == "BlockingIOError"
        file["large"] = LARGE
    assert neighbour("f = h5slab.File(path, 'r+')") == ""
    with pytest.raises(BlockingIOError, match="open for writing"):
        h5slab.File(path, mode)
    assert contents(path) == {"x": 0, "large": LARGE.sum()}


@pytest.mark.parametrize("mode", ["r+", "w"])
def test_a_writer_elsewhere_is_refused_while_the_first_has_a_tail(path, stranger, mode):
    with h5slab.File(path, "r+") as file:
        file["large"] = LARGE
        assert stranger(f"h5slab.File(path, {mode!r})") == "BlockingIOError"
    assert contents(path) == {"x": 0, "large": LARGE.sum()}


@pytest.mark.parametrize("library", ["h5slab", "h5py"])
@pytest.mark.parametrize("theirs", ["f['x'][0] = 5", "f['x'][0] = 5; f['y'] = 0"])
@pytest.mark.parametrize(("mode", "ours"), [("r+", [1]), ("r+", LARGE), ("w", [1])])
def test_the_first_writer_learns_of_a_commit_that_came_between(
    path, stranger, library, theirs, mode, ours
):
    file = h5slab.File(path, mode)
    file.attrs["early"] = 1
    assert stranger(f"f = {library}.File(path, 'r+'); {theirs}; f.close()") == ""
    committed = path.read_bytes()
    with pytest.raises(BlockingIOError, match="another writer"), file:
        file["ours"] = ours
    assert path.read_bytes() == committed


@pytest.mark.parametrize("ending", ["f.close()", "pass"])
def test_the_first_writer_learns_that_libhdf5_has_opened_the_file(path, neighbour, ending):
    file = h5slab.File(path, "r+")
    file["large"] = LARGE
    assert neighbour(f"f = h5py.File(path, 'r+'); {ending}") == ""
    with pytest.raises(BlockingIOError, match="another writer"):
        file.close()


def test_a_dead_writer_is_no_obstacle(path, neighbour):
    assert neighbour("f = h5slab.File(path, 'r+'); f['lost'] = np.arange(200_000)") == ""
    neighbour.process.kill()
    os.waitid(os.P_PID, neighbour.process.pid, os.WEXITED | os.WNOWAIT)  # Its number stays taken.
    left = path.read_bytes(), path.stat().st_mtime_ns
    h5slab.File(path, "r+").close()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == left
    with h5slab.File(path, "r+") as file:
        file["y"] = 3
    assert contents(path) == {"x": 0, "y": 3}


def test_a_writer_elsewhere_counts_as_alive_until_recover(path, stranger, build):
    assert stranger("f = h5slab.File(path, 'r+'); f['lost'] = np.arange(200_000)") == ""
    with pytest.raises(BlockingIOError, match=r'on "elsewhere".*h5slab recover'):
        h5slab.File(path, "r+")
    subprocess.run([build / "bin" / "h5slab", "recover", path], check=True)
    with h5slab.File(path, "r+") as file:
        file["large"] = LARGE
    assert stranger("f.close()") == "BlockingIOError"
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

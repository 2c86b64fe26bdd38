"""A transaction is all or nothing, and a call that fails undoes only itself."""

import concurrent.futures
import contextlib
import errno
import resource
import threading

import h5py
import numpy as np
import pytest
from comparing import names_in

import h5slab


def test_a_transaction_rolls_back_only_its_own_changes(path):
    with h5slab.File(path, "w") as file:
        before = file.create_dataset("before", data=[1, 2], maxshape=(None,))
        with pytest.raises(KeyboardInterrupt), file.transaction():  # noqa: PT012
            before.resize((5,))
            before[:] = 9
            during = file.create_dataset("during", data=3)
            file.flush()
            raise KeyboardInterrupt
        assert list(before) == [1, 2]
        with pytest.raises(h5slab.StaleError):
            during[()]
        assert repr(during) == "<stale h5slab.Dataset>"
        with file.transaction():
            file["after"] = 4
            with pytest.raises(RuntimeError, match="already"), file.transaction():
                pass
    assert names_in(path) == ["after", "before"]


def test_a_transaction_takes_in_other_opens_of_its_file(path):
    with h5slab.File(path, "w") as file:
        with pytest.raises(ZeroDivisionError), file.transaction():  # noqa: PT012
            file["half"] = 1
            with h5slab.File(path, "a") as again:
                again["other"] = 2
                again.flush()
            h5slab.File(path, "a")["dropped"] = 3
            file["rest"] = 1 / 0
        assert (list(file), bool(again)) == ([], False)
    assert names_in(path) == []


def test_closing_within_a_transaction_waits_for_its_end(path):
    file = h5slab.File(path, "w")
    with pytest.raises(KeyError), file.transaction(), file:  # noqa: PT012
        file["half"] = 1
        raise KeyError
    assert (bool(file), names_in(path)) == (False, [])
    file = h5slab.File(path, "a")
    with file.transaction(), file:
        file["whole"] = 1
    assert (bool(file), names_in(path)) == (False, ["whole"])


@pytest.mark.parametrize("fails", [False, True])
def test_a_pools_writes_are_part_of_the_transaction(path, fails):
    with h5slab.File(path, "w") as file, concurrent.futures.ThreadPoolExecutor(2) as pool:
        rows = file.create_dataset("rows", 4, "i4")
        try:
            with file.transaction():
                list(pool.map(rows.__setitem__, range(4), [1, 2, 3, 4]))
                _ = 1 / (not fails)
        except ZeroDivisionError:
            pass
    with h5py.File(path) as file:
        assert file["rows"][:].tolist() == ([0] * 4 if fails else [1, 2, 3, 4])


def test_another_threads_file_keeps_what_it_saved(path):
    def save():
        with h5slab.File(path, "a") as own:
            own["saved"] = 1

    with h5slab.File(path, "w") as file, concurrent.futures.ThreadPoolExecutor(1) as pool:
        with pytest.raises(TimeoutError), file.transaction():  # noqa: PT012
            file["dropped"] = 1
            saving = pool.submit(save)
            saving.result(0.1)
        saving.result()
    assert names_in(path) == ["saved"]


@pytest.mark.parametrize("ending", ["flush", "close"])
def test_a_thread_that_shares_the_file_is_told_of_the_roll_back(path, ending):
    written = threading.Event()

    def save():
        file["lost"] = 1
        written.set()
        getattr(file, ending)()

    with h5slab.File(path, "w") as file, concurrent.futures.ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyError), file.transaction():  # noqa: PT012
            saving = pool.submit(save)
            written.wait()
            raise KeyError
        with pytest.raises(h5slab.StaleError, match="rolled back"):
            saving.result()
    assert names_in(path) == []


def test_the_transactions_of_threads_take_turns(path):
    def transfer(_):
        with file.transaction():
            file["from"][()] -= 1
            file["to"][()] += 1

    with h5slab.File(path, "w") as file, concurrent.futures.ThreadPoolExecutor(4) as pool:
        file["from"], file["to"] = 12, 0
        list(pool.map(transfer, range(12)))
        assert (file["from"][()], file["to"][()]) == (0, 12)


def test_no_name_is_reserved(path):
    with h5py.File(path, "w") as file:
        file[".h5slab-unlinked/x"] = 1
        file.create_group("g").attrs[".h5slab-unlinked"] = 2
    with h5slab.File(path, "r+") as file:
        file["h"] = file.pop("g")
        assert list(file) == [".h5slab-unlinked", "h"]
    with h5py.File(path) as file:
        assert (file[".h5slab-unlinked/x"][()], file["h"].attrs[".h5slab-unlinked"]) == (1, 2)


def test_an_attribute_too_new_for_libhdf5_costs_no_other_change(path):
    with h5py.File(path, "w", libver="latest") as file:
        file.attrs["calibrated"] = True
    with h5slab.File(path, "a") as file:
        file["results"] = [1, 2, 3]
        file["results"].attrs["units"] = "K"
        try:
            file.attrs["done"] = 1
        except OSError:
            attributes = ["calibrated"]
        else:
            attributes = ["calibrated", "done"]
    with h5py.File(path) as file:
        assert (list(file.attrs), file["results"].attrs["units"]) == (attributes, "K")


def damage(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 12)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("numbers", lambda it: it.__setitem__(np.s_[::2], 7)),
        ("numbers", lambda it: it.resize((95,))),
        ("words", lambda it: it.__setitem__(np.s_[::2], "new")),
        ("words", lambda it: it.__setitem__(95, "new")),
    ],
)
def test_a_change_that_meets_a_damaged_chunk_is_undone(path, name, change):
    values = np.arange(100) if name == "numbers" else np.array([b"old"] * 100, object)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset(name, data=values, chunks=10, compression="gzip")
        last = dataset.id.get_chunk_info_by_coord((90,)).byte_offset
    damage(path, last)
    with h5slab.File(path, "r+") as file:
        file["earlier"] = 1
        file[name][0] = values[0] = values[0] * 2 + values[1]
        file.attrs["earlier"] = 2
        with pytest.raises(OSError):  # noqa: PT011
            change(file[name])
        file["later"] = 3
    with h5py.File(path, "r+") as file:
        assert (file["earlier"][()], file.attrs["earlier"], file["later"][()]) == (1, 2, 3)
        assert file[name].shape == (100,)
        np.testing.assert_array_equal(file[name][:90], values[:90])


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.__delitem__("x"),
        lambda file: file["x"].resize((3,)),
        lambda file: file["x"].__setitem__(np.s_[:], 1),
    ],
)
def test_a_change_that_meets_a_damaged_index_is_undone(path, change):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=np.arange(500), chunks=2)
    damage(path, path.read_bytes().rindex(b"TREE"))
    with h5slab.File(path, "r+") as file:
        file["earlier"] = 1
        with pytest.raises((OSError, KeyError)):
            change(file)
        for i in range(20):
            file[f"later{i}"] = np.full(20, -1)
    with h5py.File(path, "r+") as file:
        assert (len(file), file["x"].shape) == (22, (500,))
        np.testing.assert_array_equal(file["x"][:100], np.arange(100))


def test_a_write_in_parts_is_undone_whole(path, monkeypatch):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", data=np.arange(100), chunks=10, compression="gzip")
        last = dataset.id.get_chunk_info_by_coord((90,)).byte_offset
    damage(path, last)
    monkeypatch.setattr("h5slab._io.writing._PART_NBYTES", 80)
    with h5slab.File(path, "r+") as file:
        file["x"][5] = -5
        with pytest.raises(OSError, match="chunk"):
            file["x"][:95] = 7
        file["x"][60:90] = 1
    with h5py.File(path) as file:
        assert file["x"][:90].tolist() == [*range(5), -5, *range(6, 60), *[1] * 30]


def test_a_dataset_that_cannot_be_filled_leaves_no_group_behind(path):
    with h5slab.File(path, "w") as file:
        file.create_group("old")
        with pytest.raises((ValueError, OSError), match="NUL"):
            file["/old/new/newer/x"] = ["a\0b"]
        assert list(file["old"]) == []


@contextlib.contextmanager
def full_disk(path):
    """No file can grow past the size that this one has."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.create_dataset("g/new", data=np.ones(100_000)),
        lambda file: file.copy("earlier", "g/new"),
    ],
)
def test_what_a_full_disk_stops_halfway_is_taken_away(path, change):
    with h5slab.File(path, "w") as file:
        file["earlier"] = np.arange(100_000)
        for _ in range(12):  # Some of the structures must land past the limit too.
            with full_disk(path), pytest.raises(OSError, match="too large") as raised:
                change(file)
            assert raised.value.errno == errno.EFBIG
            assert "g" not in file
            file.create_group(f"more{len(file)}")
    with h5py.File(path) as file:
        assert len(file) == 13
        np.testing.assert_array_equal(file["earlier"], np.arange(100_000))


def test_a_commit_on_a_full_disk_can_be_tried_again(tmp_path, run_python):
    script = """
        import ctypes, os, sys, h5py, h5slab
        libc, folder = ctypes.CDLL(None), sys.argv[1]
        CLONE_NEWNS, MS_REC, MS_PRIVATE = 0x20000, 0x4000, 0x40000
        if libc.unshare(CLONE_NEWNS) or libc.mount(b"none", b"/", None, MS_REC | MS_PRIVATE, None):
            print("skip")
            sys.exit()
        assert libc.mount(b"none", folder.encode(), b"tmpfs", 0, b"size=1m") == 0
        os.chdir(folder)
        for free in range(0, 120_000, 8192):
            with h5slab.File(f"{free}.h5", "w") as file, open("filler", "wb") as filler:
                file["x"] = range(5000)
                os.posix_fallocate(filler.fileno(), 0, os.statvfs(".").f_bavail * 4096 - free)
                try:
                    file.flush()
                except OSError:
                    assert list(h5py.File(f"{free}.h5", locking=False)) == []
                    print("refused")
                filler.truncate(0)
            assert h5py.File(f"{free}.h5")["x"][:].tolist() == list(range(5000))
            os.unlink(f"{free}.h5")
    """
    said = run_python(script, tmp_path)
    if "skip" in said:
        pytest.skip("nothing can be mounted here")
    assert 0 < said.count("refused") < 15


def test_threads_can_each_open_a_file_of_their_own(path):
    def save(number):
        with h5slab.File(path, "a") as file:
            file[str(number)] = number

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(60)))
    assert len(names_in(path)) == 60


def test_a_chunk_that_its_index_cannot_hold_is_refused_at_once(path):
    with h5slab.File(path, "w", libver="v110") as file:
        dataset = file.create_dataset("x", data=[1, 2], chunks=(2,), maxshape=(None,))
        dataset.resize((2**40,))
        with contextlib.suppress(OSError):
            dataset[-1] = 5
        last = dataset[:2].tolist()
    with h5py.File(path) as file:
        assert file["x"][:2].tolist() == last == [1, 2]

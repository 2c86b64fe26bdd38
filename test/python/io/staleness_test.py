"""Dask arrays, pickles, tokens and the min/max index give the right values, or a StaleError."""

import contextlib
import copy
import fcntl
import mmap
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import dask.array
import h5py
import numpy as np
import pytest
import xarray as xr
from comparing import assert_same
from dask.base import tokenize

import h5slab
from h5slab._files.file_state import file_state

LENGTH = 5000  # The last element lies far past the bytes that have a checksum.
OLD = np.arange(LENGTH)
NEW = np.append(OLD[:-1], -1)


def write(path, values):
    with h5py.File(path, "w") as file:
        file.create_dataset("g/x", values.shape, values.dtype)
        file["g/x"][:] = values
    with h5py.File(path) as file:
        assert file["g/x"].id.get_offset() + values.nbytes == os.path.getsize(path)


def overwrite_last(path):
    with open(path, "r+b") as file:
        file.seek(-8, os.SEEK_END)
        file.write(NEW[-1].tobytes())


def keeping_times(change):
    def changed(path):
        status = os.stat(path)
        change(path)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    return changed


def replace(path):
    shutil.copy(path, f"{path}.new")
    overwrite_last(f"{path}.new")
    os.replace(f"{path}.new", path)


CHANGES = {
    "replaced": replace,
    "replaced_with_old_times": keeping_times(replace),
    "rewritten": overwrite_last,
    "rewritten_with_old_times": keeping_times(overwrite_last),
    "emptied": lambda path: os.truncate(path, 0),
    "removed": os.remove,
}
HARMLESS = {
    "nothing": lambda path: None,
    "chmod": lambda path: os.chmod(path, 0o400),
    "link": lambda path: os.link(path, f"{path}.link"),
}


def make_layout(folder, layout):
    """Returns the file to open, and the one that holds the values of its /g/x."""
    top, data = folder / "top.h5", folder / "data"
    if layout == "plain":
        write(top, OLD)
        return top, top
    OLD.tofile(data) if layout == "raw" else write(data, OLD)
    with h5py.File(top, "w") as file:
        if layout == "raw":
            file.create_dataset("g/x", OLD.shape, OLD.dtype, external=[("data", 0, OLD.nbytes)])
        elif layout == "linked":
            file["g/x"] = h5py.ExternalLink("data", "g/x")
        elif layout == "virtual":
            add_virtual(file, "g/x", "data", "g/x")
        else:
            add_virtual(file, "inner", "data", "g/x")
            add_virtual(file, "g/x", ".", "inner")
    return top, data


def add_virtual(file, name, source_file, source):
    layout = h5py.VirtualLayout(OLD.shape, OLD.dtype)
    layout[:] = h5py.VirtualSource(source_file, source, OLD.shape)
    file.create_virtual_dataset(name, layout)


def keepsakes_of(path):
    """Ways to read /g/x later, of which none holds the file open."""
    with h5slab.File(path) as file:
        x = file["g/x"]
        array = x.to_dask(LENGTH // 2)
        pickles = [pickle.dumps(it) for it in (file, file["g"], x, x.astype("i8"), array)]
    with xr.open_dataset(path, engine="h5slab", group="g", chunks={}) as dataset:
        pickles.append(pickle.dumps(dataset))
    return [
        lambda: pickle.loads(pickles[0])["g/x"][:],
        lambda: pickle.loads(pickles[1])["x"][:],
        lambda: pickle.loads(pickles[2])[:],
        lambda: pickle.loads(pickles[3])[:],
        lambda: pickle.loads(pickles[4]).compute(scheduler="sync"),
        lambda: pickle.loads(pickles[5]).x.compute(scheduler="sync").values,
        lambda: dataset.x.compute(scheduler="sync").values,
    ]


LAYOUTS = ["plain", "linked", "virtual", "nested", "raw"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("change", CHANGES)
def test_what_was_kept_refuses_other_values(tmp_path, layout, change):
    top, data = make_layout(tmp_path, layout)
    reads = keepsakes_of(top)
    CHANGES[change](data)
    for number, read in enumerate(reads):
        # A link that leads nowhere is the same error in a group's copy as in the group.
        is_broken = layout == "linked" and change in ("emptied", "removed") and number < 2
        with pytest.raises((KeyError, OSError) if is_broken else h5slab.StaleError):
            read()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("change", HARMLESS)
def test_a_new_mode_or_link_is_no_change(tmp_path, layout, change):
    top, data = make_layout(tmp_path, layout)
    reads = keepsakes_of(top)
    HARMLESS[change](data)
    # A group's pickle knows the other files by their time of status change alone.
    for read in reads if top == data or change == "nothing" else reads[2:]:
        assert_same(read(), OLD)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_task_looks_again(tmp_path, layout):
    top, data = make_layout(tmp_path, layout)
    array = h5slab.File(top)["g/x"].to_dask()
    assert_same(array.compute(scheduler="sync"), OLD)
    overwrite_last(data)
    with pytest.raises(h5slab.StaleError, match=data.name):
        array.compute(scheduler="sync")


@pytest.mark.parametrize("layout", ["virtual", "nested"])
@pytest.mark.parametrize("change", [replace, os.remove])
def test_a_dataset_that_holds_an_old_source_gives_no_copy(tmp_path, layout, change):
    top, data = make_layout(tmp_path, layout)
    x = h5slab.File(top)["g/x"]
    assert_same(x[:], OLD)
    change(data)
    for keep in (pickle.dumps, copy.deepcopy, h5slab.View.to_dask):
        with pytest.raises(h5slab.StaleError, match="since it was read"):
            keep(x)


def test_a_source_that_was_missing_must_stay_so(tmp_path):
    top, data = make_layout(tmp_path, "virtual")
    data.rename(tmp_path / "aside")
    array = h5slab.File(top, missing_sources="fill")["g/x"].to_dask()
    assert not array.compute(scheduler="sync").any()
    (tmp_path / "aside").rename(data)
    with pytest.raises(h5slab.StaleError):
        array.compute(scheduler="sync")


@pytest.mark.parametrize("layout", ["plain", "linked"])
@pytest.mark.parametrize("change", [replace, os.remove, lambda it: os.rename(it, f"{it}.moved")])
def test_an_open_file_keeps_its_values_without_its_name(tmp_path, layout, change):
    top, data = make_layout(tmp_path, layout)
    with h5slab.File(top) as file:
        x = file["g/x"]
        before = x.to_dask()
        change(data)
        assert_same(x.file["g/x"][:], OLD)
        copies = [copy.deepcopy(x), before, x.to_dask(), pickle.loads(pickle.dumps(before))]
        if layout == "plain":
            copies.append(pickle.loads(pickle.dumps(x)))
        for each in copies:
            assert_same(np.asarray(each), OLD)


def test_another_process_finds_a_renamed_file(path):
    write(path, OLD)
    array = h5slab.File(path)["g/x"].to_dask()
    os.rename(path, f"{path}.moved")
    write(path, NEW)
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer)[-1].compute())"
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(array))
    assert int(printed) == OLD[-1]


def test_a_file_that_changed_while_open_gives_no_copy(path):
    write(path, OLD)
    x = h5slab.File(path)["g/x"]
    token = tokenize(x)
    overwrite_last(path)
    assert tokenize(x) != token
    for keep in (pickle.dumps, copy.deepcopy, h5slab.View.to_dask):
        with pytest.raises(h5slab.StaleError, match="since it was opened"):
            keep(x)


def test_another_machine_numbers_files_in_its_own_way(path):
    write(path, OLD)
    with h5slab.File(path) as file:
        here = file_state(file._object)

    def seen(host, **stamp):
        return here._replace(host=host, stamp=here.stamp._replace(**stamp))

    assert here.is_as(seen("other", device=1))
    assert here.is_as(seen("other", device=1, inode=1))
    assert not here.is_as(seen("other", inode=1, changed_at=1))
    assert not here.is_as(seen(here.host, inode=1))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_names_follow_the_open_file_and_its_sources(tmp_path, layout):
    top, data = make_layout(tmp_path, layout)

    def names(x):
        with xr.open_dataset(top, engine="h5slab", group="g", chunks={}) as dataset:
            assert type(dataset.x.variable) is xr.Variable
            return {tokenize(x), x.to_dask().name, dataset.x.data.name}

    old = h5slab.File(top)["g/x"]
    before = names(old)
    keeping_times(replace)(data)
    new = h5slab.File(top)["g/x"]
    assert not before & names(new)
    if layout in ("plain", "linked"):
        assert tokenize(old) != tokenize(new)
        assert (old.to_dask() - new.to_dask())[-1].compute() == OLD[-1] - NEW[-1]


def test_an_array_of_a_writable_file_refuses_just_what_was_written(path, rng):
    with h5slab.File(path, "w") as file:
        values = np.arange(120).reshape(10, 12)
        x = file.create_dataset("x", data=values, maxshape=(None, 12))
        other = file.create_dataset("other", values.shape, values.dtype)
        for _ in range(10):
            array, is_written = x.to_dask((3, 5)), np.zeros(values.shape, bool)
            dask.array.store(array + 1, other, scheduler="sync")
            x.resize(len(x) + 1, 0)
            x[-1] = 7
            x.resize(10, 0)
            file.flush()
            key = tuple(slice(*sorted(rng.integers(0, it + 1, 2))) for it in values.shape)
            rng.choice([h5slab.Dataset.__setitem__, set_outer])(file["x"], key, -1)
            is_written[key] = True
            written = dask.array.from_array(is_written, array.chunks)
            expected = dask.array.from_array(values, array.chunks)
            for block in np.ndindex(array.numblocks):
                if written.blocks[block].compute(scheduler="sync").any():
                    with pytest.raises(h5slab.StaleError, match="were written"):
                        array.blocks[block].compute(scheduler="sync")
                else:
                    found, wanted = dask.compute(array.blocks[block], expected.blocks[block])
                    assert_same(found, wanted)
            values = x[:]
        dask.array.store(x.to_dask((3, 5)) * 2, x)
        assert_same(x[:], values * 2)


def set_outer(dataset, key, value):
    dataset.oindex[key] = value


def test_shrinking_rolling_back_and_writing_a_source_count_as_writes(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=OLD, maxshape=(None,))
        add_virtual(file, "virtual", ".", "x")
    with h5slab.File(path, "r+") as file, h5slab.File(path) as reader:
        x = file["x"]
        arrays = [file["virtual"].to_dask(), reader["x"].to_dask()]
        file["other"] = 1
        for array in arrays:
            assert_same(array.compute(), OLD)
        x[0] = 5
        arrays.append(x.to_dask())
        x.resize((LENGTH - 1,))
        x.resize((LENGTH,))
        with contextlib.suppress(ZeroDivisionError), file.transaction():
            x[1] = 6
            arrays.append(x.to_dask())
            raise ZeroDivisionError
        for array in arrays:
            with pytest.raises(h5slab.StaleError):
                array.compute()


def start_live(path, values):
    file = h5py.File(path, "w", libver="latest", locking=False)
    file.create_dataset("g/x", data=values, maxshape=(None,), chunks=(64,))
    file.swmr_mode = True
    return file


def test_a_live_file_may_grow_but_not_begin_again(path):
    with start_live(path, OLD) as writer:
        reads = keepsakes_of(path)
        writer["g/x"].resize((2 * LENGTH,))
        writer["g/x"][LENGTH:] = 1
        writer.flush()
        for read in reads:
            assert_same(read()[:LENGTH], OLD)
    assert_same(reads[4](), OLD)
    with start_live(path, np.arange(3 * LENGTH) + 1):
        for read in reads:
            with pytest.raises(h5slab.StaleError):
                read()


def mapped_values(path):
    """A mapping whose page with the last element is dirty."""
    write(path, OLD)
    with open(path, "r+b") as file:
        mapping = mmap.mmap(file.fileno(), 0)
    values = np.frombuffer(mapping, OLD.dtype, offset=len(mapping) - OLD.nbytes)
    values[-1] = values[-1]
    return values


@pytest.fixture(params=["disk", "tmpfs"])
def folder(request, tmp_path):
    if request.param == "disk":
        yield tmp_path
    elif not os.access("/dev/shm", os.W_OK):
        pytest.skip("there is no tmpfs")
    else:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
            yield Path(name)


@pytest.mark.filterwarnings("ignore:.*no index")
@pytest.mark.parametrize("in_side_file", [False, True])
def test_the_index_sees_writes_to_a_dirty_mapping(folder, in_side_file):
    path = folder / "a.h5"
    values = mapped_values(path)
    x = h5slab.File(path)["g/x"]
    options = {"index": True} if in_side_file else {}
    for value in (OLD[-1], -1, -2, -3):
        values[-1] = value
        if in_side_file:
            x = h5slab.File(path)["g/x"]
        assert x.count_where(f"x == {value}", **options) == 1


def test_tokens_see_writes_to_a_dirty_mapping(folder):
    values = mapped_values(folder / "a.h5")
    tokens = set()
    for value in range(4):
        values[-1] = value
        tokens.add(tokenize(h5slab.File(folder / "a.h5")["g/x"]))
    assert len(tokens) == 4


def test_an_array_sees_writes_to_a_dirty_mapping(path):
    if subprocess.check_output(["stat", "-fc%T", path.parent], text=True).strip() == "tmpfs":
        pytest.skip("tmpfs keeps no trace of them")
    values = mapped_values(path)
    array = h5slab.File(path)["g/x"].to_dask()
    values[-1] = -1
    with pytest.raises(h5slab.StaleError):
        array.compute()


def test_a_locked_file_is_not_called_stale(path):
    write(path, OLD)
    reads = keepsakes_of(path)
    with open(path, "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for read in reads:
            with pytest.raises(BlockingIOError):
                read()

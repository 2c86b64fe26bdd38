"""Files in memory, and what they have in common with those in file objects."""

import copy
import io
import mmap
import os
import pickle
import sys
import tracemalloc

import h5py
import numpy as np
import pytest
from same_contents import assert_same_contents, contents_of, corpus_files

import h5slab


class OnlyReads:
    """The least that a file object has. It gives at most 5000 bytes at a time."""

    def __init__(self, image):
        inner = io.BytesIO(image)
        self.seek, self.tell = inner.seek, inner.tell
        self.read = lambda nbytes: inner.read(min(nbytes, 5000))


OPENERS = {
    "memory": lambda image, **options: h5slab.File.in_memory(image, mode="r", **options),
    "BytesIO": lambda image, **options: h5slab.File(io.BytesIO(image), **options),
    "other object": lambda image, **options: h5slab.File(OnlyReads(image), **options),
}


@pytest.fixture(params=OPENERS)
def open_image(request):
    return OPENERS[request.param]


def image_with(values, **storage):
    with h5py.File.in_memory() as file:
        file.create_dataset("x", data=values, **storage)
        file.flush()
        return file.id.get_file_image()


def test_the_corpus_reads_as_it_does_from_disk(corpus):
    paths, read_count = corpus_files(corpus), 0
    for path in paths:
        with h5slab.File(path, other_files="none") as on_disk:
            expected = contents_of(on_disk)
        for name in ("memory", "other object"):
            with OPENERS[name](path.read_bytes()) as file:
                read_count += assert_same_contents(file, expected)["elements"]
    assert read_count > 2 * len(paths) > 0


def test_the_comparison_sees_one_changed_element():
    one, other = (h5slab.File.in_memory(image_with([1.0, last])) for last in (2.0, 3.0))
    with pytest.raises(AssertionError, match="elements"):
        assert_same_contents(one, other)


def test_every_way_to_read_works(open_image, rng):
    values = rng.integers(0, 1000, (4000, 100))
    x = open_image(image_with(values, chunks=(100, 100), compression="gzip"), threads=4)["x"]
    assert np.array_equal(x[1::10, ::-3], values[1::10, ::-3])
    assert np.array_equal(np.concatenate(list(x.batches(max_bytes=500_000))), values)
    assert len(x.where("x > 990").indices) == (values > 990).sum()
    assert x.explain().chunks_touched == 40


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_bytes_are_borrowed_until_the_file_is_closed(mode):
    image = image_with(np.zeros(1 << 20))
    references = sys.getrefcount(image)
    tracemalloc.start()
    file = h5slab.File.in_memory(image, mode=mode)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(image) / 10
    assert sys.getrefcount(image) == references + 1
    file.close()
    assert sys.getrefcount(image) == references


def test_a_buffer_that_can_change_is_copied_only_for_writing():
    buffer = bytearray(image_with(np.frombuffer(b"old", "u1")))
    borrowed, copied = (h5slab.File.in_memory(buffer, mode=mode)["x"] for mode in ("r", "r+"))
    at = buffer.index(b"old")
    buffer[at : at + 3] = b"new"
    assert (borrowed[...].tobytes(), copied[...].tobytes()) == (b"new", b"old")
    with pytest.raises(BufferError):
        buffer.clear()


def test_any_buffer_serves(path):
    path.write_bytes(image_with([1, 2]))
    with path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        for buffer in (mapped, np.fromfile(path, "u1"), memoryview(path.read_bytes())):
            with h5slab.File.in_memory(buffer, mode="r") as file:
                assert list(file["x"]) == [1, 2]


@pytest.mark.parametrize(
    ("image", "options", "kind", "cause"),
    [
        ("run.h5", {}, TypeError, "a file's bytes, found str"),
        (np.zeros(10, "u1")[::2], {}, ValueError, "strided"),
        (b"run.h5", {}, OSError, "HDF5"),
        (None, {"mode": "r"}, OSError, "HDF5"),
        (None, {"mode": "w"}, ValueError, "mode"),
        (None, {"driver": "core"}, TypeError, "driver"),
        (image_with(np.arange(1000))[:-1], {"mode": "r"}, OSError, "truncated"),
    ],
    ids=range(7),
)
def test_a_bad_image_is_named(image, options, kind, cause):
    with pytest.raises(kind, match=cause):
        h5slab.File.in_memory(image, **options)


def test_h5py_reads_the_image_of_a_new_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with h5slab.File.in_memory(userblock_size=512, block_size=1 << 20) as file:
        assert file.mode == "r+"
        file.create_dataset("x", data=np.arange(100), maxshape=(None,), compression="gzip")
        file["x"].resize((101,))
        file.attrs["text"] = "abc"
        image = file.id.get_file_image()
    with h5py.File(io.BytesIO(image)) as theirs:
        assert list(theirs["x"]) == [*range(100), 0]
        assert (theirs.attrs["text"], theirs.userblock_size) == ("abc", 512)
    assert os.listdir() == []
    with pytest.raises(h5slab.StaleError):
        file.id.get_file_image()


def test_the_image_of_a_file_on_disk_is_its_bytes(path):
    path.write_bytes(image_with([1, 2]))
    assert h5slab.File(path).id.get_file_image() == path.read_bytes()


@pytest.mark.parametrize("storage", [{}, {"chunks": (7000,), "compression": "gzip"}])
@pytest.mark.parametrize("place", ["memory", "object"])
def test_random_edits_equal_numpys(rng, storage, place):
    committed = rng.integers(0, 1 << 40, 100_000)
    image = image_with(committed, **storage)
    original, stream = bytes(bytearray(image)), io.BytesIO(image)
    file = h5slab.File.in_memory(image) if place == "memory" else h5slab.File(stream, "r+")
    for step in range(12):
        part = slice(*sorted(rng.integers(0, len(committed), 2)), rng.integers(1, 4))
        values = committed.copy()
        values[part] = rng.integers(0, 1 << 40, len(values[part]))
        is_kept = step % 3 != 1
        try:
            with file.transaction():
                file["x"][part] = values[part]
                file[f"new {step}"] = values[part]
                assert np.array_equal(file["x"], values)
                if not is_kept:
                    raise LookupError
            committed = values
        except LookupError:
            assert not is_kept
        now = file.id.get_file_image() if place == "memory" else stream.getvalue()
        with h5py.File.in_memory(now) as theirs:
            assert np.array_equal(theirs["x"], committed)
            assert (f"new {step}" in theirs) == is_kept
    assert image == original


def test_objects_are_copied_between_memory_and_disk(path, open_image):
    with h5slab.File(path, "w") as on_disk, h5slab.File.in_memory() as new:
        on_disk.copy(open_image(image_with([1, 2], compression="gzip"))["x"], "x")
        new.copy(on_disk["x"], "y")
        assert list(h5py.File.in_memory(new.id.get_file_image())["y"]) == [1, 2]


def test_a_virtual_dataset_draws_on_its_own_file():
    with h5slab.File.in_memory() as file:
        file["x"] = [1, 2, 3]
        with file.build_virtual_dataset("v", (2,), "i8") as layout:
            layout[:] = h5slab.VirtualSource(file["x"])[1:]
        again = h5slab.File.in_memory(file.id.get_file_image(), mode="r")
    assert list(again["v"].to_dask().compute()) == [2, 3]


@pytest.mark.parametrize("is_absolute", [False, True])
def test_no_local_file_is_reached_by_default(open_image, tmp_path, monkeypatch, is_absolute):
    monkeypatch.chdir(tmp_path)
    folder = f"{tmp_path}/" if is_absolute else ""
    (tmp_path / "other.h5").write_bytes(image_with([1, 2]))
    np.array([1, 2]).tofile("raw.bin")
    with h5py.File("file.h5", "w") as file:
        file["link"] = h5py.ExternalLink(folder + "other.h5", "x")
        file.create_dataset("raw", (2,), "i8", external=[(folder + "raw.bin", 0, 16)])
        with file.build_virtual_dataset("virtual", (2,), "i8") as layout:
            layout[:] = h5py.VirtualSource(folder + "other.h5", "x", (2,))
    image = (tmp_path / "file.h5").read_bytes()
    for name in ("link", "raw", "virtual"):
        for file in (open_image(image, missing_sources="fill"), h5slab.File.in_memory(image)):
            with pytest.raises(PermissionError, match="other_files"):
                file[name][...]
        assert list(open_image(image, other_files="any")[name][...]) == [1, 2]
    linked = open_image(image, other_files="any")["link"]
    assert list(pickle.loads(pickle.dumps(linked))) == [1, 2]


def test_nothing_is_pickled_or_joined_by_its_label(open_image):
    file = open_image(image_with([1, 2]))
    for thing in (file, file["x"], file["x"].astype("f4"), file["x"].to_dask()):
        with pytest.raises(TypeError, match="in memory or in a file object"):
            pickle.dumps(thing)
    with pytest.raises(ValueError, match="has no path"):
        h5slab.concatenate([file["x"], file["x"]])


def test_copies_and_dask_arrays_outlive_the_file(open_image):
    with open_image(image_with([1, 2])) as one, open_image(image_with([30, 40])) as other:
        copied = copy.deepcopy(one["x"])
        total = one["x"].to_dask() + other["x"].to_dask()
    assert list(copied) == [1, 2]
    assert list(total.compute()) == [31, 42]


def test_a_dask_array_of_a_writable_file_notices_a_write():
    x = h5slab.File.in_memory(image_with([1, 2]))["x"]
    array = x.to_dask()
    assert list(array.compute()) == [1, 2]
    x[0] = 5
    with pytest.raises(h5slab.StaleError):
        array.compute()

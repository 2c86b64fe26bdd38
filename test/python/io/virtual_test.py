"""Every way of reading works on a virtual dataset, and gives h5py's values."""

import subprocess
import sys

import h5py
import numpy as np
import pytest
from comparing import assert_same

import h5slab

RECORD = np.dtype([("n", "i4"), ("word", h5py.string_dtype())])


def write_interleaved(folder, values, dtype):
    """Three files take turns, and the last three rows have no source."""
    layout = h5py.VirtualLayout((len(values) + 3,), dtype)
    for i in range(3):
        with h5py.File(folder / f"{i}.h5", "w") as file:
            source = file.create_dataset("x", (len(values[i::3]),), dtype, chunks=(16,))
            source[:] = values[i::3]
            layout[i : len(values) : 3] = h5py.VirtualSource(source)
    with h5py.File(folder / "virtual.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    return folder / "virtual.h5"


def variable_values(kind, rng):
    words = [f"{i}" * rng.integers(9) for i in range(300)]
    if kind == "strings":
        return np.array(words, object), h5py.string_dtype()
    if kind == "records":
        return np.array(list(enumerate(words)), RECORD), RECORD
    lists = np.array([np.arange(rng.integers(9), dtype="i2") for _ in words], object)
    return lists, h5py.vlen_dtype("i2")


@pytest.mark.parametrize("kind", ["strings", "records", "lists"])
def test_variable_length_values_come_from_each_sources_heap(tmp_path, rng, kind):
    path = write_interleaved(tmp_path, *variable_values(kind, rng))
    with h5py.File(path) as theirs, h5slab.File(path) as ours:
        whole = theirs["x"][:]
        for key in (np.s_[:], np.s_[290:], np.s_[5::7], np.s_[::-2], [9, 301, 9, 0], np.s_[:0]):
            assert_same(ours["x"][key], whole[key])
        batches = list(ours["x"].batches(max_bytes=500))
        assert len(batches) > 3
        assert_same(np.concatenate(batches), whole)


def test_queries(tmp_path, rng):
    values, dtype = variable_values("records", rng)
    path = write_interleaved(tmp_path, values, dtype)
    with h5py.File(path) as theirs, h5slab.File(path) as ours:
        whole = theirs["x"][:]
        hits = ours["x"].where("n > 250")
        assert_same(hits.values, whole[whole["n"] > 250])


def test_a_scan_of_many_tiles(tmp_path, rng):
    values = rng.integers(1000, size=(3, 1_000_003))
    layout = h5py.VirtualLayout(values.shape, values.dtype)
    with h5py.File(tmp_path / "virtual.h5", "w") as file:
        for i, row in enumerate(values):
            layout[i] = h5py.VirtualSource(file.create_dataset(f"{i}", data=row, chunks=(9999,)))
        file.create_virtual_dataset("x", layout)
    with h5slab.File(tmp_path / "virtual.h5") as file:
        assert_same(file["x"].where("x > 997").values, values[values > 997])


@pytest.mark.parametrize("shape", [(60, 50, 8), (3000, 8), (24000,), (6, 10, 400)])
def test_a_mapping_may_change_the_shape(path, shape):
    values = np.arange(24000).reshape(600, 5, 8)
    with h5py.File(path, "w") as file:
        source = file.create_dataset("s", data=values, chunks=(7, 5, 8), compression="gzip")
        layout = h5py.VirtualLayout(shape, values.dtype)
        layout[...] = h5py.VirtualSource(source)
        file.create_virtual_dataset("x", layout)
    with h5slab.File(path) as file:
        for key in (np.s_[...], np.s_[1::3], np.s_[..., ::-3], np.s_[..., [1, 2, 7]], np.s_[4]):
            assert_same(file["x"][key], values.reshape(shape)[key])


GROWING = """
import sys, h5py
with h5py.File(sys.argv[1], "w", libver="latest") as file:
    x = file.create_dataset("x", (0,), "i4", maxshape=(None,), chunks=(4,), compression="gzip")
    file.swmr_mode = True
    print(flush=True)
    for line in sys.stdin:
        x.resize((len(x) + 3,))
        x[-3:] = range(len(x) - 3, len(x))
        x.flush()
        print(flush=True)
"""


def test_a_live_source_grows(tmp_path):
    layout = h5py.VirtualLayout((1,), "i4", maxshape=(None,))
    source = h5py.VirtualSource("live.h5", "x", (1,), maxshape=(None,))
    layout[: h5py.h5s.UNLIMITED] = source[: h5py.h5s.UNLIMITED]
    with h5py.File(tmp_path / "virtual.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    with h5slab.File(tmp_path / "virtual.h5") as file:
        x = file["x"]
        assert x[:].size == 0
        command = [sys.executable, "-c", GROWING, tmp_path / "live.h5"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            for length in (3, 6, 9):
                writer.stdin.write(b"\n")
                writer.stdin.flush()
                writer.stdout.readline()
                x.refresh()
                assert x[:].tolist() == list(range(length))


def test_sources_in_a_file_that_is_being_written(path):
    with h5py.File(path, "w") as file:
        layout = h5py.VirtualLayout((8,), "i4")
        layout[2:6] = h5py.VirtualSource(file.create_dataset("s", (4,), "i4", compression="gzip"))
        file.create_virtual_dataset("x", layout, fillvalue=9)
    with h5slab.File(path, "r+") as file:
        x = file["x"]
        for value in (1, 2):
            file["s"][1:] = value
            assert x[:].tolist() == [9, 9, 0, value, value, value, 9, 9]


def test_an_unlimited_mapping_in_a_fixed_shape_leaves_the_fill_value(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("s", data=np.arange(10), maxshape=(None,))
        layout = h5py.VirtualLayout((100,), "i8")
        source = h5py.VirtualSource(".", "s", (10,), maxshape=(None,))
        layout[: h5py.h5s.UNLIMITED] = source[: h5py.h5s.UNLIMITED]
        file.create_virtual_dataset("x", layout, fillvalue=-1)
    with h5slab.File(path) as file:
        assert file["x"][:].tolist() == [*range(10), *[-1] * 90]


def test_numbers_that_all_lead_to_one_file_are_an_error(path):
    with h5py.File(path, "w") as file:
        file["s"] = np.arange(4)
        place = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
        place.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (4,), (4,))
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        pattern = f"{path.parent}/run%b/{path.name}".encode()
        creation.set_virtual(place, pattern, b"s", h5py.h5s.create_simple((4,)))
        h5py.h5d.create(file.id, b"x", h5py.h5t.NATIVE_INT64, place, creation)
    with h5slab.File(path) as file, pytest.raises(OSError, match="every number"):
        file["x"][:]


def test_mappings_that_cut_the_space_too_finely_are_refused(path):
    with h5py.File(path, "w", libver="latest") as file:
        layout = h5py.VirtualLayout((4_000_000, 4_000_000), "u1")
        for key in (np.s_[::1009], np.s_[::1013], np.s_[:, ::1009], np.s_[:, ::1013]):
            shape = np.broadcast_to(0, layout.shape)[key].shape
            layout[key] = h5py.VirtualSource(".", "s", shape)
        file.create_virtual_dataset("x", layout)
    with h5slab.File(path) as file, pytest.raises(OSError, match="irregular parts"):
        file["x"][0, 0]


def test_a_scan_needs_only_the_sources_of_its_selection(tmp_path):
    path = write_interleaved(tmp_path, np.arange(300), "i8")
    (tmp_path / "1.h5").unlink()
    with h5slab.File(path) as file:
        assert file["x"].where("x > 290", sel=np.s_[:300:3]).values.tolist() == [291, 294, 297]
        with pytest.raises(FileNotFoundError, match=r"1\.h5"):
            file["x"].where("x > 290")

"""The less common arguments of create_dataset and create_group, as h5py sees their results."""

import time

import h5py
import numpy as np
import pytest
from comparing import assert_same

import h5slab

STORAGES = [{}, {"chunks": (3,), "maxshape": (None,)}, {"chunks": (300,), "compression": "gzip"}]


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize(
    ("dtype", "fill"),
    [(h5py.string_dtype(), "nœud"), (h5py.string_dtype("ascii"), b"n/a"), ("T", "none")],
)
def test_strings_have_h5pys_fill_value(tmp_path, storage, dtype, fill):
    for library in (h5slab, h5py):
        with library.File(tmp_path / library.__name__, "w") as file:
            dataset = file.create_dataset("s", (700,), dtype, fillvalue=fill, **storage)
            file["unwritten"] = dataset[:2]
            dataset[4] = "once"
            dataset[4:6] = ["twice", "once"]
            dataset[100:690] = [str(i) for i in range(590)]
            if "maxshape" in storage:
                dataset.resize((5,))
                dataset.resize((9,))
            file.create_dataset_like("like", dataset, shape=(400,))
    # libhdf5 needs a writable file to read such a fill value from a chunk that was never written.
    with h5py.File(tmp_path / "h5py", "r+") as expected:
        for library, mode in [(h5slab, "r"), (h5py, "r+")]:
            with library.File(tmp_path / "h5slab", mode) as file:
                for name, dataset in expected.items():
                    assert_same(file[name][...], dataset[...])
                    assert file[name].fillvalue == dataset.fillvalue


def test_lists_and_records_can_have_a_fill_value_too(path):
    packed = np.dtype([("a", "u1"), ("b", "f8")])
    record = np.dtype([("n", "u1"), ("inner", packed), ("text", h5slab.string_dtype())])
    with h5slab.File(path, "w") as file:
        file.create_dataset("l", (3,), h5slab.vlen_dtype("i2"), fillvalue=[4, 5])[1] = [6]
        records = file.create_dataset("r", (2,), record, fillvalue=(1, (2, 0.5), "no"))
        records[0] = (3, (4, 1.5), "yes")
        file.copy("r", "copy")
        file.create_dataset_like("like", file.create_dataset_like(None, records, chunks=(1,)))
    for library in (h5slab, h5py):
        with library.File(path) as file:
            assert [it.tolist() for it in file["l"][...]] == [[4, 5], [6], [4, 5]]
            expected = [(3, (4, 1.5), b"yes"), (1, (2, 0.5), b"no")]
            assert file["r"][...].tolist() == file["copy"][...].tolist() == expected
    with h5slab.File(path) as file:
        assert file["copy"].fillvalue.tolist() == expected[1]
        assert file["like"][...].tolist() == [expected[1]] * 2


@pytest.mark.parametrize("chunks", [None, (4,)])
@pytest.mark.parametrize("fill_time", [None, "ifset", "alloc", "never"])
def test_the_fill_time_is_h5pys(path, fill_time, chunks):
    results = []
    for library in (h5slab, h5py):
        with library.File(path, "w") as file:
            settings = {"fillvalue": 7, "fill_time": fill_time, "chunks": chunks}
            file.create_dataset("x", (10,), "i2", **settings)[1] = 3
        with h5py.File(path) as file:
            results.append((file["x"].id.get_create_plist().get_fill_time(), file["x"][:].tolist()))
    assert results[0] == results[1]


@pytest.mark.parametrize("libver", ["earliest", "v108"])
def test_times_are_recorded_only_on_request(path, libver):
    with h5slab.File(path, "w", libver=libver, track_times=True, track_order=True) as file:
        for name, wanted in [("a", False), ("b", True), ("c", None)]:
            group = file.create_group(name, track_order=True, track_times=wanted)
            dataset = group.create_dataset("x", data=[1], chunks=(1,), track_times=wanted)
            group.create_dataset_like("same", dataset)
            group.create_dataset_like("other", dataset, dtype="f4")
    with h5py.File(path) as file:
        names = ["/"]
        file.visit(names.append)
        times = {name: h5py.h5g.get_objinfo(file[name].id).mtime for name in names}
    timed = {name for name, it in times.items() if abs(it - time.time()) < 600}
    assert timed == {"/", "b", "b/x", "b/same", "b/other"}
    assert not any(times[name] for name in times.keys() - timed)


def test_external_files_are_described_and_left_alone(tmp_path, path):
    raw = tmp_path / "raw.bin"
    raw.write_bytes(before := np.arange(20, dtype="<i2").tobytes())
    parts = [(str(raw), 30, 10), (str(raw), 4, 14)]
    with h5slab.File(path, "w") as file:
        file.create_dataset("parts", (3, 4), "<i2", external=iter(parts), fill_time="alloc")
        whole = file.create_dataset("whole", (20,), "<i2", external=raw, maxshape=(None,))
        with pytest.raises(Exception, match="external storage cannot be written"):
            whole[0] = 1
        del file[file.create_dataset("gone", (2,), "i1", external=raw).name]
        file["plain"] = 1
    with h5slab.File(path) as ours, h5py.File(path) as theirs:
        assert theirs["parts"][...].ravel().tolist() == [*range(15, 20), *range(2, 9)]
        assert theirs["parts"].external == parts
        for name, dataset in theirs.items():
            assert_same(ours[name][...], dataset[...])
            assert (ours[name].external, ours[name].maxshape) == (
                dataset.external,
                dataset.maxshape,
            )
    assert raw.read_bytes() == before


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"external": "raw", "data": [1, 2]}, ValueError, "never written"),
        ({"external": "raw", "compression": "gzip"}, ValueError, "contiguous"),
        ({"external": "raw", "efile_prefix": "/data"}, ValueError, "HDF5_EXTFILE_PREFIX"),
        ({"external": ""}, ValueError, "empty"),
        ({"external": ["raw"]}, TypeError, "tuple"),
        ({"external": [("raw", 0, 3)]}, ValueError, "external storage"),
        ({"external": [("raw", 1 << 63, 8)]}, ValueError, "offset"),
        ({"fill_time": "later"}, ValueError, "fill_time"),
        ({"fill_time": "never", "dtype": h5slab.string_dtype()}, ValueError, "fill"),
        ({"fillvalue": "a\0b", "dtype": h5slab.string_dtype()}, ValueError, "NUL"),
        ({"fillvalue": h5slab.Reference(), "dtype": h5slab.ref_dtype}, ValueError, "references"),
        ({"fillvalue": 1, "dtype": "i4,i4"}, ValueError, "fields"),
        ({"track_times": "no"}, TypeError, "track_times"),
        ({"compression": "lzf", "compression_opts": 3}, ValueError, "lzf"),
        ({"compression": 300, "allow_unknown_filter": True}, ValueError, "no plugin"),
    ],
)
def test_what_cannot_be_honoured_is_refused(settings, error, words):
    with h5slab.File.in_memory() as file:
        with pytest.raises(error, match=words):
            file.create_dataset("g/x", **{"shape": (2,), "dtype": "i4"} | settings)
        assert list(file) == []


def test_hints_are_taken_and_a_prefix_only_where_it_cannot_matter():
    hints = {"rdcc_nbytes": 1, "rdcc_nslots": 7, "rdcc_w0": 0.5, "virtual_prefix": "/data"}
    with h5slab.File.in_memory() as file:
        assert file.create_dataset("x", data=[1, 2], **hints)[...].tolist() == [1, 2]
        assert file.require_dataset("x", (2,), "i8", **hints) == file["x"]
        file.create_virtual_dataset("v", h5slab.VirtualLayout((2,), "i8"))
        with pytest.raises(ValueError, match="HDF5_VDS_PREFIX"):
            file.require_dataset("v", (2,), "i8", **hints)


@pytest.mark.parametrize("library", [h5slab, h5py])
def test_an_anonymous_object_stays_if_it_gets_a_link(path, library):
    with library.File(path, "w", track_order=True) as file:
        group = file.create_group(None, track_order=True)
        group["z"], group["a"] = 1, 2
        dataset = file.create_dataset(None, data=[1, 2, 3], compression="gzip")
        dataset.attrs["unit"] = "m"
        unused = file.create_dataset(None, data=[4])
        assert (group.name, dataset.name, list(file), unused[0]) == (None, None, [], 4)
        with pytest.raises(ValueError, match=r"link|anonymous"):
            _ = group.parent
        file["g"], file["d"] = group, dataset
        assert (group.name, dataset.name) == ("/g", "/d")
    with h5py.File(path) as file:
        assert (list(file), list(file["g"])) == (["g", "d"], ["z", "a"])
        assert (file["d"][...].tolist(), file["d"].attrs["unit"]) == ([1, 2, 3], "m")
        assert [h5py.h5o.get_info(it.id).rc for it in file.values()] == [1, 1]


def test_anonymous_objects_without_a_link_leave_no_space_behind(path):
    with h5slab.File(path, "w") as file:
        for _ in range(30):
            dataset = file.create_dataset(None, data=np.ones(100_000, "u1"))
        assert len(file.id.get_file_image()) < 500_000
        file.flush()
        with pytest.raises(h5slab.StaleError):
            dataset[0]
    assert path.stat().st_size < 500_000


def test_a_roll_back_takes_anonymous_objects_along(path):
    with h5slab.File(path, "w") as file:
        with pytest.raises(ZeroDivisionError), file.transaction():  # noqa: PT012
            file["g"] = group = file.create_group(None)
            _ = 1 / 0
        with pytest.raises(h5slab.StaleError):
            group["x"] = 1
        file["x"] = 1
    with h5py.File(path) as file:
        assert list(file) == ["x"]


def test_a_link_that_leaves_a_group_with_an_order_is_listed_by_name(path):
    with h5slab.File(path, "w") as file:
        file.create_group("ordered", track_order=True)["a"] = 1
        file["plain/z"] = file["plain/m"] = 1
        file.move("ordered/a", "plain/a")
        assert list(file["plain"]) == ["a", "m", "z"]

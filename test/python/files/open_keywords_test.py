"""File's arguments for the format, the file's space and the driver, as h5py sees their results."""

import contextlib
import io

import h5py
import numpy as np
import pytest

import h5slab


@pytest.mark.parametrize("persists", [False, True])
@pytest.mark.parametrize("strategy", ["fsm", "page", "aggregate", "none"])
def test_the_strategy_is_stored_as_by_h5py_and_survives_edits(path, rng, strategy, persists):
    settings = {"fs_persist": persists, "fs_threshold": 40}
    settings |= {"fs_page_size": 2048} if strategy == "page" else {}
    stored = []
    for library in (h5py, h5slab):
        expected = {}
        for mode, arguments in [("w", {"fs_strategy": strategy} | settings), ("a", {})]:
            with library.File(path, mode, **arguments) as file:
                for name in rng.choice(list("abcde"), 12).tolist():
                    file.pop(name, None)
                    expected[name] = rng.integers(99, size=rng.integers(1, 2000)).tolist()
                    file.create_dataset(name, data=expected[name], chunks=name < "c" or None)
        with h5py.File(path) as file:
            assert {name: it[...].tolist() for name, it in file.items()} == expected
            creation = file.id.get_create_plist()
            stored.append((creation.get_file_space_strategy(), creation.get_file_space_page_size()))
    assert stored[0] == stored[1]


def test_what_is_large_enough_is_aligned(path):
    with h5slab.File(path, "w", alignment_threshold=1000, alignment_interval=4096) as file:
        for i in range(4):
            file[f"large/{i}"], file[f"small/{i}"] = np.ones(1000 + i, "u1"), np.ones(999, "u1")
        file.create_dataset("chunked", data=np.ones(5005, "u1"), chunks=(1001,))
    with h5py.File(path) as file:
        assert [it.id.get_offset() % 4096 for it in file["large"].values()] == [0] * 4
        assert any(it.id.get_offset() % 4096 for it in file["small"].values())
        chunks = map(file["chunked"].id.get_chunk_info, range(5))
        assert [it.byte_offset % 4096 for it in chunks] == [0] * 5
        assert file["chunked"][...].sum() == 5005


@pytest.mark.parametrize(
    ("libver", "bounds", "superblock"),
    [
        (None, ("v108", "v110"), 2),
        ("earliest", ("earliest", "v110"), 0),
        ("v110", ("v110", "v110"), 3),
        (("earliest", "v108"), ("earliest", "v108"), 0),
    ],
)
def test_libver_tells_the_bounds_in_force(path, libver, bounds, superblock):
    with h5slab.File(path, "w", libver=libver) as file:
        assert file.libver == bounds
    assert path.read_bytes()[8] == superblock
    with h5slab.File(path) as ours, h5py.File(path) as theirs:
        assert ours.libver == ("earliest", "v200")
        assert ours.meta_block_size == theirs.meta_block_size


@pytest.mark.parametrize("library", [h5slab, h5py])
def test_the_newest_format_is_a_limit(path, library):
    layout = library.VirtualLayout((2,), "i4")
    layout[:] = library.VirtualSource("other.h5", "x", (2,))
    with library.File(path, "w", libver=("earliest", "v108")) as file:
        with pytest.raises(ValueError, match="version"):
            file.create_virtual_dataset("v", layout)
        file["x"] = 1
    with h5py.File(path, libver=("earliest", "v108")) as file:
        assert list(file) == ["x"]


@pytest.mark.parametrize("library", [h5slab, h5py])
def test_the_drivers_behave_alike(path, library):
    def names_after(mode, name, **settings):
        with library.File(path, mode, **settings) as file:
            file[name] = 1
            assert (file.driver, file.filename) == (settings.get("driver", "sec2"), str(path))
            return "".join(file)

    in_memory = {"driver": "core", "backing_store": False, "block_size": 1024}
    assert names_after("a", "a", **in_memory) == "a"
    with pytest.raises(OSError, match=r"no such file|unable to open"):
        names_after("r+", "a", **in_memory)
    assert not path.exists()
    assert names_after("w", "b", driver="core") == "b"
    assert names_after("r+", "c", **in_memory) == "bc"
    assert names_after("w", "d", **in_memory) == "d"
    assert names_after("x", "d", **in_memory) == "d"
    assert names_after("a", "e", driver="stdio") == "be"
    assert names_after("a", "f") == "bef"
    with library.File(io.BytesIO(), "w") as file, library.File.in_memory() as image:
        assert (file.driver, image.driver) == ("fileobj", "core")


@pytest.mark.parametrize(
    ("mode", "settings", "error", "words"),
    [
        ("w", {"driver": "family"}, ValueError, "'family'"),
        ("w", {"backing_store": False}, TypeError, "'core'"),
        ("w", {"libver": ("v110", "v108")}, ValueError, "newest format"),
        ("w", {"fs_strategy": "best"}, ValueError, "fs_strategy"),
        ("w", {"fs_strategy": "page", "fs_page_size": 100}, ValueError, "pages of 512"),
        ("w", {"page_buf_size": 1 << 20}, OSError, "fs_strategy='page'"),
        ("w", {"alignment_interval": 1 << 40}, ValueError, "alignment"),
        ("w", {"alignment_interval": 1 << 70}, ValueError, "out of range"),
        ("w", {"meta_block_size": 1 << 40}, ValueError, "blocks of metadata"),
        ("w", {"userblock_size": "large"}, ValueError, "userblock_size"),
        ("a", {"fs_persist": True}, ValueError, "need the mode"),
        ("a", {"userblock_size": 1024}, ValueError, "user block of 512"),
        ("r+", {"userblock_size": 512}, ValueError, "userblock_size"),
        ("r", {"locking": "maybe"}, ValueError, "locking"),
    ],
)
def test_what_cannot_be_honoured_is_refused(path, mode, settings, error, words):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["x"] = 1
    before = path.read_bytes()
    with pytest.raises(error, match=words):
        h5slab.File(path, mode, **settings)
    assert path.read_bytes() == before
    with h5slab.File(path, "r+", page_buf_size=1 << 20, meta_block_size=1 << 20) as file:
        assert file["x"][()] == 1


def test_a_block_for_metadata_keeps_it_ahead_of_the_data_through_commits(path):
    with h5slab.File(path, "w", meta_block_size=1 << 16) as file:
        assert file.meta_block_size == 1 << 16
        for i in range(10):
            file.create_dataset(f"group {i}/x", data=np.full(3000, i), chunks=(1000,))
            file.flush()
    with h5py.File(path) as file:
        datasets = [group["x"].id for group in file.values()]
        headers = [h5py.h5o.get_info(it).addr for it in datasets]
        chunks = [it.get_chunk_info(i).byte_offset for it in datasets for i in range(3)]
    assert max(headers) < 1 << 16 <= min(chunks)
    assert path.stat().st_size < (1 << 16) + 10 * 3000 * 8 + 4096


@pytest.mark.parametrize("nbytes", [1, 700, 1 << 16])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"libver": "earliest", "userblock_size": 512},
        {"libver": "v110", "alignment_threshold": 200, "alignment_interval": 256},
        {"fs_strategy": "page"},
        {"fs_strategy": "none"},
        {"fs_strategy": "fsm", "fs_persist": True},
    ],
    ids=str,
)
def test_blocks_for_metadata_survive_edits_and_roll_backs(path, rng, nbytes, settings):
    expected = {}
    for mode, arguments in [("w", settings), ("a", {})]:
        with h5slab.File(path, mode, meta_block_size=nbytes, **arguments) as file:
            for name in rng.choice(list("abcdefghijkl"), 40).tolist():
                file.pop(name, None)
                expected[name] = rng.integers(99, size=rng.integers(1, 2000)).tolist()
                file.create_dataset(name, data=expected[name], chunks=name < "g" or None)
                file[name].attrs["name"] = name * 99
                if name == "a":
                    with contextlib.suppress(KeyError), file.transaction():
                        file["undone"] = file.create_group("parent")["absent"]
    with h5py.File(path) as file:
        assert {name: it[...].tolist() for name, it in file.items()} == expected
        assert all(it.attrs["name"] == name * 99 for name, it in file.items())


def test_a_file_object_of_python_has_the_filename_that_h5py_gives_it(path):
    class Remote(io.BytesIO):
        def __repr__(self):
            return "https://user:secret@example.org"

    with path.open("w+b") as on_disk:
        for place in (io.BytesIO(), on_disk):
            with h5py.File(place, "w") as theirs:
                expected = theirs.filename
            with h5slab.File(place) as ours:
                assert ours.filename == expected
    with h5slab.File(Remote(), "w") as file:
        assert "secret" not in file.filename

"""The arguments with which Group.get opens the file that an external link leads to."""

import fcntl

import h5py
import pytest

import h5slab


@pytest.fixture
def other(tmp_path, path):
    other = tmp_path / "other.h5"
    with h5py.File(other, "w") as file:
        file["g/x"] = [1, 2, 3]
    with h5py.File(path, "w") as file:
        file["own/link"] = h5py.ExternalLink("other.h5", "/g")
        file["soft"] = h5py.SoftLink("/own/link/x")
        file["broken"] = h5py.ExternalLink("missing.h5", "/")
    return other


@pytest.mark.parametrize("library", [h5slab, h5py])
def test_the_other_file_can_be_written(path, other, library):
    with library.File(path, "r+") as file:
        group = file["own"].get("link", elink_mode="r+")
        group["y"] = 4
        file.get("soft", elink_mode="r+")[0] = 5
        assert file.get("/own/link/y", elink_mode="r+")[()] == 4
        assert (group.file.mode, group.name) == ("r+", "/g")
        group.file.close()
    with h5py.File(other) as file:
        assert (file["g/x"][...].tolist(), file["g/y"][()]) == ([5, 2, 3], 4)


@pytest.mark.usefixtures("other")
@pytest.mark.parametrize("library", [h5slab, h5py])
def test_all_else_is_found_as_without_the_arguments(path, library):
    with library.File(path, "r+") as file:

        def get(name, **how):
            return file.get(name, "nothing", elink_mode="r", **how)

        assert get("own") == file["own"]
        assert [get(it) for it in ("broken", "own/link/z", "z/z")] == ["nothing"] * 3
        assert get("own/link/x", getclass=True) is library.Dataset
        assert get("own/link", getlink=True).path == "/g"
        assert get("own/link/x", getlink=True, getclass=True) is library.HardLink
        assert get("own/link").file.mode == "r"


def test_writing_needs_the_argument_and_a_writable_file(path, other):
    before = other.read_bytes()
    with h5slab.File(path, "r+") as file, pytest.raises(OSError, match="reading"):
        file["soft"][0] = 5
    with h5slab.File(path) as file, pytest.raises(ValueError, match="elink_mode"):
        file.get("soft", elink_mode="r+")
    with h5slab.File(path, "r+", other_files="none") as file, pytest.raises(PermissionError):
        file.get("soft", elink_mode="r+")
    assert other.read_bytes() == before


def test_the_lock_of_the_other_file_can_be_ignored_or_heeded(path, other):
    with other.open("rb") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        with h5slab.File(path, "r+") as file:
            assert file.get("soft", elink_locking=False)[...].tolist() == [1, 2, 3]
            for settings in ({"elink_locking": True}, {"elink_mode": "r+"}):
                with pytest.raises(BlockingIOError):
                    file.get("soft", **settings)
        with h5slab.File(path, locking=False) as file, pytest.raises(BlockingIOError):
            file.get("soft", elink_locking=True)


def test_a_reader_with_elink_swmr_lets_a_writer_in(path, other, run_python):
    with h5slab.File(path) as file:
        dataset = file.get("soft", elink_swmr=True)
        assert dataset.file.swmr_mode
        run_python("import h5slab, sys; h5slab.File(sys.argv[1], 'r+')['g/x'][0] = 9", other)
        assert dataset[0] == 1
        dataset.refresh()
        assert dataset[0] == 9

"""Mode "w" keeps all that belongs to the file besides its contents, as h5py's does."""

import contextlib
import errno
import mmap
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import h5slab

ACL = "system.posix_acl_access"
NEW = np.arange(300_000)

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")


def acl_granting(user):
    """The owner and `user` may read and write, and the group may not."""
    entries = [(1, 6, -1), (2, 6, user), (4, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_or_skip(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip(f"the file system has no {name}")


def properties(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, attributes


def make_old(path):
    with h5py.File(path, "w") as file:
        file["old"] = np.frombuffer(b"OLD SECRET" * 50_000, "u1")
    return path


@contextlib.contextmanager
def replacing(path):
    before = path.read_bytes()
    with h5slab.File(path, "w") as file:
        file.create_dataset("unwritten", 1_000_000, "u1")[0] = 0
        file["new"] = NEW
        assert path.read_bytes() == before
        yield file


def replace(path):
    with replacing(path):
        pass


def assert_new(source):
    with h5py.File(source) as file:
        assert sorted(file) == ["new", "unwritten"]
        np.testing.assert_array_equal(file["new"], NEW)
        assert not file["unwritten"][...].any()


@pytest.fixture
def old(tmp_path):
    return make_old(tmp_path / "a b.h5")


def test_other_names_get_the_new_contents_and_nothing_of_the_old(old, tmp_path):
    os.link(old, tmp_path / "link.h5")
    replace(old)
    assert_new(tmp_path / "link.h5")
    assert b"OLD SECRET" not in old.read_bytes()
    assert len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("contents", [b"", b"text", b"text" * 1_000_000], ids=len)
def test_a_holder_sees_the_new_contents(tmp_path, contents):
    with tempfile.NamedTemporaryFile(dir=tmp_path, buffering=0) as holder:
        holder.write(contents)
        replace(Path(holder.name))
        assert_new(holder.file)


def test_a_file_without_a_name_is_replaced_through_proc(tmp_path):
    with tempfile.TemporaryFile(dir=tmp_path) as holder:
        replace(Path(f"/proc/self/fd/{holder.fileno()}"))
        assert_new(holder)
    assert os.listdir(tmp_path) == []


def test_a_mapping_sees_the_new_contents(old):
    with old.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 4096, prot=mmap.PROT_READ)
    replace(old)
    assert mapping[:] == old.read_bytes()[:4096]


def test_what_happens_to_the_file_meanwhile_counts(old, tmp_path):
    with replacing(old) as file:
        dataset = file["new"]
        holder = old.open("rb")
        old.rename(tmp_path / "final.h5")
        old.write_bytes(b"another file")
        file.flush()
        assert file["new"] == dataset
        with h5slab.File(tmp_path / "final.h5") as again:
            assert again["new"] == dataset
    with holder:
        assert_new(holder)
    assert_new(tmp_path / "final.h5")
    assert old.read_bytes() == b"another file"


def test_a_rename_alone_takes_the_new_contents_along(old, tmp_path):
    with replacing(old):
        old.rename(tmp_path / "final.h5")
    assert os.listdir(tmp_path) == ["final.h5"]
    assert_new(tmp_path / "final.h5")


def test_a_sparse_file_stays_sparse(old):
    with old.open("rb"), h5slab.File(old, "w") as file:
        file.create_dataset("x", 1 << 36, "u1")[-1] = 7
    assert old.stat().st_blocks * 512 < 1 << 24
    with h5py.File(old) as file:
        assert file["x"][-2:].tolist() == [0, 7]


@pytest.mark.parametrize("is_late", [False, True])
def test_rights_and_extended_attributes_stay(old, is_late):
    def set_properties():
        old.chmod(0o600)
        set_or_skip(old, ACL, acl_granting(1234))
        set_or_skip(old, "user.tag", b"\0raw")
        return properties(old)

    before = None if is_late else set_properties()
    with replacing(old):
        before = before or set_properties()
    assert properties(old) == before
    assert_new(old)


def test_the_folders_default_rights_do_not_creep_in(old, tmp_path):
    set_or_skip(tmp_path, "system.posix_acl_default", acl_granting(1234))
    before = properties(old)
    replace(old)
    assert properties(old) == before


@as_root
@pytest.mark.parametrize("folder_mode", [0o1777, 0o777, 0o555], ids=oct)
@pytest.mark.parametrize("user", [0, 12345])
def test_the_owner_stays_whoever_writes(folder_mode, user):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        path = make_old(Path(folder, "a.h5"))
        replace(make_old(Path(folder, "b.h5")))  # Another user may be unable to load the modules.
        os.chown(path, 4321, 4321)
        path.chmod(0o666)
        Path(folder).chmod(folder_mode)
        before = properties(path)
        os.seteuid(user)
        try:
            replace(path)
            with pytest.raises(PermissionError) if user else contextlib.nullcontext():
                h5slab.File(Path(folder, "b.h5"), "w").close()
        finally:
            os.seteuid(0)
        assert properties(path) == before
        assert sorted(os.listdir(folder)) == ["a.h5", "b.h5"]
        assert_new(path)


@pytest.mark.parametrize("written", ["a b.h5", "mounted.h5"])
def test_a_bind_mount_stays(old, tmp_path, written):
    (tmp_path / "mounted.h5").touch()
    script = "import h5slab, sys; h5slab.File(sys.argv[1], 'w').create_group('g')"
    mount = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    if subprocess.run([*mount, "mount --bind . ."], cwd=tmp_path, check=False).returncode != 0:
        pytest.skip("nothing can be mounted here")
    steps = 'mount --bind "a b.h5" mounted.h5 && "$@" && cmp "a b.h5" mounted.h5'
    command = [*mount, steps, "sh", sys.executable, "-c", script, written]
    subprocess.run(command, cwd=tmp_path, check=True)
    with h5py.File(old) as file:
        assert list(file) == ["g"]


def test_the_next_writer_removes_a_name_that_a_kill_left(old, tmp_path):
    (tmp_path / f".h5slab-replaces-inode-{old.stat().st_ino}").touch()
    h5slab.File(old, "r+").close()
    assert os.listdir(tmp_path) == [old.name]


def test_an_empty_file_counts_as_empty_after_a_kill_in_its_first_commit(tmp_path, run_python):
    script = """
        import os, resource, signal, sys, h5slab
        holder = open(sys.argv[1], "wb")
        if os.fork() == 0:
            file = h5slab.File(sys.argv[1], "w")
            file["x"] = range(100_000)  # So much does not wait in memory.
            assert list(file) == ["x"]  # All is written but for the commit.
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
            file.close()
        assert os.wait()[1] == signal.SIGXFSZ
    """
    run_python(script, tmp_path / "a.h5")
    assert (tmp_path / "a.h5").stat().st_size > 0
    with h5slab.File(tmp_path / "a.h5", "a") as file:
        file["y"] = 1
    with h5py.File(tmp_path / "a.h5") as file:
        assert list(file) == ["y"]

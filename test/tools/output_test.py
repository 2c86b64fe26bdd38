"""What becomes of a file that is in the way of an output."""

import os
import resource
import signal
import struct
import subprocess

import h5py
import pytest

OLD = b"old content, which is longer than the new\n" * 3
NEW = b"0\n1\n2\n"
ACL = "system.posix_acl_access"


def acl_with_a_reader():
    """As Linux stores it: the owner may write, user 4242 may read, and nobody else anything."""
    entries = [(0x01, 6, -1), (0x02, 4, 4242), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"the file system does not take {name}: {error}")


def rights_of(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_mode, status.st_uid, status.st_gid, attributes


@pytest.fixture
def old(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"], file["long"] = range(3), range(9000)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/old.txt").write_bytes(OLD)
    return tmp_path / "out/old.txt"


@pytest.fixture
def replace(h5slab, tmp_path):
    def run(path, dataset="x", **options):
        return h5slab("read", tmp_path / "in.h5", dataset, "--format=text", "-o", path, **options)

    return run


@pytest.mark.parametrize("kind", ["mode", "wide mode", "acl", "folder's acl", "attribute", "owner"])
def test_its_rights_stay_as_they_are(replace, old, kind):
    old.chmod(0o666 if kind == "wide mode" else 0o640)
    if kind == "acl":
        set_attribute(old, ACL, acl_with_a_reader())
    elif kind == "folder's acl":
        set_attribute(old.parent, "system.posix_acl_default", acl_with_a_reader())
    elif kind == "attribute":
        set_attribute(old, "user.origin", b"run 7")
    elif kind == "owner":
        if os.geteuid() != 0:
            pytest.skip("only root can give a file away")
        os.chown(old, 4242, 4243)
    before = rights_of(old)
    replace(old, umask=0o022)
    assert (old.read_bytes(), rights_of(old)) == (NEW, before)
    assert list(old.parent.iterdir()) == [old]


def test_its_other_names_see_the_output(replace, old):
    os.link(old, old.with_name("hard"))
    old.with_name("soft").symlink_to("old.txt")
    old.with_name("dangling").symlink_to("new")
    replace(old.with_name("soft"))
    replace(old.with_name("dangling"))
    assert {it.name: it.read_bytes() for it in old.parent.iterdir()} == dict.fromkeys(
        ["old.txt", "hard", "soft", "dangling", "new"], NEW
    )


def test_its_holder_sees_the_output(replace, old):
    with old.open("rb") as held:
        replace(old)
        assert held.read() == NEW


def test_standard_output_by_its_path(build, old, tmp_path):
    command = [build / "bin/h5slab", "read", tmp_path / "in.h5", "x", "--format=text"]
    with old.open("w+b") as held:
        old.unlink()
        subprocess.run([*command, "-o", "/dev/stdout"], stdout=held, check=True)
        assert held.read() == NEW
    assert list(old.parent.iterdir()) == []


def test_a_folder_that_cannot_be_changed(replace, old):
    old.parent.chmod(0o555)
    try:
        replace(old)
    finally:
        old.parent.chmod(0o755)
    assert old.read_bytes() == NEW


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@pytest.mark.parametrize("has_other_name", [False, True])
def test_a_failure_leaves_the_old_content(replace, old, has_other_name):
    if has_other_name:
        os.link(old, old.with_name("hard"))
    assert "too large" in replace(old, "long", expect=1, preexec_fn=limit_file_size).stderr
    assert [it.read_bytes() for it in old.parent.iterdir()] == [OLD] * (1 + has_other_name)


@pytest.mark.parametrize("command", ["read", "plot"])
@pytest.mark.parametrize("name", ["missing/out", "n" * 300, "."])
def test_a_bad_place_is_refused_before_the_work(h5slab, tmp_path, command, name):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("x", (9,), "i4", compression=1).id.write_direct_chunk((0,), b"damaged")
    result = h5slab(command, "in.h5", "x", "-o", name, cwd=tmp_path, expect=1)
    assert f'"{name}": ' in result.stderr


def test_an_interrupted_repack_leaves_nothing(build, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for i in range(9):
            file.create_group(str(i) * 30000)  # More than a pipe holds, so the command waits.
    command = [build / "bin/h5slab", "repack", "-v", "in.h5", "out.h5"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(5) == b"group"
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert [it.name for it in tmp_path.iterdir()] == ["in.h5"]

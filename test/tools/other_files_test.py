"""A file from a stranger cannot carry off the user's own, by a read, a repack or a merge."""

import os

import h5py
import pytest

SECRET = bytes(range(101, 117))


@pytest.fixture
def home(tmp_path):
    """It lies in a hidden folder itself, which is no obstacle."""
    folder = tmp_path / ".cache" / "home"
    for name in (".keys/key", ".token", "notes", "below/notes", "below/.deeper/key", "../outside"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(SECRET)
    links = {"plain": ".token", "way": ".keys", ".shortcut": "notes", "away": "../outside"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    with h5py.File(folder / "own.h5", "w") as file:
        file["table/x"] = list(SECRET)
    return folder


def add_raw(group, path, name):
    group.create_dataset(path, (len(SECRET),), "u1", external=[(str(name), 0, len(SECRET))])


def add_virtual(group, path, file, source):
    layout = h5py.VirtualLayout((len(SECRET),), "u1")
    layout[:] = h5py.VirtualSource(file, source, (len(SECRET),))
    group.create_virtual_dataset(path, layout)


def write_ways_to_raw_data(folder, name, holder="inner.h5"):
    with h5py.File(folder / holder, "w") as file:
        add_raw(file, "x", name)
    with h5py.File(folder / "middle.h5", "w") as file:
        add_virtual(file, "x", holder, "x")
    with h5py.File(folder / "received.h5", "w") as file:
        add_raw(file, "raw", name)
        file["linked"] = h5py.ExternalLink(holder, "x")
        add_virtual(file, "over_own", ".", "raw")
        add_virtual(file, "over_link", ".", "linked")
        add_virtual(file, "over_other", holder, "x")
        add_virtual(file, "nested", "middle.h5", "x")
        return list(file)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((it, "hidden") for it in (".token", ".keys/key", "below/.deeper/key", "{home}/.token")),
        *((it, "hidden") for it in ("plain", "way/key", ".shortcut", "below/../.token")),
        ("missing/../plain", "hidden"),
        ("missing/../away", "outside"),
    ],
)
def test_raw_data_is_not_taken_from_hidden_places(h5slab, home, name, cause):
    for path in write_ways_to_raw_data(home, name.format(home=home)):
        message = h5slab("read", "received.h5", path, cwd=home, expect=1).stderr
        assert all(part in message for part in (cause, "--other-files any")), path
        if not name.startswith("missing"):
            text = h5slab("read", "received.h5", path, "--other-files", "any", cwd=home).stdout
            assert bytes(map(int, text.split())) == SECRET


@pytest.mark.parametrize("name", ["notes", "./below/notes", "{home}/notes"])
def test_raw_data_in_plain_sight_is_read(h5slab, home, name):
    for path in write_ways_to_raw_data(home, name.format(home=home)):
        text = h5slab("read", "../home/received.h5", path, cwd=home).stdout
        assert bytes(map(int, text.split())) == SECRET


def test_a_link_does_not_open_a_hidden_folder(h5slab, home):
    paths = write_ways_to_raw_data(home, home / ".keys/key", holder=".keys/inner.h5")
    for path in paths:
        assert "hidden" in h5slab("read", "received.h5", path, cwd=home, expect=1).stderr
    assert h5slab("read", ".keys/inner.h5", "x", cwd=home).stdout.split()[0] == "101"


def test_a_prefix_does_not_open_a_hidden_folder(h5slab, home):
    environment = os.environ | {"HDF5_EXTFILE_PREFIX": "${ORIGIN}"}
    for path in write_ways_to_raw_data(home, ".keys/key"):
        result = h5slab("read", home / "received.h5", path, env=environment, expect=1)
        assert "hidden" in result.stderr


def write_table(file, way):
    """Gives the name of the file that the table "t" draws on."""
    if way == "raw":
        add_raw(file, "t/x", "notes")
    elif way == "virtual":
        add_virtual(file, "t/x", "own.h5", "table/x")
    elif way == "virtual over raw":
        add_raw(file, "elsewhere", "notes")
        add_virtual(file, "t/x", ".", "elsewhere")
    elif way == "virtual over a link":
        file["elsewhere"] = h5py.ExternalLink("own.h5", "table")
        add_virtual(file, "t/x", ".", "elsewhere/x")
    elif way == "linked column":
        file["t/x"] = h5py.ExternalLink("own.h5", "table/x")
    elif way == "linked table":
        file["elsewhere"] = h5py.ExternalLink("own.h5", "/")
        file["t"] = h5py.SoftLink("/elsewhere/table")
    return "notes" if way.endswith("raw") else "own.h5"


STORED_ELSEWHERE = ["raw", "virtual", "virtual over raw", "virtual over a link"]


@pytest.mark.parametrize(
    ("command", "way"),
    [
        *(("repack -f t/x:GZIP=1", way) for way in STORED_ELSEWHERE),
        *((f"repack {rule}", "raw") for rule in ("-f SHUF", "-l CONTI", "-l COMPA", "-l CHUNK=2")),
        *(("merge -k x -t t", way) for way in [*STORED_ELSEWHERE, "linked column", "linked table"]),
    ],
)
def test_another_files_bytes_are_embedded_only_when_asked(h5slab, home, command, way):
    with h5py.File(home / "received.h5", "w") as file:
        other = write_table(file, way)
    arguments = [*command.split(), "received.h5", "-o", "out.h5"]
    message = h5slab(*arguments, cwd=home, expect=1).stderr
    assert f'{other}"' in message
    assert "--other-files any" in message
    assert not (home / "out.h5").exists()

    h5slab(*arguments, "--other-files", "any", cwd=home)
    (home / other).unlink()
    with h5py.File(home / "out.h5") as file:
        assert bytes(file["t/x"][...].tolist()) == SECRET


@pytest.mark.parametrize("way", [*STORED_ELSEWHERE, "linked column"])
def test_a_repack_without_rules_keeps_pointing(h5slab, home, way):
    with h5py.File(home / "received.h5", "w") as file:
        write_table(file, way)
    h5slab("repack", "received.h5", "out.h5", cwd=home)
    assert SECRET not in (home / "out.h5").read_bytes()
    assert bytes(map(int, h5slab("read", "out.h5", "t/x", cwd=home).stdout.split())) == SECRET


@pytest.mark.parametrize("command", ["repack -f GZIP=1", "merge -k x -t t"])
def test_a_virtual_dataset_over_its_own_file_needs_no_leave(h5slab, tmp_path, command):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["source"] = list(SECRET)
        add_virtual(file, "t/x", ".", "source")
    h5slab(*command.split(), "in.h5", "-o", "out.h5", cwd=tmp_path)
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["t/x"].is_virtual, bytes(file["t/x"][...])) == (False, SECRET)


def test_validity_bits_are_not_taken_from_another_file(h5slab, home):
    with h5py.File(home / "received.h5", "w") as file:
        file["t/x"] = file["t/v"] = range(8 * len(SECRET))
        add_raw(file, "t_validity/v", "notes")
    result = h5slab("merge", "received.h5:t", "-k", "x", "-o", "out.h5", cwd=home, expect=1)
    assert '/notes"' in result.stderr


def test_the_source_of_a_source_is_not_overwritten(h5slab, home):
    write_ways_to_raw_data(home, "notes")
    result = h5slab("read", "received.h5", "nested", "-o", "notes", cwd=home, expect=1)
    assert "is the input" in result.stderr

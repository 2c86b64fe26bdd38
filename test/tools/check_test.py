"""`h5slab check`, on files that are damaged on purpose."""

import json
import re

import h5py
import numpy as np
import pytest


def findings(h5slab, path, *options, expect=1):
    [report] = json.loads(h5slab("check", "--json", *options, path, expect=expect).stdout)
    assert report["verdict"] == ["sound", "damaged", "unchecked"][expect]
    return [each for each in report["findings"] if each["kind"] != "note"]


def flip(path, *offsets):
    data = bytearray(path.read_bytes())
    for offset in offsets:
        data[offset] ^= 0x40
    path.write_bytes(data)


def test_a_sound_file(h5slab, zoo):
    lines = h5slab("check", zoo).stdout.splitlines()
    assert lines[0].startswith("note:")
    assert '"/dangling"' in lines[0]
    assert "no damage found" in lines[1]


def test_each_damaged_chunk_is_listed(h5slab, tmp_path):
    path = tmp_path / "x.h5"
    values = np.arange(6000).reshape(60, 100)
    with h5py.File(path, "w") as file:
        a = file.create_dataset("a", data=values, chunks=(25, 30), compression=4)
        b = file.create_dataset("b", data=values, chunks=(25, 30), fletcher32=True)
        hit = [(a, (0, 30)), (a, (50, 90)), (b, (25, 0))]
        offsets = [x.id.get_chunk_info_by_coord(start).byte_offset + 20 for x, start in hit]
    flip(path, *offsets)
    found = [(each["path"], each["chunk"]) for each in findings(h5slab, path)]
    assert found == [("/a", [0, 30]), ("/a", [50, 90]), ("/b", [25, 0])]
    assert findings(h5slab, path, "--no-data", expect=0) == []
    assert "damaged in 3 places" in h5slab("check", path, expect=1).stdout


def test_damage_to_any_structure_is_found(h5slab, tmp_path):
    """Reads never touch some of these, such as the indexes of creation order and of free space."""
    path = tmp_path / "x.h5"
    with h5py.File(
        path, "w", libver="v110", track_order=True, fs_strategy="fsm", fs_persist=True
    ) as file:
        for i in range(70):
            file[f"link number {i}"] = h5py.SoftLink("/fixed")
            file.attrs[f"a{i}"] = i
        file.create_dataset("fixed", data=np.arange(9), chunks=(2,))
        file.create_dataset("grows", data=np.arange(260), chunks=(1,), maxshape=(None,))
        file.create_dataset("both", data=np.eye(3), chunks=(1, 1), maxshape=(None, None))
        file["words"] = ["a", "b"]
        file["fixed"].attrs["beyond the header"] = np.zeros(99)
    sound = path.read_bytes()
    assert findings(h5slab, path, expect=0) == []
    kinds = b"OHDR|OCHK|BTHD|BTIN|BTLF|FRHP|FHIB|FHDB|FSHD|FSSE|FAHD|FADB|EAHD|EAIB|EASB|EADB|GCOL"
    places = list(re.finditer(kinds, sound))
    assert {place[0] for place in places} == set(kinds.split(b"|"))
    for place in places:
        path.write_bytes(sound)
        flip(path, place.start() + 4)
        assert findings(h5slab, path), place


def test_one_damaged_object_hides_no_other(h5slab, tmp_path):
    path = tmp_path / "x.h5"
    with h5py.File(path, "w", libver="latest") as file:
        addresses = [h5py.h5o.get_info(file.create_dataset(name, data=1).id).addr for name in "abc"]
    flip(path, addresses[0] + 9, addresses[2] + 9)
    assert [each["path"] for each in findings(h5slab, path)] == ["/a", "/c"]
    for command in ("ls", "dump"):
        result = h5slab(command, path, expect=1)
        assert re.search(r'^b +Dataset|DATASET "b"', result.stdout, re.MULTILINE)
        assert result.stderr.count("checksum") == 2


def test_two_datasets_that_claim_the_same_bytes(h5slab, tmp_path):
    path = tmp_path / "x.h5"
    with h5py.File(path, "w") as file:
        a, b = (file.create_dataset(name, data=np.zeros(99)).id.get_offset() for name in "ab")
    path.write_bytes(
        path.read_bytes().replace(b.to_bytes(8, "little"), (a + 8).to_bytes(8, "little"))
    )
    [finding] = findings(h5slab, path)
    assert finding["path"] == "/b"
    assert 'claimed by "/a" too' in finding["message"]


@pytest.mark.parametrize(
    ("keep", "code", "cause"), [(900, 1, "truncated"), (0, 2, "not an HDF5 file")]
)
def test_a_file_that_does_not_open(h5slab, zoo, tmp_path, keep, code, cause):
    (tmp_path / "x.h5").write_bytes(zoo.read_bytes()[:keep])
    assert cause in findings(h5slab, tmp_path / "x.h5", expect=code)[0]["message"]


def test_a_filter_that_is_missing_is_no_damage(h5slab, tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        x = file.create_dataset("x", (4,), "u1", compression=400, allow_unknown_filter=True)
        x.id.write_direct_chunk((0,), b"abc")
    [finding] = findings(h5slab, tmp_path / "x.h5", expect=2)
    assert finding["kind"] == "unchecked"


@pytest.mark.parametrize(
    ("signature", "offset", "cause"),
    [
        (b"\x89HDF", 41, "file ends"),
        (b"HEAP", 16, "free block"),
        (b"SNOD", 24, "cache"),
        (b"TREE\x01", 40, "zero"),
    ],
)
def test_damage_that_only_libhdf5_minds(h5slab, tmp_path, signature, offset, cause):
    path = tmp_path / "x.h5"
    with h5py.File(path, "w", libver="earliest") as file:
        file.create_dataset("x", data=np.arange(6000).astype("S3"), chunks=(1500,))
    flip(path, path.read_bytes().index(signature) + offset)
    with pytest.raises((OSError, KeyError, RuntimeError)), h5py.File(path) as file:
        file["x"][:]
    assert cause in findings(h5slab, path)[0]["message"]

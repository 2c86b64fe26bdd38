"""Counts, lists and the names of referenced objects agree with h5py's, and follow every change."""

import contextlib

import h5py
import numpy as np
import pytest

import h5slab

FORMATS = pytest.mark.parametrize("libver", ["earliest", "latest"])


def make(path, libver):
    with h5py.File(path, "w", libver=libver) as f:
        group = f.create_group("g")
        for i in range(100):
            group.create_group(f"m{i * 37 % 100}").create_dataset("x", data=i)
            group.attrs[f"a{i * 37 % 100}"] = i
        targets = [it.ref for name in group for it in (group[name], group[name]["x"])]
        f.create_dataset("refs", data=[*targets, f.ref], dtype=h5py.ref_dtype)


def described(f):
    group = f["g"]
    names = [f[ref].name for ref in f["refs"][...]]
    found = [name in group for name in ("m5", "m100", "new")]
    return len(group), list(group), len(group.attrs), list(group.attrs.items()), names, found


@FORMATS
def test_they_are_as_in_h5py(tmp_path, libver):
    make(tmp_path / "a.h5", libver)
    with h5py.File(tmp_path / "a.h5") as theirs, h5slab.File(tmp_path / "a.h5") as ours:
        assert described(ours) == described(theirs)
        assert list(reversed(ours["g"])) == list(theirs["g"])[::-1]


@FORMATS
def test_they_follow_writes_and_a_roll_back(tmp_path, libver):
    make(tmp_path / "a.h5", libver)

    def change(f):
        f["g"].move("m5", "new")
        f["g"].create_group("m100")
        f["g"].attrs["a5"] = -1
        del f["g"].attrs["a6"]

    with h5slab.File(tmp_path / "a.h5", "r+") as ours:
        before = described(ours)
        with contextlib.suppress(InterruptedError), ours.transaction():
            change(ours)
            after = described(ours)
            raise InterruptedError
        assert described(ours) == before
    with h5py.File(tmp_path / "a.h5", "r+") as theirs:
        change(theirs)
        assert described(theirs) == after


def test_an_object_without_a_link_has_no_name_until_it_gets_one(tmp_path):
    with h5slab.File(tmp_path / "a.h5", "w") as f:
        group = f[f.create_group("a/b").ref]
        assert group.name == "/a/b"
        del f["a/b"]
        assert group.name is None
        f["c"] = group
        assert group.name == "/c"


def test_damage_elsewhere_does_not_hide_a_name(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w", libver="latest") as f:
        address = h5py.h5o.get_info(f.create_group("a").id).addr
        f.attrs["ref"] = f.create_group("b").ref
    with open(tmp_path / "a.h5", "r+b") as raw:
        raw.seek(address)
        raw.write(b"none")
    with h5slab.File(tmp_path / "a.h5") as f:
        assert f[f.attrs["ref"]].name == "/b"


@pytest.mark.parametrize("kind", ["group", "dataset", "type"])
def test_a_new_member_survives_the_conversion_of_a_large_old_group(tmp_path, kind):
    # A name that is not ASCII has libhdf5 rewrite all links, which turns its cache over.
    with h5py.File(tmp_path / "a.h5", "w", libver="earliest") as f:
        for i in range(30_000):
            f.id.links.create_soft(b"%0100d" % i, b"/")
    with h5slab.File(tmp_path / "a.h5", "r+", libver="v108") as f:
        if kind == "group":
            f.create_group("é")
        else:
            f["é"] = [1, 2] if kind == "dataset" else np.dtype("f4")
        f["é"].attrs["n"] = 7
    with h5py.File(tmp_path / "a.h5") as f:
        assert f["é"].attrs["n"] == 7
        assert h5py.h5o.get_info(f["é"].id).rc == 1


@pytest.mark.parametrize("seed", range(8))
def test_links_can_change_whatever_is_free_in_the_groups_heap(path, seed):
    """Long names skip rows of the heap's blocks, and deleted ones leave holes."""
    rng = np.random.default_rng(seed)
    names = [f"{i}{'x' * int(2 ** rng.uniform(0, 12))}" for i in range(rng.integers(9, 600))]
    with h5py.File(path, "w", libver="v108") as f:
        for name in names:
            f[name] = h5py.SoftLink("/")
        for name in names[1 :: rng.integers(2, 9)]:
            del f[name]
        expected = {*f, "new"} - {names[0]}
    with h5slab.File(path, "r+") as f:
        del f[names[0]]
        f.create_group("new")
    with h5py.File(path) as f:
        assert set(f) == expected

"""Copies within a file, of which libhdf5 makes the small and plain ones in one call."""

import random
import shutil

import h5py
import numpy as np
import pytest

import h5slab

pytestmark = pytest.mark.parametrize("libver", ["earliest", "v108"])


def write_stations(path, libver, count=30):
    with h5py.File(path, "w", libver=libver) as file:
        for i in range(count):
            station = file.create_group(f"model/station {i}")
            station.attrs["name"] = f"n° {i}"
            station.create_dataset("trace", data=np.arange(50.0) + i).attrs["gain"] = i
            packed = station.create_dataset("packed", (99,), "i2", chunks=(9,), compression=1)
            packed[20:40] = i
            station["home"] = h5py.SoftLink("/model")


def described(it):
    attributes = {name: np.asarray(value).tolist() for name, value in it.attrs.items()}
    if isinstance(it, h5py.Dataset):
        return attributes, it.dtype, it.chunks, it.compression, it[...].tolist()
    links = {name: it.get(name, getlink=True) for name in it}
    return attributes, {
        name: link.path if isinstance(link, h5py.SoftLink) else described(it[name])
        for name, link in links.items()
    }


def edit_at_random(file, seed):
    """Copies, changes and deletes, so that later copies get the addresses of deleted objects."""
    rng = random.Random(seed)
    tops = ["model"]
    for step in range(25):
        top = rng.choice(tops)
        stations = sorted(file[top])
        station = f"{top}/{rng.choice(stations)}"
        file[f"{station}/packed"][rng.randrange(99)] = step
        file.copy(f"{station}/trace", f"{station}/trace {step}")
        file.copy(top, f"copy {step}")
        for name in rng.sample(stations, rng.randrange(len(stations)) // 3):
            del file[f"copy {step}/{name}"]
        file[f"copy {step}"].create_group("new/deeper").attrs["step"] = step
        del file[f"copy {step}/new"]
        tops.append(f"copy {step}")
        if rng.random() < 0.4:
            del file[tops.pop(rng.randrange(len(tops)))]


@pytest.mark.parametrize("seed", range(3))
def test_copies_between_deletions_are_h5pys(tmp_path, libver, seed):
    ours, theirs = tmp_path / "ours.h5", tmp_path / "theirs.h5"
    write_stations(ours, libver, 12)
    shutil.copy(ours, theirs)
    for library, path in ((h5slab, ours), (h5py, theirs)):
        with library.File(path, "r+", libver=libver) as file:
            edit_at_random(file, seed)
    with h5py.File(ours) as found, h5py.File(theirs) as expected:
        assert described(found) == described(expected)
    assert ours.stat().st_size < 1.1 * theirs.stat().st_size


def test_a_source_that_has_changed_since_its_last_copy_is_looked_at_again(path, libver):
    write_stations(path, libver, 3)
    with h5slab.File(path, "r+") as file:
        file.copy("model", "first")
        file["model/station 1"].attrs["next"] = file["model/station 2"].ref
        file.copy("model", "second", expand_refs=True)
    with h5py.File(path) as file:
        assert file[file["second/station 1"].attrs["next"]].name == "/second/station 2"


def test_a_copy_takes_the_room_of_the_one_that_it_replaces(path, libver):
    write_stations(path, libver)
    nbytes = path.stat().st_size
    with h5slab.File(path, "r+") as file:
        for step in range(20):
            file.copy("model", "backup")
            file[f"after {step}"] = np.arange(600)  # The room is not at the end of the file.
            del file["backup"]
    assert path.stat().st_size < 4 * nbytes


def test_a_copy_has_one_link_in_a_group_that_overflows_libhdf5s_cache(path, libver):
    with h5py.File(path, "w", libver=libver) as file:
        file["model/x"] = [1, 2]
        for i in range(80):
            file[f"full/{i} {'x' * 60_000}"] = h5py.SoftLink("/")
    with h5slab.File(path, "r+") as file:
        for i in range(6):
            file.copy("model" if i % 2 else "model/x", f"full/copy {i}")
    with h5py.File(path) as file:
        assert [h5py.h5o.get_info(file[f"full/copy {i}"].id).rc for i in range(6)] == [1] * 6


def test_a_damaged_source_costs_no_other_change(tmp_path, libver):
    whole, path = tmp_path / "whole.h5", tmp_path / "damaged.h5"
    write_stations(whole, libver, 2)
    content = whole.read_bytes()
    with h5py.File(whole) as file:
        members = ("", "/trace", "/packed")
        starts = [h5py.h5o.get_info(file[f"model/station 1{it}"].id).addr for it in members]
    rng = random.Random(0)
    outcomes = set()
    for _ in range(150):
        damaged = bytearray(content)
        damaged[rng.choice(starts) + rng.randrange(200)] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        with h5slab.File(path, "r+", durability="process") as file:
            file["before"] = [7]
            for source in ("model", "model/station 1/trace"):
                name = f"copy of {len(source)}"
                try:
                    file.copy(source, name)
                    outcomes.add("copied")
                except (OSError, RuntimeError, TypeError, ValueError):
                    outcomes.add("refused")
                    assert name not in file
        with h5py.File(path) as file:
            assert file["before"][0] == 7
    assert outcomes == {"copied", "refused"}

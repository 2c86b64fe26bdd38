"""Group.copy between files, and dimension scales. h5py does the same, and reads both results."""

import signal
import struct

import h5py
import netCDF4
import numpy as np
import pytest
from comparing import assert_same, described

import h5slab


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("copying") / "original.h5"
    with h5py.File(path, "w") as file:
        file["elsewhere"] = [1, 2]
        top = file.create_group("top", track_order=True)
        top["z/words"], top["scalar"], top["empty"] = ["a", "bc"], 2.5, h5py.Empty("i2")
        sparse = top.create_dataset(
            "sparse", (90, 9), ">i2", chunks=(4, 5), fillvalue=-1, compression=3
        )
        sparse[30:37, 6] = 5
        top.create_dataset("lists", 9, h5py.vlen_dtype("u2"), chunks=2)[8] = [1, 2, 3]
        top.create_dataset("lossy", data=np.linspace(0, 1, 50), chunks=20, scaleoffset=2)
        top.create_dataset("unwritten", 1 << 40, "f4", fillvalue=3)
        top["type"] = np.dtype("i1,f4")
        top.create_dataset("typed", data=np.ones(2, "i1,f4"), dtype=top["type"])
        top["again"], top["z/up"] = sparse, top
        top["soft"], top["dangling"] = h5py.SoftLink("/elsewhere"), h5py.SoftLink("/nope")
        top["refs"] = [sparse.ref, file["elsewhere"].ref, h5py.Reference()]
        top["regions"] = [sparse.regionref[30:33, 5:]]
        top.attrs["z"], top.attrs["a"], sparse.attrs["ref"] = "ü", h5py.Empty("f4"), top["z"].ref
        top.id.set_comment(b"scalar", b"a comment")
    return path


def described_value(value, file):
    if isinstance(value, h5py.Reference):
        if not value:
            return None
        return file[value].name.split("_by_")[0], isinstance(value, h5py.RegionReference) and file[
            value
        ][value].tolist()
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        return [described_value(item, file) for item in value.flat]
    return repr(value.tolist() if isinstance(value, np.ndarray) else value)


def described_object(it):
    found = [[(name, described_value(value, it.file)) for name, value in it.attrs.items()]]
    if isinstance(it, h5py.Group):
        return [
            *found,
            list(it),
            [it.id.get_comment(name.encode()) for name in it if name == "scalar"],
        ]
    found.append(described(it.dtype))
    if isinstance(it, h5py.Dataset):
        values = it[:3] if it.name.endswith("unwritten") else it[()]
        found += [it.maxshape, it.chunks, it.filter_ids, it.id.get_storage_size()]
        found.append(described_value(values, it.file))
    return found


def contents(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems_links(lambda name, link: found.update({name: getattr(link, "path", None)}))
        file.visititems(lambda name, it: found.update({name: described_object(it)}))
    return {name: it for name, it in found.items() if not name.startswith("~obj_pointed_by_")}


@pytest.mark.parametrize("rule", [None, "shallow", "expand_soft", "expand_refs", "without_attrs"])
def test_a_copy_in_another_file_is_h5pys(original, tmp_path, rule):
    for module in (h5slab, h5py):
        with module.File(original) as old, module.File(tmp_path / module.__name__, "w") as new:
            old.copy("top", new, **({rule: True} if rule else {}))
    assert contents(tmp_path / "h5slab") == contents(tmp_path / "h5py")


def test_a_copy_has_what_is_not_yet_committed_and_keeps_references_at_home(path):
    with h5slab.File(path, "w") as file:
        x = file.create_dataset("g/x", 100, "i4", chunks=10, compression="gzip")
        x[15:18] = x.attrs["n"] = 7
        x.attrs["ref"] = x.ref
        file.copy("g", "h")
        assert_same(file["h/x"][:], x[:])
        assert file[file["h/x"].attrs["ref"]] == x != file["h/x"]


def test_a_copy_that_fails_leaves_nothing(path):
    with h5py.File(path, "w") as file:
        file["g/a"] = 1
        file.create_dataset("g/x", data=["a"], chunks=1, compression=1).id.write_direct_chunk(
            (0,), b"bad"
        )
    with h5slab.File(path, "r+") as file:
        with pytest.raises(OSError, match="/g/x"):
            file.copy("g", "h")
        assert list(file) == ["g"]


def test_a_fill_value_with_a_reference_is_kept(path, tmp_path):
    with h5py.File(path, "w", libver="earliest") as file:
        file["target"] = 1
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_fill_value(np.array((987654321,), [("n", "i4")]))
        stored = h5py.h5t.py_create(np.dtype([("n", "i4"), ("to", h5py.ref_dtype)]), logical=True)
        h5py.h5d.create(file.id, b"x", stored, h5py.h5s.create_simple((1,)), creation)
        address = h5py.h5o.get_info(file["target"].id).addr
    # h5py cannot set the reference, and this format has no checksum.
    before, after = (struct.pack("<iQ", 987654321, it) for it in (0, address))
    path.write_bytes(path.read_bytes().replace(before, after))
    with h5slab.File(path, "r+") as file, h5slab.File(tmp_path / "new.h5", "w") as new:
        file.copy("x", "y")
        file.copy("x", new)
        with pytest.raises(RuntimeError, match='fill value of "/x" holds a reference'):
            file.copy("x", new, "z", expand_refs=True)
    with h5py.File(path) as file, h5py.File(tmp_path / "new.h5") as new:
        assert [(n, file[to].name) for n, to in file["y"]] == [(987654321, "/target")]
        assert [(n, bool(to)) for n, to in new["x"]] == [(987654321, False)]
        assert list(new) == ["x"]
        for copy in (file["y"], new["x"]):
            assert (
                copy.id.get_create_plist().fill_value_defined() == h5py.h5d.FILL_VALUE_USER_DEFINED
            )


def add_scales(file):
    cube, other = file.create_dataset("cube", (2, 3), "f4"), file.create_dataset("other", 3, "i1")
    file["t"], file["x"], file["u"], file["v"] = [1, 2], *np.eye(3)
    file["t"].make_scale("time")
    file["x"].make_scale("ü")
    cube.dims[0].attach_scale(file["t"])
    for name in "uvx":
        cube.dims[1].attach_scale(file[name])
    other.dims[0].attach_scale(file["x"])
    cube.dims[1].label = "wide"


def take_scales_away(file):
    file["cube"].dims[1].detach_scale(file["u"])
    file["other"].dims[0].detach_scale(file["x"])
    file["cube"].dims[0].label = "long"


def scales_in(file):
    def of_axis(axis):
        return (
            axis.label,
            len(axis),
            [(key, it.name) for key, it in axis.items() if key],
            [it.name for it in axis.values()],
        )

    users = [(file[ref].name, axis) for ref, axis in file["x"].attrs["REFERENCE_LIST"]]
    return users, [
        (it.is_scale, sorted(it.attrs), list(map(of_axis, it.dims))) for it in file.values()
    ]


def test_either_library_reads_and_changes_the_others_scales(tmp_path):
    results = []
    for first, second in [(h5py, h5py), (h5slab, h5py), (h5py, h5slab)]:
        path = tmp_path / f"{len(results)}.h5"
        with first.File(path, "w") as file:
            add_scales(file)
        with second.File(path, "r+") as file:
            before = scales_in(file)
            assert file["cube"].dims[0]["time"] == file["cube"].dims[0][0] == file["t"]
            take_scales_away(file)
        with first.File(path) as file:
            results.append((before, scales_in(file)))
    assert results[1] == results[2] == results[0]
    with netCDF4.Dataset(tmp_path / "1.h5") as file:
        assert file["cube"].dimensions[0] == "t"


@pytest.fixture
def received(tmp_path):
    """A file that points to two of the user's own."""
    (tmp_path / "notes").write_bytes(b"private")
    with h5py.File(tmp_path / "own.h5", "w") as file:
        file["g/x"] = np.frombuffer(b"private", "u1")
    with h5py.File(tmp_path / "received.h5", "w") as file:
        top = file.create_group("top")
        top["link"], top["soft"] = h5py.ExternalLink("own.h5", "g"), h5py.SoftLink("/top/link/x")
        top.create_dataset("raw", (7,), "u1", external=[(tmp_path / "notes", 0, 7)])
        for name, source in {"virtual": ("own.h5", "g/x"), "over_raw": (".", "top/raw")}.items():
            layout = h5py.VirtualLayout((7,), "u1")
            layout[:] = h5py.VirtualSource(*source, (7,))
            top.create_virtual_dataset(name, layout)
        file.create_dataset("unwritten", 2, "u1", fillvalue=5)
    return tmp_path / "received.h5"


@pytest.mark.parametrize(
    ("source", "rules"), [("top/link", {}), ("top/soft", {}), ("top", {"expand_soft": True})]
)
@pytest.mark.parametrize("way", ["expand_external", "other_files"])
def test_a_copy_crosses_an_external_link_only_when_asked(received, path, source, rules, way):
    with h5slab.File(received) as old, h5slab.File(path, "w") as new:
        for given in (source, old[source]):
            with pytest.raises(PermissionError, match=r"own\.h5.*expand_external=True"):
                old.copy(given, new, "copy", **rules)
        assert list(new) == []
        old.copy("top", new)
    assert b"private" not in path.read_bytes()

    allowed = "any" if way == "other_files" else "default"
    with h5slab.File(received, other_files=allowed) as old, h5slab.File(path, "w") as new:
        old.copy(source, new, "copy", expand_external=way == "expand_external", **rules)
    assert b"private" in path.read_bytes()


@pytest.mark.parametrize(
    ("name", "other"),
    [("soft", "own.h5"), ("raw", "notes"), ("virtual", "own.h5"), ("over_raw", "notes")],
)
def test_a_dataset_as_data_brings_another_files_bytes_only_when_asked(received, path, name, other):
    with h5slab.File(received) as old, h5slab.File(path, "w") as new:
        source = old["top"][name]
        with pytest.raises(PermissionError, match=rf"{other}.?, whose data.*other_files='any'"):
            new.create_dataset_like("x", source, data=source)
        assert new.create_dataset_like("x", source)[...].tolist() == [0] * 7
        assert new.create_dataset("y", data=old["unwritten"])[...].tolist() == [5, 5]
    with h5slab.File(received, other_files="any") as old, h5slab.File(path, "w") as new:
        assert bytes(new.create_dataset("x", data=old["top"][name])[...]) == b"private"


def test_raw_data_behind_a_virtual_dataset_is_vetted_at_each_read(tmp_path, monkeypatch):
    (tmp_path / ".keys").mkdir()
    (tmp_path / "key").write_bytes(b"public!")
    (tmp_path / ".keys/key").write_bytes(b"private")
    monkeypatch.chdir(tmp_path)
    with h5py.File("received.h5", "w") as file:
        layout = h5py.VirtualLayout((7,), "u1")
        layout[:] = h5py.VirtualSource(
            file.create_dataset("raw", 7, "u1", external=[("key", 0, 7)])
        )
        file.create_virtual_dataset("x", layout)
    with h5slab.File("received.h5") as file:
        x = file["x"]
        assert bytes(x[...]) == b"public!"
        monkeypatch.chdir(".keys")
        with pytest.raises(PermissionError, match="hidden"):
            x[...]


def test_a_signal_stops_a_copy_and_leaves_nothing(path, tmp_path):
    with h5py.File(path, "w") as file:
        file.create_dataset("g/x", data=np.ones(200_000, "u1"), chunks=(1,))

    def interrupt(*_):
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        with h5slab.File(path) as old, h5slab.File(tmp_path / "new.h5", "w") as new:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            with pytest.raises(KeyboardInterrupt):
                old.copy("g", new)
            assert list(new) == []
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_a_visit_ends_when_its_function_raises_or_closes_the_file(original):
    with h5slab.File(original) as file:
        with pytest.raises(ZeroDivisionError):
            file.visit(lambda _: 1 / 0)
        with pytest.raises(h5slab.StaleError):
            file.visit(lambda _: file.close())

import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest


@pytest.fixture(scope="session")
def hdf5_tool():
    """Runs one of the tools of HDF5 2, such as "h5ls". The result holds bytes."""
    folder = Path(os.environ.get("H5SLAB_HDF5_TOOLS", ""))

    def run(name, *arguments, **options):
        command = [folder / name, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, check=False, **options)

    if not (folder / "h5dump").is_file() or b"Version 2." not in run("h5dump", "-V").stdout:
        pytest.skip("there are no tools of HDF5 2; H5SLAB_HDF5_TOOLS names their folder")
    return run


@pytest.fixture(scope="session")
def outputs(build, hdf5_tool):
    """Gives the results of `h5slab NAME ...` and `h5NAME ...`, with their output comparable."""

    def comparable(result):
        # The tools print a pointer into their own memory for a reference within another type.
        text = re.sub(rb'(DATASET|GROUP|DATATYPE)( |-1:)\d{14,15} "', rb'\1 "', result.stdout)
        # Only h5stat has the first section, and only we have the second.
        text = re.sub(rb"(?s)Dataset datatype information.*?count: \d+\n", b"", text)
        result.stdout = re.sub(rb"(?s)Chunk information:.*", b"", text).decode("latin-1")
        return result

    def run(name, *arguments, **options):
        command = [build / "bin" / "h5slab", name, *map(str, arguments)]
        theirs = hdf5_tool("h5" + name, *arguments, **options)
        ours = subprocess.run(command, capture_output=True, check=False, **options)
        return comparable(ours), comparable(theirs)

    return run


@pytest.fixture(scope="session")
def peak_mib(build):
    """Runs the command, and gives its exit code and the most memory that it held."""

    def run(*arguments):
        program = str(build / "bin" / "h5slab")
        quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"
        environment = os.environ | {"ASAN_OPTIONS": sanitizer}
        child = os.posix_spawn(
            program, [program, *map(str, arguments)], environment, file_actions=quiet
        )
        _, status, usage = os.wait4(child, 0)
        return os.waitstatus_to_exitcode(status), usage.ru_maxrss / 1024

    return run


def add_types(group):
    colour = h5py.enum_dtype({"red": 1, "light blue": 2}, basetype=">i2")
    point = np.dtype([("x", "f4"), ("y", ">f8")])
    record = [("n", "u2"), ("at", point), ("grid", "i1", (2, 3)), ("c", colour), ("s", "S12")]
    rows = [(i, (i / 3, -i), np.arange(6).reshape(2, 3), 1 + i % 2, b"ab") for i in range(4)]
    group["records"] = np.array(rows, record)
    group["point"] = point
    group["point"].attrs["unit"] = "m"
    group.create_dataset("points", data=np.ones(2, point), dtype=group["point"])
    group["words"] = ["", 'say "é"', "two\nlines", "z" * 90]
    group["halves"] = np.array([0.1, np.inf, np.nan, -0.0], "f2")
    group["opaque"] = np.void(b"\x01\xfe\x03")
    group["nothing"] = h5py.Empty("i4")
    ragged = np.dtype([("name", h5py.string_dtype()), ("n", "u1"), ("hits", h5py.vlen_dtype("i4"))])
    group["ragged"] = np.array(
        [(f"row {i}", i, np.arange(9 * i, dtype="i4")) for i in range(3)], ragged
    )


def add_storage(group, folder):
    cube = np.random.default_rng(2).normal(size=(4, 6, 30))
    group.create_dataset("cube", data=cube, chunks=(2, 4, 8), shuffle=True, compression=6)
    group.create_dataset("line", data=np.arange(300, dtype=">i4"), maxshape=(900,), fletcher32=True)
    group.create_dataset(
        "sparse", (90, 90), "i2", chunks=(10, 10), maxshape=(None, None), fillvalue=-7
    )[35:45, 5] = 1
    group.create_dataset("unwritten", (3,), "f4", fillvalue=2.5)
    group.create_dataset(
        "outside", data=np.arange(8, dtype="u1"), external=[(folder / "raw", 4, 8)]
    )
    layout = h5py.VirtualLayout((2, 300), ">i4")
    layout[1, ::2] = h5py.VirtualSource(".", group["line"].name, (300,))[:150]
    group.create_virtual_dataset("virtual", layout, fillvalue=9)


@pytest.fixture(scope="session", params=["earliest", "v110"])
def zoo(request, tmp_path_factory):
    """A file with something of every kind, in the old format and in the new."""
    folder = tmp_path_factory.mktemp("zoo")
    with h5py.File(folder / "other.h5", "w") as file:
        file["far/x"] = [1, 2]
    options = {"libver": (request.param, "v110"), "track_order": request.param != "earliest"}
    with h5py.File(folder / "zoo.h5", "w", userblock_size=512, **options) as file:
        add_types(file.create_group("types"))
        add_storage(file.create_group("storage"), folder)
        many = file.create_group("many names", track_order=options["track_order"])
        for i in range(40):
            many[f"d{i * 7 % 40}"] = many.attrs[f"a{i * 11 % 40}"] = i
        file["storage"].id.set_comment(b"line", b"a comment")
        file["again"], file["types/up"] = file["storage/line"], file["/"]
        file["soft"], file["dangling"] = h5py.SoftLink("/storage/cube"), h5py.SoftLink("gone")
        file["external"] = h5py.ExternalLink("other.h5", "/far")
        cube = file["storage/cube"]
        file["refs"] = np.array([file["types"].ref, file["types/halves"].ref, None], h5py.ref_dtype)
        file["regions"] = np.array([cube.regionref[1:3, 0, 2:9:3]], h5py.regionref_dtype)
        file["axis"] = np.arange(4.0)
        file["axis"].make_scale("axis")
        cube.dims[0].attach_scale(file["axis"])
        file.attrs["title"], file.attrs["a/b"] = "zoo", np.eye(2)
    with open(folder / "zoo.h5", "r+b") as raw:
        raw.write(b"a user block")
    return folder / "zoo.h5"

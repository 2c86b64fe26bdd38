"""What a released version stored opens, whole. test/released has files that each one wrote.

Those named died-* end in what a writer left when it was killed at that point of its second commit.
"""

import shutil

import h5py
import hdf5plugin  # noqa: F401
import numpy as np
import pytest

import h5slab

COUNTING = np.arange(3000, dtype="i4")
AT_FIRST_COMMIT = {"@commit": 1, "gzip": [1] * 3000, "raw": [1] * 3000}
AT_SECOND_COMMIT = {"@commit": 2, "gzip": [2] * 4000, "raw": [2] * 3000}
CLOSED = {
    "@units": "K",
    **dict.fromkeys(["gzip", "zstd", "lz4", "lzf", "bitshuffle"], COUNTING.tolist()),
    "group": {"strings": [b"a", b"bb", "é".encode()], "table": [(1, 0.5), (2, 1.5)]},
    "soft": [(1, 0.5), (2, 1.5)],
}
CONTENTS = {
    "0.1.0/closed.h5": CLOSED,
    "0.1.0/died-before-log.h5": AT_FIRST_COMMIT,
    "0.1.0/died-after-log.h5": AT_SECOND_COMMIT,
    "0.1.0/died-applying-log.h5": AT_SECOND_COMMIT,
    "0.2.0/closed.h5": CLOSED | dict.fromkeys(["blosc", "blosc2", "bzip2"], COUNTING.tolist()),
    "0.2.0/died-before-mark.h5": AT_FIRST_COMMIT,
    "0.2.0/died-after-mark.h5": AT_SECOND_COMMIT,
    "0.2.0/died-before-unmarking.h5": AT_SECOND_COMMIT,
}


def contents(group):
    found = {f"@{name}": value for name, value in group.attrs.items()}
    for name, member in group.items():
        found[name] = member[()].tolist() if hasattr(member, "dtype") else contents(member)
    return found


def read_with(library, path):
    with library.File(path, "r") as file:
        return contents(file)


@pytest.fixture(scope="module")
def released(source):
    return source / "test" / "released"


@pytest.fixture(params=CONTENTS)
def name(request):
    return request.param


@pytest.fixture
def copy(released, name, tmp_path):
    return shutil.copyfile(released / name, tmp_path / "copy.h5")


@pytest.fixture
def command(request):
    return request.getfixturevalue("h5slab")


def test_every_released_file_is_tested(released):
    assert {str(it.relative_to(released)) for it in released.glob("*/*")} == set(CONTENTS)


def test_it_reads_as_it_is_and_stays_so(released, name, copy):
    assert read_with(h5slab, copy) == CONTENTS[name]
    assert copy.read_bytes() == (released / name).read_bytes()


def test_libhdf5_reads_it_after_recover(command, name, copy):
    command("recover", copy)
    assert read_with(h5py, copy) == CONTENTS[name]
    assert read_with(h5slab, copy) == CONTENTS[name]
    command("check", copy)


@pytest.mark.parametrize("writer", [h5slab, h5py], ids=lambda it: it.__name__)
def test_it_can_be_appended_to(command, name, copy, writer):
    if writer is h5py:
        command("recover", copy)
    expected = CONTENTS[name] | {"@later": 5, "added": COUNTING.tolist()}
    with writer.File(copy, "r+") as file:
        for key, member in file.items():
            if getattr(member, "chunks", None) is None:
                continue
            more = [7] * 900 if member.maxshape == (None,) else []
            expected[key] = [*expected[key][:-1], 9, *more]
            member.resize((len(expected[key]),))
            member[-1 - len(more) :] = [9, *more]
        file.create_dataset("added", data=COUNTING, compression="gzip")
        file.attrs["later"] = 5
    assert read_with(h5slab, copy) == expected
    assert read_with(h5py, copy) == expected
    command("check", copy)

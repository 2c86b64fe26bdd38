"""Text of a fixed size keeps its full width, and ends where its type says."""

import h5py
import numpy as np
import pytest
from h5py import h5a, h5d, h5s, h5t

import h5slab

TEXTS = [b"", b"a", b"full"]
STORED = {
    h5t.STR_NULLTERM: [b"\0old", b"a\0ld", b"full"],
    h5t.STR_SPACEPAD: [b"    ", b"a   ", b"full"],
}


@pytest.fixture(params=STORED)
def texts(request, path):
    """A file with the same strings alone, in records, and in arrays within those."""
    text = h5t.C_S1.copy()
    text.set_size(4)
    text.set_strpad(request.param)
    record = h5t.create(h5t.COMPOUND, 12)
    record.insert(b"key", 0, text)
    record.insert(b"pair", 4, h5t.array_create(text, (2,)))
    plain = np.array(STORED[request.param])
    with h5py.File(path, "w") as file:
        for name, type_, data in [(b"plain", text, plain), (b"records", record, plain.repeat(3))]:
            space = h5s.create_simple((3,))
            h5d.create(file.id, name, type_, space).write(h5s.ALL, h5s.ALL, data, type_)
            h5a.create(file.id, name, type_, space).write(data, type_)
        text.commit(file.id, b"type")
    return path


def assert_texts(array, expected=TEXTS):
    columns = [array["key"], *array["pair"].T] if array.dtype.names else [array]
    assert [it.tolist() for it in columns] == [expected] * len(columns)


@pytest.mark.parametrize("name", ["plain", "records"])
def test_text_is_written_whole(texts, name):
    with h5slab.File(texts, "a") as file:
        values = file[name][:]
        assert_texts(values)
        file.copy(name, "copy")
        file.create_merged("merged", [file[name]] * 2, "key" if name == "records" else "x")
        file[name][:] = values[::-1]
        file.attrs.modify(name, file.attrs[name][::-1])
        file.create_dataset("new", (3,), file["type"], fillvalue=b"full")[:2] = ["", "a"]
        file.attrs.create("new", TEXTS, dtype=file["type"])
    with h5py.File(texts) as file:
        for kept in (file["copy"][:], file["merged"][::2], file["new"][:], file.attrs["new"]):
            assert_texts(kept)
        for reversed_ in (file[name][:], file.attrs[name]):
            assert_texts(reversed_, TEXTS[::-1])


@pytest.mark.parametrize("name", ["plain", "records"])
def test_text_ends_in_a_numpy_file(texts, read, name):
    assert_texts(read(texts, name))

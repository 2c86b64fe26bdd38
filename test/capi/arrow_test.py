"""Values exported to Arrow, as pyarrow sees them."""

import ctypes

import h5py
import numpy as np
import pyarrow as pa
import pytest


@pytest.fixture
def export(build, tmp_path):
    """Has h5py write an array, and returns it by way of the C API."""
    library = ctypes.CDLL(build / "lib" / "libh5slab.so")

    def run(data, device_interface=False):
        with h5py.File(tmp_path / "values.h5", "w") as written:
            written["x"] = data
        file, dataset, values = (ctypes.c_void_p() for _ in range(3))
        schema, array = (ctypes.create_string_buffer(128) for _ in range(2))
        statuses = [
            library.h5slab_file_open(bytes(tmp_path / "values.h5"), None, ctypes.byref(file)),
            library.h5slab_dataset_open(file, b"x", ctypes.byref(dataset)),
            library.h5slab_dataset_read_values(dataset, None, None, None, ctypes.byref(values)),
            library.h5slab_values_export_arrow_device(values, schema, array)
            if device_interface
            else library.h5slab_values_export_arrow(values, schema, array),
            library.h5slab_values_close(values),
            library.h5slab_dataset_close(dataset),
            library.h5slab_file_close(file),
        ]
        assert statuses == [0] * 7
        take = pa.Array._import_from_c_device if device_interface else pa.Array._import_from_c
        result = take(ctypes.addressof(array), ctypes.addressof(schema))
        result.validate(full=True)
        return result

    return run


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "u8", "f2", "f4", ">f8"])
@pytest.mark.parametrize("count", [0, 5])
def test_numbers(export, dtype, count):
    data = np.arange(count).astype(dtype)
    assert export(data).equals(pa.array(data.astype(data.dtype.newbyteorder("="))))


def test_strings_are_binary_unless_all_are_utf8(export):
    texts = ["one", "", "é\U0001f600"]
    found = export(np.array(texts, h5py.string_dtype()))
    assert (found.type, found.to_pylist()) == (pa.large_string(), texts)
    for broken in ([b"\xff"], [b"\xc3", b"\xa9"], [b"\xc0\x80"], [b"\xed\xa0\x80"]):
        found = export(np.array(broken, h5py.string_dtype("ascii")))
        assert (found.type, found.to_pylist()) == (pa.large_binary(), broken)


def test_records_with_lists_and_arrays(export):
    dtype = [("hits", h5py.vlen_dtype("i2")), ("at", "f4", (2,)), ("tag", "S2")]
    rows = [(np.arange(3, dtype="i2"), (1, 2), b"ab"), (np.arange(0, dtype="i2"), (3, 4), b"c")]
    assert export(np.array(rows, dtype)).to_pylist() == [
        {"hits": [0, 1, 2], "at": [1, 2], "tag": b"ab"},
        {"hits": [], "at": [3, 4], "tag": b"c\0"},
    ]


def test_host_values_through_the_device_interface(export):
    data = np.array(["one", "", "drei"], dtype=h5py.string_dtype())
    assert export(data, device_interface=True).to_pylist() == ["one", "", "drei"]

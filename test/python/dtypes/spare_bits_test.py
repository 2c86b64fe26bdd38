"""A file holds the values that it was given, and nothing else that was in memory."""

import h5py
import numpy as np
import pytest

import h5slab

# It writes values that are the same in every run, from arrays whose other bytes are not.
WRITER = """
    import os, sys
    import hdf5plugin, h5slab, numpy as np

    def dirty(dtype, count=50):
        dtype = np.dtype(dtype)
        junk = np.full(count * dtype.itemsize, int(os.environ["MALLOC_PERTURB_"]), "u1")
        array = junk.view(dtype)
        set_values(array)
        return array

    def set_values(array):
        if array.dtype.names:
            for name in array.dtype.names:
                set_values(array[name])
        elif array.dtype.char == "g":
            nbytes = 10 if np.finfo("g").nmant == 63 else 16  # Only x86's has spare bytes.
            used = array[..., None].view("u1")[..., :nbytes]
            used[...] = np.array([1.5], "g").view("u1")[:nbytes]
        else:
            array[...] = (np.arange(array.size) % 99).reshape(array.shape)

    inner = np.dtype([("flag", "u1"), ("v", "f4")], align=True)
    padded = np.dtype([("t", "i2"), ("x", "f8"), ("in", inner, (3,)), ("z", "u1")], align=True)
    wide = np.dtype(dict(names=["b", "a"], formats=["g", "i1"], offsets=[48, 1], itemsize=70))
    converted = np.dtype([("t", "i4"), ("x", "f4"), ("in", inner, (3,)), ("z", "u2")], align=True)
    listed = np.dtype([("k", "u1"), ("s", h5slab.string_dtype()), ("in", inner)], align=True)
    storages = [{}, {"chunks": (16,)}]
    for compression in ("gzip", "lzf", "lz4", "zstd", "bitshuffle", hdf5plugin.BZip2()):
        storages.append({"chunks": (16,), "compression": compression, "maxshape": (None,)})

    with h5slab.File(sys.argv[1], "w", threads=1) as f:
        for dtype in (padded, wide, np.dtype("g")):
            for storage in storages:
                group = f.create_group(str(len(f)))
                group.create_dataset("array", data=dirty(dtype), **storage)
                x = group.create_dataset("part", (70,), dtype, fillvalue=dirty(dtype)[0], **storage)
                x[3:53] = dirty(dtype)
                x[[60, 65]] = dirty(dtype, 2)
                x[1:9:2] = dirty(dtype)[7]
                if "maxshape" in storage:
                    x.resize((61,))
                f.flush()
            f.attrs[str(len(f))] = dirty(dtype)
            f.attrs.modify(str(len(f)), dirty(dtype))
            f.create_dataset(f"lists {len(f)}", (2,), h5slab.vlen_dtype(dtype))[1] = dirty(dtype)
        f.create_dataset("tuples", (60,), inner)[...] = [(1, 2.0)] * 60
        f.create_dataset("field", (50,), padded, chunks=(16,))["in"] = dirty(padded)["in"]
        f.create_dataset("converted", (50,), converted)[...] = dirty(padded)
        f["view"] = dirty(padded)[["t", "z"]]
        f["complex"] = dirty("g").view("G")
        f["swapped"] = dirty("g").byteswap().view(">g")
        f.create_dataset("swapping", (50,), ">g")[...] = dirty("g")
        f["strings"] = f.attrs["strings"] = np.array([(1, "one", (2, 3.0))] * 20, listed)
        f.create_dataset("scaled", data=np.ones(50), chunks=(16,), scaleoffset=1)
        f.create_dataset("szip", data=np.arange(50), chunks=(32,), compression="szip")
        f["sorted"] = dirty(padded)
        f.create_merged("merged", [f["sorted"], f["sorted"]], "t")
        f.copy("/0", "copy")
"""


def test_the_same_values_give_the_same_file(tmp_path, run_python, monkeypatch):
    images = []
    for junk in ("85", "187"):
        monkeypatch.setenv("MALLOC_PERTURB_", junk)
        run_python(WRITER, tmp_path / f"{junk}.h5")
        images.append(np.fromfile(tmp_path / f"{junk}.h5", "u1"))
    np.testing.assert_array_equal(*images)


@pytest.mark.parametrize("chunks", [None, (4,)])
def test_gaps_are_zeros(path, rng, chunks):
    dtype = np.dtype(
        {"names": ["b", "a"], "formats": ["u2", "u1"], "offsets": [4, 1], "itemsize": 9}
    )
    raw = rng.integers(1, 256, (10, 9), "u1")
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=raw.view(dtype)[:, 0], chunks=chunks)
    with h5py.File(path) as file:
        found = np.ones_like(raw)
        file["x"].id.read(h5py.h5s.ALL, h5py.h5s.ALL, found, file["x"].id.get_type())
    np.testing.assert_array_equal(found, raw * [0, 1, 0, 0, 1, 1, 0, 0, 0])

"""Blosc, Blosc2, bzip2, szip and ZFP, beside their makers' plugins in h5py."""

import contextlib
import struct

import blosc2
import h5py
import hdf5plugin
import numpy as np
import pytest

import h5slab

ANY_TYPE = {
    "blosc": hdf5plugin.Blosc(),
    "blosc snappy": hdf5plugin.Blosc("snappy", 9, 0),
    "blosc zstd": hdf5plugin.Blosc("zstd", 1, 2),
    "blosc2": hdf5plugin.Blosc2(),
    "blosc2 delta": hdf5plugin.Blosc2("lz4hc", 3, 3),
    "blosc2 in small blocks": {"compression": 32026, "compression_opts": (0, 2040, 0, 0, 5, 1, 1)},
    "blosc2 truncating": hdf5plugin.Blosc2("lz4", 3, 4),
    "blosc2 zlib": hdf5plugin.Blosc2("zlib", 1, 0),
    "blosc2 zstd": {**hdf5plugin.Blosc2("zstd", 1, 2), "fletcher32": True},
    "bzip2": {**hdf5plugin.BZip2(1), "shuffle": True},
}
SZIP = {
    f"szip {coding} {pixels}": {"compression": "szip", "compression_opts": (coding, pixels)}
    for coding, pixels in [("nn", 8), ("ec", 10), ("nn", 32)]
}
ZFP = {
    "zfp": hdf5plugin.Zfp(),
    "zfp accuracy": hdf5plugin.Zfp(accuracy=0.5),
    "zfp expert": hdf5plugin.Zfp(minbits=40, maxbits=300, maxprec=20, minexp=-5),
    "zfp precision": hdf5plugin.Zfp(precision=12),
    "zfp rate": hdf5plugin.Zfp(rate=9.3),
    "zfp reversible": hdf5plugin.Zfp(reversible=True),
}
FILTERS = ANY_TYPE | SZIP | ZFP
CHUNKS = [(701,), (33, 50), (5, 1, 37), (3, 4, 5, 6), (2, 3, 2, 2, 3)]


def types_for(name):
    if name in ZFP:
        return ["f4", "f8", "i4", "i8"]
    # Blosc2's plugin cannot read the arrays that it makes of elements above 255 bytes.
    strings = [] if name in SZIP else ["S3", "S255" if "blosc2" in name else "S300"]
    return ["u1", ">i2", "u2", "f4", ">f8", *strings]


def filters_of(dataset):
    creation = dataset.id.get_create_plist()
    return [creation.get_filter(i)[:3] for i in range(creation.get_nfilters())]


def stored_chunks(dataset):
    starts = [[it.start for it in chunk] for chunk in dataset.iter_chunks()]
    return [dataset.id.read_direct_chunk(tuple(start)) for start in starts]


@pytest.mark.parametrize("name", FILTERS)
def test_each_reads_what_the_other_writes(tmp_path, rng, name):
    samples = []
    for dtype in types_for(name):
        for chunks in CHUNKS:
            shape = (2 * chunks[0] + 1, *chunks[1:-1], chunks[-1] + 2)[-len(chunks) :]
            values = (rng.random(shape) * rng.choice([0, 9, 250])).astype(dtype)
            samples.append((values, chunks))
    for library in (h5py, h5slab):
        with library.File(tmp_path / library.__name__, "w") as file:
            for i, (values, chunks) in enumerate(samples):
                x = file.create_dataset(str(i), data=values, chunks=chunks, **FILTERS[name])
                if name in ANY_TYPE and i % 2:  # libhdf5 then runs the codec.
                    x.resize(values.shape[-1] - 3, axis=values.ndim - 1)
    with (
        h5py.File(tmp_path / "h5py") as theirs,
        h5py.File(tmp_path / "h5slab") as ours,
        h5slab.File(tmp_path / "h5py") as reader,
    ):
        for key, expected in theirs.items():
            assert filters_of(ours[key]) == filters_of(expected)
            np.testing.assert_array_equal(reader[key][...], expected)
            if name in ZFP and expected.ndim > 4:  # No chunk has the filter.
                assert {mask for mask, _ in stored_chunks(ours[key])} == {1}
            np.testing.assert_array_equal(ours[key], expected)
            if name in SZIP or name == "bzip2":
                assert stored_chunks(ours[key]) == stored_chunks(expected)
        sizes = [sum(it.id.get_storage_size() for it in file.values()) for file in (ours, theirs)]
        assert sizes[0] < 1.2 * sizes[1]


def test_no_plugin_is_needed(path, run_python, monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PRELOAD", "::")
    settings = {name: dict(it) for name, it in FILTERS.items()}
    settings |= {name + " by name": {"compression": name} for name in ("blosc", "blosc2", "bzip2")}
    script = f"""
        import sys, h5slab, numpy
        with h5slab.File(sys.argv[1], "w") as file:
            for name, settings in {settings!r}.items():
                x = file.create_dataset(name, (40, 40), "f4", chunks=(16, 32), **settings)
                x[...] = 64
                file.flush()
                x.resize((39, 36))
                assert (x[...] == 64).all(), name
    """
    run_python(script, path)
    with h5py.File(path) as file:
        for name in settings:
            np.testing.assert_array_equal(file[name], np.full((39, 36), 64), name)


@pytest.mark.parametrize("name", ["blosc", "blosc2", "bzip2"])
def test_strings(path, name):
    words = [b"word %d" % i for i in range(500)]
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=words, chunks=(200,), **FILTERS[name])
    for library in (h5py, h5slab):
        with library.File(path) as file:
            assert list(file["x"][:]) == words


@pytest.mark.parametrize("name", ["blosc", "blosc2", "blosc2 zstd", "bzip2", *SZIP, *ZFP])
@pytest.mark.parametrize("chunks", [(600,), (20, 30)])
def test_damaged_chunks(path, rng, name, chunks):
    values = rng.integers(0, 9, chunks).astype("i4")
    count = 200
    with h5py.File(path, "w") as file:
        settings = {**FILTERS[name], "fletcher32": False, "chunks": chunks}
        _, sound = stored_chunks(file.create_dataset("sound", data=values, **settings))[0]
        x = file.create_dataset("x", (count * chunks[0], *chunks[1:]), "i4", **settings)
        for i in range(count):
            damaged = np.frombuffer(sound, "u1").copy()
            if i % 4 == 0:
                damaged = damaged[: rng.integers(1, len(sound) - 2)]
            else:
                damaged[rng.integers(0, len(sound), i % 4)] = rng.choice([0, 1, 6, 127, 128, 255])
            x.id.write_direct_chunk((i * chunks[0], 0)[: len(chunks)], damaged.tobytes())
    errors = {}
    with h5slab.File(path) as file:
        for i in range(count):
            try:
                file["x"][i * chunks[0]]
            except OSError as error:
                errors[i] = str(error)
    assert errors.keys() >= set(range(0, count, 4))  # Not every codec notices changed bytes.
    assert all(f"chunk at ({i * chunks[0]}" in message for i, message in errors.items())


@pytest.mark.parametrize("name", ["blosc", "blosc2", "bzip2", "szip nn 8", "zfp", "zfp rate"])
def test_absurd_stored_parameters(path, rng, name):
    with h5py.File(path, "w", libver="earliest") as file:
        values = rng.integers(0, 9, (20, 30)).astype("f4")
        x = file.create_dataset(
            "x", data=values, chunks=(20, 30), **{**FILTERS[name], "shuffle": False}
        )
        _, _, parameters, title = x.id.get_create_plist().get_filter(0)
    image, stored = path.read_bytes(), struct.pack(f"<{len(parameters)}I", *parameters)
    at = image.index(stored, image.index(title))
    for i in range(len(parameters)):
        for number in (0, 1, 33, 2**31, 2**32 - 1, parameters[i] ^ 0xF0, parameters[i] ^ 0xFF00):
            path.write_bytes(
                image[: at + 4 * i] + struct.pack("<I", number) + image[at + 4 * i + 4 :]
            )
            with h5slab.File(path, "a") as file:
                with contextlib.suppress(OSError):
                    file["x"][...]
                with contextlib.suppress(OSError):
                    file["x"][...] = values


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8"])
def test_zfp_spares_integers_that_it_would_overflow(path, dtype):
    limits = np.iinfo(dtype)
    values = np.array([limits.max, limits.min, limits.max // 2 + 1, 5] * 4 + [64] * 16, dtype)
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(16,), **hdf5plugin.Zfp())
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["x"], values)
        assert [mask for mask, _ in stored_chunks(file["x"])] == [1, 0]


def test_szip_spares_bytes_beyond_its_precision(path, rng):
    values = rng.integers(0, 4096, 1000)
    with h5py.File(path, "w") as file:
        narrow = h5py.h5t.STD_U16LE.copy()
        narrow.set_precision(12)
        for name, shuffle in [("plain", False), ("shuffled", True)]:
            file.create_dataset(
                name, (1000,), h5py.Datatype(narrow), compression="szip", shuffle=shuffle
            )
    with h5slab.File(path, "a") as file:
        file["plain"][:] = file["shuffled"][:] = values
    with h5py.File(path) as file:
        for x in file.values():
            np.testing.assert_array_equal(x, values)
        assert stored_chunks(file["plain"])[0][0] == 0


def test_blosc2_with_large_elements(path, rng):
    values = rng.random((7, 9)).astype("S300")
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=values, compression="blosc2")
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["x"], values)


def with_frame(path, array):
    with h5py.File(path, "w") as file:
        x = file.create_dataset("x", (30, 40), "i4", chunks=(30, 40), **hdf5plugin.Blosc2())
        x.id.write_direct_chunk((0, 0), array.to_cframe())
    with h5slab.File(path) as file:
        return file["x"][...]


def test_frames_of_other_writers(path, rng):
    values = rng.integers(0, 99, (30, 40), "i4")
    values[:16] = 0
    for settings in [
        {"chunks": (16, 25), "blocks": (5, 7)},
        {"chunks": (64, 64), "blocks": (8, 64)},
        # This filter is a plugin of Blosc2's own, so the chunk goes to hdf5plugin.
        {"cparams": {"filters": [blosc2.Filter.BYTEDELTA], "filters_meta": [4]}},
    ]:
        np.testing.assert_array_equal(with_frame(path, blosc2.asarray(values, **settings)), values)
    assert (with_frame(path, blosc2.full((30, 40), 7, "i4")) == 7).all()
    with pytest.raises(OSError, match="another shape"):
        with_frame(path, blosc2.asarray(values.T.copy()))
    for absurd in (blosc2.uninit((30, 40), "i4"), blosc2.zeros((1 << 15, 1 << 15), "i4")):
        with pytest.raises(OSError, match="Blosc2: the stream is damaged"):
            with_frame(path, absurd)


def test_zfp_leaves_the_process_its_cores(path, run_python, monkeypatch):
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    script = """
        import os, sys
        cores = os.sched_getaffinity(0)
        import h5slab
        with h5slab.File(sys.argv[1], "w") as file:
            file.create_dataset("x", data=range(99), compression=32013)
        assert os.sched_getaffinity(0) == cores
    """
    run_python(script, path)

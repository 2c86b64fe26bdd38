"""A dataset that is made after another has its filters, with the parameters that h5py gives."""

import os
import subprocess

import h5py
import hdf5plugin
import numpy as np
import pytest

import h5slab

LOSSLESS = {
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "bitshuffle alone": hdf5plugin.Bitshuffle(256, "none"),
    "bitshuffle, zstd": hdf5plugin.Bitshuffle(64, "zstd", 5),
    "blosc": hdf5plugin.Blosc("zstd", 3, 2),
    "blosc2": hdf5plugin.Blosc2("lz4", 3, 1),
    "bzip2": hdf5plugin.BZip2(5),
    "lz4": hdf5plugin.LZ4(1000),
    "zstd": hdf5plugin.Zstd(7),
    "lzf": {"compression": "lzf", "shuffle": True},
    "szip": {"compression": "szip", "compression_opts": ("ec", 16)},
    "zfp reversible": hdf5plugin.Zfp(reversible=True),
}
LOSSY = {
    "scale-offset": {"scaleoffset": 2, "compression": "gzip", "fillvalue": -9},
    "sperr": hdf5plugin.Sperr(absolute=0.01),
    "sperr with nan": hdf5plugin.Sperr(absolute=0.01, swap=True, missing_value_mode=1),
    "sz": hdf5plugin.SZ(absolute=0.01),
    "sz3": hdf5plugin.SZ3(absolute=0.01),
    "zfp": hdf5plugin.Zfp(),
    "zfp accuracy": hdf5plugin.Zfp(accuracy=0.01),
    "zfp expert": hdf5plugin.Zfp(minbits=8, maxbits=900, maxprec=30, minexp=-20),
    "zfp precision": hdf5plugin.Zfp(precision=24),
    "zfp rate": hdf5plugin.Zfp(rate=24),
}
FOR_IMAGES = {"fcidecomp": hdf5plugin.FciDecomp(), "htj2k": hdf5plugin.Htj2k()}
FILTERS = LOSSLESS | LOSSY | FOR_IMAGES


def filters_of(dataset):
    creation = dataset.id.get_create_plist()
    return [creation.get_filter(i)[0:3:2] for i in range(creation.get_nfilters())]


def values_for(name, shape=(40, 48)):
    values = np.random.default_rng(1).normal(5, size=shape)
    return (values * 3).astype("u2") if name in FOR_IMAGES else values.astype("f4")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "models.h5"
    with h5py.File(path, "w") as file:
        for name, settings in FILTERS.items():
            file.create_dataset(name, data=values_for(name), chunks=(20, 24), **settings)
    return path


def assert_copied(models, path, prefix=""):
    with h5py.File(models) as old, h5py.File(path) as new:
        for name, model in old.items():
            assert filters_of(new[prefix + name]) == filters_of(model), name
            np.testing.assert_array_equal(new[prefix + name], model, name)


@pytest.mark.parametrize(
    "plugins", ["absent", "installed", "on the path", "imported first", "imported later"]
)
def test_copies(models, path, run_python, monkeypatch, plugins):
    is_on_path = plugins in ("on the path", "imported later")
    monkeypatch.setenv("HDF5_PLUGIN_PATH", hdf5plugin.PLUGIN_PATH if is_on_path else "/no/folder")
    monkeypatch.setenv("PATH", "")
    if plugins == "absent":
        monkeypatch.setenv("HDF5_PLUGIN_PRELOAD", "::")
    script = """
        import sys, h5slab
        models, path, plugins = sys.argv[1:]
        if plugins == "imported first":
            import hdf5plugin
        with h5slab.File(models) as old, h5slab.File(path, "w") as new:
            for name in old:
                for prefix in ("first ", "second "):
                    old.copy(name, new, prefix + name)
            if plugins == "imported later":
                import hdf5plugin
            for name in old:
                like = new.create_dataset_like("like " + name, old[name])
                try:
                    assert (new["second " + name][:] == old[name][:]).all()
                    like[:] = old[name][:]
                except (OSError, ValueError) as error:
                    assert plugins == "absent" and "no plugin" in str(error), error
                old.copy(name, new, "third " + name)
    """
    run_python(script, models, path, plugins)
    for prefix in ("first ", "second ", "third "):
        assert_copied(models, path, prefix)
    with h5py.File(path) as file:
        for name in FILTERS:
            assert filters_of(file["like " + name]) == filters_of(file["first " + name]), name
            if plugins != "absent" or name in LOSSLESS or "zfp" in name:
                np.testing.assert_allclose(file["like " + name], file["first " + name], atol=0.05)


def test_h5py_works_beside_the_plugins_that_were_found(models, run_python, monkeypatch):
    monkeypatch.delenv("HDF5_PLUGIN_PATH", raising=False)
    monkeypatch.setenv("PATH", "")
    script = """
        import sys, h5slab
        def read(library):
            with library.File(sys.argv[1]) as file:
                return [file[name][:].tobytes() for name in file]
        first = read(h5slab)
        assert not {"h5py", "hdf5plugin"} & sys.modules.keys()
        import h5py, hdf5plugin
        assert first == read(h5py) == read(h5slab)
        with h5py.File.in_memory() as file:
            x = file.create_dataset("x", data=[1.0] * 99, **hdf5plugin.SZ3(absolute=0.1))
            file.flush()
            assert x.id.read_direct_chunk((0,))[0] == 0
    """
    run_python(script, models)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("shape", [(30, 16), (10, 1, 12, 16), (400,)])
def test_another_shape_and_type(models, path, name, shape):
    if len(shape) != 2 and (name in FOR_IMAGES or (len(shape) == 1 and "sperr" in name)):
        shape = (16, 30)
    values = values_for(name, shape)
    values = values if name in FOR_IMAGES else values.astype("f8")
    with h5slab.File(models) as old, h5slab.File(path, "w") as new:
        model = old[name]
        new.create_dataset_like("like", model, shape=shape, dtype=values.dtype, chunks=shape)
        new["like"][...] = values
        keys = "compression", "compression_opts", "shuffle", "scaleoffset", "fillvalue"
        new.create_dataset(
            "named", data=values, chunks=shape, **{k: getattr(model, k) for k in keys}
        )
    with h5py.File(path, "a") as file:
        file.create_dataset("expected", data=values, chunks=shape, **FILTERS[name])
    with h5py.File(path) as file:
        for made in ("like", "named"):
            assert filters_of(file[made]) == filters_of(file["expected"])
            np.testing.assert_array_equal(file[made], file["expected"])


def test_repack(models, path, build):
    def repack(*arguments, **plugins):
        command = [build / "bin" / "h5slab", "repack", *arguments, models, path]
        subprocess.run(command, env=os.environ | plugins, check=True, capture_output=True)

    for plugins in ({"HDF5_PLUGIN_PRELOAD": "::"}, {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}):
        repack(**plugins)
        assert_copied(models, path)
    repack("-l", "CHUNK=10x16", HDF5_PLUGIN_PATH=hdf5plugin.PLUGIN_PATH)
    with h5py.File(models) as old, h5py.File(path, "a") as new:
        for name in FILTERS:
            np.testing.assert_array_equal(new[name], old[name], name)
        for name in LOSSLESS.keys() - {"zfp reversible"}:
            expected = new.create_dataset(None, (40, 48), "f4", chunks=(10, 16), **LOSSLESS[name])
            assert filters_of(new[name]) == filters_of(expected), name


@pytest.mark.parametrize("name", [*LOSSLESS, "sz", "zfp rate", "scale-offset"])
def test_merge(path, name):
    values = np.arange(500, dtype="f4")
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(100,), **FILTERS[name])
    with h5slab.File(path, "a") as file:
        values = np.sort(file["x"][:]).repeat(2)
        file.create_merged("merged", [file["x"], file["x"]], "x")
    with h5py.File(path, "a") as file:
        merged = file["merged"]
        settings = LOSSLESS.get(name, {"shuffle": True, "compression": "gzip"})
        expected = file.create_dataset(None, merged.chunks, "f4", chunks=merged.chunks, **settings)
        assert filters_of(merged) == filters_of(expected)
        np.testing.assert_array_equal(merged, values)


def test_filters_that_h5py_has_no_word_for(path):
    with h5py.File(path, "w") as file:
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_filter(32008, h5py.h5z.FLAG_OPTIONAL, ())
        file.create_dataset("x", (64,), "i4", chunks=(32,), compression="gzip", dcpl=creation)
    with h5slab.File(path, "a") as file:
        assert (file["x"].compression, file["x"].compression_opts) == ("gzip", 4)
        file.create_dataset_like("y", file["x"], dtype="i2", compression_opts=9)[:] = range(64)
    with h5py.File(path) as file:
        assert filters_of(file["y"]) == [(32008, (0, 4, 2, 0, 0)), (1, (9,))]
        assert list(file["y"]) == list(range(64))


@pytest.mark.parametrize("name", ["bitshuffle", "lzf", "zstd"])
def test_a_copy_of_strings(path, name):
    words = [b"word %d" % i for i in range(100)]
    with h5slab.File(path, "w") as file:
        file.create_dataset("x", data=words, chunks=(32,), compression=name)
        file.copy("x", "y")
    with h5py.File(path) as file:
        assert filters_of(file["y"]) == filters_of(file["x"])
        assert list(file["y"]) == words


def test_lzf_without_parameters_can_grow(path):
    with h5py.File(path, "w") as file:
        file.create_dataset(
            "x", data=np.arange(100) // 9, chunks=(64,), maxshape=(None,), compression="lzf"
        )
    # In a version 1 header, the number of parameters comes just before the filter's name.
    image = path.read_bytes()
    assert image.count(b"\3\0lzf\0") == 1
    path.write_bytes(image.replace(b"\3\0lzf\0", b"\0\0lzf\0"))
    with h5slab.File(path, "a") as file:
        file["x"].resize((200,))
        file["x"][100:] = np.arange(100, 200) // 9
        file["x"].resize((190,))
    with h5py.File(path) as file:
        assert filters_of(file["x"]) == [(32000, ())]
        np.testing.assert_array_equal(file["x"], np.arange(190) // 9)

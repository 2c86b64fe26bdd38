"""`h5slab repack`, judged by h5py and h5diff."""

import os
import random
import re
import resource
import signal
import struct

import h5py
import hdf5plugin
import numpy as np
import pytest

RULES = ["", "-L", "-f SHUF -f GZIP=1 -f FLET", "-f NONE", "-l CONTI", "-l COMPA", "-l CHUNK=7"]
EMBEDDING = ["--other-files", "any"]  # A rule for all datasets meets one with external storage.


@pytest.fixture
def repack(h5slab, tmp_path):
    """Runs `h5slab repack`, and opens the copy."""

    def run(*arguments):
        h5slab("repack", *arguments, tmp_path / "out.h5")
        return h5py.File(tmp_path / "out.h5")

    return run


@pytest.mark.parametrize("rules", RULES)
def test_the_copy_is_equal_and_sound(h5slab, zoo, rules):
    copy = zoo.with_name("repacked.h5")
    h5slab("repack", *rules.split(), *EMBEDDING, zoo, copy)
    h5slab("diff", zoo, copy)
    h5slab("check", copy)
    assert copy.read_bytes()[:512] == zoo.read_bytes()[:512]


@pytest.mark.parametrize("rules", RULES)
def test_h5diff_finds_the_copy_equal(h5slab, hdf5_tool, zoo, rules):
    copy = zoo.with_name("repacked.h5")
    h5slab("repack", *rules.split(), *EMBEDDING, "-i", zoo, "-o", copy)
    result = hdf5_tool("h5diff", zoo, copy)
    assert result.returncode == 0, result.stdout


def test_without_rules_only_addresses_change(h5slab, zoo):
    def structure(path):
        text = h5slab("dump", "-p", "-q", "creation_order", path).stdout
        return re.sub(r"OFFSET \d+|\d{14}|\w+\.h5", "", text).splitlines()

    copy = zoo.with_name("repacked.h5")
    h5slab("repack", zoo, copy)
    assert structure(copy) == structure(zoo)


def test_references_scales_and_order_survive(repack, zoo):
    with repack("-f", "GZIP=2", *EMBEDDING, zoo) as copy, h5py.File(zoo) as original:
        cube = copy["storage/cube"]
        assert cube.dims[0][0] == copy["axis"]
        assert [copy[each].name if each else None for each in copy["refs"]] == [
            "/types",
            "/types/halves",
            None,
        ]
        np.testing.assert_array_equal(cube[copy["regions"][0]].ravel(), cube[1:3, 0, 2:9:3].ravel())
        assert copy["again"] == copy["storage/line"]
        assert copy["types/points"].id.get_type().committed()
        for path in ("/", "many names"):
            assert list(copy[path]) == list(original[path])
        assert sorted(copy["many names"].attrs) == sorted(original["many names"].attrs)


def test_rules_apply_to_what_they_name(repack, h5slab, zoo, tmp_path):
    rules = ["-f", "GZIP=9", "-f", "storage/line, /storage/sparse:UD=32015,0,1,5", "-m", "0.5K"]
    with repack(
        *rules, "-l", "/storage/cube : chunk = 1 \u00d7 99 \u00d7 5", "-l", "again:CHUNK=1e2", zoo
    ) as copy:
        assert (copy["storage/cube"].compression_opts, copy["storage/cube"].shuffle) == (9, False)
        assert copy["storage/cube"].chunks == (1, 6, 5)
        assert copy["again"].chunks == (100,)
        assert copy["again"].id.get_create_plist().get_filter(0)[::2] == (hdf5plugin.ZSTD_ID, (5,))
        assert copy["storage/sparse"].id.get_num_chunks() == 2
        assert copy["axis"].chunks is None
    result = h5slab("repack", "-v", "-l", "CONTI", *EMBEDDING, zoo, tmp_path / "out.h5")
    assert '"/storage/sparse": it can grow' in result.stderr
    assert re.search(r"dataset +/storage/cube: contiguous; from .* to 5.62 KiB", result.stdout)


@pytest.mark.parametrize("rule", ["SZIP=8,NN", "NBIT", "SOFF=0,IN"])
def test_the_filters_of_libhdf5(h5slab, tmp_path, rule):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"] = np.arange(4000, dtype="i4") % 100
    h5slab("repack", "-f", rule, "in.h5", "once.h5", cwd=tmp_path)
    h5slab("repack", "-l", "CHUNK=500", "once.h5", "twice.h5", cwd=tmp_path)
    with h5py.File(tmp_path / "twice.h5") as copy:
        assert (
            copy["x"].id.get_create_plist().get_filter(0)[0]
            == {"SZ": 4, "NB": 5, "SO": 6}[rule[:2]]
        )
        np.testing.assert_array_equal(copy["x"], np.arange(4000) % 100)


@pytest.mark.parametrize("seed", range(10))
def test_rechunking_in_little_memory(repack, tmp_path, seed):
    choose = random.Random(seed)
    shape = [choose.randint(1, 50) for _ in range(choose.randint(1, 3))]
    before, after = ([choose.randint(1, n) for n in shape] for _ in range(2))
    with h5py.File(tmp_path / "in.h5", "w") as file:
        x = file.create_dataset("x", shape, "i4", chunks=tuple(before), compression=1, fillvalue=3)
        part = tuple(slice(choose.choice([0, choose.randrange(n)]), None) for n in shape)
        x[part] = np.arange(x[part].size).reshape(x[part].shape)
        expected = x[...]
    rule = "CHUNK=" + "x".join(map(str, after))
    with repack("-l", rule, "--memory", choose.choice(["1K", "64M"]), tmp_path / "in.h5") as copy:
        assert (copy["x"].chunks, copy["x"].compression) == (tuple(after), "gzip")
        np.testing.assert_array_equal(copy["x"], expected)


def test_chunks_that_stay_as_they_are_need_no_plugin(repack, tmp_path):
    values = np.random.default_rng(5).normal(size=(16, 16))
    filters = {"sz3": hdf5plugin.SZ3(absolute=0.1), "bitshuffle": hdf5plugin.Bitshuffle()}
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for name, options in filters.items():
            file.create_dataset(name, data=values, chunks=(8, 8), **options)
    with repack(tmp_path / "in.h5") as copy, h5py.File(tmp_path / "in.h5") as original:
        for name in filters:
            ours, theirs = copy[name].id, original[name].id
            assert ours.get_create_plist().get_filter(0) == theirs.get_create_plist().get_filter(0)
            assert ours.read_direct_chunk((8, 0)) == theirs.read_direct_chunk((8, 0))


def test_types_that_are_needed_early_or_have_no_name(repack, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["z"], file["gone"] = np.dtype("i2"), np.dtype("f4")
        file["gone"].attrs["kept"] = 1
        for name, type_name in [("a", "z"), ("b", "gone"), ("c", "gone")]:
            file.create_dataset(name, data=[1, 2], dtype=file[type_name])
        del file["gone"]
    with repack(tmp_path / "in.h5") as copy:
        assert list(copy) == ["a", "b", "c", "z"]
        address = {name: h5py.h5o.get_info(copy[name].id.get_type()).addr for name in "abc"}
        assert address["a"] == h5py.h5o.get_info(copy["z"].id).addr
        assert address["b"] == address["c"]
        assert h5py.Datatype(copy["b"].id.get_type()).attrs["kept"] == 1


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))


@pytest.mark.parametrize("existed", [False, True])
@pytest.mark.parametrize(
    ("rules", "cause", "hindrance"),
    [
        ("-f NONE", 'cannot copy "/y"', None),
        ("-f UD=400,0,1,1", "no plugin", None),
        ("-l x:CHUNK=2x2", "do not fit", None),
        ("-f X:SHUF", 'did you mean "/x"?', None),
        ("", "too large", limit_file_size),
    ],
)
def test_a_failure_leaves_no_output(h5slab, tmp_path, existed, rules, cause, hindrance):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"] = np.arange(9000)
        file.create_dataset("y", (9,), "i4", compression=1).id.write_direct_chunk((0,), b"damaged")
    if existed:
        (tmp_path / "out.h5").write_text("earlier")
    arguments = [*rules.split(), "in.h5", "out.h5"]
    assert (
        cause in h5slab("repack", *arguments, cwd=tmp_path, expect=1, preexec_fn=hindrance).stderr
    )
    assert len(list(tmp_path.iterdir())) == 1 + existed
    assert not existed or (tmp_path / "out.h5").read_text() == "earlier"


def test_the_input_is_not_the_output(h5slab, zoo):
    assert "is the input" in h5slab("repack", zoo, zoo, expect=1).stderr


@pytest.mark.parametrize(
    ("dtype", "lossy"),
    [("f8", {"scaleoffset": 1}), ("i4", {"scaleoffset": 4}), ("f8", hdf5plugin.Zfp(rate=8))],
)
def test_rechunking_keeps_the_values_of_a_lossy_dataset(h5slab, tmp_path, dtype, lossy):
    paths = tmp_path / "in.h5", tmp_path / "out.h5"
    with h5py.File(paths[0], "w") as file:
        values = np.repeat(np.arange(6) * 100.37, 8) + np.random.default_rng(1).random(48) * 9
        file.create_dataset("x", data=values.astype(dtype), chunks=(8,), **lossy)
    environment = os.environ | {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}
    for length in (7, 8):
        message = h5slab("repack", "-l", f"CHUNK={length}", *paths, env=environment).stderr
        with h5py.File(paths[0]) as original, h5py.File(paths[1]) as copy:
            np.testing.assert_array_equal(copy["x"], original["x"])
            assert copy["x"].chunks == (length,)
            assert (copy["x"].compression == "gzip") == ("lossy" in message) == (length == 7)


def test_a_fill_value_with_a_reference_in_it(repack, tmp_path):
    record = np.dtype([("n", "i4"), ("to", h5py.ref_dtype)])
    with h5py.File(tmp_path / "in.h5", "w", libver="earliest") as file:
        file["gap"], file["target"] = np.arange(999), 1
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_fill_value(np.array((123456789,), [("n", "i4")]))
        stored = h5py.h5t.py_create(record, logical=True)
        h5py.h5d.create(file.id, b"x", stored, h5py.h5s.create_simple((2,)), creation)
        address = h5py.h5o.get_info(file["target"].id).addr
    # h5py cannot set the reference, and the earliest format has no checksum to spoil.
    null, set_ = (struct.pack("<iQ", 123456789, it) for it in (0, address))
    (tmp_path / "in.h5").write_bytes((tmp_path / "in.h5").read_bytes().replace(null, set_))
    with repack(tmp_path / "in.h5") as copy:
        assert [(n, copy[to].name) for n, to in copy["x"]] == [(123456789, "/target")] * 2


@pytest.mark.parametrize("plugin", [hdf5plugin.Blosc(), hdf5plugin.Bitshuffle()])
def test_plugins_that_link_no_libhdf5_can_write(h5slab, tmp_path, plugin):
    values = np.arange(5000) % 77
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=(900,), **plugin)
    environment = os.environ | {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}
    h5slab("repack", "-l", "CHUNK=700", tmp_path / "in.h5", tmp_path / "out.h5", env=environment)
    with h5py.File(tmp_path / "out.h5") as file:
        assert file["x"].id.get_create_plist().get_filter(0)[0] == plugin.filter_id
        assert np.array_equal(file["x"], values)


@pytest.mark.parametrize("place", ["dataset", "attribute"])
def test_arrays_of_compounds_with_lists_are_kept_or_refused(h5slab, tmp_path, place):
    """An old libhdf5 frees each element's lists as it writes the next."""
    rows = np.zeros(3, [("pair", [("items", h5py.vlen_dtype("i4")), ("number", "i4")], 2)])
    for length, index in enumerate(np.ndindex(3, 2), start=1):
        rows["pair"]["items"][index] = np.arange(length, dtype="i4")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        (file if place == "dataset" else file.attrs)["x"] = rows
    result = h5slab("repack", tmp_path / "in.h5", tmp_path / "out.h5", expect=None)
    if result.returncode != 0:
        assert "libhdf5 1.14.4 or later" in result.stderr
        assert not (tmp_path / "out.h5").exists()
        return
    with h5py.File(tmp_path / "out.h5") as file:
        copy = file["x"][...] if place == "dataset" else file.attrs["x"]
    found = [items.tolist() for items in copy["pair"]["items"].flat]
    assert found == [list(range(length)) for length in range(1, 7)]

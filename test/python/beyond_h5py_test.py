"""Batches, explain, more filters, and what h5py refuses."""

import h5py
import hdf5plugin  # noqa: F401
import numpy as np
import pytest
from comparing import assert_same

import h5slab


@pytest.fixture
def file(path):
    with h5slab.File(path, "w") as opened:
        yield opened


@pytest.mark.parametrize("key", [np.s_[3::2], np.s_[::-3, 1:], np.s_[...]])
def test_batches_fit_and_end_with_chunks(file, key):
    rows = np.arange(500).repeat(4).reshape(500, 4)
    dataset = file.create_dataset("x", data=rows, chunks=(20, 4))
    batches = list(dataset.batches(key, max_bytes=1000))
    assert_same(np.concatenate(batches), rows[key])
    assert all(batch.nbytes <= 1000 for batch in batches)
    assert all(batch.nbytes > 500 for batch in batches[:-1])
    chunks = [set(batch[:, 0] // 20) for batch in batches]
    assert sum(map(len, chunks)) == len(set.union(*chunks))


def test_batches_of_strings_count_their_text(file):
    words = [[f"{i:0100}", ""] for i in range(60)]
    batches = list(file.create_dataset("x", data=words).asstr().batches(max_bytes=1000))
    assert np.concatenate(batches).tolist() == words
    assert max(map(len, batches)) <= 10


def test_batches_see_writes_and_refuse_at_once(file):
    dataset = file.create_dataset("x", data=[1, 2, 3])
    batches = dataset.batches(max_bytes=1)
    assert next(batches) == [1]
    dataset[1] = 7
    assert next(batches) == [7]
    with pytest.raises(ValueError, match="no axis"):
        dataset.batches(0)
    with pytest.raises(ValueError, match="max_bytes"):
        dataset.batches(max_bytes=0)


def test_explain_counts_chunks(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", 1000, "f4", chunks=100, compression="gzip")[:500] = 1
    report = h5slab.File(path)["x"].explain(np.s_[1::200])
    counts = report.chunks_total, report.chunks_touched, report.chunks_unwritten
    assert (*counts, report.returned_nbytes) == (10, 5, 2, 20)
    assert "deflate" in report.path
    assert (report.decode, report.gather) == ("host", "host")


def test_sel_and_device_mean_the_same_everywhere(file):
    dataset = file.create_dataset("x", data=np.arange(6), chunks=2)
    for device in (False, None, np.False_):
        assert_same(next(dataset.batches(None, device=device)), np.arange(6))
    assert dataset.explain(device=0) == dataset.explain(device=True) != dataset.explain()
    for use in (dataset.batches, dataset.explain, dataset.device.read):
        with pytest.raises(TypeError, match="GPU's number"):
            use(device="cuda")
        with pytest.raises(ValueError, match="-1"):
            use(device=-1)


@pytest.mark.parametrize(
    ("name", "number"), [("zstd", 32015), ("lz4", 32004), ("bitshuffle", 32008), ("lzf", 32000)]
)
def test_h5py_reads_each_compressor(file, path, rng, name, number):
    noise = rng.integers(0, 256, 5000, "u1")
    data = {
        "noise": noise,
        "steps": np.arange(5000) // 100,
        "words": np.array(["a", "b"] * 99, "T"),
    }
    for key, values in data.items():
        dataset = file.create_dataset(
            key, data=values, chunks=min(len(values), 999), compression=name
        )
        file.flush()
        dataset[3] = values[3]
    file.close()
    with h5py.File(path) as theirs:
        for key, values in data.items():
            assert theirs[key].filter_ids == (number,)
            assert_same(theirs[key].astype(values.dtype)[:], values)
        assert theirs["steps"].id.get_storage_size() < 10000


def test_strings_convert_where_h5py_refuses(file):
    fixed = file.create_dataset("x", data=["ü", "abc"], dtype=h5slab.string_dtype("utf-8", 4))
    assert fixed.astype(object)[:].tolist() == ["ü".encode(), b"abc"]
    fixed[:] = np.array([b"x", b"yz"])
    assert fixed.astype("S1")[:].tolist() == [b"x", b"y"]
    variable = file.create_dataset("y", data=np.array(["ü", "b"]), dtype=h5slab.string_dtype())
    assert variable.asstr()[:].tolist() == ["ü", "b"]


def test_numbers_become_an_array_of_objects(file):
    assert_same(np.array(file.create_dataset("x", data=[1, 2]), object), np.array([1, 2], object))


def test_lists_keep_their_byte_order_and_nest(file):
    swapped = file.create_dataset("x", 1, h5slab.vlen_dtype(">u2"))
    swapped[0] = [1, 2]
    assert_same(swapped[0], np.array([1, 2], ">u2"))
    nested = file.create_dataset("y", 2, h5slab.vlen_dtype(h5slab.string_dtype()))
    nested[:] = [["a", "bc"], ["d"]]
    assert [it.tolist() for it in nested] == [[b"a", b"bc"], [b"d"]]


def test_assigning_some_fields_keeps_the_others(file):
    records = np.array([(1, 2, 3)] * 2, [("a", "i4"), ("b", "i4"), ("c", "i4")])
    dataset = file.create_dataset("x", data=records)
    dataset["a", "b"] = np.zeros_like(records)
    dataset["c", "a", 1] = (8, 9)
    assert dataset[:].tolist() == [(0, 0, 3), (9, 0, 8)]

    nested = file.create_dataset("y", data=np.array([(records,)], [("pair", records.dtype, 2)]))
    nested[:] = np.zeros(1, [("pair", records[["b"]].dtype, 2)])
    assert nested["pair"].tolist() == [[(1, 0, 3)] * 2]


def test_bad_input_changes_nothing(file):
    words = file.create_dataset("words", data=["a", "b"])
    file.attrs["old"] = 1
    with pytest.raises(TypeError, match="expected a string, found int"):
        words[:] = ["c", 3]
    with pytest.raises(TypeError, match="expected a string"):
        file.create_dataset("new", data=["c", 3], dtype=h5slab.string_dtype())
    with pytest.raises(ValueError, match="NUL"):
        file.attrs["old"] = "a\0b"
    assert (list(file), list(words), file.attrs["old"]) == (["words"], [b"a", b"b"], 1)


@pytest.mark.parametrize(
    "tag", [b"NUMPY:O", b"NUMPY:<M8[s]", b"NUMPY:(", b"NUMPY:\xff", b"NUMPY:O,O"]
)
def test_a_tag_that_lies_gives_plain_bytes(path, tag):
    nbytes = 8 if tag == b"NUMPY:O" else 16
    with h5py.File(path, "w") as file:
        opaque = h5py.h5t.create(h5py.h5t.OPAQUE, nbytes)
        opaque.set_tag(tag)
        h5py.h5d.create(file.id, b"x", opaque, h5py.h5s.create_simple((2,)))
    assert_same(h5slab.File(path)["x"][:], np.zeros(2, f"V{nbytes}"))


def test_a_name_stays_text_where_it_is_printed(file):
    group = file.create_group("\x1b[2J")
    with pytest.raises(KeyError) as failure:
        group["\x1b[2J"]
    assert "\x1b" not in repr(group) + failure.value.args[0]

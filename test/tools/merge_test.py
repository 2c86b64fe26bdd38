"""merge, against NumPy's stable sort."""

import os

import h5py
import numpy as np
import pytest

IS_FULL = bool(os.environ.get("H5SLAB_TEST_FULL"))
TEXT = h5py.string_dtype()
WORDS = [b"", b"a", b"b", b"long word", b"long word 2", "long wörd".encode()]
KEYS = {"i": ">i2", "u": "u8", "f": "f4", "h": "f2", "s": "S12", "v": TEXT}
OTHERS = {
    "id": "i8",
    "grid": ("u1", (2, 3)),
    "at": [("x", "f8"), ("label", TEXT)],
    "hits": h5py.vlen_dtype("i4"),
    "note": TEXT,
    "z": "c8",
    "good": "?",
}


def random_rows(rng, count):
    rows = np.zeros(count, [*KEYS.items(), *OTHERS.items()])
    rows["i"] = rng.integers(-3, 3, count)
    rows["u"] = rng.choice(np.array([0, 2**63, 2**64 - 2, 2**64 - 1], "u8"), count)
    rows["f"], rows["h"] = rng.choice([np.nan, -np.inf, np.inf, -0.0, 0.0, -1.5, 2], (2, count))
    for column in (rows["s"], rows["v"], rows["note"], rows["at"]["label"]):
        column[:] = rng.choice(np.array(WORDS, object), count)
    rows["id"], rows["at"]["x"], rows["z"] = rng.integers(1, 2**20, (3, count))
    rows["grid"], rows["good"] = rng.integers(0, 256, (count, 2, 3)), rng.integers(0, 2, count)
    for i in range(count):
        rows["hits"][i] = np.arange(rng.integers(1, 4), dtype="i4")
    return rows


def order_of(rows, keys):
    """Stable, and with NaN last in both directions."""
    ranks = []
    for name, is_descending in keys:
        rank = np.unique(rows[name], return_inverse=True)[1] * (-1 if is_descending else 1)
        ranks.append(np.where(rows[name] != rows[name], len(rows), rank))
    return np.lexsort(ranks[::-1])


def write_table(rng, file, rows, is_group):
    def options():
        chunked = {"chunks": (int(rng.integers(1, 99)),), "maxshape": (None,), "compression": 1}
        return chunked if rng.random() < 0.7 else {}

    parts = {f"t/{name}": (rows[name], rows.dtype[name]) for name in rows.dtype.names}
    for path, (data, dtype) in (parts if is_group else {"t": (rows, rows.dtype)}).items():
        dataset = file.create_dataset(path, (len(rows),), dtype, **options())
        if len(rows) > 0:
            dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, data.copy(), h5py.h5t.py_create(dtype))


def as_text(column):
    return repr(column.tolist())


@pytest.mark.parametrize("seed", range(300 if IS_FULL else 14))
def test_every_column_follows_its_keys(h5slab, tmp_path, seed):
    rng = np.random.default_rng(seed)
    keys = [
        (name, rng.random() < 0.5) for name in rng.permutation(list(KEYS))[: rng.integers(1, 4)]
    ]
    inputs, lacking = [], []
    for i in range(rng.integers(1, 5)):
        rows = random_rows(rng, int(rng.integers(200)) if rng.random() < 0.8 else 0)
        rows = rows[order_of(rows, keys)]
        absent = [name for name in ("id", "grid", "note") if i > 0 and rng.random() < 0.2]
        for name in absent:
            rows[name] = b"" if name == "note" else 0
        names = [name for name in rng.permutation(rows.dtype.names) if name not in absent]
        with h5py.File(tmp_path / f"{i}.h5", "w") as file:
            kept = rows[names].astype([(name, rows.dtype[name]) for name in names])
            write_table(rng, file, kept, is_group=rng.random() < 0.5)
        inputs.append(rows)
        lacking.append(absent)

    key_text = ",".join(name + ":desc" * is_descending for name, is_descending in keys)
    files = [tmp_path / f"{i}.h5" for i in range(len(inputs))]
    memory = rng.choice(["1", "100K", "1G"])
    h5slab(
        "merge", *files, "-t", "t", "-k", key_text, "--memory", memory, "-o", tmp_path / "out.h5"
    )

    everything = np.concatenate(inputs)
    order = order_of(everything, keys)
    with h5py.File(tmp_path / "out.h5") as file:
        table = file["t"] if isinstance(file["t"], h5py.Group) else file["t"][...]
        for name in everything.dtype.names:
            assert as_text(table[name][...]) == as_text(everything[name][order]), name
        masks = file.get("t_validity", {})
        assert set(masks) == {name for absent in lacking for name in absent}
        for name, mask in masks.items():
            has_it = np.repeat([name not in absent for absent in lacking], list(map(len, inputs)))
            # The last byte's spare bits are set.
            assert np.array_equal(mask, ~np.packbits(~has_it[order], bitorder="little"))


@pytest.fixture
def merge(h5slab, tmp_path):
    """Merges the tables "a" and "b" that `write` makes. Gives the message, or the open result."""

    def run(write, key, expect=0):
        with h5py.File(tmp_path / "in:put.h5", "w") as file:
            write(file)
        arguments = ["in:put.h5:a", "in:put.h5:/b", "-k", key, "-o", "out.h5", "--name", "all"]
        result = h5slab("merge", *arguments, expect=expect, cwd=tmp_path)
        assert (tmp_path / "out.h5").exists() == (expect == 0)
        return result.stderr if expect else h5py.File(tmp_path / "out.h5")

    return run


def test_fill_values_unwritten_chunks_and_filters(merge):
    def write(file):
        file["a/t"] = np.array([1, 5], ">i4")
        file.create_dataset("b/t", (4,), "<i4", chunks=(2,), fillvalue=5)[:2] = [0, 2]
        file.create_dataset("b/e", data=[0.5, 1, 2, 3], fillvalue=-9, compression="lzf")

    with merge(write, "t") as file:
        assert file["all/t"][...].tolist() == [0, 1, 2, 5, 5, 5]
        assert file["all/e"][...].tolist() == [0.5, -9, 1, -9, 2, 3]
        assert file["all_validity/e"][...].tolist() == [0b1111_0101]


@pytest.mark.parametrize(
    ("given", "stored"), [({"compression": 7}, (7, None)), ({"scaleoffset": 0}, (None, 0))]
)
def test_plain_datasets_keep_lossless_filters(merge, given, stored):
    def write(file):
        file.create_dataset("a", data=[3, 1], **given)
        file["b"] = [2]

    with merge(write, "x:desc") as file:
        assert file["all"][...].tolist() == [3, 2, 1]
        assert (file["all"].compression_opts, file["all"].scaleoffset) == stored


@pytest.mark.parametrize(
    ("second", "parts"),
    [
        ({"b/t": [1.0, np.nan, 2.0]}, ["in:put.h5", '"/b"', "row 2 belongs before row 1"]),
        ({"b/t": [1]}, ['column "t" holds int64', '"/a" it holds float64']),
        ({"b/u": [1.0]}, ['"/b"', 'no column "t"']),
        ({"b/t": [[1.0]]}, ['"/b/t"', "must be 1-D"]),
        ({"b/t": [1.0], "b/r": np.array([None], h5py.ref_dtype)}, ['"r" holds references']),
    ],
)
def test_inputs_that_do_not_go_together(merge, second, parts):
    message = merge(lambda file: file.update({"a/t": [0.5], **second}), "t", expect=1)
    assert all(part in message for part in parts), message


def test_utf8_takes_in_ascii(merge):
    def write(file):
        file["a"] = np.array([b"a"], h5py.string_dtype("ascii"))
        file["b"] = ["é"]

    with merge(write, "x") as file:
        assert file["all"].asstr()[:].tolist() == ["a", "é"]


def test_an_input_is_never_the_output(h5slab, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["t"] = [1]
    result = h5slab("merge", "a.h5:t", "-k", "x", "-o", "a.h5", expect=1, cwd=tmp_path)
    assert "is the input" in result.stderr


def test_attributes_that_differ_are_named(h5slab, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for run, name in enumerate("ab"):
            file[f"{name}/t"] = [run]
            file[f"{name}/t"].attrs.update(run=run, units="s")
    result = h5slab("merge", "in.h5:a", "in.h5:b", "-k", "t", "-o", "out.h5", cwd=tmp_path)
    assert 'warning: "a/t": the inputs differ in the attribute "run"' in result.stderr
    with h5py.File(tmp_path / "out.h5") as file:
        expected = {"run (merged value 1)": 0, "run (merged value 2)": 1, "units": "s"}
        assert dict(file["a/t"].attrs) == expected

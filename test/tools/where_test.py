"""where and searchsorted, against NumPy."""

import io
import math
import operator
import os
import subprocess

import h5py
import numpy as np
import pytest

ROUNDS = 20 if os.environ.get("H5SLAB_TEST_FULL") else 1
TYPES = "i1 u1 >i2 u2 i4 >u4 i8 u8 f2 f4 >f4 f8".split()
RELATIONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}


def random_numbers(rng, dtype, count):
    """With many repeats, the ends of the type's range, and stretches that chunks can skip."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        ends = [np.nan, np.inf, -np.inf, -0.0, 0.1, np.finfo(dtype).max]
        pool = np.array([*ends, np.finfo(dtype).smallest_subnormal, *rng.normal(0, 9, 9)], dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        pool = np.array([low, low + 1, high - 1, high, high // 2, *range(9)], dtype)
    numbers = rng.choice(pool, count)
    return (np.sort(numbers) if rng.random() < 0.6 else numbers).astype(dtype)


def compare(a, relation, b):
    """As NumPy does, but with Python's exact comparison where that would round an integer."""
    if any(isinstance(side, np.ndarray) and side.dtype.kind != "f" for side in (a, b)):
        a, b = (side.astype(object) if isinstance(side, np.ndarray) else side for side in (a, b))
    with np.errstate(all="ignore"):
        return getattr(operator, RELATIONS[relation])(a, b).astype(bool)


def random_constant(rng, column):
    near = rng.choice(column.ravel()).item() if column.size else 0
    rough = float(f"{near:.2g}")
    others = [0.1, 2.5, -1, 300, 65520.0, 2**63, 2**64, -(2**63) - 1, 1e300, math.inf, math.nan]
    choices = [near, near + 1, float(near), rough, others[rng.integers(len(others))]]
    return choices[rng.integers(len(choices))]


def random_condition(rng, columns, depth=2):
    """Its text, and where it holds."""
    kind = rng.integers(8 if depth > 0 else 5)
    if kind >= 5:
        (a, first), (b, second) = (random_condition(rng, columns, depth - 1) for _ in "ab")
        return [
            (f"not ({a})", ~first),
            (f"({a}) and ({b})", first & second),
            (f"({a} or {b})", first | second),
        ][kind - 5]
    name, other = rng.choice(list(columns), 2)
    column = columns[name]
    one, two = rng.choice(list(RELATIONS), 2)
    low, high = random_constant(rng, column), random_constant(rng, column)
    return [
        (f"{name} {one} {high}", compare(column, one, high)),
        (f"{low}{one}{name}", compare(low, one, column)),
        (
            f"{low} {one} {name} {two} {high}",
            compare(low, one, column) & compare(column, two, high),
        ),
        (f"{name} {one} {other}", compare(column, one, columns[other])),
        (f"isnan({name})", np.isnan(column)),
    ][kind]


def store(rng, group, name, data):
    """In some layout, and perhaps with a part that is never written."""
    options = {}
    if data.ndim > 0 and rng.random() < 0.85:
        options["chunks"] = tuple(int(rng.integers(n // 9, n + 2)) + 1 for n in data.shape)
        options["maxshape"] = (None,) * data.ndim
        options["shuffle"], options["compression"] = rng.random() < 0.5, [None, 1][rng.integers(2)]
    if data.size and data.dtype.names is None:
        options["fillvalue"] = rng.choice(data.ravel())
    dataset = group.create_dataset(name, data.shape, data.dtype, **options)
    written = np.s_[: len(data) // 2] if data.ndim > 0 and rng.random() < 0.3 else ...
    dataset[written] = data[written]
    return dataset[...]


@pytest.fixture
def where(h5slab, tmp_path):
    def run(*arguments):
        h5slab("where", "-o", tmp_path / "hits.npy", "--index", "--", *arguments)
        return np.load(tmp_path / "hits.npy")

    return run


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_elements_of_any_type_and_rank(where, tmp_path, seed):
    rng = np.random.default_rng(seed)
    shapes = [(), (0,), (3, 0), (5000,), (700,), (40, 33), (7, 9, 11)]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        arrays = []
        for i, dtype in enumerate(TYPES + TYPES):
            shape = shapes[i if i < 3 else rng.integers(3, len(shapes))]
            data = random_numbers(rng, dtype, math.prod(shape)).reshape(shape)
            arrays.append(store(rng, file, str(i), data).ravel())
    for i, x in enumerate(arrays):
        for _ in range(5):
            text, mask = random_condition(rng, {"x": x}, depth=1)
            hits = where(tmp_path / "a.h5", i, text)
            assert np.array_equal(hits["index"], np.flatnonzero(mask)), (x.dtype, text)
            assert np.array_equal(hits["x"], x[mask], equal_nan=True)


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_tables_of_both_kinds(where, tmp_path, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, 6000))
    columns = {name: random_numbers(rng, rng.choice(TYPES), count) for name in "abcd"}
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if seed % 2 == 0:
            columns = {name: store(rng, file, f"t/{name}", data) for name, data in columns.items()}
        else:
            rows = store(rng, file, "t", np.rec.fromarrays(list(columns.values()), names="a,b,c,d"))
            columns = {name: rows[name] for name in columns}
    for _ in range(12):
        text, mask = random_condition(rng, columns)
        start, step = rng.integers(count), rng.choice([1, 1, 3, -2])
        chosen = np.zeros(count, bool)
        chosen[start::step] = True
        hits = where(tmp_path / "a.h5", "t", text, f"{start}::{step}")
        assert np.array_equal(hits["index"], np.flatnonzero(mask & chosen)), text
        for name, column in columns.items():
            assert np.array_equal(hits[name], column[mask & chosen], equal_nan=True)


@pytest.fixture
def events(tmp_path):
    point = [("x", "f4"), ("y", "f4")]
    fields = [("index", "i2"), ("at", point), ("is good", "?"), ("name", h5py.string_dtype())]
    rows = np.array([(i, (i / 2, 1), i % 2, f"n{i}") for i in range(5)], fields)
    with h5py.File(tmp_path / "events.h5", "w") as file:
        file.create_dataset("rows", data=rows, chunks=(2,), compression=1)
        for name in rows.dtype.names:
            file[f"columns/{name}"] = rows[name]
        file.create_group("columns/notes")
        file["uneven/a"], file["uneven/b"] = [1, 2], [1]
        layout = h5py.VirtualLayout((7,), "i2")
        layout[2:] = h5py.VirtualSource(file["columns/index"])
        file.create_virtual_dataset("virtual", layout, fillvalue=3)
    return tmp_path / "events.h5"


@pytest.mark.parametrize("table", ["rows", "columns"])
def test_outputs_and_columns_of_every_kind(h5slab, events, table):
    def run(*arguments):
        return h5slab("where", events, table, *arguments).stdout

    assert run("at.x > at.y and `is good`", "-c", "name,at") == '3 ("n3", (1.5, 1))\n'
    assert run("`is good` == False", "-c", "index,name", "--format", "csv", "-n", "2") == (
        '"index_","index","name"\n0,0,"n0"\n2,2,"n2"\n'
    )
    assert run("index > 1", "--no-values") == "2\n3\n4\n"
    assert run("index > 1", "::2", "--count") == "2\n"
    assert run("index > 9") == ""
    for clash in (["--count", "--format", "npy"], ["--no-values", "-c", "name"]):
        assert "takes no" in h5slab("where", events, table, "index > 1", *clash, expect=2).stderr


def test_the_formats_are_those_of_read(h5slab, build, events, tmp_path):
    arguments = ["where", events, "rows", "index > 1", "-c", "at"]
    command = [build / "bin" / "h5slab", *arguments, "-o", "-"]
    hits = np.load(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    assert hits["index"].tolist() == [2, 3, 4]
    h5slab(*arguments, "-o", tmp_path / "hits.bin")
    assert (tmp_path / "hits.bin").read_bytes() == hits.tobytes()


@pytest.mark.parametrize(
    "text",
    [
        "(x >= 3) & ~(x > 3)",
        "x\u00a0\u2265 3 AND x \u2264 +3.",
        "!(x <> 0x3) || x<\u22121_000",
        "x = .3E1",
    ],
)
def test_other_spellings_on_a_virtual_dataset(h5slab, events, text):
    assert h5slab("where", events, "virtual", text, "--no-values").stdout == "0\n1\n5\n"


def test_what_is_no_table_or_no_number(h5slab, events):
    assert (
        '"name" holds variable-length'
        in h5slab("where", events, "rows", "name > 1", expect=1).stderr
    )
    assert (
        '/uneven/b": it has 1 rows' in h5slab("where", events, "uneven", "a > 1", expect=1).stderr
    )
    assert "without datasets" in h5slab("where", events, "columns/notes", "a > 1", expect=1).stderr


def test_the_index_is_a_cache_beside_the_data(h5slab, tmp_path):
    path, side = tmp_path / "a.h5", tmp_path / "a.h5.h5slab-index"
    with h5py.File(path, "w") as file:
        for name in "ab":
            file.create_dataset(name, data=np.arange(1000.0), chunks=(10,), compression=1)
    path.chmod(0o640)
    before = path.read_bytes()

    def run(name, *options):
        result = h5slab("where", path, name, "495 < x < 497", "-v", *(options or ["--index"]))
        return result.stdout + result.stderr.removeprefix("h5slab: ").strip()

    learns = "496 496\nread 100 of 100 chunks, and saved the index"
    knows = "496 496\nread 1 of 100 chunks"
    assert [run("a"), run("b"), run("a"), run("b")] == [learns, learns, knows, knows]
    assert path.read_bytes() == before
    assert side.stat().st_mode & 0o777 == 0o640

    with h5py.File(path, "r+") as file:
        file["a"][3] = 496
    assert run("a") == "3 496\n" + learns
    side.unlink()
    h5slab("where", path, "b", "x > 1", "--index", "--limit", "1")
    assert run("b") == knows

    (tmp_path / "precious").write_text("precious")
    side.unlink()
    side.symlink_to(tmp_path / "precious")
    assert "was not saved" in run("b")
    assert (tmp_path / "precious").read_text() == "precious"
    assert "was not saved" in run("b", "--index-folder", tmp_path / "cache")
    (tmp_path / "cache").mkdir()
    assert [run("b", "--index-folder", tmp_path / "cache") for _ in "ab"] == [learns, knows]


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_searchsorted(h5slab, tmp_path, seed):
    rng = np.random.default_rng(seed)
    for i, dtype in enumerate(TYPES):
        x = np.sort(random_numbers(rng, dtype, int(rng.integers(400)) if i > 0 else 0))
        with h5py.File(tmp_path / "a.h5", "w") as file:
            rows = np.rec.fromarrays([x, np.roll(x[::-1], -np.isnan(x).sum())], names="up,down")
            file.create_dataset("t", data=rows, chunks=(7,), maxshape=(None,), shuffle=True)
        sought = [random_constant(rng, x) for _ in range(12)]
        # NumPy is exact for floats, and for Python's own numbers.
        exact = x.astype("f8" if x.dtype.kind == "f" else object)
        sought = [n for n in sought if x.dtype.kind == "f" or (n == n and n >= -(2**63))]
        for side in ("left", "right"):
            for key, column, sign in [("up", exact, 1), ("down:desc", np.sort(-exact), -1)]:
                expected = [
                    np.searchsorted(column, np.array(sign * n, exact.dtype), side) for n in sought
                ]
                found = h5slab(
                    "searchsorted", tmp_path / "a.h5", "t", "-k", key, "--side", side, *sought
                )
                assert list(map(int, found.stdout.split())) == expected, (dtype, key, side, sought)


def test_a_missing_value_is_never_shown_as_a_number(h5slab, tmp_path):
    a, out = tmp_path / "a.h5", tmp_path / "hits.npy"
    with h5py.File(a, "w") as file:
        file["t"] = np.array([(1, -9, [0, 0]), (2, -3, [4, 5])], "i4,i4,2i2")
        file["t_validity/f1"] = file["t_validity/f2"] = np.array([0b10], "u1")
        file["g/v"], file["g_validity/v"] = [-9, -3], file["t_validity/f1"]
    assert h5slab("where", a, "t", "f1 < 0", "--count").stdout == "1\n"
    assert h5slab("where", a, "t", "f0 > 0").stdout == "0 (1, null, null)\n1 (2, -3, [4, 5])\n"
    assert h5slab("where", a, "g/v", "x != 0").stdout == "0 null\n1 -3\n"
    lines = h5slab("where", a, "t", "f0 > 0", "--format", "csv").stdout.splitlines()
    assert lines[1:] == ["0,1,,,", "1,2,-3,4,5"]
    refused = h5slab("where", a, "t", "f0 > 0", "-c", "f0,f1", "-o", out, expect=1)
    assert 'the column "f1" has no value in row 0' in refused.stderr
    assert not out.exists()
    h5slab("where", a, "t", "not isnan(f1)", "-o", out)
    assert np.load(out)["f1"].tolist() == [-3]

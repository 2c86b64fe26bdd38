"""`h5slab diff`, against h5diff and NumPy."""

import json
import random
import shutil

import h5py
import numpy as np
import pytest


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diff")
    for k, name in enumerate("ab"):
        with h5py.File(folder / name, "w") as file:
            file["same"] = np.array([1.5, np.nan, np.inf])
            file["g/whole"] = np.array([[1, 2 + 3 * k], [2 * k, 100 + k]], "i4")
            file["g/real"] = np.array([2, 0, 1e10], "f4") + np.float32(k / 4)
            file["g/scalar"] = 3 + k
            file["g/records"] = np.array([(1, 2), (3 + k, 4)], "i4,f8")
            file["g"].attrs["note"] = [1, 2 + k]
            file["widths"] = np.array([1, 2], ["<i2", ">i8"][k])
            file["link"] = h5py.SoftLink(["/same", "/widths"][k])
            file["type"] = np.dtype(["i2", "i4"][k])
            file[f"only in {name}"] = 0
    return folder


@pytest.mark.parametrize(
    "objects", ["", "same", "g", "g/whole", "widths", "link", "g/scalar g/scalar"]
)
@pytest.mark.parametrize(
    "options", ["", "-q", "-r", "-v", "-v2", "-c", "-r -d 2", "-r -p 0.1", "-r -n 1"]
)
def test_the_report_is_that_of_h5diff(outputs, pair, options, objects):
    ours, theirs = outputs("diff", *options.split(), "a", "b", *objects.split(), cwd=pair)
    assert (ours.returncode, ours.stdout) == (theirs.returncode, theirs.stdout)


def test_a_copy_is_equal(h5slab, zoo):
    copy = shutil.copy(zoo, zoo.with_name("copy.h5"))
    assert h5slab("diff", zoo, copy).stdout == ""
    assert h5slab("diff", "--follow-symlinks", zoo, copy).stdout == ""
    dangling = h5slab("diff", "--follow-symlinks", "--no-dangling-links", zoo, copy, expect=2)
    assert '"dangling" dangles' in dangling.stderr


def write_both(folder, write):
    for k, name in enumerate("ab"):
        with h5py.File(folder / name, "w") as file:
            write(file, k)
    return folder / "a", folder / "b"


def differences(h5slab, *arguments):
    result = h5slab("diff", "--json", *arguments, expect=None)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["equal"] else 1)
    assert report["equal"] == (report["differences"] == [])
    return report["differences"]


def ragged(*rows):
    return np.array([*(np.array(row, "i4") for row in rows), None], h5py.vlen_dtype("i4"))[:-1]


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (np.zeros(3), np.zeros(4), "not_comparable"),
        (np.zeros(4), np.zeros((2, 2)), "not_comparable"),
        (h5py.Empty("f8"), 0.0, "not_comparable"),
        (1, 1.0, "not_comparable"),
        (np.nan, 1.0, "different"),
        (2**62, 2**62 + 1, "different"),
        (np.int64(-1), np.uint64(2**64 - 1), "different"),
        ("abc", "abcd", "different"),
        (1 + 2j, 1 + 3j, "different"),
        (ragged([1], [1, 2]), ragged([1], [1, 2, 3]), "different"),
        (0.0, -0.0, "different"),
        (np.uint8(200), np.int32(200), None),
        ("abc", np.bytes_("abc"), None),
        (
            np.array((1, 2.0), [("a", "i4"), ("b", "f4")]),
            np.array((2.0, 1), [("b", "f8"), ("a", "i1")]),
            None,
        ),
    ],
)
def test_what_counts_as_a_difference(h5slab, tmp_path, first, second, status):
    def write(file, k):
        file["x"] = file.attrs["x"] = [first, second][k]

    found = differences(h5slab, *write_both(tmp_path, write))
    assert [each["status"] for each in found] == ([status, status] if status else [])


def test_references_are_compared_by_where_they_lead(h5slab, tmp_path):
    def write(file, k):
        file["padding"] = np.zeros(1000 * k + 1)
        file["x"], file["y"] = np.zeros(9), np.zeros(9)
        file["same"] = np.array([file["x"].ref], h5py.ref_dtype)
        file["other"] = np.array([file["xy"[k]].ref], h5py.ref_dtype)
        file["region"] = np.array([file["x"].regionref[k : k + 2]], h5py.regionref_dtype)

    found = differences(h5slab, "--exclude-path", "padding", *write_both(tmp_path, write))
    assert [each["first"] for each in found] == ["/other", "/region"]


@pytest.mark.parametrize("seed", range(12))
def test_every_difference_is_found_however_the_two_are_stored(h5slab, tmp_path, seed):
    choose = random.Random(seed)
    shape = tuple(choose.randint(5, 40) for _ in range(choose.randint(1, 3)))
    contents = []

    def write(file, _):
        chunks = choose.choice([None, *[tuple(choose.randint(1, n) for n in shape)] * 3])
        x = file.create_dataset(
            "x", shape, "i2", chunks=chunks, fillvalue=choose.choice([0, 0, 0, 5])
        )
        for _ in range(choose.randint(1, 6)):
            x[tuple(choose.randrange(n) for n in shape)] = choose.randint(1, 9)
        contents.append(x[...])

    paths = write_both(tmp_path, write)
    expected = np.argwhere(contents[0] != contents[1]).tolist()
    memory = ["--memory", choose.choice(["200", "4K", "1MiB"])]
    assert differences(h5slab, *memory, *paths)[0]["count"] == len(expected)
    listed = differences(h5slab, "-r", *memory, *paths)[0]["elements"]
    assert sorted(each["position"] for each in listed) == expected


def test_many_differences_are_counted_on_several_threads(h5slab, tmp_path):
    values = np.random.default_rng(4).normal(size=(2, 1_000_003)).astype("f4")
    paths = write_both(tmp_path, lambda file, k: file.create_dataset("x", data=values[k]))
    count = differences(h5slab, "--threads", 3, "-d", "1.5", *paths)[0]["count"]
    assert count == np.sum(np.abs(values[0].astype("f8") - values[1]) > 1.5)


def test_memory_is_bounded_and_what_was_never_written_is_skipped(peak_mib, tmp_path):
    def write(file, k):
        file.create_dataset("vast", (1 << 50,), "u1", chunks=(1 << 16,), maxshape=(None,))[
            12345678
        ] = 1
        file.create_dataset("x", (1 << 28,), "f4", chunks=(1 << 18,), fillvalue=[0.0, 0.5][k])[
            0
        ] = 1

    paths = write_both(tmp_path, write)
    assert peak_mib("diff", *paths, "vast")[0] == 0
    code, mib = peak_mib("diff", "-q", *paths, "x")
    assert code == 1
    assert mib < 500


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a", "absent"], "no such file"),
        (["a", "b", "g/reel"], 'did you mean "/g/real"?'),
        (["a", "b", "-d", "1", "-p", "1"], "exclude each other"),
        (["a", "b", "-d", "0,5"], "expected a number"),
    ],
)
def test_a_failure_gives_2(h5slab, pair, arguments, cause):
    assert cause in h5slab("diff", *arguments, cwd=pair, expect=2).stderr


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        (np.array([b"a\0b"]), np.array([b"a\0c"]), ""),
        (
            np.array([(1, 1)], [("a", "i4"), ("b", "i4")]),
            np.array([(1, 9)], [("b", "i4"), ("c", "i4")]),
            "",
        ),
        (np.array([np.nan]), np.array([1.0]), "-N"),
        (np.array([1], h5py.enum_dtype({"on": 1})), np.array([2], h5py.enum_dtype({"on": 2})), ""),
    ],
)
def test_values_that_only_look_alike_differ(h5slab, tmp_path, first, second, options):
    paths = write_both(tmp_path, lambda file, k: file.create_dataset("x", data=[first, second][k]))
    h5slab("diff", *options.split(), *paths, expect=1)


@pytest.mark.parametrize("is_soft", [False, True])
@pytest.mark.parametrize("value", [1, 2])
def test_a_link_may_lead_to_another_group(h5slab, tmp_path, is_soft, value):
    def write(file, k):
        file["a/x"], file["b/x"] = 1, value
        file["z"] = h5py.SoftLink("/" + "ab"[k]) if is_soft else file["ab"[k]]
        file["a/self"], file["b/self"] = file["a"], file["b"]

    h5slab("diff", "--follow-symlinks", *write_both(tmp_path, write), expect=value - 1)


def test_a_link_that_may_not_be_followed_is_a_failure(h5slab, zoo):
    result = h5slab("diff", "--follow-symlinks", "--other-files", "none", zoo, zoo, expect=2)
    assert "other.h5" in result.stderr


@pytest.mark.parametrize("objects", [[], ["/g"]])
def test_attributes_are_excluded_within_a_group(h5slab, tmp_path, objects):
    paths = write_both(tmp_path, lambda file, k: file.create_group("g/y").attrs.create("a", k))
    h5slab("diff", *paths, *objects, expect=1)
    h5slab("diff", "--exclude-attribute", "/g", *paths, *objects)


def test_a_vast_sparse_dataset_is_reported(h5slab, tmp_path):
    def write(file, k):
        file.create_dataset("x", (10**6, 10**6), "i4", chunks=(100, 100))[765432, 7] = k

    result = h5slab("diff", "-r", *write_both(tmp_path, write), expect=1, timeout=60)
    assert "[ 765432 7 ]" in result.stdout


def test_long_lists_come_in_parts(h5slab, peak_mib, tmp_path):
    def write(file, k):
        lists = file.create_dataset("x", (600,), h5py.vlen_dtype("u1"), chunks=(600,))
        for i in range(600):
            lists[i] = np.full(9 if k and i < 300 else 200_000, i % 256, "u1")

    a, b = write_both(tmp_path, write)
    [difference] = differences(h5slab, "--memory", "1M", b, a)
    assert difference["count"] == 300
    floor = peak_mib("diff", "-q", b, b, "/nothing")[1]
    for arguments in (["diff", a, a], ["repack", a, tmp_path / "copy"]):
        code, peak = peak_mib(*arguments, "--memory", "2M")
        assert code == 0
        assert peak < floor + 64
    h5slab("diff", a, tmp_path / "copy")

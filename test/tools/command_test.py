"""`h5slab read` and `h5slab explain`, against h5py and NumPy."""

import random
import re
import subprocess

import h5py
import numpy as np
import pytest

LINE = np.arange(5000, dtype="<i4")
CUBE = np.random.default_rng(1).normal(size=(9, 12, 15)).astype(">f8")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("command") / "sample.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("line", data=LINE, chunks=(500,))
        file.create_dataset("g/cube", data=CUBE, chunks=(4, 5, 6), shuffle=True, compression=4)
        file["scalar"] = np.float32(0.1)
        file["half"] = np.array([0.5, -2, 65504], dtype="f2")
    return path


@pytest.fixture(params=[[], ["--device"], ["--device", "--gather", "device"]], ids=" ".join)
def place(request, h5slab, sample):
    probe = h5slab("read", sample, "scalar", *request.param, expect=None)
    if "no device" in probe.stderr:
        pytest.skip(probe.stderr.strip())
    return request.param


def assert_same(found, expected):
    assert found.dtype == expected.dtype.newbyteorder("=")
    assert found.shape == expected.shape
    np.testing.assert_array_equal(found, expected)


def test_a_real_file(read, corpus, place):
    path = corpus / "open2c-cooler" / "yeast.10kb.cool"
    with h5py.File(path) as file:
        assert_same(read(path, "/pixels/count", "1::10", *place), file["pixels/count"][1::10])


def test_into_either_memory(read, sample, place):
    assert_same(read(sample, "g/cube", "::2,5,::-3", *place), CUBE[::2, 5, ::-3])


def test_random_slices_mean_what_they_do_in_numpy(read, sample):
    generator = random.Random(1)

    def random_item(extent):
        if generator.random() < 0.2:
            return generator.randrange(-extent, extent)
        start, stop = (generator.choice([None, generator.randint(-20, 20)]) for _ in range(2))
        return slice(start, stop, generator.choice([None, 1, 2, 7, -1, -4]))

    def as_text(item):
        return f"{item.start}:{item.stop}:{item.step}" if isinstance(item, slice) else str(item)

    for _ in range(150):
        items = tuple(random_item(extent) for extent in CUBE.shape[: generator.randint(1, 3)])
        text = ",".join(map(as_text, items)).replace("None", "")
        assert_same(read(sample, "/g/cube", text), CUBE[items])


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("[1::10]", np.s_[1::10]),
        (" 1 :: 10 ", np.s_[1::10]),
        ("-5:", np.s_[-5:]),
        ("\u22125:", np.s_[-5:]),
        ("...", np.s_[...]),
        ("..., 7", np.s_[..., 7]),
        ("1e3:2.5e3:1_0,", np.s_[1000:2500:10]),
        (":99999999999999999999999", np.s_[:]),
        ("", np.s_[:]),
    ],
)
def test_slices_as_people_type_them(read, sample, text, meaning):
    assert_same(read(sample, "line", text), LINE[meaning])


def test_text_reads_back_to_the_same_values(h5slab, sample):
    text = h5slab("read", sample, "g/cube", "3").stdout
    np.testing.assert_array_equal(np.loadtxt(text.splitlines()), CUBE[3])
    assert h5slab("read", sample, "scalar").stdout == "0.1\n"
    assert h5slab("read", sample, "half").stdout == "0.5\n-2\n65504\n"


def test_records_strings_and_lists(h5slab, read, tmp_path):
    colour = h5py.enum_dtype({"red": 1, "blue": 2}, basetype="u1")
    fields = [('naïve "n"', ">i2"), ("at", "f2", (2,)), ("z", "c8"), ("s", "S3"), ("c", colour)]
    records = np.array([(1, (0.5, 2), 1 - 2j, b"a\x1b", 2), (-4, (0, 1), 3j, b"", 9)], fields)
    ragged = np.dtype([("name", h5py.string_dtype()), ("hits", h5py.vlen_dtype("i4"))])
    path = tmp_path / "types.h5"
    with h5py.File(path, "w") as file:
        file["records"] = records
        file["ragged"] = np.array([("é\n", np.arange(3, dtype="i4"))], ragged)

    found = read(path, "records")
    assert found.dtype.names == records.dtype.names
    for name in ('naïve "n"', "at", "s", "c"):
        np.testing.assert_array_equal(found[name], records[name])
    assert h5slab("read", path, "records").stdout.splitlines() == [
        r'(1, [0.5, 2], (1, -2), "a\x1b", blue)',
        '(-4, [0, 1], (0, 3), "", 9)',
    ]
    assert h5slab("read", path, "ragged").stdout == '("é\\n", [0, 1, 2])\n'
    assert "cannot hold" in h5slab("read", path, "ragged", "-o", "-", expect=1).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["g/absent"], 'nothing named "absent"'),
        (["g"], "expected a dataset, found a group"),
        (["line", "5000"], "out of range"),
        (["line", "::0"], "the step is 0"),
        (["line", "1.000"], "expected a whole number"),
        (["line", "1,2"], "rank 1"),
        (["\x1b[31m"], r"\x1b[31m"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_output(h5slab, sample, tmp_path, arguments, cause):
    output = tmp_path / "out.npy"
    output.write_text("earlier")
    assert cause in h5slab("read", sample, *arguments, "-o", output, expect=1).stderr
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "earlier"


def test_the_input_is_never_overwritten(h5slab, sample):
    before = sample.read_bytes()
    assert "is the input" in h5slab("read", sample, "line", "-o", sample, expect=1).stderr
    assert sample.read_bytes() == before


def test_a_full_disk_and_an_unknown_flag_are_named(h5slab, sample):
    assert "No space" in h5slab("read", sample, "line", "-o", "/dev/full", expect=1).stderr
    assert "--fast" in h5slab("read", sample, "line", "--fast", expect=2).stderr


def test_a_closed_pipe_ends_quietly(build, sample):
    command = [build / "bin" / "h5slab", "read", sample, "g/cube"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_explain(h5slab, sample):
    def explain(*arguments):
        text = h5slab("explain", sample, *arguments).stdout
        return dict(re.findall(r"^(.+?): +(.+)$", text, re.MULTILINE))

    tenth = explain("line", "1:1000:10")
    assert tenth["chunks touched"] == "2 of 10"
    assert float(tenth["bytes fetched per byte returned"]) == pytest.approx(10, abs=0.2)
    assert tenth["path"] == "fetch > 1-D strided gather"
    assert explain("line", "::10", "--device")["gather"] == "host"
    assert explain("line", "::10", "--device", "--gather", "device")["gather"] == "device"
    assert explain("g/cube", "--device")["decode"] == "host"
    for side in ("device", "both"):
        assert explain("g/cube", "--device", "--decode", side)["decode"] == side


def test_recover_cuts_off_what_a_dead_writer_left(h5slab, sample, tmp_path):
    copy = tmp_path / "copy.h5"
    copy.write_bytes(sample.read_bytes() + b"uncommitted")
    assert h5slab("recover", copy).stdout == "recovered\n"
    assert copy.read_bytes() == sample.read_bytes()
    assert h5slab("recover", copy).stdout == "nothing to recover\n"


def test_what_h5py_stores_comes_back(h5slab, read, tmp_path):
    path = tmp_path / "x.h5"
    stored = {"flags": np.array([True, False]), "z": np.array([1 - 2j], "c8")}
    with h5py.File(path, "w") as file:
        file.update(stored)
        file["bytes"] = np.array([b"a\0b"])
        file["words"] = ["no\u00a0break\u200c\x1b"]
    for name, values in stored.items():
        assert (read(path, name).dtype, list(read(path, name))) == (values.dtype, list(values))
    assert h5slab("read", path, "bytes").stdout == '"a\\x00b"\n'
    assert h5slab("read", path, "words", "--format", "csv").stdout == '"no\u00a0break\u200c\\x1b"\n'

"""`h5slab ls`, `dump` and `stat`, against the HDF5 tools and h5py."""

import json
import re
import shlex

import h5py
import numpy as np
import pytest

SAME_AS_THE_TOOLS = """
ls zoo.h5
ls -r zoo.h5
ls -rv zoo.h5
ls -rd zoo.h5
ls -f zoo.h5/types zoo.h5/storage/cube zoo.h5/soft
ls -g zoo.h5/types
ls -r other.h5 other.h5/far
ls -ld -w50 zoo.h5/types/records
ls -dS zoo.h5/types/records zoo.h5/types/words zoo.h5/storage/line
ls -vd zoo.h5/types/point
ls -r --follow-symlinks zoo.h5
dump zoo.h5
dump -H zoo.h5 other.h5
dump -pH zoo.h5
dump -BH -A 0 zoo.h5
dump -A zoo.h5
dump -n zoo.h5
dump -n 1 zoo.h5
dump -H -q creation_order -z descending -g "/many names" zoo.h5
dump -a /title -a "/a\\/b" -t /types/point -l /soft -N /types/halves -N unit zoo.h5
dump -y -m %.3e -w 40 -d /storage/cube zoo.h5
dump -m %5.1f -d /types/records zoo.h5
dump -w 0 -e -d /types/words -d again zoo.h5
dump -d /storage/cube -s 1,0,3 -S 2,3,5 -c 2,2,2 -k 1,2,2 zoo.h5
dump -d /storage/line[5;;100] -d storage/sparse[34,4;;;3,3] zoo.h5
stat zoo.h5
stat -S zoo.h5
stat -fd -m 5 zoo.h5
stat -gGDA -l 50 -a 45 zoo.h5
"""


@pytest.mark.parametrize("command", SAME_AS_THE_TOOLS.strip().splitlines())
def test_the_output_is_that_of_the_tools(outputs, zoo, command):
    ours, theirs = outputs(*shlex.split(command), cwd=zoo.parent)
    assert (ours.returncode, theirs.returncode) == (0, 0), ours.stderr + theirs.stderr
    # h5dump adds the size of the user block even to an address that is undefined.
    expected = theirs.stdout.replace("OFFSET 511\n", "OFFSET HADDR_UNDEF\n")
    assert ours.stdout.split("\n") == expected.split("\n")


@pytest.mark.parametrize("form", ["", "-y", "-b", "-b LE", "-b BE", "-b FILE"])
@pytest.mark.parametrize("path", ["/again", "/types/points", "/storage/cube[1;;2,3,4]"])
def test_data_goes_to_a_file_as_in_h5dump(h5slab, hdf5_tool, zoo, tmp_path, form, path):
    if form in ("-b LE", "-b BE") and "points" in path:
        path = "/storage/sparse"  # h5dump has no byte orders for compounds.
    ours = h5slab("dump", "-d", path, *form.split(), "-o", tmp_path / "ours", "-A", 0, zoo)
    theirs = hdf5_tool("h5dump", "-d", path, *form.split(), "-o", tmp_path / "theirs", "-A", 0, zoo)
    assert ours.stdout == theirs.stdout.decode()
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes() != b""


def dumped_values(h5slab, path, *options):
    text = h5slab("dump", "-y", "-w", 0, "-d", "x", *options, path).stdout
    return re.split(r",\s+", text.split("DATA {")[1].split("}")[0].strip())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats_are_printed_as_printf_does_or_exactly(h5slab, tmp_path, dtype):
    generator = np.random.default_rng(3)
    powers = (10.0 ** np.arange(-7, 9)).astype(dtype)
    near = [np.nextafter(powers, limit, dtype=dtype) for limit in (0, np.inf)]
    ties = [np.arange(40000) / 64 + 90, (np.arange(100000, 102000) + 0.5) / 1e4, powers * 0.9999995]
    spread = generator.normal(size=60000) * 10.0 ** generator.integers(-9, 9, 60000)
    values = np.concatenate([powers, *near, *ties, spread, [0, -0.0, np.inf, 1e-44]]).astype(dtype)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["x"] = values
    assert dumped_values(h5slab, tmp_path / "x.h5") == [f"{value:g}" for value in values.tolist()]
    exact = np.array(dumped_values(h5slab, tmp_path / "x.h5", "--exact"), dtype)
    assert exact.tobytes() == values.tobytes()


def test_exact_prints_utf8_as_text(h5slab, zoo):
    assert '"say "é""' in h5slab("dump", "--exact", "-d", "types/words", zoo).stdout


def test_the_indices_of_a_strided_subset_are_true(h5slab, zoo):
    text = h5slab("dump", "-d", "again[3;7;40;2]", "-w", 30, zoo).stdout
    starts = re.findall(r"\((\d+)\): (\d+)", text)
    assert len(starts) > 10
    assert all(index == value for index, value in starts)


def test_a_dump_larger_than_memory_streams(peak_mib, tmp_path):
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file.create_dataset("x", (1 << 29,), "f4", chunks=(1 << 18,))
    code, mib = peak_mib("dump", "-d", "x", "-b", "-o", "/dev/null", tmp_path / "large.h5")
    assert code == 0
    assert mib < 700


def test_a_cycle_of_references_ends(h5slab, tmp_path):
    with h5py.File(tmp_path / "cycle.h5", "w") as file:
        x = file.create_dataset("x", (1,), h5py.ref_dtype)
        x[0] = x.ref
    assert h5slab("dump", "cycle.h5", cwd=tmp_path).stdout.count('DATASET "cycle.h5/x"') == 2


def test_ls_as_json(h5slab, zoo):
    found = {entry["path"]: entry for entry in json.loads(h5slab("ls", "-r", "--json", zoo).stdout)}
    with h5py.File(zoo) as file:
        cube = file["storage/cube"]
        assert found["/storage/cube"]["stored_nbytes"] == cube.id.get_storage_size()
        assert [each["name"] for each in found["/"]["attributes"]] == sorted(file.attrs)
    assert found["/storage/cube"]["chunk_shape"] == [2, 4, 8]
    assert [each["name"] for each in found["/storage/cube"]["filters"]] == ["shuffle", "deflate"]
    assert found["/storage/sparse"]["max_shape"] == [None, None]
    assert found["/storage/line"]["same_as"] == "/again"
    assert found["/external"]["target_file"] == "other.h5"
    for start in ("types", "types/halves"):
        entries = json.loads(h5slab("ls", "--json", f"{zoo}/{start}").stdout)
        assert entries[0]["path"] == "/types/halves"


def test_stat_counts_chunks_and_warns_of_harmful_ones(h5slab, tmp_path):
    path = tmp_path / "chunks.h5"
    with h5py.File(path, "w") as file:
        good = file.create_dataset("good", (1 << 20,), "u1", chunks=(1 << 18,), compression=4)
        good[: 1 << 19] = 1
        ratio = (1 << 19) / good.id.get_storage_size()
        file.create_dataset("tiny", data=np.zeros(4000, "u1"), chunks=(4,))
        file.create_dataset("huge", (1 << 27,), "u1", chunks=(1 << 27,), compression=1)
        file.create_dataset("padded", data=[1.0], maxshape=(None,), chunks=(1 << 18,))
        columns = np.zeros((1 << 14, 150))
        file.create_dataset("columns", data=columns, chunks=(1 << 14, 1), compression=1)
    report = json.loads(h5slab("stat", "--json", path).stdout)
    found = {each["path"][1:]: each for each in report["chunked_datasets"]}
    assert (found["good"]["chunks_written"], found["good"]["chunks_total"]) == (2, 4)
    assert found["good"]["compression_ratio"] == pytest.approx(ratio)
    assert found["good"]["warnings"] == []
    text = h5slab("stat", "-c", path).stdout
    for name, words in [
        ("tiny", "only 4 B"),
        ("huge", "128.00 MiB"),
        ("padded", "waste"),
        ("columns", "one row"),
    ]:
        [warning] = found[name]["warnings"]
        assert words in warning
        assert f"Warning: {warning}" in text
    sizes = report["nbytes"]
    assert sizes["metadata"] + sizes["raw_data"] + sizes["unaccounted"] == path.stat().st_size

"""The subcommands beside the HDF5 tools, on files that others wrote.

Unless H5SLAB_TEST_FULL is set, each test takes every eighth file.
"""

import os
import re
import shutil
import subprocess

import pytest

IS_FULL = "H5SLAB_TEST_FULL" in os.environ

TOO_LARGE = {"tlayouto.h5": "its dataset claims more than 2^63 bytes, which we take for damage"}
SIZES = {
    "blosc.h5": "libhdf5 cannot read the end of a B-tree node that is cut short, and prints size 0",
    **dict.fromkeys(
        [f"h5fc_ext{each}.h5" for each in "1_f 1_i 1_s 2_if 2_is 2_sf 3_isf _none".split()]
        + ["h5fc_non_v3.h5", "old_h5fc_ext1_s.h5", "old_h5fc_ext3_isf.h5"],
        "libhdf5 counts the size of chunks that lie outside the dataset",
    ),
}
DATA = {
    "f03tst_open_mem.nc": "where the fill time is never, the tools print what their buffer held",
    "trefer_attr.h5": "a reference to an attribute that does not exist is shown as UNKNOWN",
    "trefer_ext2.h5": "a reference into another file is shown with the path where that was found",
}
CONTROLS = dict.fromkeys(
    ["tstr3.h5", "nctest_netcdf4_classic.nc"],
    "h5dump prints backspaces and carriage returns as they are",
)
INDEX_SIZES = {
    "chunked_v4_datasets.hdf5": "h5stat counts 232 bytes too few for an extensible array"
}

# For each command, the share of files that must match, and those that do not.
EXPECTED = {
    "ls -r": (0.99, TOO_LARGE),
    "dump -n": (0.99, {}),
    "dump -H": (0.95, TOO_LARGE),
    "dump -pH": (
        0.95,
        TOO_LARGE
        | SIZES
        | {"times-nested-be.h5": "h5dump prints no fill value of the class of times"},
    ),
    "dump": (0.95, DATA | CONTROLS),
    "ls -rv": (0.95, TOO_LARGE | SIZES),
    "ls -rd": (0.95, DATA),
    "stat": (0.95, TOO_LARGE | SIZES | INDEX_SIZES),
}

# What the tools take minutes over, or never finish.
VAST = {"tbigdims.h5", "tlayouto.h5", "ref_tst_dims.nc", "h5diff_dset1.h5", "h5repack_objs.h5"}
LONG_NAMES = {"tlonglinks.h5"}
LONG_ENUMS = {"isssue-523.hdf5"}
ENDLESS = {
    "ls -r": LONG_NAMES,
    "ls -rv": LONG_NAMES | LONG_ENUMS,
    "ls -rd": VAST | LONG_NAMES | LONG_ENUMS,
    "dump": VAST | LONG_ENUMS,
}


@pytest.fixture(scope="module")
def files(corpus):
    found = sorted(
        path
        for path in corpus.glob("*/*")
        if path.parent.name != "LICENSES" and path.suffix != ".data"
    )
    assert found
    return found if IS_FULL else found[::8]


@pytest.mark.parametrize("command", EXPECTED)
def test_the_output_is_that_of_the_tools(outputs, files, command):
    least_share, exceptions = EXPECTED[command]
    compared, different = set(), set()
    for path in files:
        if path.name in ENDLESS.get(command, ()):
            continue
        ours, theirs = outputs(*command.split(), path.name, cwd=path.parent, timeout=60)
        if theirs.returncode != 0 or theirs.stderr or "Unable to print data" in theirs.stdout:
            continue
        compared.add(path)
        if ours.returncode != 0 or ours.stdout != theirs.stdout:
            different.add(path)
    print(f"{command}: {len(compared) - len(different)} of {len(compared)} match")
    assert {path.name for path in different} - set(exceptions) == set()
    assert not IS_FULL or 1 - len(different) / len(compared) >= least_share


def test_check_finds_no_damage(h5slab, files):
    damaged = [
        path.name for path in files if h5slab("check", path, expect=None).returncode not in (0, 2)
    ]
    # A node of the last lies past the end that its superblock states, and libhdf5 cannot read it.
    assert set(damaged) <= {*TOO_LARGE, "blosc.h5"}


def ncdump(path):
    result = subprocess.run(["ncdump", path], capture_output=True, check=False)
    return result.returncode, result.stdout.split(b"\n", 1)[-1]


@pytest.fixture(scope="module")
def beside_the_rest(corpus, tmp_path_factory):
    """Gives a place for a file's copy from which its links to other files lead where they did."""
    root = tmp_path_factory.mktemp("copies")
    shutil.copytree(corpus, root, copy_function=os.symlink, dirs_exist_ok=True)
    for folder in (root, *root.iterdir()):
        if not folder.is_symlink():
            folder.chmod(0o700)
    return lambda path, name: root / path.parent.name / name


@pytest.mark.parametrize("rules", ["", "-f SHUF -f GZIP=4"])
def test_what_h5repack_handles_survives_repack(h5slab, hdf5_tool, files, beside_the_rest, rules):
    survivors = 0
    for path in files:
        if path.name in TOO_LARGE or path.name == "tbigdims.h5":  # Too slow in h5diff.
            continue
        ours, theirs = beside_the_rest(path, "ours.copy"), beside_the_rest(path, "theirs.copy")
        result = h5slab("repack", *rules.split(), "--other-files", "any", path, ours, expect=None)
        if result.returncode == 0 and hdf5_tool("h5diff", path, ours).returncode == 0:
            survivors += 1
            h5slab(
                "diff",
                "--other-files",
                "any",
                path,
                ours,
                expect=None if path.name == "tfilters.h5" else 0,
            )
        elif not re.search(r"needs? libhdf5 [12]", result.stderr):
            is_handled = hdf5_tool("h5repack", *rules.split(), path, theirs).returncode == 0
            assert not is_handled or hdf5_tool("h5diff", path, theirs).returncode != 0, (
                path,
                result.stderr,
            )
            # h5diff lacks the plugins for many of these, and we need them only for a few.
            if is_handled and not rules:
                assert result.returncode == 0, result.stderr
                assert (
                    h5slab("diff", "--other-files", "any", path, ours, expect=None).returncode != 1
                ), path
    print(f"repack {rules}: h5diff finds {survivors} of {len(files)} equal")
    assert survivors > len(files) / 2


@pytest.mark.skipif(not shutil.which("ncdump"), reason="there is no ncdump")
@pytest.mark.parametrize("rules", ["", "-f GZIP=1"])
def test_netcdf_files_stay_netcdf(h5slab, corpus, tmp_path, rules):
    paths = sorted(corpus.glob("*/*.nc"))
    assert paths
    for path in paths if IS_FULL else paths[::4]:
        h5slab("repack", *rules.split(), path, tmp_path / "copy.nc")
        before, after = ncdump(path), ncdump(tmp_path / "copy.nc")
        assert after[0] == before[0], path
        assert after == before or path.name in DATA, path

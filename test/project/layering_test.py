"""The source tree is as docs/architecture.md says: small folders, whose includes point one way."""

import graphlib
import re
from collections import defaultdict

import pytest

MOST_UNITS = 20
SUFFIXES = (".c", ".h", ".cpp", ".hpp", ".cu", ".cuh")


def files_in(folder):
    return [path for path in sorted(folder.rglob("*")) if path.suffix in SUFFIXES]


def includes(folder):
    for path in files_in(folder):
        for name in re.findall(r'^#include ["<](.+?)[">]', path.read_text(), re.MULTILINE):
            yield path, name


@pytest.fixture(scope="module")
def jobs(source):
    """The job of each folder of src/, in the manual's order. A folder may include earlier ones."""
    text = (source / "docs" / "architecture.md").read_text()
    rows = re.findall(r"^\| `(src/[\w/]+)/` \| (.+) \|$", text, re.MULTILINE)
    return {source / folder: job for folder, job in rows}


def test_each_folder_has_one_job(source, jobs):
    assert set(jobs) == {path.parent for path in files_in(source / "src")}
    assert [job for job in jobs.values() if re.search(r"\band\b", job)] == []


def test_a_folder_includes_only_those_before_it(source, jobs):
    order = list(jobs)
    ours = [(path, source / "src" / name) for path, name in includes(source / "src")]
    ours = [(path, header) for path, header in ours if header.exists()]
    assert len(ours) > 100
    backward = [
        f"{path} includes {header}"
        for path, header in ours
        if order.index(header.parent) > order.index(path.parent)
    ]
    assert backward == []


@pytest.mark.parametrize("top", ["src", "tools"])
def test_no_units_include_each_other_in_a_circle(source, top):
    needs = defaultdict(set)
    for path, name in includes(source / top):
        header = source / top / name.removeprefix("tools/")
        if header.exists() and header.with_suffix("") != path.with_suffix(""):
            needs[path.with_suffix("")].add(header.with_suffix(""))
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 20


@pytest.mark.parametrize("top", ["src", "tools", "python", "bench"])
def test_no_folder_is_crowded(source, top):
    units = defaultdict(set)
    for path in files_in(source / top):
        units[path.parent].add(path.stem)
    assert {folder: len(it) for folder, it in units.items() if len(it) > MOST_UNITS} == {}


def test_libhdf5_and_cuda_stay_in_their_folders(source):
    for path, name in includes(source / "src"):
        folder = path.relative_to(source / "src").parts[0]
        if re.match(r"hdf5\.h|H5\w+\.h", name):
            assert folder == "libhdf5", f"{path} includes {name}"
        if re.match(r"cuda\w*\.h", name):
            assert folder == "cuda", f"{path} includes {name}"


def test_users_of_the_library_see_only_its_public_headers(source):
    for folder in ("include", "tools", "python", "examples"):
        for path, name in includes(source / folder):
            assert not (source / "src" / name).exists(), f"{path} includes {name}"

"""The manual's examples are run, or compiled, and what it links to or names exists."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.fortran import STRICT, compile_program

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("*docs/*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"  # tutorial_test.py runs its blocks, in order.

EXAMPLE_HOST = "https://example.org"

# What the examples take as given.
GIVEN_IN_C = """
void example(hid_t dataset, hid_t in_memory, hid_t in_file, void* buffer, void* on_gpu,
             void* stream)
"""
GIVEN_IN_CPP = """
void example(std::uint64_t n, void* device_pointer, std::size_t nbytes, void* stream,
             const float (&row)[3], const h5slab::Dataset& other, const h5slab::File& output,
             const std::vector<h5slab::Table>& runs)
"""
GIVEN_IN_PYTHON = """
import math, types, h5slab, numpy as np, xarray
f, a, b = (h5slab.File(name, "r+") for name in ("given.h5", "a.h5", "b.h5"))
out = h5slab.File("out.h5", "w")
d, tables = f["rows"], [a["events"], b["events"]]
values, rows = np.ones((20, 3)), np.arange(6).reshape(2, 3)
comm = types.SimpleNamespace(rank=1, size=4)
"""
GIVEN_ON_A_GPU = """
import torch
stream = torch.cuda.Stream()
"""

# Other tests and CI run the lines that install, build and test.
RUN_ELSEWHERE = re.compile(
    r"(\w+='[^']*' )?"
    r"(\./dev|\.ci/run|sudo|cmake|ctest|pip|cc|build/bin/|compute-sanitizer|mkdir found) ?"
)

# The changelog also names what is gone.
PAGES_OF_TODAY = [it for it in PAGES if it.name != "CHANGELOG.md"]
SOURCE_FOLDERS = (
    ".ci bench cmake docs examples fortran include packaging python release_docs src test tools"
).split()
SOURCE_SUFFIXES = {"", ".c", ".cmake", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".py", ".sh", ".txt"}
SOURCE_SUFFIXES |= {".f90", ".inc", ".yaml"}

# These names are other projects' or an example's, or the source spells them in another way.
NAMES_FROM_ELSEWHERE = set(
    """
    CMAKE_ARGS CMAKE_PREFIX_PATH H5SLAB_PASSED_ O_PATH h5slabWC
    dapl identical register_driver
    BSCALE BZERO TNULLn TSCALn TZEROn _Unsigned no_data_value scaling_factor scl_inter scl_slope
    unitDimension unitSI valid_max valid_min valid_range
    energy_scale is_good http_proxy https_proxy no_proxy
    """.split()
)


def examples(*languages):
    for page in (it for it in PAGES if it != TUTORIAL):
        text = page.read_text()
        for match in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
            if match[1] in languages or not languages:
                line = text.count("\n", 0, match.start()) + 1
                yield pytest.param(match[1], match[2], id=f"{page.name}:{line}")


def write_sample(path, first_run):
    rng = np.random.default_rng(first_run)
    events = np.zeros(200, [("t", "f8"), ("run", "i4"), ("energy", "f4"), ("e", "f4")])
    events["t"], events["run"] = np.arange(200) / 10, first_run + 2 * np.arange(200)
    events["energy"] = events["e"] = rng.uniform(0, 2000, 200)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=np.linspace(250, 350, 1000) + first_run, chunks=(64,))
        file["y"] = file["group/x"] = file["x"]
        file["events"] = events
        file.create_dataset("cube", (101, 512, 512), "u1", chunks=(101, 64, 64), compression="gzip")
        file.create_dataset("rows", data=np.ones((200, 3), "f4"), maxshape=(None, 3))
        file["surface/t"] = np.ones((4, 5))


def write_weather(path, chunks):
    """The tutorial's dataset, without its values."""
    with h5py.File(path, "w") as file:
        file.create_dataset("temperature", (365, 180, 360), "f4", chunks=chunks, compression="gzip")


@pytest.fixture
def on_loopback(server, home, tmp_path, monkeypatch):
    """Points an example's URLs at a server of its files. So does the endpoint of s3://."""
    (tmp_path / "bucket").symlink_to(".")
    (home / ".aws").mkdir()
    keys = "aws_access_key_id = me\naws_secret_access_key = secret\n"
    (home / ".aws" / "credentials").write_text(f"[default]\n{keys}[archive]\n{keys}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")

    def rewritten(code):
        assert set(re.findall(r"https?://[\w.-]+", code)) <= {EXAMPLE_HOST}
        return code.replace(EXAMPLE_HOST, server.origin)

    return rewritten


@pytest.fixture
def run(build, tmp_path, on_loopback):
    """Runs a program among the files that the examples name."""
    for number, name in enumerate(["run.h5", "a.h5", "b.h5"]):
        write_sample(tmp_path / name, number)
    for name in ["1.h5", "2.h5", "in.h5", "given.h5", "era5.nc"]:
        shutil.copy(tmp_path / "run.h5", tmp_path / name)
    write_weather(tmp_path / "weather.h5", (73, 30, 60))
    (tmp_path / "analyse.py").write_text("import h5py, sys; h5py.File(sys.argv[1])['x'][1::10]")
    path = os.pathsep.join(map(str, [build / "bin", Path(sys.executable).parent, os.defpath]))
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(build / "python")}

    def run_there(*command, expect=(0,), text=None):
        result = subprocess.run(
            command,
            input=text,
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode in expect, f"{command}\n{result.stderr}"

    return run_there


def test_each_block_is_tested_here_or_is_plain_text():
    languages = {example.values[0] for example in examples()}
    assert languages <= {"", "c", "cmake", "console", "cpp", "fortran", "python", "sh"}


@pytest.mark.parametrize(("language", "code"), list(examples("c", "cpp")))
def test_c_and_cpp_compile(language, code, run):
    includes, body = (re.findall(it, code, re.MULTILINE) for it in ("^#.*", "^[^#].*"))
    start = GIVEN_IN_C if language == "c" else "#include <h5slab.hpp>" + GIVEN_IN_CPP
    program = "\n".join([*includes, start, "{", *body, "}"])
    hdf5 = subprocess.check_output(["pkg-config", "--cflags", "hdf5"], text=True).split()
    compiler = ["cc", "-xc", "-std=c99"] if language == "c" else ["c++", "-xc++", "-std=c++20"]
    run(*compiler, "-fsyntax-only", "-Werror", f"-I{ROOT / 'include'}", *hdf5, "-", text=program)


@pytest.mark.parametrize(("language", "code"), list(examples("fortran")))
def test_fortran_runs(language, code, build, run, tmp_path):
    run(compile_program(build, tmp_path / "example", code, *STRICT))


@pytest.mark.parametrize(("language", "code"), list(examples("cmake")))
def test_cmake_builds_a_program(language, code, build, run, tmp_path):
    run("cmake", "--install", build, "--prefix", "installed")
    start = "cmake_minimum_required(VERSION 3.25)\nproject(program C)\n"
    program = f"add_executable(program {ROOT}/examples/strided_read/every_tenth.c)\n"
    (tmp_path / "CMakeLists.txt").write_text(start + program + code)
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path}/installed")
    run("cmake", "--build", "build")
    run("build/program", "run.h5", "/x")


@pytest.mark.parametrize(("language", "code"), list(examples("python")))
def test_python_runs(language, code, build, run, on_loopback):
    compile(code, "the example", "exec")
    if not (build / "python" / "h5slab").is_dir():
        pytest.skip("the example compiles; running it needs a build with the Python package")
    if "botocore" in code:
        pytest.importorskip("botocore", reason="the example compiles, and needs botocore")
    given = GIVEN_IN_PYTHON
    if "device" in re.sub("#.*", "", code):
        torch = pytest.importorskip("torch", reason="the example compiles, and needs PyTorch")
        if not torch.cuda.is_available():
            pytest.skip("the example compiles; running it needs a GPU")
        given += GIVEN_ON_A_GPU
    run("python3", "-B", "-c", given + on_loopback(code))


@pytest.mark.parametrize(("language", "code"), list(examples("sh", "console")))
def test_commands_run(language, code, run, tmp_path, on_loopback):
    lines = code.replace("\\\n", "").splitlines()
    if language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    run("bash", "-n", text="\n".join(lines))
    for line in lines:
        if RUN_ELSEWHERE.match(line):
            continue
        run("bash", "-c", on_loopback(line), expect=(1,) if line.split()[1] == "diff" else (0,))
        for output in ("out.h5", "all.h5"):
            (tmp_path / output).unlink(missing_ok=True)


def test_the_chunk_counts_in_the_tuning_guide_are_those_of_explain(h5slab, tmp_path):
    text = (ROOT / "docs" / "tuning.md").read_text()
    rows = re.findall(r"^\| (\d+) x (\d+) x (\d+) \| (.*) \| (.*) \|$", text, re.MULTILINE)
    assert len(rows) == 3
    for *chunks, for_a_map, for_a_year in rows:
        write_weather(tmp_path / "weather.h5", tuple(map(int, chunks)))
        for index, expected in (("0", for_a_map), (":,90,0", for_a_year)):
            shown = h5slab("explain", tmp_path / "weather.h5", "/temperature", index).stdout
            assert re.search(r"chunks touched: +(.*)", shown)[1] == expected


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.fixture(scope="module")
def tree():
    inside = (it for folder in SOURCE_FOLDERS for it in (ROOT / folder).rglob("*"))
    return [*ROOT.iterdir(), *inside]


@pytest.fixture(scope="module")
def words_in_source(tree):
    files = [it for it in tree if it.is_file() and it.suffix in SOURCE_SUFFIXES]
    texts = (it.read_text(errors="replace") for it in files if it != Path(__file__).resolve())
    return {word for text in texts for word in re.findall(r"\w+", text)} | {it.stem for it in tree}


def code_spans(page):
    return re.findall(r"`([^`\n]+)`", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL))


@pytest.mark.parametrize("page", PAGES_OF_TODAY, ids=lambda page: page.name)
def test_paths_exist(page, tree):
    """A path may leave out its first folders, and the suffix of a header with its source."""
    spans = {it for it in code_spans(page) if re.fullmatch(r"[a-z.][a-z0-9_./*]*|.*\.txt", it)}
    paths = {it for it in spans if re.search(r"\w/|\w\.(c|cpp|cu|h|hpp|py|sh|txt)$", it)}
    missing = [
        path
        for path in sorted(paths)
        if not path.startswith(("build/", "lib/"))  # A build or an installation makes these.
        and not any(it.match(path) or it.with_suffix("").match(path) for it in tree)
    ]
    assert not missing, " ".join(missing)


@pytest.mark.parametrize("page", PAGES_OF_TODAY, ids=lambda page: page.name)
def test_code_names_exist(page, words_in_source):
    spans = (it for it in code_spans(page) if re.fullmatch(r"[A-Za-z_][\w:.]*(\(.*\))?", it))
    names = {name for span in spans for name in re.findall(r"\w+", span.partition("(")[0])}
    unknown = names - words_in_source - NAMES_FROM_ELSEWHERE
    # A table may leave out the prefix that its constants share.
    endings = {it.rpartition("_")[2] for it in words_in_source if it.startswith("H5SLAB_")}
    missing = sorted(it for it in unknown if it.lstrip("_") not in endings)
    assert not missing, " ".join(missing)


def test_a_name_is_in_the_file_that_the_guide_for_contributors_gives():
    text = (ROOT / "CONTRIBUTING.md").read_text()
    pairs = re.findall(r"`([\w:]+)`,?\s+(?:is )?(?:in|from)\s+`([\w./]+\w)`", text)
    assert len(pairs) > 20
    for name, path in pairs:
        assert re.search(rf"\b{name}\b", (ROOT / path).read_text()), f"{path} lacks {name}"

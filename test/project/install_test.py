"""The installation, as another project sees it."""

import os
import re
import subprocess

import h5py
import numpy as np
import pytest


def run(*command, **environment):
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | environment
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libh5slab.so"))


@pytest.fixture
def sample(tmp_path):
    """The elements 0, 10, ..., 990 have the mean 495."""
    with h5py.File(tmp_path / "sample.h5", "w") as file:
        file.create_dataset("x", data=np.arange(1000), chunks=(64,), compression="gzip")
    return tmp_path / "sample.h5"


def test_the_example_builds_with_cmake(source, prefix, sample, tmp_path):
    example = source / "examples" / "strided_read"
    run("cmake", "-S", example, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    for program in ("every_tenth", "every_tenth_on_gpu"):
        assert run(tmp_path / program, sample, "/x") == "495\n"


def test_the_example_builds_as_c99_with_pkg_config(source, library, sample, tmp_path):
    folder = library.parent
    flags = run("pkg-config", "--cflags", "--libs", "h5slab", PKG_CONFIG_PATH=folder / "pkgconfig")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    example = source / "examples" / "strided_read" / "every_tenth.c"
    run("cc", *strict, example, "-o", tmp_path / "program", *flags.split())
    assert run(tmp_path / "program", sample, "/x", LD_LIBRARY_PATH=folder) == "495\n"


def test_the_command_finds_its_library(prefix, sample):
    assert run(prefix / "bin" / "h5slab", "read", sample, "/x", "5:30:10") == "5\n15\n25\n"


def test_the_conda_recipe_has_the_commands_version(source, prefix):
    recipe = (source / "packaging" / "conda" / "recipe.yaml").read_text()
    version = re.search(r"^  version: ([\d.]+)$", recipe, re.MULTILINE)[1]
    assert version in run(prefix / "bin" / "h5slab", "--version").split()


def test_the_library_links_neither_libhdf5_nor_cuda(library):
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", run("readelf", "-d", library))
    assert "libc.so.6" in needed
    assert [name for name in needed if "hdf5" in name or "cuda" in name] == []

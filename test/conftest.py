import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build(source):
    return Path(os.environ.get("H5SLAB_BUILD", source / "build"))


@pytest.fixture(scope="session")
def corpus(source):
    folder = Path(os.environ.get("H5SLAB_CORPUS", source.parent / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip("there is no corpus; H5SLAB_CORPUS names its folder")
    return folder


@pytest.fixture(scope="session")
def h5slab(build):
    """Runs the command, and requires the exit code `expect` unless that is None."""

    def run(*arguments, expect=0, **options):
        command = [build / "bin" / "h5slab", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert expect in (None, result.returncode), result.stderr
        return result

    return run


@pytest.fixture
def read(h5slab, tmp_path):
    """Runs `h5slab read`, and loads the array that it wrote."""

    def run(*arguments, **options):
        h5slab("read", *arguments, "-o", tmp_path / "out.npy", **options)
        return np.load(tmp_path / "out.npy")

    return run

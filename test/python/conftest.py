import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from support.built_package import PACKAGES, use_built_package

pytest.register_assert_rewrite("comparing", "same_contents")

use_built_package()
os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(PACKAGES.parent / "hypothesis"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.h5"


@pytest.fixture
def rng():
    return np.random.default_rng(int(os.environ.get("H5SLAB_TEST_SEED", "1")))


@pytest.fixture(scope="module")
def client():
    """That of a cluster of two worker processes. It is Dask's default for as long as it is open."""
    import distributed

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as opened,
    ):
        yield opened


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter, and returns what it printed."""

    def run(script, *arguments):
        command = [sys.executable, "-B", "-c", textwrap.dedent(script), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

pytest.register_assert_rewrite("comparing", "same_contents")

# Without a build of the package, an installed one is tested.
SOURCE = Path(__file__).resolve().parent.parent.parent
PACKAGES = Path(os.environ.get("H5SLAB_BUILD", SOURCE / "build")).resolve() / "python"
if any(PACKAGES.glob("h5slab/_core*.so")):
    sys.path.insert(0, str(PACKAGES))
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = f"{PACKAGES}:{inherited}" if inherited else str(PACKAGES)
os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(PACKAGES.parent / "hypothesis"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.h5"


@pytest.fixture
def rng():
    return np.random.default_rng(int(os.environ.get("H5SLAB_TEST_SEED", "1")))


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter, and returns what it printed."""

    def run(script, *arguments):
        command = [sys.executable, "-B", "-c", textwrap.dedent(script), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run

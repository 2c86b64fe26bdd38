"""Finds the Python package of the build that is being tested."""

import os
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent.parent
PACKAGES = Path(os.environ.get("H5SLAB_BUILD", SOURCE / "build")).resolve() / "python"


def use_built_package():
    """It serves this process and its children. Without a build, an installed one is tested."""
    if any(PACKAGES.glob("h5slab/_core*.so")) and str(PACKAGES) not in sys.path:
        sys.path.insert(0, str(PACKAGES))
        inherited = os.environ.get("PYTHONPATH")
        os.environ["PYTHONPATH"] = f"{PACKAGES}:{inherited}" if inherited else str(PACKAGES)

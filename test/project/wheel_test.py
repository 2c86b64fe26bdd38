"""The Python package, as pip installs it outside the checkout."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    os.environ.get("H5SLAB_TEST_WHEEL") != "1", reason="it takes minutes; see `.ci/run wheel`"
)

USE = """
import h5py, h5slab, numpy, xarray
with h5slab.File("ours.h5", "w") as f:
    f.create_dataset("x", data=numpy.arange(100), compression="gzip")
with h5py.File("theirs.h5", "w") as f:
    f.create_dataset("x", data=numpy.arange(100), compression="szip")
with h5slab.File("blosc2.h5", "w") as f:
    assert f.create_dataset("x", data=numpy.arange(100), compression="blosc2")[7] == 7
for read in (h5py.File, h5slab.File, lambda name: xarray.open_dataset(name, engine="h5slab")):
    for name in ("ours.h5", "theirs.h5"):
        assert list(read(name)["x"][5:30:10]) == [5, 15, 25]
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libhdf5" in line})
"""

UNCHANGED = """
import h5py, numpy
with h5py.File("large.h5", "w") as f:
    f.create_dataset("x", data=numpy.arange(1 << 20), compression="gzip")
assert (h5py.File("large.h5")["x"][1::10] == numpy.arange(1, 1 << 20, 10)).all()
"""


def run(*command, folder):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment["PATH"] = f"{folder}/venv/bin:{environment['PATH']}"
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, cwd=folder, env=environment
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(folder, *requirements):
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    run("pip", "install", "--no-compile", *requirements, folder=folder)


def use(folder, *requirements):
    """Returns the copies of libhdf5 that were loaded."""
    install(folder, *requirements, "h5py", "xarray")
    loaded = run("python", "-c", USE, folder=folder).split()
    assert run("h5slab", "read", "theirs.h5", "/x", "5:30:10", folder=folder) == "5\n15\n25\n"
    run("h5slab", "repack", "ours.h5", "copy.h5", folder=folder)
    under_run = ("sh", "-c", 'h5slab run --report -- python -c "$0" 2>&1', UNCHANGED)
    assert "served 1 of 1 read" in run(*under_run, folder=folder)
    assert list(folder.glob("venv/lib/*/site-packages/h5slab/py.typed"))
    return loaded


def test_the_manylinux_wheel_brings_its_own_libhdf5(tmp_path):
    if "H5SLAB_WHEELS" not in os.environ:
        pytest.skip("H5SLAB_WHEELS names no folder with the wheels of `./dev wheel`")
    wheels = ("--no-index", "--no-deps", "--find-links", os.environ["H5SLAB_WHEELS"])
    install(tmp_path, *wheels, "h5slab")
    loaded = use(tmp_path, "h5slab")
    assert {os.path.basename(os.path.dirname(it)) for it in loaded} == {"h5py.libs", "h5slab"}


def test_a_git_url(source, tmp_path):
    assert use(tmp_path, f"git+{source.as_uri()}")

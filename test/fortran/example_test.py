"""The example builds against an installation that was moved, and h5py reads what it writes."""

import os
import subprocess

import h5py
import numpy as np
import pytest
from support.fortran import STRICT, compiler_of


def run(*command, **environment):
    return subprocess.check_output(command, text=True, env=os.environ | environment)


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    compiler_of(build)
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def check(output):
    with h5py.File("plate.h5") as file:
        temperature = file["temperature"]
        assert (temperature.shape, temperature.attrs["units"]) == ((100, 48, 64), "K")
        assert file["time"][...].tolist() == [step / 4 for step in range(1, 101)]
        history = temperature[9::10, 23, 3]
    assert (np.diff(history) > 0).all()
    np.testing.assert_allclose(np.array(output.split(), float), history, atol=0.006)


def test_with_cmake(source, build, prefix):
    options = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"]
    run("cmake", "-S", source / "examples" / "time_steps", *options, FC=compiler_of(build))
    run("cmake", "--build", ".")
    check(run("./time_steps"))


def test_with_pkg_config(source, build, prefix):
    folder = next(prefix.rglob("h5slab_fortran.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", "h5slab_fortran", PKG_CONFIG_PATH=folder)
    example = source / "examples" / "time_steps" / "time_steps.f90"
    run(compiler_of(build), *STRICT, example, "-o", "time_steps", *flags.split())
    check(run("./time_steps", LD_LIBRARY_PATH=folder.parent))

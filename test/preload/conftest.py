import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.built_package import use_built_package

use_built_package()

PROGRAMS = Path(__file__).parent / "programs"
PREFIXES = [Path(each) for each in os.environ.get("H5SLAB_HDF5_PREFIXES", "").split(":") if each]


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@dataclass
class Installation:
    """One libhdf5, and what is built on it. Without a prefix, it is the system's."""

    prefix: Path | None

    def tool(self, name):
        own = self.prefix and self.prefix / "bin" / name
        return own if own and own.exists() else name

    @property
    def python(self):
        return self.tool("python") if self.prefix else sys.executable

    def compile(self, compiler, source, program, *flags):
        if self.prefix:
            lib = self.prefix / "lib"
            found = [f"-I{self.prefix}/include", f"-L{lib}", f"-Wl,-rpath,{lib}"]
        else:
            found = output_of("pkg-config", "--cflags", "--libs-only-L", "hdf5").split()
        output_of(self.tool(compiler), PROGRAMS / source, "-O2", "-o", program, *found, *flags)
        return program


@pytest.fixture(params=[None, *PREFIXES], ids=lambda prefix: prefix.name if prefix else "system")
def libhdf5(request):
    return Installation(request.param)


@pytest.fixture
def system_libhdf5():
    return Installation(None)


@pytest.fixture(scope="session")
def parallel_libhdf5():
    if "H5SLAB_MPI_PREFIX" not in os.environ:
        pytest.skip("there is no parallel libhdf5; H5SLAB_MPI_PREFIX names its prefix")
    return Installation(Path(os.environ["H5SLAB_MPI_PREFIX"]))


@pytest.fixture(scope="session")
def newest_libhdf5(request):
    """The system's, if that has H5Dread_multi, or else the parallel one."""
    version = output_of("pkg-config", "--modversion", "hdf5").split(".")[:2]
    if tuple(map(int, version)) >= (1, 14):
        return Installation(None)
    return request.getfixturevalue("parallel_libhdf5")


@pytest.fixture(scope="session")
def drop_in_flags(build, source):
    """With these, a program calls h5slab_H5Dread."""
    lib = build / "lib"
    return ["-DDROP_IN", f"-I{source}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lh5slab"]


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("preload") / "sample.h5"
    random = np.random.default_rng(1)
    packed = {"compression": "gzip", "shuffle": True}
    with h5py.File(path, "w") as file:
        line = random.normal(280, 9, 300_001).astype("f4")
        file.create_dataset("line", data=line, chunks=(20_000,), **packed)
        grid = random.integers(-999, 999, (300, 400)).astype(">i4")
        file.create_dataset("grid", data=grid, chunks=(32, 32), **packed)
        records = np.frombuffer(random.bytes(20_000 * 15), [("n", "u2"), ("t", "i8"), ("s", "S5")])
        file.create_dataset("records", data=records, chunks=(1000,), **packed)
        file.create_dataset("words", data=[f"w{i}" for i in range(400)], chunks=(2,))
    return path


@pytest.fixture(scope="session")
def unchanged(build):
    """Requires that a program does under `h5slab run` what it does alone, and gives the report.

    The report maps "served", and the text of each other verdict, to a number of reads. For
    writes, "write " comes before those."""

    def run(*command, expect=0, **options):
        command = list(map(str, command))
        alone = subprocess.run(command, capture_output=True, check=False, **options)
        assert expect in (None, alone.returncode), alone.stderr
        launcher = [build / "bin" / "h5slab", "run", "--report", "--"]
        under = subprocess.run(launcher + command, capture_output=True, check=False, **options)
        errors, *summaries = under.stderr.split(b"h5slab: ")
        assert (under.returncode, errors) == (alone.returncode, alone.stderr)
        assert under.stdout == alone.stdout
        report = {}
        for summary in map(bytes.decode, summaries):
            kind = "write " if re.match(r"served \d+ of \d+ write", summary) else ""
            lines = re.findall(r"^ *(\d+) in .* s  (?:passed: )?(.+)$", summary, re.MULTILINE)
            report |= {kind + text: int(count) for count, text in lines}
        return report

    return run

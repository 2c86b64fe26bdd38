"""A rank that reads alone waits for no other."""

import os
import shutil
import subprocess
import zlib

import h5py
import pytest

DRIVER = "the file's driver is not one that h5slab serves"
TRANSFER = "the transfer list asks for more than a plain transfer"
VERDICTS = {
    "shared": "served",
    "shared, writable": "the file is open for writing, or may change",
    "shared, with collective metadata": "served",
    "shared, also through links": "served",
    "shared, and then replaced": DRIVER,
    "each on its own": "served",
    "each on its own, but together through links": "served",
    "each on its own, with a collective transfer": TRANSFER,
}
# The ranks talk over shared memory alone.
ON_THIS_MACHINE = {"MPIR_CVAR_CH4_NETMOD": "ucx", "UCX_TLS": "self,sm"}


@pytest.fixture(scope="module")
def program(parallel_libhdf5, drop_in_flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mpi")
    flags = ["-Wl,--allow-shlib-undefined", "-lhdf5", "-lmpi"]
    return {
        name: parallel_libhdf5.compile("cc", "lone_rank.c", folder / name, *more, *flags)
        for name, more in {"plain": [], "drop-in": drop_in_flags}.items()
    }


def zeros_like_first_chunk(dataset):
    """Returns a chunk and its mask, with which the file keeps its size and its layout."""
    mask, old = dataset.id.read_direct_chunk((0, 0))
    return zlib.compress(bytes(32 * 32 * 4)).ljust(len(old), b"\0"), mask


@pytest.mark.parametrize("way", VERDICTS)
def test_one_rank_reads_alone(parallel_libhdf5, program, build, sample, tmp_path, way):
    path = shutil.copy(sample, tmp_path)
    with h5py.File(path) as file:
        expected = "-1 0\n" if VERDICTS[way] == TRANSFER else f"0 {file['grid'][:].sum()}\n"

    def run(*command):
        if "replaced" in way:
            shutil.copy(sample, path)
            with h5py.File(shutil.copy(sample, f"{path}.new"), "r+") as file:
                file["grid"].id.write_direct_chunk((0, 0), *zeros_like_first_chunk(file["grid"]))
        launcher = [parallel_libhdf5.tool("mpiexec"), "-launcher", "fork", "-n", "2"]
        result = subprocess.run(
            [*launcher, "-localhost", "127.0.0.1", *command, way, path],
            env=os.environ | ON_THIS_MACHINE,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert (result.returncode, result.stdout) == (0, expected), result.stderr
        return result.stderr

    run(program["plain"])
    run(program["drop-in"])
    report = run(build / "bin" / "h5slab", "run", "--report", program["plain"])
    assert ("served 1 of 1" if VERDICTS[way] == "served" else VERDICTS[way]) in report

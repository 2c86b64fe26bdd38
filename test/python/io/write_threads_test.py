"""Threads share the encoding of a write, also of what it leaves to the commit."""

import subprocess
import sys

import h5py
import numpy as np
import pytest

import h5slab

SCRIPT = """
import os, sys
import numpy as np
import h5slab

values = np.random.default_rng(0).random(1 << 20)
before = len(os.listdir("/proc/self/task"))
with h5slab.File(sys.argv[1], "w", threads=int(sys.argv[2])) as f:
    x = f.create_dataset("x", values.shape, "f8", chunks=(1 << 16,), compression="gzip")
    for start in range(0, len(values), 1000):
        x[start : start + 1000] = values[start : start + 1000]
print(len(os.listdir("/proc/self/task")) - before)
"""


def test_a_commit_keeps_to_the_threads_of_the_writes(tmp_path):
    def started(threads):
        command = [sys.executable, "-c", SCRIPT, tmp_path / "a.h5", str(threads)]
        return int(subprocess.run(command, check=True, capture_output=True).stdout)

    assert (started(1), started(3)) == (0, 2)


@pytest.mark.parametrize("threads", [2, 16])
@pytest.mark.parametrize("chunk", [16, 5000, 40_000])
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_helpers_lose_no_chunk(path, rng, threads, chunk, compression):
    """Conversion gives them work, and the values hardly shrink, so their batches fill up."""
    values = rng.integers(1 << 31, size=min(chunk * 20_000, 2_000_000))
    with h5slab.File(path, "w", threads=threads) as file:
        storage = {"chunks": (chunk,), "compression": compression}
        x = file.create_dataset("x", values.shape, ">i4", **storage)
        x[:] = values
        x[::3] = values[::3] = 7
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["x"], values)

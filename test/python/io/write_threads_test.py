"""The option `threads` also bounds the encoding that a write leaves to the commit."""

import subprocess
import sys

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

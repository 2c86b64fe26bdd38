"""An h5slab writer in another process, which runs the statements that it is sent."""

import os
import subprocess
import sys

LOOP = """
import sys, h5slab, numpy as np
f = h5slab.File(sys.argv[1], sys.argv[2], durability="process")
for line in sys.stdin:
    exec(line)
    print(flush=True)
"""


class WriterProcess:
    """Its file is `f`. Leaving `with` kills it."""

    def __init__(self, build, path, mode="a"):
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-c", LOOP, path, mode],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": str(build / "python")},
        )
        self("pass")

    def __call__(self, statements):
        print(statements, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline(), "the writer has failed"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()

    def kill(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()

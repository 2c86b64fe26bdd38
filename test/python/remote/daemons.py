"""Runs real servers on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
import time

import pytest


def find_program(name):
    """Skips the test if there is none."""
    folders = [os.environ.get("H5SLAB_SERVERS"), os.environ.get("PATH"), "/usr/sbin"]
    program = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    return program or pytest.skip(f"there is no {name}; H5SLAB_SERVERS may name its folder")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for it in sockets:
            it.bind(("127.0.0.1", 0))
        return [it.getsockname()[1] for it in sockets]


@contextlib.contextmanager
def running(command, folder, is_ready, **environment):
    """The program sees no other variables than these, and has `folder` for its home."""
    log = folder / "output.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={"HOME": str(folder), **environment},
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                if is_ready():
                    break
            time.sleep(0.05)
        else:
            pytest.fail(f"{command[0]} did not start:\n{log.read_text()}")
        yield
    finally:
        process.kill()
        process.wait()

"""A read that fails in a file that is being written costs only its own call."""

import contextlib
import io

import h5py
import numpy as np
import pytest

import h5slab


class Flaky(io.BytesIO):
    fails_next_read = False

    def readinto(self, buffer):
        if self.fails_next_read:
            self.fails_next_read = False
            raise OSError("the medium hiccups")
        return super().readinto(buffer)


def count_members(f):
    assert len(f["g"]) == 2001


def write_every_other(f):
    f["x"][200_000:202_000:2] = 0


@pytest.mark.parametrize("call", [count_members, write_every_other])
def test_earlier_changes_are_kept(call):
    medium = Flaky()
    with h5py.File(medium, "w", libver="earliest") as f:
        f["x"] = np.zeros(400_000)
        for i in range(2000):
            f[f"g/{i}"] = h5py.SoftLink("/")
        f["after"] = np.zeros(400_000)
    with h5slab.File(medium, "r+") as f:
        f["x"][0] = 1
        f["new"] = [1, 2]
        f["g/link"] = h5slab.SoftLink("/")
        opened = {"g": f["g"], "x": f["x"]}
        medium.fails_next_read = True
        with contextlib.suppress(OSError):
            call(opened)
        assert not medium.fails_next_read
        call(opened)
    with h5py.File(medium) as f:
        assert (f["new"][...].tolist(), f["x"][0], len(f["g"])) == ([1, 2], 1, 2001)

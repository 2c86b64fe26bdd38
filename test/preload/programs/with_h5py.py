"""Prints a digest for each of eight large reads, and of three that must pass to libhdf5."""

import hashlib
import sys

import h5py
import numpy as np


def show(values):
    print(values.dtype, values.shape, hashlib.sha256(values.tobytes()).hexdigest())


with h5py.File(sys.argv[1], "r") as file:
    line, grid, records = file["line"], file["grid"], file["records"]
    show(line[()])
    show(line[1::10])
    show(line.astype("f8")[:])
    show(grid[::3, 5:-5:2])
    show(grid[[1, 40, 41, 170, 299], :])
    show(grid[np.arange(grid.size).reshape(grid.shape) % 7 == 0])
    show(records[:])
    wider = np.zeros((400, 500), "i8")
    grid.read_direct(wider, None, np.s_[50:350, 3:403])
    show(wider)

    show(line[7])
    show(line.astype("i2")[:])
    print(file["words"][::2].tolist())

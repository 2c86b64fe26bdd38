"""A file of which one small read takes dozens of requests, and in which no wrong byte can hide."""

import h5py
import numpy as np

import h5slab

VALUES = np.arange(32 << 15, dtype="u4").reshape(32, -1)
# Its chunks lie too far apart to be fetched together.
COLUMN = np.s_[:, :4096]


def write_scattered(path, values=VALUES):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(1, 4096))
    return path


def assert_reads_right(url, **storage_options):
    with h5slab.File(url, storage_options=storage_options) as file:
        assert np.array_equal(file["x"][COLUMN], VALUES[COLUMN])

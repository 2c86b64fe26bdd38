"""A URL reads into a GPU as a local file does."""

import h5py
import numpy as np
import pytest

import h5slab

pytestmark = pytest.mark.skipif(h5slab.device_count() == 0, reason="there is no GPU")

# They are so many that the GPU decodes them itself.
VALUES = (np.arange(32 << 20, dtype="i4") // 7 % 10_007).reshape(1024, -1)


@pytest.mark.parametrize("filters", [{}, {"compression": "gzip", "shuffle": True}])
def test_selections_batches_and_queries(server, tmp_path, filters):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=VALUES, chunks=(16, 4096), **filters)
    with h5slab.File(server.url("a.h5")) as file:
        x = file["x"]
        for key in (..., np.s_[1::10], np.s_[:, 5], [700, 3, 3]):
            assert np.array_equal(x.device[key].to_numpy(), VALUES[key])
        batches = [it.to_numpy() for it in x.batches(max_bytes=16 << 20, device=True)]
        assert np.array_equal(np.concatenate(batches), VALUES)
        assert len(x.where("x == 5", device=True)) == np.count_nonzero(VALUES == 5)

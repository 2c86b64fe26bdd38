import h5py
import numpy as np
import pytest
from device_samples import EVENTS, NUMBERS, RECORDS, VALUES

import h5slab


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("device") / "file.h5"
    with h5py.File(path, "w") as theirs:
        for dtype in NUMBERS:
            theirs.create_dataset(dtype, data=VALUES.astype(dtype), chunks=(16, 3), compression=4)
        theirs["records"], theirs["words"], theirs["events"] = RECORDS, ["a"], EVENTS
        theirs["columns/n"], theirs["columns/only"] = RECORDS["n"], np.ones(50, "f4")
    with h5slab.File(path) as ours:
        yield ours

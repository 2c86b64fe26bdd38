import h5py
import pytest

import h5slab

needs_gpu = pytest.mark.skipif(h5slab.device_count() == 0, reason="there is no GPU")


@pytest.fixture(params=["host", pytest.param("gpu", marks=needs_gpu)])
def call(request):
    """Calls a reduction of a view on one side, and returns its results on the host."""

    def on_gpu(view, name, *arguments, **keywords):
        found = getattr(view.device, name)(*arguments, **keywords)
        if isinstance(found, tuple):
            return tuple(it.to_numpy() for it in found)
        return found.to_numpy()[()] if isinstance(found, h5slab.DeviceArray) else found

    def on_host(view, name, *arguments, **keywords):
        return getattr(view, name)(*arguments, **keywords)

    return on_gpu if request.param == "gpu" else on_host


@pytest.fixture
def stored(tmp_path):
    """Has h5py make a dataset in a new file, and opens it."""
    count = iter(range(1 << 30))

    def store(data=None, *, fill_in=None, threads=None, **keywords):
        path = tmp_path / f"{next(count)}.h5"
        with h5py.File(path, "w") as file:
            dataset = file.create_dataset("x", data=data, **keywords)
            for key, value in fill_in or ():
                dataset[key] = value
        return h5slab.File(path, threads=threads)["x"]

    return store

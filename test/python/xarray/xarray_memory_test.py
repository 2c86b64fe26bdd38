"""The engine reads file objects and bytes as the netcdf4 engine reads a path."""

import io
import pickle

import fsspec
import numpy as np
import pytest
import xarray as xr


def write(path, first=0):
    values = np.arange(first, first + 12.0).reshape(3, 4)
    weather = xr.Dataset({"t": (("y", "x"), values, {"units": "K"})}, {"y": [1, 2, 3]})
    weather.to_netcdf(path, engine="netcdf4", encoding={"t": {"zlib": True, "chunksizes": (1, 4)}})
    weather.to_netcdf(path, mode="a", engine="netcdf4", group="inner")
    return path.read_bytes()


@pytest.mark.parametrize(
    ("wrap", "chunks"), [(bytes, None), (memoryview, {}), (io.BytesIO, None), (io.BytesIO, {})]
)
def test_the_results_are_identical(path, wrap, chunks):
    image = write(path)
    with xr.open_dataset(wrap(image), engine="h5slab", chunks=chunks, threads=2) as dataset:
        copied = dataset.copy(deep=True)
    assert copied.identical(xr.load_dataset(path, engine="netcdf4"))
    with xr.open_datatree(path, engine="netcdf4") as expected:
        assert xr.open_datatree(wrap(image), engine="h5slab", chunks=chunks).identical(expected)


def test_an_object_that_is_also_a_path_is_not_opened_by_that(path):
    write(path)
    with fsspec.open(path) as stream:
        path.unlink()
        write(path, 100)
        with xr.open_dataset(stream, engine="h5slab") as dataset:
            assert dataset.t[0, 1] == 1
        assert not stream.closed


def test_dask_keeps_two_files_apart(tmp_path):
    streams = [io.BytesIO(write(tmp_path / f"{first}.nc", first)) for first in (0, 100)]
    both = xr.open_mfdataset(streams, engine="h5slab", combine="nested", concat_dim="run")
    assert list(both.t[:, 0, 0].values) == [0, 100]


@pytest.mark.parametrize("chunks", [None, {}])
def test_a_pickle_and_a_closed_object_are_errors(path, chunks):
    stream = io.BytesIO(write(path))
    dataset = xr.open_dataset(stream, engine="h5slab", chunks=chunks)
    with pytest.raises(TypeError, match="in memory or in a file object"):
        pickle.dumps(dataset)
    stream.close()
    with pytest.raises(OSError, match="closed file"):
        dataset.load()

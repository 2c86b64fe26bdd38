"""The option missing_sources, wherever Python opens a file again."""

import pickle

import h5py
import pytest
import xarray

import h5slab

FILLED = [1, 2, -1, -1]


@pytest.fixture(autouse=True)
def _half_missing(path):
    with h5py.File(path, "w") as file:
        file["own"] = [1, 2]
        with file.build_virtual_dataset("x", (4,), "i8", fillvalue=-1) as layout:
            layout[:2] = h5py.VirtualSource(file["own"])
            layout[2:] = h5py.VirtualSource("gone.h5", "x", (2,))


def reloaded(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize(
    "read",
    [
        lambda path, **how: h5slab.File(path, **how)["x"][...],
        lambda path, **how: reloaded(h5slab.File(path, **how))["x"][...],
        lambda path, **how: reloaded(h5slab.File(path, **how)["x"])[...],
        lambda path, **how: reloaded(h5slab.File(path, **how)["x"].to_dask()).compute(),
        lambda path, **how: reloaded(xarray.open_dataset(path, engine="h5slab", **how))["x"].values,
        lambda path, **how: h5slab.concatenate([path], "x", **how)[...],
    ],
)
def test_a_missing_source_is_an_error_unless_it_may_be_filled(path, read):
    assert read(path, missing_sources="fill").tolist() == FILLED
    with pytest.raises(FileNotFoundError, match=r"gone\.h5"):
        read(path)


def test_another_value_is_refused(path):
    with pytest.raises(ValueError, match="missing_sources"):
        h5slab.File(path, missing_sources="ignore")


def test_a_folder_with_the_name_of_a_source_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "prefix" / "source").mkdir(parents=True)
    monkeypatch.setenv("HDF5_VDS_PREFIX", str(tmp_path / "prefix"))
    with h5py.File(tmp_path / "source", "w") as file:
        file["x"] = [1, 2, 3]
    layout = h5py.VirtualLayout((3,), "i8")
    layout[:] = h5py.VirtualSource("source", "x", (3,))
    with h5py.File(tmp_path / "virtual.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    with h5slab.File(tmp_path / "virtual.h5") as file:
        assert file["x"][:].tolist() == [1, 2, 3]

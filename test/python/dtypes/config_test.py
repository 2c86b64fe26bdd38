"""The settings of `get_config` do what h5py's do."""

import h5py
import numpy as np
import pytest

import h5slab

NUMBERS = np.array([1 + 2j, 3 - 4j, 5j])
EITHER_WAY = pytest.mark.parametrize(("writer", "reader"), [(h5py, h5slab), (h5slab, h5py)])


@pytest.fixture
def choose(monkeypatch):
    """Changes a setting of both libraries, until the test ends."""

    def change(name, value):
        for library in (h5py, h5slab):
            monkeypatch.setattr(library.get_config(), name, value)

    return change


def test_the_defaults_are_those_of_h5py():
    assert h5slab.h5.get_config() is h5slab.get_config()
    for name in ("bool_names", "complex_names", "track_order"):
        assert getattr(h5slab.get_config(), name) == getattr(h5py.get_config(), name)


@pytest.mark.parametrize("library", [h5py, h5slab])
def test_track_order_is_the_default_of_files_groups_and_datasets(path, choose, library):
    choose("track_order", True)
    with library.File(path, "w") as file:
        for node in (file.create_group("c"), file.create_dataset("b", data=1)):
            node.attrs.update(z=1, y=2)
        file.create_group("a", track_order=False).attrs.update(z=1, y=2)
    with h5py.File(path) as file:
        order = [name + "".join(node.attrs) for name, node in file.items()]
    assert order == ["czy", "bzy", "ayz"]


@EITHER_WAY
@pytest.mark.parametrize("dtype", ["c8", ">c16", np.clongdouble])
@pytest.mark.parametrize("names", [("q", "x"), ("real", "imag"), ("i", "r")])
def test_complex_numbers_are_stored_under_the_chosen_names(
    path, choose, writer, reader, dtype, names
):
    choose("complex_names", names)
    numbers = NUMBERS.astype(dtype)
    table = np.array(list(enumerate(numbers)), [("n", "i4"), ("z", dtype)])
    with writer.File(path, "w") as file:
        file["x"], file["table"], file.attrs["x"] = numbers, table, numbers
        grid = file.create_dataset("grid", (4,), dtype, compression="gzip", fillvalue=7 + 8j)
        grid[1:3] = NUMBERS[:2]
        grid[3] = 9j
    with reader.File(path) as file:
        assert file["x"].dtype == dtype
        for found in (file["x"][...], file["table"]["z"], file["table"][...]["z"], file.attrs["x"]):
            assert found.tolist() == NUMBERS.tolist()
        assert file["x"][1] == NUMBERS[1]
        assert file["x"].astype("c16")[::2].tolist() == NUMBERS[::2].tolist()
        assert file["grid"][...].tolist() == [7 + 8j, *NUMBERS[:2], 9j]
    choose("complex_names", ("r", "i"))
    with reader.File(path) as file:
        assert file["x"].dtype.names == names
        assert file["x"][names[1]].tolist() == NUMBERS.imag.tolist()


def test_booleans_are_stored_under_the_chosen_names(path, monkeypatch):
    """h5py 3.16 fails once this setting of its own is changed, so it only reads the enum."""
    monkeypatch.setattr(h5slab.get_config(), "bool_names", (b"no", b"yes"))
    with h5slab.File(path, "w") as file:
        file["x"] = file.attrs["x"] = [True, False]
        file["table"] = np.array([(True,)], [("ok", bool)])
    with h5slab.File(path) as file:
        assert file["x"].dtype == file.attrs["x"].dtype == file["table"].dtype["ok"] == "?"
        assert file["x"][...].tolist() == file.attrs["x"].tolist() == [True, False]
    monkeypatch.undo()
    for library in (h5py, h5slab):
        with library.File(path) as file:
            assert file["x"][...].tolist() == [1, 0]
            for dtype in (file["x"].dtype, file["table"].dtype["ok"]):
                assert library.check_enum_dtype(dtype) == {"no": 0, "yes": 1}


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("complex_names", ("a", "b", "c"), TypeError),
        ("complex_names", "ri", TypeError),
        ("bool_names", (0, 1), TypeError),
        ("bool_names", ("same", b"same"), ValueError),
        ("mpi", True, AttributeError),
        ("track_oder", True, AttributeError),
    ],
)
def test_a_setting_that_cannot_hold_is_refused(name, value, error):
    with pytest.raises(error, match=name):
        setattr(h5slab.get_config(), name, value)

"""Many files as one array, against NumPy."""

import copy
import os
import pickle
import shutil

import h5py
import numpy as np
import pytest

import h5slab


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(arrays, name="x", **options):
    paths = [f"{number}.h5" for number in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        with h5py.File(path, "w") as file:
            file.create_dataset(name, data=array, **options)
    return paths


@pytest.fixture
def paths():
    """Three files that hold 0 to 11 between them."""
    return write(np.split(np.arange(12), [3, 8]), maxshape=(None,))


def resize(path, length):
    with h5py.File(path, "r+") as file:
        file["x"].resize((length,))


@pytest.mark.parametrize("function", ["concatenate", "stack"])
def test_random_joins_equal_numpys(function, rng):
    is_stack = function == "stack"
    for _ in range(15):
        shape = rng.integers(1, 6, rng.integers(0 if is_stack else 1, 4))
        rank = len(shape) + is_stack
        axis = int(rng.integers(-rank, rank))
        arrays = []
        for _ in range(rng.integers(1, 6)):
            if not is_stack:
                shape[axis] = rng.integers(5)
            arrays.append(rng.integers(1000, size=shape).astype(rng.choice(["<i2", ">i2"])))
        options = {"compression": "gzip"} if len(shape) > 0 and rng.random() < 0.5 else {}
        joined = getattr(h5slab, function)(write(arrays, **options), "x", axis)
        expected = getattr(np, function)(arrays, axis)
        with joined.file:
            assert (joined.shape, joined.dtype) == (expected.shape, arrays[0].dtype)
            key = tuple(slice(None, None, int(step)) for step in rng.choice([1, 2, 3, -1], rank))
            np.testing.assert_array_equal(joined[key], expected[key])
            mask = rng.random(expected.shape) < 0.3
            np.testing.assert_array_equal(joined[mask], expected[mask])


def test_every_way_of_reading():
    records = np.zeros(30, [("t", "f8"), ("n", ">i4")])
    records["t"], records["n"] = np.arange(30) / 2, np.arange(30)
    joined = h5slab.concatenate(write(np.split(records, 3), "in/events"), "in/events")
    assert joined.is_virtual
    assert [it.file_name for it in joined.virtual_sources()][1] == os.path.abspath("1.h5")
    assert joined.fields("n")[[25, 3]].tolist() == [25, 3]
    assert joined.astype([("n", "f4")])[9:11].tolist() == [(9,), (10,)]
    assert np.concatenate(list(joined.batches(max_bytes=100))).tolist() == records.tolist()
    assert joined.where("8 < n < 12").indices.tolist() == [9, 10, 11]
    with pytest.warns(RuntimeWarning, match="no index"):
        assert joined.count_where("n < 12", index=True) == 12
    assert joined.searchsorted(7, key="t") == 14
    assert joined.explain(np.s_[5:15]).returned_nbytes == 120
    assert joined.fields("n").to_dask(7).sum().compute() == records["n"].sum()
    assert dict(joined.attrs) == {}
    with pytest.raises(OSError, match="reading only"):
        joined[0] = records[1]


def test_strings_and_fill_values():
    words = [np.array(it, h5py.string_dtype()) for it in (["a", "bc"], ["", "def"])]
    assert h5slab.stack(write(words), "x", 1).asstr()[...].tolist() == [["a", ""], ["bc", "def"]]
    assert h5slab.stack(write([[1], [2]], fillvalue=9), "x").fillvalue == 9
    write([[1]], fillvalue=8)
    assert h5slab.stack(["0.h5", "1.h5"], "x").fillvalue == 0


def test_datasets_need_no_name_and_may_be_closed(paths):
    with h5py.File("100%b.h5", "w") as file:
        file["5%"] = [20, 21]
        file["link"] = h5py.ExternalLink("0.h5", "x")
    with h5slab.File("100%b.h5") as file, h5slab.File(paths[2]) as other:
        os.rename(paths[2], "moved.h5")
        joined = h5slab.concatenate([file["5%"], other["x"], file["link"], file["5%"]])
    assert joined[...].tolist() == [20, 21, 8, 9, 10, 11, 0, 1, 2, 20, 21]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (np.zeros((2, 4), "f4"), "shape"),
        (np.zeros(3, "f4"), "shape"),
        (np.zeros((2, 3), "f8"), "float64"),
        (h5py.Empty("f4"), "empty"),
    ],
)
@pytest.mark.parametrize("join", [h5slab.concatenate, h5slab.stack])
def test_an_input_that_does_not_fit_is_named(join, second, words):
    fitting = np.zeros((2, 3), "f4")
    with pytest.raises(ValueError, match=rf"^file \S*/1\.h5.*{words}"):
        join(write([fitting, second, fitting]), "x")


def test_mistakes(paths):
    with h5py.File("odd.h5", "w") as file:
        file["scalar"] = 1
        file["references"] = np.array([file.ref], h5py.ref_dtype)
    opened = h5slab.File(paths[0])["x"]
    for error, words, arguments in [
        (ValueError, "no input", ([], "x")),
        (TypeError, "several", (paths[0], "x")),
        (TypeError, "a name", (paths,)),
        (IndexError, "axis", (paths, "x", 1)),
        (KeyError, "0.h5", (paths, "y")),
        (FileNotFoundError, "gone.h5", ([*paths, "gone.h5"], "x")),
        (ValueError, "no axis", (["odd.h5"], "scalar")),
        (OSError, "references", (["odd.h5"], "references")),
        (ValueError, "joined again", ([h5slab.concatenate(paths, "x")],)),
        (ValueError, "other_files", ([opened, h5slab.File(paths[1], other_files="none")["x"]],)),
    ]:
        with pytest.raises(error, match=words):
            h5slab.concatenate(*arguments)


def test_a_file_that_is_being_written_is_refused(paths):
    earlier = h5slab.concatenate(paths, "x")
    with h5slab.File(paths[1], "r+") as file:
        for attempt in (
            lambda: h5slab.concatenate(paths, "x"),
            lambda: h5slab.concatenate([file["x"]]),
            lambda: earlier[...],
        ):
            with pytest.raises(BlockingIOError, match=r"1\.h5.*for writing"):
                attempt()
    assert earlier[...].tolist() == list(range(12))


@pytest.mark.parametrize("length", [4, 6])
def test_an_input_of_another_shape_is_named(paths, length):
    joined = h5slab.concatenate(paths, "x")
    resize(paths[1], length)
    assert joined[8:].tolist() == [8, 9, 10, 11]
    with pytest.raises(h5slab.StaleError, match=r"1\.h5"):
        joined[...]


def test_a_live_input_may_grow():
    write([[0], [7, 8]])
    with h5py.File("0.h5", "w", libver="latest") as file:
        live = file.create_dataset("x", data=[1, 2], maxshape=(None,))
        file.swmr_mode = True
        joined = h5slab.concatenate(["0.h5", "1.h5"], "x")
        pickled = pickle.dumps(h5slab.concatenate(["0.h5", "1.h5"], "x"))
        live.resize((3,))
        file.flush()
        assert joined[...].tolist() == [1, 2, 7, 8]
        with pytest.raises(h5slab.StaleError, match=r"0\.h5"):
            pickle.loads(pickled)


def test_an_input_is_looked_for_in_one_place(monkeypatch):
    os.mkdir("run")
    for path in write([[1], [2]]):
        shutil.copy(path, "run")
    inputs = ["run/0.h5", "run/1.h5"]
    strict = h5slab.concatenate(inputs, "x", other_files="none")
    lenient = h5slab.concatenate(inputs, "x", missing_sources="fill")
    os.remove("run/1.h5")
    monkeypatch.setenv("HDF5_VDS_PREFIX", os.getcwd())
    assert strict[0] == 1
    with pytest.raises(FileNotFoundError, match=r"run/1\.h5"):
        strict[1]
    assert lenient[...].tolist() == [1, 0]


def test_other_files_limits_what_the_inputs_point_to():
    os.mkdir(".hidden")
    np.arange(3).tofile(".hidden/raw")
    with h5py.File(".hidden/a.h5", "w") as file:
        file.create_dataset("x", (3,), "i8", external=[("raw", 0, 24)])
    assert h5slab.stack([".hidden/a.h5"], "x")[...].tolist() == [[0, 1, 2]]
    with pytest.raises(PermissionError):
        h5slab.stack([".hidden/a.h5"], "x", other_files="none")[...]


def test_pickles_and_dask_arrays_load_elsewhere(paths, run_python):
    joined = h5slab.concatenate(paths, "x")
    with open("pickle", "wb") as file:
        pickle.dump((joined, joined.astype("f4"), joined.to_dask(5), joined.file), file)
    script = """
        import os, pickle
        stream = open("pickle", "rb")
        os.chdir("/")
        joined, view, lazy, file = pickle.load(stream)
        print(joined[4], view[5], lazy.sum().compute(), file["joined"][6])
    """
    assert run_python(script) == "4 5.0 66 6\n"
    assert copy.deepcopy(joined)[...].tolist() == list(range(12))


def test_dask_tells_arrangements_apart():
    paths = write([[1, 2], [3, 4]])
    arrays = [h5slab.stack(paths, "x"), h5slab.stack(paths[::-1], "x"), h5slab.stack(paths, "x", 1)]
    assert len({it.to_dask().name for it in arrays}) == 3


@pytest.mark.parametrize("change", [lambda it: resize(it, 6), os.remove])
def test_a_pickle_is_stale_once_an_input_changes(paths, change):
    joined = h5slab.concatenate(paths, "x")
    pickled = [pickle.dumps(joined), pickle.dumps(joined.to_dask())]
    joined.file.close()
    change(paths[1])
    for each in pickled:
        with pytest.raises(h5slab.StaleError, match=r"1\.h5"):
            np.asarray(pickle.loads(each))


def test_a_copy_is_a_virtual_dataset_that_h5py_reads(paths):
    with h5slab.File("all.h5", "w") as file:
        file.copy(h5slab.concatenate(paths, "x"), "x")
    with h5py.File("all.h5") as file:
        assert (file["x"].is_virtual, file["x"][...].tolist()) == (True, list(range(12)))


def test_ten_thousand_files_under_a_limit_of_descriptors(run_python):
    marker = np.int64(0x0123456789ABCDEF)
    with open(write([[marker]])[0], "rb") as file:
        image = file.read()
    for number in range(10000):
        with open(f"{number}.h5", "wb") as file:
            file.write(image.replace(marker.tobytes(), np.int64(number).tobytes()))
    script = """
        import pickle, resource, h5slab
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        paths = [f"{number}.h5" for number in range(10000)]
        joined = pickle.loads(pickle.dumps(h5slab.concatenate(paths, "x")))
        opened = h5slab.stack(h5slab.File(path)["x"] for path in paths[:1500])
        print(joined[...].tolist() == list(range(10000)), opened[-1, 0])
    """
    assert run_python(script) == "True 1499\n"

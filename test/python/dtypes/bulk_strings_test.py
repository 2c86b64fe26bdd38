"""Many strings or lists at once go into a heap of h5slab's making, which libhdf5 can go on with."""

import h5py
import numpy as np
import pytest

import h5slab

STORAGES = [
    {},
    {"chunks": True, "maxshape": (None,)},
    {"chunks": (700,), "maxshape": (None,), "compression": "gzip", "shuffle": True},
    {"chunks": (700,), "maxshape": (None,), "compression": "lzf"},
]


def random_words(rng, count):
    lengths = rng.choice([0, 1, 7, 8, 30, 5000, 70_000], count, p=[0.2] * 4 + [0.197, 0.002, 0.001])
    return [f"{i}é".ljust(n, "x")[:n] for i, n in enumerate(lengths)]


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("seed", range(3))
def test_writes_of_any_size_mix_with_those_of_libhdf5(tmp_path, storage, seed):
    rng = np.random.default_rng(seed)
    path = tmp_path / "a.h5"
    model = [""] * 6000

    def write(dataset, start, count, step=1):
        words = random_words(rng, count)
        dataset[start : start + count * step : step] = model[
            start : start + count * step : step
        ] = words

    with h5slab.File(path, "w", userblock_size=512 * seed) as file:
        x = file.create_dataset("x", (6000,), h5slab.string_dtype(), **storage)
        for start, count, step in [(0, 3, 1), (5, 1000, 1), (1005, 2, 1), (1010, 600, 3)]:
            write(x, start, count, step)
            x.attrs["note"] = "x" * start
        write(x, 900, 800)
        write(x, 4000, 2000)
        assert x.asstr()[...].tolist() == model
    with h5py.File(path, "r+") as file:
        assert file["x"].asstr()[...].tolist() == model
        write(file["x"], 3500, 2500)  # It frees whole collections.
        file["later"] = np.arange(100_000)
    with h5slab.File(path) as file:
        assert file["x"].asstr()[...].tolist() == model
        assert np.array_equal(file["later"][...], np.arange(100_000))


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("item", ["i1", ">i4", "f8"])
def test_lists_read_the_same_in_h5py(tmp_path, storage, item):
    lists = np.fromiter((np.arange(i % 11) for i in range(3000)), object)
    with h5slab.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (3000,), h5slab.vlen_dtype(np.dtype(item)), **storage)[...] = lists
    with h5slab.File(tmp_path / "a.h5") as file:
        assert [it.tolist() for it in file["x"]] == [it.tolist() for it in lists]
    if item != ">i4":  # h5py leaves the bytes of such items unswapped.
        with h5py.File(tmp_path / "a.h5") as file:
            assert [it.tolist() for it in file["x"][...]] == [it.tolist() for it in lists]


def test_overwriting_takes_no_more_and_more_room(tmp_path):
    words = [f"word {i}" for i in range(20_000)]
    sizes = []
    with h5slab.File(tmp_path / "a.h5", "w") as file:
        x = file.create_dataset("x", data=words)
        for _ in range(5):
            x[...] = words
            file.flush()
            sizes.append((tmp_path / "a.h5").stat().st_size)
    assert sizes[-1] < 1.5 * sizes[0]


@pytest.mark.parametrize("count", [6, 6000])
def test_numpy_strings_make_a_round_trip(tmp_path, count):
    words = np.array(random_words(np.random.default_rng(0), count), "T").reshape(-1, 3)
    with h5slab.File(tmp_path / "a.h5", "w") as file:
        file["x"] = words
        file["turned"] = words.T
        file["turned"][0] = np.array("same", "T")
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["x"].asstr()[...].tolist() == words.tolist()
        assert file["turned"].asstr()[1:].tolist() == words.T[1:].tolist()
        assert set(file["turned"].asstr()[0]) == {"same"}
    with h5slab.File(tmp_path / "a.h5") as file:
        view = file["x"].astype("T")
        for key in (..., np.s_[::-1, 1], [1, 0, 1]):
            assert view[key].dtype == words.dtype
            assert view[key].tolist() == words[key].tolist()
        assert view[1, 2] == words[1, 2]
        assert np.concatenate(list(view.batches())).tolist() == words.tolist()


def test_text_that_cannot_be_converted_is_refused(tmp_path):
    with h5slab.File(tmp_path / "a.h5", "w") as file:
        with pytest.raises(ValueError, match="NUL"):
            file["nul"] = np.array(["a\0b"] * 1000, "T")
        with pytest.raises(UnicodeEncodeError):
            file.create_dataset("x", data=np.array(["é"], "T"), dtype=h5slab.string_dtype("ascii"))
        assert not list(file)
        file["halves"] = [b"\xc3", b"\xa9"]
        with pytest.raises(UnicodeDecodeError):
            file["halves"].astype("T")[...]

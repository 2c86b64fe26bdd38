"""Every kind of read gives over HTTP what it gives from disk."""

import collections

import h5py
import hdf5plugin  # noqa: F401
import numpy as np
import pytest
from comparing import assert_same
from same_contents import assert_same_contents, corpus_files

import h5slab

SHAPE = (60, 50, 70)
GZIP = {"shuffle": True, "compression": "gzip", "compression_opts": 1}
STORAGES = {
    "contiguous": {},
    "one chunk": {"chunks": SHAPE, **GZIP},
    "fixed": {"chunks": (7, 9, 11)},
    "growing": {"chunks": (7, 9, 11), "maxshape": (None, 50, 70), **GZIP},
    "growing twice": {"chunks": (7, 9, 11), "maxshape": (None, None, 70), "fletcher32": True},
}
CUBE = np.random.default_rng(0).random(SHAPE)
TABLE = np.rec.fromarrays([np.arange(CUBE.size), CUBE.ravel()], names="t,energy").view(np.ndarray)
WORDS = np.array([f"word {i} ".encode() * (i % 20) for i in range(20_000)], object)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each format has its own kinds of chunk index."""
    folder = tmp_path_factory.mktemp("served")
    for libver in ("earliest", "latest"):
        with h5py.File(folder / f"{libver}.h5", "w", libver=libver) as file:
            for name, storage in STORAGES.items():
                file.create_dataset(name, data=CUBE, **storage)
            file.create_dataset("table", data=TABLE, chunks=(3000,), **GZIP)
            file.create_dataset("words", data=WORDS, dtype=h5py.string_dtype(), chunks=(1000,))
            lists = file.create_dataset("lists", (300,), h5py.vlen_dtype("f8"))
            for i in range(len(lists)):
                lists[i] = CUBE.ravel()[i : i * 4]
    return folder


@pytest.fixture(params=["earliest.h5", "latest.h5"])
def name(request):
    return request.param


@pytest.fixture
def remote(serve, folder, name):
    with h5slab.File(serve(folder).url(name), rdcc_nbytes=0) as file:
        yield file


def random_slice(rng, extent):
    start, stop = sorted(rng.integers(0, extent + 1, 2).tolist())
    return slice(start, stop, int(rng.choice([1, 1, 2, 3, 13])))


@pytest.mark.parametrize("storage", STORAGES)
def test_any_selection(remote, storage, rng):
    dataset = remote[storage]
    indexes = [
        *(tuple(random_slice(rng, extent) for extent in SHAPE) for _ in range(8)),
        tuple(rng.integers(0, extent, 500) for extent in SHAPE),
        np.s_[:, rng.integers(0, SHAPE[1], 9), ::-2],
        np.s_[59, 49, 69],
        CUBE > 0.999,
        (),
    ]
    for index in indexes:
        assert_same(dataset[index], CUBE[index])
    rows, columns = [40, 3, 3], [69, 0]
    assert_same(dataset.oindex[rows, :, columns], CUBE[rows][:, :, columns])
    assert_same(dataset.astype("f4")[::7], CUBE[::7].astype("f4"))


def test_queries(remote):
    table = remote["table"]
    found = np.flatnonzero((TABLE["energy"] > 0.99) & (TABLE["t"] >= 5000))
    hits = table.where("energy > 0.99 and t >= 5000")
    assert np.array_equal(hits.indices, found)
    assert np.array_equal(hits.values, TABLE[found])
    assert remote["growing"].count_where("x < 0.25") == (CUBE < 0.25).sum()
    assert_same(table.fields("energy")[5::11], TABLE["energy"][5::11])


def test_batches(remote):
    batches = [it.copy() for it in remote["growing"].batches(np.s_[::2], max_bytes=1 << 17)]
    assert len(batches) > 5
    assert_same(np.concatenate(batches), CUBE[::2])


def test_strings_and_lists(remote, folder, name):
    assert remote["words"][3::7].tolist() == WORDS[3::7].tolist()
    with h5py.File(folder / name) as local:
        assert_same(remote["lists"][::3], local["lists"][::3])


def test_joins(serve, folder):
    server = serve(folder)
    inputs = [server.url("earliest.h5"), folder / "latest.h5", server.url("latest.h5")]
    assert_same(h5slab.concatenate(inputs, "growing")[::7], np.concatenate([CUBE] * 3)[::7])
    assert_same(h5slab.stack(inputs, "fixed")[:, 5, ::3], np.stack([CUBE] * 3)[:, 5, ::3])


def test_a_copy(remote, path):
    with h5slab.File(path, "w") as local:
        for name in ("growing", "words"):
            local.copy(remote[name], name)
    with h5py.File(path) as local:
        assert_same(local["growing"][:], CUBE)
        assert local["words"][:].tolist() == WORDS.tolist()


def test_the_corpus(serve, corpus):
    server = serve(corpus)
    counts = collections.Counter()
    for path in corpus_files(corpus):
        with h5slab.File(path) as local, h5slab.File(server.url(path)) as remote:
            counts += assert_same_contents(remote, local)
            counts["files"] += 1
    print(dict(counts))
    assert counts["elements"] > counts["files"] > 0

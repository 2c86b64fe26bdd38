"""A read costs the depth of its index in round trips, and few bytes beyond those that it needs.

The bounds on rounds are loose, since a busy machine splits some. A reader that waits for each node
or chunk needs several times as many.
"""

import h5py
import numpy as np
import pytest
from scattered import COLUMN, VALUES

import h5slab

LATENCY = 0.05
INDEXES = {
    "B-tree 1": ("earliest", (None, 64)),
    "fixed array": ("latest", None),
    "extensible array": ("latest", (None, 64)),
    "B-tree 2": ("latest", (None, None)),
}


def test_an_open_takes_one_request(server, url):
    with h5slab.File(url) as file:
        assert file["x"].shape == VALUES.shape
    assert len(server.requests) == 1


@pytest.mark.parametrize("index", INDEXES)
def test_rounds_follow_the_depth_of_the_index(server, path, index, rng):
    libver, maxshape = INDEXES[index]
    values = np.arange(40_000 * 64, dtype="u4").reshape(-1, 64)
    with h5py.File(path, "w", libver=libver) as file:
        dataset = file.create_dataset("x", values.shape, "u4", chunks=(1, 64), maxshape=maxshape)
        for start in range(0, len(values), 1000):
            dataset[start : start + 1000] = values[start : start + 1000]
    server.latency = LATENCY
    for selection, most_rounds, most_requests in [
        (np.s_[20_000], 6, 6),
        (np.s_[::1000], 10, 130),
        (np.sort(rng.choice(len(values), 30, replace=False)), 10, 100),
    ]:
        server.forget_requests()
        with h5slab.File(server.url(path)) as file:
            assert np.array_equal(file["x"][selection], values[selection])
        assert server.rounds <= most_rounds
        assert len(server.requests) <= most_requests

    server.latency = 0
    server.forget_requests()
    with h5slab.File(server.url(path)) as file:
        assert np.array_equal(file["x"][:], values)
    assert len(server.requests) <= 200
    assert server.sent_nbytes <= 2.5 * path.stat().st_size


def test_only_the_chunks_that_are_needed_are_fetched_and_all_at_once(server, url):
    with h5slab.File(url) as file:
        dataset = file["x"]
        dataset.explain(COLUMN)  # This fetches the index.
        server.forget_requests()
        server.latency = LATENCY
        assert np.array_equal(dataset[COLUMN], VALUES[COLUMN])
    assert server.rounds <= 4
    assert 0 < server.sent_nbytes <= VALUES[COLUMN].nbytes


def test_a_long_range_is_spread_over_connections_which_are_used_again(server, path):
    values = np.arange(6 << 20, dtype="u4")
    with h5py.File(path, "w") as file:
        file["x"] = values
    server.latency = LATENCY
    with h5slab.File(server.url(path), rdcc_nbytes=0) as file:
        for _ in range(4):
            assert np.array_equal(file["x"][:], values)
    assert 4 <= len({it.client_port for it in server.requests}) <= len(server.requests) / 2
    assert server.sent_nbytes <= 4 * values.nbytes + (1 << 20)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_a_walk_fetches_headers_together(server, path, libver):
    with h5py.File(path, "w", libver=libver) as file:
        for i in range(120):
            dataset = file.create_dataset(f"{i // 10}/{i}", data=np.zeros(1 << 18, "u1"))
            dataset.attrs.update(number=i, text=f"text {i}")

    def walk(module, place):
        found = []
        with module.File(place) as file:
            file.visititems(lambda name, it: found.append((name, dict(it.attrs))))
        return found

    server.latency = LATENCY
    assert walk(h5slab, server.url(path)) == walk(h5py, path)
    assert server.rounds <= 30
    assert server.sent_nbytes <= path.stat().st_size / 3


@pytest.mark.parametrize(("libver", "count"), [("earliest", 400), ("latest", 2000)])
def test_a_large_group_is_listed_without_a_round_for_each_node(server, path, libver, count):
    with h5py.File(path, "w", libver=libver) as file:
        for i in range(count):
            dataset = file.create_dataset(f"{i:04}", (1 << 15,), "u1", fill_time="never")
            dataset[0] = 1  # This takes the room, and leaves the file sparse.
    server.latency = LATENCY
    with h5slab.File(server.url(path)) as file:
        assert list(file) == [f"{i:04}" for i in range(count)]
    assert server.rounds <= 20


def test_strings_are_fetched_together(server, path):
    words = [f"{i:<100000}".encode() for i in range(100)]
    with h5py.File(path, "w") as file:
        file["x"] = np.array(words, h5py.string_dtype())
    server.latency = LATENCY
    with h5slab.File(server.url(path)) as file:
        assert file["x"][::2].tolist() == words[::2]
    assert server.rounds <= 20


@pytest.mark.parametrize("way", ["join", "virtual"])
def test_many_files_are_opened_together(server, path, way):
    values = np.arange(60 * 100).reshape(60, 100)
    layout = h5py.VirtualLayout(values.shape, values.dtype)
    for i, row in enumerate(values):
        with h5py.File(path.with_name(f"{i}.h5"), "w") as file:
            file["x"] = row
        layout[i] = h5py.VirtualSource(f"{i}.h5", "x", row.shape)
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout)
    server.latency = LATENCY
    if way == "join":
        dataset = h5slab.stack([server.url(f"{i}.h5") for i in range(len(values))], "x")
    else:
        dataset = h5slab.File(server.url(path))["x"]
    assert np.array_equal(dataset[:], values)
    assert server.rounds <= 20

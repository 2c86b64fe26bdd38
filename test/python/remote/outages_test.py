"""A server's failure ends the job at once, and is never taken for a fact about the file."""

import itertools
import pickle

import h5py
import numpy as np
import pytest
from support.range_server import Reply, redirect

import h5slab

VALUES = np.arange(200_000, dtype="f8")


def write_line(path):
    with h5py.File(path, "w") as file:
        file["x"] = VALUES
    return path


def write_virtual(folder, count):
    layout = h5py.VirtualLayout((count, 10), "i8")
    for i in range(count):
        with h5py.File(folder / f"{i}.h5", "w") as file:
            file["x"] = np.full(10, i)
        layout[i] = h5py.VirtualSource(f"{i}.h5", "x", (10,))
    with h5py.File(folder / "virtual.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    return folder / "virtual.h5"


def test_a_refusal_stops_the_opening_of_sources(server, tmp_path):
    with h5slab.File(server.url(write_virtual(tmp_path, 150))) as file:
        x = file["x"]
        server.answer = lambda request: Reply(403)
        server.forget_requests()
        with pytest.raises(PermissionError, match="403"):
            x[...]
    assert len(server.requests) < 100


def test_a_refused_source_does_not_make_a_pickle_stale(server, tmp_path):
    with h5slab.File(server.url(write_virtual(tmp_path, 3))) as file:
        pickled = pickle.dumps(file["x"])
    server.answer = lambda it: Reply(403) if it.path == "/1.h5" else server.serve_file(it)
    with pytest.raises(PermissionError, match="403"):
        pickle.loads(pickled)[...]
    server.answer = server.serve_file
    assert pickle.loads(pickled)[:, 0].tolist() == [0, 1, 2]


def test_a_mirror_that_fails_is_left_for_the_first_url(server, serve, tmp_path):
    path = write_line(tmp_path / "line.h5")
    mirror = serve(tmp_path)
    server.answer = lambda request: redirect(mirror.url(path))
    with h5slab.File(server.url(path)) as file:
        mirror.answer = lambda request: Reply(503)
        server.answer = server.serve_file
        np.testing.assert_array_equal(file["x"][:], VALUES)


def test_one_reply_that_ignores_its_range_is_asked_for_again(server, tmp_path):
    path = write_line(tmp_path / "line.h5")
    turns = itertools.count()

    def answer(request):
        if next(turns) == 1:
            del request.headers["Range"]
        return server.serve_file(request)

    server.answer = answer
    with h5slab.File(server.url(path)) as file:
        np.testing.assert_array_equal(file["x"][:], VALUES)
    assert 200 in [request.status for request in server.requests]


def test_raw_data_keeps_its_version_and_comes_in_few_rounds(server, tmp_path):
    values = np.arange(20 * 50_000, dtype="f8").reshape(20, -1)
    values.tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "main.h5", "w") as file:
        file.create_dataset("x", values.shape, values.dtype, external=[("raw", 0, values.nbytes)])
    with h5slab.File(server.url("main.h5")) as file:
        x = file["x"]
        server.latency = 0.1
        server.forget_requests()
        np.testing.assert_array_equal(x[:, 5], values[:, 5])
        assert server.rounds <= 6
        (-values).tofile(tmp_path / "new")
        (tmp_path / "new").replace(tmp_path / "raw")
        with pytest.raises(h5slab.StaleError):
            x[10, 30_000]


def test_a_join_keeps_its_secrets_out_of_its_mappings(server, tmp_path):
    for part in (1, 2):
        with h5py.File(tmp_path / f"{part}.h5", "w") as file:
            file["x"] = [part]

    def answer(request):
        request.target = f"/{request.query['part']}.h5"
        return server.serve_file(request)

    server.answer = answer
    urls = [f"{server.origin}/get?part={part}&signature=hunter2" for part in (1, 2)]
    joined = h5slab.concatenate(urls, "x")
    assert joined[:].tolist() == [1, 2]
    assert "hunter2" not in str([source.file_name for source in joined.virtual_sources()])
    with h5slab.File(tmp_path / "copy.h5", "w") as file:
        file.copy(joined, "x")
    assert b"hunter2" not in (tmp_path / "copy.h5").read_bytes()

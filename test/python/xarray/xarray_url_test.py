"""The engine on URLs."""

import pickle

import h5py
import numpy as np
import pytest
import xarray as xr
from support.range_server import Reply

import h5slab

SECRET = "hunter2"
BEARER = {"headers": {"Authorization": f"Bearer {SECRET}"}}


def write(path, first=0, names=("v0", "v1", "inner/w")):
    """The variables' headers lie far apart, between their elements."""
    with h5py.File(path.with_suffix(".new"), "w") as file:
        file["t"] = np.arange(4.0)
        file["t"].make_scale("t")
        for name in names:
            file[name] = first + np.arange(1 << 18, dtype="f4").reshape(4, -1)
            file[name].dims[0].attach_scale(file["t"])
            file[name].attrs["units"] = name
    path.with_suffix(".new").replace(path)


@pytest.fixture
def url(server, path):
    """It needs both its query and the header."""

    def answer(request):
        shown = request.query.get("signature"), request.headers["Authorization"]
        return server.serve_file(request) if shown == (SECRET, f"Bearer {SECRET}") else Reply(403)

    write(path)
    server.answer = answer
    return f"{server.url(path)}?signature={SECRET}"


@pytest.mark.parametrize("chunks", [None, {}])
@pytest.mark.parametrize("open_", [xr.open_dataset, xr.open_datatree])
def test_a_url_gives_what_its_file_does_and_shows_no_secret(server, path, url, open_, chunks):
    with (
        open_(url, engine="h5slab", chunks=chunks, storage_options=BEARER) as remote,
        open_(path, engine="h5slab") as local,
    ):
        assert remote.encoding["source"] == remote["v0"].encoding["source"] == server.url(path)
        variable = remote["v0"].variable
        graph = dict(variable.__dask_graph__() or {})
        assert SECRET not in repr([remote, remote.encoding, variable._data, graph])
        xr.testing.assert_identical(pickle.loads(pickle.dumps(remote)), local)
        xr.testing.assert_identical(remote, local)


def test_the_options_are_needed_and_checked(url):
    with pytest.raises(PermissionError):
        xr.open_dataset(url, engine="h5slab")
    with pytest.raises(TypeError, match="cannot have 'header'"):
        xr.open_dataset(url, engine="h5slab", storage_options={"header": {}})
    with pytest.raises(OSError, match=r"file\.h5' has no group 'outer'"):
        xr.open_dataset(url, engine="h5slab", group="outer", storage_options=BEARER)


def test_the_engine_does_not_volunteer_for_a_url(server, url):
    assert not xr.backends.list_engines()["h5slab"].guess_can_open(url)
    assert server.requests == []


def test_a_changed_file_is_stale_and_has_other_tasks(path, url):
    with xr.open_dataset(url, engine="h5slab", chunks={}, storage_options=BEARER) as old:
        write(path, first=1)
    with xr.open_dataset(url, engine="h5slab", chunks={}, storage_options=BEARER) as new:
        assert new["v1"].data.name != old["v1"].data.name
        assert new["v1"][0, 0] == 1
    with pytest.raises(h5slab.StaleError):
        old["v1"].load()


@pytest.mark.parametrize("pattern", ["v{}", "group{}/v"])
def test_the_round_trips_of_an_open_do_not_grow_with_the_variables(server, path, pattern):
    names = [pattern.format(i) for i in range(40)]
    write(path, names=names)
    server.latency = 0.03
    with xr.open_datatree(server.url(path), engine="h5slab") as tree:
        assert [tree[it].units for it in names] == names
    assert server.rounds <= 15

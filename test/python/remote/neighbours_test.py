"""Which other files a remote file may lead to, and which URLs a local one."""

import h5py
import numpy as np
import pytest
from support.range_server import Reply

import h5slab

VALUES = np.arange(100, dtype="i4")
WAYS = ["link", "virtual", "raw"]


def write_target(way, path, values=VALUES):
    path.parent.mkdir(parents=True, exist_ok=True)
    if way == "raw":
        values.tofile(path)
    else:
        with h5py.File(path, "w") as file:
            file["x"] = values
    return path


def write_pointer(way, path, name):
    """Writes a file whose dataset "x" has its elements in the file `name`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        if way == "link":
            file["x"] = h5py.ExternalLink(str(name), "x")
        elif way == "virtual":
            layout = h5py.VirtualLayout(VALUES.shape, VALUES.dtype)
            layout[:] = h5py.VirtualSource(str(name).replace("%", "%%"), "x", VALUES.shape)
            file.create_virtual_dataset("x", layout, fillvalue=-1)
        else:
            external = [(str(name), 0, VALUES.nbytes)]
            file.create_dataset("x", VALUES.shape, VALUES.dtype, external=external)
    return path


def read(place, **options):
    with h5slab.File(place, **options) as file:
        return file["x"][:].tolist()


def assert_needs_any(place):
    with pytest.raises(PermissionError, match="other_files"):
        read(place)
    assert read(place, other_files="any") == VALUES.tolist()


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize("name", ["next", "below/a b+c=%41?#é"])
@pytest.mark.parametrize("way", WAYS)
def test_a_relative_name_lies_beside_the_url(server, tmp_path, monkeypatch, way, name, scheme):
    write_target(way, tmp_path / "bucket" / "run" / name)
    path = write_pointer(way, tmp_path / "bucket" / "run" / "main.h5", name)
    write_target(way, tmp_path / "decoy" / name, -VALUES)
    monkeypatch.chdir(tmp_path / "decoy")
    url = server.url(path) if scheme == "http" else "s3://bucket/run/main.h5"
    assert read(url) == VALUES.tolist()
    server.forget_requests()
    with pytest.raises(PermissionError, match="other_files"):
        read(url, other_files="none")
    assert {request.path for request in server.requests} == {"/bucket/run/main.h5"}


@pytest.mark.parametrize("way", ["link", "virtual"])
def test_a_chain_of_names_goes_on_from_each_file(server, tmp_path, way):
    write_target(way, tmp_path / "b" / "end.h5")
    write_pointer(way, tmp_path / "b" / "middle.h5", "end.h5")
    path = write_pointer(way, tmp_path / "a" / "main.h5", "../b/middle.h5")
    assert read(server.url(path)) == VALUES.tolist()


@pytest.mark.parametrize("name", ["../outside", ".hidden"])
def test_raw_data_stays_in_the_folder_and_in_sight(server, tmp_path, name):
    path = write_pointer("raw", tmp_path / "run" / "main.h5", name)
    write_target("raw", path.parent / name)
    assert_needs_any(server.url(path))


@pytest.mark.parametrize("is_absolute", [True, False])
@pytest.mark.parametrize("way", WAYS)
def test_a_remote_file_reaches_no_local_one(server, tmp_path, monkeypatch, way, is_absolute):
    target = write_target(way, tmp_path / "local" / "private")
    monkeypatch.chdir(target.parent)
    for variable in ("HDF5_EXT_PREFIX", "HDF5_VDS_PREFIX", "HDF5_EXTFILE_PREFIX"):
        monkeypatch.setenv(variable, str(target.parent))
    path = write_pointer(way, tmp_path / "run" / "main.h5", target if is_absolute else target.name)
    with pytest.raises((PermissionError, FileNotFoundError, KeyError), match="private"):
        read(server.url(path))
    if is_absolute:
        assert read(server.url(path), other_files="any") == VALUES.tolist()


@pytest.mark.parametrize("way", WAYS)
def test_a_local_file_reaches_no_url(server, path, tmp_path, way):
    write_pointer(way, path, server.url(write_target(way, tmp_path / "target")))
    with pytest.raises(PermissionError, match="other_files"):
        read(path)
    assert server.requests == []
    assert read(path, other_files="any") == VALUES.tolist()


@pytest.mark.parametrize("way", WAYS)
def test_another_host_needs_leave_and_gets_no_header(server, serve, path, tmp_path, way):
    other = serve(tmp_path)
    write_pointer(way, path, other.url(write_target(way, tmp_path / "target")))
    options = {"storage_options": {"headers": {"Authorization": "Bearer hush"}}}
    with pytest.raises(PermissionError, match="other_files"):
        read(server.url(path), **options)
    assert other.requests == []
    assert read(server.url(path), other_files="any", **options) == VALUES.tolist()
    assert not any("hush" in str(request) for request in other.requests)


@pytest.mark.parametrize("way", ["link", "virtual"])
def test_the_same_host_gets_the_headers_but_not_the_query(server, path, tmp_path, way):
    write_pointer(way, path, server.url(write_target(way, tmp_path / "target")))
    options = {"headers": {"Authorization": "Bearer abc"}}
    assert read(server.url(path) + "?signature=1", storage_options=options) == VALUES.tolist()
    last = server.requests[-1]
    assert (last.target, last.headers["Authorization"]) == ("/target", "Bearer abc")


@pytest.mark.parametrize("way", WAYS)
def test_another_bucket_needs_leave(server, tmp_path, way):
    write_target(way, tmp_path / "other" / "target")
    write_pointer(way, tmp_path / "bucket" / "main.h5", "s3://other/target")
    assert_needs_any("s3://bucket/main.h5")
    write_pointer(way, tmp_path / "bucket" / "main.h5", "../other/target")
    with pytest.raises((PermissionError, FileNotFoundError, KeyError), match="target"):
        read("s3://bucket/main.h5")


def test_a_missing_source_is_an_error_or_the_fill_value(server, path):
    url = server.url(write_pointer("virtual", path, "absent.h5"))
    with pytest.raises(FileNotFoundError, match=r"absent\.h5"):
        read(url)
    assert read(url, missing_sources="fill") == [-1] * len(VALUES)


@pytest.mark.parametrize("status", [403, 418])
def test_a_source_that_is_refused_is_never_filled_in(server, path, tmp_path, status):
    write_target("virtual", tmp_path / "source.h5")
    url = server.url(write_pointer("virtual", path, "source.h5"))
    server.answer = lambda it: Reply(status) if "source" in it.path else server.serve_file(it)
    with pytest.raises(OSError, match=f"HTTP {status}"):
        read(url, missing_sources="fill")

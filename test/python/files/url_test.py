"""What the package adds to the library's URLs: options, exceptions, secrets and pickles."""

import copy
import datetime
import errno
import functools
import gc
import os
import pickle
import signal
import threading
import traceback
import weakref

import dask.base
import h5py
import numpy as np
import pytest
from support.range_server import Reply

import h5slab

SECRET = "hunter2"
BEARER = {"headers": {"Authorization": f"Bearer {SECRET}"}}


def write(path, first=0):
    """The file is far larger than what an open fetches. It takes the place of any other."""
    values = np.arange(first, first + 1_500_000, dtype="f8")
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path.with_suffix(".new"), "w") as file:
        file.create_dataset("x", data=values, chunks=(50_000,))
    path.with_suffix(".new").replace(path)
    return values


@pytest.fixture
def values(path):
    return write(path)


def with_secrets(url):
    return url.replace("//", f"//me:{SECRET}@") + f"?signature={SECRET}"


def admit_only(server, is_admitted):
    server.answer = lambda request: (
        server.serve_file(request) if is_admitted(request) else Reply(403)
    )


def is_signed_by(key):
    return lambda request: f"Credential={key}/" in request.headers.get("Authorization", "")


def has_bearer(request):
    return request.headers["Authorization"] == f"Bearer {SECRET}"


def test_every_way_to_read_works_on_a_url(server, path, values):
    with h5slab.File(server.url(path)) as file:
        x = file["x"]
        np.testing.assert_array_equal(x[1::10], values[1::10])
        np.testing.assert_array_equal(x[[900_000, 3]], values[[900_000, 3]])
        np.testing.assert_array_equal(np.concatenate([*x.batches(max_bytes=1 << 22)]), values)
        assert x.where("7 < x <= 9").indices.tolist() == [8, 9]
        assert x.to_dask(500_000).sum().compute() == values.sum()
        assert (file.filename, file.mode) == (server.url(path), "r")


def test_the_counts_are_those_of_the_server(server, path, values):
    with h5slab.File(server.url(path), rdcc_nbytes=0) as file:
        x = file["x"]
        report = x.explain(np.s_[1_000_000:1_200_000])
        before = file.request_count, file.fetched_nbytes
        assert before == (len(server.requests), server.sent_nbytes)
        x[1_000_000:1_200_000]
        assert file.request_count - before[0] == report.reads > 0
        assert file.fetched_nbytes - before[1] == report.fetched_nbytes
    with h5slab.File(path) as local:
        assert (local.request_count, local.fetched_nbytes) == (0, 0)


@pytest.mark.parametrize(
    ("reply", "kind", "number"),
    [(404, FileNotFoundError, errno.ENOENT), (403, PermissionError, errno.EACCES)],
)
def test_a_status_becomes_its_exception(server, reply, kind, number):
    server.answer = lambda _: Reply(reply)
    with pytest.raises(kind, match=str(reply)) as caught:
        h5slab.File(with_secrets(server.url("a.h5")))
    assert caught.value.errno == number
    assert server.url("a.h5").partition("//")[2] in str(caught.value)
    assert SECRET not in str(caught.value)


def test_a_silent_server_is_not_taken_for_a_missing_file(server):
    server.answer = server.stall
    with pytest.raises(OSError, match="timed out") as caught:
        h5slab.File(server.url("a.h5"), storage_options={"timeout": 0.05})
    assert type(caught.value) is OSError


@pytest.mark.parametrize("mode", ["r+", "w", "x", "a"])
def test_a_url_is_not_written(server, mode):
    with pytest.raises((OSError, ValueError), match="URL"):
        h5slab.File(server.url("a.h5"), mode)
    assert server.requests == []


def test_is_hdf5_takes_a_url(server, path, values):
    path.with_name("text").write_text("some text" * 100)
    found = [h5slab.is_hdf5(server.url(it)) for it in (path, "text", "missing")]
    assert found == [True, False, False]


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"secret_key": SECRET}, TypeError, "cannot have 'secret_key'; the names are endpoint_url"),
        (SECRET, TypeError, "a mapping, found str"),
        ({"key": SECRET.encode()}, TypeError, "key to be a str, found bytes"),
        ({"secret": SECRET + "\n"}, ValueError, "secret holds a line break"),
        ({"headers": [f"A: {SECRET}"]}, TypeError, "headers to be a mapping"),
        ({"headers": {"A": f"{SECRET}\r\nB: c"}}, ValueError, "value holds a line break"),
        ({"credentials": {"key": SECRET}}, TypeError, "credentials to be a function"),
        ({"anon": "false"}, TypeError, "anon to be a bool"),
        ({"timeout": 0}, ValueError, "timeout to be positive"),
        ({"timeout": "1"}, TypeError, "a number of seconds"),
    ],
)
def test_a_bad_option_is_named_without_its_value(server, options, kind, message):
    with pytest.raises(kind, match=message) as caught:
        h5slab.File("s3://bucket/a.h5", storage_options=options)
    assert SECRET not in str(caught.value)
    assert server.requests == []


def test_the_options_for_s3_reach_the_server(server, serve, tmp_path, home):
    write(tmp_path / "bucket/a.h5")
    (home / ".aws").mkdir()
    (home / ".aws/credentials").write_text(
        "[mine]\naws_access_key_id = MINE\naws_secret_access_key = s\n"
    )
    endpoint = serve(tmp_path)

    def headers_with(**options):
        options["endpoint_url"] = endpoint.origin
        h5slab.File("s3://bucket/a.h5", storage_options=options).close()
        return endpoint.requests[-1].headers

    sent = headers_with(key="K", secret="s", token="T", region="eu-west-3", requester_pays=True)
    assert "Credential=K/" in sent["Authorization"]
    assert "/eu-west-3/s3/" in sent["Authorization"]
    assert (sent["x-amz-security-token"], sent["x-amz-request-payer"]) == ("T", "requester")
    assert "Credential=MINE/" in headers_with(profile="mine", key=None)["Authorization"]
    assert "Authorization" not in headers_with(profile="mine", anon=True)
    assert server.requests == []


def test_credentials_are_renewed_and_then_let_go(server, tmp_path):
    values = write(tmp_path / "bucket/a.h5")
    keys = iter(["FIRST", "SECOND"])
    later = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1)

    def renew():
        return {"key": next(keys), "secret": "s", "token": "T", "expires_at": later}

    admit_only(server, is_signed_by("FIRST"))
    file = h5slab.File("s3://bucket/a.h5", storage_options={"credentials": renew})
    admit_only(server, is_signed_by("SECOND"))
    np.testing.assert_array_equal(file["x"][:], values)
    assert server.requests[-1].headers["x-amz-security-token"] == "T"
    held = weakref.ref(renew)
    del file, renew
    gc.collect()
    assert held() is None


def raise_(error):
    raise error


@pytest.mark.parametrize(
    ("renew", "kind", "message"),
    [
        (lambda: raise_(LookupError("no role")), LookupError, "no role"),
        (lambda: (SECRET, SECRET), TypeError, "credentials to be a mapping"),
        (lambda: {"key": SECRET}, TypeError, "secret to be a str"),
        (lambda: {"key": "K", "secret": "s", "expiry": 1}, TypeError, "cannot have 'expiry'"),
    ],
)
def test_a_failure_of_the_callback_is_the_cause(server, renew, kind, message):
    with pytest.raises(PermissionError) as caught:
        h5slab.File("s3://bucket/a.h5", storage_options={"credentials": renew})
    assert type(caught.value.__cause__) is kind
    assert message in str(caught.value.__cause__)
    assert SECRET not in f"{caught.value} {caught.value.__cause__}"


def test_a_failed_renewal_is_the_cause_of_a_failed_read(server, tmp_path):
    write(tmp_path / "bucket/a.h5")
    keys = [{"key": "K", "secret": "s"}]
    with h5slab.File("s3://bucket/a.h5", storage_options={"credentials": keys.pop}) as file:
        x = file["x"]
        server.answer = lambda _: Reply(403)
        with pytest.raises(PermissionError) as caught:
            x[:]
    assert type(caught.value.__cause__) is IndexError


CALLS_THAT_WAIT = {
    "open": lambda url, x: h5slab.File(url),
    "join": lambda url, x: h5slab.concatenate([url] * 8, "x"),
    "small read": lambda url, x: x[1_000_000],
    "large read": lambda url, x: x[:],
    "batches": lambda url, x: list(x.batches(max_bytes=1 << 22)),
    "where": lambda url, x: x.where("x < 0"),
}


@pytest.mark.parametrize("call", CALLS_THAT_WAIT)
def test_ctrl_c_ends_a_wait_and_leaves_the_file_usable(server, path, values, call):
    """The time-out is beyond that of the tests, so nothing else can end the wait."""
    once = threading.Lock()

    def interrupt(request):
        if once.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        server.stall()

    with h5slab.File(server.url(path), storage_options={"timeout": 1e5}) as file:
        x = file["x"]
        server.answer = interrupt
        with pytest.raises(KeyboardInterrupt):
            CALLS_THAT_WAIT[call](server.url(path), x)
        server.answer = server.serve_file
        np.testing.assert_array_equal(x[::1000], values[::1000])


def test_an_iterator_can_be_dropped_while_it_reads_ahead(server, path):
    """The server's threads need the GIL to answer that read."""
    words = [f"{i:0500}" for i in range(10_000)]
    with h5py.File(path, "w") as file:
        file["words"] = words
    with h5slab.File(server.url(path), storage_options={"timeout": 1e5}) as file:
        server.latency = 0.02
        batches = file["words"].asstr().batches(max_bytes=1 << 21)
        first = next(batches).tolist()
        del batches
    assert first == words[: len(first)] != words


@pytest.mark.parametrize("members", [h5slab.Group.items, h5slab.Group.values])
def test_the_members_of_a_group_are_fetched_together(server, path, members):
    with h5py.File(path, "w") as file:
        for i in range(40):
            file.create_dataset(f"d{i:02}", data=np.zeros(1 << 17)).attrs["i"] = i
    server.latency = 0.03
    with h5slab.File(server.url(path)) as file:
        found = [it[1] if isinstance(it, tuple) else it for it in members(file)]
        assert [it.attrs["i"] for it in found] == list(range(40))
    assert server.rounds <= 12


def test_nothing_that_is_shown_holds_a_secret(server, path, values):
    url = with_secrets(server.url(path))
    file = h5slab.File(url, storage_options=BEARER)
    joined = h5slab.stack([url, url], "x", storage_options=BEARER)
    shown = [file, file.filename, file["x"].file, vars(file._session), vars(joined._session)]
    for array in (file["x"].to_dask(), joined.to_dask()):
        shown += [array, dict(array.dask)]
    shown += [pickle.loads(pickle.dumps(file)), h5slab.VirtualSource(file["x"]).path]
    file.close()
    mistakes = file.flush, lambda: h5slab.stack(url, "x"), lambda: h5slab.stack([url])
    for mistake in mistakes:
        with pytest.raises((TypeError, h5slab.StaleError), match=r"file\.h5") as caught:
            mistake()
        shown.append(traceback.format_exception(caught.value))
    assert SECRET not in repr(shown)


def test_another_process_opens_the_whole_url_with_the_options(server, path, values, run_python):
    write(path.parent / "bucket/a.h5")
    is_presigned = lambda it: has_bearer(it) and it.query == {"signature": SECRET}  # noqa: E731
    admit_only(server, lambda it: is_presigned(it) or is_signed_by("K")(it))
    url = f"{server.url(path)}?signature={SECRET}"
    keys = {"credentials": functools.partial(dict, key="K", secret="s")}
    with h5slab.File(url, storage_options=BEARER) as file:
        in_s3 = h5slab.File("s3://bucket/a.h5", storage_options=keys)["x"]
        joined = h5slab.concatenate([file["x"], file["x"]])
        things = file, file["x"], file["x"].to_dask(), joined, joined.to_dask(), in_s3
        path.with_name("pickle").write_bytes(pickle.dumps(things))
    script = """
        import pickle, sys, numpy
        file, *arrays = pickle.load(open(sys.argv[1], "rb"))
        print(*(numpy.asarray(it[-2]) for it in (file["x"], *arrays)))
    """
    assert run_python(script, path.with_name("pickle")).split() == [str(values[-2])] * 6


@pytest.mark.parametrize("change", [lambda path: write(path, 1), os.remove])
def test_pickles_are_stale_once_the_file_has_changed(server, path, values, change):
    with h5slab.File(server.url(path)) as file:
        joined = h5slab.stack([file["x"]])
        loads = [
            (pickle.dumps(file), lambda it: it["x"][-1]),
            *((pickle.dumps(it), np.asarray) for it in (file["x"], joined)),
            *((pickle.dumps(it.to_dask()), np.asarray) for it in (file["x"], joined)),
        ]
    del joined
    change(path)
    for data, use in loads:
        with pytest.raises(h5slab.StaleError, match=r"file\.h5"):
            use(pickle.loads(data))


def test_a_refusal_is_not_taken_for_a_change(server, path, values):
    with h5slab.File(server.url(path)) as file:
        data = pickle.dumps(file["x"])
    server.answer = lambda _: Reply(403)
    with pytest.raises(PermissionError):
        pickle.loads(data)


def test_an_array_notices_a_change_to_an_input_that_it_has_not_read_yet(server, tmp_path):
    write(tmp_path / "a.h5"), write(tmp_path / "b.h5")
    array = h5slab.stack([server.url("a.h5"), server.url("b.h5")], "x").to_dask((1, 500_000))
    assert array[0, 5].compute() == 5
    write(tmp_path / "b.h5", 1)
    with pytest.raises(h5slab.StaleError, match=r"b\.h5"):
        array[1, -1].compute()


def test_an_array_looks_at_its_remote_inputs_together(server, tmp_path):
    for i in range(30):
        with h5py.File(tmp_path / f"{i}.h5", "w") as file:
            file["x"] = [i]
    joined = h5slab.concatenate([server.url(f"{i}.h5") for i in range(30)], "x")
    server.forget_requests()
    server.latency = 0.05
    array = joined.to_dask()
    assert server.rounds <= 8
    assert array.compute().tolist() == list(range(30))


def test_the_loss_of_an_input_shows_no_secret(server, path, values):
    array = h5slab.stack([with_secrets(server.url(path))], "x").to_dask()
    path.unlink()
    with pytest.raises(h5slab.StaleError, match=r"file\.h5") as caught:
        array.compute()
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_the_token_for_dask_follows_the_contents(server, path, values):
    def token():
        with h5slab.File(server.url(path)) as file:
            return dask.base.tokenize(file["x"])

    before = token()
    assert token() == before
    write(path, 1)
    assert token() != before


def test_the_pickle_of_a_linked_file_takes_headers_only_to_their_host(server, serve, path, values):
    elsewhere = serve(path.parent)
    with h5py.File(path.with_name("links.h5"), "w") as file:
        file["near"] = h5py.ExternalLink(path.name, "x")
        file["far"] = h5py.ExternalLink(elsewhere.url(path), "x")
    admit_only(server, has_bearer)
    with h5slab.File(server.url("links.h5"), other_files="any", storage_options=BEARER) as file:
        pickles = [pickle.dumps(file[it]) for it in ("near", "far")]
        assert copy.deepcopy(file["far"])[-1] == values[-1]
        with pytest.raises(h5slab.StaleError, match="pickle the dataset itself"):
            pickle.loads(pickle.dumps(file))["near"]
    assert [pickle.loads(it)[-1] for it in pickles] == [values[-1]] * 2
    assert elsewhere.requests
    assert SECRET not in "".join(map(str, elsewhere.requests))


def test_urls_and_paths_join(server, tmp_path):
    parts = [write(tmp_path / f"{i}.h5", i) for i in range(3)]
    admit_only(server, has_bearer)
    inputs = [server.url("0.h5"), tmp_path / "1.h5", server.url("2.h5")]
    joined = h5slab.concatenate(inputs, "x", storage_options=BEARER)
    np.testing.assert_array_equal(joined[::999], np.concatenate(parts)[::999])
    datasets = h5slab.File(inputs[0], storage_options=BEARER)["x"], h5slab.File(inputs[1])["x"]
    with pytest.raises(ValueError, match="storage_options"):
        h5slab.stack(datasets)


def test_python_can_fork_and_exit_while_threads_call_back(server, tmp_path, run_python):
    write(tmp_path / "bucket/a.h5")
    script = """
        import os, threading, warnings, h5slab
        warnings.simplefilter("ignore", DeprecationWarning)  # Python 3.12 warns of such a fork.
        keys = {"credentials": lambda: {"key": "K", "secret": "s", "expires_at": 1}}
        x = h5slab.File("s3://bucket/a.h5", storage_options=keys)["x"]
        is_reading = threading.Event()

        def read_on():
            while True:
                h5slab.File("s3://bucket/a.h5", storage_options=keys)["x"][::1000]
                is_reading.set()

        threading.Thread(target=read_on, daemon=True).start()
        is_reading.wait()
        if os.fork() == 0:
            os._exit(int(x[::1000][-1] != 1_499_000))
        print(os.wait()[1])
    """
    assert run_python(script) == "0\n"


@pytest.mark.parametrize("stray", [" ", "\t", '"', "<", "\ufeff"])
def test_a_url_after_pasted_text_is_named_without_its_secrets(server, path, stray):
    with pytest.raises(FileNotFoundError, match="remove what stands before") as caught:
        h5slab.File(stray + with_secrets(server.url(path)))
    assert SECRET not in str(caught.value)


def test_a_signed_request_keeps_the_dots_in_its_key(server):
    with pytest.raises(FileNotFoundError):
        h5slab.File("s3://bucket/a/../b/./c.h5", storage_options={"key": "k", "secret": "s"})
    assert {it.target for it in server.requests} == {"/bucket/a/../b/./c.h5"}

"""Whatever a server does, a read gives the right values or an error that names the cause."""

import collections
import dataclasses
import gzip
import itertools
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
from scattered import COLUMN, VALUES, assert_reads_right, write_scattered
from support.range_server import Reply, redirect

import h5slab

LOGIN_PAGE = Reply(200, {"Content-Type": "text/html; charset=utf-8"}, b"<html>Sign in</html>")


def delay(server, request):
    time.sleep(0.05)
    return server.serve_file(request)


def truncate(server, request):
    reply = server.serve_file(request)
    return dataclasses.replace(reply, cut_at=len(reply.body) // 2)


def shorten(server, request):
    """It is honest about sending only half of the range."""
    first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
    request.headers.replace_header("Range", f"bytes={first}-{(first + last) // 2}")
    return server.serve_file(request)


def close_afterwards(server, request):
    reply = server.serve_file(request)
    return dataclasses.replace(reply, cut_at=len(reply.body))


PASSING_FAULTS = {
    "drop": lambda server, request: None,
    "delay": delay,
    "truncate": truncate,
    "shorten": shorten,
    "close afterwards": close_afterwards,
    "redirect": lambda server, request: redirect(f"{request.path}?moved={request.number}", 307),
    "429": lambda server, request: Reply(429, {"Retry-After": "0"}),
    "500": lambda server, request: Reply(500, body=bytes(1 << 19)),
    "503": lambda server, request: Reply(503, body=b"<Error><Code>SlowDown</Code></Error>"),
}


def misbehave(server, period, choose_fault):
    """No range suffers more than twice, so the retries never run out. Returns the counts."""
    counts = collections.Counter()

    def answer(request):
        asked = request.headers["Range"]
        if request.number % period != 0 or counts[asked] == 2:
            return server.serve_file(request)
        counts[asked] += 1
        return choose_fault(request)(server, request)

    server.answer = answer
    return counts


@pytest.mark.parametrize("period", [1, 3])
@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_read_outlasts_a_fault_at_every_nth_request(server, url, fault, period):
    if (fault, period) == ("shorten", 1):
        period = 2  # What remains is another range, which would be halved again and again.
    counts = misbehave(server, period, lambda request: PASSING_FAULTS[fault])
    assert_reads_right(url)
    assert counts.total() >= 8


def test_threads_that_share_a_file_outlast_a_mix_of_faults(server, url, rng):
    faults = rng.choice(list(PASSING_FAULTS.values()), 101)
    counts = misbehave(server, 2, lambda request: faults[request.number % len(faults)])
    indexes = [np.s_[:], np.s_[::3, 5::7], COLUMN, np.s_[[3, 17, 30], 20000], np.s_[31, -5:]]
    with h5slab.File(url) as file, ThreadPoolExecutor(len(indexes)) as pool:
        for index, found in zip(indexes, pool.map(file["x"].__getitem__, indexes), strict=True):
            assert np.array_equal(found, VALUES[index])
    assert counts.total() >= 8


def test_a_request_that_gets_no_answer_is_sent_again(server, url):
    server.answer = lambda it: server.stall() if it.number in (1, 9) else server.serve_file(it)
    assert_reads_right(url, timeout=0.5)


def test_the_retries_end_and_the_error_names_the_last_failure(serve, path):
    """The cases run side by side, since each waits for some seconds."""
    write_scattered(path)

    def fail(fault, message, most_requests, timeout=30):
        server = serve(path.parent)
        with h5slab.File(server.url(path), storage_options={"timeout": timeout}) as file:
            dataset = file["x"]
            dataset[31, 0]
            server.forget_requests()
            server.answer = lambda request: fault(server, request)
            with pytest.raises(OSError, match=f"again and again.*{message}"):
                dataset[31, 9000]
            assert 1 < len(server.requests) <= most_requests
            server.answer = server.serve_file
            assert np.array_equal(dataset[31], VALUES[31])

    cases = [
        (PASSING_FAULTS["429"], "HTTP 429", 7),
        (PASSING_FAULTS["503"], "HTTP 503 SlowDown", 7),
        # libcurl itself tries again if it was a reused connection that dropped.
        (PASSING_FAULTS["drop"], "(Empty reply|reset)", 7 + 4),
        (truncate, "bytes (remaining|missing)", 7),
        (lambda server, request: server.stall(), "timed out", 3, 0.5),
    ]
    with ThreadPoolExecutor(len(cases)) as pool:
        list(pool.map(lambda case: fail(*case), cases))


def test_a_retry_waits_as_long_as_the_server_asks(server, url):
    has_waited = threading.Event()
    timer = threading.Timer(0.5, has_waited.set)

    def answer(request):
        if request.number == 1:
            timer.start()
            return Reply(429, {"Retry-After": "1"})
        return server.serve_file(request) if has_waited.is_set() else Reply(403)

    server.answer = answer
    assert_reads_right(url)


def test_a_port_on_which_nobody_listens_is_named(home):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        with pytest.raises(OSError, match=f"127.0.0.1:{port} failed.*onnect"):
            h5slab.File(f"http://127.0.0.1:{port}/file.h5")


# Each takes the tag of the file's version, and gives the headers that tell that version.
VALIDATORS = {
    "strong": lambda tag: {"ETag": tag},
    "weak": lambda tag: {"ETag": f"W/{tag}"},
    "time": lambda tag: {"Last-Modified": time.ctime(hash(tag) % (1 << 31))},
    "none": lambda tag: {},
}


def serve_ignoring_if_match(server, request, validator):
    assert validator == "strong" or "If-Match" not in request.headers
    del request.headers["If-Match"]
    reply = server.serve_file(request)
    reply.headers.update(VALIDATORS[validator](reply.headers.pop("ETag", "")))
    return reply


@pytest.mark.parametrize("validator", ["If-Match", *VALIDATORS])
def test_a_file_that_is_swapped_at_the_nth_request_is_stale(server, url, path, validator):
    # Without any validator, only another size can show the change.
    write_scattered(path.with_name("new.h5"), VALUES[: 31 if validator == "none" else 32] + 1)
    # Each open counts for itself, since requests of one that has failed may still be on their way.
    numbers = collections.defaultdict(lambda: itertools.count(1))

    def answer(request):
        swap_at = request.query.get("swap_at")
        if swap_at and next(numbers[swap_at]) >= int(swap_at):
            request.target = "/new.h5"
        if validator == "If-Match":
            return server.serve_file(request)
        return serve_ignoring_if_match(server, request, validator)

    server.answer = answer
    assert_reads_right(url)
    count = len(server.requests)
    for swap_at in [2, 3, 4, *range(5, count, 7), count]:
        with pytest.raises(h5slab.StaleError, match="changed on the server"):
            assert_reads_right(f"{url}?swap_at={swap_at}")


@pytest.mark.parametrize("change", ["replace", "remove", "cut"])
def test_a_change_makes_an_open_file_stale_and_a_new_open_sees_it(server, url, path, change):
    with h5slab.File(url) as file:
        dataset = file["x"]
        if change == "cut":
            path.write_bytes(path.read_bytes()[: 1 << 19])
        else:
            path.unlink()
        if change == "replace":
            write_scattered(path, VALUES + 1)
        with pytest.raises(h5slab.StaleError, match="changed on the server"):
            dataset[COLUMN]
        write_scattered(path, VALUES + 2)
        with h5slab.File(url) as again:
            assert np.array_equal(again["x"][COLUMN], VALUES[COLUMN] + 2)


def ignore_range(server, request):
    del request.headers["Range"]
    return server.serve_file(request)


def compress(server, request):
    reply = server.serve_file(request)
    return Reply(206, {**reply.headers, "Content-Encoding": "gzip"}, gzip.compress(reply.body, 1))


def shift_range(server, request):
    first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
    request.headers.replace_header("Range", f"bytes={first + 4}-{last + 4}")
    return server.serve_file(request)


def with_body(change):
    def answer(server, request):
        reply = server.serve_file(request)
        return dataclasses.replace(reply, body=change(reply.body))

    return answer


def with_content_range(text):
    def answer(server, request):
        reply = server.serve_file(request)
        reply.headers["Content-Range"] = text
        return reply

    return answer


LASTING_FAULTS = {
    "no ranges": (ignore_range, OSError, "does not serve ranges"),
    "compressed": (compress, OSError, "compressed as .gzip"),
    "another range": (shift_range, OSError, "asked for the range"),
    "too few bytes": (with_body(lambda body: body[:-1]), OSError, "asked for the range"),
    "too many bytes": (with_body(lambda body: body + b"?"), OSError, "asked for the range"),
    "no Content-Range": (with_content_range(""), OSError, "asked for the range"),
    "a huge range": (with_content_range(f"bytes 0-{1 << 64}/*"), OSError, "asked for the range"),
    "401": (lambda *_: Reply(401), PermissionError, "denied.*HTTP 401"),
    "403": (lambda *_: Reply(403), PermissionError, "denied.*HTTP 403"),
    "418": (lambda *_: Reply(418), OSError, "HTTP 418"),
    "login page": (lambda *_: LOGIN_PAGE, PermissionError, "login page"),
    "circle": (lambda server, it: redirect(it.target), OSError, "redirects more than"),
    "to the disk": (
        lambda server, it: redirect((server.folder / "file.h5").as_uri()),
        PermissionError,
        "neither http",
    ),
}


@pytest.mark.parametrize("starts_at", [1, 10], ids=["at the open", "in a read"])
@pytest.mark.parametrize("fault", LASTING_FAULTS)
def test_a_lasting_fault_is_named(server, url, fault, starts_at):
    answer, kind, message = LASTING_FAULTS[fault]
    server.answer = lambda it: (
        answer(server, it) if it.number >= starts_at else server.serve_file(it)
    )
    with pytest.raises(kind, match=message) as caught:
        assert_reads_right(url)
    assert url in str(caught.value)
    if starts_at == 1:
        assert len(server.requests) == (11 if fault == "circle" else 1)


def test_a_missing_file_is_named(server):
    with pytest.raises(FileNotFoundError, match=r"absent\.h5.*HTTP 404"):
        h5slab.File(server.url("absent.h5"))


@pytest.mark.parametrize("nbytes", [0, 5, 100, 1 << 20])
def test_a_cut_file_fails_as_it_does_on_disk(url, path, nbytes):
    path.write_bytes(path.read_bytes()[:nbytes])
    statuses = []
    for place in (path, url):
        with pytest.raises(OSError, match=r"file\.h5") as caught:
            assert_reads_right(place)
        statuses.append(caught.value.status)
    assert statuses[0] == statuses[1]


def test_a_small_file_needs_no_ranges(server, path):
    with h5py.File(path, "w") as file:
        file["x"] = VALUES[0]
    server.answer = lambda request: ignore_range(server, request)
    with h5slab.File(server.url(path)) as file:
        assert np.array_equal(file["x"][:], VALUES[0])


def test_a_file_that_the_server_calls_html_is_read(server, url):
    def answer(request):
        reply = server.serve_file(request)
        reply.headers["Content-Type"] = "text/html"
        return reply

    server.answer = answer
    assert_reads_right(url)

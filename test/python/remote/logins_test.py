"""Archives let a reader in, and its secrets go only where they belong."""

import base64
import itertools
import urllib.parse

import numpy as np
import pytest
from scattered import COLUMN, VALUES, assert_reads_right, write_scattered
from support.range_server import Reply, redirect

import h5slab

# Each holds the word that the tests look for.
HEADERS = {"Authorization": "Bearer hush-token", "X-Api-Key": "hush-key", "Cookie": "a=hush"}
KEYS = {"key": "hush-id", "secret": "hush-secret", "token": "hush-session"}


def assert_got_no_secret(server):
    assert server.requests
    for request in server.requests:
        assert "hush" not in str(request)
        assert "Authorization" not in request.headers


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"], ids=["another port", "another host"])
@pytest.mark.parametrize("secret", ["headers", "keys", "password"])
def test_no_secret_follows_a_redirect(server, serve, tmp_path, host, secret):
    path = write_scattered(tmp_path / "bucket" / "file.h5")
    store = serve(tmp_path, host)
    server.answer = lambda request: redirect(store.url(path))
    if secret == "headers":
        assert_reads_right(server.url(path) + "?token=hush", headers=HEADERS)
        assert all(server.requests[0].headers[name] == HEADERS[name] for name in HEADERS)
    elif secret == "keys":
        assert_reads_right("s3://bucket/file.h5", endpoint_url=server.origin, **KEYS)
        assert "Credential=hush-id/" in server.requests[0].headers["Authorization"]
    else:
        assert_reads_right(server.url(path).replace("//", "//me:hush@"))
        assert server.requests[0].headers["Authorization"] == basic("me", "hush")
    assert_got_no_secret(store)


def test_headers_return_with_a_redirect_to_their_host(server, serve, url, tmp_path):
    other = serve(tmp_path, "127.0.0.2")
    other.answer = lambda request: redirect(url + "?back=1")

    def answer(request):
        if request.headers["Authorization"] != HEADERS["Authorization"]:
            return Reply(401)
        return server.serve_file(request) if request.query else redirect(other.origin)

    server.answer = answer
    assert_reads_right(url, headers=HEADERS)
    assert_got_no_secret(other)


def test_the_next_open_on_a_connection_inherits_nothing(server, url):
    def answer(request):
        reply = server.serve_file(request)
        if "Authorization" in request.headers:
            reply.headers["Set-Cookie"] = "session=hush"
        return reply

    server.answer = answer
    assert_reads_right(url, headers=HEADERS)
    assert_reads_right(url.replace("//", "//me:hush@"))
    server.forget_requests()
    assert_reads_right(url)
    assert_got_no_secret(server)


class Store:
    """Serves files for as long as the signature in their URLs is the latest."""

    def __init__(self, server):
        self.server, self.signature = server, 0
        server.answer = self.answer

    def presign(self, request):
        return redirect(f"{self.server.origin}{request.path}?signature={self.signature}", 303)

    def answer(self, request):
        if request.query.get("signature") != str(self.signature):
            return Reply(403, body=b"<Error><Code>AccessDenied</Code></Error>")
        return self.server.serve_file(request)


def test_a_presigned_url_that_expires_is_renewed_through_the_first_host(server, serve, url, path):
    store = Store(serve(path.parent, "127.0.0.2"))
    server.answer = lambda it: store.presign(it) if "Authorization" in it.headers else Reply(401)
    with h5slab.File(url, storage_options={"headers": HEADERS}) as file:
        for start in (0, 8192, 16384):
            assert np.array_equal(file["x"][:, start], VALUES[:, start])
            server.forget_requests()
            assert np.array_equal(file["x"][:, start + 4096], VALUES[:, start + 4096])
            assert server.requests == []
            store.signature += 1
        server.answer = lambda request: Reply(401)
        with pytest.raises(PermissionError, match="HTTP 401"):
            file["x"][:, -1]
    assert_got_no_secret(store.server)


def test_a_presigned_url_that_was_given_cannot_be_renewed(server, url):
    store = Store(server)
    with h5slab.File(url + "?signature=0") as file:
        dataset = file["x"]
        store.signature += 1
        with pytest.raises(PermissionError, match=r"AccessDenied.*expired"):
            dataset[COLUMN]


class Archive:
    """As at NASA's Earthdata: the archive sends a stranger to the login host, which takes a
    password and sends back a code. For that the archive gives a cookie, and for the cookie a
    presigned URL of a store."""

    def __init__(self, serve, folder):
        self.front, self.login = serve(folder), serve(folder, "127.0.0.2")
        self.store = Store(serve(folder, "127.0.0.3"))
        self.front.answer, self.login.answer = self.answer_at_front, self.answer_at_login
        self.session = 0

    def answer_at_front(self, request):
        cookie = f"session=hush-{self.session}"
        if request.path == "/callback" and request.query["code"] == "granted":
            headers = {"Location": request.query["state"], "Set-Cookie": f"{cookie}; Path=/"}
            return Reply(302, headers)
        if request.headers["Cookie"] == cookie:
            return self.store.presign(request)
        return redirect(f"{self.login.origin}/authorize?state={urllib.parse.quote(request.path)}")

    def answer_at_login(self, request):
        if request.headers["Authorization"] != basic("me", "hush-password"):
            return Reply(401, {"WWW-Authenticate": "Basic"})
        return redirect(f"{self.front.origin}/callback?code=granted&state={request.query['state']}")


def test_netrc_logs_in_and_a_cookie_keeps_the_session(serve, path, home):
    archive = Archive(serve, write_scattered(path).parent)
    url = archive.front.url(path)
    with pytest.raises(PermissionError, match=r"127\.0\.0\.2.*HTTP 401.*login"):
        h5slab.File(url)
    (home / ".netrc").write_text("machine 127.0.0.2 login me password hush-password\n")
    archive.login.forget_requests()
    with h5slab.File(url) as file:
        assert np.array_equal(file["x"][:, 0], VALUES[:, 0])
        archive.store.signature += 1
        assert np.array_equal(file["x"][:, 8192], VALUES[:, 8192])
        assert len(archive.login.requests) == 1
        archive.store.signature += 1
        archive.session += 1
        assert np.array_equal(file["x"][:, 16384], VALUES[:, 16384])
    assert not any("Authorization" in request.headers for request in archive.front.requests)
    assert not any("Cookie" in request.headers for request in archive.login.requests)
    assert_got_no_secret(archive.store.server)


def test_a_token_goes_before_netrc(server, url, home):
    (home / ".netrc").write_text("machine 127.0.0.1 login me password other\n")
    assert_reads_right(url, headers=HEADERS)
    for request in server.requests:
        assert request.headers.get_all("Authorization") == [HEADERS["Authorization"]]


def test_no_message_holds_a_secret_even_if_the_server_repeats_it(server, serve, tmp_path):
    path = write_scattered(tmp_path / "bucket" / "file.h5")
    other = serve(tmp_path)
    other.answer = lambda request: Reply(403, body=str(request).encode())
    answers = [
        lambda it: Reply(400, body=f"<Error><Code>Bad</Code>{it}</Error>".encode()),
        lambda it: Reply(403, body=f"<Error><Code>{it}</Code></Error>".encode()),
        lambda it: Reply(404, body=str(it).encode()),
        lambda it: Reply(412),
        lambda it: Reply(200, {"Content-Type": "text/html"}, str(it).encode()),
        lambda it: redirect(other.url(path).replace("//", "//me:hush@") + "?signature=hush"),
        lambda it: redirect(f"{it.path}?signature=hush"),
        lambda it: redirect(f"ftp://me:hush@127.0.0.1:{other.port}/?hush"),
    ]
    places = [
        (server.url(path).replace("//", "//me:hush@") + "?token=hush#hush", {"headers": HEADERS}),
        ("s3://bucket/file.h5", {"endpoint_url": server.origin, **KEYS}),
    ]
    for answer, starts_at, (url, options) in itertools.product(answers, (1, 5), places):
        server.forget_requests()
        server.answer = lambda it, answer=answer, starts_at=starts_at: (
            answer(it) if it.number >= starts_at else server.serve_file(it)
        )
        with pytest.raises((OSError, h5slab.StaleError), match=r"bucket/file\.h5") as caught:
            assert_reads_right(url, **options)
        assert "hush" not in repr(caught.value)


@pytest.mark.parametrize("form", ["me:hush@{}/a b?hush", "me:hu/sh@{}/a", "{}x/?hush"])
def test_a_malformed_url_shows_no_secret(server, form):
    with pytest.raises(ValueError, match="malformed") as caught:
        h5slab.File("http://" + form.format(f"127.0.0.1:{server.port}"))
    assert "hu" not in str(caught.value)
    assert server.requests == []

"""A small HTTP/1.1 server of a folder's files on loopback, which a test can make misbehave."""

import contextlib
import dataclasses
import http.client
import http.server
import os
import re
import socket
import socketserver
import sys
import threading
import time
import urllib.parse
from pathlib import Path


@dataclasses.dataclass
class Reply:
    status: int
    headers: dict = dataclasses.field(default_factory=dict)
    body: bytes = b""
    cut_at: int | None = None  # The connection ends after so many bytes of the body.


def redirect(url, status=302):
    return Reply(status, {"Location": url})


@dataclasses.dataclass
class Request:
    number: int  # It counts from 1.
    target: str  # As it was sent, with its query.
    headers: http.client.HTTPMessage
    client_port: int
    # One more than that of any request that was answered before this one came.
    round: int
    status: int | None = None
    sent_nbytes: int = 0

    @property
    def path(self):
        return urllib.parse.unquote(urllib.parse.urlsplit(self.target).path)

    @property
    def query(self):
        return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.target).query))

    def __str__(self):
        return f"GET {self.target}\n{self.headers}"


class RangeServer:
    """It takes only GET, as a presigned URL does.

    `answer` turns each Request into a Reply, or into None to drop the connection. A test may
    replace it, and fall back on `serve_file`. `latency` is a wait in seconds before each reply,
    without which requests that were sent together may count as several rounds.
    """

    def __init__(self, folder, host="127.0.0.1"):
        self.folder = Path(folder)
        self.answer = self.serve_file
        self.latency = 0
        self.requests = []
        self._last_answered_round = 0
        self._lock = threading.Lock()
        self._is_closing = threading.Event()
        self._listener = _Listener(self, host)
        self.port = self._listener.server_address[1]
        self.origin = f"http://{host}:{self.port}"
        self._thread = threading.Thread(target=self._listener.serve_forever, args=(0.01,))
        self._thread.start()

    def close(self):
        self._is_closing.set()
        self._listener.shutdown()
        self._thread.join()
        self._listener.hang_up()
        self._listener.server_close()

    def url(self, name):
        """Takes a path in the folder, which may be relative to it."""
        relative = (self.folder / name).relative_to(self.folder)
        return f"{self.origin}/{urllib.parse.quote(os.fsencode(relative))}"

    @property
    def rounds(self):
        return max((request.round for request in self.requests), default=0)

    @property
    def sent_nbytes(self):
        return sum(request.sent_nbytes for request in self.requests)

    def forget_requests(self):
        with self._lock:
            self.requests = []
            self._last_answered_round = 0

    def stall(self, _request=None):
        """An answer that never comes."""
        self._is_closing.wait()

    def serve_file(self, request):
        path = Path(os.path.normpath(self.folder / request.path.lstrip("/")))
        if not path.is_relative_to(self.folder) or not path.is_file():
            return Reply(404)
        with path.open("rb") as file:
            stat = os.fstat(file.fileno())
            headers = {"ETag": f'"{stat.st_ino:x}-{stat.st_mtime_ns:x}-{stat.st_size:x}"'}
            if request.headers.get("If-Match", headers["ETag"]) != headers["ETag"]:
                return Reply(412)
            asked = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))
            if not asked:
                return Reply(200, headers, file.read())
            first, last = int(asked[1]), min(int(asked[2] or stat.st_size), stat.st_size - 1)
            if first > last:
                return Reply(416, {"Content-Range": f"bytes */{stat.st_size}"})
            headers["Content-Range"] = f"bytes {first}-{last}/{stat.st_size}"
            return Reply(206, headers, os.pread(file.fileno(), last + 1 - first, first))

    def _reply_to(self, target, headers, client_port):
        with self._lock:
            request = Request(
                len(self.requests) + 1, target, headers, client_port, self._last_answered_round + 1
            )
            self.requests.append(request)
        time.sleep(self.latency)
        reply = self.answer(request)
        with self._lock:
            self._last_answered_round = max(self._last_answered_round, request.round)
        if reply:
            request.status, request.sent_nbytes = reply.status, len(reply.body[: reply.cut_at])
        return reply


class _Listener(http.server.ThreadingHTTPServer):
    request_queue_size = 1024
    daemon_threads = False

    def __init__(self, owner, host):
        super().__init__((host, 0), _Handler)
        self.owner = owner
        self.connections = set()

    def server_bind(self):
        """The base class would ask a name server for the host's name."""
        socketserver.TCPServer.server_bind(self)

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def hang_up(self):
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request, client_address):
        """A client may hang up at any time. Any other exception fails the test."""
        if not isinstance(sys.exception(), ConnectionError):
            raise sys.exception()


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        reply = self.server.owner._reply_to(self.path, self.headers, self.client_address[1])
        if not reply or reply.cut_at is not None:
            self.close_connection = True
        if reply:
            self.send_response_only(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: reply.cut_at])

    def log_message(self, *_):
        pass

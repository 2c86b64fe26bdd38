"""Serves a folder on loopback, as slowly as an object store in the same region does.

    object_store.py FOLDER

It prints its port. When its input ends, it prints how many requests it took and how many bytes it
sent. It copies no data itself, since it shares the cores with the reader that is timed.
"""

import contextlib
import os
import re
import socket
import sys
import threading
import time
from pathlib import Path

WAIT_SECONDS = 0.03
BYTES_PER_SECOND = 80e6  # On each connection.
STEP_NBYTES = 1 << 19

requests: list[bytes] = []
sent_nbytes: list[int] = []


def reply(connection: socket.socket, request: bytes, folder: Path, came_at: float) -> None:
    method, target, _ = request.decode().split(" ", 2)
    with (folder / Path(target.partition("?")[0]).name).open("rb") as file:
        stat = os.fstat(file.fileno())
        begin, end, head = 0, stat.st_size, "HTTP/1.1 200 OK\r\n"
        if asked := re.search(rb"(?i)\nrange: bytes=(\d+)-(\d+)", request):
            begin, end = int(asked[1]), min(int(asked[2]) + 1, end)
            head = "HTTP/1.1 206 Partial Content\r\n"
            head += f"Content-Range: bytes {begin}-{end - 1}/{stat.st_size}\r\n"
        head += f'Content-Length: {end - begin}\r\nETag: "{stat.st_mtime_ns}"\r\n'

        def wait_for(nbytes: int) -> None:
            due = came_at + WAIT_SECONDS + nbytes / BYTES_PER_SECOND
            time.sleep(max(0, due - time.monotonic()))

        wait_for(0)
        connection.sendall(f"{head}Accept-Ranges: bytes\r\n\r\n".encode())
        at = begin
        while method == "GET" and at < end:
            nbytes = min(STEP_NBYTES, end - at)
            wait_for(at + nbytes - begin)
            nbytes = os.sendfile(connection.fileno(), file.fileno(), at, nbytes)
            sent_nbytes.append(nbytes)
            at += nbytes


def converse(connection: socket.socket, folder: Path) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with connection, contextlib.suppress(ConnectionError):
        request = b""
        while part := connection.recv(1 << 16):
            request += part
            if request.endswith(b"\r\n\r\n"):
                requests.append(request)
                reply(connection, request, folder, time.monotonic())
                request = b""


def accept_all(listener: socket.socket, folder: Path) -> None:
    while True:
        threading.Thread(target=converse, args=(listener.accept()[0], folder), daemon=True).start()


def main(folder: Path) -> None:
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    threading.Thread(target=accept_all, args=(listener, folder), daemon=True).start()
    print(listener.getsockname()[1], flush=True)
    sys.stdin.read()
    print(len(requests), sum(sent_nbytes))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))

"""What reading a URL does to the process: its libraries, its signals and its children."""

import signal
import subprocess
import sys
import textwrap
import threading

import pytest
from scattered import COLUMN, VALUES
from support.range_server import Reply

TOTAL = VALUES[COLUMN].sum()


def test_only_a_url_loads_a_network_library(run_python, path, url):
    script = """
        import sys, h5slab
        for place in sys.argv[1:]:
            h5slab.File(place)["x"][::2]
            print("libcurl" in open("/proc/self/maps").read())
    """
    assert run_python(script, path, url).split() == ["False", "True"]


@pytest.mark.parametrize("wait", ["for a reply", "to retry"])
@pytest.mark.parametrize("starts_at", [1, 10], ids=["at the open", "in a read"])
def test_ctrl_c_ends_a_wait(server, url, starts_at, wait):
    is_waiting = threading.Event()

    def answer(request):
        if request.number < starts_at or request.query:
            return server.serve_file(request)
        is_waiting.set()
        return Reply(503, {"Retry-After": "600"}) if wait == "to retry" else server.stall()

    server.answer = answer
    script = """
        import signal, sys, h5slab
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            h5slab.File(sys.argv[1], storage_options={"timeout": 600})["x"][:, :4096]
        except KeyboardInterrupt:
            print(h5slab.File(sys.argv[1] + "?again=1")["x"][:, :4096].sum())
    """
    command = [sys.executable, "-B", "-c", textwrap.dedent(script), url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert is_waiting.wait(60)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == f"{TOTAL}\n"
        finally:
            child.kill()
    assert child.returncode == 0


def test_children_that_are_forked_during_reads_read_on_connections_of_their_own(
    server, url, run_python
):
    script = """
        import os, signal, sys, threading, warnings, h5slab
        warnings.simplefilter("ignore", DeprecationWarning)
        url, total = sys.argv[1], int(sys.argv[2])
        def reads_right(dataset):
            return dataset[:, :4096].sum() == total

        inherited = h5slab.File(url, rdcc_nbytes=0)["x"]
        is_done = threading.Event()
        def keep_reading():
            while not is_done.is_set():
                assert reads_right(inherited)
        thread = threading.Thread(target=keep_reading)
        thread.start()
        for number in range(1, 6):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                own = h5slab.File(f"{url}?child={number}")["x"]
                os._exit(0 if reads_right(inherited) and reads_right(own) else 1)
            print(os.waitpid(child, 0)[1])
        is_done.set()
        thread.join()
        print(reads_right(h5slab.File(f"{url}?child=0")["x"]))
    """
    assert run_python(script, url, TOTAL).split() == ["0"] * 5 + ["True"]
    children_by_port = {}
    for request in server.requests:
        if child := request.query.get("child"):
            assert children_by_port.setdefault(request.client_port, child) == child


def test_a_program_ends_while_a_request_is_under_way(server, url, run_python):
    is_waiting = threading.Event()

    def answer(request):
        if request.query:
            is_waiting.wait(60)
            return server.serve_file(request)
        is_waiting.set()
        return server.stall()

    server.answer = answer
    script = """
        import sys, threading, h5slab
        threading.Thread(target=h5slab.File, args=[sys.argv[1]], daemon=True).start()
        print(list(h5slab.File(sys.argv[1] + "?second=1")))
    """
    assert run_python(script, url) == "['x']\n"

"""Every subcommand on a URL, against the same one on the file."""

import json
import os
import pty
import subprocess

import h5py
import numpy as np
import pytest
from support.range_server import Reply

SECRET = "hunter2"
SUBCOMMANDS = [
    "ls -r {}",
    "ls -rf {} {}",
    "ls -r --json {}",
    "dump -pH {}",
    "dump -d /x[0;1000;5] {}",
    "stat {}",
    "stat --json {}",
    "check {}",
    "check --json {}",
    "diff -v {} {}",
    "read {} /x 5::100000",
    "plot {} /x",
    "where {} /events t>97",
    "searchsorted {} /x 77.5",
]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "bucket" / "run:1.h5"
    path.parent.mkdir()
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("x", data=np.arange(1e6), chunks=(50_000,))
        file["events"] = np.array([(i, -i) for i in range(100)], [("t", "f8"), ("n", "i4")])
        file["group/y"] = [1, 2]
    with path.open("r+b") as raw:
        raw.write(b"a user block")
    return path


@pytest.fixture
def url(server, path):
    return f"{server.origin}/bucket/{path.name}"


@pytest.mark.parametrize("line", SUBCOMMANDS)
def test_the_output_is_that_for_the_file(h5slab, path, url, line):
    def output_for(name):
        result = h5slab(*(word.format(name) for word in line.split()))
        return result.stdout + result.stderr

    expected = output_for(path).replace(str(path), url)
    assert output_for(f"{url}?signature={SECRET}").split() == expected.split() != []


@pytest.mark.parametrize("line", [*SUBCOMMANDS, "explain {} x", "merge -k t -o a.h5 {}"])
def test_a_failure_names_the_url_without_its_secrets(h5slab, server, tmp_path, line):
    url = server.url("gone.h5").replace("//", f"//me:{SECRET}@") + f"?a=/{SECRET}:{SECRET}"
    result = h5slab(*(word.format(url) for word in line.split()), expect=None, cwd=tmp_path)
    output = result.stdout + result.stderr
    assert result.returncode != 0
    assert "404" in output
    assert "/gone.h5" in output
    assert SECRET not in output


@pytest.mark.parametrize(
    "line",
    ["{}", "stat a.h5 {}", "ls --threads {} a.h5", "ls --url={} a.h5", f"ls --key={SECRET} a.h5"],
)
def test_wrong_usage_shows_no_secret(h5slab, server, line):
    url = f"{server.url('a.h5')}?signature={SECRET}"
    assert SECRET not in h5slab(*(word.format(url) for word in line.split()), expect=2).stderr


@pytest.mark.parametrize("for_missing", [403, 404])
def test_a_path_may_follow_the_url(h5slab, server, path, url, tmp_path, for_missing):
    def answer(request):
        reply = server.serve_file(request)
        return Reply(for_missing) if reply.status == 404 else reply

    server.answer = answer
    assert h5slab("ls", f"{url}/group/y").stdout == h5slab("ls", f"{path}/group/y").stdout
    assert f"{url}.gone/group" in h5slab("ls", f"{url}.gone/group", expect=1).stderr
    inputs = f"{url}:/events", f"s3://bucket/{path.name}:events", url
    h5slab("merge", "-k", "t", "-t", "events", "-o", tmp_path / "all.h5", *inputs)
    with h5py.File(tmp_path / "all.h5") as merged, h5py.File(path) as file:
        np.testing.assert_array_equal(merged["events"], np.repeat(file["events"], 3))


def test_a_repack_keeps_the_user_block(h5slab, path, url, tmp_path):
    h5slab("repack", url, tmp_path / "copy.h5")
    h5slab("diff", path, tmp_path / "copy.h5")
    assert (tmp_path / "copy.h5").read_bytes()[:512] == path.read_bytes()[:512]


def test_explain_foretells_the_requests_of_a_read(h5slab, server, url, read):
    arguments = url, "x", "500000:700000"
    report = json.loads(h5slab("explain", "--json", *arguments).stdout)
    assert report["metadata_requests"] == len(server.requests)
    assert report["metadata_nbytes"] == server.sent_nbytes
    server.forget_requests()
    np.testing.assert_array_equal(read(*arguments), np.arange(500_000, 700_000))
    assert len(server.requests) == report["metadata_requests"] + report["reads"]
    assert server.sent_nbytes == report["metadata_nbytes"] + report["fetched_nbytes"]
    assert h5slab("explain", *arguments).stdout.count(" request") == 2


def test_the_options_reach_the_server(h5slab, server, serve, path, url, home):
    (home / ".aws").mkdir()
    (home / ".aws/credentials").write_text(
        "[mine]\naws_access_key_id = MINE\naws_secret_access_key = s\n"
    )
    (home / "headers").write_text("B: 2\r\n\nC: 3\n")
    h5slab("ls", "--http-header", "A: 1", "--http-header", f"@{home}/headers", url)
    assert [server.requests[-1].headers[it] for it in "ABC"] == ["1", "2", "3"]
    assert "cannot read" in h5slab("ls", "--http-header", f"@{home}/gone", url, expect=2).stderr

    endpoint = serve(server.folder)
    in_s3 = "ls", f"s3://bucket/{path.name}", "--endpoint-url", endpoint.origin, "--profile", "mine"
    h5slab(*in_s3, "--requester-pays")
    assert "Credential=MINE/" in endpoint.requests[-1].headers["Authorization"]
    assert endpoint.requests[-1].headers["x-amz-request-payer"] == "requester"
    h5slab(*in_s3, "--anon")
    assert "Authorization" not in endpoint.requests[-1].headers

    server.answer = server.stall
    assert "0.05" in h5slab("ls", "--timeout", "0.05", url, expect=1).stderr


@pytest.mark.parametrize(
    "line",
    [
        "read {path} x -o {url}",
        "dump -d x -o {url} {path}",
        "plot {path} x -o {url}",
        "where {path} x x<3 -o {url}",
        "where {path} x x<3 --index-folder {url}",
        "repack {path} {url}",
        "merge -k t -o {url} {path}:events",
        "recover {url}",
    ],
)
def test_a_url_is_not_written(h5slab, server, path, line):
    url = f"{server.url('out')}?signature={SECRET}"
    result = h5slab(*(word.format(path=path, url=url) for word in line.split()), expect=1)
    assert f'cannot write "{server.url("out")}": a URL can only be read' in result.stderr
    assert server.requests == []


def test_an_index_of_a_url_needs_a_folder(h5slab, url, tmp_path):
    where = "where", url, "x", "x < 3", "--count", "-v"
    before = sorted(tmp_path.rglob("*"))
    beside = h5slab(*where, "--index", cwd=tmp_path)
    assert beside.stdout == "3\n"
    assert "saved" not in beside.stderr.splitlines()[-1]
    assert sorted(tmp_path.rglob("*")) == before
    assert h5slab(*where, "--index-folder", tmp_path).stdout == "3\n"


@pytest.mark.parametrize("line", ["read {} x -o out.npy", "where {} x x<0", "check {}"])
def test_a_slow_read_shows_a_bar_on_a_terminal(build, server, url, tmp_path, line):
    server.latency = 0.45  # The bar waits for 0.4 s.
    screen, terminal = pty.openpty()
    words = (word.format(f"{url}?signature={SECRET}") for word in line.split())
    command = [build / "bin" / "h5slab", *words]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, cwd=tmp_path, check=True)
    os.write(terminal, b".")  # So there is something to read.
    shown = os.read(screen, 4096).decode()
    os.close(screen), os.close(terminal)
    assert " s left" in shown
    assert SECRET not in shown


@pytest.mark.parametrize("line", ["check", "dump", "ls --follow-symlinks"])
def test_a_refused_link_is_no_dangling_one(h5slab, server, tmp_path, line):
    with h5py.File(tmp_path / "main.h5", "w") as file:
        file["x"] = h5py.ExternalLink("other.h5", "x")
    server.answer = lambda it: Reply(403) if it.path == "/other.h5" else server.serve_file(it)
    result = h5slab(*line.split(), server.url("main.h5"), expect=None)
    assert result.returncode != 0
    assert "403" in result.stdout + result.stderr

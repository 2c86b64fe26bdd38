"""What holds for every subcommand."""

import contextlib
import csv
import json
import os
import pty
import re
import subprocess

import h5py
import numpy as np
import pytest

SUBCOMMANDS = (
    "ls dump stat diff repack check recover plot read explain where merge searchsorted run".split()
)
NASTY = "=\x1b[31m\x9b\r\x07\x08\x7f\u202e"


@pytest.fixture(scope="module")
def nasty(tmp_path_factory):
    """Two files that differ, with terminal escapes wherever text can stand."""
    folder = tmp_path_factory.mktemp("nasty")
    for k, name in enumerate("ab"):
        with h5py.File(folder / name, "w") as file:
            kind = h5py.enum_dtype({NASTY: 0, NASTY + "!": 1}, basetype="u1")
            fields = [(NASTY, kind), ("text", "S20"), ("n", "i1")]
            rows = np.array([(k, NASTY.encode() + bytes([0x9B + k]), -1)], fields)
            file.create_dataset(NASTY, data=rows, chunks=(1,)).attrs[NASTY] = NASTY * (k + 1)
            file["x"] = file[NASTY]
            file.id.set_comment(b"x", NASTY.encode())
            file[b"\x9b\xff" + name.encode()] = h5py.SoftLink(NASTY + name)
            file["link"] = h5py.ExternalLink(NASTY, NASTY)
    return folder


@pytest.mark.parametrize(
    "command",
    [
        *("ls -rvdl a", "ls -vdl --exact a", "dump -p a", "dump --exact -e a", "dump -n 1 a"),
        *(
            "stat a",
            "diff -v2 a b",
            "check a",
            "repack -v a c",
            "read a x",
            "read a x --format csv",
        ),
        *("plot a x", "ls a/link/x", "dump -d link a"),
    ],
)
def test_no_terminal_escape_gets_through(build, nasty, command):
    result = subprocess.run(
        [build / "bin" / "h5slab", *command.split()], cwd=nasty, capture_output=True, check=False
    )
    text = (result.stdout + result.stderr).decode("latin-1")
    assert re.search(r"\\(033|x1b)\[31m", text)
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)


@pytest.mark.parametrize("command", ["ls -r a", "stat a", "diff -r a b", "check a", "explain a x"])
def test_json_is_valid_and_plain(h5slab, nasty, command):
    text = h5slab(*command.split(), "--json", cwd=nasty, expect=None).stdout
    assert re.fullmatch(r"[ -~\n]+", text)
    assert json.loads(text)
    assert command.startswith(("check", "explain")) or json.dumps("/" + NASTY)[:12] in text


def test_csv_cells_start_no_formula(h5slab, tmp_path):
    texts = ["=1+1", " @x", "-a", "\t=b", 'a,"b"\nc', "é"]
    fields = [("+t", h5py.string_dtype()), ("at", [("x", "f4"), ("n", "i2", (2,))])]
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["table"] = np.array([(text, (-0.1, (-1, 2))) for text in texts], fields)
        file["grid"] = np.arange(6, dtype=">i2").reshape(2, 3)
    h5slab("read", "x.h5", "table", "-o", "out.CSV", cwd=tmp_path)
    with open(tmp_path / "out.CSV", newline="", encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    assert header == ["'+t", "at.x", "at.n[0]", "at.n[1]"]
    assert [row[0] for row in rows] == ["'" + text for text in texts[:4]] + texts[4:]
    assert rows[0][1:] == ["-0.1", "-1", "2"]
    assert (
        h5slab("read", "x.h5", "grid", "--format", "csv", cwd=tmp_path).stdout == "0,1,2\n3,4,5\n"
    )
    h5slab("read", "x.h5", "grid", "1", "-o", "out.raw", cwd=tmp_path)
    assert (tmp_path / "out.raw").read_bytes() == b"\3\0\4\0\5\0"


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_help_version_and_unknown_flags(h5slab, name):
    assert f"\n  {name} " in h5slab("--help").stdout
    assert f"Examples:\n  h5slab {name} " in h5slab(name, "--help").stdout
    assert re.fullmatch(r"h5slab: Version \d+\.\d+\.\d+\n", h5slab(name, "-V").stdout)
    assert "option --vfd is not" in h5slab(name, "--vfd=core", "a", "b", expect=2).stderr


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("h5dump zoo.h5", 2, 'did you mean "dump"?'),
        ("dump -Hx zoo.h5", 2, "option -x is not supported"),
        ("dump -m %s zoo.h5", 2, "a format for one float"),
        ("dump -m %f%n zoo.h5", 2, "a format for one float"),
        ("dump -s 1 zoo.h5", 2, "must follow -d"),
        ("dump -b zoo.h5", 2, "-b needs -o"),
        ("dump -d again[1::10] zoo.h5", 2, "h5slab read"),
        ("dump -d again[299;;2] zoo.h5", 1, "out of range"),
        ("dump -d types zoo.h5", 1, "expected a dataset, found a group"),
        ("dump -d cube zoo.h5", 1, 'did you mean "/storage/cube"?'),
        ("dump -a /titel zoo.h5", 1, 'did you mean "title"?'),
        ("dump -o zoo.h5 zoo.h5", 1, "is the input"),
        ("ls zoo.h5/Storage/line", 1, 'did you mean "/storage/line"?'),
        ("ls absent.h5/x", 1, "no such file"),
        ("read zoo.h5 storage/cbue", 1, 'did you mean "/storage/cube"?'),
        ("read zoo.h5 again --gather host", 2, "need --device"),
        ("repack -f GZIP=12 zoo.h5 out.h5", 2, "at most 9"),
        ("repack -m 64X zoo.h5 out.h5", 2, "expected a size"),
        ("repack zoo.h5", 2, "one input and one output"),
    ],
)
def test_a_mistake_is_named(h5slab, zoo, command, code, cause):
    assert cause in h5slab(*command.split(), cwd=zoo.parent, expect=code).stderr


@pytest.mark.parametrize(
    ("size", "is_sampled"),
    [
        ("1e6", True),
        ("1MB", True),
        ("1 000", None),
        ("1M", False),
        ("1 MiB", False),
        ("1024k", False),
        ("0.9m", True),
    ],
)
def test_sizes_as_people_type_them(h5slab, tmp_path, size, is_sampled):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", (1 << 20,), "u1")
    result = h5slab(
        "plot",
        tmp_path / "x.h5",
        "x",
        "--sample-above",
        size,
        expect=2 if is_sampled is None else 0,
    )
    assert ("a sample" in result.stdout) == bool(is_sampled)


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    path = tmp_path_factory.mktemp("endless") / "x.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (1 << 40,), "f8", chunks=(1 << 16,))
    return path


@pytest.mark.parametrize("command", ["dump", "ls -d"])
@pytest.mark.parametrize("is_sigpipe_fatal", [True, False])
def test_a_closed_pipe_ends_quietly(build, endless, command, is_sigpipe_fatal):
    with subprocess.Popen(
        [build / "bin" / "h5slab", *command.split(), endless],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        restore_signals=is_sigpipe_fatal,  # Python itself ignores it.
    ) as process:
        assert b"0, 0, 0" in process.stdout.read(999)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_long_work_shows_progress_and_leaves_nothing_if_interrupted(build, endless, tmp_path):
    screen, terminal = pty.openpty()
    command = [
        build / "bin" / "h5slab",
        "dump",
        "-y",
        "-o",
        "/dev/null",
        "-O",
        tmp_path / "out",
        endless,
    ]
    with (
        subprocess.Popen(command, stderr=terminal) as process,
        contextlib.closing(os.fdopen(screen, "rb", 0)) as shown,
    ):
        os.close(terminal)
        try:
            assert re.match(rb"\r\[ +\] +0% +\d+ s left  /x", shown.read(200))
        finally:
            process.terminate()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "read {file} {name} -o {output}",
        "plot {file} {name} -o {output}",
        "where {file} {name} x>1 -o {output}",
        "where {file} {name}_table x>1 -o {output}",
        "merge --ignore-locks -k x {file}:{name}_table -o {output}",
        "dump -d {name} -o {output} {file}",
        "repack {file} {output}",
    ],
)
@pytest.mark.parametrize("name", ["linked", "virtual", "raw"])
def test_the_file_that_holds_an_inputs_data_is_not_overwritten(h5slab, tmp_path, command, name):
    source = tmp_path / "source.png"
    with h5py.File(source, "w") as file:
        file["x"] = np.arange(5.0)
    with h5py.File(tmp_path / "top.h5", "w") as file:
        if name == "linked":
            file[name] = h5py.ExternalLink(source.name, "x")
        elif name == "virtual":
            layout = h5py.VirtualLayout((5,), "f8")
            layout[:] = h5py.VirtualSource(source.name, "x", (5,))
            file.create_virtual_dataset(name, layout)
        else:
            file.create_dataset(name, (5,), "u1", external=[(source.name, 0, 5)])
        file[f"{name}_table/x"] = h5py.SoftLink(f"/{name}")
    before = source.read_bytes()
    places = {"file": tmp_path / "top.h5", "name": name, "output": source}
    result = h5slab(*(word.format(**places) for word in command.split()), expect=1)
    assert "is the input" in result.stderr
    assert source.read_bytes() == before

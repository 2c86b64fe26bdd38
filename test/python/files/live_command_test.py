"""The command, on a file that Python is writing in another process."""

import subprocess

import numpy as np
import pytest
from support.writer_process import WriterProcess


@pytest.fixture
def writer(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with WriterProcess(build, "live.h5") as process:
        yield process


@pytest.mark.parametrize(
    "line",
    [
        "ls -r FILE",
        "dump FILE",
        "stat FILE",
        "check FILE",
        "diff -v FILE closed.h5",
        "read FILE /t/x ::7",
        "explain FILE /t/x",
        "plot FILE /t/x",
        "where FILE /t x>95",
        "searchsorted FILE /t/x 50",
        "repack FILE out.h5",
        "merge FILE:/t FILE:/t -k x -o out.h5",
    ],
)
def test_a_subcommand_gives_what_it_does_for_the_closed_file(h5slab, writer, tmp_path, line):
    def result():
        (tmp_path / "out.h5").unlink(missing_ok=True)
        text = h5slab(*line.replace("FILE", "live.h5").split()).stdout
        return text + (h5slab("dump", "out.h5").stdout if "out.h5" in line else "")

    writer("f.create_dataset('t/x', data=np.arange(100), compression='gzip'); f.flush()")
    (tmp_path / "closed.h5").write_bytes((tmp_path / "live.h5").read_bytes())
    writer("f['t/x'][...] = -1; f['uncommitted'] = np.ones(1 << 18)")
    while_live = result()
    writer.kill()
    h5slab("recover", "live.h5")
    assert while_live
    assert while_live == result()


def test_plot_follows_a_dataset_from_before_it_exists(build, writer):
    command = [build / "bin" / "h5slab", "plot", "live.h5", "/x", "--follow"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as plot:
        try:
            assert "waiting for the next commit" in plot.stdout.readline()
            writer("x = f.create_dataset('x', (0,), 'f8', maxshape=(None,)); f.flush()")
            assert "no elements" in plot.stdout.readline()
            for length in (10, 20):
                writer(f"x.resize(({length},)); x[...] = np.arange({length}); f.flush()")
                caption = next(line for line in plot.stdout if line.startswith("/x"))
                assert f"mean {np.arange(length).mean()}, max {length - 1}" in caption
        finally:
            plot.terminate()

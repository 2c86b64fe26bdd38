"""`h5slab run` itself: arguments, exit codes, signals, and where it is installed."""

import os
import re
import shutil
import signal
import subprocess

import pytest

with_and_without_report = pytest.mark.parametrize("flags", [[], ["--report"]])


@pytest.mark.parametrize("flags", [[], ["--"], ["--report"], ["--report", "--"]])
def test_the_program_gets_its_arguments_untouched(h5slab, flags):
    words = ["--report", "-5", "", "--", "--help", "a b", "[1,2]"]
    assert h5slab("run", *flags, "printf", "%s|", *words).stdout == "|".join(words) + "|"


@with_and_without_report
def test_input_and_exit_code_are_the_programs(h5slab, flags):
    assert h5slab("run", *flags, "sh", "-c", "cat; exit 42", input="hi", expect=42).stdout == "hi"


@with_and_without_report
def test_a_program_that_cannot_start_is_named(h5slab, flags, tmp_path):
    assert r'"no\x1bsuch": No such file' in h5slab("run", *flags, "no\x1bsuch", expect=127).stderr
    assert "Permission denied" in h5slab("run", *flags, tmp_path, expect=126).stderr


@pytest.mark.parametrize("words", [[], ["--"], ["--report"]])
def test_a_program_is_required(h5slab, words):
    assert "PROGRAM is required" in h5slab("run", *words, expect=2).stderr


@with_and_without_report
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGKILL])
def test_a_signal_reaches_the_program(build, flags, number):
    command = [build / "bin" / "h5slab", "run", *flags, "sh", "-c", "echo up; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"up\n"
        process.send_signal(number)
        _, errors = process.communicate(timeout=30)  # The pipes close only with the program.
    assert process.returncode == -number
    assert (b"H5Dread" in errors) == (flags != [] and number != signal.SIGKILL)


def test_what_was_preloaded_before_stays_first(h5slab):
    result = h5slab("run", "printenv", "LD_PRELOAD", env=os.environ | {"LD_PRELOAD": "libm.so.6"})
    assert re.fullmatch(r"libm\.so\.6:/.*/h5slab-preload\.so\n", result.stdout)


def test_the_preloaded_library_brings_nothing_but_what_it_serves(build):
    library = build / "lib" / "h5slab" / "h5slab-preload.so"
    symbols = ["nm", "-D", "--defined-only", "--format=just-symbols", library]
    assert subprocess.check_output(symbols, text=True).split() == [
        "H5Dread",
        "H5Dread_multi",
        "H5Dwrite",
    ]
    dynamic = subprocess.check_output(["readelf", "-d", library], text=True)
    assert re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic) == ["libc.so.6"]


def test_an_ordinary_file_is_never_taken_for_the_tally(h5slab, sample, tmp_path):
    (tmp_path / "other").write_bytes(bytes(192))
    environment = os.environ | {"H5SLAB_TALLY": str(tmp_path / "other")}
    h5slab("run", "h5dump", "-d", "grid", sample, env=environment)
    assert (tmp_path / "other").read_bytes() == bytes(192)


@pytest.fixture
def install(build, tmp_path):
    def into(name):
        subprocess.run(["cmake", "--install", build, "--prefix", tmp_path / "first"], check=True)
        return (tmp_path / "first").rename(tmp_path / name)

    return into


def dump_under(prefix, sample, *before):
    command = [
        prefix / "bin" / "h5slab",
        "run",
        "--report",
        *before,
        "h5dump",
        "-d",
        "grid",
        sample,
    ]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", ["moved", "with a space"])
def test_an_installation_can_be_moved(install, sample, name):
    assert dump_under(install(name), sample).stderr.startswith("h5slab: served 1 of 1 read\n")


def test_an_installation_that_cannot_preload_says_why(install, sample):
    prefix = install("with:colon")
    result = dump_under(prefix, sample)
    assert (result.returncode, "has a colon" in result.stderr) == (125, True)
    shutil.rmtree(next(prefix.rglob("h5slab-preload.so")).parent)
    result = dump_under(prefix, sample)
    assert (result.returncode, "the installation lacks" in result.stderr) == (125, True)


def test_without_libh5slab_the_program_still_reads(install, sample):
    prefix = install("moved")
    expected = dump_under(prefix, sample).stdout
    remove = ["sh", "-c", 'rm "$0" && exec "$@"', next(prefix.rglob("libh5slab.so.0"))]
    result = dump_under(prefix, sample, *remove)
    assert (result.returncode, result.stdout) == (0, expected)
    assert result.stderr.startswith("h5slab: all calls pass to libhdf5: ")
    assert "served 0 of 1 read" in result.stderr

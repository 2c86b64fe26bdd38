import contextlib
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support.range_server import RangeServer


def pytest_addoption(parser):
    parser.addoption("--skip-exit-code", type=int, help="if a test is skipped and none fails")


def pytest_sessionstart():
    """A shell's background job ignores Ctrl-C, and the tests that send one would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionfinish(session, exitstatus):
    code = session.config.getoption("--skip-exit-code")
    has_failed = exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if code is not None and not has_failed and outcomes.keys() & {"skipped", "xfailed"}:
        session.exitstatus = code


@pytest.fixture(scope="session")
def sanitizer_reports(tmp_path_factory):
    """The folder to which every program that the tests start writes its sanitizer's reports."""
    folder = tmp_path_factory.mktemp("sanitizers")
    # GCC's UBSan ignores the path beside ASan, so it aborts, and ASan reports that.
    settings = {"ASAN_OPTIONS": "handle_abort=1", "UBSAN_OPTIONS": "abort_on_error=1"}
    with pytest.MonkeyPatch.context() as patch:
        for name, setting in settings.items():
            patch.setenv(name, f"{os.environ.get(name, '')}:{setting}:log_path='{folder}/report'")
        yield folder


@pytest.fixture(autouse=True)
def no_sanitizer_reports(sanitizer_reports):
    """A report fails the test, whatever the test makes of the program's exit code."""
    yield
    text = ""
    for report in sanitizer_reports.iterdir():
        text += report.read_text(errors="replace")
        report.unlink()
    if "ERROR: " in text or "runtime error: " in text:
        pytest.fail(text, pytrace=False)


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build(source):
    return Path(os.environ.get("H5SLAB_BUILD", source / "build"))


@pytest.fixture(scope="session")
def corpus(source):
    folder = Path(os.environ.get("H5SLAB_CORPUS", source.parent / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip("there is no corpus; H5SLAB_CORPUS names its folder")
    return folder


@pytest.fixture(scope="session")
def h5slab(build):
    """Runs the command, and requires the exit code `expect`. None allows any, but not a crash."""

    def run(*arguments, expect=0, **options):
        command = [build / "bin" / "h5slab", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        is_expected = result.returncode >= 0 if expect is None else result.returncode == expect
        assert is_expected, f"exit code {result.returncode}: {result.stderr}"
        return result

    return run


@pytest.fixture
def read(h5slab, tmp_path):
    """Runs `h5slab read`, and loads the array that it wrote."""

    def run(*arguments, **options):
        h5slab("read", *arguments, "-o", tmp_path / "out.npy", **options)
        return np.load(tmp_path / "out.npy")

    return run


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """An empty home folder. The user's proxies, keys, logins and certificates are out of sight."""
    for name in list(os.environ):
        is_setting = name.startswith(("AWS_", "SSL_CERT_")) or name in ("CURL_CA_BUNDLE", "NETRC")
        if is_setting or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def serve(home):
    """Starts a RangeServer of a folder, which lasts until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(contextlib.closing(RangeServer(*arguments)))


@pytest.fixture
def server(serve, tmp_path, monkeypatch):
    """Serves `tmp_path`. It is also the endpoint of s3://, to which each folder is a bucket."""
    server = serve(tmp_path)
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.origin)
    return server

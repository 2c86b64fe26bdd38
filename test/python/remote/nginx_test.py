"""Reads from nginx, with TLS."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from daemons import find_program, free_ports, running
from scattered import COLUMN, VALUES, assert_reads_right, write_scattered
from support.range_server import redirect

import h5slab

# As one process, it keeps the user who may read the test's folder.
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  root files;
  server {{
    listen 127.0.0.1:{right} ssl http2;
    listen 127.0.0.1:{plain};
    ssl_certificate right.pem;
    ssl_certificate_key right.key;
    location /gzip/ {{ alias files/; gzip on; gzip_types *; }}
    location /no-etag/ {{ alias files/; etag off; }}
    location /no-ranges/ {{ alias files/; max_ranges 0; }}
    location /short-lived/ {{ alias files/; keepalive_requests 2; }}
    location /private/ {{ alias files/; auth_basic private; auth_basic_user_file passwords; }}
    location /downgrade/ {{ return 302 http://127.0.0.1:{plain}/file.h5; }}
  }}
  server {{
    listen 127.0.0.1:{wrong} ssl;
    ssl_certificate wrong.pem;
    ssl_certificate_key wrong.key;
  }}
}}
"""


@dataclass
class Nginx:
    folder: Path
    origin: str
    misnamed_origin: str  # Its certificate is for another host.

    @property
    def ca_file(self):
        return self.folder / "right.pem"


def make_certificate(stem, name):
    command = [
        *(find_program("openssl"), "req", "-x509", "-nodes", "-days", "2"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
        *("-subj", f"/CN={stem.name}", "-addext", f"subjectAltName={name}"),
        *("-keyout", f"{stem}.key", "-out", f"{stem}.pem"),
    ]
    subprocess.run(command, capture_output=True, check=True)


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    program = find_program("nginx")
    folder = tmp_path_factory.mktemp("nginx")
    right, wrong, plain = free_ports(3)
    make_certificate(folder / "right", "IP:127.0.0.1")
    make_certificate(folder / "wrong", "DNS:another.invalid")
    write_scattered(folder / "files" / "file.h5")
    (folder / "passwords").write_text("me:{PLAIN}my-password\n")
    (folder / "nginx.conf").write_text(CONFIGURATION.format(right=right, wrong=wrong, plain=plain))
    command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with running(command, folder, (folder / "nginx.pid").exists):
        yield Nginx(folder, f"https://127.0.0.1:{right}", f"https://127.0.0.1:{wrong}")


pytestmark = pytest.mark.usefixtures("home")


@pytest.mark.parametrize("place", ["", "/gzip", "/no-etag", "/short-lived"])
def test_a_read_with_tls(nginx, place):
    url = f"{nginx.origin}{place}/file.h5"
    assert_reads_right(url, ca_file=nginx.ca_file)
    with h5slab.File(url, storage_options={"ca_file": nginx.ca_file}) as file:
        assert np.array_equal(file["x"][:], VALUES)


@pytest.mark.parametrize("variable", ["CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_the_environment_names_the_certificates(nginx, monkeypatch, variable):
    monkeypatch.setenv(variable, str(nginx.ca_file))
    assert_reads_right(f"{nginx.origin}/file.h5")


def test_by_default_the_systems_certificates_are_trusted(nginx, build):
    bundle = Path("/etc/ssl/certs/ca-certificates.crt")
    private = ["unshare", "--map-root-user", "--mount"]
    if not bundle.exists() or subprocess.run([*private, "true"], check=False).returncode != 0:
        pytest.skip("it needs Debian's bundle of certificates, and a mount namespace to replace it")
    script = f'mount --bind "$0" {bundle} && exec "$@"'
    command = [build / "bin" / "h5slab", "ls", f"{nginx.origin}/file.h5"]
    for name, exit_code in (("right.pem", 0), ("wrong.pem", 1)):
        trusting = [*private, "sh", "-c", script, nginx.folder / name]
        assert subprocess.run([*trusting, *command], check=False).returncode == exit_code


def test_an_untrusted_certificate_is_refused_even_after_a_trusting_open(nginx):
    url = f"{nginx.origin}/file.h5"
    assert_reads_right(url, ca_file=nginx.ca_file)
    for options in ({}, {"ca_file": nginx.folder / "wrong.pem"}):
        with pytest.raises(OSError, match=r"self.signed certificate"):
            assert_reads_right(url, **options)


def test_a_certificate_for_another_host_is_refused(nginx):
    with pytest.raises(OSError, match=r"subject name.*127\.0\.0\.1"):
        assert_reads_right(f"{nginx.misnamed_origin}/file.h5", ca_file=nginx.folder / "wrong.pem")


def test_a_missing_file_of_certificates_is_named(nginx):
    with pytest.raises(OSError, match=r"absent\.pem"):
        assert_reads_right(f"{nginx.origin}/file.h5", ca_file=nginx.folder / "absent.pem")


def test_a_redirect_may_lead_to_tls_but_not_away_from_it(nginx, server):
    server.answer = lambda request: redirect(f"{nginx.origin}/file.h5")
    assert_reads_right(server.url("file.h5"), ca_file=nginx.ca_file)
    with pytest.raises(OSError, match=r"self.signed certificate"):
        assert_reads_right(server.url("file.h5"))
    with pytest.raises(PermissionError, match="from TLS"):
        assert_reads_right(f"{nginx.origin}/downgrade/", ca_file=nginx.ca_file)


@pytest.mark.parametrize(
    ("place", "kind", "message"),
    [
        ("absent.h5", FileNotFoundError, "HTTP 404"),
        ("private/file.h5", PermissionError, "HTTP 401"),
        ("no-ranges/file.h5", OSError, "does not serve ranges"),
    ],
)
def test_a_failure_is_named(nginx, place, kind, message):
    with pytest.raises(kind, match=message):
        assert_reads_right(f"{nginx.origin}/{place}", ca_file=nginx.ca_file)


def test_a_password_comes_from_the_url_or_netrc(nginx, home):
    url = f"{nginx.origin}/private/file.h5"
    assert_reads_right(url.replace("//", "//me:my-password@"), ca_file=nginx.ca_file)
    (home / ".netrc").write_text("machine 127.0.0.1 login me password my-password\n")
    assert_reads_right(url, ca_file=nginx.ca_file)


@pytest.mark.parametrize("place", ["", "/no-etag"])
def test_a_replaced_file_is_stale(nginx, place):
    path = write_scattered(nginx.folder / "files" / "changing.h5")
    os.utime(path, (0, 1e9))  # nginx tells versions apart only by the size and the second.
    url = f"{nginx.origin}{place}/changing.h5"
    with h5slab.File(url, storage_options={"ca_file": nginx.ca_file}) as file:
        dataset = file["x"]
        write_scattered(path, VALUES + 1)
        with pytest.raises(h5slab.StaleError, match="changed on the server"):
            dataset[COLUMN]


def test_a_forked_child_leaves_the_connections_of_its_parent_alone(nginx, run_python):
    script = """
        import os, signal, sys, warnings, h5slab
        warnings.simplefilter("ignore", DeprecationWarning)
        file = h5slab.File(sys.argv[1], storage_options={"ca_file": sys.argv[2]})
        print(file["x"][:, 0].sum(), flush=True)
        if os.fork() == 0:
            signal.alarm(60)
            print(file["x"][:, 8192].sum())
            sys.exit()
        print(os.wait()[1], file["x"][:, 16384].sum())
    """
    found = run_python(script, f"{nginx.origin}/file.h5", nginx.ca_file)
    before, in_child, after = VALUES[:, [0, 8192, 16384]].sum(axis=0)
    assert found == f"{before}\n{in_child}\n0 {after}\n"

"""Reads from MinIO, an S3 server that checks every signature. botocore fills its buckets."""

import contextlib
import http.client
import json
import time

import h5py
import numpy as np
import pytest
from daemons import find_program, free_ports, running
from scattered import COLUMN, VALUES, assert_reads_right, write_scattered

import h5slab

botocore = pytest.importorskip("botocore")
pytest.importorskip("botocore.session")

# It is not the one that a client guesses, so each open without it has to learn it.
REGION = "eu-west-2"
KEYS = {"key": "the-key", "secret": "the/secret+with=odd:characters"}
URL = "s3://private/file.h5"
PUBLIC_POLICY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Principal": "*",
            "Action": "s3:GetObject",
            "Resource": "arn:aws:s3:::public/*",
        }
    ],
}


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    address = f"127.0.0.1:{free_ports(1)[0]}"

    def is_ready():
        with contextlib.closing(http.client.HTTPConnection(address, timeout=10)) as connection:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200

    with running(
        [find_program("minio"), "server", "--quiet", "--address", address, folder / "data"],
        folder,
        is_ready,
        MINIO_ROOT_USER=KEYS["key"],
        MINIO_ROOT_PASSWORD=KEYS["secret"],
        MINIO_SITE_REGION=REGION,
        # It must not call its makers, nor listen on another port.
        MINIO_UPDATE="off",
        MINIO_CALLHOME_ENABLE="off",
        MINIO_BROWSER="off",
    ):
        yield f"http://{address}"


@pytest.fixture(scope="module")
def session():
    return botocore.session.Session()


@pytest.fixture
def client_of(session, endpoint, home):
    with contextlib.ExitStack() as stack:

        def make(service):
            client = session.create_client(
                service,
                REGION,
                endpoint_url=endpoint,
                aws_access_key_id=KEYS["key"],
                aws_secret_access_key=KEYS["secret"],
                config=botocore.config.Config(
                    signature_version="s3v4" if service == "s3" else "v4"
                ),
            )
            return stack.enter_context(contextlib.closing(client))

        yield make


@pytest.fixture(autouse=True)
def s3(client_of, endpoint, path, monkeypatch):
    """Also makes the server the endpoint of every s3:// URL."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    client = client_of("s3")
    if not client.list_buckets()["Buckets"]:
        for bucket in ("private", "public"):
            client.create_bucket(Bucket=bucket)
            client.put_object(Bucket=bucket, Key="file.h5", Body=write_scattered(path).read_bytes())
        client.put_bucket_policy(Bucket="public", Policy=json.dumps(PUBLIC_POLICY))
    return client


@pytest.fixture
def temporary_keys(client_of):
    role = {"RoleArn": "arn:minio:iam:::role/reader", "RoleSessionName": "test"}
    keys = client_of("sts").assume_role(**role)["Credentials"]
    names = {"key": "AccessKeyId", "secret": "SecretAccessKey", "token": "SessionToken"}
    return {ours: keys[theirs] for ours, theirs in names.items()}


def as_profile(heading, keys):
    names = {
        "key": "aws_access_key_id",
        "secret": "aws_secret_access_key",
        "token": "aws_session_token",
    }
    return f"[{heading}]\n" + "".join(f"{names[name]} = {keys[name]}\n" for name in keys)


def put_in_environment(monkeypatch, keys):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["key"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["secret"])
    monkeypatch.setenv("AWS_SESSION_TOKEN", keys.get("token", ""))


def test_keys_from_the_options(endpoint):
    assert_reads_right(URL, **KEYS, endpoint_url=endpoint + "/", region=REGION)
    assert_reads_right(URL, **KEYS, requester_pays=True, headers={"X-Amz-Meta-Note": "a  b"})


def test_the_region_is_learnt_with_one_request():
    with h5slab.File(URL, storage_options={**KEYS, "region": REGION}) as file:
        assert file.request_count == 1
    with h5slab.File(URL, storage_options=KEYS) as file:
        assert file.request_count == 2


def test_odd_names_of_objects(s3, path):
    names = ["year=2024/a+b.h5", "a b.h5", "100%.h5", "%41%2F.h5", "Grüße/雪.h5", "what?a=1#b.h5"]
    for i, name in enumerate([*names, "~!$&'()*,;:@[]^`{|}.h5"]):
        with h5py.File(path, "w") as file:
            file["x"] = i
            file["link"] = h5py.ExternalLink(name.rpartition("/")[2], "x")
        s3.put_object(Bucket="private", Key=name, Body=path.read_bytes())
        with h5slab.File(f"s3://private/{name}", storage_options=KEYS) as file:
            assert (file["x"][()], file["link"][()]) == (i, i)


def test_temporary_keys_need_their_token(temporary_keys):
    assert_reads_right(URL, **temporary_keys)
    for token in (None, "another"):
        with pytest.raises(PermissionError, match="keys may be wrong"):
            assert_reads_right(URL, **{**temporary_keys, "token": token})


@pytest.mark.parametrize(
    ("wrong", "code"),
    [({"secret": "hush"}, "SignatureDoesNotMatch"), ({"key": "hush"}, "InvalidAccessKeyId")],
)
def test_wrong_keys_are_refused_and_not_shown(wrong, code):
    with pytest.raises(PermissionError, match=f"HTTP 403 {code}") as caught:
        assert_reads_right(URL, **{**KEYS, **wrong})
    assert not any(secret in str(caught.value) for secret in ["hush", *KEYS.values()])


@pytest.mark.parametrize(
    ("url", "code"), [("s3://private/absent.h5", "NoSuchKey"), ("s3://absent/a.h5", "NoSuchBucket")]
)
def test_what_is_missing_is_named(url, code):
    with pytest.raises(FileNotFoundError, match=code):
        assert_reads_right(url, **KEYS)


def test_a_public_bucket_needs_no_keys(endpoint, monkeypatch):
    assert_reads_right("s3://public/file.h5")
    assert_reads_right(f"{endpoint}/public/file.h5")
    with pytest.raises(PermissionError, match="no S3 keys were sent"):
        assert_reads_right(URL)
    put_in_environment(monkeypatch, {"key": "unknown", "secret": "unknown"})
    with pytest.raises(PermissionError, match="option anon"):
        assert_reads_right("s3://public/file.h5")
    assert_reads_right("s3://public/file.h5", anon=True)


def test_keys_from_the_environment(monkeypatch, temporary_keys):
    for keys in (KEYS, temporary_keys):
        put_in_environment(monkeypatch, keys)
        assert_reads_right(URL)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")], ids=["Unix", "Windows"]
)
def test_keys_from_profiles(home, monkeypatch, temporary_keys, encoding, newline):
    wrong = {"key": "unknown", "secret": "unknown"}
    files = {
        "credentials": as_profile("default", KEYS) + "\n# A note\n" + as_profile("wrong", wrong),
        "config": as_profile("profile role", temporary_keys) + f"region={REGION}\n",
    }
    (home / ".aws").mkdir()
    for name, text in files.items():
        (home / ".aws" / name).write_text(text, encoding, newline=newline)
    assert_reads_right(URL)
    with h5slab.File(URL, storage_options={"profile": "role"}) as file:
        assert file.request_count == 1
    with pytest.raises(ValueError, match=r"no AWS profile .absent"):
        assert_reads_right(URL, profile="absent")

    monkeypatch.setenv("AWS_PROFILE", "wrong")
    with pytest.raises(PermissionError, match="InvalidAccessKeyId"):
        assert_reads_right(URL)
    put_in_environment(monkeypatch, KEYS)
    assert_reads_right(URL)
    put_in_environment(monkeypatch, wrong)
    assert_reads_right(URL, **KEYS)

    monkeypatch.setenv("AWS_CONFIG_FILE", str((home / ".aws" / "config").rename(home / "moved")))
    assert_reads_right(URL, profile="role")


def test_the_callback_renews_keys_that_are_refused(temporary_keys):
    supply = [temporary_keys, {**temporary_keys, "token": "withdrawn"}]
    assert_reads_right(URL, credentials=supply.pop, region=REGION)
    assert supply == []


def test_the_callback_renews_keys_that_are_about_to_expire(temporary_keys):
    supply = [KEYS, {**temporary_keys, "expires_at": time.time() + 30}]
    with h5slab.File(URL, storage_options={"credentials": supply.pop}) as file:
        time.sleep(1.1)  # The callback is asked at most once a second.
        assert np.array_equal(file["x"][COLUMN], VALUES[COLUMN])
    assert supply == []


def test_a_presigned_url(s3, path):
    name = {"Bucket": "private", "Key": "signed a+b=c.h5"}
    s3.put_object(**name, Body=write_scattered(path).read_bytes())
    url = s3.generate_presigned_url("get_object", name)
    assert_reads_right(url)
    with pytest.raises(PermissionError, match="SignatureDoesNotMatch") as caught:
        assert_reads_right(url.replace("X-Amz-Expires=3600", "X-Amz-Expires=3601"))
    assert "X-Amz" not in str(caught.value)


def test_a_replaced_object_is_stale(s3, path):
    name = {"Bucket": "private", "Key": "changing.h5"}
    s3.put_object(**name, Body=write_scattered(path).read_bytes())
    with h5slab.File("s3://private/changing.h5", storage_options=KEYS) as file:
        dataset = file["x"]
        s3.put_object(**name, Body=write_scattered(path, VALUES + 1).read_bytes())
        with pytest.raises(h5slab.StaleError, match="changed on the server"):
            dataset[COLUMN]


def test_the_command_reads_with_the_keys_of_the_environment(read, monkeypatch):
    put_in_environment(monkeypatch, KEYS)
    assert np.array_equal(read(URL, "/x", ":,:4096"), VALUES[COLUMN])

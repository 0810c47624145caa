"""S3 as companies set it up: encryption, requester pays, narrow rights, TLS and checksums. A proxy plays the policy."""

import base64
import os
import ssl
import subprocess
import zlib
from urllib.parse import parse_qs, unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bench.s3 import BUCKET, Answer, Proxy

import lakedex

DENIED = Answer(403, b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", {})
SMALL = pa.table({"id": [1], "value": [b"small"]})
IN_PARTS = pa.table({"id": [2], "value": [os.urandom(9 << 20)]})


def listed_prefix(request):
    return parse_qs(urlsplit(request.path).query, keep_blank_values=True).get("prefix", [None])[0]


def makes_object(request):
    return "?uploads" in request.path or (request.method == "PUT" and "uploadId" not in request.path)


def write_both(s3):
    s3.write(SMALL, key="id")
    s3.write(IN_PARTS)
    assert s3.rows() == [(1, b"small"), (2, IN_PARTS["value"][0].as_py())]
    assert any("partNumber" in request.path for request in s3.proxy.requests)


def parquet_bytes(rows):
    pq.write_table(rows, sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def give(settings, source, s3, monkeypatch):
    for name, value in settings.items():
        if source == "options":
            s3.options[name] = value
        else:
            monkeypatch.setenv(name.upper(), value)


@pytest.mark.parametrize("source", ["options", "environment"])
def test_a_bucket_that_demands_encryption(s3, monkeypatch, source):
    header = "x-amz-server-side-encryption"
    s3.proxy.meddle = lambda request, forward: (
        forward() if makes_object(request) == (header in request.headers) else DENIED
    )
    with pytest.raises(lakedex.Error, match="set server_side_encryption"):
        s3.write(SMALL, key="id")
    give({"aws_server_side_encryption": "AES256"}, source, s3, monkeypatch)
    write_both(s3)

    # The server has no key service, so only the request is judged.
    kms = {
        "aws_server_side_encryption": "aws:kms",
        "aws_sse_kms_key_id": "alias/k",
        "aws_sse_bucket_key_enabled": "true",
    }
    give(kms, source, s3, monkeypatch)
    s3.proxy.meddle = lambda request, forward: DENIED if makes_object(request) else forward()
    with pytest.raises(lakedex.Error, match="AccessDenied"):
        s3.write(SMALL)
    *_, put = filter(makes_object, s3.proxy.requests)
    sent = [put.headers[header + end] for end in ("", "-aws-kms-key-id", "-bucket-key-enabled")]
    assert sent == list(kms.values())


@pytest.mark.parametrize(
    "options",
    [
        {"server_side_encryption": "sse-c"},
        {"server_side_encryption": "AES256", "sse_kms_key_id": "k"},
        {"sse_kms_key_id": "k\r\nx: y"},
        {"checksum_algorithm": "md4"},
        {"request_payer": "maybe"},
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(s3, options):
    s3.options |= options
    with pytest.raises(lakedex.Error, match=list(options)[-1]):
        s3.write(SMALL, key="id")
    assert s3.proxy.requests == []


@pytest.mark.parametrize("source", ["options", "environment"])
def test_requester_pays(s3, monkeypatch, source):
    s3.proxy.meddle = lambda request, forward: (
        forward() if request.headers.get("x-amz-request-payer") == "requester" else DENIED
    )
    with pytest.raises(lakedex.Error, match="request_payer=true"):
        s3.open()
    give({"aws_request_payer": "true"}, source, s3, monkeypatch)
    write_both(s3)


def allow_only(s3, may_list):
    """Rights to the objects under the table. As on AWS, such a user is not told that an object is missing."""
    folder = s3.key.removeprefix(f"{BUCKET}/") + "/"

    def meddle(request, forward):
        if (prefix := listed_prefix(request)) is not None:
            return forward() if may_list and prefix.startswith(folder) else DENIED
        if not unquote(request.path).startswith(f"/{BUCKET}/{folder}"):
            return DENIED
        answer = forward()
        return DENIED if request.method == "GET" and answer.status == 404 else answer

    s3.proxy.meddle = meddle


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_a_table_with_rights_to_its_prefix_alone(s3, table_type):
    allow_only(s3, may_list=True)
    with pytest.raises(lakedex.Error, match="no table"):
        s3.open()
    for value in range(3):
        s3.write(pa.table({"id": [1], "value": [value]}), key="id", table_type=table_type, index="record")
    s3.open().create_index("by_value", "value")
    assert s3.open().scan(where="value = 2").to_arrow().to_pylist() == [{"id": 1, "value": 2}]


def test_plain_files_with_rights_to_their_prefix_alone(s3):
    s3.put("a/1.parquet", parquet_bytes(SMALL))
    allow_only(s3, may_list=True)
    for end in ["", "/a", "/a/*.parquet", "/a/1.parquet"]:
        assert lakedex.open(s3.uri + end, storage_options=s3.options).scan().to_arrow().equals(SMALL)


def test_without_the_right_to_list_a_file_is_read_and_a_folder_is_refused(s3):
    s3.put("1.parquet", parquet_bytes(SMALL))
    allow_only(s3, may_list=False)
    assert lakedex.open(f"{s3.uri}/1.parquet", storage_options=s3.options).scan().to_arrow().equals(SMALL)
    with pytest.raises(lakedex.Error, match="s3:ListBucket"):
        s3.open()


@pytest.mark.parametrize("size", [0, 9])
def test_a_key_with_two_slashes_is_not_left_out_in_silence(s3, size):
    """The server would drop the second slash, so the proxy lists the key."""
    s3.put("1.csv", b"id\n1\n")
    folder = s3.key.removeprefix(f"{BUCKET}/") + "/"
    modified = "<LastModified>2026-01-01T00:00:00Z</LastModified>"
    entry = f"<Contents><Key>{folder}/2.csv</Key><Size>{size}</Size>{modified}</Contents>"

    def meddle(request, forward):
        if listed_prefix(request) == folder + "/":
            return Answer(200, f"<ListBucketResult>{entry}</ListBucketResult>".encode(), {})
        answer = forward()
        if listed_prefix(request) == folder:
            added = (
                f"<CommonPrefixes><Prefix>{folder}/</Prefix></CommonPrefixes>" if "delimiter" in request.path else entry
            )
            answer.body = answer.body.replace(b"</ListBucketResult>", f"{added}</ListBucketResult>".encode())
        return answer

    s3.proxy.meddle = meddle
    if size == 0:
        assert s3.rows() == [(1,)]
    else:
        with pytest.raises(lakedex.Error, match=r"table//2\.csv has an empty folder name"):
            s3.rows()


def test_a_part_that_is_damaged_on_its_way_is_sent_again(s3):
    """The server does not check the header, so the proxy does, as AWS would."""
    damaged = set()

    def meddle(request, forward):
        if len(request.body) > 1 << 20 and request.path not in damaged:
            damaged.add(request.path)
            request.body = request.body[:5000] + bytes([request.body[5000] ^ 1]) + request.body[5001:]
        stated = request.headers.get("x-amz-checksum-crc32")
        if stated and base64.b64decode(stated) != zlib.crc32(request.body).to_bytes(4, "big"):
            return Answer(400, b"<Error><Code>BadDigest</Code></Error>", {})
        return forward()

    s3.proxy.meddle = meddle
    write_both(s3)
    assert damaged
    assert all(sum(request.path == path for request in s3.proxy.requests) == 2 for path in damaged)


@pytest.mark.parametrize("algorithm", ["crc32", "sha256", "none"])
def test_every_upload_has_the_checksum_asked_for(s3, algorithm):
    s3.options["aws_checksum_algorithm"] = algorithm
    write_both(s3)
    puts = [request for request in s3.proxy.requests if request.method == "PUT"]
    sent = {tuple(name for name in put.headers if name.startswith("x-amz-checksum-")) for put in puts}
    assert sent == {() if algorithm == "none" else (f"x-amz-checksum-{algorithm}",)}


def test_tls(s3, server_port, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lake -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def refusal(**options):
        with pytest.raises(lakedex.Error) as caught:
            lakedex.open(s3.uri, storage_options=s3.options | {"max_attempts": 2} | options)
        assert "attempts" not in str(caught.value)
        return str(caught.value)

    assert "http://" in refusal(endpoint_url=f"https://127.0.0.1:{server_port}")
    with Proxy(server_port, context) as s3.proxy:
        s3.options["endpoint_url"] = f"https://127.0.0.1:{s3.proxy.port}"
        assert "ca_bundle" in refusal()
        assert "PEM" in refusal(ca_bundle=str(tmp_path / "missing.pem"))
        assert "endpoint's name" in refusal(
            ca_bundle=str(certificate), endpoint_url=f"https://localhost:{s3.proxy.port}"
        )
        s3.options["ca_bundle"] = str(certificate)
        write_both(s3)

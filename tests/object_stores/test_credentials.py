"""Where credentials come from, and where they never go. The command runs anew for each, as the AWS SDK reads once."""

import json
import sys

import pyarrow as pa
import pytest
from bench.s3 import KEY, SECRET, Answer

import lakedex


@pytest.fixture
def read(s3, cli, monkeypatch):
    s3.put("1.csv", b"id\n1\n")
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3.options["endpoint_url"])
    return lambda *flags, code=0: cli("read", s3.uri, "--format", "jsonl", *flags, code=code)


def test_from_the_environment(read, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert json.loads(read().stdout) == {"id": 1}


def test_options_come_before_the_environment(read, s3, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "other")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "other-secret")
    assert "403" in read(code=1).stderr
    assert json.loads(read(*s3.flags).stdout) == {"id": 1}


def test_from_a_profile(read, monkeypatch, tmp_path):
    (tmp_path / "aws-credentials").write_text(f"[work]\naws_access_key_id={KEY}\naws_secret_access_key={SECRET}\n")
    assert "no S3 credentials" in read(code=1).stderr
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert json.loads(read().stdout) == {"id": 1}


@pytest.mark.parametrize(
    "settings",
    [
        "endpoint_url = {0}  # a comment",
        "endpoint_url = {1}\nservices = ours\n[services ours]\ns3 =\n  endpoint_url = {0}\nsts =\n  endpoint_url = {1}",
    ],
    ids=["plain", "for S3 alone"],
)
def test_a_profile_gives_the_region_and_the_endpoint(s3, monkeypatch, tmp_path, settings):
    s3.put("1.csv", b"id\n1\n")
    right, wrong = s3.options.pop("endpoint_url"), "http://127.0.0.1:1"
    profiles = f"[default]\nregion=us-west-1\nendpoint_url={wrong}\n[profile  work]\nregion = eu-north-1\n{settings}"
    (tmp_path / "aws-config").write_text(profiles.format(right, wrong))
    monkeypatch.setenv("AWS_PROFILE", "work")
    # Were the profile ignored, the request would still stay on loopback.
    monkeypatch.setenv("https_proxy", wrong)
    s3.options["max_attempts"] = 1

    def regions():
        s3.proxy.requests.clear()
        assert s3.rows() == [(1,)]
        return {request.headers["authorization"].split("/")[2] for request in s3.proxy.requests}

    assert regions() == {"eu-north-1"}
    monkeypatch.setenv("AWS_REGION", "eu-west-3")
    assert regions() == {"eu-west-3"}


def test_from_a_process(read, tmp_path):
    (tmp_path / "give.py").write_text(
        f"print({json.dumps({'Version': 1, 'AccessKeyId': KEY, 'SecretAccessKey': SECRET})!r})"
    )
    (tmp_path / "aws-config").write_text(f"[default]\ncredential_process={sys.executable} {tmp_path}/give.py\n")
    assert json.loads(read().stdout) == {"id": 1}


def test_anonymous_requests_are_unsigned(read, s3):
    assert "403" in read("-o", "lakedex.storage.anonymous=true", code=1).stderr
    assert [request for request in s3.proxy.requests if "authorization" in request.headers] == []


def test_the_names_of_other_libraries(s3):
    s3.put("1.csv", b"id\n1\n")
    endpoint = s3.options["endpoint_url"]
    for options in [
        {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ALLOW_HTTP": True,
        },
        {"endpoint_url": endpoint, "key": KEY, "secret": SECRET, "token": None},
        {"endpoint_override": endpoint[len("http://") :], "scheme": "http", "access_key": KEY, "secret_key": SECRET},
    ]:
        assert len(lakedex.open(s3.uri, storage_options=options).scan().to_arrow()) == 1
    with pytest.raises(lakedex.Error, match="Did you mean 'region'"):
        lakedex.open(s3.uri, storage_options=s3.options | {"regoin": "eu-west-1"})


def test_the_server_may_name_the_region(s3):
    s3.put("1.csv", b"id\n1\n")
    moved = Answer(301, b"<Error><Code>PermanentRedirect</Code></Error>", {"x-amz-bucket-region": "eu-north-1"})
    s3.proxy.meddle = lambda request, forward: (
        forward() if "/eu-north-1/" in request.headers["authorization"] else moved
    )
    assert s3.rows() == [(1,)]
    assert sum("/us-east-1/" in request.headers["authorization"] for request in s3.proxy.requests) == 1


def test_no_secret_is_stored(s3):
    options = {"hoodie.clean.commits.retained": 1}
    for value in range(4):
        commit = s3.write(pa.table({"id": [1], "v": [value]}), key="id", index="record", options=options)
    table = s3.open()
    shown = repr([table, commit, table.create_index("i", ["v"]), table.scan(where="v = 3").explain(), table.history()])
    for text in [shown.encode(), *s3.objects().values()]:
        assert SECRET.encode() not in text and KEY.encode() not in text


def test_no_secret_is_quoted_in_an_error(s3):
    token = "the-session-token"
    echo = Answer(403, f"<Error><Code>Bad</Code><Message>{KEY} {SECRET} {token}</Message></Error>".encode(), {})
    s3.proxy.meddle = lambda request, forward: echo
    for location, options in [
        (s3.uri, {"session_token": token}),
        (s3.uri, {"secret_acess_key": SECRET}),
        (s3.uri, {"session_token": [token]}),
        (s3.uri, {"session_token": token + "\r\nx: y"}),
        (s3.uri, {"endpoint_url": f"http://user:{token}@127.0.0.1:{s3.proxy.port}"}),
        (f"s3://{KEY}:{SECRET}@{s3.key}", {}),
        (f"{s3.uri}?X-Amz-Signature={token}", {}),
    ]:
        with pytest.raises(lakedex.Error) as caught:
            lakedex.open(location, storage_options=s3.options | options)
        assert [secret for secret in (KEY, SECRET, token) if secret in str(caught.value)] == []
    assert [request.headers["x-amz-security-token"] for request in s3.proxy.requests] == [token]

"""Iceberg's own REST server, with a front for what it lacks: credentials, prefixes, pages and faults."""

import itertools
import ssl
import time
from urllib.parse import parse_qs

import botocore.auth
import botocore.awsrequest
import botocore.credentials
import pytest
from bench import s3
from pyiceberg.catalog.rest import RestCatalog

import lakedex
from support import assert_same_rows, catalog_cases, folder_state, refused
from support.catalogs import Front, certificate, iceberg_rest
from support.iceberg import numbered
from support.jvm import free_ports
from support.manual import examples, run_example

TOKEN = "the-secret-token"
QUICK = {"timeout_seconds": 1, "max_attempts": 1}


@pytest.fixture
def theirs(rest):
    return RestCatalog("c", uri=rest)


@pytest.fixture
def front(rest):
    with Front(rest) as front:
        yield front


@pytest.fixture
def name(theirs, database):
    """Of a table that PyIceberg has made."""
    theirs.create_namespace(database)
    theirs.create_table(f"{database}.t", numbered([]).schema).append(numbered([1, 2]))
    return f"{database}.t"


def test_both_write_in_turn(rest, theirs, database):
    catalog_cases.take_turns(lakedex.connect(rest), theirs, database)


def test_the_command_and_a_change_stream_reach_a_table_by_its_name(front, theirs, name, cli):
    demand(front, TOKEN.__eq__)
    events = [{"op": "u", "after": {"id": 1, "part": 1, "value": "b"}}, {"op": "d", "before": {"id": 2}}]
    lakedex.write(name, events, catalog=front.uri, key="id", input_format="debezium-json", options={"token": TOKEN})
    flags = ["--catalog", front.uri, "-o", f"token={TOKEN}"]
    cli("write", name, "-", "--format", "csv", "--key", "id", *flags, stdin="id,part,value\n3,1,b\n")
    cli("compact", name, *flags)
    assert_same_rows(theirs.load_table(name).scan().to_arrow(), numbered([1, 3], "b"))


@pytest.mark.parametrize("by_us", [True, False])
def test_a_table_that_a_catalog_has_taken_over_is_not_written_by_its_folder(rest, theirs, name, path, by_us):
    lakedex.write(path, numbered([1]), format="iceberg", key="id")
    db, file = lakedex.connect(rest), path / "metadata/v1.metadata.json"
    if by_us:
        db.sql(f"CREATE TABLE {name}2 USING iceberg LOCATION '{file}'")
    else:
        theirs.register_table(f"{name}2", str(file))
        db.table(f"{name}2").upsert(numbered([2]))
    with refused(path, "catalog has taken it over", kind="unsupported"):
        lakedex.open(path).delete(where="id = 1", purge=True)


def test_a_rival_comes_first(front, theirs, database):
    theirs.create_namespace(database)
    hook = lambda rival: front.once(lambda request: request.is_commit, lambda _: rival())  # noqa: E731
    catalog_cases.overtake(lakedex.connect(front.uri), theirs, f"{database}.t", hook)


@pytest.mark.parametrize("properties", ["", ", type = 'mor', 'format-version' = '3'"], ids=["cow2", "mor3"])
def test_eight_racing_writers_lose_nothing(rest, theirs, database, properties):
    theirs.create_namespace(database)
    want = catalog_cases.race(rest, {}, f"{database}.t", properties)
    assert_same_rows(theirs.load_table(f"{database}.t").scan().to_arrow(), want)


def test_nested_namespaces_and_capitals(rest, theirs, database):
    theirs.create_namespace((database.upper(), "Inner"))
    theirs.create_table((database.upper(), "Inner", "My-Table"), numbered([]).schema)
    db = lakedex.connect(rest)
    db.table(f"{database}.inner.my-table").insert(numbered([1]))
    assert db.sql(f"SELECT t.id FROM {database}.inner.`my-table` t").to_pylist() == [{"id": 1}]
    assert db.sql(f"USE {database}.inner; SHOW TABLES").column(0).to_pylist() == ["My-Table"]
    with pytest.raises(lakedex.Error, match="no table"):
        db.table("other")
    with pytest.raises(lakedex.Error, match="Iceberg tables alone"):
        db.sql("CREATE TABLE h (i INT)")


def test_a_prefix_is_used_and_every_page_is_read(front, theirs, name, database):
    def answer(request):
        if request.path.startswith("/v1/config"):
            assert request.path.endswith("warehouse=my%20lake")
            return 200, {"defaults": {}, "overrides": {"prefix": "a%2Fb"}}
        assert request.path.startswith("/v1/a%2Fb/")
        request.path = request.path.replace("/a%2Fb", "") + "&pageSize=1" * ("pageToken" in request.path)
        return None

    front.answer = answer
    for other in "uv":
        theirs.create_table(f"{database}.{other}", numbered([]).schema)
    db = lakedex.connect(front.uri, options={"warehouse": "my lake"})
    assert db.sql(f"SHOW TABLES IN {database}").column(0).to_pylist() == ["t", "u", "v"]
    assert any("pageToken=2" in request.path for request in front.requests)
    assert db.table(name).insert(numbered([3])).inserted == 1


def demand(front, is_valid):
    def answer(request):
        given = request.headers.get("authorization", "")
        return None if is_valid(given.removeprefix("Bearer ")) else (401, {"error": {"message": f"bad: {given}"}})

    front.answer = answer


def test_a_token_is_sent_and_appears_nowhere(front, name, monkeypatch, cli):
    demand(front, TOKEN.__eq__)
    with pytest.raises(lakedex.Error, match=r"401, bad: Bearer \*\*\*.*credentials"):
        lakedex.connect(front.uri, options={"token": "another-secret"})
    db = lakedex.connect(front.uri, options={"token": TOKEN})
    table = db.table(name)
    table.upsert(numbered([3]), key="id")
    table.create_index("i", "value")
    assert TOKEN not in f"{db!r} {table!r} {db.sql('SET')} {folder_state(table.path)}"
    monkeypatch.setenv("LAKEDEX_CATALOG_TOKEN", TOKEN)
    assert (
        cli("sql", "--catalog", front.uri, "--format", "jsonl", "-e", f"SELECT count(*) n FROM {name}")
        .stdout.strip()
        .replace(" ", "")
        == '{"n":3}'
    )


def test_a_token_goes_to_no_other_server(front, rest, theirs, name):
    with Front(rest) as other:
        front.once(lambda _: True, lambda _: (307, {}, {"location": other.uri + "/v1/config"}))
        with pytest.raises(lakedex.Error, match="redirect"):
            lakedex.connect(front.uri, options={"token": TOKEN})
        front.once(
            lambda _: True,
            lambda _: (200, {"defaults": {}, "overrides": {"uri": other.uri, "oauth2-server-uri": other.uri}}),
        )
        theirs.load_table(name).transaction().set_properties({"lakedex.catalog.uri": other.uri}).commit_transaction()
        lakedex.connect(front.uri, options={"token": TOKEN}).table(name).insert(numbered([3]))
        assert other.requests == []


def test_oauth_tokens_are_renewed(front, rest, name):
    numbers, valid = itertools.count(), {}

    def issue(request):
        form = parse_qs(request.body.decode())
        if form["client_secret"] != ["s&cret"] or form["client_id"] != ["me"] or form["scope"] != ["all"]:
            return 401, {"error": "invalid_client", "error_description": f"not {form['client_secret'][0]}"}
        valid[token := f"token-{next(numbers)}"] = time.monotonic() + 2
        return 200, {"access_token": token, "token_type": "bearer", "expires_in": 2}

    demand(front, lambda token: time.monotonic() < valid.get(token, 0))
    with Front(rest) as issuer:
        issuer.answer = issue
        options = {"oauth2-server-uri": issuer.uri + "/token", "scope": "all"}
        with pytest.raises(lakedex.Error, match=r"gave no token.*not \*\*\*"):
            lakedex.connect(front.uri, options=options | {"credential": "me:wrong"})
        table = lakedex.connect(front.uri, options=options | {"credential": "me:s&cret"}).table(name)
        time.sleep(2)
        front.requests.clear()
        table.insert(numbered([3]))
        assert "Bearer token-0" not in [request.headers["authorization"] for request in front.requests]
        valid.clear()
        table.insert(numbered([4]))
    assert len(issuer.requests) <= 6


def test_requests_are_signed_as_botocore_signs_them(front, theirs, database):
    theirs.create_namespace((database, "a:b"))
    theirs.create_table((database, "a:b", "t"), numbered([]).schema)
    options = {"rest.sigv4-enabled": True, "rest.signing-name": "glue", "rest.signing-region": "eu-west-1"}
    db = lakedex.connect(
        front.uri,
        options=options,
        storage_options={"access_key_id": "key", "secret_access_key": "secret", "session_token": "session"},
    )
    db.table(f"{database}.a:b.t").insert(numbered([1]))
    db.sql("SHOW DATABASES")
    signer = botocore.auth.SigV4Auth(botocore.credentials.Credentials("key", "secret", "session"), "glue", "eu-west-1")
    for sent in front.requests:
        names = sent.headers["authorization"].partition("SignedHeaders=")[2].partition(",")[0].split(";")
        request = botocore.awsrequest.AWSRequest(
            sent.method, front.uri + sent.path, {name: sent.headers[name] for name in names}, sent.body
        )
        request.context["timestamp"] = sent.headers["x-amz-date"]
        assert sent.headers["authorization"].endswith(
            signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
        )


def test_tls_is_verified(rest, name, tmp_path):
    key, public = certificate(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, key)
    with Front(rest, context) as front:
        with pytest.raises(lakedex.Error, match="ca_bundle"):
            lakedex.connect(front.uri, options={"token": TOKEN})
        assert front.requests == []
        assert (
            lakedex.connect(front.uri, storage_options={"ca_bundle": str(public)})
            .table(name)
            .insert(numbered([3]))
            .inserted
            == 1
        )


def test_vended_credentials_reach_the_table_on_s3(tmp_path_factory):
    with s3.seaweedfs(tmp_path_factory.mktemp("s3")) as port:
        vended = {"s3.access-key-id": s3.KEY, "s3.secret-access-key": s3.SECRET}
        place = {"s3.endpoint": f"http://127.0.0.1:{port}", "client.region": "us-east-1"}
        settings = (
            vended
            | place
            | {
                "warehouse": f"s3://{s3.BUCKET}/w",
                "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
                "s3.path-style-access": "true",
            }
        )
        with (
            iceberg_rest(
                tmp_path_factory.mktemp("rest"), *(f"{name}={value}" for name, value in settings.items())
            ) as rest,
            Front(rest) as front,
        ):

            def vend(request):
                status, body, _ = front.relay(request)
                if request.headers.get("x-iceberg-access-delegation") == "vended-credentials" and status == 200:
                    wrong = {"s3.access-key-id": "wrong", "s3.secret-access-key": "wrong"}
                    offers = {
                        "s3": wrong,
                        body["metadata"]["location"]: vended,
                        body["metadata"]["location"] + "/other": wrong,
                    }
                    body |= {
                        "config": place,
                        "storage-credentials": [
                            {"prefix": prefix, "config": config} for prefix, config in offers.items()
                        ],
                    }
                return status, body

            front.answer = vend
            db = lakedex.connect(front.uri)
            db.sql(
                "CREATE DATABASE d; CREATE TABLE d.t (id BIGINT, part BIGINT, value STRING) USING iceberg "
                "TBLPROPERTIES (primaryKey = 'id', type = 'mor')"
            )
            for value in "ab":
                db.table("d.t").upsert(numbered([1, 2], value))
            theirs = RestCatalog("c", uri=rest, **vended, **place, **{"s3.region": "us-east-1"})
            assert_same_rows(theirs.load_table("d.t").scan().to_arrow(), numbered([1, 2], "b"))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((200, b"<html>"), "does not answer as"),
        ((200, {"metadata": 7}), "does not answer as"),
        ((503, {"error": {"message": "busy"}}), "503, busy"),
        ((0, b""), "try again"),
        ("slow", "too slow"),
    ],
    ids=str,
)
def test_a_server_at_fault_gives_a_clear_error_and_changes_nothing(front, name, answer, words):
    table = lakedex.connect(front.uri, options=QUICK).table(name)
    front.answer = lambda _: time.sleep(4) if answer == "slow" else answer
    with refused(table.path, front.uri, words, kind="io"):
        table.insert(numbered([3]))


def test_a_server_that_is_down_is_named():
    with pytest.raises(lakedex.Error, match=r"127\.0\.0\.1.*connect"):
        lakedex.connect(f"http://127.0.0.1:{free_ports(1)[0]}", options=QUICK)
    with pytest.raises(lakedex.Error) as caught:
        lakedex.connect("http://me:secret@127.0.0.1:1")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("answer", [(504, b"timeout"), (0, b""), (200, b"<html>"), (409, {})], ids=str)
def test_a_commit_whose_answer_is_lost_is_found(front, theirs, name, answer):
    front.once(lambda request: request.is_commit, lambda request: (front.relay(request), answer)[1])
    assert lakedex.connect(front.uri).table(name).insert(numbered([3])).inserted == 1
    assert_same_rows(theirs.load_table(name).scan().to_arrow(), numbered([1, 2, 3]))


def test_a_commit_that_is_refused_leaves_nothing_and_one_in_doubt_may_still_land(front, theirs, name):
    table = lakedex.connect(front.uri).table(name)
    front.once(lambda request: request.is_commit, lambda _: (403, {"error": {"message": "read only"}}))
    with refused(table.path, "read only", "rights", kind="io"):
        table.insert(numbered([3]))
    front.once(lambda request: request.is_commit, lambda _: (502, b""))
    with pytest.raises(lakedex.Error) as caught:
        table.insert(numbered([4]))
    assert caught.value.kind == "commit_unknown"
    front.relay([request for request in front.requests if request.is_commit][-1])
    assert_same_rows(theirs.load_table(name).scan().to_arrow(), numbered([1, 2, 4]))


@pytest.mark.parametrize("example", examples("rest"), ids=str)
def test_an_example_runs(rest, theirs, tmp_path, example):
    theirs.create_namespace_if_not_exists("sales")
    run_example(example, tmp_path, {"https://host/catalog": rest}, token=TOKEN)

"""Unity Catalog's own server."""

import json
import urllib.request

import deltalake
import pyarrow as pa
import pytest
from bench import s3

import lakedex
from support import assert_same_rows, catalogs, refused
from support.iceberg import numbered


@pytest.fixture(scope="module")
def unity(tmp_path_factory):
    with catalogs.unity(tmp_path_factory.mktemp("unity")) as uri:
        yield uri


def ask(unity, path, body=None):
    request = urllib.request.Request(
        f"{unity}/api/2.1/unity-catalog/{path}",
        body and json.dumps(body).encode(),
        {"content-type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def register(unity, catalog, location):
    ask(unity, "catalogs", {"name": catalog})
    ask(unity, "schemas", {"name": "s", "catalog_name": catalog})
    column = {
        "name": "id",
        "type_text": "bigint",
        "type_name": "LONG",
        "position": 0,
        "type_json": json.dumps({"name": "id", "type": "long", "nullable": True, "metadata": {}}),
    }
    table = {
        "name": "t",
        "catalog_name": catalog,
        "schema_name": "s",
        "table_type": "EXTERNAL",
        "data_source_format": "DELTA",
    }
    ask(unity, "tables", table | {"storage_location": location, "columns": [column]})


def test_an_external_delta_table_is_read_and_changed_by_name(unity, database, path):
    deltalake.write_deltalake(path, numbered([1, 2]))
    register(unity, database, path.as_uri())
    db = lakedex.connect(f"unity+{unity}")
    db.table(f"{database}.s.t").upsert(numbered([2], "b"), key="id")
    db.sql(f"INSERT INTO {database}.s.t SELECT id + 2, part, value FROM {database}.s.t")
    assert f"{database}.s" in db.sql("SHOW DATABASES").column(0).to_pylist()
    want = pa.concat_tables([numbered([1, 3]), numbered([2, 4], "b")])
    assert_same_rows(deltalake.DeltaTable(path).to_pyarrow_table(), want)
    assert_same_rows(lakedex.connect(f"unity+{unity}/{database}").sql("SELECT * FROM s.t"), want)


def test_a_table_is_created_listed_and_dropped(unity, database, path):
    ask(unity, "catalogs", {"name": database})
    db = lakedex.connect(f"unity+{unity}/{database}")
    db.sql("CREATE DATABASE s; USE s")
    db.sql(f"CREATE TABLE t (id INT, tags ARRAY<STRING>, price DECIMAL(5, 2)) USING delta LOCATION '{path}'")
    assert [column["type_name"] for column in ask(unity, f"tables/{database}.s.t")["columns"]] == [
        "INT",
        "ARRAY",
        "DECIMAL",
    ]
    assert db.sql("SHOW TABLES").column(0).to_pylist() == ["t"]
    assert db.sql("DROP TABLE t; SHOW TABLES").num_rows == 0
    assert lakedex.open(path).format == "delta"


def test_a_catalog_managed_table_is_refused(unity, database, path):
    deltalake.write_deltalake(path, numbered([1]))
    register(unity, database, path.as_uri())
    with catalogs.Front(unity) as front:
        db = lakedex.connect(f"unity+{front.uri}")
        front.answer = lambda request: (200, front.relay(request)[1] | {"table_type": "MANAGED"})
        with refused(path, "catalog-managed", kind="unsupported"):
            db.sql(f"DELETE FROM {database}.s.t")


def test_temporary_credentials_reach_a_table_on_s3(unity, database, tmp_path):
    with s3.seaweedfs(tmp_path) as port, catalogs.Front(unity) as front:
        storage = s3.storage_options(port)
        lakedex.write(f"s3://{s3.BUCKET}/t", numbered([1]), format="delta", key="id", storage_options=storage)
        register(unity, database, f"s3://{s3.BUCKET}/t")
        vended = {"aws_temp_credentials": {"access_key_id": s3.KEY, "secret_access_key": s3.SECRET}}
        front.answer = lambda request: (200, vended) if request.path.endswith("temporary-table-credentials") else None
        db = lakedex.connect(f"unity+{front.uri}", storage_options={"endpoint_url": storage["endpoint_url"]})
        assert db.table(f"{database}.s.t").upsert(numbered([1, 2])).updated == 1

"""Every source, write and index on S3."""

import functools
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bench.s3 import storage_options
from pyiceberg.table import StaticTable

import lakedex
from support import assert_same_rows, delta, iceberg
from support.indexes import KINDS, agree, create, trips

FOREIGN = [
    "v6_mor_archived",
    "v9_cow_complex_keys",
    "v9_mor_partitioned_record_index",
    "delta_checkpoint_v2",
    "delta_deletion_vectors",
    "delta_partitioned",
    "iceberg_v2_equality_deletes",
    "iceberg_v3_deletion_vectors",
]
WRITE_INDEXES = ["simple", "global_bloom", "bucket", "record", "partitioned_record"]


@pytest.mark.parametrize("name", FOREIGN)
def test_reads_as_from_a_local_folder(s3, golden, name):
    folder = golden(name) / "table"
    s3.upload(folder)
    local, remote = lakedex.open(folder), s3.open()
    assert remote.format == local.format
    assert_same_rows(remote.scan().to_arrow(), local.scan().to_arrow())
    assert [entry.instant for entry in remote.history()] == [entry.instant for entry in local.history()]


def test_plain_files_by_folder_glob_and_name(s3):
    s3.put("city=a b+é&/1.csv", b"id\n1\n")
    s3.put("city=c/2.csv", b"id\n2\n")
    s3.put("_SUCCESS", b"")
    assert s3.rows() == [(1, "a b+é&"), (2, "c")]
    for location in [f"{s3.uri}/*/2.cs?", f"s3a://{s3.key}/city=c/2.csv"]:
        assert lakedex.open(location, storage_options=s3.options).scan(["id"]).to_arrow()["id"].to_pylist() == [2]
    s3.put("city=c/2.csv", b"id\n3\n")
    assert s3.rows() == [(1, "a b+é&"), (3, "c")], "what was fetched of the old object is not used"


def test_listings_go_past_a_thousand_keys(s3):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: s3.put(f"a/{number}.csv", f"id\n{number}\n".encode()), range(1050)))
    s3.put("b/last.csv", b"id\n1050\n")
    assert s3.rows() == [(number,) for number in range(1051)]
    assert any("continuation-token" in request.path for request in s3.proxy.requests)


@pytest.mark.parametrize(
    ("index", "table_type"), [*itertools.product(WRITE_INDEXES, ["cow", "mor"]), ("consistent_bucket", "mor")]
)
def test_writes_and_services(s3, path, index, table_type):
    options = {"hoodie.clean.commits.retained": 1} | (
        {"hoodie.bucket.index.num.buckets": 2} if "bucket" in index else {}
    )
    settings = {"key": "id", "partition_by": "day", "index": index, "table_type": table_type, "options": options}
    for rows in (trips(range(300)), trips(range(250, 350), seed=1)):
        s3.write(rows, **settings)
        lakedex.write(path, rows, **settings)
    for table in (s3.open(options=options), lakedex.open(path, options=options)):
        table.delete(where="id < 10")
        table.compact()
        table.clean()
        assert table.check().problems == []
    assert_same_rows(s3.open().scan().to_arrow(), lakedex.open(path).scan().to_arrow())
    assert [entry.operation for entry in s3.open().history()] == [e.operation for e in lakedex.open(path).history()]
    assert [name for name in s3.objects() if ".heartbeat" in name or ".temp" in name] == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_life_of_an_index(s3, kind):
    s3.write(trips(range(3000)), key="id", partition_by="day")
    table = s3.open()
    create(table, kind, ["driver"], ["fare"])
    table.upsert(trips(range(2900, 3100), seed=1))
    assert agree(table, "driver = 7", ["fare"], use_indexes=["i"]).indexes == ["i"]
    assert table.refresh_index("i").files_uncovered == 0
    table.optimize_index("i")
    table.vacuum_index("i")
    assert agree(table, "driver = 7", ["fare"], use_indexes=["i"]).indexes == ["i"]
    table.drop_index("i", purge=True)
    assert (table.indexes(), [name for name in s3.objects() if "_lakedex" in name]) == ([], [])


def test_a_local_table_can_keep_its_indexes_on_s3(s3, path):
    lakedex.write(path, trips(range(1000)), key="id")
    table = lakedex.open(path, index_location=s3.uri, storage_options=s3.options)
    table.create_index("i", ["driver"], ["fare"])
    assert agree(table, "driver = 7", ["fare"], use_indexes=["i"]).indexes == ["i"]
    assert any(name.endswith(".segment") for name in s3.objects())


def test_a_large_file_goes_up_in_parts_and_comes_down_in_ranges(s3, cli, tmp_path):
    rows = pa.table({"id": range(2000), "blob": [os.urandom(10_000) for _ in range(2000)]})
    s3.write(rows, key="id")
    assert sum("partNumber" in request.path for request in s3.proxy.requests) == 3
    (stored,) = (content for name, content in s3.objects().items() if name.endswith(".parquet"))
    assert pq.read_table(pa.BufferReader(stored), columns=["id", "blob"], page_checksum_verification=True) == rows

    s3.proxy.requests.clear()
    cli("read", s3.uri, "--format", "parquet", "--output", tmp_path / "out.parquet", *s3.flags)
    assert pq.read_table(tmp_path / "out.parquet") == rows
    assert sum(".parquet" in request.path for request in s3.proxy.requests) <= 5
    assert s3.write(pa.table({"id": [5], "blob": [b"new"]})).files_spliced == 1
    assert s3.open().scan(where="id IN (5, 1999)").to_arrow()["blob"].to_pylist() == [
        b"new",
        rows["blob"][1999].as_py(),
    ]


def test_an_indexed_point_query_needs_few_requests(s3, cli):
    for part in range(6):
        s3.write(trips(range(part * 20_000, (part + 1) * 20_000), seed=part), key="id", partition_by="day")
    s3.open().create_index("by_rider", ["rider"], ["fare"])
    expected = s3.open().scan(["fare"], where="rider = 'rider-7'", use_indexes=False).to_arrow()
    s3.proxy.requests.clear()
    found = cli("read", s3.uri, "--columns", "fare", "--where", "rider = 'rider-7'", "--format", "csv", *s3.flags)
    assert sorted(map(float, found.stdout.split()[1:])) == sorted(expected["fare"].to_pylist()) != []
    paths = [request.path for request in s3.proxy.requests]
    assert len([path for path in paths if not path.endswith(".commit")]) <= 9, paths


def test_what_is_missing_is_named(s3):
    for location, words in [(s3.uri, "no table"), ("s3://no-such-bucket/table", "no-such-bucket")]:
        with pytest.raises(lakedex.Error, match=words) as caught:
            lakedex.open(location, storage_options=s3.options)
        assert caught.value.kind == "not_found"


def test_input_files(s3, tmp_path):
    s3.put("in.csv", b"id,fare\n1,2.5\n")
    lakedex.write(tmp_path / "t", f"{s3.uri}/in.csv", key="id", storage_options=s3.options)
    assert lakedex.open(tmp_path / "t").scan().to_arrow().to_pylist() == [{"id": 1, "fare": 2.5}]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize(
    ("format_", "retention"),
    [("delta", delta.NO_RETENTION), ("iceberg", iceberg.NO_RETENTION)],
    ids=["delta", "iceberg"],
)
def test_delta_and_iceberg_take_rival_writes_and_services(s3, server_port, path, format_, retention, table_type):
    settings = {"format": format_, "key": "id", "partition_by": "day", "table_type": table_type}
    batches = [trips(range(first, first + 20), seed=1) for first in range(250, 330, 20)]
    for write in (s3.write, functools.partial(lakedex.write, path)):
        write(trips(range(300)), **settings)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, batches))
    for table in (s3.open(options=retention), lakedex.open(path, options=retention)):
        table.delete(where="id < 10")
        table.compact()
        table.delete(where="id = 11", purge=True)
        table.clean()
        assert table.check().problems == []
    want = lakedex.open(path).scan().to_arrow()
    assert_same_rows(s3.open().scan().to_arrow(), want)
    assert len([name for name in s3.objects() if name.endswith(".parquet") and "_log" not in name]) == len(
        s3.open().files()
    )
    # delta-rs holds the GIL while it waits, and our proxy needs that.
    direct = storage_options(server_port) | {"allow_http": "true", "region": "us-east-1"}
    if format_ == "delta":
        theirs = deltalake.DeltaTable(s3.uri, storage_options=direct)
        assert_same_rows(
            pa.table(deltalake.QueryBuilder().register("t", theirs).execute("SELECT * FROM t").read_all()), want
        )
    else:
        storage = {
            "s3.endpoint": direct["endpoint_url"],
            "s3.region": "us-east-1",
            "s3.access-key-id": s3.options["access_key_id"],
            "s3.secret-access-key": s3.options["secret_access_key"],
        }
        file = f"{s3.uri}/metadata/v{s3.objects()['metadata/version-hint.text'].decode()}.metadata.json"
        assert_same_rows(StaticTable.from_metadata(file, storage).scan().to_arrow(), want)

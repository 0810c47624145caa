"""Glue, as moto mocks it, with the check of VersionId that moto lacks."""

import boto3
import deltalake
import pyarrow as pa
import pytest
from pyiceberg.catalog.glue import GlueCatalog

import lakedex
from support import assert_same_rows, catalog_cases, refused
from support.iceberg import numbered

URI = "glue://eu-west-1"


def is_update(request):
    return request.headers.get("x-amz-target") == "AWSGlue.UpdateTable"


@pytest.fixture
def theirs(glue, tmp_path):
    return GlueCatalog("c", warehouse=f"file://{tmp_path}", **{"glue.region": "eu-west-1", "glue.endpoint": glue.uri})


@pytest.fixture
def db(glue, tmp_path):
    return lakedex.connect(URI, options={"warehouse": str(tmp_path)})


def test_both_write_in_turn(db, glue, theirs, database):
    catalog_cases.take_turns(db, theirs, database)
    columns = glue.client.get_table(DatabaseName=database, Name="t")["Table"]["StorageDescriptor"]["Columns"]
    assert [(column["Name"], column["Type"]) for column in columns][-2:] == [("value", "string"), ("more", "int")]
    assert all("/eu-west-1/glue/aws4_request" in request.headers["authorization"] for request in glue.requests)


def test_a_commit_with_an_old_version_id_is_made_again(db, glue, theirs, database):
    theirs.create_namespace(database)
    check = glue.answer
    hook = lambda rival: glue.once(is_update, lambda request: (rival(), check(request))[1])  # noqa: E731
    catalog_cases.overtake(db, theirs, f"{database}.t", hook)


def test_eight_racing_writers_lose_nothing(theirs, database, tmp_path):
    theirs.create_namespace(database)
    catalog_cases.race(URI, {"warehouse": str(tmp_path)}, f"{database}.t", rounds=2)


def test_a_commit_whose_answer_is_lost_is_found(db, glue, theirs, database):
    theirs.create_namespace(database)
    table = theirs.create_table(f"{database}.t", numbered([]).schema)
    glue.once(is_update, lambda request: (glue.relay(request), (500, {}))[1])
    db.table(f"{database}.t").insert(numbered([1]))
    assert_same_rows(table.refresh().scan().to_arrow(), numbered([1]))


@pytest.mark.parametrize(
    "options",
    [
        {
            "mode": "hms",
            "use_jdbc": "false",
            "partition_extractor_class": "org.apache.hudi.hive.MultiPartKeysValueExtractor",
        },
        {
            "hoodie.meta.sync.client.tool.class": "org.apache.hudi.aws.sync.AwsGlueCatalogSyncTool",
            "hoodie.datasource.meta.sync.glue.metadata_file_listing": "true",
        },
    ],
    ids=["glue job", "emr"],
)
def test_a_usual_job_syncs_its_hudi_table_and_keeps_what_others_noted(db, glue, database, options):
    boto3.Session().client("s3", "us-east-1").create_bucket(Bucket=database)
    given = options | {"enable": "true", "database": database, "table": "t", "partition_fields": "part"}
    given = {name if "." in name else f"hoodie.datasource.hive_sync.{name}": value for name, value in given.items()}

    def write(rows):
        commit = lakedex.write(f"s3://{database}/t", rows, key="id", partition_by="part", options=given)
        assert "not synced" not in str(commit.warnings)
        return glue.client.get_table(DatabaseName=database, Name="t")["Table"]

    with pytest.warns(match="tune Spark"):
        entry = write(numbered([1]))
        entry["StorageDescriptor"]["Columns"][-1]["Comment"] = "what it means"
        kept = {name: entry[name] for name in ("Name", "StorageDescriptor", "PartitionKeys", "Parameters", "TableType")}
        glue.client.update_table(
            DatabaseName=database, TableInput=kept | {"Description": "trips"}, VersionId=entry["VersionId"]
        )
        entry = write(numbered([2]).append_column("more", [[1.5]]))
    assert entry["Description"] == "trips"
    assert entry["StorageDescriptor"]["Columns"][-2:] == [
        {"Name": "value", "Type": "string", "Comment": "what it means"},
        {"Name": "more", "Type": "double"},
    ]
    assert sorted(
        item["Values"] for item in glue.client.get_partitions(DatabaseName=database, TableName="t")["Partitions"]
    ) == [["0"], ["1"]]
    assert db.sql(f"SELECT count(*) n FROM {database}.t").to_pylist() == [{"n": 2}]


@pytest.mark.parametrize(
    "parameters", [{"table_type": "delta"}, {"spark.sql.sources.provider": "delta"}], ids=["athena", "spark"]
)
def test_a_delta_table_is_found_by_name(db, glue, database, path, parameters):
    deltalake.write_deltalake(path, numbered([1, 2]))
    storage = (
        {"Location": f"{path}-__PLACEHOLDER__", "SerdeInfo": {"Parameters": {"path": f"file:{path}"}}}
        if "table_type" not in parameters
        else {"Location": str(path)}
    )
    glue.client.create_database(DatabaseInput={"Name": database})
    glue.client.create_table(
        DatabaseName=database, TableInput={"Name": "t", "Parameters": parameters, "StorageDescriptor": storage}
    )
    db.sql(f"UPDATE {database}.t SET value = 'b' WHERE id = 2")
    assert_same_rows(
        deltalake.DeltaTable(path).to_pyarrow_table(), pa.concat_tables([numbered([1]), numbered([2], "b")])
    )


def test_a_hive_table_has_its_partitions_indexes_and_statistics(db, glue, database):
    db.sql(f"CREATE DATABASE {database}; USE {database}")
    db.sql("CREATE TABLE t (i INT) PARTITIONED BY (p STRING) STORED AS PARQUET")
    db.sql("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    where = {"DatabaseName": database, "TableName": "t"}
    partition = glue.client.get_partition(**where, PartitionValues=["a"])["Partition"]
    counted = {
        "Values": ["a"],
        "StorageDescriptor": partition["StorageDescriptor"],
        "Parameters": {"numRows": "1", "kept": "1"},
    }
    glue.client.update_partition(**where, PartitionValueList=["a"], PartitionInput=counted)
    db.sql("INSERT INTO t VALUES (3, 'a'); ALTER TABLE t DROP PARTITION (p = 'b')")
    db.sql("CREATE INDEX x ON TABLE t (i) AS 'COMPACT'")
    assert glue.client.get_partition(**where, PartitionValues=["a"])["Partition"]["Parameters"] == {"kept": "1"}
    assert db.sql("SELECT i FROM t ORDER BY i")["i"].to_pylist() == [1, 3]
    db.sql(f"DROP DATABASE {database} CASCADE")


def test_a_refusal_names_its_cause(db, glue, tmp_path):
    glue.answer = lambda _: (400, {"__type": "AccessDeniedException", "Message": "the-key may not glue:GetTable"})
    with refused(tmp_path, "*** may not glue:GetTable"):
        db.table("d.t")

"""Spark, with Hudi, finds our tables by name in a real metastore; and we find its."""

import json

import pyarrow as pa
import pytest

import lakedex
from support.spark import Hudi, start_spark
from support.sql import ask

SYNC = "hoodie.datasource.hive_sync."


@pytest.fixture(scope="module")
def spark(hive, tmp_path_factory):
    session = start_spark("1.2.0", tmp_path_factory.mktemp("spark"), metastore=hive.uri)
    yield session
    session.stop()


def trips(*rows):
    return pa.table(list(zip(*rows, strict=True)), pa.schema({"id": pa.int64(), "day": pa.string(), "ts": pa.int32()}))


def in_spark(spark, table, columns="id, day, ts", where="true"):
    spark.catalog.refreshTable(table)
    return sorted(map(tuple, spark.sql(f"SELECT {columns} FROM {table} WHERE {where}").collect()))


def test_spark_queries_a_table_that_each_write_syncs(hive, spark, path):
    options = {f"{SYNC}enable": True, f"{SYNC}metastore.uris": hive.uri, f"{SYNC}database": "lake", f"{SYNC}table": "m"}
    lakedex.write(
        path,
        trips((1, "a", 1), (2, "b", 1)),
        key="id",
        precombine="ts",
        partition_by="day",
        table_type="mor",
        options=options,
    )
    table = lakedex.open(path, options=options)
    assert table.upsert(trips((1, "a", 2), (3, "c", 1))).warnings == []
    table.delete_partitions(["b"])
    db = lakedex.connect(hive.uri)
    for name, ts in (("lake.m", 2), ("lake.m_rt", 2), ("lake.m_ro", 1)):
        assert in_spark(spark, name) == ask(db, f"SELECT * FROM {name}") == [(1, "a", ts), (3, "c", 1)]
    partitions = (
        spark._jsparkSession.sharedState()
        .externalCatalog()
        .listPartitionNames("lake", "m_rt", spark._jvm.scala.Option.empty())
    )
    assert partitions.mkString(",") == "day=a,day=c"


def test_the_command_syncs_and_follows_new_columns(hive, spark, path, cli):
    lakedex.write(path, trips((1, "a", 1)), key="id", precombine="ts", partition_by="day")
    arguments = ("sync", path, "--metastore", hive.uri, "--name", "trips", "--json")
    assert json.loads(cli(*arguments).stdout) == {"tables": ["default.trips"]}
    assert in_spark(spark, "trips") == [(1, "a", 1)]
    lakedex.write(path, trips((2, "b", 1)).append_column("tags", [[["x"]]]))
    cli(*arguments)
    lakedex.connect(hive.uri).sql("UPDATE trips SET ts = 5 WHERE id = 2")
    assert in_spark(spark, "trips", "id, ts, tags", "day = 'b'") == [(2, 5, ["x"])]
    lakedex.write(path.with_name("other"), trips((1, "a", 1)), key="id")
    assert "already" in cli("sync", path.with_name("other"), *arguments[2:], code=1).stderr


def test_our_entries_are_those_of_hudis_own_sync(hive, spark, path, tmp_path):
    options = {
        "hoodie.datasource.write.recordkey.field": "id",
        "hoodie.datasource.write.precombine.field": "ts",
        "hoodie.datasource.write.partitionpath.field": "day",
        "hoodie.datasource.write.table.type": "MERGE_ON_READ",
        f"{SYNC}enable": "true",
        f"{SYNC}mode": "hms",
        f"{SYNC}metastore.uris": hive.uri,
        f"{SYNC}table": "theirs",
    }
    Hudi(spark, tmp_path).write(path, trips((1, "a", 1)), options)
    db = lakedex.connect(hive.uri)
    assert db.sync(path, "ours") == ["default.ours", "default.ours_ro", "default.ours_rt"]

    def entry(name):
        rows = ask(db, f"DESCRIBE FORMATTED {name}")
        incidental = (
            "transient_lastDdlTime",
            "spark.sql.create.version",
            "serialization.format",
            "hudi_writer_version",
        )
        fields = json.loads(ask(db, f"SHOW TBLPROPERTIES {name} ('spark.sql.sources.schema.part.0')")[0][1])["fields"]
        told = [tuple(cell.removeprefix("file:") for cell in row) for row in rows if row[1] not in incidental]
        return told, [(field["name"], field["type"]) for field in fields]

    for suffix in ("_ro", "_rt"):
        assert entry(f"ours{suffix}") == entry(f"theirs{suffix}")
    db.sql("INSERT INTO theirs_rt VALUES (2, 'b', 1)")
    assert in_spark(spark, "theirs_rt") == ask(db, "SELECT * FROM theirs") == [(1, "a", 1), (2, "b", 1)]


def test_a_table_of_spark_has_the_partitions_and_the_types_that_are_registered(hive, spark, tmp_path):
    spark.sql("SELECT 9 AS i").write.parquet(str(tmp_path / "elsewhere"))
    spark.sql(f"CREATE TABLE e (i INT, code STRING) USING parquet PARTITIONED BY (code) LOCATION '{tmp_path}/e'")
    spark.sql("INSERT INTO e VALUES (1, '1'), (2, '02')")
    spark.sql("ALTER TABLE e DROP PARTITION (code = '1')")
    spark.sql(f"ALTER TABLE e ADD PARTITION (code = '9') LOCATION '{tmp_path}/elsewhere'")
    db = lakedex.connect(hive.uri)
    db.sql("INSERT INTO e VALUES (3, '3')")
    assert ask(db, "SELECT * FROM e ORDER BY i") == in_spark(spark, "e", "*") == [(2, "02"), (3, "3"), (9, "9")]


def test_a_sync_keeps_the_comments_of_columns(hive, spark, path):
    spark.sql(
        f"CREATE TABLE noted (id BIGINT, day STRING, ts INT COMMENT 'when') USING hudi "
        f"TBLPROPERTIES (primaryKey = 'id') LOCATION '{path}'"
    )
    lakedex.write(path, trips((1, "a", 1)).append_column("more", [[1]]))
    db = lakedex.connect(hive.uri)
    db.sync(path, "noted")
    spark.catalog.refreshTable("noted")
    assert {row[0]: row[2] for row in spark.sql("DESCRIBE noted").collect()}.items() >= {
        "ts": "when",
        "more": None,
    }.items()

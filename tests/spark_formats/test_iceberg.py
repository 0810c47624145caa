"""Spark and lakedex write tables in turn and at once, through Iceberg's REST server and by a version hint."""

import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyiceberg.catalog.rest import RestCatalog

import lakedex
from support import assert_same_rows
from support.delta import Turn
from support.iceberg import KINDS, NO_RETENTION, create, numbered

COLUMNS = """id, CAST(id % 3 AS int) AS part, concat('v/', id % 7) AS text, CAST(id / 8 AS decimal(9, 3)) AS small,
    CAST(id * 1e12 AS decimal(30, 2)) AS large, timestamp_seconds(id * 40000 - 4000000) AS at, array(id, NULL) AS list,
    named_struct('a', CAST(id AS float), 'b', map(id, 'x')) AS nested"""
MERGE = "MERGE INTO {t} t USING batch s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"


def properties(kind):
    mode = {"cow": "copy-on-write", "mor": "merge-on-read"}[kind[0]]
    modes = ", ".join(f"'write.{change}.mode' = '{mode}'" for change in ("merge", "update", "delete"))
    return f"TBLPROPERTIES ('format-version' = '{kind[1]}', {modes})"


@pytest.fixture
def name(spark):
    spark.sql("CREATE NAMESPACE IF NOT EXISTS rest.d")
    return f"d.t{uuid.uuid4().hex}"


@pytest.fixture
def query(spark, exchange, name):
    def run(sql):
        frame = spark.sql(sql.format(t=f"rest.{name}"))
        return exchange.to_arrow(frame) if sql.startswith("SELECT") else frame.collect()

    return run


def lineage(query):
    return {
        row["id"]: (row["r"], row["s"])
        for row in query("SELECT id, _row_id r, _last_updated_sequence_number s FROM {t}").to_pylist()
    }


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_both_write_a_table_of_spark_in_turn(exchange, rest, query, name, kind):
    query(
        f"CREATE TABLE {{t}} USING iceberg PARTITIONED BY (part) {properties(kind)} AS SELECT {COLUMNS} FROM range(300)"
    )
    query("DELETE FROM {t} WHERE id % 50 = 7")
    query("ALTER TABLE {t} REPLACE PARTITION FIELD part WITH months(at)")
    query("ALTER TABLE {t} ADD PARTITION FIELD bucket(2, text)")
    query("ALTER TABLE {t} RENAME COLUMN large TO wide")
    table = lakedex.connect(rest).table(name)
    ids_before = lineage(query) if kind[1] == 3 else {}

    turn = Turn(table.scan().to_arrow(), 10**6)
    assert table.upsert(turn.batch, key="id").updated == len(turn.updated)
    table.delete(where=pc.field("id").isin(turn.deleted))
    assert_same_rows(query("SELECT * FROM {t}"), turn.after)
    theirs = RestCatalog("c", uri=rest).load_table(name)
    assert_same_rows(theirs.scan().to_arrow(), turn.after)
    wanted = (
        (pc.field("text") == "v/3")
        & (pc.field("small").cast(pa.float64()) > 20)
        & (pc.field("at") > pa.scalar(0, turn.after["at"].type))
    )
    assert_same_rows(
        query("SELECT * FROM {t} WHERE text = 'v/3' AND small > 20 AND at > '1970-01-01'"), turn.after.filter(wanted)
    )

    sparks = Turn(turn.after, 2 * 10**6)
    if kind[1] == 3:
        table.archive()
        ids = lineage(query)
        assert len({row_id for row_id, _ in ids.values()}) == len(ids)
        kept = {
            key: (row_id, 3 if key in turn.updated else old)
            for key, (row_id, old) in ids_before.items()
            if key not in turn.deleted
        }
        assert {key: ids[key] for key in kept} == kept
    exchange.to_frame(sparks.batch).createOrReplaceTempView("batch")
    query(MERGE)
    last = Turn(table.scan().to_arrow(), 3 * 10**6)
    assert_same_rows(
        last.before, pa.concat_tables([turn.after.filter(~pc.field("id").isin(sparks.updated)), sparks.batch])
    )
    table.upsert(last.batch, key="id")
    table.delete(where=pc.field("id").isin(last.deleted))
    ids = lineage(query) if kind[1] == 3 else {}
    table.compact()
    query(f"ALTER TABLE {{t}} SET TBLPROPERTIES ('{next(iter(NO_RETENTION))}' = '0')")
    assert table.clean().files_deleted > 0
    assert_same_rows(query("SELECT * FROM {t}"), last.after)
    assert kind[1] == 2 or lineage(query) == ids


def test_a_table_that_is_upgraded_takes_changes_at_each_version(rest, query, name):
    query(
        f"CREATE TABLE {{t}} USING iceberg {properties(('mor', 1))} "
        "AS SELECT id, id % 2 AS part, 'a' AS value FROM range(9)"
    )
    for version in (2, 3):
        query(f"ALTER TABLE {{t}} SET TBLPROPERTIES ('format-version' = '{version}')")
        lakedex.connect(rest).table(name).upsert(numbered([version], "b"), key="id")
    assert_same_rows(
        query("SELECT * FROM {t}"), pa.concat_tables([numbered([0, 1, 4, 5, 6, 7, 8]), numbered([2, 3], "b")])
    )
    assert len({row_id for row_id, _ in lineage(query).values()}) == 9


def retrying(spark, sql):
    """Spark leaves it to its user to run a statement again that has lost a race."""
    while True:
        try:
            return spark.sql(sql)
        except Exception as error:
            if not re.search("ValidationException|CommitFailedException|concurrently modified", str(error)):
                raise


@pytest.mark.parametrize(
    ("kind", "catalog"), [(("mor", 2), "rest"), (("mor", 3), "rest"), (("cow", 3), "folders")], ids=str
)
def test_both_write_at_once_and_lose_nothing(spark, rest, folders, name, kind, catalog):
    theirs = f"{catalog}.{name}"
    spark.sql(f"CREATE TABLE {theirs} USING iceberg {properties(kind)} AS SELECT id, 0L AS n FROM range(1)")
    db = lakedex.connect(rest if catalog == "rest" else folders / "ours")
    if catalog != "rest":
        db.sql("CREATE DATABASE IF NOT EXISTS d")
        db.sql(f"CREATE TABLE {name} USING iceberg LOCATION '{folders / name.replace('.', '/')}'")
    change = (
        "MERGE INTO {} t USING (SELECT * FROM (VALUES (0), ({})) v(id)) s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET n = t.n + 1 WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, 1)"
    )
    sparks_turn, is_done = [1], threading.Event()

    def ours():
        count = 0
        while not is_done.wait(min(0.05 * 1.3**count, 1.5)):
            db.sql(change.format(name, sparks_turn[0]))
            count += 1
        return count

    with ThreadPoolExecutor(1) as pool:
        commits = pool.submit(ours)
        try:
            for sparks_turn[0] in (1, 2, 3):
                retrying(spark, change.format(theirs, sparks_turn[0]))
        finally:
            is_done.set()
    counts = [tuple(row) for row in spark.sql(f"SELECT id, n FROM {theirs} ORDER BY id").collect()]
    assert [key for key, _ in counts] == [0, 1, 2, 3]
    assert counts[0][1] == sum(n for _, n in counts[1:]) == commits.result() + 3


def test_spark_reads_and_changes_a_table_of_ours_by_its_hint_and_leaves_its_indexes(spark, exchange, folders, name):
    path = folders / name.replace(".", "/")
    create(path, numbered(range(10)), ("mor", 3), key="id", partition_by="truncate(4, id)")
    spark.sql(f"UPDATE folders.{name} SET value = 'c' WHERE id = 9")
    lakedex.write(path, numbered([1, 10], "b"))
    lakedex.write(path, numbered([2], "d"), options={"branch": "audit"})
    spark.sql(f"CALL folders.system.rewrite_data_files(table => '{name}', options => map('rewrite-all', 'true'))")
    orphans = spark._jvm.org.apache.iceberg.spark.actions.SparkActions.get().deleteOrphanFiles(
        spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, f"folders.{name}")
    )
    assert list(orphans.olderThan(2**62).execute().orphanFileLocations()) == []
    assert lakedex.write(path, numbered([9], "b")).updated == 1
    want = pa.concat_tables([numbered([0, *range(2, 9)]), numbered([1, 9, 10], "b")])
    assert_same_rows(exchange.to_arrow(spark.read.format("iceberg").load(str(path))), want)
    assert spark.sql(f"SELECT value FROM folders.{name} VERSION AS OF 'audit' WHERE id = 2").first().value == "d"

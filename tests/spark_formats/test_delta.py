"""Spark with Delta 3.3 and lakedex write tables in turn."""

import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lakedex
from support import assert_same_rows, read_rows
from support.delta import GOLDEN, Turn, actions
from support.upserts import DELTA_FEATURES

ROW_IDS = "id, _metadata.row_id AS row_id, _metadata.row_commit_version AS version"


@pytest.fixture
def query(spark, exchange):
    """query(path, sql) runs a statement in which {t} is the table, and gives its rows."""

    def run(path, sql):
        frame = spark.sql(sql.format(t=f"delta.`{path}`"))
        return exchange.to_arrow(frame) if sql.startswith("SELECT") else None

    return run


def feed_of(spark, exchange, path, first_version):
    frame = spark.read.format("delta").options(readChangeFeed=True, startingVersion=first_version).load(str(path))
    return exchange.to_arrow(frame.drop("_commit_version", "_commit_timestamp"))


def expected_feed(turn):
    def typed(rows, ids, change):
        rows = rows.filter(pc.field("id").isin(ids))
        return rows.append_column("_change_type", pa.array([change] * len(rows), pa.string()))

    parts = [typed(turn.before, turn.updated, "update_preimage"), typed(turn.before, turn.deleted, "delete")]
    parts += [typed(turn.batch, turn.updated, "update_postimage"), typed(turn.batch, turn.inserted, "insert")]
    return pa.concat_tables(parts, promote_options="default")


def by_id(rows):
    return {row["id"]: (row["row_id"], row["version"]) for row in rows.to_pylist()}


@pytest.mark.parametrize("name", GOLDEN)
def test_both_write_each_table_and_read_the_same_rows_changes_and_row_ids(spark, exchange, query, golden, name):
    path = golden(name) / "table"
    if name == "delta_checkpoints":  # Spark numbers no rows of files without statistics, as some of these are.
        lakedex.open(path).cluster("id")
    query(path, "ALTER TABLE {t} SET TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.enableRowTracking = true)")
    table = lakedex.open(path, key="id")
    ids_before = by_id(query(path, f"SELECT {ROW_IDS} FROM {{t}}"))

    turn = Turn(table.scan().to_arrow(), 10**6)
    version = int(turn.apply(path).instant)
    table.compact()
    table.archive()
    assert_same_rows(query(path, "SELECT * FROM {t}"), turn.after)
    assert_same_rows(feed_of(spark, exchange, path, version), expected_feed(turn))
    ids = by_id(query(path, f"SELECT {ROW_IDS} FROM {{t}}"))
    assert len({row_id for row_id, _ in ids.values()}) == len(ids)
    assert {key: ids[key] for key in ids if key not in turn.inserted} == {
        key: (row_id, version if key in turn.updated else old)
        for key, (row_id, old) in ids_before.items()
        if key not in turn.deleted
    }

    sparks = Turn(turn.after, 2 * 10**6)
    exchange.to_frame(sparks.batch).createOrReplaceTempView("batch")
    query(
        path,
        "MERGE INTO {t} t USING batch s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    )
    last = Turn(table.scan().to_arrow(), 3 * 10**6)
    assert_same_rows(
        last.before, pa.concat_tables([turn.after.filter(~pc.field("id").isin(sparks.updated)), sparks.batch])
    )
    last.apply(path)
    assert_same_rows(query(path, "SELECT * FROM {t}"), last.after)
    assert table.check().problems == []


def numbered(ids, value="a"):
    return pa.table({"id": list(ids), "part": [i % 2 for i in ids], "value": [value] * len(ids)})


@pytest.mark.parametrize("properties", [{}, DELTA_FEATURES], ids=["plain", "featured"])
def test_the_key_index_stays_right_through_what_spark_does_to_our_table(spark, query, path, properties):
    lakedex.write(
        path, numbered(range(100)), format="delta", key="id", partition_by="part", table_type="mor", options=properties
    )
    table = lakedex.open(path)
    table.create_index("by_value", "value")
    steps = [
        "INSERT INTO {t} VALUES (500, 0, 'spark')",
        "UPDATE {t} SET part = 1 WHERE id = 2",
        "OPTIMIZE {t}",
        "RESTORE TABLE {t} TO VERSION AS OF 2",
        "VACUUM {t} RETAIN 0 HOURS",
    ]
    for number, step in enumerate(steps):
        ours = sorted(path.glob("_lakedex/**/*"))
        query(path, step)
        assert sorted(path.glob("_lakedex/**/*")) == ours
        assert table.upsert(numbered([1, 2, 500], str(number))).updated == 3, step
    table.delete(where="id = 3", purge=True)
    want = pa.concat_tables([numbered([0, *range(4, 100)]), numbered([1, 2, 500], "4")])
    assert_same_rows(query(path, "SELECT * FROM {t}"), want)
    query(path, "DELETE FROM {t} WHERE id = 0")
    assert spark.sql(f"DESCRIBE HISTORY delta.`{path}`").first().operation == "DELETE"
    assert (len(read_rows(path)), table.check().problems) == (99, [])


def test_a_clustered_table_with_a_widened_column_and_a_constraint(query, path):
    query(path, """CREATE TABLE {t} (id long, n short, at timestamp) USING delta CLUSTER BY (at)
                   TBLPROPERTIES (delta.enableTypeWidening = true)""")  # fmt: skip
    query(path, "INSERT INTO {t} SELECT id, id, timestamp_seconds(-id) FROM range(0, 100, 1, 1)")
    query(path, "ALTER TABLE {t} ALTER COLUMN n TYPE int")
    query(path, "ALTER TABLE {t} ADD CONSTRAINT positive CHECK (n >= 0 AND `id` IS NOT NULL)")
    table = lakedex.open(path, key="id")
    assert table.upsert(pa.table({"id": [1], "n": [10**6]}), partial=True).files_spliced == 1
    with pytest.raises(lakedex.Error, match="positive"):
        table.upsert(pa.table({"id": [1], "n": [-1]}), partial=True)
    table.cluster()
    table.archive()
    assert table.scan(["id"], limit=1).to_arrow()["id"].to_pylist() == [99]
    query(path, "OPTIMIZE {t}")
    found = query(path, "SELECT id FROM {t} WHERE n > 100000 OR at = timestamp_seconds(-99)")
    assert sorted(found["id"].to_pylist()) == [1, 99]


@pytest.mark.parametrize("mapping", ["none", "id"])
def test_spark_reads_altered_columns(query, path, mapping):
    rows = pa.table({"id": [1, 2], "old": ["a", "b"], "n": pa.array([1, 2], pa.int32()), "point": [{"x": 1}, None]})
    lakedex.write(path, rows, format="delta", key="id", options={"delta.columnMapping.mode": mapping})
    table = lakedex.open(path)
    table.alter(rename={"old": "new"}, types={"n": "bigint"}, add={"at": "timestamp_ntz"})
    table.upsert(pa.table({"id": [2], "point": [{"x": 2, "y": 3}]}), partial=True)
    assert_same_rows(query(path, "SELECT * FROM {t}"), table.scan().to_arrow())
    query(path, "ALTER TABLE {t} ADD COLUMN more string")
    assert table.schema.names == ["id", "new", "n", "point", "at", "more"]


def test_rival_merges_lose_no_update_and_double_no_key(db, spark, path):
    lakedex.write(path, pa.table({"id": [0], "n": [0]}), format="delta", key="id", table_type="mor")
    merge = """MERGE INTO {t} t USING (SELECT 0 AS id UNION ALL SELECT {key}) s ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET n = t.n + 1 WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, 1)"""
    db.sql(f"CREATE TABLE ours USING delta LOCATION '{path}'")

    def conflicts_of_spark(key):
        try:
            spark.sql(merge.format(t=f"delta.`{path}`", key=key))
        except Exception as error:
            assert "Concurrent" in str(error)
            return 1 + conflicts_of_spark(key)
        return 0

    rounds = conflicts = 0
    with ThreadPoolExecutor(1) as pool:
        while rounds < 3 or not conflicts:
            rounds += 1
            assert rounds < 20, "no commit fell inside Spark's statement"
            sparks = pool.submit(conflicts_of_spark, rounds)
            time.sleep(0.3 * rounds)
            db.sql(merge.format(t="ours", key=rounds))
            conflicts += sparks.result()
    assert read_rows(path) == [(0, 2 * rounds), *((key, 2) for key in range(1, rounds + 1))]
    assert actions(path, "commitInfo", 0)[0]["engineInfo"].startswith("lakedex")

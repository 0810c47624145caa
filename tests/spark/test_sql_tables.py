"""Tables that Spark SQL has merged into or altered."""

import itertools

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.twins import data_of

NAMES = (f"sql_{number}" for number in itertools.count())


@pytest.fixture
def sql(spark, path):
    """Runs a statement, in which {t} is the table at `path` and {path} is that."""
    name = next(NAMES)
    settings = {"hoodie.embed.timeline.server": "false", "hoodie.metadata.enable": "false"}
    settings["hoodie.datasource.write.schema.allow.auto.evolution.column.drop"] = "true"  # Or Hudi refuses a rename.
    settings["spark.sql.parquet.enableVectorizedReader"] = "false"  # Or it cannot read a field that was renamed.
    for key, value in settings.items():
        spark.conf.set(key, value)
    yield lambda text: spark.sql(f"REFRESH TABLE {name}" if not text else text.format(t=name, path=path))
    for key in [*settings, "hoodie.schema.on.read.enable"]:
        spark.conf.unset(key)


def create(sql, columns, table_type):
    sql(
        f"CREATE TABLE {{t}} (id int, ts long, {columns}) USING hudi LOCATION '{{path}}' "
        f"TBLPROPERTIES (type = '{table_type}', primaryKey = 'id', preCombineField = 'ts')"
    )


def assert_agreement(hudi, path, want):
    theirs = data_of(hudi.read(path, {"hoodie.schema.on.read.enable": "true"}))
    assert_same_rows(lakedex.open(path).scan().to_arrow(), theirs)
    assert read_rows(path) == want


def test_merge_into_logs_only_the_columns_that_it_sets(hudi, sql, path):
    create(sql, "a string, b string", "mor")
    sql("INSERT INTO {t} SELECT int(id), 5, 'a', 'b' FROM range(5)")
    merge = "MERGE INTO {{t}} t USING (SELECT * FROM VALUES {} v(id, ts, x)) s ON t.id = s.id "
    merge += "WHEN MATCHED THEN UPDATE SET ts = s.ts, {} = s.x"
    sql(merge.format("(0, 6L, 'a2'), (1, 4L, 'late'), (2, 6L, NULL), (3, 6L, 'a2')", "a"))
    assert b'"name":"b"' not in next(path.glob(".*.log.*[0-9]")).read_bytes()
    lakedex.write(path, pa.table({"id": [3, 4], "ts": [7, 7], "b": ["ours", "ours"]}), partial=True)
    assert lakedex.open(path).schema.field("id").type == pa.int32()
    sql("")
    sql(merge.format("(0, 8L, 'b2'), (4, 8L, 'b2')", "b"))
    want = [(0, 8, "a2", "b2"), (1, 5, "a", "b"), (2, 6, None, "b"), (3, 7, "a2", "ours"), (4, 8, "a", "b2")]
    assert_agreement(hudi, path, want)
    assert read_rows(path, "id", where="a = 'a2' AND b = 'b2'") == [(0,)]
    lakedex.open(path).compact()
    assert_agreement(hudi, path, want)


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_columns_that_were_renamed_dropped_and_added_again(spark, hudi, sql, path, table_type):
    spark.conf.set("hoodie.schema.on.read.enable", "true")
    create(sql, "old string, gone string, n int, place struct<x: int, y: int>", table_type)
    sql("INSERT INTO {t} SELECT int(id), 1, 'old', 'gone', 7, named_struct('x', 1, 'y', 2) FROM range(4)")
    sql("UPDATE {t} SET old = 'updated' WHERE id = 1")
    first = lakedex.open(path).history()[-1].instant
    for change in (
        "RENAME COLUMN old TO new",
        "RENAME COLUMN place.x TO z",
        "DROP COLUMN gone",
        "ADD COLUMNS (gone string)",
        "ALTER COLUMN n TYPE string",
    ):
        sql("ALTER TABLE {t} " + change)
    place = {"z": 1, "y": 2}
    want = [(key, 1, "updated" if key == 1 else "old", "7", place, None) for key in range(4)]
    assert_agreement(hudi, path, want)
    assert read_rows(path, "id", where="new = 'updated' AND gone IS NULL") == [(1,)]
    assert read_rows(path, "old", "gone", where="id = 0", as_of=first) == [("old", "gone")]

    ours = {"id": [2], "ts": [2], "new": ["ours"], "n": ["8"], "place": [place], "gone": ["back"], "extra": [0.5]}
    lakedex.write(path, pa.table(ours))
    want = [(*row, None) for row in want]
    want[2] = tuple(values[0] for values in ours.values())
    assert_agreement(hudi, path, want)
    changed = lakedex.open(path).changes(first, columns=["id", "new", "gone", "place"]).to_arrow().to_pylist()
    assert [tuple(row.values()) for row in changed] == [(2, "old", None, place), (2, "ours", "back", place)]

    sql("")
    sql("ALTER TABLE {t} RENAME COLUMN extra TO more")
    sql("UPDATE {t} SET more = 1.5 WHERE id = 3")
    want[3] = (*want[3][:-1], 1.5)
    lakedex.open(path).alter(rename={"new": "newer"})
    assert_agreement(hudi, path, want)
    assert lakedex.open(path).check().problems == []


def test_vectors_are_read_as_lists(hudi, sql, path):
    create(sql, "embedding VECTOR(2)", "cow")
    sql("INSERT INTO {t} VALUES (1, 1, array(float(0.5), float(-2))), (2, 1, NULL)")
    assert_agreement(hudi, path, [(1, 1, [0.5, -2.0]), (2, 1, None)])
    with refused(path, "embedding", "VECTOR", kind="unsupported"):
        lakedex.open(path).delete(where="id = 1")

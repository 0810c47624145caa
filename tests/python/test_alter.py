"""Changing a table's columns."""

from decimal import Decimal

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused

ROWS = pa.table({"id": [1, 2], "ts": [1, 1], "day": ["a", "b"], "status": ["new", "7"], "n": pa.array([3, 4], "int32")})


@pytest.fixture(params=["cow", "mor"])
def table(path, request):
    lakedex.write(path, ROWS, key="id", precombine="ts", partition_by="day", table_type=request.param, index="record")
    lakedex.write(path, ROWS.slice(1).set_column(1, "ts", [[2]]))
    return lakedex.open(path)


def test_columns_are_added_renamed_dropped_and_retyped(table, path):
    before = table.history()[-1].instant
    assert table.alter(add={"tip": pa.float64()}, types={"n": "bigint"}).files_written == 0
    changed = {"rename": {"status": "state"}, "drop": "tip", "types": {"n": "decimal(21,2)"}}
    table.alter(add={"tier": "string"}, fill={"tier": "std"}, **changed)
    assert table.schema.names == ["id", "ts", "day", "state", "n", "tier"]
    assert read_rows(path) == [(1, 1, "a", "new", Decimal(3), "std"), (2, 2, "b", "7", Decimal(4), "std")]
    assert read_rows(path, "status", as_of=before) == [("7",), ("new",)]
    table.alter(drop=["state"])
    table.alter(add={"state": "string"})
    assert table.upsert(pa.table({"id": [1], "n": [9]}), partial=True).updated == 1
    assert read_rows(path, "state", "n") == [(None, 4), (None, 9)]
    assert table.check().ok


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, ["name a column"]),
        ({"drop": "statsu"}, ["'statsu'", "status"]),
        ({"rename": {"id": "k"}}, ["'id'", "key"]),
        ({"types": {"ts": "string"}}, ["'ts'", "precombine"]),
        ({"rename": {"status": "N"}}, ["two columns"]),
        ({"rename": {"status": "a b"}}, ["'a b'"]),
        ({"rename": {"status": "x"}, "drop": "status"}, ["both"]),
        ({"add": {"n": "int"}}, ["two columns"]),
        ({"add": {"x": "int"}, "fill": {"x": "a"}}, ["'a'", "'x'"]),
        ({"types": {"status": "int"}}, ["'status'", "new"]),
    ],
)
def test_a_bad_change_is_refused(table, path, change, words):
    with refused(path, *words):
        table.alter(**change)


def test_an_indexed_column_stays(table, path):
    table.create_index("by_status", ["status"])
    with refused(path, "by_status"):
        table.alter(drop="status")
    table.alter(drop="n")
    assert read_rows(path, "id", where="status = 'new'") == [(1,)]


def test_in_sql_and_from_the_command(db, cli, tmp_path):
    db.sql(
        f"CREATE TABLE t (id int, Status string) USING hudi LOCATION '{tmp_path}/t' TBLPROPERTIES ('primaryKey' = 'id')"
    )
    db.sql("INSERT INTO t VALUES (1, 'new')")
    for change in [
        "ADD COLUMNS (a int DEFAULT -1, b string)",
        "RENAME COLUMN status TO state",
        "DROP COLUMN b",
        "ALTER COLUMN a TYPE decimal(12,2)",
    ]:
        db.sql(f"ALTER TABLE t {change}")
    assert db.sql("SELECT * FROM t").to_pylist() == [{"id": 1, "state": "new", "a": Decimal(-1)}]
    cli("alter", tmp_path / "t", "--add", "c=decimal(3,1)=1.5", "--type", "a=double", "--drop", "state")
    assert read_rows(tmp_path / "t") == [(1, -1.0, Decimal("1.5"))]


def test_text_becomes_a_number_only_if_it_stays_the_same(path):
    lakedex.write(path, pa.table({"id": [1], "zip": ["007"]}), key="id")
    with refused(path, "'zip'", "007"):
        lakedex.open(path).alter(types={"zip": "int"})

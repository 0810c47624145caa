"""Spark reads and writes a table that follows a change stream, and one whose columns were altered."""

from decimal import Decimal

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows, read_rows
from support.events import base64_of, decimal_field, event, feeder

META = [f"_hoodie_{name}" for name in ("commit_time", "commit_seqno", "record_key", "partition_path", "file_name")]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_spark_reads_a_mirror_as_its_columns_change(hudi, path, table_type):
    feed = feeder(path)
    when = {"type": "string", "name": "io.debezium.time.ZonedTimestamp"}
    old = {"id": "int32", "n": "int32", "d": decimal_field(6, 2), "status": "string", "at": when}
    values = {"n": 1, "d": base64_of(125), "status": "new"}
    ends = ["infinity", "-infinity", "2026-01-02T03:04:05Z"]
    feed(
        *(event("c", 1 + key, fields=old, id=key, at=at, **values) for key, at in enumerate(ends)),
        table_type=table_type,
    )
    feed(event("d", 5, fields=old, id=2), event("u", 6, fields=old | {"n": "int64"}, id=0, at=ends[0], **values))
    table = lakedex.open(path)
    assert_same_rows(hudi.read(path), table.scan().to_arrow())

    wide = old | {"n": "int64", "d": decimal_field(12, 4)}
    feed(event("c", 7, fields=wide, id=3, at=ends[2], **values))
    table.alter(rename={"status": "state"}, drop="at", add={"tier": "string"}, fill={"tier": "std"})
    assert_same_rows(hudi.read(path), table.scan().to_arrow())
    assert "status" not in hudi.read(path).column_names

    hudi.write(path, table.scan(meta=True, where="id = 3").to_arrow().drop_columns(META).set_column(1, "n", [[9]]))
    feed(event("u", 4, fields=old, id=2, at=ends[2], **values))
    assert read_rows(path, "id", "n", "d") == [
        (0, 1, Decimal("1.25")),
        (1, 1, Decimal("1.25")),
        (3, 9, Decimal("0.0125")),
    ]


def test_spark_does_not_see_remembered_deletes(hudi, path):
    rows = pa.table({"id": ["a", "b"], "ts": [5, 5]})
    hudi.write(path, rows, {"hoodie.datasource.write.recordkey.field": "id", "hoodie.table.ordering.fields": "ts"})
    table = lakedex.open(path)
    table.upsert(pa.table({"id": ["a"], "ts": [9], "_hoodie_is_deleted": [True]}))
    hudi.write(path, pa.table({"id": ["c"], "ts": [1]}))
    assert table.upsert(rows.slice(0, 1)).stale == 1
    assert_same_rows(hudi.read(path), pa.table({"id": ["b", "c"], "ts": [5, 1]}))

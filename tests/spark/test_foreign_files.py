"""Files that neither lakedex nor a Spark job with today's defaults would write."""

import json
from decimal import Decimal

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.twins import KEYS, NO_METADATA, TABLE_TYPES, data_of

VERSION_6 = {"hoodie.write.table.version": "6"}


def edit_schemas(path, edit):
    """Changes the fields in the schema of every commit of a table of version 6."""
    for file in path.glob(".hoodie/*commit"):
        commit = json.loads(file.read_text())
        schema = json.loads(commit["extraMetadata"]["schema"])
        commit["extraMetadata"]["schema"] = json.dumps(schema | {"fields": edit(schema["fields"])})
        file.write_text(json.dumps(commit))


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_milliseconds_that_were_labelled_as_microseconds(hudi, path, table_type):
    def timed(ids, unit):
        at = pa.array([1720631224939] * len(ids), pa.timestamp(unit, "UTC"))
        return pa.table({"id": ids, "ts": [1] * len(ids), "part": ["a"] * len(ids), "at": at})

    for ids in ([1, 2, 3], [3]):
        lakedex.write(path, timed(ids, "us"), options=KEYS | TABLE_TYPES[table_type] | VERSION_6)
    edit_schemas(path, lambda fields: json.loads(json.dumps(fields).replace("timestamp-micros", "timestamp-millis")))
    assert read_rows(path, "id", where="at > '2024-01-01 00:00:00'") == [(1,), (2,), (3,)]
    assert_same_rows(hudi.read(path), timed([1, 2, 3], "ms"))
    lakedex.write(path, timed([2, 4], "ms"))
    lakedex.open(path).compact()
    assert_same_rows(hudi.read(path), timed([1, 2, 3, 4], "ms"))


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_flinks_column_of_operations(hudi, path, table_type):
    """Flink is not run: its files are imitated, and Spark says what they mean."""

    def rows(ids, ts):
        return pa.table({"id": ids, "ts": [ts] * len(ids), "part": ["a"] * len(ids)})

    def flinks(ids, ts, operations):
        batch = rows(ids, ts).add_column(0, "_hoodie_operation", [operations])
        lakedex.write(path, batch, options=KEYS | TABLE_TYPES[table_type] | VERSION_6)

    flinks([1, 2, 3, 4], 1, ["I"] * 4)
    flinks([1, 2], 2, ["U", "~"])
    for log in path.glob("a/.*.log.*"):
        log.write_bytes(log.read_bytes().replace(b"\x02~", b"\x02D"))
    edit_schemas(path, lambda fields: fields[1:])
    with (path / ".hoodie/hoodie.properties").open("a") as properties:
        properties.write("hoodie.table.cdc.enabled=false\n")
    want = pa.concat_tables([rows([1] if table_type == "mor" else [1, 2], 2), rows([3, 4], 1)])
    assert_same_rows(hudi.read(path), want)
    assert_same_rows(lakedex.open(path).scan().to_arrow(), want)

    lakedex.write(path, rows([3, 5], 3))
    lakedex.open(path).compact()
    theirs = hudi.read(path)
    assert_same_rows(theirs, lakedex.open(path).scan().to_arrow())
    assert_same_rows(
        theirs.filter(pa.compute.field("ts") == 3), rows([3, 5], 3).append_column("_hoodie_operation", [["U", "I"]])
    )


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_orc_base_files_are_read(hudi, path, table_type):
    def rows(ids, ts):
        values = {"ts": ts, "part": "a", "fare": Decimal("1234567890.25"), "ratio": 0.5, "tags": ["x", "y"]}
        return pa.Table.from_pylist([{"id": key} | values for key in ids])

    job = KEYS | NO_METADATA | TABLE_TYPES[table_type] | {"hoodie.table.base.file.format": "ORC"}
    # Hudi 1.2.0 cannot read its ORC files under Spark 3.5, and with buckets it need not.
    job |= {"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "1"}
    hudi.write(path, rows([1, 2, 3], 1), job | {"hoodie.base.file.format": "ORC"})
    want = rows([1, 2, 3], 1)
    if table_type == "mor":
        hudi.write(path, rows([2], 2), job)
        want = pa.concat_tables([rows([1, 3], 1), rows([2], 2)])
    assert list(path.glob("a/*.orc"))
    assert_same_rows(data_of(lakedex.open(path).scan().to_arrow()), want)
    assert read_rows(path, "ts", where="id = 3") == [(1,)]
    with refused(path, "ORC", kind="unsupported"):
        lakedex.write(path, want)

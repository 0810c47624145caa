"""Spark, with Hudi 1.0, and lakedex take turns through one HBase table."""

from pathlib import Path

import pyarrow as pa
import pytest

from support import assert_same_rows
from support.spark import Hudi, start_spark
from support.upserts import SCHEMA, Setup, assert_holds

SPARK = {
    "hoodie.index.type": "HBASE",
    "hoodie.hbase.index.update.partition.path": "true",
    "hoodie.metadata.enable": "false",
}


@pytest.fixture(scope="module")
def hudi(tmp_path_factory):
    spark = start_spark("1.0.2", tmp_path_factory.mktemp("spark"), [Path(__file__).with_name("hudi-conf")])
    yield Hudi(spark, tmp_path_factory.mktemp("exchange"))
    spark.stop()


def to_table(rows):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_turns(hbase, hudi, path, options, table_type):
    ours = Setup("hbase", table_type, options | {"hoodie.write.table.version": 8})
    ours.write(path, "upsert", [(key, "x", 1, "ours") for key in ("a", "b", "c", "d", "k9")])
    ours.write(path, "upsert", [("c", "y", 2, "we moved"), ("d", "x", 2, "DEL")])
    changes = [("a", "x", 3, "theirs"), ("b", "y", 3, "they moved"), ("c", "y", 3, "theirs"), ("d", "z", 3, "back")]
    hudi.write(path, to_table([*changes, ("e", "z", 3, "new")]), options | SPARK)
    assert_holds(path, [*changes, ("e", "z", 3, "new"), ("k9", "x", 1, "ours")])

    last = [("b", "y", 4, "ours"), ("e", "x", 4, "we moved"), ("d", "z", 4, "ours")]
    commit = ours.write(path, "upsert", last)
    assert (commit.updated, commit.inserted, commit.lookup.files_read) == (3, 0, 0)
    want = [changes[0], changes[2], *last, ("k9", "x", 1, "ours")]
    assert_holds(path, want)
    assert_same_rows(hudi.read(path), to_table(want))
    assert {key: row["partition_path"] for key, row in hbase.rows("keys").items()} == {row[0]: row[1] for row in want}


def test_entries_that_outlive_sparks_overwrite(hbase, hudi, path, options):
    ours = Setup("hbase", "cow", options | {"hoodie.write.table.version": 8})
    ours.write(path, "upsert", [("a", "x", 9, "v"), ("b", "x", 9, "v")])
    hudi.write(path, to_table([("a", "x", 1, "theirs")]), options | SPARK, operation="insert_overwrite")
    assert "b" in hbase.rows("keys")

    last = [("a", "x", 2, "ours"), ("b", "y", 2, "new")]
    commit = ours.write(path, "upsert", last)
    assert (commit.updated, commit.inserted) == (1, 1)
    assert_holds(path, last)

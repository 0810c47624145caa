"""Tables whose keys and partitions Spark places in ways that it does not all record."""

from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.twins import KEYS, NO_METADATA, TABLE_TYPES, WRITE, Twins

JOB = KEYS | NO_METADATA
DROPPED = {WRITE + "drop.partition.columns": "true", WRITE + "hive_style_partitioning": "true"}
BUCKETS = {"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "3"}


def rows(ids, ts, parts=("2026-01-02", "2026-01-03")):
    return pa.table(
        {"id": [f"k{i}" for i in ids], "ts": [ts] * len(ids), "part": [parts[i % len(parts)] for i in ids], "n": ids}
    )


def take_turns(twins, parts, but=(), **arguments):
    commit = twins.ours(rows(range(40, 80), 2, parts), **arguments)
    assert commit.inserted + commit.updated == 40
    twins.sparks(rows(range(70, 90), 3, parts))
    twins.ours(rows([1, 2, 41, 85], 4, parts), operation="delete")
    assert twins.assert_agreement(but).num_rows == 86
    place = ["id", "_hoodie_partition_path"]
    assert read_rows(twins.path, *place) == read_rows(twins.twin, *place)


def test_partition_values_that_are_in_folders_alone(hudi, path):
    days = [date(2026, 1, 2), date(2026, 1, 3)]
    take_turns(Twins(hudi, path, JOB | DROPPED, rows(range(60), 1, days)), days)
    lakedex.open(path).cluster(sort_by="n")
    assert {"part" in pq.read_schema(file).names for file in path.glob("*/*.parquet")} == {False}
    assert sorted(map(str, hudi.read(path)["part"].to_pylist())) == ["2026-01-02"] * 44 + ["2026-01-03"] * 42


def test_the_same_on_merge_on_read_where_spark_can_only_insert(hudi, path):
    job = JOB | DROPPED | TABLE_TYPES["mor"]
    hudi.write(path, rows([0, 1, 2], 1), job, "insert")
    lakedex.write(path, rows([1, 2, 3], 2))
    hudi.write(path, rows([4], 3), job, "insert")
    want = pa.concat_tables([rows([0], 1), rows([1, 2, 3], 2), rows([4], 3)])
    assert_same_rows(hudi.read(path), want)
    lakedex.open(path).compact()
    assert_same_rows(lakedex.open(path).scan().to_arrow(), want)
    assert {"part" in pq.read_schema(file).names for file in path.glob("*/*.parquet")} == {False}


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_dates_as_three_folders(hudi, path, table_type):
    options = TABLE_TYPES[table_type] | {WRITE + "slash.separated.date.partitioning": "true"}
    parts = ["2026-01-02", "2026-01-03"]
    take_turns(Twins(hudi, path, JOB | options, rows(range(60), 1)), parts, but=["part"])
    assert [folder.name for folder in path.glob("2026*")] == ["2026"]


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_the_files_show_a_bucket_index(hudi, path, table_type):
    twins = Twins(hudi, path, JOB | TABLE_TYPES[table_type] | BUCKETS, rows(range(60), 1), rows([0], 1)[:0])
    take_turns(twins, ["2026-01-02", "2026-01-03"])
    assert len(lakedex.open(path).files()) >= 6


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_bucket_counts_by_partition(hudi, path, table_type):
    rules = BUCKETS | {"hoodie.bucket.index.partition.expressions": r"\d{4}-01-02,5"}
    # Hudi caches these rules in a map that two of its tasks cannot fill at once.
    one_task = {"hoodie.upsert.shuffle.parallelism": "1"}
    twins = Twins(hudi, path, JOB | TABLE_TYPES[table_type] | rules | one_task, rows(range(60), 1))
    with refused(path, "hoodie.bucket.index.partition.expressions"):
        lakedex.write(path, rows(range(60), 2), options=BUCKETS)
    take_turns(twins, ["2026-01-02", "2026-01-03"], options=rules)


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_a_row_that_has_moved_shows_a_global_index(hudi, path, table_type):
    options = TABLE_TYPES[table_type] | {"hoodie.index.type": "GLOBAL_SIMPLE"}
    twins = Twins(hudi, path, JOB | options, rows(range(6), 1, "ab"), rows([0], 2, "b"))
    twins.ours(rows([1, 2, 7], 3, "c"))
    assert twins.assert_agreement().num_rows == 7


@pytest.mark.parametrize(("index", "scope", "count"), [("GLOBAL_BLOOM", "table", 6), ("SIMPLE", "partition", 8)])
def test_a_table_that_shows_no_scope_asks_once_when_it_matters(hudi, path, index, scope, count):
    twins = Twins(hudi, path, JOB | {"hoodie.index.type": index}, rows(range(5), 1, "ab"))
    twins.ours(rows([1, 5], 2, "ab"))
    with refused(path, "k2", "lakedex.key.scope"):
        lakedex.write(path, rows([2], 3, "c"))
    twins.ours(rows([2], 3, "c"), options={"lakedex.key.scope": scope})
    twins.ours(rows([3], 3, "c"))
    assert twins.assert_agreement().num_rows == count

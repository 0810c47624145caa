"""What a write does to files, beyond the rows that it leaves."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows

BOTH_TYPES = pytest.mark.parametrize("table_type", ["cow", "mor"])


def rows(ids, ts=1, value="x"):
    ids = list(ids)
    return pa.table({"id": ids, "ts": [ts] * len(ids), "value": [value] * len(ids)})


def create(path, batch, **arguments):
    lakedex.write(path, batch, key="id", precombine="ts", **arguments)
    return lakedex.open(path)


def test_spark_options_alone_make_a_table(path):
    options = {
        "hoodie.table.name": "trips",
        "hoodie.datasource.write.recordkey.field": "id,value",
        "hoodie.datasource.write.partitionpath.field": "ts,value",
        "hoodie.datasource.write.hive_style_partitioning": "true",
        "hoodie.datasource.write.operation": "insert",
    }
    lakedex.write(path, rows([7]), options=options)
    assert read_rows(path, "_hoodie_record_key", "_hoodie_partition_path", meta=True) == [
        ("id:7,value:x", "ts=1/value=x")
    ]


def test_several_precombine_columns_compare_left_to_right(path):
    lakedex.write(path, rows([1, 2, 3], ts=5, value="m"), key="id", precombine=["ts", "value"])
    lakedex.write(path, pa.table({"id": [1, 2, 3], "ts": [5, 5, 6], "value": ["a", "z", "a"]}))
    assert read_rows(path) == [(1, 5, "m"), (2, 5, "z"), (3, 6, "a")]


@BOTH_TYPES
def test_under_commit_time_ordering_the_last_row_wins(path, table_type):
    table = create(
        path, rows([1], ts=9), table_type=table_type, options={"hoodie.write.record.merge.mode": "COMMIT_TIME_ORDERING"}
    )
    table.upsert(pa.concat_tables([rows([1], ts=5, value="first"), rows([1], ts=1, value="last")]))
    assert read_rows(path) == [(1, 1, "last")]


def test_an_unchanged_row_keeps_its_commit_time_and_takes_the_new_file_name(path):
    table = create(path, rows([1, 2]))
    second = table.upsert(rows([2], ts=2)).instant
    name = table.files()[0].slices[-1].base.path
    stored = read_rows(path, "id", "_hoodie_commit_time", "_hoodie_file_name", meta=True)
    assert stored == [(1, table.history()[0].instant, name), (2, second, name)]


def test_a_write_that_changes_nothing_commits_nothing(path):
    table = create(path, rows([1], ts=5))
    commits = [table.upsert(rows([1], ts=4)), table.delete(rows([2])), table.upsert(rows([1])[:0])]
    assert [commit.instant for commit in commits] == [None] * 3
    assert len(table.history()) == 1


@BOTH_TYPES
def test_insert_keeps_duplicates_and_a_later_write_reaches_every_copy(path, table_type):
    table = create(path, rows([1, 1, 2, 2, 3]), operation="insert", table_type=table_type)
    table.upsert(rows([3], ts=2))
    assert table.upsert(rows([1], ts=2, value="y")).updated == 2
    assert table.delete(rows([2])).deleted == 2
    assert read_rows(path) == [(1, 2, "y"), (1, 2, "y"), (3, 2, "x")]


def test_insert_can_drop_duplicates(path):
    create(path, rows([1, 1]), operation="insert", options={"hoodie.combine.before.insert": True})
    options = {"hoodie.datasource.write.insert.drop.duplicates": True}
    lakedex.write(path, rows([1, 2, 2], ts=9), operation="insert", options=options)
    assert read_rows(path) == [(1, 1, "x"), (2, 9, "x")]


@BOTH_TYPES
def test_new_rows_fill_small_files_except_in_a_bulk_insert(path, table_type):
    table = create(path, rows([0]), table_type=table_type)
    for key in range(1, 4):
        table.upsert(rows([key]))
    assert len(table.files()) == 1
    assert pq.read_metadata(path / table.files()[0].slices[-1].base.path).num_row_groups == 1
    lakedex.write(path, rows([9]), operation="bulk_insert")
    assert len(table.files()) == 2


def test_files_come_near_the_target_size(path):
    limit = 1 << 20
    options = {"hoodie.parquet.max.file.size": limit, "hoodie.parquet.small.file.limit": limit}
    for start in (0, 100_000):
        noise = np.random.default_rng(start).random(100_000)
        lakedex.write(
            path, pa.table({"id": np.arange(start, start + 100_000), "noise": noise}), key="id", options=options
        )
    sizes = sorted(group.slices[-1].base.size_bytes for group in lakedex.open(path).files())
    assert limit * 0.6 < sizes[0] <= sizes[-1] < limit * 1.15


def test_updates_and_inserts_on_merge_on_read_do_not_breed_file_groups(path):
    table = create(path, rows([0]), table_type="mor")
    for key in range(1, 25):
        table.upsert(rows(range(key + 1), ts=key))
    assert len(table.files()) <= 5


def test_writers_in_threads_take_turns(path):
    def write(number):
        lakedex.write(path, rows([0, number], ts=number), key="id", precombine="ts")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(1, 9)))
    assert read_rows(path, "id", "ts") == [(0, 8)] + [(number, number) for number in range(1, 9)]

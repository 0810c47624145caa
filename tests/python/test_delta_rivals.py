"""Another engine commits to a Delta table between lakedex's plan and its commit."""

import os
import shutil
import threading
import time

import deltalake
import pyarrow as pa
import pytest

import lakedex
from support import read_rows
from support.delta import actions
from support.workers import run_twice, workers

TYPES = ["cow", "mor"]


def rows_of(**ts_by_id):
    return pa.table({"id": list(ts_by_id), "ts": list(ts_by_id.values())})


def create(path, table_type="cow"):
    lakedex.write(path, rows_of(a=1, b=1), format="delta", key="id", precombine="ts", table_type=table_type)


def append(path, rows):
    deltalake.write_deltalake(path, rows, mode="append")


def overtaken(path, rival, change):
    """Runs `rival` once, when the change has opened the table and reads its rows."""
    feed = path.with_name("feed.csv")
    os.mkfifo(feed)

    def produce():
        with feed.open("w") as out:
            rival()
            out.write(change)

    producer = threading.Thread(target=produce)
    producer.start()
    commit = lakedex.write(path, feed)
    producer.join()
    return commit


@pytest.mark.parametrize("table_type", TYPES)
def test_a_rival_that_adds_one_of_our_keys_makes_us_plan_again(path, table_type):
    create(path, table_type)
    commit = overtaken(path, lambda: append(path, rows_of(c=1, d=9)), "id,ts\nc,5\nd,5\n")
    assert (commit.updated, commit.stale, actions(path, "commitInfo")[0]["readVersion"]) == (1, 1, 1)
    assert read_rows(path) == [("a", 1), ("b", 1), ("c", 5), ("d", 9)]


@pytest.mark.parametrize("table_type", TYPES)
def test_a_rival_that_adds_other_keys_is_not_in_the_way(path, table_type):
    create(path, table_type)
    commit = overtaken(path, lambda: append(path, rows_of(z=1)), "id,ts\na,5\nc,5\n")
    assert (commit.instant, actions(path, "commitInfo")[0]["readVersion"]) == ("2", 0)
    assert read_rows(path) == [("a", 5), ("b", 1), ("c", 5), ("z", 1)]


@pytest.mark.parametrize("table_type", TYPES)
def test_a_rival_that_changes_our_file_keeps_its_change(path, table_type):
    create(path, table_type)
    overtaken(path, lambda: deltalake.DeltaTable(path).update({"ts": "7"}, predicate="id = 'b'"), "id,ts\na,5\n")
    assert read_rows(path) == [("a", 5), ("b", 7)]
    assert len(list(path.glob("*.parquet"))) == 3, "the files of the lost attempt are gone"


def test_a_compaction_follows_an_append_and_an_overwrite_does_not(path):
    create(path)
    table = lakedex.open(path)
    for key, change in [("x", table.compact), ("y", lambda: table.overwrite(rows_of(c=1), whole_table=True))]:
        append(path, rows_of(**{key * 2: 1}))
        rivals = [lambda key=key: append(path, rows_of(**{key: 1}))]
        with workers(run=lambda task, rivals=rivals: (rivals and rivals.pop()(), run_twice(task))[1]):
            change()
        assert key == "y" or read_rows(path, "id") == [("a",), ("b",), ("x",), ("xx",)]
    assert read_rows(path) == [("c", 1)]


def test_a_commit_that_spark_renames_its_own_over_is_made_again(path, tmp_path):
    create(path)
    shutil.copytree(path, tmp_path / "copy")
    append(tmp_path / "copy", rows_of(z=1))
    shutil.copy(tmp_path / "copy" / actions(tmp_path / "copy", "add")[0]["path"], path)
    commit, draft = path / f"_delta_log/{1:020}.json", path / f"_delta_log/.{1:020}.json.1234.tmp"
    shutil.copy(tmp_path / "copy" / commit.relative_to(path), draft)

    def rename_late():
        while not commit.exists():
            time.sleep(0.001)
        draft.rename(commit)

    threading.Thread(target=rename_late).start()
    assert lakedex.open(path).upsert(rows_of(a=5)).instant == "2"
    assert read_rows(path) == [("a", 5), ("b", 1), ("z", 1)]

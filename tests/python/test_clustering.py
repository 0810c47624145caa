"""Joining small files, and sorting rows."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import folder_state, read_rows, refused

STRATEGY = "hoodie.clustering.plan.strategy."


def create(path, files=4, rows=100, **arguments):
    rng = np.random.default_rng(1)
    for file in range(files):
        ids = np.arange(file * rows, (file + 1) * rows)
        batch = pa.table({"id": ids, "x": rng.integers(0, 1000, rows), "y": rng.random(rows), "part": ids % 2})
        lakedex.write(path, batch, key="id", partition_by="part", operation="bulk_insert", **arguments)
    return lakedex.open(path)


def stored(path):
    return [pq.read_table(path / group.slices[-1].base.path) for group in lakedex.open(path).files()]


def rows_and_times(path):
    return read_rows(path, "id", "x", "y", "_hoodie_commit_time", "_hoodie_commit_seqno", meta=True)


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_small_files_are_joined_and_rows_keep_their_times(path, table_type):
    table = create(path, table_type=table_type, options={"hoodie.compact.inline": False})
    quiet = lakedex.open(path, options={"hoodie.compact.inline": False})
    quiet.upsert(pa.table({"id": [1], "x": [-1], "y": [0.0], "part": [1]}))
    quiet.delete(where="id = 2")
    rows, before = rows_and_times(path), folder_state(path)
    planned = table.cluster(dry_run=True)
    assert (planned.instant, planned.files_written, folder_state(path)) == (None, 2, before)
    done = table.cluster()
    assert (done.files, done.files_written) == (planned.files, 2)
    assert [len(file) for file in stored(path)] == [199, 200]
    assert rows_and_times(path) == rows
    assert table.history()[-1].operation == "cluster"
    assert table.cluster().instant is None


def test_sorted_files_do_not_overlap(path):
    create(path, rows=2000)
    rows = rows_and_times(path)
    table = lakedex.open(
        path, options={STRATEGY + "target.file.max.bytes": 50_000, STRATEGY + "partition.selected": "0"}
    )
    table.cluster(["x", "y"])
    files = [file for file in stored(path) if file["part"][0].as_py() == 0]
    pairs = sorted(list(zip(file["x"].to_pylist(), file["y"].to_pylist(), strict=True)) for file in files)
    joined = [pair for file in pairs for pair in file]
    assert len(files) > 2
    assert joined == sorted(joined)
    assert rows_and_times(path) == rows
    assert table.check().problems == []


def test_zorder_lets_either_column_skip(path):
    create(path, rows=8000)
    table = lakedex.open(path, options={"lakedex.parquet.row.group.rows": 250})

    def groups_read():
        return [table.scan(where=where).explain().row_groups_read for where in ("x < 50", "y < 0.05")]

    table.cluster(["x", "y"])
    assert table.cluster(["x", "y"]).instant is None
    assert groups_read()[1] == 128
    table.cluster(["x", "y"], zorder=True)
    assert max(groups_read()) < 40


@pytest.mark.parametrize("index", ["bucket", "consistent_bucket"])
def test_buckets_are_sorted_one_by_one(path, index):
    table = create(path, files=2, table_type="mor", index=index, options={"hoodie.bucket.index.num.buckets": 3})
    rows = rows_and_times(path)
    assert table.cluster().instant is None
    assert table.cluster("x").files_written == 6
    assert all(file["x"].to_pylist() == sorted(file["x"].to_pylist()) for file in stored(path))
    assert rows_and_times(path) == rows
    assert table.check().problems == []


def test_the_buckets_of_sparks_table_are_not_joined_for_want_of_options(golden):
    path = golden("v9_mor_bucket") / "table"
    with refused(path, "buckets"):
        lakedex.open(path).cluster()


def test_inline_clustering_runs_every_fourth_write(path):
    table = create(path, files=5, options={"hoodie.clustering.inline": True, STRATEGY + "sort.columns": "x"})
    assert [entry.operation for entry in table.history()] == [*["bulk_insert"] * 4, "cluster", "bulk_insert"]


def test_inline_clustering_sorts_by_the_columns_that_an_earlier_write_gave(path):
    options = {"hoodie.clustering.inline": True, STRATEGY + "sort.columns": "x"}
    lakedex.write(path, pa.table({"id": [0], "x": [9]}), key="id", options=options)
    for key in (1, 2, 3):
        lakedex.write(path, pa.table({"id": [key], "x": [9 - key]}), operation="bulk_insert")
    assert lakedex.open(path).scan(["x"]).to_arrow()["x"].to_pylist() == [6, 7, 8, 9]


def test_bad_columns(path):
    lakedex.write(path, pa.table({"id": [1], "tags": [[1]]}), key="id")
    table = lakedex.open(path)
    for arguments, word in [({"sort_by": "ib"}, "'id'"), ({"sort_by": "tags"}, "list"), ({"zorder": True}, "columns")]:
        with refused(path, word):
            table.cluster(**arguments)
    with refused(path, "HILBERT", kind="unsupported"):
        lakedex.open(path, options={"hoodie.layout.optimize.strategy": "HILBERT"}).cluster("id")


def test_the_command(cli, path):
    create(path)
    planned = cli("cluster", path, "--sort-by", "x,y", "--zorder", "--dry-run")
    assert (len(planned.stdout.split()), planned.stderr) == (8, "Would cluster 8 files into 2\n")
    assert json.loads(cli("cluster", path, "--sort-by", "x,y", "--zorder", "--json").stdout)["files_written"] == 2

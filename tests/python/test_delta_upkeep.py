"""Checkpoints, compaction, vacuum, restore, check and purge on Delta tables."""

import json
import os
import time

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows, refused
from support.delta import NO_RETENTION, actions, assert_all_read, read_by_delta_rs


def numbered(ids, value="a"):
    return pa.table({"id": list(ids), "part": [i % 2 for i in ids], "value": [f"{value}-{i}" for i in ids]})


def create(path, count=10, table_type="mor", **properties):
    lakedex.write(path, numbered(range(count)), format="delta", key="id", partition_by="part", table_type=table_type,
                  options=properties)  # fmt: skip
    return lakedex.open(path)


def age(files, days):
    for file in files:
        os.utime(file, (0, time.time() - days * 86400))


def test_small_commits_leave_few_files_and_a_short_log(path):
    table = create(path, 2000)
    for step in range(60):
        table.upsert(numbered([step, step + 1001], "b"))
    assert len(table.files()) < 25
    assert len(list(path.glob("_lakedex/keys/*"))) < 8
    assert "optimize" in {entry.operation for entry in table.history()}
    newest = json.loads((path / "_delta_log/_last_checkpoint").read_text())["version"]
    assert int(table.history()[-1].instant) - newest < 10
    for commit in path.glob("_delta_log/*.json"):
        if int(commit.stem) < newest:
            commit.unlink()
    changed = [*range(60), *range(1001, 1061)]
    assert_all_read(path, pa.concat_tables([numbered(changed, "b"), numbered(set(range(2000)) - set(changed))]))


def test_a_vector_that_hides_much_of_its_file_is_folded_by_itself(path):
    table = create(path, 60_000)
    table.delete(where="id < 10000")
    assert all(add["deletionVector"] for add in actions(path, "add"))
    table.delete(where="id < 30000")
    assert [(add["dataChange"], "deletionVector" in add) for add in actions(path, "add")] == [(False, False)] * 2
    assert len(read_by_delta_rs(path)) == 30_000


def test_compact_and_cluster_keep_the_rows(path):
    table = create(path)
    table.upsert(numbered([0, 1, 20], "b"))
    before = table.scan().to_arrow()
    assert (len(table.compact(dry_run=True).files), len(table.files())) == (4, 4)
    assert (table.compact().files_written, table.compact().instant) == (2, None)
    assert table.cluster("value").files_written == 2
    for group in table.files():
        values = pq.read_table(path / group.slices[0].base.path, columns=["value"])["value"].to_pylist()
        assert values == sorted(values)
    assert_all_read(path, before)
    assert table.changes(1).to_arrow().num_rows == 0


def test_statistics_that_only_a_checkpoint_struct_has_still_prune(path):
    stats = {"delta.checkpoint.writeStatsAsJson": "false", "delta.checkpoint.writeStatsAsStruct": "true"}
    table = create(path, table_type="cow", **stats)
    table.insert(numbered(range(100, 110)))
    table.archive()
    stored = pq.read_schema(path / f"_delta_log/{1:020}.checkpoint.parquet").field("add").type
    assert [name in stored.names for name in ("stats", "stats_parsed", "partitionValues_parsed")] == [False, True, True]
    assert table.scan(where="value > 'a-5'").explain().files_read == 2
    assert len(read_by_delta_rs(path, "id > 99 AND part = 1")) == 5


def test_clean_keeps_what_the_retention_covers_and_what_is_not_the_tables(path):
    table = create(path)
    table.upsert(numbered([0], "b"))
    table.compact()
    table.archive()
    others = [path / "notes.txt", path / "_other/a.parquet", path / "inner/a.parquet", path / "inner/_delta_log/x"]
    for file in [*others, path / "part=0/orphan.parquet"]:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    assert table.clean().files == []
    age(path.rglob("*"), 8)
    assert table.clean().files == ["part=0/orphan.parquet"]
    assert len(read_rows(path, as_of=0)) == 10
    hasty = lakedex.open(path, options=NO_RETENTION)
    assert len(hasty.clean(dry_run=True).files) == hasty.clean().files_deleted == 3
    assert all(file.exists() for file in others)
    assert table.check().ok
    with refused(path, "cannot restore version 0", "cleaned", kind="not_found"):
        table.restore(0)


def test_the_log_is_cut_back_to_its_retention(path):
    table = create(path, **{"delta.checkpointInterval": "2"})
    for step in range(5):
        table.insert(numbered([100 + step]))
    age(sorted(path.glob("_delta_log/0*"))[:5], 31)
    table.insert(numbered([200]))
    assert [entry.instant for entry in table.history()] == list("23456")
    assert deltalake.DeltaTable(path, version=2).version() == 2


def test_restore_brings_back_rows_columns_and_remembered_deletes(path):
    rows = pa.table({"id": [1, 2], "ts": [5, 5]})
    lakedex.write(path, rows, format="delta", key="id", precombine="ts", table_type="mor")
    table = lakedex.open(path)
    table.upsert(pa.table({"id": [2, 3], "ts": [9, 9], "_hoodie_is_deleted": [True, True]}))
    table.alter(add={"note": "string"})
    assert table.restore(0).instants == ["2", "1"]
    assert_all_read(path, rows)
    assert table.upsert(pa.table({"id": [3], "ts": [1]})).inserted == 1
    table.restore(1)
    assert table.upsert(pa.table({"id": [2], "ts": [6]})).stale == 1
    table.rollback(table.upsert(pa.table({"id": [7], "ts": [6]})).instant)
    assert read_rows(path) == [(1, 5)]


def test_check_finds_lost_files_and_mends_doubled_keys(path):
    lakedex.write(
        path, pa.table({"id": [1, 2], "ts": [5, 5]}), format="delta", key="id", precombine="ts", table_type="mor"
    )
    deltalake.write_deltalake(path, pa.table({"id": [1, 2, 2], "ts": [4, 6, 7]}), mode="append")
    table = lakedex.open(path)
    assert [(problem.kind, problem.count) for problem in table.check().problems] == [("doubled_key", 3)]
    assert table.check(repair=True).ok
    assert (read_rows(path), table.check().problems) == ([(1, 5), (2, 7)], [])
    first, second = (path / group.slices[0].base.path for group in table.files())
    first.unlink()
    second.write_bytes(second.read_bytes()[:-1])
    assert sorted(problem.kind for problem in table.check(repair=True).problems) == ["damaged_file", "missing_file"]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_a_purge_leaves_no_trace_and_no_name_for_a_stale_writer(path, table_type):
    properties = {"delta.enableChangeDataFeed": "true", "delta.parquet.compression.codec": "uncompressed"}
    table = create(path, table_type=table_type, **properties)
    table.upsert(pa.table({"id": [3, 50], "part": [1, 77], "value": ["secret", "secret"]}))
    table.create_index("by_value", "value")
    table.archive()
    stale = deltalake.DeltaTable(path, version=0)
    assert table.delete(where="value = 'secret'", purge=True, dry_run=True).deleted == 2
    erasure = table.delete(where="value = 'secret'", purge=True).erasure
    files = [file for file in path.rglob("*") if file.is_file()]
    assert [file for file in files if b"secret" in file.read_bytes() or b"part=77" in file.read_bytes()] == []
    assert (erasure.indexes, list(path.rglob("part=77"))) == (["by_value"], [])
    with pytest.raises(lakedex.Error, match=f"oldest readable version is {erasure.oldest_readable}"):
        table.scan(as_of=1)
    with pytest.raises(deltalake.exceptions.DeltaError):
        deltalake.write_deltalake(stale, numbered([60]), mode="append")
    table.upsert(numbered([3]))
    assert_all_read(path, numbered(range(10)))


def test_the_report_says_what_is_due(cli, path, tmp_path):
    create(path).delete(where="id = 1")
    cli("report", path, "--output", tmp_path / "report.html")
    assert "Files to fold with their changes: 1" in (tmp_path / "report.html").read_text()

"""Rollback on request, savepoints and restore."""

import json

import pyarrow as pa
import pytest

import lakedex
from support import folder_state, read_rows, refused
from support.upkeep import VERSION, kill

EVERY_KIND = pytest.mark.parametrize(
    ("table_type", "version"), [(table_type, version) for table_type in ("cow", "mor") for version in (6, 8, 9)]
)


def put(path, key, value, **arguments):
    return lakedex.write(path, pa.table({"id": [key], "value": [value]}), key="id", **arguments).instant


def data_files(path):
    return {file.name for file in path.iterdir() if file.is_file()}


@EVERY_KIND
def test_commits_are_rolled_back_from_the_newest_on(path, table_type, version):
    instants = [
        put(path, 1, value, table_type=table_type, index="record", options={VERSION: version}) for value in "abc"
    ]
    table = lakedex.open(path)
    with refused(path, instants[2], "newest first"):
        table.rollback(instants[1])
    before = folder_state(path)
    planned = table.rollback(instants[2], dry_run=True)
    assert (planned.instants, planned.files_deleted, folder_state(path)) == ([instants[2]], 1, before)
    for instant, rows in zip(instants[::-1], ([(1, "b")], [(1, "a")], []), strict=True):
        assert table.rollback(instant).instant == table.history()[-1].instant
        assert read_rows(path) == rows
    assert data_files(path) == {".hoodie_partition_metadata"}
    put(path, 1, "d")
    assert read_rows(path) == [(1, "d")]
    assert table.check().problems == []


@pytest.mark.parametrize("version", [6, 9])
def test_a_compaction_is_rolled_back_with_its_plan(path, version):
    instants = [put(path, 1, value, table_type="mor", options={VERSION: version}) for value in "ab"]
    table = lakedex.open(path)
    table.rollback(table.compact().instant)
    assert (read_rows(path), read_rows(path, read_optimized=True)) == ([(1, "b")], [(1, "a")])
    table.rollback(instants[1])
    assert table.compact().instant is None
    assert read_rows(path) == [(1, "a")]


def test_without_an_instant_only_dead_writes_are_rolled_back(path):
    put(path, 1, "a")
    table = lakedex.open(path)
    assert table.rollback().instant is None
    kill(path, dead := put(path, 1, "b"))
    assert table.rollback(dry_run=True).instants == table.rollback().instants == [dead]
    assert [entry.action for entry in table.history()] == ["commit", "rollback"]


def test_a_rollback_needs_the_version_before(path):
    instants = [put(path, 1, value, options={"hoodie.clean.fileversions.retained": 1}) for value in "ab"]
    table = lakedex.open(path)
    with refused(path, f"oldest readable commit is {instants[1]}", kind="not_found"):
        table.rollback(instants[1])
    with refused(path, "no commit '123'", kind="not_found"):
        table.rollback("123")
    with refused(path, f"oldest readable commit is {instants[1]}", kind="not_found"):
        table.savepoint(instants[0])


@pytest.mark.parametrize(
    ("name", "can_cancel"), [("v9_mor_pending_compaction", True), ("v6_mor_pending_compaction", False)]
)
def test_a_plan_is_cancelled_unless_logs_are_named_after_it(golden, name, can_cancel):
    path = golden(name) / "table"
    plan = max(file for file in path.glob(".hoodie/**/*.compaction.requested") if "metadata" not in file.parts)
    before = read_rows(path)
    if can_cancel:
        lakedex.open(path).rollback(plan.name[:17])
    else:
        with refused(path, "lakedex compact", kind="unsupported"):
            lakedex.open(path).rollback(plan.name[:17])
    assert (plan.exists(), read_rows(path)) == (not can_cancel, before)


@EVERY_KIND
def test_a_savepoint_outlives_cleaning_and_is_restored(path, table_type, version):
    options = {VERSION: version, "hoodie.clean.commits.retained": 1}
    saved = [put(path, 1, value, table_type=table_type, index="record", options=options) for value in "ab"][-1]
    table = lakedex.open(path)
    files = table.savepoint(comment="before the backfill").files
    later = [put(path, step % 3, str(step), options=options) for step in range(12)]
    table.savepoint()
    assert table.savepoints()[0] == lakedex.Savepoint(saved, "before the backfill", len(files))
    assert read_rows(path, as_of=saved) == [(1, "b")]

    before = folder_state(path)
    planned = table.restore(saved, dry_run=True)
    assert set(later) <= set(planned.instants)
    assert folder_state(path) == before
    assert table.restore(saved).files == planned.files
    assert read_rows(path) == [(1, "b")]
    assert data_files(path) == {".hoodie_partition_metadata", *files}
    assert [savepoint.instant for savepoint in table.savepoints()] == [saved]
    assert table.restore(saved).instant is None
    assert lakedex.write(path, pa.table({"id": [1, 2], "value": ["c", "c"]})).inserted == 1
    assert table.check().problems == []


@pytest.mark.parametrize("name", ["v9_cow_replace", "v9_mor_simple", "v6_mor_simple", "v6_mor_record_index"])
def test_sparks_commits_are_undone(golden, name):
    root = golden(name)
    path, saved = root / "table", json.loads((root / "case.json").read_text())["steps"][1]["instant"]
    rows, table = read_rows(path, as_of=saved), lakedex.open(path)
    table.savepoint(saved)
    table.restore(saved)
    assert read_rows(path) == rows
    assert table.check().problems == []


def test_a_rebuilt_record_index_takes_the_doubled_keys_that_the_old_one_did(path):
    put(path, 1, "a", index="record")
    put(path, 1, "b", operation="bulk_insert")
    lakedex.open(path).rollback(put(path, 2, "c"))
    put(path, 3, "d")
    assert read_rows(path, "value", where="id = 1") == [("a",), ("b",)]


def test_savepoints_that_are_not_there_or_are(path):
    instant = put(path, 1, "a")
    table = lakedex.open(path)
    with refused(path, "none at all", kind="not_found"):
        table.restore(instant)
    table.savepoint()
    with refused(path, "already"):
        table.savepoint()
    with refused(path, "has a savepoint"):
        table.rollback(instant)
    with refused(path, instant, kind="not_found"):
        table.delete_savepoint("1")


def test_the_commands(cli, path):
    first = put(path, 1, "a")
    cli("savepoint", "create", path, "--comment", "safe")
    cli("rollback", path, put(path, 1, "b"))
    later = put(path, 1, "c")
    assert json.loads(cli("savepoint", "list", path, "--json").stdout) == [
        {"instant": first, "comment": "safe", "files": 1}
    ]
    assert cli("restore", path, first, "--dry-run").stdout.split()[0] == later
    assert read_rows(path) == [(1, "c")]
    cli("restore", path, first)
    cli("savepoint", "delete", path, first)
    assert (read_rows(path), lakedex.open(path).savepoints()) == ([(1, "a")], [])


@EVERY_KIND
def test_a_savepoint_of_the_only_active_commit_hides_no_archived_one(path, table_type, version):
    for key in (1, 2):
        put(path, key, "a", table_type=table_type, options={VERSION: version})
    table = lakedex.open(path)
    table.delete(where="id = 2", purge=True)
    table.savepoint()
    assert read_rows(path, "id") == [(1,)]

"""Cleaning, compaction and rollback."""

import os
import shutil
import time

import pyarrow as pa
import pytest

import lakedex
from support import folder_state, read_rows, refused


def put(path, value, key=1, **options):
    return lakedex.write(path, pa.table({"id": [key], "value": [value]}), key="id", **options).instant


def versions(path):
    return [[piece.instant for piece in group.slices] for group in lakedex.open(path).files()]


def operations(path):
    return [entry.operation for entry in lakedex.open(path).history()]


def test_by_default_ten_commits_stay_readable(path):
    instants = [put(path, number) for number in range(14)]
    assert versions(path) == [instants[3:]]
    assert read_rows(path, as_of=instants[4]) == [(1, 4)]
    with refused(path, "oldest readable commit", instants[4], kind="not_found"):
        read_rows(path, as_of=instants[2])


def test_cleaning_by_versions_on_request(path):
    instants = [put(path, number) for number in range(4)]
    table = lakedex.open(path, options={"hoodie.cleaner.fileversions.retained": 1})
    assert table.clean().files_deleted == 3
    assert table.clean().instant is None
    assert versions(path) == [instants[-1:]]
    with refused(path, "cleaned", kind="not_found"):
        read_rows(path, as_of=instants[1])


def test_cleaning_spares_a_savepoint(path):
    instants = [put(path, number) for number in range(4)]
    (path / f".hoodie/timeline/{instants[1]}_{instants[2]}.savepoint").touch()
    lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1}).clean()
    assert versions(path) == [[instants[1], instants[3]]]


def test_cleaning_removes_replaced_groups(golden):
    path = golden("v9_cow_replace") / "table"
    before = read_rows(path)
    lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1}).clean()
    assert len(list(path.glob("*/*.parquet"))) == len(versions(path))
    assert read_rows(path) == before


def test_every_fifth_delta_commit_compacts(path):
    for number in range(4):
        put(path, number, table_type="mor")
    assert (read_rows(path), read_rows(path, read_optimized=True)) == ([(1, 3)], [(1, 0)])
    last = put(path, 4)
    assert operations(path) == ["upsert"] * 5 + ["compact"]
    assert read_rows(path, "value", "_hoodie_commit_time", read_optimized=True, meta=True) == [(4, last)]
    assert lakedex.open(path).compact().instant is None


def test_compaction_runs_the_plan_that_spark_left(golden):
    path = golden("v9_mor_pending_compaction") / "table"
    before = read_rows(path)
    lakedex.open(path).compact()
    assert operations(path).count("compact") == 3
    assert read_rows(path, read_optimized=True) == before


def die_before_completing(path):
    instant = put(path, 99)
    next(path.glob(f".hoodie/timeline/{instant}_*")).unlink()
    return instant


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_the_next_write_rolls_back_a_dead_one(path, table_type):
    put(path, 0, table_type=table_type)
    dead = die_before_completing(path)
    assert read_rows(path) == [(1, 0)]
    put(path, 5, key=2)
    assert read_rows(path) == [(1, 0), (2, 5)]
    assert operations(path) == ["upsert", "rollback", "upsert"]
    assert list(path.rglob(f"*{dead}*")) == []


def test_a_write_with_a_heartbeat_is_not_dead(path):
    put(path, 0)
    heartbeat = path / ".hoodie/.heartbeat" / die_before_completing(path)
    heartbeat.parent.mkdir(exist_ok=True)
    heartbeat.touch()
    put(path, 2)
    assert "rollback" not in operations(path)
    os.utime(heartbeat, (0, time.time() - 200))
    put(path, 1)
    assert "rollback" in operations(path)
    assert read_rows(path) == [(1, 1)]


def test_cleaning_by_hours(path):
    """The first instants are made in a zone further west, and so seem hours old."""
    west = {"hoodie.table.timeline.timezone": "LOCAL", "lakedex.timeline.timezone": "GMT-5"}
    old = [put(path, number, options=west) for number in range(3)]
    options = {"lakedex.timeline.timezone": "UTC", "hoodie.clean.hours.retained": 6}
    new = [put(path, number, options=options) for number in range(2)]
    assert versions(path) == [old + new]
    lakedex.open(path, options={"hoodie.clean.hours.retained": 4}).clean()
    assert versions(path) == [old[-1:] + new]


def test_a_dry_run_lists_the_files_and_changes_nothing(path):
    for number in range(3):
        put(path, number, table_type="mor")
    die_before_completing(path)
    table = lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1})
    for service in (table.compact, table.clean):
        before = folder_state(path)
        planned = service(dry_run=True)
        assert (planned.instant, len(planned.files), folder_state(path)) == (None, 3, before)
        assert service().files == planned.files


@pytest.mark.parametrize("name", ["v9_mor_pending_compaction", "v6_mor_pending_compaction"])
def test_cleaning_spares_what_a_pending_compaction_reads(golden, name):
    path = golden(name) / "table"
    uncleaned = shutil.copytree(path, path.with_name("uncleaned"))
    lakedex.open(uncleaned).compact()
    table = lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1})
    table.clean()
    table.compact()
    assert read_rows(path, read_optimized=True) == read_rows(uncleaned)

"""Instants, keys and times mean the same under any TZ, and no instant is ahead of the table's owner."""

import os
import shutil
import time
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused

ZONE = "lakedex.timeline.timezone"
LOCAL = {"hoodie.table.timeline.timezone": "LOCAL"}
BY_DAY = {
    "hoodie.datasource.write.keygenerator.type": "TIMESTAMP",
    "hoodie.keygen.timebased.timestamp.type": "UNIX_TIMESTAMP",
    "hoodie.keygen.timebased.output.dateformat": "yyyy-MM-dd",
}
A_DAY = pa.table({"id": range(1440), "at": [1767225600 + 60 * minute for minute in range(1440)]})


@pytest.fixture
def move_to(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


def row(value):
    return pa.table({"id": [1], "value": [value]})


def hours_ahead(commit):
    instant = datetime.strptime(commit.instant + "+0000", "%Y%m%d%H%M%S%f%z")
    return round((instant - datetime.now(UTC)) / timedelta(hours=1))


def moment():
    time.sleep(0.02)
    now = datetime.now(UTC)
    time.sleep(0.02)
    return now


def copied_later(path):
    for file in path.rglob("*"):
        os.utime(file, (time.time() + 100, time.time() + 100))


def test_a_new_table_keeps_utc_everywhere(path, move_to):
    move_to("Asia/Tokyo")
    options = {"hoodie.clean.hours.retained": 1}
    assert hours_ahead(lakedex.write(path, row(1), key="id", options=options)) == 0
    between = moment()
    for zone in ("America/Los_Angeles", "Pacific/Kiritimati", "UTC"):
        move_to(zone)
        assert hours_ahead(lakedex.write(path, row(2))) == 0
        for version in (between, between.strftime("%Y-%m-%d %H:%M:%S.%f"), between.astimezone().replace(tzinfo=None)):
            assert (read_rows(path, as_of=version), read_rows(path, since=version)) == ([(1, 1)], [(1, 2)])


@pytest.mark.parametrize("version", [6, 9])
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_local_instants_follow_an_owner_in_utc(path, move_to, zone, version):
    lakedex.write(path, row(1), key="id", options=LOCAL | {ZONE: "UTC", "hoodie.write.table.version": version})
    (path / ".hoodie/lakedex.timeline.properties").unlink()
    between = moment()
    move_to(zone)
    assert hours_ahead(lakedex.write(path, row(2))) == 0
    assert read_rows(path, as_of=between) == [(1, 1)]


def test_another_zone_is_asked_for_once(path, move_to):
    lakedex.write(path, row(1), key="id", options=LOCAL | {ZONE: "America/Lima"})
    (path / ".hoodie/lakedex.timeline.properties").unlink()
    between = moment()
    move_to("America/Lima")
    assert hours_ahead(lakedex.write(path, row(2))) == -5
    move_to("UTC")
    with refused(path, ZONE, "UTC-05:00"):
        lakedex.write(path, row(3))
    with refused(path, ZONE):
        read_rows(path, as_of=between)
    with refused(path, "no time zone"):
        lakedex.write(path, row(3), options={ZONE: "Peru/Lima"})
    lakedex.write(path, row(3), options={ZONE: "America/Lima"})
    assert hours_ahead(lakedex.write(path, row(4))) == -5
    assert read_rows(path, as_of=between) == [(1, 1)]


def test_a_copy_gets_instants_that_are_ahead_of_no_clock(golden, move_to):
    path = golden("v9_cow_basic") / "table"
    copied_later(path)
    move_to("Asia/Tokyo")
    table = lakedex.open(path)
    before, latest = read_rows(path), table.history()[-1].completed_at
    commit = table.upsert(table.scan().to_arrow())
    assert hours_ahead(commit) == -12 or 0 < int(commit.instant) - int(latest) < 1000
    assert read_rows(path) == before


def test_instants_that_were_made_behind_keep_their_real_times(path, move_to):
    move_to("UTC")
    lakedex.write(path, row(1), key="id", options=LOCAL | {ZONE: "GMT-12"})
    (path / ".hoodie/lakedex.timeline.properties").unlink()
    between = moment()
    as_text = between.strftime("%Y-%m-%d %H:%M:%S.%f")
    assert hours_ahead(lakedex.write(path, row(2))) == -12
    assert read_rows(path, as_of=between) == [(1, 1)]
    with refused(path, ZONE):
        read_rows(path, as_of=as_text)
    for value in (3, 4):
        lakedex.write(path, row(value), options={ZONE: "UTC", "hoodie.clean.hours.retained": 6})
    for version in (between, as_text, between.isoformat()):
        assert read_rows(path, as_of=version) == [(1, 1)]


def test_a_new_table_with_local_instants_has_its_creators(path, move_to):
    move_to("Asia/Tokyo")
    assert [hours_ahead(lakedex.write(path, row(value), key="id", options=LOCAL)) for value in (1, 2)] == [9, 9]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_a_new_table_records_the_zone_of_its_partitions(path, move_to, zone):
    move_to(zone)
    lakedex.write(path, A_DAY, key="id", partition_by="at", options=BY_DAY)
    assert "timebased.output.timezone=UTC" in (path / ".hoodie/hoodie.properties").read_text()
    move_to("Europe/Berlin")
    assert lakedex.write(path, A_DAY).updated == 1440
    assert {group.partition for group in lakedex.open(path).files()} == {"2026-01-01"}


@pytest.mark.parametrize(("theirs", "ours"), [("UTC", "Europe/Berlin"), ("Asia/Tokyo", "UTC")])
def test_partitions_of_an_unrecorded_zone_are_not_guessed(path, move_to, theirs, ours):
    named = {"lakedex.keygen.timezone": theirs}
    lakedex.write(path, A_DAY, key="id", partition_by="at", options=BY_DAY | named)
    (path / ".hoodie/lakedex.properties").unlink()
    properties = path / ".hoodie/hoodie.properties"
    properties.write_text(properties.read_text().replace(f"hoodie.keygen.timebased.output.timezone={theirs}\n", ""))
    move_to(ours)
    if theirs != "UTC":
        with refused(path, "lakedex.keygen.timezone", kind="unsupported"):
            lakedex.write(path, A_DAY)
    assert lakedex.write(path, A_DAY, options=named).updated == 1440
    assert lakedex.write(shutil.move(path, path.with_name("moved")), A_DAY).updated == 1440


def test_rows_that_fit_two_zones_settle_neither(path, move_to):
    lakedex.write(path, A_DAY.slice(0, 100), key="id", partition_by="at", options=BY_DAY)
    properties = path / ".hoodie/hoodie.properties"
    properties.write_text(properties.read_text().replace("hoodie.keygen.timebased.output.timezone=UTC\n", ""))
    move_to("Europe/Berlin")
    with refused(path, "lakedex.keygen.timezone"):
        lakedex.write(path, A_DAY)


def test_times_in_keys_are_spelt_alike_in_any_zone(path, move_to):
    rows = pa.table({"at": pa.array([datetime(2026, 1, 1, tzinfo=UTC)])})
    as_text = {"hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled": True}
    move_to("Asia/Tokyo")
    lakedex.write(path, rows, key="at", options=as_text)
    move_to("America/Lima")
    assert lakedex.write(path, rows).updated == 1
    assert read_rows(path, "_hoodie_record_key") == [("2026-01-01 00:00:00.0",)]


def test_sql_literals_are_utc(cli, tmp_path, move_to):
    move_to("Asia/Tokyo")
    query = "SELECT epoch(TIMESTAMPTZ '2026-01-01 00:00:00')::BIGINT AS seconds"
    assert "1767225600" in cli("sql", "--warehouse", tmp_path, "-e", query, "--format", "jsonl").stdout

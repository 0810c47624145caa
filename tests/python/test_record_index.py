"""The record indexes, and the upkeep of the metadata table that holds them."""

import json
import random
import shutil

import pyarrow as pa
import pytest

import lakedex

INDEXES = ["record", "partitioned_record"]
LAYOUT = {"key": "id", "precombine": "ts", "partition_by": "day"}


def rows(ids, ts=1, day="mon"):
    return pa.table({"id": [str(i) for i in ids], "ts": [ts] * len(ids), "day": [day] * len(ids)})


def stored(path):
    return sorted(tuple(row.values()) for row in lakedex.open(path).scan().to_arrow().to_pylist())


def listed(path):
    """The partitions of the metadata table that count."""
    for line in (path / ".hoodie/hoodie.properties").read_text().splitlines():
        if line.startswith("hoodie.table.metadata.partitions="):
            return line.partition("=")[2]
    return ""


def edit_properties(path, old, new):
    file = path / ".hoodie/hoodie.properties"
    file.write_text(file.read_text().replace(old, new))


def index_files(path, pattern="*-0_*"):
    return sorted((path / ".hoodie/metadata/record_index").glob(pattern))


def assert_sound(path):
    assert lakedex.open(path).check().problems == []


def test_a_table_without_a_record_index_gets_no_metadata_table(path):
    lakedex.write(path, rows([1]), **LAYOUT)
    assert not (path / ".hoodie/metadata").exists()


@pytest.mark.parametrize("index", INDEXES)
def test_keys_that_sort_differently_in_utf8_and_utf16(path, index):
    keys = ["a", "\uff5e", "\U0001f600"]
    one_shard = {
        "hoodie.metadata.global.record.level.index.max.filegroup.count": 1,
        "hoodie.metadata.compact.max.delta.commits": 1,
    }
    lakedex.write(path, rows(keys), index=index, options=one_shard, **LAYOUT)
    for ts, key in enumerate(keys, start=2):
        commit = lakedex.write(path, rows([key], ts), options=one_shard)
        assert (commit.updated, commit.inserted, commit.lookup.files_read) == (1, 0, 0)
    assert stored(path) == [("a", 2, "mon"), ("\uff5e", 3, "mon"), ("\U0001f600", 4, "mon")]
    (base,) = index_files(path, "*.hfile")
    assert base.name.startswith("record-index-")


@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize("index", INDEXES)
def test_it_is_built_on_an_existing_table(path, index, table_type):
    lakedex.write(path, rows(range(3000), day="a-b_c"), table_type=table_type, **LAYOUT)
    lakedex.write(path, rows(range(3000, 3010), day="tue"))
    lakedex.open(path).delete(rows([5, 6], day="a-b_c"))

    first = lakedex.write(path, rows([4, 5], 2, "a-b_c"), index=index)
    assert (first.updated, first.inserted) == (1, 1)
    assert listed(path) == "files,record_index"
    second = lakedex.write(path, rows(range(10), 3, "a-b_c"))
    assert (second.updated, second.inserted, second.lookup.files_read) == (9, 1, 0)
    assert len(stored(path)) == 3010
    assert_sound(path)


@pytest.mark.parametrize(("table_type", "version"), [("cow", 8), ("mor", 9)])
def test_a_long_history_stays_true_and_small(path, table_type, version):
    options = {
        "hoodie.write.table.version": version,
        "hoodie.record.index.update.partition.path": True,
        "hoodie.clean.commits.retained": 2,
    }
    draw = random.Random(version)
    model = {}
    for ts in range(30):
        ids, day = draw.sample(range(60), 8), draw.choice(["mon", "tue"])
        if ts % 4 == 3:
            lakedex.open(path, options=options).delete(rows(ids))
            model = {key: row for key, row in model.items() if key not in ids}
        else:
            lakedex.write(path, rows(ids, ts, day), index="record", table_type=table_type, options=options, **LAYOUT)
            model |= {key: (str(key), ts, day) for key in ids}
    assert stored(path) == sorted(model.values())
    assert_sound(path)
    assert len(list((path / ".hoodie/metadata/files").glob("*.hfile"))) == 2
    assert len(list((path / ".hoodie/metadata/files").glob("*.log.*"))) <= 20


def test_a_delete_that_loses_keeps_the_entry(path):
    def marked(ts, deleted):
        return rows([1], ts).append_column("_hoodie_is_deleted", pa.array([deleted]))

    lakedex.write(path, marked(10, False), index="record", table_type="mor", **LAYOUT)
    lakedex.write(path, marked(5, True), options={"lakedex.mor.check.stored.bytes": 0})
    assert lakedex.write(path, marked(11, False)).updated == 1
    assert_sound(path)


def test_at_most_48_bytes_a_key(path):
    draw = random.Random(0)
    keys = [f"{draw.getrandbits(128):032x}" for _ in range(150_000)]
    keys = [f"{key[:8]}-{key[8:12]}-{key[12:16]}-{key[16:20]}-{key[20:]}" for key in keys]
    batch = rows(keys).set_column(2, "day", pa.array([f"2026-01-{i % 10:02}" for i in range(len(keys))]))
    lakedex.write(path, batch, index="record", **LAYOUT)
    assert sum(file.stat().st_size for file in index_files(path)) <= 48 * len(keys)


@pytest.mark.parametrize("name", ["v9_cow_record_index", "v9_mor_partitioned_record_index"])
def test_sparks_index_is_used_and_its_statistics_are_kept(golden, name):
    path = golden(name) / "table"
    table = lakedex.open(path)
    assert_sound(path)
    before = table.scan().to_arrow()
    partitions = listed(path)
    commit = table.upsert(before)
    assert (commit.updated, commit.inserted, commit.lookup.files_considered) == (len(before), 0, 0)
    table.delete(before.slice(0, 3))
    assert listed(path) == partitions
    assert_sound(path)


def test_another_write_index_keeps_the_record_index_true(golden):
    path = golden("v9_mor_partitioned_record_index") / "table"
    before = lakedex.open(path).scan().to_arrow()
    lakedex.write(path, before.slice(0, 5), operation="delete", index="simple")
    assert lakedex.write(path, before.slice(2, 5), options={"lakedex.mor.check.stored.bytes": 0}).inserted == 3
    assert listed(path) == "files,record_index"
    assert_sound(path)


def test_clustering_points_the_keys_to_their_new_groups(path):
    options = {
        "hoodie.metadata.record.index.enable": True,
        "hoodie.bucket.index.num.buckets": 1,
        "hoodie.bucket.index.max.num.buckets": 2,
        "hoodie.bucket.index.split.threshold": 1e-9,
    }
    lakedex.write(path, rows(range(50)), index="consistent_bucket", table_type="mor", options=options, **LAYOUT)
    table = lakedex.open(path)
    table.cluster()
    assert (len(table.files()), listed(path)) == (2, "files,record_index")
    assert_sound(path)


@pytest.mark.parametrize("name", ["secondary_index_rider", "expr_index_day"])
def test_a_users_index_is_dropped_only_when_told(path, name):
    lakedex.write(path, rows([1]), index="record", **LAYOUT)
    (path / ".hoodie/metadata" / name).mkdir()
    edit_properties(path, "files,record_index", f"files,record_index,{name}")
    for attempt in (lambda: lakedex.write(path, rows([2])), lakedex.open(path).clean):
        with pytest.raises(lakedex.Error, match=f"{name}.*lakedex.metadata.drop.indexes=true"):
            attempt()
    assert name in listed(path)
    assert len(stored(path)) == 1

    lakedex.write(path, rows([2]), options={"lakedex.metadata.drop.indexes": True})
    assert listed(path) == "files,record_index"
    assert not (path / ".hoodie/metadata" / name).exists()


def test_the_form_changes_or_goes_only_when_told(golden):
    path = golden("v9_cow_record_index") / "table"
    row = lakedex.open(path).scan().to_arrow().slice(0, 1)
    with pytest.raises(lakedex.Error, match=r"has the index 'record'.*lakedex.index.switch"):
        lakedex.write(path, row, index="partitioned_record")
    with pytest.raises(lakedex.Error, match="lives in the metadata table"):
        lakedex.write(path, row, index="record", options={"hoodie.metadata.enable": False})

    lakedex.write(path, row, index="partitioned_record", options={"lakedex.index.switch": True})
    definitions = json.loads((path / ".hoodie/.index_defs/index.json").read_text())["indexDefinitions"]
    assert definitions["record_index"]["indexOptions"] == {"isPartitioned": "true"}
    assert_sound(path)

    lakedex.write(path, row, index="simple", options={"lakedex.index.switch": True, "hoodie.metadata.enable": False})
    assert listed(path) == ""
    assert not (path / ".hoodie/metadata").exists()


def test_a_deleted_metadata_table_is_built_again(path):
    lakedex.write(path, rows(range(10)), index="record", **LAYOUT)
    shutil.rmtree(path / ".hoodie/metadata")
    assert lakedex.write(path, rows(range(12), 2)).inserted == 2
    assert lakedex.write(path, rows(range(12), 3)).lookup.files_read == 0
    assert_sound(path)


@pytest.mark.parametrize("index", INDEXES)
def test_a_lost_index_file_stops_a_write_instead_of_doubling_keys(path, index):
    lakedex.write(path, rows(range(40)), index=index, **LAYOUT)
    for file in index_files(path):
        content = file.read_bytes()
        for harm in (file.unlink, lambda file=file, content=content: file.write_bytes(content[:-9])):
            harm()
            with pytest.raises(lakedex.Error, match=f"{file.name}.*check --mend-indexes"):
                lakedex.write(path, rows(range(40), 2))
        file.write_bytes(content)
    assert {row[1] for row in stored(path)} == {1}


@pytest.mark.parametrize("index", INDEXES)
def test_the_entries_of_a_write_that_died_before_completing_never_count(path, index):
    lakedex.write(path, rows([1, 2]), index=index, **LAYOUT)
    dead = lakedex.write(path, rows([3], day="tue")).instant
    next((path / ".hoodie/timeline").glob(f"{dead}_*")).unlink()
    assert_sound(path)
    assert lakedex.write(path, rows([3], 2, "tue")).inserted == 1
    assert not list((path / ".hoodie/metadata").rglob(f"*{dead}*"))
    assert_sound(path)


def test_a_key_too_long_for_the_index_is_refused(path):
    lakedex.write(path, rows([1]), index="record", **LAYOUT)
    with pytest.raises(lakedex.Error, match="32767"):
        lakedex.write(path, rows(["k" * 40_000]))
    assert len(list((path / ".hoodie/timeline").iterdir())) == 3


@pytest.mark.parametrize("day", ["a.log.1", "x/y", "50%", "é_-", None])
def test_any_partition_has_shards_of_its_own(path, day):
    batch = rows([1, 2]).set_column(2, "day", pa.array([day, "other"], pa.string()))
    options = {"hoodie.metadata.compact.max.delta.commits": 1}
    lakedex.write(path, batch, index="partitioned_record", **LAYOUT)
    assert [lakedex.write(path, batch, options=options).updated for _ in range(2)] == [2, 2]
    assert_sound(path)


def test_a_write_waits_for_a_service_that_spark_is_running(golden):
    path = golden("v9_mor_partitioned_record_index") / "table"
    table = lakedex.open(path, options={"hoodie.write.lock.wait_time_ms": 50})
    row = table.scan().to_arrow().slice(0, 1)
    (path / ".hoodie/timeline/29990101000000000.logcompaction.requested").touch()
    (path / ".hoodie/.heartbeat").mkdir(exist_ok=True)
    (path / ".hoodie/.heartbeat/29990101000000000").touch()
    with pytest.raises(lakedex.Error, match="Spark is still running"):
        table.upsert(row)

"""Expiry, restores and purges of Iceberg tables."""

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows, folder_state, read_rows, refused
from support.iceberg import KINDS, NO_RETENTION, assert_all_read, by_pyiceberg, create, edit_metadata, numbered

DAY_MILLIS = 86_400_000


def fill(path, kind=("cow", 2), commits=4, **options):
    create(path, numbered(range(6)), kind, options, key="id")
    for key in range(1, commits):
        lakedex.write(path, numbered([key], "b"), txn=("job", key))
    return [entry.instant for entry in lakedex.open(path).history()]


def age(path, days):
    def change(table):
        for item in table["snapshots"] + table["snapshot-log"]:
            item["timestamp-ms"] -= days * DAY_MILLIS

    edit_metadata(path, change)


def instants(path):
    return [entry.instant for entry in lakedex.open(path).history()]


def needed_files(path):
    table = by_pyiceberg(path)
    lists = {snapshot.manifest_list for snapshot in table.snapshots()}
    manifests = {manifest for snapshot in table.snapshots() for manifest in snapshot.manifests(table.io)}
    entries = {entry.data_file.file_path for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io)}
    return lists | {manifest.manifest_path for manifest in manifests} | entries


def stored_files(path):
    return {str(file) for file in path.rglob("*") if file.suffix in (".parquet", ".puffin", ".avro")}


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_cleaning_follows_the_retention_of_the_table_and_keeps_its_tags(path, kind):
    versions = fill(path, kind, 5, **{"history.expire.min-snapshots-to-keep": 2})
    table = lakedex.open(path)
    want = table.scan().to_arrow()
    assert table.clean().instants == []
    edit_metadata(path, lambda table: table["refs"].update(first={"snapshot-id": int(versions[0]), "type": "tag"}))
    age(path, 6)
    before = folder_state(path)
    planned = table.clean(dry_run=True)
    assert folder_state(path) == before
    done = table.clean()
    assert (done.instants, sorted(done.files)) == (versions[1:3], sorted(planned.files))
    assert stored_files(path) == needed_files(path)
    assert_all_read(path, want)
    assert_same_rows(table.scan(as_of="first").to_arrow(), numbered(range(6)))


def test_cleaning_leaves_the_files_that_another_engine_has_yet_to_commit(path):
    fill(path)
    (path / "data/00000-theirs.parquet").write_text("")
    lakedex.open(path, options=NO_RETENTION).clean()
    assert stored_files(path) - needed_files(path) == {str(path / "data/00000-theirs.parquet")}


def test_a_table_that_may_share_its_files_is_not_cleaned(path):
    fill(path, **{"gc.enabled": "false"})
    with refused(path, "gc.enabled"):
        lakedex.open(path, options=NO_RETENTION).clean()


@pytest.mark.parametrize("is_ours", [True, False])
def test_only_our_own_table_expires_snapshots_by_itself(path, is_ours):
    fill(path, commits=55, **{"write.metadata.previous-versions-max": 3})
    if not is_ours:
        edit_metadata(path, lambda table: table["properties"].pop("lakedex.properties.version"))
    age(path, 6)
    lakedex.write(path, numbered([1]))
    assert (len(instants(path)) < 3) == is_ours
    assert len(list(path.glob("metadata/*.json"))) <= 6
    assert stored_files(path) == needed_files(path)


def test_the_number_of_a_batch_outlives_its_snapshot(path):
    fill(path)
    lakedex.write(path, numbered([9]))
    lakedex.open(path, options=NO_RETENTION).clean()
    assert lakedex.write(path, numbered([8]), txn=("job", 3)).replayed


@pytest.mark.parametrize("by_us", [True, False])
def test_a_batch_that_is_rolled_back_can_be_sent_again(path, by_us):
    versions = fill(path)
    if by_us:
        assert lakedex.open(path).rollback(versions[3]).instants == [versions[3]]
    else:
        edit_metadata(path, lambda table: table.update({"current-snapshot-id": int(versions[2]), "refs": {}}))
    assert read_rows(path, "value", where="id = 3") == [("a",)]
    assert lakedex.write(path, numbered([2], "c"), txn=("job", 2)).replayed
    assert lakedex.write(path, numbered([3], "c"), txn=("job", 3)).updated == 1
    with refused(path, "not an earlier snapshot"):
        lakedex.open(path).restore(versions[3])


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_purge_leaves_no_trace(path, kind):
    rows = pa.concat_tables([numbered(range(5)), numbered([5], "zz-secret")])
    create(path, rows, kind, {"write.parquet.compression-codec": "uncompressed"}, key="id", partition_by="part")
    lakedex.write(path, numbered([1], "b"))
    commit = lakedex.open(path).delete(where="id = 5", purge=True)
    assert instants(path) == [commit.erasure.oldest_readable]
    assert [file for file, content in folder_state(path).items() if content and b"zz-secret" in content] == []
    assert_all_read(path, pa.concat_tables([numbered([0, 2, 3, 4]), numbered([1], "b")]))


def test_a_purge_is_refused_while_a_tag_keeps_the_rows(path):
    versions = fill(path)
    edit_metadata(path, lambda table: table["refs"].update(first={"snapshot-id": int(versions[0]), "type": "tag"}))
    with refused(path, "'first'"):
        lakedex.open(path).delete(where="id = 5", purge=True)


def test_clustering_goes_by_the_sort_order(path):
    create(path, numbered([3, 1, 2]), key="id")
    field = {"transform": "identity", "source-id": 1, "direction": "asc", "null-order": "nulls-first"}
    edit_metadata(
        path,
        lambda table: table.update({"sort-orders": [{"order-id": 1, "fields": [field]}], "default-sort-order-id": 1}),
    )
    lakedex.open(path).cluster()
    assert by_pyiceberg(path).scan().to_arrow()["id"].to_pylist() == [1, 2, 3]


def test_a_restore_takes_no_column_from_another_branch(path):
    first = create(path, numbered([1]), key="id").instant
    lakedex.write(path, numbered([2]).append_column("more", [[1]]))
    lakedex.write(path, numbered([3]).append_column("more", [[2]]), options={"branch": "audit"})
    with refused(path, "'audit'"):
        lakedex.open(path).restore(first)

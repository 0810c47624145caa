"""HBase's entries stay right through overwrites and services."""

import pytest

import lakedex
from support.upkeep import EAGER, VERSION, Upkeep, kill
from support.upserts import Setup, assert_holds


@pytest.mark.parametrize(("table_type", "version"), [("cow", 9), ("mor", 6)])
def test_matches_a_plain_map(hbase, path, options, table_type, version):
    Upkeep(path, Setup("hbase", table_type, options), version, seed=version).run()
    groups = {group.file_id for group in lakedex.open(path).files()}
    assert {entry["file_name"] for entry in hbase.rows("keys").values()} <= groups


def test_services_leave_no_entry_in_doubt(hbase, path, options):
    setup = Setup("hbase", "cow", options)
    rows = [("a", "x", 1, "v"), ("b", "x", 1, "v"), ("c", "y", 1, "v")]
    setup.write(path, "upsert", rows)
    table = lakedex.open(path, options=options)
    table.cluster("id")
    table.rollback(table.delete(where="id = 'a'").instant)
    table.delete_partitions("y")
    assert set(hbase.rows("keys")) == {"a", "b"}
    commit = setup.write(path, "upsert", rows)
    assert (commit.updated, commit.inserted, commit.lookup.files_read) == (2, 1, 0)


@pytest.mark.parametrize("version", [6, 9])
def test_archiving_tells_a_failed_move_from_a_commit(path, options, version):
    setup = Setup("hbase", "cow", options | EAGER | {VERSION: version})
    setup.write(path, "upsert", [("moved", "x", 1, "v"), ("still", "y", 1, "v")])
    quiet = {"hoodie.table.services.enabled": False, "hoodie.parquet.small.file.limit": 1 << 20}
    kill(path, setup.write(path, "upsert", [("moved", "y", 2, "lost")], options=quiet).instant)
    for ts in range(2, 10):
        assert setup.write(path, "upsert", [("still", "y", ts, "v")]).lookup.files_read == 0
    assert setup.write(path, "upsert", [("moved", "x", 3, "w")]).updated == 1
    assert_holds(path, [("moved", "x", 3, "w"), ("still", "y", 9, "v")])

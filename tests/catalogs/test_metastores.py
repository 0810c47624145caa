"""The metastores of Hive 3.1 and 4.0. That of 2.3 is in tests/hive."""

import select
import socket
import socketserver
import threading

import pytest
from hive_metastore import ThriftHiveMetastore, ttypes
from pyiceberg.catalog.hive import HiveCatalog

import lakedex
from support import catalog_cases
from support.iceberg import numbered


@pytest.fixture
def db(metastore):
    return lakedex.connect(metastore)


@pytest.fixture
def theirs(metastore, request, monkeypatch):
    if request.node.callspec.params["metastore"] == 4:  # It lacks PyIceberg's old call, and here the tables of locks.
        client = ThriftHiveMetastore.Client

        def get_table(self, dbname, tbl_name):
            return self.get_table_req(ttypes.GetTableRequest(dbname, tbl_name)).table

        monkeypatch.setattr(client, "get_table", get_table)
        monkeypatch.setattr(client, "lock", lambda *_: ttypes.LockResponse(1, ttypes.LockState.ACQUIRED))
        monkeypatch.setattr(client, "unlock", lambda *_: None)
    return HiveCatalog("c", uri=metastore)


def test_both_write_an_iceberg_table_in_turn(db, theirs, database):
    catalog_cases.take_turns(db, theirs, database)


def test_a_rival_comes_first(metastore, theirs, database, request):
    # That is as late as a rival can come: before the lock, or with no locks before the change itself.
    call = b"alter_table" if request.node.callspec.params["metastore"] == 4 else b"\x04lock"
    rivals = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", int(metastore.rpartition(":")[2]))) as server:
                other = {server: self.request, self.request: server}
                while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 20):
                    if ready is self.request and call in data and rivals:
                        rivals.pop()()
                    other[ready].sendall(data)

    theirs.create_namespace(database)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        db = lakedex.connect(f"thrift://127.0.0.1:{relay.server_address[1]}")
        catalog_cases.overtake(db, theirs, f"{database}.t", rivals.append)
        relay.shutdown()


def test_eight_racing_writers_lose_nothing(db, metastore, database):
    db.sql(f"CREATE DATABASE {database}")
    catalog_cases.race(metastore, {}, f"{database}.t", rounds=2)


def test_a_hudi_table_is_synced_selected_and_dropped(db, database, path):
    lakedex.write(path, numbered([1]), key="id", partition_by="part")
    db.sync(path, f"{database}.t")
    db.sql(f"USE {database}; INSERT INTO t VALUES (2, 0, 'a'); ALTER TABLE t ADD COLUMNS (more INT)")
    assert db.sql("SHOW PARTITIONS t").column(0).to_pylist() == ["part=0", "part=1"]
    assert db.sql("SELECT count(*) n, count(more) m FROM t").to_pylist() == [{"n": 2, "m": 0}]
    db.sql(f"DROP DATABASE {database} CASCADE")
    assert lakedex.open(path).scan().to_arrow().num_rows == 2


def test_an_index_with_a_table_needs_no_index_calls(db, database):
    db.sql(f"""
        CREATE DATABASE {database}; USE {database};
        CREATE TABLE t (i INT) PARTITIONED BY (p STRING);
        INSERT INTO t VALUES (1, 'a'), (2, 'b');
        CREATE INDEX x ON TABLE t (i) AS 'COMPACT' WITH DEFERRED REBUILD IN TABLE x_table;
        INSERT INTO t VALUES (3, 'a');
        ALTER INDEX x ON t REBUILD;
        SET hive.optimize.index.filter.compact.minsize = 0;
    """)
    assert "indexes: x" in str(db.sql("EXPLAIN SELECT p FROM t WHERE i = 3").to_pylist())
    assert db.sql("SELECT i FROM x_table ORDER BY i")["i"].to_pylist() == [1, 2, 3]
    db.sql("DROP INDEX x ON t")
    assert db.sql("SHOW TABLES").column(0).to_pylist() == ["t"]
    assert (
        db.sql(
            "DROP TABLE t; CREATE TABLE t (i INT) PARTITIONED BY (p STRING); MSCK REPAIR TABLE t; SELECT * FROM t"
        ).num_rows
        == 0
    )

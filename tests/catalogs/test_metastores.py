"""The metastores of Hive 3.1 and 4.0. That of 2.3 is in tests/hive."""

import pytest
from pyiceberg.catalog.hive import HiveCatalog

import lakedex
from support import catalog_cases
from support.iceberg import numbered


@pytest.fixture
def db(metastore):
    return lakedex.connect(metastore)


def test_both_write_an_iceberg_table_in_turn(db, metastore, database):
    catalog_cases.take_turns(db, HiveCatalog("c", uri=metastore), database)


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

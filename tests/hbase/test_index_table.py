"""Index tables and base tables that are STORED BY Hive's HBase handler."""

import pytest

import lakedex
from support.sql import ask, indexes_used

HANDLER = "STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'"
QUERY = "SELECT id FROM t WHERE name = 'name-7'"


@pytest.fixture
def db(db, hbase):
    db.sql(f"""SET hbase.zookeeper.quorum=127.0.0.1; SET hbase.zookeeper.property.clientPort={hbase.port};
        CREATE TABLE t (id INT, name STRING) STORED AS TEXTFILE;
        INSERT INTO t SELECT range, CASE WHEN range > 0 THEN 'name-' || range % 300 END FROM range(600)""")
    yield db
    db.sql("DROP TABLE t")


@pytest.mark.parametrize("kind", ["compact", "bitmap"])
def test_the_index_is_in_hbase(db, hbase, kind):
    db.sql(
        f"CREATE INDEX i ON TABLE t (name) AS '{kind}' IN TABLE it {HANDLER} TBLPROPERTIES ('hbase.table.name'='idx')"
    )
    for _ in range(2):
        stored = [row for row in hbase.rows("idx").values() if "_bucketname" in row]
        assert len(stored) == len(db.sql("SELECT * FROM it")) == {"compact": 301, "bitmap": 600}[kind]
        assert (ask(db, QUERY), indexes_used(db, QUERY)) == ([(307,), (7,)], ["i"])
        db.sql("ALTER INDEX i ON t REBUILD")
    for where, ids in [
        ("name IS NULL", [0]),
        ("name > 'name-98'", [99, 399]),
        ("name IN ('a', 'name-3', 'z')", [3, 303]),
    ]:
        scan = db.table("t").scan("id", where=where, use_indexes="i")
        assert (scan.to_arrow()["id"].to_pylist(), scan.explain().indexes) == (ids, ["i"])


def test_a_lost_row_of_hbase_loses_no_row_of_the_table(db, hbase):
    mapping = "WITH SERDEPROPERTIES ('hbase.columns.mapping'=':key,f:file,f:offsets')"
    db.sql(f"CREATE INDEX i ON TABLE t (name) AS 'COMPACT' IN TABLE lossy {HANDLER} {mapping}")
    (key,) = (key for key, row in hbase.rows("lossy").items() if row.get("name") == "name-7" and "offsets" in row)
    hbase.run("delete", "lossy", key)
    with pytest.warns(UserWarning, match="rows are missing"):
        assert ask(db, QUERY) == [(307,), (7,)]


def test_a_base_table(db, hbase):
    mapping = "WITH SERDEPROPERTIES ('hbase.columns.mapping'=':key,a:name,b:tags')"
    db.sql(f"CREATE TABLE h (id INT, name STRING, tags ARRAY<INT>) {HANDLER} {mapping}")
    db.sql("INSERT INTO h VALUES (1, 'a', [1, 2]), (2, NULL, [3]); INSERT INTO h VALUES (1, 'b', [4, 5])")
    assert hbase.rows("h") == {"1": {"name": "b", "tags": "4\x025"}, "2": {"tags": "3"}}
    assert ask(db, "SELECT * FROM h WHERE id > 0") == [(1, "b", [4, 5]), (2, None, [3])]
    with pytest.raises(lakedex.Error, match="HBase has a table 'h' already"):
        db.sql(f"CREATE INDEX i ON TABLE t (name) AS 'COMPACT' {HANDLER} TBLPROPERTIES ('hbase.table.name'='h')")
    db.sql("DROP TABLE h")
    with pytest.raises(lakedex.Error, match="HBase has no table 'h'"):
        db.sql(f"CREATE EXTERNAL TABLE h (id INT, name STRING, tags ARRAY<INT>) {HANDLER} {mapping}")

"""Hive's statements on indexes."""

import sys
from pathlib import Path

import pyarrow as pa
import pytest

import lakedex
from support import refused
from support.sql import EVERY_TYPE, STORAGES, ask, explain, fill_with_every_value, indexes_used, rows_of

QUERY = "SELECT id FROM t WHERE name = 'name-7'"
KINDS = ["compact", "bitmap", "covering", "locator", "skipping", "zorder"]


def make_table(db, storage="STORED AS TEXTFILE", rows=600):
    db.sql(f"""CREATE TABLE t (id INT, name STRING, n INT) PARTITIONED BY (d STRING, h INT) {storage};
        INSERT INTO t SELECT range, 'name-' || range % 300, range % 7, ['x', 'y'][range % 2 + 1], range * 2 // {rows}
        FROM range({rows})""")


@pytest.mark.parametrize(
    ("storage", "offsets"),
    [
        ("TEXTFILE", ([0, 12], [6], [18])),
        ("SEQUENCEFILE", ([87, 123], [105], [141])),
        ("RCFILE", ([56], [56], [56])),
        ("PARQUET", ([0], [0], [0])),
    ],
)
def test_the_rows_of_a_compact_index(db, tmp_path, storage, offsets):
    db.sql(f"""CREATE TABLE t (id INT, name STRING) STORED AS {storage};
        INSERT INTO t VALUES (1, 'ann'), (2, 'bob'), (3, 'ann'), (4, NULL);
        CREATE INDEX i ON TABLE t (name) AS 'compact'""")
    (file,) = (tmp_path / "warehouse/t").glob("[!_]*")
    ann, bob, null = offsets
    want = [(None, f"file:{file}", null), ("ann", f"file:{file}", ann), ("bob", f"file:{file}", bob)]
    assert rows_of(db.sql("SELECT name, `_bucketname`, `_offsets` FROM default__t_i__")) == want


def test_the_rows_of_a_bitmap_index(db):
    db.sql("""CREATE TABLE t STORED AS RCFILE AS SELECT range AS id, range IN (2, 300, 301) AS rare FROM range(400);
              CREATE INDEX i ON TABLE t (id) AS 'BITMAP'; CREATE INDEX j ON TABLE t (rare) AS 'BITMAP'""")
    assert ask(db, "SELECT _offset, _bitmaps FROM default__t_i__ WHERE id = 2") == [(56, [3, 2, 4, 2**33, 4, 0])]
    want = [302, 4, 4, 2**33, 4, 2**33 + (3 << 1), 3 << 44, 2]
    assert ask(db, "SELECT _bitmaps FROM default__t_j__ WHERE rare") == [(want,)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("base", ["text", "sequence", "rc", "orc", "parquet"])
def test_an_index_finds_what_a_scan_does(db, base, kind):
    db.sql(f"""CREATE TABLE t {STORAGES[base]} AS
               SELECT range AS id, CASE WHEN range % 9000 > 0 THEN range // 3 END AS k FROM range(40000);
               CREATE INDEX i ON TABLE t (k) AS '{kind}'; INSERT INTO t VALUES (-1, 5), (-2, NULL)""")
    table = db.table("t")
    for where in ("k = 5", "k IN (0, 10922, 10923, 13333)", "k BETWEEN 5400 AND 5500", "k IS NULL", "k < 0"):
        scan = table.scan(where=where, use_indexes="i")
        assert sorted(rows_of(scan.to_arrow()), key=str) == sorted(
            rows_of(table.scan(where=where, use_indexes=False).to_arrow()), key=str
        )
        assert scan.explain().indexes == ["i"]


@pytest.mark.parametrize("base", ["text", "sequence", "rc"])
def test_a_query_reads_only_the_blocks_of_its_key(db, base):
    db.sql(f"CREATE TABLE t {STORAGES[base]} AS SELECT range AS id, repeat('x', 50) AS pad FROM range(100000)")
    db.sql("CREATE INDEX i ON TABLE t (id) AS 'COMPACT'")
    did = db.table("t").scan(where="id = 70000").explain()
    assert (did.indexes, did.rows) == (["i"], 1)
    assert did.bytes_read < did.bytes_skipped / (4 if base == "rc" else 100)


@pytest.mark.parametrize("storage", STORAGES)
def test_an_index_table_in_each_format_serves_every_type_of_key(db, tmp_path, storage):
    db.sql(f"CREATE TABLE t ({EVERY_TYPE})")
    fill_with_every_value(db, "t", tmp_path)
    table = db.table("t")
    for column in table.schema.names[1:13]:
        db.sql(f"CREATE INDEX {column} ON TABLE t ({column}) AS 'BITMAP' {STORAGES[storage]}")
        for row in (0, 1):
            scan = table.lookup(table.scan([column]).to_arrow()[row : row + 1], "id", use_indexes=column)
            assert (rows_of(scan.to_arrow()), scan.explain().indexes) == ([(row + 1,)], [column])


def test_bitmaps_combine(db):
    make_table(db)
    db.sql("CREATE INDEX a ON TABLE t (name) AS 'BITMAP'; CREATE INDEX b ON TABLE t (n) AS 'BITMAP'")
    both, either = f"{QUERY} AND n = 0", f"{QUERY} OR (n = 0 AND id < 8)"
    assert (ask(db, both), indexes_used(db, both)) == ([(7,)], ["a", "b"])
    scan = db.table("t").scan("id", where=either.split("WHERE")[1])
    assert (sorted(rows_of(scan.to_arrow())), " OR " in scan.explain().plan) == ([(0,), (7,), (307,)], True)


def test_a_deferred_index_is_built_a_partition_at_a_time(db):
    make_table(db)
    db.sql("CREATE INDEX i ON TABLE t (name) AS 'COMPACT' WITH DEFERRED REBUILD IN TABLE it")
    built = "SELECT DISTINCT d, h FROM it"
    assert (ask(db, built), indexes_used(db, QUERY), ask(db, QUERY)) == ([], [], [(307,), (7,)])
    assert explain(db, "ALTER INDEX i ON t PARTITION (d='y') REBUILD").count("partition d=y/h=") == 2
    db.sql("ALTER INDEX i ON t PARTITION (d='y', h=01) REBUILD")
    assert (ask(db, built), indexes_used(db, QUERY), ask(db, QUERY)) == ([("y", 1)], ["i"], [(307,), (7,)])
    db.sql("ALTER INDEX i ON t REBUILD; ALTER INDEX i ON t PARTITION (d='x') REBUILD")
    assert (len(ask(db, built)), ask(db, "SELECT count(*) FROM it")) == (4, [(600,)])
    db.sql("SET hive.optimize.index.filter=false")
    assert indexes_used(db, QUERY) == []


def test_every_clause_has_its_effect(db, path):
    make_table(db)
    create = rf"""CREATE INDEX By_Name ON TABLE t (n, name)
        AS 'org.apache.hadoop.hive.ql.index.compact.CompactIndexHandler'
        IDXPROPERTIES ('owner'='ops') IN TABLE it PARTITIONED BY (d)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' STORED AS TEXTFILE LOCATION '{path}'
        TBLPROPERTIES ('kept'='yes') COMMENT "by name" """
    assert (explain(db, create).count("Task"), path.exists()) == (2, False)
    db.sql(create + "; ALTER INDEX by_name ON t SET IDXPROPERTIES ('team'='data')")
    (file,) = (path / "d=x").iterdir()
    assert file.read_text().startswith("name-0\t0\tfile:/")
    shown = db.sql("SHOW FORMATTED INDEX ON t")
    assert shown.column_names == ["idx_name", "tab_name", "col_names", "idx_tab_name", "idx_type", "comment"]
    assert rows_of(shown) == [("by_name", "t", "name, n", "it", "compact", "by name")]
    assert {("owner", "ops"), ("team", "data")} <= set(ask(db, "DESCRIBE INDEX by_name ON t"))
    assert db.table("t").indexes()[0].properties["team"] == "data"
    assert {("Table Type:", "INDEX_TABLE", ""), ("Table Parameter:", "kept", "yes")} <= set(
        ask(db, "DESC FORMATTED it")
    )
    assert indexes_used(db, QUERY) == ["by_name"]
    db.sql("DROP INDEX by_name ON t; DROP INDEX IF EXISTS by_name ON t")
    assert (ask(db, "SHOW TABLES"), path.exists(), db.table("t").indexes()) == ([("t",)], False, [])


def test_a_stale_or_damaged_index_table_is_never_wrong(db, tmp_path):
    make_table(db)
    db.sql("CREATE INDEX i ON TABLE t (name) AS 'COMPACT' IN TABLE it STORED AS TEXTFILE")
    db.sql(
        "INSERT OVERWRITE t PARTITION (d='y', h=0) VALUES (1, 'name-7', 0);"
        "INSERT INTO t VALUES (2, 'name-7', 0, 'z', 0)"
    )
    assert (ask(db, QUERY), indexes_used(db, QUERY)) == ([(1,), (2,), (307,)], ["i"])
    db.table("t").refresh_index("i")
    assert ask(db, "SELECT d, h FROM it WHERE name = 'name-7'") == [("y", 0), ("y", 1), ("z", 0)]
    (file,) = (tmp_path / "warehouse/it/d=y/h=1").iterdir()
    file.write_bytes(file.read_bytes().replace(b"name-7\x01", b"name-8\x01"))
    with pytest.warns(UserWarning, match="damaged"):
        assert ask(db, QUERY) == [(1,), (2,), (307,)]


def test_the_same_files_under_other_columns_are_not_covered(db, path):
    path.mkdir()
    (path / "a").write_text("x,y\ny,x\n")
    for name, columns in (("t", "a STRING, b STRING"), ("u", "b STRING, a STRING")):
        db.sql(
            f"CREATE EXTERNAL TABLE {name} ({columns}) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{path}'"
        )
    db.sql("CREATE INDEX i ON TABLE t (a) AS 'COMPACT'")
    assert ask(db, "SELECT a, b FROM u WHERE a = 'x'") == [("x", "y")]


@pytest.mark.parametrize("case", ["v9_mor_simple", "delta_partitioned", "iceberg_v2_position_deletes"])
def test_any_source_takes_the_statements(db, golden, case):
    location = golden(case) / "table"
    table = lakedex.open(location)
    db.sql(f"CREATE TABLE t USING {table.format} LOCATION '{location}'")
    column = table.schema.names[0]
    value = table.scan([column]).to_arrow()[0][0].as_py()
    query = f"SELECT * FROM t WHERE {column} = '{value}'"
    want = ask(db, query)
    db.sql(f"CREATE INDEX i ON TABLE t ({column}) AS 'COMPACT' STORED AS ORC; SET lakedex.index.use=always")
    table.create_index("from_python", column, kind="bitmap")
    assert [row[0] for row in ask(db, "SHOW INDEX ON t")] == ["from_python", "i"]
    assert (ask(db, query), indexes_used(db, query)) == (want, ["from_python", "i"])
    assert ask(db, f"SELECT DISTINCT {column} FROM default__t_i__ WHERE {column} = '{value}'") == [(value,)]
    db.sql("ALTER INDEX from_python ON t REBUILD; DROP TABLE t")
    assert (ask(db, "SHOW TABLES"), [index.name for index in table.indexes()]) == ([], ["from_python"])


def test_a_key_that_fills_files_in_a_sort_on_disk(path):
    rows = pa.table({"id": range(300_000), "k": [i % 1000 == 0 for i in range(300_000)]})
    lakedex.write(path, rows, key="id", options={"hoodie.copyonwrite.insert.split.size": 100_000})
    table = lakedex.open(path, options={"lakedex.spill.bytes": 1})
    for kind in ("compact", "bitmap"):
        table.create_index(kind, "k", kind=kind)
        counts = [table.scan("id", where=where, use_indexes=kind).explain().rows for where in ("k", "NOT k")]
        assert counts == [300, 299_700]


def test_a_plug_in(db, tmp_path, cli):
    plugin = Path(sys.executable).with_name("lakedex").resolve().parents[1] / "examples/libinitials.so"
    db.sql("CREATE TABLE t (city STRING); INSERT INTO t VALUES ('Accra'), ('Zagreb'); INSERT INTO t VALUES ('Lima')")
    shell = ("sql", "--warehouse", tmp_path / "warehouse", "-e")
    create, query = "CREATE INDEX i ON TABLE t (city) AS 'initials'", "SELECT * FROM t WHERE city = 'Lima'"
    assert "The kinds are: bitmap, compact" in cli(*shell, create, code=1).stderr
    told = cli(
        *shell, f"ADD PLUGIN '{plugin}'; ADD PLUGIN '{plugin}'; EXPLAIN {create}; {create}; EXPLAIN {query}"
    ).stdout
    assert [words in told for words in ("no index table", "Build tasks: 2", "indexes: i")] == [True] * 3
    assert (ask(db, "SHOW TABLES"), ask(db, query), indexes_used(db, query)) == ([("t",)], [("Lima",)], [])
    (tmp_path / "text.so").write_text("no library")
    with refused(tmp_path, "text.so"):
        db.sql(f"ADD PLUGIN '{tmp_path}/text.so'")


@pytest.mark.parametrize(
    ("sql", "kind", "words"),
    [
        ("CREATE INDEX i ON TABLE t (id) AS 'COMPACT'", "invalid_argument", ["'i' already"]),
        ("CREATE INDEX j ON TABLE t (d) AS 'COMPACT'", "invalid_argument", ["pruning"]),
        ("CREATE INDEX j ON TABLE t (nam) AS 'COMPACT'", "invalid_argument", ["'name'"]),
        ("CREATE INDEX j ON TABLE t (id) AS 'my.Handler'", "invalid_argument", ["bitmap, compact, covering"]),
        ("CREATE INDEX j ON TABLE t (id) AS 'COMPACT' PARTITIONED BY (h)", "invalid_argument", ["(d, h)"]),
        ("CREATE INDEX j ON TABLE t (id) AS 'COMPACT' IN TABLE t", "invalid_argument", ["exists"]),
        ("CREATE INDEX j ON TABLE t (id) AS 'COMPACT' LOCATION '{0}/t/d=x'", "invalid_argument", ["base table"]),
        ("CREATE INDEX j ON TABLE t (id) AS 'COMPACT' LOCATION '{0}/it'", "invalid_argument", ["not empty"]),
        ("CREATE INDEX j ON TABLE t (id) AS 'COVERING' STORED AS ORC", "invalid_argument", ["no index table"]),
        (
            "CREATE INDEX j ON TABLE t (name) AS 'COMPACT' ROW FORMAT DELIMITED FIELDS TERMINATED BY '-'",
            "invalid_argument",
            ["delimiter"],
        ),
        ("CREATE INDEX j ON TABLE it (name) AS 'COMPACT'", "invalid_argument", ["index table"]),
        ("ALTER INDEX j ON t REBUILD", "not_found", ["'j'"]),
        ("ALTER INDEX i ON t PARTITION (d='q') REBUILD", "not_found", ["partition"]),
        ("ALTER INDEX i ON t PARTITION (n=1) REBUILD", "invalid_argument", ["d, h"]),
        ("DROP INDEX j ON t", "not_found", ["'j'"]),
        ("DROP TABLE it", "invalid_argument", ["DROP INDEX"]),
        ("INSERT INTO it SELECT * FROM it", "invalid_argument", ["index table"]),
    ],
)
def test_what_is_refused(db, tmp_path, sql, kind, words):
    make_table(db, rows=8)
    db.sql("CREATE INDEX i ON TABLE t (name) AS 'COMPACT' IN TABLE it")
    with refused(tmp_path, *words, kind=kind):
        db.sql(sql.format(tmp_path / "warehouse"))

"""Tables that a catalog describes, in each of Hive's formats."""

import gzip
import json
import random
import shutil

import pytest

import lakedex
from support import refused
from support.sql import EVERY_TYPE, EVERY_VALUE, SERDES, STORAGES, ask, fill_with_every_value, rows_of

CSV = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "warehouse"


@pytest.mark.parametrize("name", STORAGES)
def test_every_type_comes_back(db, tmp_path, name):
    db.sql(f"CREATE TABLE t ({EVERY_TYPE}) {STORAGES[name]}")
    fill_with_every_value(db, "t", tmp_path)
    assert rows_of(db.sql("SELECT * FROM t ORDER BY id")) == EVERY_VALUE
    assert ask(db, "SELECT id, place.city FROM t WHERE price > 0") == [(2, "x")]


def test_lines_of_any_length_and_ending_across_pieces(db, path):
    generator = random.Random(1)
    lines = ["x" * generator.choice([0, 1, 50, 3000, 700_000 * (i % 500 == 0)]) + str(i) for i in range(4000)]
    path.mkdir()
    text = "\ufeff" + "".join(line + generator.choice(["\n", "\r\n", "\r"]) for line in lines)
    (path / "a").write_bytes(text.rstrip().encode())
    db.sql(f"CREATE EXTERNAL TABLE t (v STRING) STORED AS TEXTFILE LOCATION '{path}'")
    assert db.table("t").scan().to_arrow()["v"].to_pylist() == lines
    db.table("t").create_index("i", "v", kind="compact")
    wanted = lines[::7]
    found = db.table("t").lookup(db.table("t").scan().to_arrow()[::7], use_indexes="i")
    assert found.to_arrow()["v"].to_pylist() == wanted


def test_headers_hidden_files_and_compression(db, path):
    path.mkdir()
    (path / "a.csv").write_text("id,v\n1,a\n")
    (path / "b.csv.gz").write_bytes(gzip.compress(b"id,v\n2,\xff\n3\n"))
    for name in ("_SUCCESS", ".a.csv.crc"):
        (path / name).write_text("id,v\n9,z\n")
    db.sql(
        f"CREATE EXTERNAL TABLE t (id INT, v STRING) {CSV} LOCATION '{path}' "
        "TBLPROPERTIES ('skip.header.line.count'='1')"
    )
    db.sql("INSERT INTO t VALUES (4, 'd')")
    assert ask(db, "SELECT * FROM t") == [(1, "a"), (2, "\ufffd"), (3, None), (4, "d")]
    db.sql("DROP TABLE t")
    assert (path / "a.csv").exists()


@pytest.mark.parametrize(
    ("value", "why"), [("'a,b'", "delimiter"), ("'a' || chr(10)", "line break"), (r"'\N'", "null")]
)
def test_text_that_would_read_back_as_something_else_is_refused(db, warehouse, value, why):
    db.sql(f"CREATE TABLE t (v STRING) PARTITIONED BY (d INT) {CSV}")
    with refused(warehouse, why, "ESCAPED BY"):
        db.sql(f"INSERT INTO t VALUES ('fine', 1), ({value}, 2)")
    db.sql(rf"CREATE TABLE escaped (v STRING, n INT) {CSV} ESCAPED BY '\\'; INSERT INTO escaped VALUES ({value}, 2)")
    assert ask(db, "SELECT * FROM escaped") == ask(db, f"SELECT {value}, 2")


def test_partitions(db, warehouse, path):
    db.sql("""CREATE TABLE t (id INT) PARTITIONED BY (d STRING, h INT);
        INSERT INTO t VALUES (1, '../50%', 1), (2, NULL, 1);
        INSERT INTO TABLE t PARTITION (d='x', h=07) VALUES (3), (4);
        INSERT OVERWRITE TABLE t PARTITION (d='x', h) VALUES (5, 7), (6, 8)""")
    assert ask(db, "SELECT * FROM t") == [(1, "../50%", 1), (2, None, 1), (5, "x", 7), (6, "x", 8)]
    assert ask(db, "SHOW PARTITIONS t")[:3] == [
        ("d=..%2F50%25/h=1",),
        ("d=__HIVE_DEFAULT_PARTITION__/h=1",),
        ("d=x/h=7",),
    ]
    shutil.copytree(warehouse / "t/d=x/h=8", path)
    db.sql(f"ALTER TABLE t ADD PARTITION (d='far', h=0) LOCATION '{path}'; ALTER TABLE t DROP PARTITION (d='x')")
    assert ask(db, "SELECT id, d FROM t WHERE h <> 1") == [(6, "far")]
    db.sql("INSERT OVERWRITE TABLE t PARTITION (d='far', h=0) SELECT 1 WHERE false")
    assert ask(db, "SELECT id FROM t") == [(1,), (2,)]


def test_load_data(db, tmp_path, warehouse):
    (tmp_path / "a.csv").write_text("1,a\n")
    db.sql(f"CREATE TABLE t (id INT, v STRING) {CSV}; CREATE TABLE p (id INT, v STRING)")
    db.sql(f"LOAD DATA LOCAL INPATH '{tmp_path}/a.csv' INTO TABLE t;" * 2)
    assert ask(db, "SELECT * FROM t") == [(1, "a")] * 2
    with refused(warehouse, "a.csv", "parquet"):
        db.sql(f"LOAD DATA INPATH '{tmp_path}/a.csv' INTO TABLE p")
    db.sql(f"LOAD DATA INPATH '{tmp_path}/a.csv' OVERWRITE INTO TABLE t")
    assert (ask(db, "SELECT * FROM t"), (tmp_path / "a.csv").exists()) == ([(1, "a")], False)


def test_the_catalog(db, warehouse, tmp_path):
    db.sql("""CREATE DATABASE Shop;
              CREATE TABLE IF NOT EXISTS shop.T (ID INT COMMENT "it's", `a b` VARCHAR(3)) COMMENT 'c';
              CREATE TABLE IF NOT EXISTS shop.t (x INT); CREATE TABLE u AS SELECT 1 AS id;
              INSERT INTO shop.t (id) FROM u""")
    assert rows_of(db.sql("DESCRIBE shop.t")) == [("id", "int", "it's"), ("a b", "varchar(3)", "")]
    assert ("Table Parameter:", "comment", "c") in ask(db, "DESCRIBE FORMATTED shop.t")
    assert (ask(db, "SHOW TABLES"), ask(db, "SHOW TABLES IN shop LIKE 'x|t*'")) == ([("u",)], [("t",)])
    assert json.loads((warehouse / "_catalog/shop/t.json").read_text())["format_version"] == 1

    moved = lakedex.connect(warehouse.rename(tmp_path / "moved"))
    assert ask(moved, "USE shop; SELECT t.id, `a b` FROM t JOIN default.u USING (id)") == [(1, None)]
    moved.sql("DROP DATABASE shop CASCADE")
    assert (ask(moved, "SHOW DATABASES"), (tmp_path / "moved/shop.db/t").exists()) == ([("default",)], False)


@pytest.mark.parametrize(
    ("sql", "kind", "words"),
    [
        ("SELECT * FROM trip", "not_found", ["default.trip", "'trips'"]),
        ("USE nowhere", "not_found", ["nowhere"]),
        ("CREATE TABLE trips (a INT)", "invalid_argument", ["exists"]),
        ("CREATE TABLE `../t` (a INT)", "invalid_argument", ["cannot name"]),
        ("CREATE TABLE t (a INT, A INT)", "invalid_argument", ["two columns"]),
        ("CREATE TABLE t (a UUID)", "unsupported", ["line 1, column 19", "bigint"]),
        ("CREATE TABLE t (a INT) STORED AS AVRO", "unsupported", ["AVRO", "SEQUENCEFILE"]),
        ("CREATE TABLE t (a INT) ROW FORMAT SERDE 'my.SerDe'", "unsupported", ["my.SerDe", "LazySimpleSerDe"]),
        (f"CREATE TABLE t (a INT) ROW FORMAT SERDE '{SERDES}.OpenCSVSerde' STORED AS ORC", "unsupported", ["OrcSerde"]),
        ("CREATE TABLE t (a INT) STORED BY 'my.Handler'", "unsupported", ["my.Handler", "HBaseStorageHandler"]),
        ("CREATE TABLE t (a INT) LOCATION '{warehouse}'", "invalid_argument", ["delete the warehouse"]),
        ("CREATE TABLE t (a INT) TBLPROPERTIES ('lakedex.storage.secret'='x')", "invalid_argument", ["never stored"]),
        ("INSERT INTO trips VALUES (1, 2)", "invalid_argument", ["2 columns", "id"]),
        ("INSERT INTO trips VALUES ('one')", "invalid_argument", ["one"]),
        ("UPDATE trips SET id = 2", "unsupported", ["Hudi"]),
    ],
)
def test_what_is_refused(db, warehouse, sql, kind, words):
    db.sql("CREATE TABLE trips (id INT)")
    with refused(warehouse, *words, kind=kind):
        db.sql(sql.format(warehouse=warehouse))


@pytest.mark.parametrize("name", ["sequence", "rc"])
def test_a_file_that_was_cut_short_is_named(db, warehouse, name):
    db.sql(f"CREATE TABLE t {STORAGES[name]} AS SELECT range AS id FROM range(1000)")
    (file,) = (warehouse / "t").iterdir()
    file.write_bytes(file.read_bytes()[:-3])
    with pytest.raises(lakedex.Error, match=file.name):
        db.sql("SELECT sum(id) FROM t")


@pytest.mark.parametrize("delimiter", ["\t", " "])
def test_white_space_delimits_fields(db, tmp_path, delimiter):
    (tmp_path / "rows").write_text(f"1{delimiter}a\n")
    db.sql(f"""CREATE TABLE t (id INT, v STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '{delimiter}';
               LOAD DATA INPATH '{tmp_path}/rows' INTO TABLE t""")
    assert ask(db, "SELECT * FROM t") == [(1, "a")]

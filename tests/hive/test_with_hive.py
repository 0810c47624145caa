"""The same statements and files in Hive and in lakedex. Hive runs once, and each test checks a part of what it did."""

import json
from pathlib import Path
from string import Template

import pytest

import lakedex
from support.sql import EVERY_TYPE, EVERY_VALUE, SERDES, STORAGES, ask, fill_with_every_value, indexes_used, rows_of

FORMATS = ["textfile", "sequencefile", "rcfile"]
CODECS = "org.apache.hadoop.io.compress"
COMPRESSED = {
    "text_gzip": ("TEXTFILE", "GzipCodec", "RECORD"),
    "text_snappy": ("TEXTFILE", "SnappyCodec", "RECORD"),
    "records_zlib": ("SEQUENCEFILE", "DefaultCodec", "RECORD"),
    "blocks_snappy": ("SEQUENCEFILE", "SnappyCodec", "BLOCK"),
    "rc_bzip2": ("RCFILE", "BZip2Codec", "RECORD"),
}
PEOPLE = [(i, None if i % 97 == 0 else f"name-{i * 7 % 400}", i % 5) for i in range(12_000)]
ODD_TEXT = (
    '1,1.5,2026-1-2,2026-01-02 03:04:05.5,TRUE,1.005,"a\r\n+2.9, 1e3d,2026-02-30,2026-01-02,yes,1e2,b,extra\r'
    " 3,inf,26-01-02,2026-01-02T03:04:05,False,1000,\\N\n\n2147483648,-Infinity\n-.5,.5,2026-01-02 00:00:00,,,abc,"
)
EARLY = "1950-01-02 03:04:05.6789"
ODD_COLUMNS = "i INT, x DOUBLE, born DATE, seen TIMESTAMP, yes BOOLEAN, price DECIMAL(5,2), note STRING"
QUOTED_TEXT = 'a,"b,c","d""e"\n"f\\"g",h\\\\i, "j"\nk"l"m,,\nn\n'


def statements_of(name, folder):
    script = Template(Path(__file__).with_name("indexes.sql").read_text())
    lines = script.substitute(format=name, data=folder / "data" / name).split("\n", 1)[1]
    return [statement.strip() for statement in lines.split(";") if statement.strip()]


def write_for_hive(db, folder):
    (folder / "people.csv").write_text("".join(f"{i},{name or chr(92) + 'N'},{n}\n" for i, name, n in PEOPLE))
    db.sql(f"""CREATE TABLE people (id INT, name STRING, n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
               LOAD DATA LOCAL INPATH '{folder}/people.csv' INTO TABLE people;
               CREATE TABLE few STORED AS TEXTFILE PARTITIONED BY (n) AS SELECT * FROM people WHERE id < 200""")
    for name, storage in STORAGES.items():
        db.sql(f"CREATE TABLE ours_{name} ({EVERY_TYPE}) {storage}")
        fill_with_every_value(db, f"ours_{name}", folder)
        if name != "orc":
            db.sql(f"CREATE TABLE early_{name} {storage} AS SELECT TIMESTAMP '{EARLY}' AS seen")
        db.sql(f"CREATE INDEX {name} ON TABLE few (name) AS 'COMPACT' IN TABLE compact_{name} {storage}")
    db.sql("""CREATE TABLE many_sequence STORED AS SEQUENCEFILE AS SELECT * FROM people;
               CREATE TABLE many_rc STORED AS RCFILE AS SELECT * FROM people;
               CREATE INDEX bits ON TABLE many_rc (n) AS 'BITMAP' IN TABLE our_bits_rc;
               CREATE INDEX bits ON TABLE few (name) AS 'BITMAP' IN TABLE our_bits_text""")
    for name, columns, storage, text in [
        ("odd", ODD_COLUMNS, "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','", ODD_TEXT),
        ("quoted", "a STRING, b STRING, c STRING", f"ROW FORMAT SERDE '{SERDES}.OpenCSVSerde'", QUOTED_TEXT),
    ]:
        (folder / name).write_bytes(text.encode())
        db.sql(f"CREATE TABLE {name} ({columns}) {storage}; LOAD DATA INPATH '{folder / name}' INTO TABLE {name}")
    db.sql("""INSERT INTO quoted VALUES ('x,"y"', 'back\\slash', '')""")


def copy(source, target, storage, where="true"):
    return f"CREATE TABLE {target} {storage} AS SELECT * FROM {source} WHERE {where}"


@pytest.fixture(scope="module")
def db(hive):
    with lakedex.connect(hive.uri) as connection:
        write_for_hive(connection, hive.folder)
        yield connection


@pytest.fixture(scope="module")
def answers(hive, db):
    asked = {"merge": "SET hive.merge.mapfiles=false"}
    for name in FORMATS:
        folder = hive.folder / "data" / name
        asked[f"make {name}"] = f"""
            CREATE EXTERNAL TABLE made_{name} (id INT, name STRING, n INT) PARTITIONED BY (d STRING)
              STORED AS {name} LOCATION '{folder}';
            FROM people INSERT INTO made_{name} PARTITION (d='x') SELECT * WHERE id < 9000
                        INSERT INTO made_{name} PARTITION (d='y') SELECT * WHERE id >= 9000"""
        asked |= {f"{name} {i}": sql for i, sql in enumerate(statements_of(name, hive.folder))}
    for name, storage in STORAGES.items():
        asked[f"read {name}"] = f"SELECT * FROM ours_{name}"
        asked[f"write {name}"] = copy("ours_orc", f"theirs_{name}", storage)
        asked[f"compact {name}"] = f"SELECT * FROM compact_{name}"
    asked |= {name: f"SELECT * FROM {name}" for name in ("many_sequence", "many_rc", "quoted", "our_bits_text")}
    asked["odd"] = copy("odd", "odd_in_hive", "STORED AS RCFILE")
    asked["early orc"] = copy("early_text", "early_orc", "STORED AS ORC")
    asked |= {f"early in {name}": f"SELECT * FROM early_{name}" for name in STORAGES}
    asked["shown"] = "SHOW INDEX ON few"
    asked[
        "their bits"
    ] = """CREATE INDEX theirs ON TABLE few (name) AS 'BITMAP' WITH DEFERRED REBUILD IN TABLE their_bits;
        ALTER INDEX theirs ON few PARTITION (n=1) REBUILD; SELECT * FROM their_bits"""
    asked["bits"] = """SELECT a.n, b.n, EWAH_BITMAP_EMPTY(EWAH_BITMAP_AND(a.`_bitmaps`, b.`_bitmaps`))
        FROM our_bits_rc a JOIN our_bits_rc b ON a.`_offset` = b.`_offset` WHERE a.n = 3"""
    for name, (container, codec, unit) in COMPRESSED.items():
        asked[
            name
        ] = f"""SET hive.exec.compress.output=true; SET mapreduce.output.fileoutputformat.compress.type={unit};
            SET mapreduce.output.fileoutputformat.compress.codec={CODECS}.{codec};
            SET io.seqfile.compress.blocksize=20000;
            SET hive.io.rcfile.record.interval=1000; {copy("people", name, f"STORED AS {container}", "id < 3000")}"""
    return hive.ask(asked)


def as_hive_prints(rows):
    def cell(value):
        if isinstance(value, str):
            return cell(json.loads(value)) if value.startswith("[") else value.strip()
        return "NULL" if value is None else str(value)

    return sorted([cell(value) for value in row] for row in rows if list(row) not in ([""], [None]))


def with_sorted_offsets(rows, without=frozenset()):
    def cell(text):
        return str(sorted(set(json.loads(text)) - without)) if text.startswith("[") else text

    return sorted([cell(text) for text in row] for row in as_hive_prints(rows))


@pytest.mark.parametrize("name", FORMATS)
def test_one_script_gives_the_same_rows_and_offsets(hive, answers, tmp_path, name):
    db = lakedex.connect(tmp_path)
    # Hive gives an RCFile's first row the offset at which the file that it read before ended.
    stale = {file.stat().st_size for file in hive.folder.glob(f"data/{name}/d=*/*") if name == "rcfile"}
    for i, sql in enumerate(statements_of(name, hive.folder)):
        theirs = answers[f"{name} {i}"]
        if sql.startswith("SHOW TABLES"):
            theirs = [row for row in theirs if not row[0].startswith("made_")]
        assert with_sorted_offsets(rows_of(db.sql(sql))) == with_sorted_offsets(theirs, stale), sql
    assert len(db.sql(f"SELECT * FROM default__t_{name}_by_name__")) == 802
    db.sql("SET hive.optimize.index.filter.compact.minsize=0")
    assert indexes_used(db, f"SELECT * FROM t_{name} WHERE name = 'name-7'") == ["by_name"]


@pytest.mark.parametrize("name", STORAGES)
def test_each_reads_the_others_tables_of_every_type(db, answers, name):
    assert answers[f"read {name}"] == answers["read orc"]
    assert answers[f"read {name}"][0][:9] == [
        *("1", "true", "-128", "-32768", str(-(2**63)), "1.5", "1.0E-300", "-1234567890123456.7891", "é|,=\\ x")
    ]
    assert rows_of(db.table(f"theirs_{name}").scan().to_arrow()) == EVERY_VALUE


def test_a_fraction_of_a_second_before_1970(db, answers):
    for name in STORAGES:
        assert answers[f"early in {name}"] == [[EARLY]], name
        assert ask(db, f"SELECT seen::VARCHAR FROM early_{name}") == [(EARLY,)], name
    with pytest.raises(lakedex.Error, match="before 1970"):
        db.sql("INSERT INTO early_orc SELECT * FROM early_text")


@pytest.mark.parametrize("name", STORAGES)
def test_hive_reads_our_index_table(db, answers, name):
    assert len(answers[f"compact {name}"]) == 200
    assert as_hive_prints(answers[f"compact {name}"]) == as_hive_prints(ask(db, "SELECT * FROM compact_parquet"))


@pytest.mark.parametrize("name", ["many_sequence", "many_rc"])
def test_hive_reads_a_file_with_sync_markers(answers, name):
    assert as_hive_prints(answers[name]) == as_hive_prints(PEOPLE)


@pytest.mark.parametrize("name", COMPRESSED)
def test_compressed_files_are_read_and_indexed(db, answers, name):
    assert rows_of(db.sql(f"SELECT * FROM {name} ORDER BY id")) == PEOPLE[:3000]
    for kind in ("compact", "bitmap", "locator"):
        db.sql(f"CREATE INDEX {kind} ON TABLE {name} (id) AS '{kind}'")
        scan = db.table(name).scan(where="id IN (0, 1000, 1001, 2999)", use_indexes=kind)
        assert (rows_of(scan.to_arrow()), scan.explain().indexes) == (
            [PEOPLE[i] for i in (0, 1000, 1001, 2999)],
            [kind],
        )


def test_odd_text_is_read_as_hive_reads_it(db, answers):
    assert len(answers["quoted"]) == 5
    assert as_hive_prints(ask(db, "SELECT * FROM quoted")) == as_hive_prints(answers["quoted"])
    assert ['x,"y"', "back\\slash", ""] in answers["quoted"]
    assert rows_of(db.sql("SELECT * FROM odd")) == rows_of(db.sql("SELECT * FROM odd_in_hive"))
    assert len(db.sql("SELECT * FROM odd")) == 6


def test_bitmaps_are_hives(answers):
    assert len(answers["their bits"]) == 40
    assert sorted(answers["their bits"]) == sorted(row for row in answers["our_bits_text"] if row[-1] == "1")
    assert sorted(answers["bits"]) == [["3", str(n), "false" if n == 3 else "true"] for n in range(5)]


def test_hive_lists_our_indexes(answers):
    assert ["orc", "few", "name", "compact_orc", "compact"] in [row[:5] for row in as_hive_prints(answers["shown"])]


def test_an_index_that_hive_made_is_taken_over(db, answers):
    query, count = "SELECT id FROM few WHERE name = 'name-7'", "SELECT count(*) FROM their_bits"
    assert ("theirs", "few", "name", "their_bits", "bitmap", "") in ask(db, "SHOW INDEX ON few")
    assert ask(db, count) == [(40,)]
    db.sql("ALTER INDEX theirs ON few REBUILD")
    assert ask(db, count) == [(200,)]
    assert db.table("few").scan(where="name = 'name-7'", use_indexes="theirs").explain().indexes == ["theirs"]
    assert ask(db, query) == [(1,)]
    db.sql("DROP INDEX theirs ON few")
    assert ("their_bits",) not in ask(db, "SHOW TABLES")


def test_the_metastore_keeps_databases_partitions_and_every_kind_of_index(hive):
    db = lakedex.connect(hive.uri)
    db.sql("""CREATE DATABASE shop; USE shop; CREATE TABLE t (id INT, v STRING) PARTITIONED BY (d STRING, h INT);
        INSERT INTO t VALUES (1, 'a', 'a/b 50%', 1), (2, 'b', NULL, 2), (3, 'c', 'z', 2);
        CREATE INDEX c ON TABLE t (id) AS 'COVERING' IDXPROPERTIES ('include'='v');
        CREATE INDEX k ON TABLE t (v) AS 'COMPACT' PARTITIONED BY (d);
        ALTER INDEX c ON t SET IDXPROPERTIES ('comment'='one'); ALTER INDEX k ON t SET IDXPROPERTIES ('comment'='two');
        ALTER TABLE t DROP PARTITION (d='z'); ALTER INDEX k ON t REBUILD""")
    other = lakedex.connect(hive.uri)
    assert ask(other, "SELECT * FROM shop.t") == [(1, "a", "a/b 50%", 1), (2, "b", None, 2)]
    assert [(row[0], row[5]) for row in ask(other, "SHOW INDEX ON shop.t")] == [("c", "one"), ("k", "two")]
    assert ask(other, "SELECT v, d FROM shop.shop__t_k__") == [("a", "a/b 50%"), ("b", None)]
    other.sql("DROP DATABASE shop CASCADE")
    assert ("shop",) not in ask(other, "SHOW DATABASES")
    assert not (hive.folder / "warehouse/shop.db/t").exists()

"""What holds in every catalog that commits Iceberg tables. `theirs` is PyIceberg's client of the same catalog."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pyarrow as pa

import lakedex
from support import assert_same_rows
from support.iceberg import numbered


def take_turns(db, theirs, database):
    db.sql(f"""
        CREATE DATABASE {database}; USE {database};
        CREATE TABLE t (id BIGINT COMMENT 'the key', part BIGINT, value STRING) USING iceberg PARTITIONED BY (part)
          TBLPROPERTIES (primaryKey = 'id', 'write.merge.mode' = 'merge-on-read');
        INSERT INTO t VALUES (1, 1, 'a'), (2, 0, 'a');
        CREATE INDEX by_value ON TABLE t (value) AS 'covering';
        ALTER TABLE t SET TBLPROPERTIES ('owner.team' = 'sales');
    """)
    table = db.table("t")
    their_table = theirs.load_table(f"{database}.t")
    their_table.append(numbered([3]).cast(their_table.schema().as_arrow()))
    assert table.upsert(numbered([3, 4], "b")).updated == 1
    db.sql("ALTER TABLE t ADD COLUMNS (more INT); DELETE FROM t WHERE id = 1")
    db.sql("CREATE TABLE u USING iceberg AS SELECT * FROM t")
    want = pa.concat_tables([numbered([2]), numbered([3, 4], "b")]).append_column("more", pa.nulls(3, pa.int32()))
    for name in "tu":
        assert_same_rows(theirs.load_table(f"{database}.{name}").scan().to_arrow(), want)
    their_table.refresh()
    assert (their_table.properties["owner.team"], their_table.schema().find_field("id").doc) == ("sales", "the key")
    assert "by_value" in str(db.sql("SHOW INDEX ON t").to_pylist())

    db.sql("DROP INDEX by_value ON t; DROP TABLE u")
    db.sql("ALTER TABLE t SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '0')")
    assert len(table.clean().instants) == 4
    db.sql(f"CREATE TABLE again USING iceberg LOCATION '{their_table.refresh().metadata_location}'")
    assert_same_rows(db.sql("SELECT * FROM again"), want)
    assert db.sql("SHOW TABLES").column(0).to_pylist() == ["again", "t"]
    assert database in db.sql("SHOW DATABASES").column(0).to_pylist()


def overtake(db, theirs, name, before_commit):
    """`before_commit(rival)` makes the catalog run `rival` once, just before it takes lakedex's next commit."""
    their_table = theirs.create_table(name, numbered([]).schema)
    their_table.append(numbered([1, 2]))
    before_commit(lambda: their_table.append(numbered([3, 9])))
    commit = db.table(name).upsert(numbered([1, 3], "b"), key="id")
    assert (commit.updated, commit.inserted) == (2, 0)
    assert_same_rows(
        their_table.refresh().scan().to_arrow(), pa.concat_tables([numbered([2, 9]), numbered([1, 3], "b")])
    )


def _write_rounds(uri, options, name, writer, rounds):
    db = lakedex.connect(uri, options=options)
    for number in range(rounds):
        db.sql(f"UPDATE {name} SET part = part + 1 WHERE id = 0")
        db.table(name).upsert(numbered([100 * (writer + 1) + number, 1 + number]))


def race(uri, options, name, properties="", rounds=3, writers=8):
    """Each adds to one counter, and upserts keys of its own and keys that all have."""
    db = lakedex.connect(uri, options=options)
    db.sql(
        f"CREATE TABLE {name} USING iceberg TBLPROPERTIES (primaryKey = 'id' {properties}) "
        "AS SELECT 0::BIGINT id, 0::BIGINT part, 'a' AS value"
    )
    with ProcessPoolExecutor(writers, multiprocessing.get_context("fork")) as pool:
        for done in [pool.submit(_write_rounds, uri, options, name, writer, rounds) for writer in range(writers)]:
            done.result()
    keys = [100 * (writer + 1) + number for writer in range(writers) for number in range(rounds)] + list(
        range(1, rounds + 1)
    )
    want = pa.concat_tables([numbered(keys), numbered([0]).set_column(1, "part", [[rounds * writers]])])
    assert_same_rows(db.table(name).scan().to_arrow(), want)
    return want

"""Changes by a filter, dry runs, parameters, frames, versions, metadata, describe and pickling, on each format."""

import datetime
import json
import logging
import multiprocessing
import pickle
import re

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lakedex
from support import folder_state, read_rows, refused

KINDS = [(format, table_type) for format in ("hudi", "delta", "iceberg") for table_type in ("cow", "mor")]


def trips(*rows):
    schema = pa.schema({"id": pa.int64(), "ts": pa.int64(), "city": pa.string(), "fare": pa.float64()})
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


@pytest.fixture(params=KINDS, ids="-".join)
def table(request, path):
    format, table_type = request.param
    rows = trips((1, 5, "Oslo", 10.0), (2, 5, "Oslo", 20.0), (3, 5, "Lima", 30.0))
    lakedex.write(path, rows, format=format, table_type=table_type, key="id", precombine="ts", partition_by="city")
    return lakedex.open(path)


@pytest.fixture
def named(db, table):
    db.sql(f"CREATE TABLE trips USING {table.format} LOCATION '{table.path}'")
    return db


def test_update(table, path, cli):
    assert table.update({"fare": "fare * 2"}, where="city = 'Oslo'").updated == 2
    assert table.update({"FARE": None, "ts": 6}, where=pc.field("id") == 3).updated == 1
    assert table.update({"fare": 0.1}, where="id = 9").instant is None
    assert json.loads(cli("update", path, "--set", "fare=coalesce(fare, 0) + 1", "--json").stdout)["updated"] == 3
    assert read_rows(path, "id", "ts", "fare") == [(1, 5, 21), (2, 5, 41), (3, 6, 1)]
    for values, word in [
        ({"fair": "1"}, "fare"),
        ({"id": "id + 1"}, "key"),
        ({"fare": "1), ts = (7"}, "one SQL"),
        ({}, "name"),
        ({"fare": "Oslo -- a city"}, "single quotes"),
    ]:
        with refused(path, word):
            table.update(values)


@pytest.mark.parametrize("options", [{}, {"lakedex.spill.bytes": 1}], ids=["held", "spilled"])
def test_overwrite_by_a_filter(table, path, options):
    table = lakedex.open(path, options=options)
    commit = table.overwrite(
        trips((2, 1, "Oslo", 21.0), (4, 2, "Rome", 41.0), (4, 1, "Rome", 40.0)), where="fare >= 20"
    )
    assert (commit.inserted, commit.deleted) == (2, 2)
    assert read_rows(path, "id", "fare") == [(1, 10), (2, 21), (4, 41)]
    with refused(path, "row 2", "does not match"):
        table.overwrite(trips((7, 1, "Oslo", 50.0), (8, 1, "Oslo", None)), where="fare >= 20")
    with refused(path, "key", "stays"):
        table.overwrite(trips((1, 9, "Oslo", 50.0)), where="fare >= 20")
    with refused(path, "lack", "fare"):
        table.overwrite(trips().drop_columns("fare"), where="id = 1")
    assert table.overwrite(trips(), where="id = 1").deleted == 1


@pytest.mark.parametrize("format", ["hudi", "delta", "iceberg"])
def test_overwrite_by_a_filter_needs_no_key(path, format, cli, tmp_path):
    lakedex.write(path, trips((1, 1, "Oslo", 1.0), (1, 1, "Lima", 2.0)), format=format, operation="insert")
    (tmp_path / "new.csv").write_text("id,ts,city,fare\n5,1,Oslo,3\n5,1,Oslo,3\n")
    cli("write", path, tmp_path / "new.csv", "--replace-where", "city = 'Oslo'")
    assert read_rows(path, "id", "fare") == [(1, 2), (5, 3), (5, 3)]


def test_a_dry_run_counts_and_changes_nothing(table, path, named, cli):
    table.upsert(trips((2, 6, "Oslo", 22.0)))
    before = folder_state(path)
    oslo = next(group.partition for group in table.files() if "Oslo" in group.partition)
    assert table.delete(where="fare > 15", dry_run=True).deleted == 2
    assert table.delete(trips((1, 0, "Oslo", 0.0), (9, 0, "Oslo", 0.0)), dry_run=True).deleted == 1
    assert table.delete_partitions([oslo], dry_run=True).deleted == 2
    assert table.update({"fare": "0"}, dry_run=True).updated == 3
    assert table.overwrite(trips((7, 1, "Lima", 1.0)), dry_run=True).deleted == 1
    assert table.overwrite(trips(), where="id < 3", dry_run=True).deleted == 2
    assert named.sql("DELETE FROM trips WHERE id > 1", dry_run=True)["deleted"].to_pylist() == [2]
    assert "Would delete 1 row" in cli("delete", path, "--where", "id = 1", "--dry-run").stderr
    with refused(path, "dry run", "DROP TABLE"):
        named.sql("DROP TABLE trips", dry_run=True)
    assert folder_state(path) == before


@pytest.mark.parametrize(
    "frame", [pa.table, pd.DataFrame, pl.DataFrame, pl.LazyFrame], ids=["Arrow", "pandas", "Polars", "lazy"]
)
def test_parameters_and_frames(db, path, frame):
    lakedex.write(path, trips((1, 1, "Oslo", 1.0), (2, 1, "it's ?", 2.0)), key="id")
    db.sql(f"CREATE TABLE trips USING hudi LOCATION '{path}'")
    merge = """MERGE INTO trips USING fixes ON trips.id = fixes.id
        WHEN MATCHED AND trips.city = ? THEN UPDATE SET fare = fixes.fare + ?;
        SELECT fare, '?' AS mark FROM trips WHERE id = ?"""
    fixes = {"Fixes": frame({"id": [1, 2], "fare": [7.0, 8.0]})}
    assert db.sql(merge, ["it's ?", 100, 2], tables=fixes).to_pylist() == [{"fare": 108, "mark": "?"}]
    assert db.sql("SELECT fare FROM trips WHERE city = $city", {"city": "Oslo"})[0].to_pylist() == [1]
    with refused(path, "3 parameters", "2 values"):
        db.sql(merge, ["Oslo", 1], tables=fixes)
    with refused(path, "$b"):
        db.sql("DELETE FROM trips WHERE id = $a; DELETE FROM trips WHERE id = $b", {"a": 1})
    with refused(path, "another name"):
        db.sql("DELETE FROM trips", tables={"trips": fixes["Fixes"]})


@pytest.mark.parametrize("name", ["_lakedex_position", "_lakedex_file", "_lakedex_deletes"])
def test_a_column_cannot_pass_for_an_address(path, name):
    lakedex.write(path, pa.table({"id": [1, 2], "v": [1, 2], name: [1, 0]}), format="delta", key="id")
    with refused(path, name, "Rename"):
        lakedex.open(path).update({"v": 9}, where="id = 1")


def test_an_earlier_version(table, path, named):
    first = table.history()[-1]
    table.update({"fare": "fare + 1"})
    old = lakedex.open(path, as_of=first.instant)
    old.create_index("by_fare", "fare", "id")
    scan = old.scan(["id"], where="fare = 20", use_indexes=["by_fare"])
    assert (scan.to_arrow()[0].to_pylist(), scan.explain().files_read) == ([2], 0)
    assert (old.describe().version, old.check().ok) == (first.instant, True)
    for change in (lambda: old.delete(where="id = 1"), lambda: old.upsert(trips()), lambda: old.update({"fare": 1})):
        with refused(path, "as_of"):
            change()
    gain = "SELECT sum(b.fare - a.fare) FROM trips {} a JOIN trips b USING (id)"
    assert named.sql(gain.format(f"VERSION AS OF {first.instant}"))[0].to_pylist() == [3]
    assert named.sql(gain.format(f"FOR TIMESTAMP AS OF '{first.time}'"))[0].to_pylist() == [3]
    assert named.sql(f"SELECT trips.fare FROM default.trips VERSION AS OF '{first.instant}' WHERE id = 1")[
        0
    ].to_pylist() == [10]
    with refused(path, "expected a time"):
        named.sql("FROM trips TIMESTAMP AS OF 'yesterday'")


def test_history_has_times_and_metadata(table, path, named, cli):
    table.upsert(trips((4, 1, "Oslo", 1.0)), metadata={"job": "nightly ✓", "run": 7})
    named.sql("DELETE FROM trips WHERE id = 4", metadata={"why": "a test"})
    cli("delete", path, "--where", "id = 1", "--metadata", "by=me")
    writes = [entry for entry in table.history() if entry.inserted or entry.deleted]
    assert [entry.metadata for entry in writes] == [
        {},
        {"job": "nightly ✓", "run": "7"},
        {"why": "a test"},
        {"by": "me"},
    ]
    now = datetime.datetime.now(datetime.timezone.utc)
    assert all(abs(now - entry.time) < datetime.timedelta(minutes=5) for entry in table.history())
    shown = json.loads(cli("history", path, "--json").stdout)[0]["time"]
    assert datetime.datetime.fromisoformat(shown.replace("Z", "+00:00")) == writes[0].time
    with refused(path, "reserved"):
        table.upsert(trips((5, 1, "Oslo", 1.0)), metadata={"lakedex.keys.1": "x"})


def test_describe(request, table, path, cli):
    format, table_type = request.node.callspec.params["table"]
    table.create_index("by_fare", "fare")
    about = table.describe()
    assert (about.format, about.table_type, about.schema) == (format, table_type, table.schema)
    assert (about.key, about.precombine, about.partition_by) == (["id"], ["ts"], ["city"])
    assert [index.name for index in about.indexes] == ["by_fare"]
    assert (
        json.loads(cli("describe", path, "--json", "--table-format", format).stdout)["settings"] == about.settings != {}
    )
    assert re.search(r"precombine +ts", cli("describe", path).stdout)
    page = cli("report", path, "--output", "-").stdout
    assert all(name in page for name in [*about.settings, f"{table.history()[0].time:%Y-%m-%dT%H:%M}"])


def test_the_report_shows_only_stored_values_as_bounds(table, path, cli):
    page = cli("report", path, "--output", "-").stdout
    assert sorted(re.findall(r"<title>([\d.]+ to [\d.]+) in", page)) == [
        "1 to 2",
        "10 to 20",
        "3 to 3",
        "30 to 30",
        "5 to 5",
        "5 to 5",
    ]


def test_rollback_takes_the_upkeep_with_it(table, path):
    before = read_rows(path)
    instant = table.upsert(trips((1, 6, "Oslo", 11.0), (4, 1, "Oslo", 40.0))).instant
    table.compact()
    assert table.cluster(sort_by="fare").instant
    assert len(table.rollback(instant, dry_run=True).instants) > 1
    table.rollback(instant)
    assert (read_rows(path), table.check().ok) == (before, True)
    instant = table.upsert(trips((5, 1, "Oslo", 1.0))).instant
    table.upsert(trips((6, 1, "Oslo", 1.0)))
    with refused(path, "cannot roll back"):
        table.rollback(instant)


def test_tables_and_scans_pickle(table, path):
    first = table.history()[-1].instant
    scans = [table.scan("id", where=pc.field("fare") > 15), table.lookup(pa.table({"id": [2, 3]}), "id")]
    table.delete(where="id = 3")
    old, changes = lakedex.open(path, as_of=first), table.changes(first)
    table.delete(where="id = 2")
    assert [sorted(pickle.loads(pickle.dumps(scan)).to_arrow()[0].to_pylist()) for scan in scans] == [[2, 3]] * 2
    assert [pickle.loads(pickle.dumps(one)).count_rows() for one in (table, old, changes)] == [1, 3, 1]


def test_a_table_of_a_catalog_goes_to_a_process_pool(db, path, tmp_path):
    lakedex.write(path, trips((1, 1, "Oslo", 1.0)), format="delta", key="id")
    db.sql(f"CREATE TABLE trips USING delta LOCATION '{path}'")
    tables = [db.table("trips"), lakedex.open("trips", catalog=tmp_path / "warehouse")]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(lakedex.Table.count_rows, tables) == [1, 1]


def test_a_notebook_shows_text_as_text(tmp_path):
    path = tmp_path / "<i>"
    commit = lakedex.write(path, trips((1, 1, "<b>", 1.0)), key="id")
    table = lakedex.open(path)
    assert "&lt;i&gt;" in table._repr_html_()
    assert "<td>&lt;b&gt;</td>" in table.scan()._repr_html_()
    assert commit.instant in commit._repr_html_()


def test_messages_go_to_logging(path, caplog):
    with caplog.at_level(logging.INFO, logger="lakedex"), pytest.warns(match="tune Spark") as warned:
        lakedex.write(path, trips((1, 1, "Oslo", 1.0)), key="id", options={"hoodie.upsert.shuffle.parallelism": 2})
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING"]
    assert "inserted=1" in caplog.text
    assert warned[0].filename == __file__

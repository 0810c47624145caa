"""Iceberg tables with no catalog. PyIceberg is the judge."""

import datetime
import decimal
import json
import shutil
import uuid

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyiceberg.expressions import EqualTo, GreaterThanOrEqual, LessThanOrEqual

import lakedex
from support import assert_same_rows, read_rows, refused
from support.delta import Turn
from support.iceberg import GOLDEN, KINDS, assert_all_read, by_pyiceberg, create, edit_metadata, metadata_file, numbered

UTC = datetime.UTC
EVERY_TYPE = pa.table(
    {
        "id": [1, 2, 3, 4],
        "int": pa.array([-(2**31) + 20, -1, 0, None], pa.int32()),
        "long": [-11, 2**63 - 1, 0, None],
        "float": pa.array([0.1, -0.0, 1e30, None], pa.float32()),
        "double": [0.5, -(2.0**100), 2.0**-100, None],
        "flag": [True, False, True, None],
        "text": ["", "null", "é/😀 a=b%" * 5, None],
        "bytes": [b"", b"\xff" * 20, b"\x00a", None],
        "small": pa.array(
            [decimal.Decimal(text) for text in ("-0.05", "999.99", "1.28")] + [None], pa.decimal128(5, 2)
        ),
        "medium": pa.array([-1, 10**17, 0, None], pa.decimal128(18, 0)),
        "large": pa.array([-(10**27), 10**27, 0, None], pa.decimal128(38, 10)),
        "date": [datetime.date(1969, 12, 31), datetime.date(1, 1, 1), datetime.date(9999, 12, 31), None],
        "time": [datetime.time(0), datetime.time(23, 59, 59, 999999), datetime.time(1), None],
        "local": [
            datetime.datetime(1969, 12, 31, 23, 59, 59, 999999),
            datetime.datetime(1970, 1, 1),
            datetime.datetime(2400, 2, 29, 5),
            None,
        ],
        "instant": [datetime.datetime(year, 3, 1, tzinfo=UTC) for year in (1500, 1970, 2026)] + [None],
        "list": [[1, None], [], None, [2]],
        "map": pa.array([[(1, "a")], [], None, [(2, None)]], pa.map_(pa.int64(), pa.string())),
        "place": [{"city": "Oslo", "zip": 1}, {"city": None, "zip": 2}, None, {"city": "Lima", "zip": None}],
    }
)
PLAIN_COLUMNS = EVERY_TYPE.column_names[1:-3]


def files_of(path):
    table = by_pyiceberg(path)
    return [
        entry.data_file
        for manifest in table.current_snapshot().manifests(table.io)
        for entry in manifest.fetch_manifest_entry(table.io)
    ]


def shifted(rows):
    """Each row takes the values of the next."""
    return rows.take([*range(1, len(rows)), 0]).set_column(0, "id", rows["id"])


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_type_is_written_changed_and_found_by_its_bounds(path, kind):
    create(path, EVERY_TYPE, kind, key="id")
    changed = shifted(EVERY_TYPE).slice(0, 2)
    assert lakedex.write(path, changed).updated == 2
    want = pa.concat_tables([changed, EVERY_TYPE.slice(2)])
    assert_all_read(path, want)
    for column in set(PLAIN_COLUMNS) - {"flag", "float"}:
        for value in set(want[column].drop_null().to_pylist()):
            for test in (LessThanOrEqual, GreaterThanOrEqual):
                assert value in by_pyiceberg(path).scan(test(column, value), (column,)).to_arrow()[column].to_pylist()


@pytest.mark.parametrize(
    "terms",
    [
        [name for name in PLAIN_COLUMNS if name != "float"] + ["place.city"],
        [f"bucket(7, {name})" for name in PLAIN_COLUMNS if name not in ("float", "double", "flag")],
        [f"truncate(3, {name})" for name in ("int", "long", "text", "bytes", "small", "large")],
        ["year(date)", "month(local)", "day(instant)"],
        ["month(date)", "hours(local)", "years(instant)"],
    ],
    ids=lambda terms: terms[0],
)
def test_partition_values_are_those_that_pyiceberg_computes(path, terms):
    create(path, EVERY_TYPE, key="id", partition_by=terms)
    lakedex.write(path, shifted(EVERY_TYPE))
    assert_same_rows(lakedex.open(path).scan().to_arrow(), shifted(EVERY_TYPE))
    table = by_pyiceberg(path)
    for file in files_of(path):
        for row in pq.read_table(file.file_path, partitioning=None).to_pylist():
            for number, field in enumerate(table.spec().fields):
                name = table.schema().find_column_name(field.source_id)
                value = (row["place"] or {}).get("city") if "." in name else row[name]
                if isinstance(value, datetime.date | datetime.time):
                    value = EqualTo(name, value).bind(table.schema()).literal.value
                assert file.partition[number] == field.transform.transform(table.schema().find_type(field.source_id))(
                    value
                ), name
    for value in ("", "null", EVERY_TYPE["text"][2].as_py()):
        assert table.scan(EqualTo("text", value), ("text",)).to_arrow()["text"].to_pylist() == [value]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize("name", [name for name in GOLDEN if name not in ("iceberg_v1", "iceberg_pyiceberg")])
def test_a_table_of_spark_takes_changes_where_it_was_copied_to(golden, name, table_type):
    path = golden(name) / "table"
    table = lakedex.open(path, key="id", options={"hoodie.datasource.write.table.type": table_type})
    table.check(repair=True)
    first = table.history()[0].instant
    earlier = table.scan(as_of=first).to_arrow()
    turn = Turn(table.scan().to_arrow(), 10**6)
    assert table.upsert(turn.batch).updated == len(turn.updated)
    table.delete(where=pc.field("id").isin(turn.deleted))
    assert_same_rows(table.scan().to_arrow(), turn.after)
    table.compact()
    table.archive()
    moved = shutil.move(path, path.with_name("moved"))
    assert_same_rows(lakedex.open(moved).scan().to_arrow(), turn.after)
    assert_same_rows(lakedex.open(moved).scan(as_of=first).to_arrow(), earlier)
    assert lakedex.open(moved, key="id").check().problems == []


@pytest.mark.parametrize(("name", "word"), [("iceberg_v1", "format-version"), ("iceberg_pyiceberg", "catalog")])
def test_a_table_that_cannot_be_committed_to_is_refused(golden, name, word):
    table = lakedex.open(golden(name) / "table", key="id")
    with refused(table.path, word, kind="unsupported"):
        table.delete(where="true")


def test_a_metadata_file_is_only_read(path):
    create(path, numbered([1]), key="id")
    with refused(path, "folder", kind="unsupported"):
        lakedex.open(metadata_file(path)).upsert(numbered([2]))


@pytest.mark.parametrize(("version", "ending"), [(2, "parquet"), (3, "puffin")])
def test_a_data_file_has_one_file_of_deletes_which_leaves_with_it(path, version, ending):
    create(path, numbered(range(100)), ("mor", version), key="id")
    for key in (1, 2, 3):
        lakedex.open(path).delete(where=f"id = {key}")
    assert [(file.record_count, file.file_path.rpartition(".")[2]) for file in files_of(path) if file.content] == [
        (3, ending)
    ]
    summary = by_pyiceberg(path).current_snapshot().summary
    assert (summary.operation.value, summary["total-position-deletes"], summary["total-records"]) == (
        "delete",
        "3",
        "100",
    )
    lakedex.open(path).compact()
    assert [file.record_count for file in files_of(path)] == [97]
    assert by_pyiceberg(path).current_snapshot().summary.operation.value == "replace"


@pytest.mark.parametrize("mode", ["merge", "update", "delete"])
def test_each_kind_of_change_follows_its_own_mode(db, mode):
    db.sql(
        f"CREATE TABLE t USING iceberg TBLPROPERTIES ('write.{mode}.mode' = 'merge-on-read') "
        "AS SELECT * FROM range(9) r(id), (SELECT 0 v)"
    )
    statements = {
        "merge": "MERGE INTO t USING (SELECT 1 id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = 1",
        "update": "UPDATE t SET v = 2 WHERE id = 2",
        "delete": "DELETE FROM t WHERE id = 3",
    }
    for kind, sql in statements.items():
        db.sql(sql)
        assert bool(by_pyiceberg(db.table("t").path).current_snapshot().summary["added-delete-files"]) == (kind == mode)


def test_the_key_is_the_identifier_fields(path):
    create(path, numbered([1, 2]), key=["id", "part"])
    assert by_pyiceberg(path).schema().identifier_field_names() == {"id", "part"}
    edit_metadata(path, lambda table: table.update(properties={}))
    assert lakedex.write(path, numbered([2, 3], "b")).updated == 1
    assert lakedex.open(path).upsert(numbered([9], "a"), key="value").updated == 1


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_row_leaves_the_partition_of_an_earlier_spec(path, kind):
    create(path, numbered(range(4)), kind, key="id", partition_by="part")

    def evolve(table):
        field = {"name": "value", "transform": "identity", "source-id": 3, "field-id": 1001}
        table["partition-specs"].append({"spec-id": 1, "fields": [field]})
        table.update({"default-spec-id": 1, "last-partition-id": 1001})

    edit_metadata(path, evolve)
    table = lakedex.open(path)
    table.upsert(pa.table({"id": [0], "part": [7]}), partial=True)
    table.upsert(numbered([1], "b"))
    table.delete(where="id = 2")
    assert_all_read(path, pa.table({"id": [0, 1, 3], "part": [7, 1, 1], "value": ["a", "b", "a"]}))
    with refused(path, "earlier partition spec"):
        table.overwrite(numbered([5]))


@pytest.mark.parametrize("format_", ["iceberg", "delta"])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_a_partial_update_of_one_partition_column_moves_the_row(path, format_, table_type):
    lakedex.write(
        path,
        numbered(range(3)).append_column("n", [[1, 1, 1]]),
        format=format_,
        key="id",
        partition_by="part,value",
        table_type=table_type,
    )
    lakedex.write(path, pa.table({"id": [0], "value": ["b"]}), partial=True)
    assert read_rows(path, "id", "part", "value", where="value = 'b'") == [(0, 0, "b")]


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_columns_change_with_no_rewrite_where_iceberg_allows(path, kind):
    create(
        path, pa.table({"id": [1, 2], "a": pa.array([1, 2], pa.int32()), "b": [5, 6], "c": ["x", "y"]}), kind, key="id"
    )
    table = lakedex.open(path)
    assert table.alter(rename={"a": "b", "b": "a"}, drop=["c"], types={"a": "bigint"}).files_written == 0
    table.upsert(pa.table({"id": [2], "b": [2**40], "a": [7], "c": [{"x": [1.5]}]}))
    assert_all_read(path, pa.table({"id": [1, 2], "b": [1, 2**40], "a": [5, 7], "c": [None, {"x": [1.5]}]}))
    assert table.alter(types={"a": "string"}).files_written > 0
    assert_all_read(path, pa.table({"id": [1, 2], "a": ["5", "7"]}))
    table.restore(table.history()[0].instant)
    table.upsert(pa.table({"id": [3], "a": [3], "b": [3], "c": ["z"]}))
    assert_all_read(path, pa.table({"id": [1, 2, 3], "a": [1, 2, 3], "b": [5, 6, 3], "c": ["x", "y", "z"]}))


def test_a_guessed_key_becomes_text(path, tmp_path):
    for text in ("id,n\n1,1\n", "id,n\nA,1.5\n1,2\n"):
        (tmp_path / "in.csv").write_text(text)
        create(path, tmp_path / "in.csv", ("mor", 2), key="id")
    assert_all_read(path, pa.table({"id": ["1", "A"], "n": [2.0, 1.5]}))
    assert by_pyiceberg(path).schema().identifier_field_names() == {"id"}


def add_column(path, **field):
    def change(table):
        table["last-column-id"] += 10
        table["schemas"][0]["fields"].append({"id": table["last-column-id"], "required": False} | field)

    edit_metadata(path, change)


def test_a_column_that_a_new_row_lacks_takes_its_default(path, db):
    create(path, numbered([1]), ("cow", 3), key="id")
    add_column(path, name="d", type="int", required=True, **{"initial-default": 1, "write-default": 2})
    lakedex.write(path, numbered([2]))
    lakedex.write(path, numbered([1, 3], "b"), partial=True)
    db.sql(f"CREATE TABLE t USING iceberg LOCATION '{path}'; INSERT INTO t (id, part, value) VALUES (4, 0, 'c')")
    db.sql("MERGE INTO t USING (SELECT 5 id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)")
    assert_all_read(path, pa.table({"id": [1, 2, 3, 4, 5], "d": [1, 2, 2, 2, 2]}))


def test_uuids_fixed_bytes_times_and_nanoseconds_are_stored_as_such(path, db):
    create(path, numbered([1]), ("cow", 3), key="id")
    for name in ("uuid", "fixed[2]", "time", "timestamp_ns"):
        add_column(path, name=name[:5] + "_", type=name)
    more = {
        "uuid_": [uuid.UUID(int=7).bytes],
        "fixed_": [b"ab"],
        "time_": [datetime.time(1)],
        "times_": pa.array([1001], pa.timestamp("ns")),
    }
    lakedex.write(path, pa.table(numbered([2]).to_pydict() | more))
    db.sql(
        f"CREATE TABLE t USING iceberg LOCATION '{path}'; INSERT INTO t SELECT * REPLACE (3 AS id) FROM t WHERE id = 2"
    )
    assert_same_rows(lakedex.open(path).scan(where="id = 3").to_arrow(), pa.table(more))
    stored = pq.ParquetFile(files_of(path)[0].file_path).schema
    assert str(stored.column(3).logical_type) == "UUID"


def test_required_fields_take_no_null(path):
    create(path, numbered([1]), key="id")
    add_column(
        path, name="s", type={"type": "struct", "fields": [{"id": 5, "name": "a", "required": True, "type": "long"}]}
    )
    lakedex.write(path, numbered([2, 3]).append_column("s", [[None, {"a": 1}]]))
    with refused(path, "'s'", "null"):
        lakedex.write(path, numbered([4, 5]).append_column("s", [[{"a": None}, {"a": 1}]]))


def test_a_branch_changes_alone(path):
    create(path, numbered([1, 2]), ("mor", 3), key="id")
    lakedex.write(path, numbered([2, 3], "b"), options={"branch": "audit"}, txn=("job", 1))
    branch = lakedex.open(path, options={"branch": "audit"})
    branch.delete(where="id = 1")
    assert not lakedex.write(path, numbered([4]), txn=("job", 1)).replayed
    assert_all_read(path, numbered([1, 2, 4]))
    assert_same_rows(by_pyiceberg(path).scan().use_ref("audit").to_arrow(), numbered([2, 3], "b"))
    edit_metadata(path, lambda table: table["refs"]["audit"].update(type="tag"))
    with refused(path, "tag"):
        branch.upsert(numbered([5]))


def test_manifests_stay_few(path):
    create(path, numbered(range(100)), ("mor", 3), key="id", partition_by="part")
    for key in range(60):
        lakedex.write(path, numbered([key, 1000 + key], "b"))
    table = by_pyiceberg(path)
    assert len(table.current_snapshot().manifests(table.io)) <= 12
    lakedex.open(path).archive()
    assert len(by_pyiceberg(path).current_snapshot().manifests(table.io)) == 2
    assert_all_read(path, pa.concat_tables([numbered([*range(60), *range(1000, 1060)], "b"), numbered(range(60, 100))]))


def test_a_scan_by_key_uses_the_key_index_and_a_secondary_index_outlives_a_splice(path):
    create(path, numbered(range(20_000)), key="id", index="key")
    table = lakedex.open(path)
    table.create_index("by_value", "value", include="id")
    table.upsert(numbered([5], "b"))
    assert table.scan(where="id = 5", use_indexes=True).explain().indexes == ["key"]
    scan = table.scan(["id"], where="value = 'b'", use_indexes=["by_value"])
    assert (scan.to_arrow()["id"].to_pylist(), scan.explain().indexes) == ([5], ["by_value"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"partition_by": "week(id)"}, ["week(id)", "bucket(N, c)"]),
        ({"partition_by": "day(value)"}, ["'value'", "day"]),
        ({"partition_by": "bucket(0, id)"}, ["bucket"]),
        ({"partition_by": "prat"}, ["'prat'", "part"]),
        ({"options": {"write.merge.mode": "mor"}}, ["merge-on-read"]),
        ({"options": {"format-version": 4}}, ["2 or 3"]),
        ({"options": {"write.merge.mod": "merge-on-read"}}, ["write.merge.mode"]),
        ({"options": {"write.distribution-mode": "x"}}, ["hash"]),
        ({"options": {"commit.retry.num-retries": "x"}}, ["num-retries"]),
        ({"index": "bloom"}, ["bloom", "key"]),
    ],
)
def test_bad_settings_create_nothing(path, arguments, words):
    with refused(path, *words):
        create(path, numbered([1]), key="id", **arguments)


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda table: table["partition-specs"][0]["fields"][0].update(transform="zorder"), "zorder"),
        (lambda table: table["properties"].update({"write.data.path": "/elsewhere"}), "write.data.path"),
        (lambda table: table["schemas"][0]["fields"][2].update(type="variant"), "variant"),
        (lambda table: table.update({"format-version": 4}), "version 4"),
    ],
)
def test_what_lakedex_lacks_is_refused_by_name(path, change, word):
    create(path, numbered([1]), key="id", partition_by="part")
    edit_metadata(path, change)
    with refused(path, word, kind="unsupported"):
        lakedex.write(path, numbered([2]))


def test_a_stale_hint_and_gzipped_metadata_are_followed(path):
    create(path, numbered([1]), key="id", options={"write.metadata.compression-codec": "gzip"})
    lakedex.write(path, numbered([2]))
    (path / "metadata/version-hint.text").write_text("1")
    lakedex.write(path, numbered([3]))
    assert metadata_file(path).name == "v3.gz.metadata.json"
    assert_all_read(path, numbered([1, 2, 3]))


def test_sql_creates_alters_and_fills_a_table(db, cli):
    db.sql("""
        CREATE TABLE t (day DATE, id BIGINT, v STRING) USING iceberg PARTITIONED BY (months(day), bucket(4, id))
          TBLPROPERTIES (primaryKey = 'id', 'format-version' = '3');
        INSERT INTO t VALUES ('2026-01-02', 1, 'a'), ('2026-02-03', 2, 'b');
        ALTER TABLE t SET TBLPROPERTIES ('write.update.mode' = 'merge-on-read');
        ALTER TABLE t RENAME COLUMN v TO w;
        UPDATE t SET day = '2026-03-04' WHERE id = 1;
    """)
    path = db.table("t").path
    assert_all_read(
        path, pa.table({"day": [datetime.date(2026, 3, 4), datetime.date(2026, 2, 3)], "id": [1, 2], "w": ["a", "b"]})
    )
    assert by_pyiceberg(path).properties["write.update.mode"] == "merge-on-read"
    assert db.table("t").delete_partitions(["day_month=2026-03/*"]).deleted == 1
    assert json.loads(cli("check", path, "--json").stdout)["keys_checked"] == 1
    cli("report", path, "--output", f"{path}.html")

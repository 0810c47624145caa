"""Writing Delta tables, with delta-rs and Polars as judges. The cases that every format shares are elsewhere."""

import datetime
import decimal
import json
import math

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.delta import GOLDEN, Turn, actions, add_commit, assert_all_read, read_by_delta_rs
from support.events import event, feeder

TYPES = ["cow", "mor"]
UTC = datetime.UTC


def rows_of(*ids, value="a", **more):
    return pa.table({"id": ids, "value": [value] * len(ids), **more})


def create(path, rows=None, **arguments):
    lakedex.write(path, rows_of(1, 2, 3) if rows is None else rows, **{"format": "delta", "key": "id"} | arguments)
    return lakedex.open(path)


def of_delta_rs(path, rows=None, **arguments):
    deltalake.write_deltalake(path, rows_of(1, 2, 3) if rows is None else rows, **arguments)
    return lakedex.open(path)


@pytest.mark.parametrize("name", GOLDEN)
def test_a_table_of_another_writer_is_changed_and_keeps_its_definition(golden, name):
    path = golden(name) / "table"
    turn = Turn(lakedex.open(path).scan().to_arrow(), 10**6)
    commit = turn.apply(path)
    assert commit.files_spliced > 0 or actions(path, "add")[0]["deletionVector"]
    assert actions(path, "protocol", int(commit.instant)) + actions(path, "metaData", int(commit.instant)) == []
    table = lakedex.open(path, key="id")
    for step in (table.compact, table.archive, table.clean):
        assert_same_rows(read_by_delta_rs(path), turn.after)
        step()
    assert_same_rows(table.scan().to_arrow(), turn.after)
    assert table.check().problems == []


def every_type():
    moment = datetime.datetime(2026, 1, 2, 3, 4, 5, 678901)
    columns = {
        "i8": pa.array([-128, 127], pa.int8()),
        "i16": pa.array([-300, 300], pa.int16()),
        "i32": pa.array([-(2**31), 2**31 - 1], pa.int32()),
        "i64": [-(2**63), 2**63 - 1],
        "f32": pa.array([-1.1, 1.1], pa.float32()),
        "f64": [-1e300, 1e-300],
        "flag": [False, True],
        "exact": pa.array([decimal.Decimal("-1e-10"), decimal.Decimal("1234567890123456789012345678.0123456789")]),
        "text": ["é" * 40 + "a", "é" * 40 + "z"],
        "day": [datetime.date(1, 1, 1), datetime.date(9999, 12, 31)],
        "instant": [moment.replace(year=1960, tzinfo=UTC), moment.replace(tzinfo=UTC)],
        "wall": [moment.replace(year=1500), moment],
        "bytes": [b"\0", b"\xff"],
        "point": [{"x": 1, "tags": ["a", None]}, {"x": None, "tags": None}],
        "counts": pa.array([[(1, 2)], []], pa.map_(pa.int32(), pa.int64())),
    }
    return pa.table(columns).take([0, 1, None]).append_column("id", pa.array([1, 2, 3]))


@pytest.mark.parametrize("table_type", TYPES)
def test_every_type_comes_back_and_no_statistic_hides_a_row(path, table_type):
    rows = every_type()
    table = create(path, rows, table_type=table_type)
    swapped = rows.take([1, 0, 2]).set_column(rows.num_columns - 1, "id", rows["id"])
    table.upsert(swapped[:2])
    assert table.schema.types[:2] == [pa.int8(), pa.int16()]
    assert_same_rows(table.scan().to_arrow(), swapped)
    assert_same_rows(read_by_delta_rs(path), swapped)
    for column in rows.column_names[:12]:
        for value in rows[column][:2]:
            assert len(table.lookup(pa.table({column: pa.array([value])})).to_arrow()) == 1, column
    for where in [
        "text > '" + "é" * 40 + "y'",
        "instant > '2026-01-02T03:04:05.6789Z'",
        "day < '0001-01-02'",
        "i8 = 127",
    ]:
        assert len(read_by_delta_rs(path, where)) == 1, where


def test_statistics_have_every_digit_and_leave_out_what_json_lacks(path):
    big = decimal.Decimal("12345678901234567890.123456789")
    rows = pa.table(
        {"id": [1, 2, 3], "exact": [big, -big, None], "nan": [1.0, math.nan, 2.0], "inf": [1.0, math.inf, 2.0]}
    )
    create(path, rows, table_type="mor").delete(where="id = 3")
    statistics = json.loads(actions(path, "add")[0]["stats"], parse_float=decimal.Decimal)
    assert statistics == {
        "numRecords": 3,
        "minValues": {"id": 1, "exact": -big, "inf": 1},
        "maxValues": {"id": 3, "exact": big},
        "nullCount": {"id": 0, "exact": 1, "nan": 0, "inf": 0},
        "tightBounds": False,
    }


@pytest.mark.parametrize(
    "values",
    [
        ["a b/c=d%20+é", "__HIVE_DEFAULT_PARTITION__", "x" * 300, "..", None],
        [datetime.date(1969, 12, 31), None],
        [datetime.datetime(1969, 12, 31, 23, 59, 59, 999999, UTC), datetime.datetime(2026, 1, 2, tzinfo=UTC)],
        [datetime.datetime(2026, 1, 2, 3, 4, 5, 6)],
        [decimal.Decimal("-0.50"), decimal.Decimal("100.00")],
        [True, False],
        [-1.5, 1e20],
    ],
    ids=["text", "date", "instant", "wall", "decimal", "boolean", "double"],
)
def test_partition_values_stay_as_they_are(path, values):
    rows = pa.table({"id": range(len(values)), "part": values})
    table = create(path, rows, partition_by="part")
    assert table.upsert(rows).updated == len(values)
    assert_same_rows(table.scan().to_arrow(), rows)
    assert len(read_by_delta_rs(path)) == len(table.files()) == len(values)
    if values[1:2] != ["__HIVE_DEFAULT_PARTITION__"]:  # delta-rs reads that as null.
        assert_same_rows(read_by_delta_rs(path), rows)


def test_composite_keys_tell_all_values_apart(path):
    rows = pa.table({"a": ["x,", "x", "x", "x", "\\N", None], "b": ["y", ",y", "", None, "y", "y"], "n": [0] * 6})
    table = create(path, rows, key=["a", "b"], table_type="mor")
    assert table.upsert(rows).updated == 6
    with refused(path, "row 1", "no value", "'a', 'b'"):
        table.upsert(pa.table({"a": [None], "b": [None], "n": [1]}))


@pytest.mark.parametrize("with_page_index", [True, False])
@pytest.mark.parametrize("timestamps", [{}, {"use_deprecated_int96_timestamps": True}], ids=["micros", "int96"])
def test_a_splice_copies_from_the_file_of_any_writer(path, with_page_index, timestamps):
    count = 50_000
    rows = pa.table(
        {"id": range(count), "at": pa.array(range(count), pa.timestamp("us", "UTC")), "value": map(str, range(count))}
    )
    of_delta_rs(path, rows[:1])
    (old,) = actions(path, "add")
    pq.write_table(rows.select(["value", "at", "id"]), path / "other.parquet", compression="zstd", data_page_size=4096,
                   write_page_index=with_page_index, **timestamps)  # fmt: skip
    new = {"path": "other.parquet", "size": (path / "other.parquet").stat().st_size, "stats": None}
    add_commit(path, {"remove": old}, {"add": old | new})
    change = rows[7:8].set_column(2, "value", pa.array(["new"]))
    commit = lakedex.open(path).upsert(change, key="id")
    assert commit.files_spliced == 1
    assert commit.bytes_copied > commit.bytes_written / 5
    assert_all_read(path, pa.concat_tables([rows[:7], change, rows[8:]]))
    assert json.loads(actions(path, "add")[0]["stats"])["maxValues"]["at"] == "1970-01-01T00:00:00.050Z"


def test_vectors_are_written_only_where_they_are_enabled_and_a_splice_applies_them(path, tmp_path):
    plain = of_delta_rs(tmp_path / "plain")
    with refused(plain.path, "delta.enableDeletionVectors"):
        lakedex.write(plain.path, rows_of(1), key="id", table_type="mor")
    assert plain.upsert(rows_of(1, value="b"), key="id").files_spliced == 1

    table = of_delta_rs(path, configuration={"delta.enableDeletionVectors": "true"})
    table.delete(rows_of(1), key="id")
    assert actions(path, "add")[0]["deletionVector"]["cardinality"] == 1
    assert_all_read(path, rows_of(2, 3))
    assert lakedex.write(path, rows_of(2, value="b"), key="id", table_type="cow").files_spliced == 1
    assert "deletionVector" not in actions(path, "add")[0]
    assert_all_read(path, pa.concat_tables([rows_of(3), rows_of(2, value="b")]))


def test_a_table_remembers_its_key_and_another_takes_it_as_an_argument(path, tmp_path):
    ours = create(path, rows_of(1, ts=[5]), precombine="ts")
    assert ours.upsert(rows_of(1, value="late", ts=[4])).stale == 1
    with refused(path, "its key is 'id'", "'value'"):
        ours.upsert(rows_of(1, ts=[6]), key="value")
    with refused(path, "is a delta table", "hudi"):
        lakedex.write(path, rows_of(1, ts=[6]), format="hudi")

    theirs = of_delta_rs(tmp_path / "theirs", rows_of(1, ts=[5]))
    for change in (theirs.upsert, theirs.delete):
        with refused(theirs.path, "records no key", "key="):
            change(rows_of(1, ts=[4]))
    with refused(theirs.path, "no column 'ID2'"):
        theirs.upsert(rows_of(1, ts=[4]), key="ID2")
    assert theirs.upsert(rows_of(1, ts=[4]), key="id", precombine="ts").stale == 1
    assert theirs.insert(rows_of(1, ts=[4])).inserted == 1
    assert (actions(theirs.path, "remove"), actions(theirs.path, "commitInfo")[0]["isBlindAppend"]) == ([], True)


@pytest.mark.parametrize("table_type", TYPES)
def test_stored_rows_without_a_key_match_no_key_and_can_be_deleted(path, table_type):
    table = create(path, rows_of("a"), table_type=table_type)
    deltalake.write_deltalake(path, rows_of(None, None, "b"), mode="append")
    assert table.upsert(rows_of("", "b")).inserted == 1
    assert table.check().ok
    assert table.delete(where="id IS NULL").deleted == 2
    assert_all_read(path, rows_of("", "a", "b"))


@pytest.mark.parametrize("table_type", TYPES)
def test_statements_change_a_table_without_a_key_and_move_its_rows(db, path, table_type):
    db.sql(f"""CREATE TABLE t (id bigint, value string, day string) USING delta PARTITIONED BY (day)
               LOCATION '{path}' TBLPROPERTIES ('type' = '{table_type}', 'delta.enableChangeDataFeed' = 'true');
               INSERT INTO t VALUES (1, 'a', 'mon'), (1, 'a', 'mon'), (2, 'b', 'mon'), (3, 'c', 'tue')""")
    assert db.sql("UPDATE t SET day = 'wed' WHERE id = 1").to_pylist()[0]["updated"] == 2
    feed = pa.table(deltalake.DeltaTable(path).load_cdf(starting_version=2).read_all())
    assert sorted(
        zip(feed["_change_type"].to_pylist(), feed["day"].to_pylist(), feed["value"].to_pylist(), strict=True)
    ) == [
        *[("update_postimage", "wed", "a")] * 2,
        *[("update_preimage", "mon", "a")] * 2,
    ]
    db.sql("""MERGE INTO t USING (VALUES (2, 'B', 'tue'), (4, 'd', 'tue')) s(id, value, day) ON t.id = s.id
              WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *; DELETE FROM t WHERE id = 3""")
    with pytest.raises(lakedex.Error, match="two source rows change"):
        db.sql("MERGE INTO t USING (VALUES (2), (2)) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET value = 'x'")
    assert read_rows(path) == [(1, "a", "wed"), (1, "a", "wed"), (2, "B", "tue"), (4, "d", "tue")]


def test_an_entry_may_give_the_key_and_a_merge_moves_a_row_by_it(db, path):
    of_delta_rs(path, rows_of(1, 2, day=["mon", "mon"]), partition_by=["day"])
    db.sql(f"""CREATE TABLE t USING delta LOCATION '{path}' TBLPROPERTIES ('primaryKey' = 'id');
               INSERT INTO t VALUES (1, 'b', 'tue'); UPDATE t SET day = 'wed' WHERE id = 2;
               ALTER TABLE t ADD COLUMN note string""")
    assert read_rows(path) == [(1, "b", "tue", None), (2, "a", "wed", None)]
    assert db.sql("DESCRIBE t").to_pylist()[3]["col_name"] == "note"


@pytest.mark.parametrize("table_type", TYPES)
def test_a_partial_update_keeps_the_other_values_wherever_the_row_goes(path, table_type):
    table = create(path, rows_of(1, 2, day=["mon", "mon"], n=[1, 2]), partition_by="day", table_type=table_type)
    table.upsert(pa.table({"id": [1], "n": [10]}), partial=True)
    table.upsert(pa.table({"id": [2, 3], "day": ["tue", "tue"]}), partial=True)
    assert read_rows(path) == [(1, "a", "mon", 10), (2, "a", "tue", 2), (3, None, "tue", None)]


def test_a_replay_is_told_by_a_txn_action_that_outlasts_checkpoints(path):
    table = create(path, options={"delta.checkpointInterval": 1})
    assert not table.upsert(rows_of(4), txn=("loader", 7)).replayed
    table.upsert(rows_of(5))
    assert deltalake.DeltaTable(path).transaction_version("loader") == 7
    assert table.upsert(rows_of(6), txn=("loader", 7)).replayed


def test_a_stream_resumes_within_its_transaction_and_widens_a_column(path):
    feed = feeder(path)
    narrow, wide = {"id": "int32", "n": "int32"}, {"id": "int32", "n": "int64"}
    events = [event("c", 1, fields=narrow, id=1, n=1), event("c", 2, fields=narrow, id=2, n=2)]
    feed(*events, format="delta", table_type="mor", txn=("pg", 1), commit_rows=1)
    events += [event("u", 3, fields=wide, id=2, n=2**40), event("d", 4, fields=wide, id=1)]
    assert feed(*events, txn=("pg", 1), commit_rows=1).inserted == 0
    assert feed(event("c", 1, fields=narrow, id=1, n=1)).stale == 1
    assert_same_rows(read_by_delta_rs(path), pa.table({"id": [2], "n": [2**40]}))


@pytest.mark.parametrize("table_type", TYPES)
def test_our_table_takes_new_columns_and_is_rewritten_for_a_wider_type(path, table_type):
    small = pa.array([1, 2, 3], pa.int32())
    table = create(path, rows_of(1, 2, 3, n=small, day=["a", "a", "b"]), partition_by="day", table_type=table_type)
    table.upsert(rows_of(1, n=[7], day=["a"], point=[{"x": 1}]))
    assert table.schema.field("n").type == pa.int32()
    table.upsert(rows_of(1, n=[2**40], day=["a"], point=[{"x": 1, "y": 2}]))
    assert_all_read(path, rows_of(1, 2, 3, n=[2**40, 2, 3], day=["a", "a", "b"], point=[{"x": 1, "y": 2}, None, None]))
    assert {pq.read_schema(path / group.slices[0].base.path).field("n").type for group in table.files()} == {pa.int64()}


def test_another_table_gets_no_wider_type_and_no_feature_unasked(path):
    table = of_delta_rs(path, rows_of(1, n=pa.array([1], pa.int32())))
    with refused(path, "'n'", "int64", "alter"):
        table.upsert(rows_of(1, n=[2**40]), key="id")
    with refused(path, "timestampNtz", "alter"):
        table.upsert(rows_of(1, n=[1], at=[datetime.datetime(2026, 1, 1)]), key="id")
    with refused(path, "'a b'", "delta.columnMapping.mode"):
        table.upsert(rows_of(1, n=[1], **{"a b": [1]}), key="id")
    table.alter(types={"n": "bigint"}, add={"at": "timestamp_ntz"})
    rows = rows_of(1, n=[2**40], at=[datetime.datetime(2026, 1, 1)])
    table.upsert(rows, key="id")
    assert_all_read(path, rows)


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_columns_are_renamed_and_dropped_by_a_rewrite_unless_they_are_mapped(path, mapping):
    table = create(path, rows_of(1, 2, old=[8, 9]), table_type="mor", options={"delta.columnMapping.mode": mapping})
    table.delete(rows_of(2))
    assert table.alter(rename={"value": "text"}, drop="old").files_written == (mapping == "none")
    table.alter(add={"old": "bigint"})
    assert table.changes(1, 2).to_arrow().num_rows == 0
    table.upsert(pa.table({"id": [3], "text": ["c"], "old": [1]}))
    assert_same_rows(read_by_delta_rs(path), pa.table({"id": [1, 3], "text": ["a", "c"], "old": [None, 1]}))


@pytest.mark.parametrize("table_type", TYPES)
def test_constraints_hold_for_whole_and_partial_rows(path, table_type):
    rows = pa.table({"id": [1], "low": [1], "high": [5]})
    table = create(path, rows, table_type=table_type, options={"delta.constraints.ordered": "`low` < high"})
    for change in ({"low": [5], "high": [5]}, {"low": [None], "high": [5]}, {"low": [7]}):
        with refused(path, "ordered", "high is 5"):
            table.upsert(pa.table({"id": [1]} | change), partial=True)
    with refused(path, "'low'", "ordered"):
        table.alter(drop="low")
    assert table.upsert(pa.table({"id": [1], "low": [4]}), partial=True).updated == 1


def redefine(path, features=(), column=None, **properties):
    """Gives a table of delta-rs more writer features, notes on its column `value`, and properties."""
    (metadata,) = actions(path, "metaData", 0)
    schema = json.loads(metadata["schemaString"])
    schema["fields"][1] |= column or {}
    protocol = {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": list(features)}
    add_commit(
        path,
        {"protocol": protocol},
        {"metaData": metadata | {"schemaString": json.dumps(schema), "configuration": properties}},
    )


@pytest.mark.parametrize(
    ("words", "kind", "definition"),
    [
        (["icebergCompatV2"], "unsupported", {"features": ["icebergCompatV2"]}),
        (["fromTheFuture"], "unsupported", {"features": ["fromTheFuture"]}),
        (
            ["generatedColumns", "'value'"],
            "unsupported",
            {"column": {"metadata": {"delta.generationExpression": "id"}}},
        ),
        (["identityColumns"], "unsupported", {"column": {"metadata": {"delta.identity.start": 1}}}),
        (["constraint c", "upper(value)"], "unsupported", {"delta.constraints.c": "upper(value) = 'A'"}),
        (["delta.appendOnly"], "invalid_argument", {"delta.appendOnly": "true"}),
        (
            ["up to 2 characters"],
            "invalid_argument",
            {"column": {"metadata": {"__CHAR_VARCHAR_TYPE_STRING": "varchar(2)"}}},
        ),
        (
            ["value = 'a'"],
            "invalid_argument",
            {"column": {"metadata": {"delta.invariants": json.dumps({"expression": {"expression": "value = 'a'"}})}}},
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_what_the_table_forbids_is_refused_by_name(path, words, kind, definition):
    table = of_delta_rs(path)
    redefine(path, **definition)
    with refused(path, *words, kind=kind):
        table.upsert(rows_of(1, value="new"), key="id")
    assert table.check().ok


def test_nulls_and_defaults_are_not_made_up(path, tmp_path):
    point = pa.struct([pa.field("x", pa.int64(), nullable=False)])
    strict = of_delta_rs(tmp_path / "strict", rows_of(1, point=pa.array([{"x": 1}], point)))
    with refused(strict.path, "'point'", "NOT NULL"):
        strict.upsert(rows_of(1, point=pa.array([{"x": None}], pa.struct({"x": pa.int64()}))), key="id")

    table = of_delta_rs(path, rows_of(1, n=[1]))
    redefine(path, ["allowColumnDefaults"], {"metadata": {"CURRENT_DEFAULT": "'x'"}})
    assert table.upsert(pa.table({"id": [1], "n": [2]}), key="id", partial=True).updated == 1
    with refused(path, "'value'", "default", kind="unsupported"):
        table.upsert(pa.table({"id": [9], "n": [2]}), key="id", partial=True)


@pytest.mark.parametrize(
    ("words", "kind", "arguments"),
    [
        (["delta.enableFlying"], "invalid_argument", {"options": {"delta.enableFlying": "true"}}),
        (["interval 7 days"], "invalid_argument", {"options": {"delta.logRetentionDuration": "soon"}}),
        (["'bucket'", "key"], "invalid_argument", {"index": "bucket"}),
        (["not a partition column"], "invalid_argument", {"partition_by": ["id", "value"]}),
        (["'day'"], "invalid_argument", {"partition_by": "day"}),
        (["records no key"], "invalid_argument", {"key": None}),
        (["hoodie.index.type"], "unsupported", {"options": {"hoodie.index.type": "BLOOM"}}),
    ],
)
def test_bad_arguments_create_nothing(path, words, kind, arguments):
    with refused(path, *words, kind=kind):
        create(path, **arguments)


def test_the_command_creates_and_changes_a_table(cli, path):
    flags = ["--format", "csv", "--table-format", "delta", "--key", "Order ID", "--type", "mor"]
    cli("write", path, "-", *flags, stdin="Order ID,fare\n1,2\n2,3\n")
    cli("write", path, "-", *flags, stdin="Order ID,fare\n2,3.5\n3,4\n")
    cli("delete", path, "--where", "Order_ID = 3")
    assert_all_read(path, pa.table({"Order_ID": [1, 2], "fare": [2.0, 3.5]}))


def test_a_secondary_index_outlives_a_splice(path):
    table = create(path, pa.table({"id": range(5000), "value": map(str, range(5000)), "n": [0] * 5000}))
    table.create_index("by_value", "value", include="n")
    table.upsert(pa.table({"id": [1, 2], "value": ["7", "2"], "n": [1, 1]}))
    assert table.indexes()[0].files_uncovered == 0
    assert read_rows(path, "value", "n", where="value IN ('1', '2', '7')", use_indexes="by_value") == [
        ("2", 1),
        ("7", 0),
        ("7", 1),
    ]


@pytest.mark.parametrize("table_type", TYPES)
def test_empty_text_in_a_partition_is_null_also_in_the_key_and_to_constraints(path, tmp_path, table_type):
    for value in "ab":
        lakedex.write(
            path, rows_of(1, value=value, p=[""]), format="delta", key="id,p", partition_by="p", table_type=table_type
        )
    assert read_rows(path) == [(1, "b", None)]
    assert lakedex.open(path).delete(rows_of(1, p=[""])).deleted == 1

    strict, checked = tmp_path / "strict", tmp_path / "checked"
    schema = pa.schema([("id", pa.int64()), ("value", pa.string()), pa.field("p", pa.string(), nullable=False)])
    deltalake.write_deltalake(strict, rows_of(1, p=["a"]).cast(schema), partition_by="p")
    options = {"delta.constraints.c": "p IS NOT NULL"}
    lakedex.write(checked, rows_of(1, p=["a"]), format="delta", key="id", partition_by="p", options=options)
    for table in (strict, checked):
        with refused(table, "NOT NULL"):
            lakedex.write(table, rows_of(2, p=[""]), key="id")


def test_constraints_mean_what_they_do_in_spark(path, tmp_path):
    small = rows_of(1, x=pa.array([0.05], pa.float32()))
    lakedex.write(path, small, format="delta", key="id", options={"delta.constraints.c": "x <= 0.1"})
    with refused(path, "x <= 0.1"):
        lakedex.write(path, rows_of(2, x=pa.array([0.1], pa.float32())))
    nested = pa.struct([pa.field("a", pa.int64(), nullable=False)])
    deltalake.write_deltalake(tmp_path / "nested", rows_of(1, x=pa.array([{"a": 1}], nested)))
    with refused(tmp_path / "nested", "NOT NULL"):
        lakedex.write(tmp_path / "nested", rows_of(2, x=pa.array([None], nested)), key="id")


def test_properties_are_set_in_the_table_or_refused(db, path):
    lakedex.write(path, rows_of(1, 2), format="delta", key="id")
    with refused(path, "delta.appendOnly", "ALTER TABLE"):
        db.sql(f"CREATE TABLE t USING delta LOCATION '{path}' TBLPROPERTIES ('delta.appendOnly' = 'true')")
    db.sql(f"CREATE TABLE t USING delta LOCATION '{path}'")
    with refused(path, "delta.constraints.c", kind="unsupported"):
        db.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.constraints.c' = 'id > 0')")
    db.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true'); DELETE FROM t WHERE id = 1")
    assert "deletionVector" in actions(path, "add")[0]
    assert_all_read(path, rows_of(2))
    db.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.appendOnly' = 'true')")
    with refused(path, "delta.appendOnly"):
        db.sql("DELETE FROM t")


def test_a_partition_is_deleted_by_the_name_of_its_folder(path):
    deltalake.write_deltalake(path, rows_of(1, 2, 3, p=["a b", "é", "c"]), partition_by="p")
    with refused(path, "'c'", "p="):
        lakedex.open(path).delete_partitions(["c"])
    lakedex.open(path).delete_partitions([folder.name for folder in path.glob("p=*%*")])
    assert_all_read(path, rows_of(3, p=["c"]))


def test_a_batch_that_is_rolled_back_can_be_sent_again(path):
    lakedex.write(path, rows_of(1), format="delta", key="id", txn=("a", 1))
    for app in "ab":
        lakedex.open(path).rollback(lakedex.write(path, rows_of(2), txn=(app, 2)).instant)
    assert [lakedex.write(path, rows_of(2), txn=txn).replayed for txn in [("a", 1), ("a", 2), ("b", 0)]] == [
        True,
        False,
        False,
    ]

"""Hudi's own payload classes merge rows in lakedex as they do in Spark. Each release of Hudi runs these."""

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows, refused
from support.spark import TABLE_VERSION
from support.twins import KEYS, NO_METADATA, TABLE_TYPES, WRITE, Twins

MODEL = "org.apache.hudi.common.model."
PAYLOAD = WRITE + "payload.class"
UNAVAILABLE = "__debezium_unavailable_value"
MYSQL_ORDER = "_event_bin_file,_event_pos" if TABLE_VERSION == 9 else "_event_seq"
GAP, DELETE = "gap", "delete"

# Each is a key, its place in the source's order, and what is special about the row.
FIRST = [(key, 5, None) for key in range(1, 9)] + [(9, 5, GAP)]
OURS = [(1, 6, None), (2, 4, None), (3, 6, GAP), (4, 6, DELETE), (10, 6, GAP), (11, 6, DELETE)]
SPARKS = [(1, 8, GAP), (3, 5, None), (7, 8, DELETE), (8, 3, None), (10, 8, None)]
# On these, the classes of Hudi 0.15 differ from the rules of version 9, which lakedex applies to every write.
HARD = [(5, 4, DELETE), (9, 4, None), (6, 6, None), (6, 7, GAP)]
# Hudi 1.0.2 gives no steady answer to them, and cannot read its own logs once a deleted key has returned.
if TABLE_VERSION != 8:
    SPARKS.append((4, 8, None))
    (OURS if TABLE_VERSION == 9 else SPARKS).extend(HARD)
# Among logs, earlier classes let precombine decide whatever the class.
LAST = [(1, 9, GAP), (8, 9, DELETE)] + ([(10, 7, None)] if TABLE_VERSION == 9 else [])
# Spark's own logs bring back the values of this deleted row, though its base files do not. Ours never do.
RETURNING = [(7, 9, GAP)]


def plain(changes, gap=None):
    return {
        "id": [f"k{key}" for key, _, _ in changes],
        "ts": [order for _, order, _ in changes],
        "part": ["a"] * len(changes),
        "kept": [gap if kind == GAP else f"kept at {order}" for _, order, kind in changes],
        "value": [f"set at {order}" for _, order, _ in changes],
    }


def marked(changes, column, update, delete, gap=None):
    return plain(changes, gap) | {column: [delete if kind == DELETE else update for _, _, kind in changes]}


def partial(changes):
    return marked(changes, "_hoodie_is_deleted", False, True)


def postgres(changes):
    rows = marked(changes, "_change_operation_type", "u", "d", UNAVAILABLE)
    return rows | {"_event_lsn": rows["ts"]}


def mysql(changes):
    rows = marked(changes, "_change_operation_type", "u", "d")
    sequence = [f"000001.{order}" for order in rows["ts"]]
    return rows | {"_event_bin_file": ["000001"] * len(changes), "_event_pos": rows["ts"], "_event_seq": sequence}


KINDS = {
    "partial": (partial, {PAYLOAD: MODEL + "PartialUpdateAvroPayload"}),
    "non-defaults": (partial, {PAYLOAD: MODEL + "OverwriteNonDefaultsWithLatestAvroPayload"}),
    "dms": (lambda changes: marked(changes, "Op", "U", "D"), {PAYLOAD: MODEL + "AWSDmsAvroPayload"}),
    "postgres": (
        postgres,
        {PAYLOAD: MODEL + "debezium.PostgresDebeziumAvroPayload", WRITE + "precombine.field": "_event_lsn"},
    ),
    "mysql": (mysql, {PAYLOAD: MODEL + "debezium.MySqlDebeziumAvroPayload", WRITE + "precombine.field": MYSQL_ORDER}),
    "marker": (
        lambda changes: marked(changes, "state", "live", "gone"),
        {
            PAYLOAD: MODEL + "DefaultHoodieRecordPayload",
            "hoodie.payload.delete.field": "state",
            "hoodie.payload.delete.marker": "gone",
        },
    ),
}


@pytest.mark.parametrize("table_type", TABLE_TYPES)
@pytest.mark.parametrize("kind", KINDS)
def test_writers_take_turns(hudi, path, kind, table_type):
    columns, options = KINDS[kind]
    job = KEYS | NO_METADATA | TABLE_TYPES[table_type] | {"hoodie.parquet.small.file.limit": "0"}
    twins = Twins(hudi, path, job | options, pa.table(columns(FIRST)))
    is_recorded = TABLE_VERSION == 9 or (kind != "marker" and (TABLE_VERSION == 8 or table_type == "mor"))
    twins.ours(pa.table(columns(OURS)), options={} if is_recorded else options)
    twins.assert_agreement()
    twins.sparks(pa.table(columns(SPARKS)))
    twins.ours(pa.table(columns(LAST)))
    want = twins.assert_agreement()
    assert "k8" not in want["id"].to_pylist()
    if TABLE_VERSION == 9:
        returning = pa.table(columns(RETURNING))
        lakedex.write(path, returning)
        want = pa.concat_tables([want, returning.select(want.column_names).cast(want.schema)])
        assert_same_rows(hudi.read(path), want)
        assert_same_rows(lakedex.open(path).scan().to_arrow(), want)
    if table_type == "mor":
        lakedex.open(path).compact()
        assert_same_rows(lakedex.open(path).scan(read_optimized=True).to_arrow(), want)


@pytest.mark.parametrize("kind", ["partial", "dms", "postgres"])
def test_spark_merges_a_table_of_ours_by_its_payload(hudi, path, kind):
    columns, options = KINDS[kind]
    job = KEYS | TABLE_TYPES["mor"] | options | {"hoodie.write.table.version": str(TABLE_VERSION)}
    for table in (path, twin := path.with_name("twin")):
        lakedex.write(table, pa.table(columns(FIRST)), options=job)
    hudi.write(path, pa.table(columns(OURS)), job | NO_METADATA)
    lakedex.write(twin, pa.table(columns(OURS)))
    assert_same_rows(hudi.read(path), lakedex.open(twin).scan().to_arrow())


def test_java_code_of_the_users_own_is_refused_by_name(path):
    with refused(path, "com.example.Sum", kind="unsupported"):
        lakedex.write(path, pa.table(plain(FIRST)), options=KEYS | {PAYLOAD: "com.example.Sum"})

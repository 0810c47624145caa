"""Delta tables that delta-rs writes here, and logs made by hand for what it does not write."""

import datetime
import decimal
import json
import os
import struct
import zlib

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def commit(table, version, *actions):
    (table / "_delta_log").mkdir(parents=True, exist_ok=True)
    file = table / f"_delta_log/{version:020}.json"
    file.write_text("".join(json.dumps(action) + "\n" for action in actions))
    return file


def header(types, *features, metadata=None, configuration=None):
    fields = [{"name": n, "type": t, "nullable": True, "metadata": metadata or {}} for n, t in types.items()]
    schema = json.dumps({"type": "struct", "fields": fields})
    return [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features}},
        {"metaData": {"schemaString": schema, "partitionColumns": [], "configuration": configuration or {}}},
    ]


def add(table, name, rows, stats=None, **fields):
    table.mkdir(exist_ok=True)
    pq.write_table(rows, table / name, write_statistics=False)
    size = (table / name).stat().st_size
    return {"add": {"path": name, "size": size, "partitionValues": {}, "stats": stats and json.dumps(stats), **fields}}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_what_delta_rs_writes_reads_back_equal(path):
    def rows(ids):
        return pa.Table.from_pydict(
            {
                "id": ids,
                "part": [[None, "a b", "x/y%", "é"][i % 4] for i in ids],
                "day": [datetime.date(1969, 12, 30 + i % 2) for i in ids],
                "price": [decimal.Decimal(i).scaleb(-2) for i in ids],
                "info": [{"tags": ["t"] * (i % 3), "n": i} for i in ids],
            },
            schema,
        )

    info = pa.struct({"tags": pa.list_(pa.string()), "n": pa.int64()})
    schema = pa.schema(
        {"id": pa.int64(), "part": pa.string(), "day": pa.date32(), "price": pa.decimal128(9, 2), "info": info}
    )
    deltalake.write_deltalake(path, rows(range(40)), partition_by=["part", "day"])
    deltalake.DeltaTable(path).delete("id % 5 = 0")
    deltalake.DeltaTable(path).create_checkpoint()
    deltalake.write_deltalake(
        path, rows(range(40, 50)).append_column("new", [[1] * 10]), mode="append", schema_mode="merge"
    )
    deltalake.DeltaTable(path).update({"new": "7"}, predicate="id < 9")
    deltalake.DeltaTable(path).optimize.compact()
    table = lakedex.open(path)
    for version in range(5):
        assert_same_rows(table.scan(as_of=version).to_arrow(), deltalake.DeltaTable(path, version).to_pyarrow_table())
    history = table.history()
    assert [entry.operation for entry in history] == ["write", "delete", "write", "update", "optimize"]
    assert (history[0].inserted, history[1].deleted) == (40, 8)
    assert table.scan(as_of=history[1].completed_at).explain().version == "1"
    assert table.scan(where="part = 'x/y%'").explain().files_read == 1
    assert table.scan(where="id > 47", as_of=2).explain().files_read == 2


@pytest.mark.parametrize(
    ("value", "recorded", "where"),
    [
        ("2026-01-01T10:00:00.000900Z", "2026-01-01T10:00:00.000Z", "t > '2026-01-01 10:00:00.000500'"),  # P21
        ("1850-06-01T11:06:32Z", "1850-06-01T12:00:00.000+00:53", "t = '1850-06-01 11:06:32Z'"),  # P22
    ],
)
def test_inexact_time_statistics_lose_no_row(path, value, recorded, where):
    rows = pa.table({"t": pa.array([value]).cast(pa.timestamp("us", "UTC"))})
    stats = {"numRecords": 1, "minValues": {"t": recorded}, "maxValues": {"t": recorded}, "nullCount": {"t": 0}}
    commit(path, 0, *header({"t": "timestamp"}), add(path, "a.parquet", rows, stats))
    assert len(read_rows(path, where=where)) == 1
    assert lakedex.open(path).scan(where="t > '2027-01-01'").explain().files_read == 0


def test_a_text_maximum_that_was_cut_short_loses_no_row(path):
    stats = {"numRecords": 1, "minValues": {"s": "ab"}, "maxValues": {"s": "ab\ufffd"}}
    commit(path, 0, *header({"s": "string"}), add(path, "a.parquet", pa.table({"s": ["ab😀"]}), stats))
    assert read_rows(path, where="s = 'ab😀'") == [("ab😀",)]


@pytest.mark.parametrize(
    ("old", "new", "stored", "want"),
    [
        ("byte", "long", pa.array([-3], pa.int8()), -3),
        ("integer", "double", pa.array([-3], pa.int32()), -3.0),
        ("float", "double", pa.array([0.1], pa.float32()), 0.10000000149011612),
        ("long", "decimal(22,2)", pa.array([-3]), decimal.Decimal("-3.00")),
        ("decimal(3,1)", "decimal(20,3)", pa.array([decimal.Decimal("-12.5")]), decimal.Decimal("-12.500")),
        ("date", "timestamp_ntz", pa.array([datetime.date(2026, 1, 2)]), datetime.datetime(2026, 1, 2)),
    ],
)
def test_type_widening(path, old, new, stored, want):
    bound = {"x": str(stored[0]) if old == "date" else round(float(want), 1)}
    file = add(path, "a.parquet", pa.table({"x": stored}), {"numRecords": 1, "minValues": bound, "maxValues": bound})
    commit(path, 0, *header({"x": old}), file)
    commit(
        path, 1, *header({"x": new}, "typeWidening", metadata={"delta.typeChanges": [{"fromType": old, "toType": new}]})
    )
    assert read_rows(path, where=f"x = '{want}'") == [(want,)]


def test_inline_and_absolute_deletion_vectors_and_an_absolute_data_path(path, tmp_path):
    # One bitmap with one container of bits, which holds the even rows.
    bitmap = struct.pack("<IQIIIHHI", 1681511377, 1, 0, 12346, 1, 0, 4999, 16) + (b"\x55" * 1250).ljust(8192, b"\0")
    inline = "".join(Z85[word // 85**i % 85] for (word,) in struct.iter_unpack(">I", bitmap) for i in range(4, -1, -1))
    (tmp_path / "v v.bin").write_bytes(
        struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    )
    sizes = {"sizeInBytes": len(bitmap), "cardinality": 5000}
    rows = pa.table({"n": range(10_000)})
    near = add(path, "a.parquet", rows, deletionVector={"storageType": "i", "pathOrInlineDv": inline, **sizes})
    vector = {"storageType": "p", "pathOrInlineDv": (tmp_path / "v v.bin").as_uri(), "offset": 1, **sizes}
    far = add(tmp_path, "b b.parquet", rows, deletionVector=vector, path=(tmp_path / "b b.parquet").as_uri())
    commit(path, 0, *header({"n": "long"}, "deletionVectors"), near, far)
    assert read_rows(path) == [(n,) for n in range(1, 10_000, 2) for _ in range(2)]
    (tmp_path / "v v.bin").write_bytes((tmp_path / "v v.bin").read_bytes().replace(b"\x55", b"\xaa", 1))
    with refused(path, "v v.bin", "checksum", kind="corrupt"):
        read_rows(path)


def test_mapping_by_id_ignores_the_names_in_a_file(path):
    mapped = {"delta.columnMapping.id": 7, "delta.columnMapping.physicalName": "col-1"}
    schema = pa.schema(
        [pa.field(n, pa.int64(), metadata={"PARQUET:field_id": i}) for n, i in [("col-1", "8"), ("z", "7")]]
    )
    actions = header({"x": "long"}, "columnMapping", metadata=mapped, configuration={"delta.columnMapping.mode": "id"})
    commit(path, 0, *actions, add(path, "a.parquet", pa.table([[1], [2]], schema=schema)))
    assert read_rows(path) == [(2,)]
    commit(path, 1, add(path, "b.parquet", pa.table({"col-1": [3]})))
    with refused(path, "b.parquet", "no field ids", kind="unsupported"):
        read_rows(path)


def test_time_travel_goes_by_file_times_until_commits_hold_their_own(path):
    os.utime(commit(path, 0, *header({"n": "long"})), (1000, 1000))
    os.utime(commit(path, 1, add(path, "a.parquet", pa.table({"n": [1]}))), (2000, 2000))
    commit(path, 2, {"commitInfo": {"inCommitTimestamp": 3_000_000}})

    def version_at(seconds):
        return lakedex.open(path).scan(as_of=datetime.datetime.fromtimestamp(seconds)).explain().version

    assert [version_at(seconds) for seconds in (1000, 1999, 2000, 3001)] == ["0", "0", "1", "2"]
    with refused(path, "its oldest is of 1970-01-01T00:16:40.000Z", kind="not_found"):
        version_at(999)


def test_versions_that_cannot_be_read(golden):
    path = golden("delta_checkpoints") / "table"
    with refused(path, "oldest readable version is 4", kind="not_found"):
        read_rows(path, as_of=3)
    with refused(path, "newest is 9", kind="not_found"):
        read_rows(path, as_of=10)
    with refused(path, "'soon' is no version"):
        read_rows(path, as_of="soon")


def test_a_checksum_file_shows_lost_lines_and_a_lost_last_commit(path):
    files = [add(path, name, pa.table({"n": [1]})) for name in ("a.parquet", "b.parquet")]
    commit(path, 0, *header({"n": "long"}))
    file = commit(path, 1, files[0])
    file.with_suffix(".crc").write_text('{"numFiles": 2}')
    with refused(path, file.name, "counts 2", kind="corrupt"):
        read_rows(path)
    file.unlink()
    with refused(path, file.name, "missing", kind="corrupt"):
        read_rows(path)


@pytest.mark.parametrize(
    ("actions", "word"),
    [
        (header({"n": "long"}, "catalogManaged"), "catalogManaged"),
        (header({"v": "variant"}, "variantType"), "variant"),
        (header({"n": "long"}, metadata={"delta.typeChanges": [{"fromType": "string", "toType": "long"}]}), "widening"),
        ([{"protocol": {"minReaderVersion": 4}}, header({"n": "long"})[1]], "reader version 4"),
    ],
)
def test_what_we_lack_is_refused_by_name(path, actions, word):
    commit(path, 0, *actions)
    with refused(path, word, kind="unsupported"):
        read_rows(path)


def test_a_variant_column_leaves_the_others_readable(path):
    rows = pa.table({"n": [1], "v": [{"metadata": b"\1\0\0", "value": b"\0"}]})
    commit(path, 0, *header({"n": "long", "v": "variant"}, "variantType"), add(path, "a.parquet", rows))
    assert read_rows(path, "n") == [(1,)]


def test_options_name_a_version_or_are_refused(path):
    os.utime(commit(path, 0, *header({"n": "long"})), (1000, 1000))
    commit(path, 1, add(path, "a.parquet", pa.table({"n": [1]})))
    for options in [{"versionAsOf": 0}, {"timestampAsOf": "2000-01-01"}]:
        table = lakedex.open(path, options=options)
        assert (table.count_rows(), table.scan(as_of=1).to_arrow().num_rows) == (0, 1)
    for options, word in [
        ({"as.of.instant": 0}, "versionAsOf"),
        ({"versionAsof": 0}, "Did you mean 'versionAsOf'"),
        ({"readChangeFeed": True}, "unknown option"),
        ({"timestampAsOf": 0}, "must be a time"),
        ({"versionAsOf": 0, "timestampAsOf": "2000-01-01"}, "Give one"),
    ]:
        with refused(path, word):
            lakedex.open(path, options=options).count_rows()


def test_an_empty_checkpoint_is_passed_over(path):
    commit(path, 0, *header({"n": "long"}), add(path, "a.parquet", pa.table({"n": [1]})))
    (path / f"_delta_log/{0:020}.checkpoint.parquet").touch()
    assert read_rows(path) == [(1,)]


@pytest.mark.parametrize("position", [4, 5])
def test_a_deleted_position_must_be_in_its_file(path, position):
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, position)
    groups = [bitmap[at : at + 4] for at in range(0, len(bitmap), 4)]
    digits = ["".join(Z85[int.from_bytes(group) // 85**i % 85] for i in range(len(group), -1, -1)) for group in groups]
    vector = {"storageType": "i", "pathOrInlineDv": "".join(group.rjust(5, "#") for group in digits), "cardinality": 1}
    file = add(path, "a.parquet", pa.table({"n": range(5)}), deletionVector=vector)
    commit(path, 0, *header({"n": "long"}, "deletionVectors"), file)
    if position < 5:
        assert read_rows(path) == [(0,), (1,), (2,), (3,)]
    else:
        with refused(path, "a.parquet", "position 5", kind="corrupt"):
            read_rows(path)


def test_an_option_names_the_zone_of_partition_times(path):
    actions = header({"n": "long", "t": "timestamp"})
    actions[1]["metaData"]["partitionColumns"] = ["t"]
    for n, text in enumerate(["2026-07-01 12:00:00", "2026-07-01T12:00:00.000000Z"]):
        actions.append(add(path, f"{n}.parquet", pa.table({"n": [n]}), partitionValues={"t": text}))
    commit(path, 0, *actions)
    assert [time.hour for _, time in read_rows(path)] == [12, 12]
    table = lakedex.open(path, options={"lakedex.delta.partition.timezone": "Europe/Paris"})
    assert table.scan(["n"], where="t = '2026-07-01 10:00:00Z'").to_arrow().to_pylist() == [{"n": 0}]


def test_a_scan_that_a_vacuum_overtakes_is_told_so(path):
    deltalake.write_deltalake(path, pa.table({"n": [1]}))
    scans = {"conflict": lakedex.open(path).scan(), "not_found": lakedex.open(path).scan(as_of=0)}
    deltalake.write_deltalake(path, pa.table({"n": [2]}), mode="overwrite")
    deltalake.DeltaTable(path).vacuum(0, dry_run=False, enforce_retention_duration=False)
    for kind, scan in scans.items():
        with refused(path, "cleaned up", kind=kind):
            scan.to_arrow()

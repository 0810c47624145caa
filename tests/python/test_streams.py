"""Change streams, transactions and partial updates."""

import datetime
import json
import random
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.events import UNAVAILABLE, base64_of, event, feeder


@pytest.fixture
def feed(path):
    return feeder(path)


@pytest.mark.parametrize("commit_rows", [None, 1, 7])
@pytest.mark.parametrize("index", ["simple", "record"])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_the_table_follows_its_source(path, feed, table_type, index, commit_rows):
    generator = random.Random(commit_rows)
    source, events = {}, []
    for _ in range(40):
        key, day, note = generator.randrange(5), generator.choice("ab"), generator.choice("xyz")
        if key not in source:
            source[key] = (key, 1, day, note)  # A new row starts its versions again.
            events.append(event(generator.choice("rc"), id=key, ts=1, day=day, note=note))
        elif generator.random() < 0.3:
            del source[key]
            events += [event("d", id=key, ts=0, day="", note=None), None]
        else:
            is_sent = generator.random() < 0.5
            source[key] = (key, source[key][1] + 1, day, note if is_sent else source[key][3])
            events.append(event("u", id=key, ts=source[key][1], day=day, note=note if is_sent else UNAVAILABLE))
    settings = {"precombine": "ts", "partition_by": "day", "table_type": table_type, "index": index}
    settings["options"] = {"hoodie.record.index.update.partition.path": True} if index == "record" else {}
    feed(*events[:20], **settings)
    feed(*events[20:], commit_rows=commit_rows, **settings)
    assert read_rows(path) == sorted(source.values())


@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize("commit_rows", [None, 1])
def test_p9_an_unchanged_large_value_stays(path, feed, table_type, commit_rows):
    events = event("c", id=1, ts=1, note="long", n=1), event("u", id=1, ts=2, note=UNAVAILABLE, n=2)
    feed(*events, precombine="ts", table_type=table_type, commit_rows=commit_rows)
    assert read_rows(path) == [(1, 2, "long", 2)]
    assert feed(event("u", id=1, ts=1, n=0), event("d", id=1, ts=1)).stale == 2
    feed(event("u", id=1, ts=3, note=None))
    assert read_rows(path) == [(1, 3, None, 2)]
    with refused(path, "'note'", "no row"):
        feed(event("u", id=2, ts=2, note=UNAVAILABLE, n=2))


def test_encodings_with_a_schema_and_then_without(path, feed):
    connect, times = "org.apache.kafka.connect.data.", "io.debezium.time."
    scale = {"scale": "2", "connect.decimal.precision": "25"}
    columns = {
        "id": ({"type": "int32"}, 1, 1),
        "price": (
            {"type": "bytes", "name": f"{connect}Decimal", "parameters": scale},
            base64_of(-(10**22) - 5),
            Decimal("-100000000000000000000.05"),
        ),
        "any": (
            {"type": "struct", "name": "io.debezium.data.VariableScaleDecimal"},
            {"scale": 3, "value": "BNI="},
            Decimal("1.234"),
        ),
        "born": ({"type": "int32", "name": f"{times}Date"}, -1, datetime.date(1969, 12, 31)),
        "ms": (
            {"type": "int64", "name": f"{times}Timestamp"},
            1_700_000_000_120,
            datetime.datetime(2023, 11, 14, 22, 13, 20, 120000),
        ),
        "us": (
            {"type": "int64", "name": f"{times}MicroTimestamp"},
            1_700_000_000_000_001,
            datetime.datetime(2023, 11, 14, 22, 13, 20, 1),
        ),
        "zoned": (
            {"type": "string", "name": f"{times}ZonedTimestamp"},
            "2026-01-02T03:04:05+01:00",
            datetime.datetime(2026, 1, 2, 2, 4, 5, tzinfo=datetime.timezone.utc),
        ),
        "bytes": ({"type": "bytes"}, "AP8=", b"\x00\xff"),
    }
    fields = [field | {"field": name} for name, (field, _, _) in columns.items()]
    schema = {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": fields}]}
    sent, want = {name: column[1] for name, column in columns.items()}, [column[2] for column in columns.values()]
    feed({"schema": schema, "payload": event("r", **sent)}, {"schema": None, "payload": None})
    with refused(path, "'price'", "lakedex.debezium.decimal"):
        feed(event("c", id=2, price=sent["price"]))
    with refused(path, "'ms'", "lakedex.debezium.time.unit"):
        feed(event("c", id=2, ms=sent["ms"]))
    answers = {"lakedex.debezium.decimal": "precise", "lakedex.debezium.time.unit": "us,ms=ms"}
    feed(event("c", **sent | {"id": 2}), options=answers)
    assert read_rows(path) == [tuple(want), (2, *want[1:])]

    feed(event("u", id=1, ms=5, price="12.50"), '{"id": 2}\tnull')
    assert read_rows(path, "price", "ms") == [(Decimal("12.50"), datetime.datetime(1970, 1, 1, 0, 0, 0, 5000))]


@pytest.mark.parametrize(
    ("bad", "kind", "word"),
    [
        ("{", "invalid_argument", "JSON"),
        ({"id": 1}, "invalid_argument", "jsonl"),
        (event("d", v="a"), "invalid_argument", "'id'"),
        (event("c", 77, id=3, v=[1]), "invalid_argument", "key id=3, position 00000000000000000077"),
    ],
)
def test_a_bad_event_is_named(path, feed, bad, kind, word):
    feed(event("c", id=1, v="a"))
    with refused(path, "events", "line 2", word, kind=kind):
        feed(event("c", id=2, v="b"), bad)


def test_a_replay_does_nothing_and_a_broken_stream_goes_on(path, feed):
    events = [event("c", id=i, v="a") for i in range(5)]
    with pytest.raises(lakedex.Error, match="lines before line 3 are committed"):
        feed(*events[:3], "{", commit_rows=2, txn=("cdc", 7))
    lakedex.open(path).delete(where="id = 0")
    with refused(path, "other lines"):
        feed(*events[1:], txn=("cdc", 7))
    assert feed(*events, txn=("cdc", 7)).inserted == 3
    assert [feed(*events, txn=("cdc", number)).replayed for number in (7, 6)] == [True, True]
    assert read_rows(path, "id") == [(1,), (2,), (3,), (4,)]


@pytest.mark.parametrize("version", [6, 9])
def test_a_transaction_outlives_archiving(path, version):
    def row(value):
        return pa.table({"id": [1], "v": [value]})

    lakedex.write(path, row(-1), key="id", txn=("app", 3), options={"hoodie.write.table.version": version})
    table = lakedex.open(path)
    for value in range(70):
        table.upsert(row(value))
    assert sum(entry.action == "commit" for entry in table.history()) < 55
    assert [table.upsert(row(-1), txn=("app", number)).replayed for number in (3, 2)] == [True, True]
    assert read_rows(path) == [(1, 69)]
    assert [table.upsert(row(-1), txn=txn).replayed for txn in [("app", 4), ("other", 0)]] == [False, False]


@pytest.mark.parametrize(("input_format", "pace"), [("debezium-json", ["--commit-seconds", "0.05"]), ("jsonl", [])])
def test_a_pipe_is_committed_while_it_stays_open(path, input_format, pace):
    command = [Path(sys.executable).with_name("lakedex"), "write", path, "-", "--input-format", input_format]
    command += ["--key", "id", *pace, "--json"]
    count = 2 if pace else 1
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        for key in range(count):
            print(json.dumps(event("c", id=key) if pace else {"id": key}), file=process.stdin, flush=True)
            deadline = time.monotonic() + 60
            while not (path / ".hoodie/hoodie.properties").exists() or len(lakedex.open(path).history()) <= key:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
    assert (process.returncode, read_rows(path)) == (0, [(key,) for key in range(count)])


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_partial_updates(path, tmp_path, cli, table_type):
    rows = pa.table({"id": [1, 2], "ts": [5, 5], "day": ["x", "y"], "a": ["a", "a"], "b": [1, 1]})
    lakedex.write(path, rows, key="id", precombine="ts", partition_by="day", table_type=table_type)
    commit = lakedex.open(path).upsert(pa.table({"id": [1, 2], "b": [None, 2]}), partial=True)
    assert (commit.updated, read_rows(path)) == (2, [(1, 5, "x", "a", None), (2, 5, "y", "a", 2)])
    changes = [{"id": 1, "a": None}, {"id": 1, "b": 7, "ts": 6}, {"id": 2, "day": "z"}, {"id": 2, "ts": 4, "b": 0}]
    changes.append({"id": 3, "ts": 1, "day": "x"})
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, changes)))
    cli("write", path, tmp_path / "a.jsonl", "--partial", "--txn", "app:1")
    assert read_rows(path) == [(1, 6, "x", None, 7), (2, 5, "z", "a", 2), (3, 1, "x", None, None)]
    assert "already" in cli("write", path, tmp_path / "a.jsonl", "--txn", "app:1").stderr
    with refused(path, "'day'", "no row"):
        lakedex.open(path).upsert(pa.table({"id": [9], "ts": [1]}), partial=True)


def test_a_partial_update_finds_a_row_in_the_null_partition(path):
    day = pa.nulls(1, pa.string())
    lakedex.write(path, pa.table({"id": [1], "day": day, "a": ["a"], "b": [1]}), key="id", partition_by="day")
    lakedex.write(path, pa.table({"id": [1], "day": day, "b": [2]}), partial=True)
    assert read_rows(path) == [(1, None, "a", 2)]


def test_a_partial_update_by_key_alone_refuses_a_key_in_two_partitions(path, tmp_path):
    rows = pa.table({"id": [1, 1, 2], "day": ["x", "y", "x"], "a": [0, 0, 0]})
    lakedex.write(path, rows, key="id", partition_by="day")
    (tmp_path / "a.jsonl").write_text('{"id": 1, "day": "x", "a": 1}\n{"id": 2, "a": 1}')
    with refused(path, "row 1", "several partitions"):
        lakedex.write(path, tmp_path / "a.jsonl", partial=True)


def test_an_event_changes_a_nested_key(path, tmp_path):
    old, new = {"k": {"id": 1}, "v": "a"}, {"k": {"id": 2}, "v": "a"}
    for change in (event("c", **old), {"op": "u", "before": old, "after": new}):
        (tmp_path / "events").write_text(json.dumps(change))
        lakedex.write(path, tmp_path / "events", input_format="debezium-json", key="k.id")
    assert read_rows(path) == [({"id": 2}, "a")]

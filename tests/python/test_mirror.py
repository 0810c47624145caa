"""However its events are batched, repeated or delayed, a table ends equal to its source."""

import json
import os
import random
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows, refused
from support.events import UNAVAILABLE, event, feeder, tombstone

SEEDS = range(int(os.environ.get("LAKEDEX_SEEDS", "3")))
LONG_MEMORY = {"hoodie.clean.commits.retained": 200}


@pytest.fixture
def feed(path):
    return feeder(path)


def workload(chance, has_large_values):
    """The source's last rows, and each event with its key, in the order of the log."""
    rows, events = {}, []
    for lsn in range(10, 70):
        key, day, note = chance.randrange(6), chance.choice("ab"), f"note-{lsn}"
        free = sorted(set(range(30)) - set(rows))
        roll = chance.random()
        if roll < 0.03:
            rows.clear()
            events.append((None, event("t", lsn)))
        elif key not in rows:
            rows[key] = (day, note, lsn)
            events.append((key, event("c", lsn, id=key, day=day, note=note, n=lsn)))
        elif roll < 0.5:
            old = rows.pop(key)
            events += [(key, event("d", lsn, id=key, day="", note=None, n=None)), (key, tombstone(key))]
            if roll < 0.35:
                key = chance.choice(free[:3])
                rows[key] = (day, old[1], lsn)
                sent = UNAVAILABLE if has_large_values else old[1]
                events.append((key, event("c", lsn, id=key, day=day, note=sent, n=lsn)))
        else:
            is_kept = has_large_values and roll < 0.8
            rows[key] = (day, rows[key][1] if is_kept else note, lsn)
            events.append((key, event("u", lsn, id=key, day=day, note=UNAVAILABLE if is_kept else note, n=lsn)))
    return sorted((key, *row) for key, row in rows.items()), events


def interleaved(chance, events):
    """Each key's events keep their order, as on Kafka."""
    keys = [key for key, _ in events]
    queues = {key: [each for other, each in events if other == key] for key in set(keys)}
    chance.shuffle(keys)
    return [queues[key].pop(0) for key in keys]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("keeps_key_order", [True, False])
@pytest.mark.parametrize(
    "kind",
    [
        "hudi cow simple",
        "hudi mor record",
        "hudi mor bucket",
        "delta cow simple",
        "delta mor key",
        "iceberg cow simple",
        "iceberg mor key",
    ],
)
def test_events_may_be_shuffled_repeated_and_rebatched(path, feed, kind, keeps_key_order, seed):
    format_, table_type, index = kind.split()
    chance = random.Random(seed)
    rows, events = workload(chance, has_large_values=keeps_key_order)
    if keeps_key_order:
        stream = interleaved(chance, events)
    else:
        stream = [each for _, each in chance.sample(events, len(events)) if not isinstance(each, str)]
    for _ in range(20):
        place = chance.randrange(1, len(stream))
        stream.insert(place, chance.choice(stream[:place]))
    options = LONG_MEMORY | ({"hoodie.bucket.index.num.buckets": 2} if index == "bucket" else {})
    settings = {"format": format_, "partition_by": "day", "table_type": table_type, "index": index, "options": options}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        while stream:
            count = chance.choice([1, 2, 5, 15])
            feed(*stream[:count], **settings)
            del stream[:count]
    assert read_rows(path, "id", "day", "note", "n") == rows
    assert lakedex.open(path).check().ok
    assert feed(*(each for _, each in events), **settings).instant is None


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_a_large_value_follows_a_key_change_across_commits(path, feed, table_type):
    feed(event("r", 5, id=1, note="long"), table_type=table_type)
    change = [event("d", 7, id=1, note=None), tombstone(1), event("c", 7, id=2, note=UNAVAILABLE)]
    feed(*change, commit_rows=1)
    assert read_rows(path) == [(2, "long")]
    with pytest.warns(UserWarning, match="has not come yet"):
        feed(event("c", 9, id=3, note=UNAVAILABLE))
    assert read_rows(path) == [(2, "long")]
    with pytest.raises(lakedex.Error, match="rest of the stream"):
        lakedex.open(path).delete(where="id = 3", purge=True)
    feed(event("d", 9, id=2, note=None))
    assert read_rows(path) == [(3, "long")]

    feed(event("d", 11, id=3, note=None))
    lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1}).compact()
    lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1}).clean()
    with refused(path, "id=4", "'note'", "send the row again"):
        feed(event("c", 11, id=4, note=UNAVAILABLE))


MYSQL = {"file": "bin.000009", "pos": 500, "row": 0}
POSITIONS = {
    "a later LSN": ({"lsn": 9}, {"lsn": 10}),
    "open during the snapshot": ({"lsn": 50, "op": "r"}, {"lsn": 40, "sequence": '["60","40"]'}),
    "later in that transaction": ({"lsn": 40, "sequence": '["60","40"]'}, {"lsn": 60, "sequence": '["60","60"]'}),
    "at the snapshot's LSN": ({"lsn": 50, "op": "r"}, {"lsn": 50}),
    "a new snapshot": ({"lsn": 40}, {"lsn": 50, "op": "r"}),
    "the next binlog": (MYSQL, {"file": "bin.000010", "pos": 4, "row": 0}),
    "the next row": (MYSQL, MYSQL | {"row": 1}),
    "the next GTID": (MYSQL | {"gtid": "a-b:9"}, MYSQL | {"pos": 4, "gtid": "a-b:10"}),
    "a failover": (MYSQL | {"gtid": "a-b:9", "ts_ms": 1}, MYSQL | {"pos": 4, "gtid": "c-d:1", "ts_ms": 2}),
    "one without GTIDs": (MYSQL | {"server_id": 1, "ts_ms": 1}, MYSQL | {"pos": 4, "server_id": 2, "ts_ms": 2}),
    "SQL Server": ({"commit_lsn": "0a:01", "change_lsn": "0a:00"}, {"commit_lsn": "0B:01", "change_lsn": "09:00"}),
}


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize("case", POSITIONS)
def test_the_later_position_wins(path, feed, case, is_reversed):
    events = [event(at.get("op", "u"), source=at, id=1, v=v) for v, at in enumerate(POSITIONS[case])]
    feed(*(events[::-1] if is_reversed else events), commit_rows=1)
    assert read_rows(path) == [(1, 1)]


def test_the_first_transaction_follows_the_snapshot(path, feed):
    feed(event("r", 50, id=1, v=0), event("u", 40, source={"sequence": '[null,"40"]'}, id=1, v=1), commit_rows=1)
    assert read_rows(path) == [(1, 1)]


def test_the_position_is_read_on_request_and_need_not_be_written(path, feed):
    feed(event("c", 7, id=1, v="a"))
    table = lakedex.open(path)
    assert table.schema.names == table.scan().schema.names == ["id", "v"]
    assert read_rows(path, "_source_position") == [("00000000000000000007.1",)]
    assert "_source_position" in table.scan(meta=True).schema.names
    table.upsert(pa.table({"id": [2], "v": ["b"]}))
    assert read_rows(path) == [(1, "a"), (2, "b")]


def test_a_lone_tombstone_deletes_unless_its_delete_was_seen(path, feed):
    feed(event("c", 1, id=1), event("c", 2, id=2), event("d", 3, id=2), event("c", 4, id=2))
    feed(tombstone(1), tombstone(2))
    feed(event("c", 1, id=1))
    assert read_rows(path) == [(2,)]


def test_a_table_keeps_to_its_source(path, feed):
    feed(event("c", 5, id=1))
    other = event("c", 1, source={"table": "users"}, id=2)
    with refused(path, "shop.users", "shop.orders", "lakedex.debezium.source"):
        feed(other)
    feed(other, options={"lakedex.debezium.source": "shop.users"})
    lakedex.open(path).overwrite(pa.table({"id": [9]}), whole_table=True)
    feed(event("c", 1, id=1))
    assert read_rows(path) == [(1,), (9,)]


def test_a_truncate_without_a_position_empties_the_table_in_its_turn(path, feed):
    feed(event("c", id=1), "null\t" + json.dumps(event("t")), event("c", id=2))
    assert read_rows(path) == [(2,)]


def test_bad_lines_are_set_aside(path, feed, tmp_path, cli):
    feed(event("c", 1, id=1, day="a", n=1), partition_by="day")
    bad = [
        "{",
        event("c", 3, id=3, day="a", n="x"),
        event("c", 4, id=4, day="..", n=4),
        event("c", 5, day="a", id=None, n=5),
    ]
    bad.append(event("u", 6, id=6, day=UNAVAILABLE, n=6))
    letters = tmp_path / "dead.jsonl"
    commit = feed(*bad, event("c", 7, id=7, day="b", n=7), dead_letters=letters)
    assert (commit.set_aside, read_rows(path, "id")) == (5, [(1,), (7,)])
    entries = [json.loads(line) for line in letters.read_text().splitlines()]
    assert {entry["line"] for entry in entries} == {"{", *map(json.dumps, bad[1:])}
    assert any("id=3" in entry["error"] and "'n'" in entry["error"] for entry in entries)

    rows = '{"id": 8, "day": "a", "n": 8}\n{"id": null, "day": "a", "n": 9}\nnonsense\n'
    told = cli("write", path, "-", "--input-format", "jsonl", "--dead-letters", letters, stdin=rows).stderr
    assert "2 lines set aside" in told
    assert read_rows(path, "id") == [(1,), (7,), (8,)]


def test_an_iterator_is_committed_while_it_waits(path):
    def events():
        assert threading.current_thread() is threading.main_thread()
        yield event("c", 1, id=1)
        yield json.dumps(event("c", 2, id=2), indent=1).encode()
        while not (path / ".hoodie/hoodie.properties").exists() or not lakedex.open(path).history():
            threading.Event().wait(0.01)
        yield ({"id": 1}, None)
        raise KeyError("the consumer failed")

    with pytest.raises(KeyError):
        lakedex.write(path, events(), input_format="debezium-json", key="id", commit_seconds=0.05)
    assert read_rows(path) == [(2,)]
    assert lakedex.write(path, [event("c", 3, id=3)], input_format="debezium-json").inserted == 1
    with pytest.raises(lakedex.Error, match="line 1"):
        lakedex.write(path, iter(lambda: "{", None), input_format="debezium-json", commit_rows=1)


def test_files_of_dms(path, tmp_path):
    pq.write_table(pa.table({"id": [1, 2, 3], "day": ["a"] * 3, "v": [0] * 3}), tmp_path / "LOAD1.parquet")
    (tmp_path / "1.csv").write_text("Op,id,day,v\nU,1,b,5\nD,2,,\nI,4,a,1\nU,4,a,2\nD,3,,\nI,3,a,9\n")
    files = [tmp_path / "LOAD1.parquet", tmp_path / "1.csv"]
    lakedex.write(path, files, input_format="dms", key="id", partition_by="day")
    assert read_rows(path) == [(1, "b", 5), (3, "a", 9), (4, "a", 2)]
    (tmp_path / "2.csv").write_text("Op,id,day,v\nX,1,b,5\n")
    with refused(path, "'X'", "I, U or D"):
        lakedex.write(path, tmp_path / "2.csv", input_format="dms")


def test_an_empty_key_is_a_bad_line(path, feed, tmp_path):
    assert feed(event("c", 1, id=""), event("c", 2, id="a"), dead_letters=tmp_path / "dead").set_aside == 1
    assert read_rows(path) == [("a",)]

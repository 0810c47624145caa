"""A change stream applied to `trips`: lakedex beside a Python loop that feeds delta-rs's merge the same batches."""

import itertools
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import lakedex
from bench import workload
from bench.measure import Settings, in_new_process, peak_bytes, print_table, timed
from bench.writers import DeltaRs, Lakedex

EVENTS_PER_COMMIT = 10_000
ENGINES = ("delta-rs", "lakedex:mor:record", "lakedex:mor:key:delta")


def generate(data: Path, events: Path) -> tuple[int, int]:
    """One event for every five rows: 80% updates and 10% deletes of rows anywhere, and 10% inserts. They have no
    schema, and are otherwise as PostgreSQL's connector sends them. Gives the digest of the table after them."""
    rng = np.random.default_rng(11)
    base = pq.read_table(data / "base.parquet")
    tenth = len(base) // 50
    changed = workload.updated(rng, base, 0, 9 * tenth)
    rows = pa.concat_tables([changed, workload.trips(rng, np.full(tenth, workload.DAYS - 1), len(base) // 5)])
    ops = np.array(["d"] * tenth + ["u"] * 8 * tenth + ["c"] * tenth)
    order = rng.permutation(len(rows))
    source = {"version": "3.0.8.Final", "connector": "postgresql", "name": "pg", "ts_ms": 1_767_225_600_000}
    source |= {"snapshot": "false", "db": "postgres", "schema": "public", "table": "trips", "xmin": None}
    shuffled = (row for batch in rows.take(order).to_batches(EVENTS_PER_COMMIT) for row in batch.to_pylist())
    with events.open("w") as out:
        for number, (op, row) in enumerate(zip(ops[order], shuffled, strict=True)):
            lsn = 24_000_000 + 200 * number
            place = {"sequence": f'["{lsn - 48}","{lsn}"]', "txId": 700 + number, "lsn": lsn}
            before, after = (dict.fromkeys(row) | {"id": row["id"]}, None) if op == "d" else (None, row)
            event = {"before": before, "after": after, "source": source | place, "transaction": None, "op": op}
            print(json.dumps(event | {"ts_ms": source["ts_ms"]}, separators=(",", ":")), file=out)
    kept = base.join(changed.select(["id"]), "id", join_type="left anti")
    return workload.digest(pa.concat_tables([kept, rows.slice(tenth)]))


def merge_events(writer: DeltaRs, events: Path, table: Path) -> None:
    """A delete does not name its partition, so the merge goes by the key alone."""
    schema = pa.schema(writer.open(table).schema().to_arrow()).append(pa.field("op", pa.string()))
    with events.open() as lines:
        while batch := [json.loads(line) for line in itertools.islice(lines, EVENTS_PER_COMMIT)]:
            rows = ((event["after"] or event["before"]) | {"op": event["op"]} for event in batch)
            latest = pa.Table.from_pylist(list({row["id"]: row for row in rows}.values()), schema)
            merge = writer.open(table).merge(latest, "t.id = s.id", "s", "t").when_matched_delete("s.op = 'd'")
            merge = merge.when_matched_update_all(except_cols=["op"])
            merge.when_not_matched_insert_all("s.op != 'd'", except_cols=["op"]).execute()
            writer.open(table).vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)


def connect(engine: str, settings: Settings) -> Lakedex | DeltaRs:
    name, *variant = engine.split(":")
    return Lakedex(settings.options, *variant) if name == "lakedex" else DeltaRs(*variant)


def load(engine: str, table: Path, settings: Settings) -> None:
    connect(engine, settings).load(settings.data / "base.parquet", table)


def apply(engine: str, events: Path, table: Path, settings: Settings) -> tuple[float, int, tuple[int, int]]:
    writer = connect(engine, settings)
    if isinstance(writer, DeltaRs):
        seconds, _ = timed(merge_events, writer, events, table)
    else:
        seconds, _ = timed(
            lambda: lakedex.write(table, events, input_format="debezium-json", commit_rows=EVENTS_PER_COMMIT)
        )
    return seconds, peak_bytes(), workload.digest(writer.read(table))


def run_stream(settings: Settings) -> None:
    events = settings.work / "events.jsonl"
    expected = in_new_process(generate, settings.data, events)
    runs = {}
    for number, engine in enumerate(settings.engines or ENGINES):
        table = settings.work / str(number)
        in_new_process(load, engine, table, settings)
        seconds, peak, found = in_new_process(apply, engine, events, table, settings)
        if found != expected:
            raise SystemExit(f"{engine} has the wrong rows after the stream")
        runs[engine] = seconds, peak
    peer, (peer_seconds, _) = next(iter(runs.items()))
    rows = [
        {
            "engine": engine,
            "seconds": f"{seconds:.1f}",
            "times as fast": f"{peer_seconds / seconds:.1f}",
            "peak MB": f"{peak / 1e6:.0f}",
        }
        for engine, (seconds, peak) in runs.items()
    ]
    print_table(f"A change stream, run once. Times as fast as {peer}; every engine had the right rows.", rows)

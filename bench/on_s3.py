"""`trips` on an S3 server that is 25 ms away: lakedex beside delta-rs. Each run is a new process."""

import os
import sys
import time
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import pyarrow.parquet as pq

from bench import s3, workload
from bench.measure import Settings, in_new_process, print_table, timed
from bench.relay import Exchange, Relay, round_trips
from bench.writers import DeltaRs, Lakedex
from bench.writes import expected_digest

STEPS = ("load", *workload.BATCHES, "scan", "index", "point")
ENGINES = ("delta-rs", "lakedex:cow", "lakedex:mor:record", "lakedex:cow:simple:delta", "lakedex:mor:key:delta")
FOLDER = f"{s3.BUCKET}/trips"
TABLE = f"s3://{FOLDER}"
RIDER, POINT_COLUMNS = "rider-1234", ["ts", "fare"]


@dataclass(frozen=True)
class Run:
    start: float
    seconds: float
    exchanges: list[Exchange]


def connect(engine: str, port: int, settings: Settings) -> Lakedex | DeltaRs:
    name, *variant = engine.split(":")
    storage = s3.storage_options(port) | {"region": "us-east-1", "allow_http": "true"}
    if name == "lakedex":
        return Lakedex(settings.options, *variant, storage=storage)
    if name == "delta-rs":
        return DeltaRs(*variant, storage=storage)
    raise SystemExit(f"the suite s3 runs lakedex and delta-rs, not {name}")


def perform(writer: Lakedex | DeltaRs, step: str, settings: Settings) -> pa.Table | None:
    """Gives the rows of a query."""
    if step == "scan":
        return writer.read(TABLE)
    if step == "point" and isinstance(writer, DeltaRs):
        return writer.open(TABLE).to_pyarrow_table(columns=POINT_COLUMNS, filters=[("rider", "=", RIDER)])
    if step == "point":
        return writer.open(TABLE).scan(POINT_COLUMNS, where=f"rider = '{RIDER}'").to_arrow()
    if step == "index":
        writer.open(TABLE).create_index("by_rider", ["rider"], POINT_COLUMNS)
    elif step == "load":
        writer.load(settings.data / "base.parquet", TABLE)
    else:
        writer.upsert(settings.data / f"{step}.parquet", TABLE)
    return None


def run_step(engine: str, step: str, port: int, settings: Settings) -> tuple[float, float, object]:
    """Gives its start, its seconds, and what a query's rows are checked by."""
    writer = connect(engine, port, settings)
    seconds, (start, rows) = timed(lambda: (time.monotonic(), perform(writer, step, settings)))
    return start, seconds, None if rows is None else workload.digest(rows) if step == "scan" else values_of(rows)


def values_of(rows: pa.Table) -> list[tuple[object, ...]]:
    return sorted(tuple(row[name] for name in POINT_COLUMNS) for row in rows.to_pylist())


class LoadedTable:
    """Puts the table back as it was. Large objects never change, so only the small ones are kept."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.files = s3.file_system(port)
        self.sizes = self.list_sizes()
        self.small = {path: self.read(path) for path, size in self.sizes.items() if size is not None and size < 1 << 16}

    def list_sizes(self) -> dict[str, int | None]:
        """A folder has no size."""
        listed = self.files.get_file_info(pyarrow.fs.FileSelector(FOLDER, recursive=True, allow_not_found=True))
        return {info.path: info.size for info in listed}

    def read(self, path: str) -> bytes:
        return bytes(self.files.open_input_file(path).read())

    def restore(self) -> None:
        present = self.list_sizes()
        for path in sorted(present.keys() - self.sizes.keys(), reverse=True):
            s3.remove_tree(self.port, path)
        for path, content in self.small.items():
            if path not in present or self.read(path) != content:
                with self.files.open_output_stream(path, compression=None) as out:
                    out.write(content)
        if any(size and path not in present and path not in self.small for path, size in self.sizes.items()):
            raise SystemExit("a step removed a file of the loaded table. Give options that keep it.")


def check(engine: str, step: str, found: object, port: int, settings: Settings) -> None:
    expected: object
    if step == "point":
        expected = values_of(pq.read_table(settings.data / "base.parquet", filters=pc.field("rider") == RIDER))
    else:
        expected = expected_digest(settings.data, step if step in workload.BATCHES else "load")
    if found is None:
        *_, found = in_new_process(run_step, engine, "scan", port, settings)
    if found != expected:
        raise SystemExit(f"{engine} has the wrong rows after {step}")


def time_step(engine: str, step: str, before: LoadedTable, relay: Relay, settings: Settings) -> Run:
    """The best of the repeats."""
    runs = []
    for _ in range(settings.repeat):
        before.restore()
        if step == "point" and engine.startswith("lakedex"):
            in_new_process(run_step, engine, "index", relay.server_port, settings)
        relay.exchanges = []
        start, seconds, found = in_new_process(run_step, engine, step, relay.port, settings)
        runs.append(Run(start, seconds, relay.exchanges))
    if step != "index":
        check(engine, step, found, relay.server_port, settings)
    best = min(runs, key=lambda run: run.seconds)
    print(f"{engine} {step}: {best.seconds:.3f} s", file=sys.stderr)
    if settings.traces:
        print_trace(f"{engine} {step}", best)
    return best


def print_trace(title: str, run: Run) -> None:
    print(f"\n{title}\n{'start ms':>8} {'end ms':>8} status {'bytes up':>9} {'down':>9}  request")
    for one in sorted(run.exchanges, key=lambda one: one.start):
        times = f"{(one.start - run.start) * 1e3:8.0f} {(one.end - run.start) * 1e3:8.0f}"
        print(f"{times} {one.status:6} {one.bytes_up:9} {one.bytes_down:9}  {one.describe()}", flush=True)


def time_engine(engine: str, relay: Relay, settings: Settings) -> dict[str, Run]:
    steps = [step for step in settings.steps or STEPS if step != "index" or engine.startswith("lakedex")]
    empty, runs = LoadedTable(relay.server_port), {}
    if "load" in steps:
        runs["load"] = time_step(engine, "load", empty, relay, settings)
    else:
        in_new_process(run_step, engine, "load", relay.server_port, settings)
    loaded = LoadedTable(relay.server_port)
    runs |= {step: time_step(engine, step, loaded, relay, settings) for step in steps if step != "load"}
    empty.restore()
    return runs


def describe(step: str, run: Run, peer: Run | None) -> dict[str, str]:
    def megabytes_up(run: Run) -> float:
        return sum(exchange.bytes_up for exchange in run.exchanges) / 1e6

    ratio = f"{peer.seconds / run.seconds:.2f}" if peer else ""
    if peer and step == "load":
        ratio += f" ({peer.seconds / run.seconds * megabytes_up(run) / megabytes_up(peer):.2f} for each byte)"
    return {
        "seconds": f"{run.seconds:.2f}",
        "times as fast": ratio,
        "round trips": str(round_trips(run.exchanges)),
        "requests": str(len(run.exchanges)),
        "MB up": f"{megabytes_up(run):.1f}",
        "MB down": f"{sum(exchange.bytes_down for exchange in run.exchanges) / 1e6:.1f}",
    }


def run_on_s3(settings: Settings) -> None:
    os.environ["no_proxy"] = "127.0.0.1"
    engines = settings.engines or ENGINES
    with s3.seaweedfs(settings.work) as port, Relay(port) as relay:
        runs = {engine: time_engine(engine, relay, settings) for engine in engines}
    rows = [
        {"step": step, "engine": engine} | describe(step, runs[engine][step], runs[engines[0]].get(step))
        for step in STEPS
        for engine in engines
        if step in runs[engine]
    ]
    if rows:
        print_table(f"On S3, 25 ms away. Times as fast as {engines[0]}; every engine had the right rows.", rows)

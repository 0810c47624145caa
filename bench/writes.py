"""The load and the three upserts: lakedex beside its peers, and each write index beside the others."""

import dataclasses
import functools
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import lakedex
from bench import workload
from bench.measure import Settings, folder_bytes, in_new_process, peak_bytes, print_table, restore, timed
from bench.writers import make_writer

STEPS = ("load", *workload.BATCHES)
INDEXES = ["simple", "bloom", "global_simple", "bucket", "record"]


@dataclass(frozen=True)
class Run:
    seconds: float
    written_bytes: int
    peak_bytes: int
    locate_seconds: float | None
    digest: tuple[int, int]


def time_step(settings: Settings, engine: str, step: str) -> Run:
    """The best of the repeats, each on a fresh copy of the loaded table."""
    writer = make_writer(engine, settings.options)
    table, loaded = settings.work / "table", settings.work / "loaded"
    runs = []
    for _ in range(settings.repeat):
        if step == "load":
            shutil.rmtree(table, ignore_errors=True)
            runs.append(timed(writer.load, settings.data / "base.parquet", table))
        else:
            restore(loaded, table)
            runs.append(timed(writer.upsert, settings.data / f"{step}.parquet", table))
    peak = peak_bytes()
    if step == "load":
        restore(table, loaded)
    seconds, outcome = min(runs, key=lambda run: run[0])
    written = folder_bytes(table) - (0 if step == "load" else folder_bytes(loaded))
    locate = outcome.stage_seconds["locate"] if isinstance(outcome, lakedex.Commit) else None
    return Run(seconds, written, peak, locate, workload.digest(writer.read(table)))


def time_full_reads(settings: Settings) -> dict[str, str]:
    """Of the table as `scatter` left it, and again once it is compacted."""
    table = lakedex.open(settings.work / "table")
    before = min(timed(lambda: len(table.scan().to_arrow()))[0] for _ in range(settings.repeat + 1))
    compaction, _ = timed(table.compact)
    after = min(timed(lambda: len(table.scan().to_arrow()))[0] for _ in range(settings.repeat + 1))
    return {
        "with logs": f"{before:.2f} s",
        "compacted": f"{after:.2f} s",
        "ratio": f"{before / after:.2f}",
        "compaction": f"{compaction:.2f} s",
    }


@functools.cache
def expected_digest(data: Path, step: str) -> tuple[int, int]:
    return in_new_process(workload.expected_digest, data, None if step == "load" else step)


def time_engine(settings: Settings, engine: str) -> dict[str, Run]:
    runs = {}
    for step in STEPS:
        runs[step] = in_new_process(time_step, settings, engine, step)
        print(f"{engine} {step}: {runs[step].seconds:.3f} s", file=sys.stderr)
        if runs[step].digest != expected_digest(settings.data, step):
            raise SystemExit(f"{engine} holds the wrong rows after {step}")
    return runs


def ratio(value: float) -> str:
    return f"{value:.1f}" if value >= 1 else f"1/{1 / value:.1f}"


def run_upserts(settings: Settings) -> None:
    engines = settings.engines or ["lakedex", "delta-rs"]
    runs = {engine: time_engine(settings, engine) for engine in engines}
    rows = [
        {
            "step": step,
            "engine": engine,
            "time": f"{runs[engine][step].seconds:.3f} s",
            "ratio": ratio(runs[engine][step].seconds / runs[engines[0]][step].seconds),
            "written": f"{runs[engine][step].written_bytes / 1e6:.1f} MB",
            "peak memory": f"{runs[engine][step].peak_bytes / 1e6:.0f} MB",
        }
        for step in STEPS
        for engine in engines
    ]
    print_table(f"Upserts. The ratio is to the time of {engines[0]}; every engine ended with the right rows.", rows)


def run_delta(settings: Settings) -> None:
    engines = ["delta-rs", "lakedex:cow:simple:delta", "lakedex:mor:key:delta"]
    run_upserts(dataclasses.replace(settings, engines=settings.engines or engines))


def run_indexes(settings: Settings) -> None:
    """On merge-on-read, since a copy-on-write upsert spends its time on copying whatever the index."""
    engines = settings.engines or ["lance", *(f"lakedex:mor:{index}" for index in INDEXES)]
    rows, reads, peer = [], [], None
    for engine in engines:
        runs = time_engine(settings, engine)
        peer = peer or runs
        locate = runs["trickle"].locate_seconds
        index_bytes = folder_bytes(settings.work / "loaded/.hoodie/metadata/record_index")
        rows.append(
            {"engine": engine}
            | {step: f"{run.seconds:.3f} s ({peer[step].seconds / run.seconds:.1f}x)" for step, run in runs.items()}
            | {
                "locate 100 keys": "" if locate is None else f"{locate * 1e3:.1f} ms",
                "index bytes a key": f"{index_bytes / settings.rows:.1f}" if index_bytes else "",
            }
        )
        if engine in ("lakedex:mor:record", "lakedex:mor:bucket"):
            reads.append({"engine": engine} | in_new_process(time_full_reads, settings))
    print_table(f"Write indexes. In brackets, how many times as fast as {engines[0]}.", rows)
    if reads:
        print_table("A full read after scatter.", reads)

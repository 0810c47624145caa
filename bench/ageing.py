"""A thousand commits like `trickle` to the whole of `trips`, with no upkeep but what the writes do by themselves."""

import shutil
import statistics
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import lakedex
from bench import workload
from bench.measure import Settings, print_table, timed
from bench.writers import Lakedex

COMMITS = 1000
COMPARED = 100
BATCH_ROWS = 100


def run_one(settings: Settings, engine: str) -> dict[str, str]:
    writer = Lakedex(settings.options, *engine.split(":")[1:])
    young, old = settings.work / "young", settings.work / "old"
    writer.load(settings.data / "base.parquet", old)
    shutil.copytree(old, young)
    base = pq.read_table(settings.data / "base.parquet").combine_chunks()
    rng = np.random.default_rng(9)

    def commit(path: Path) -> float:
        seconds, done = timed(lakedex.open(path).upsert, workload.updated(rng, base, 0, BATCH_ROWS))
        if done.warnings or done.updated + done.unchecked != BATCH_ROWS:
            raise SystemExit(f"a commit went wrong: {done}, {done.warnings}")
        return seconds

    slowest = max(commit(old) for _ in range(COMMITS))
    # The two ages take turns, so that whatever else the machine does slows both.
    scans = [[timed(lambda path: len(writer.read(path)), path)[0] for path in (young, old)] for _ in range(5)]
    commits = [[commit(path) for path in (young, old)] for _ in range(COMPARED)]
    if not lakedex.open(old).check().ok or len(writer.read(old)) != len(base):
        raise SystemExit("the table is not sound")
    for path in (young, old):
        shutil.rmtree(path)

    def compare(early: float, late: float) -> str:
        return f"{early * 1000:.1f}, {late * 1000:.1f} ms ({late / early:.2f}x)"

    return {
        "Engine": engine,
        "Mean commit": compare(*map(statistics.mean, zip(*commits, strict=True))),
        "Median commit": compare(*map(statistics.median, zip(*commits, strict=True))),
        "Full scan": compare(*map(min, zip(*scans, strict=True))),
        "Slowest commit": f"{slowest * 1000:.0f} ms",
    }


def run_ageing(settings: Settings) -> None:
    rows = [run_one(settings, engine) for engine in settings.engines or ["lakedex:mor:key:delta"]]
    print_table(f"Just after the load, and after {COMMITS:,} commits", rows)

"""Thousands of small commits to one table, with no upkeep but what the writes do by themselves."""

import shutil
import statistics
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

import lakedex
from bench import workload
from bench.measure import Settings, folder_bytes, print_table

COMMITS = 5000
EARLY = 100
TABLE_ROWS = 100_000
BATCH_ROWS = 100
# Some upkeep comes round once in so many commits, so sizes are the highest within that many.
CYCLE = 1250
PAIRS = 110


class Stream:
    """Updates to rows of the last two days."""

    def __init__(self, options: dict[str, str]) -> None:
        self.rng = np.random.default_rng(7)
        self.options = options
        self.rows = workload.trips(self.rng, np.arange(TABLE_ROWS) * workload.DAYS // TABLE_ROWS, TABLE_ROWS // 5)

    def batch(self) -> pa.Table:
        return workload.updated(self.rng, self.rows, TABLE_ROWS * 8 // 10, BATCH_ROWS)

    def commit(self, path: Path) -> float:
        rows = self.batch()
        start = time.perf_counter()
        commit = lakedex.write(path, rows, options=self.options)
        seconds = time.perf_counter() - start
        if commit.warnings or commit.updated + commit.unchecked != BATCH_ROWS:
            raise SystemExit(f"a commit went wrong: {commit}, {commit.warnings}")
        return seconds


def open_seconds(path: Path) -> float:
    """As far as the list of the files to read."""
    start = time.perf_counter()
    lakedex.open(path).scan()
    return time.perf_counter() - start


def run_one(settings: Settings, table_type: str, index: str) -> dict[str, str]:
    stream = Stream(settings.options)
    old, young = settings.work / "old", settings.work / "young"
    lakedex.write(old, stream.rows, key="id", precombine="ts", partition_by="day", table_type=table_type, index=index,
                  options=settings.options)  # fmt: skip
    files = [0] * (COMMITS // CYCLE)
    sizes = list(files)
    slowest = 0.0
    for number in range(COMMITS):
        slowest = max(slowest, stream.commit(old))
        if number == EARLY:
            shutil.copytree(old, young)
        if number % 23 == 0:
            files[number // CYCLE] = max(files[number // CYCLE], sum(file.is_file() for file in old.rglob("*")))
            sizes[number // CYCLE] = max(sizes[number // CYCLE], folder_bytes(old))

    # The two ages take turns, so that whatever else the machine does slows both.
    commits: dict[Path, list[float]] = {young: [], old: []}
    opens: dict[Path, list[float]] = {young: [], old: []}
    for _ in range(PAIRS):
        for path in (young, old):
            commits[path].append(stream.commit(path))
            opens[path].append(open_seconds(path))
    if not lakedex.open(old).check().ok or len(lakedex.open(old).scan(["id"]).to_arrow()) != TABLE_ROWS:
        raise SystemExit("the table is not sound")
    for path in (young, old):
        shutil.rmtree(path)

    def compare(times: dict[Path, list[float]]) -> str:
        early, late = (statistics.mean(times[path]) * 1000 for path in (young, old))
        return f"{early:.1f}, {late:.1f} ms ({late / early:.2f}x)"

    return {
        "Table": f"{table_type}, {index}",
        "Commit": compare(commits),
        "Open": compare(opens),
        "Slowest commit": f"{slowest * 1000:.0f} ms",
        "Files": ", ".join(map(str, files)),
        "MB": ", ".join(f"{size / 1e6:.1f}" for size in sizes),
    }


def run_years(settings: Settings) -> None:
    engines = settings.engines or ["lakedex:cow:simple", "lakedex:mor:record"]
    rows = [run_one(settings, *engine.split(":")[1:]) for engine in engines if engine.startswith("lakedex:")]
    if rows:
        print_table(f"After {EARLY} and {COMMITS:,} commits; sizes are the peaks of each {CYCLE:,}", rows)

"""Selective queries on `trips`, opening it anew for each: our indexes beside DuckDB's scan and Lance's B-tree."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

import lakedex
from bench.measure import Settings, folder_bytes, in_new_process, print_table, timed
from bench.writers import make_writer

INDEXED = ["id", "rider", "driver"]
SELECTED = ["ts", "fare"]
RUNS = 9

Reader = Callable[[str], pa.Table]
# For each query, the median time and the digest of each run's rows.
Timings = dict[str, tuple[float, list[object]]]


def selective_queries(data: Path) -> dict[str, list[str]]:
    """Each run has other values."""
    ids = pq.read_table(data / "base.parquet", columns=["id"])["id"]
    forms: dict[str, Callable[[int], str]] = {
        "key": lambda i: f"id = '{ids[len(ids) * i // RUNS]}'",
        "point": lambda i: f"rider = 'rider-{1234 + 977 * i}'",
        "in-100": lambda i: "rider IN (" + ",".join(f"'rider-{i + 997 * j}'" for j in range(100)) + ")",
        "range": lambda i: f"driver >= {1000 * i} AND driver < {1000 * i + 50}",
    }
    return {name: [form(i) for i in range(RUNS)] for name, form in forms.items()}


def digest(rows: pa.Table) -> object:
    return duckdb.from_arrow(rows).aggregate(f"count(*), sum(hash({', '.join(SELECTED)}))").fetchall()


def time_queries(read: Reader, queries: dict[str, list[str]]) -> Timings:
    timings: Timings = {}
    for name, filters in queries.items():
        seconds, results = [], []
        for where in filters:
            start = time.perf_counter()
            results.append(read(where))
            seconds.append(time.perf_counter() - start)
        timings[name] = (statistics.median(seconds), [digest(rows) for rows in results])
    return timings


def run_duckdb(settings: Settings) -> Timings:
    select = f"SELECT {', '.join(SELECTED)} FROM '{settings.data}/base.parquet' WHERE "
    return time_queries(lambda where: duckdb.sql(select + where).to_arrow_table(), selective_queries(settings.data))


def run_lance(settings: Settings) -> tuple[Timings, dict[str, float]]:
    import lance

    path = settings.work / "lance"
    table = lance.write_dataset(pq.read_table(settings.data / "base.parquet"), path)
    builds = {column: timed(table.create_scalar_index, column, "BTREE")[0] for column in INDEXED}
    return time_queries(
        lambda where: lance.dataset(path).to_table(columns=SELECTED, filter=where), selective_queries(settings.data)
    ), builds


def reader(path: Path, use_indexes: bool = True) -> Reader:
    return lambda where: lakedex.open(path).scan(SELECTED, where=where, use_indexes=use_indexes).to_arrow()


def run_lakedex(settings: Settings) -> tuple[Timings, dict[str, tuple[float, int]]]:
    path = settings.work / "hudi"
    make_writer("lakedex", settings.options).load(settings.data / "base.parquet", path)
    builds = {}
    for column in INDEXED:
        seconds, index = timed(lakedex.open(path).create_index, column, [column], SELECTED)
        builds[column] = (seconds, folder_bytes(Path(index.location)))
    return time_queries(reader(path), selective_queries(settings.data)), builds


def time_command(settings: Settings) -> float:
    """The median of `lakedex read` for one key, from the start of its process to the end."""
    command = [Path(sys.executable).with_name("lakedex"), "read", settings.work / "hudi", "--format", "jsonl"]
    runs = [
        timed(subprocess.check_output, [*command, "--where", where])
        for where in selective_queries(settings.data)["key"]
    ]
    if any(len(output.splitlines()) != 1 for _, output in runs):
        sys.exit("the command did not give one row for a key")
    return statistics.median(seconds for seconds, _ in runs)


def with_and_without(path: Path, label: str, filters: list[str]) -> dict[str, str]:
    """In turns, so that a slow moment of the machine falls on both."""
    runs = [[time_queries(reader(path, use), {label: [where]})[label] for use in (True, False)] for where in filters]
    if any(ours[1] != plain[1] for ours, plain in runs):
        sys.exit(f"an index changed the rows of: {label}")
    ours, plain = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
    used = lakedex.open(path).scan(SELECTED, where=filters[0]).explain().indexes
    times = {"with indexes": f"{ours * 1e3:.1f} ms", "without": f"{plain * 1e3:.1f} ms"}
    return {"query": label, "index used": ", ".join(used) or "none", **times, "without / with": f"{plain / ours:.2f}"}


def compare_with_plain_scans(settings: Settings) -> list[dict[str, str]]:
    path = settings.work / "hudi"
    unselective = ["driver < 1500", "driver < 5000", "driver < 25000", "rider <> 'rider-1'", "city = 'city-007'"]
    rows = [with_and_without(path, where, [where] * 3 * RUNS) for where in unselective]
    pruned = "driver < 5000 AND ts < 1767229200000"
    rows.append(with_and_without(path, "driver < 5000 in one hour of ts", [pruned] * 3 * RUNS))
    lakedex.write(path, settings.data / "scatter.parquet")
    return [*rows, with_and_without(path, "point, after scatter", selective_queries(settings.data)["point"])]


def run_lookups(settings: Settings) -> None:
    ours, our_builds = in_new_process(run_lakedex, settings)
    scanned = in_new_process(run_duckdb, settings)
    lance, lance_builds = in_new_process(run_lance, settings)
    rows = []
    for query, (seconds, digests) in ours.items():
        if digests != scanned[query][1] or digests != lance[query][1]:
            sys.exit(f"the engines disagree on the rows of the {query} query")
        row = {"query": query, "lakedex": f"{seconds * 1e3:.2f} ms"}
        for name, peer in (("DuckDB", scanned[query][0]), ("Lance", lance[query][0])):
            row |= {name: f"{peer * 1e3:.1f} ms", f"{name}'s / ours": f"{peer / seconds:.1f}"}
        rows.append(row)
    print_table("Queries through a covering index", rows)
    print(f"\n`lakedex read` of one key, with every column: {in_new_process(time_command, settings) * 1e3:.0f} ms")
    builds = [
        {
            "column": column,
            "lakedex": f"{seconds:.2f} s",
            "size": f"{size / 1e6:.0f} MB",
            "Lance": f"{lance_builds[column]:.2f} s",
            "Lance's / ours": f"{lance_builds[column] / seconds:.2f}",
        }
        for column, (seconds, size) in our_builds.items()
    ]
    print_table("Building those indexes", builds)
    print_table("Beside our own scan", in_new_process(compare_with_plain_scans, settings))

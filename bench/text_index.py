"""A compact index on `trips` as a text table: its build against Hive's, and a selective query against a full scan."""

import os

import duckdb

import lakedex
from bench.measure import Settings, folder_bytes, print_table, timed
from support.hive import Hive

TABLE = """CREATE EXTERNAL TABLE trips (id STRING, ts BIGINT, rider STRING, driver BIGINT, city STRING, status STRING,
    lat DOUBLE, lon DOUBLE, km DOUBLE, fare DOUBLE, day STRING)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE LOCATION '{}';
    CREATE INDEX by_rider ON TABLE trips (rider) AS 'COMPACT' WITH DEFERRED REBUILD STORED AS TEXTFILE;"""
REBUILD = "ALTER INDEX by_rider ON trips REBUILD;"
ENTRIES = "SELECT count(*), sum({}(`_offsets`)) FROM default__trips_by_rider__;"
QUERY = "SELECT id, ts, fare FROM trips WHERE rider = 'rider-1234'"
TEXT_BYTES = 10**9


def write_text(settings: Settings) -> str:
    """The workload's rows, repeated until they fill a gigabyte, in files of 500,000."""
    folder = settings.work / "text"
    folder.mkdir()
    rows = duckdb.read_parquet(str(settings.data / "base.parquet"))
    while folder_bytes(folder) < TEXT_BYTES:
        number = len(os.listdir(folder))
        rows.limit(500_000, number * 500_000 % settings.rows).write_csv(str(folder / f"{number:06}_0"), header=False)
    return str(folder)


def build_in_hive(settings: Settings, folder: str) -> tuple[float, list[int]]:
    """The statement alone, by Hive's own clock, in a JVM that has started and has a map task for each core."""
    now = "SELECT reflect('java.lang.System', 'currentTimeMillis');"
    script = f"SET mapreduce.local.map.tasks.maximum={os.cpu_count()}; SET hive.cbo.enable=false;"
    script += f"SET mapreduce.input.fileinputformat.split.maxsize={TEXT_BYTES // 8};"
    script += TABLE.format(folder) + now + REBUILD + now + ENTRIES.format("size")
    output = Hive(settings.work / "hive", sort_mb=512).run(script.replace(";", ";\n"), ("-Xmx8g", "-XX:+UseParallelGC"))
    start, end, *entries = map(int, output.split()[-4:])
    return (end - start) / 1000, entries


def run_text_index(settings: Settings) -> None:
    folder = write_text(settings)
    db = lakedex.connect(settings.work / "warehouse")
    db.sql(TABLE.format(folder))
    scans = [timed(db.sql, QUERY) for _ in range(settings.repeat)]
    build = min(timed(db.sql, REBUILD)[0] for _ in range(settings.repeat))
    lookups = [timed(db.sql, QUERY) for _ in range(settings.repeat)]
    hive_build, hive_entries = build_in_hive(settings, folder)

    entries = [int(column[0].as_py()) for column in db.sql(ENTRIES.format("len")).columns]
    if entries != hive_entries or lookups[0][1].sort_by("id") != scans[0][1].sort_by("id"):
        raise SystemExit(f"the answers differ; entries and offsets: {entries} here, {hive_entries} in Hive")
    scan, lookup = (min(seconds for seconds, _ in runs) for runs in (scans, lookups))
    print_table(
        f"A compact index on {folder_bytes(settings.work / 'text') / 1e9:.2f} GB of text, {entries[1]:,} rows",
        [
            {
                "step": step,
                "lakedex": f"{ours:.3f} s",
                "against": f"{peer}, {theirs:.3f} s",
                "ratio": f"{theirs / ours:.1f}",
            }
            for step, ours, peer, theirs in [("build", build, "Hive", hive_build), ("query", lookup, "full scan", scan)]
        ],
    )

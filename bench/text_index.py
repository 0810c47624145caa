"""A compact index on `trips` as a text table: its build against Hive's, and a selective query against a full scan."""

import operator
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

import lakedex
from bench.measure import Settings, folder_bytes, print_table, timed
from support.hive import Hive

TABLE = """CREATE EXTERNAL TABLE trips (id STRING, ts BIGINT, rider STRING, driver BIGINT, city STRING, status STRING,
    lat DOUBLE, lon DOUBLE, km DOUBLE, fare DOUBLE, day STRING)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE LOCATION '{}';"""
INDEX = "CREATE INDEX by_rider ON TABLE trips (rider) AS 'COMPACT' WITH DEFERRED REBUILD {};"
# With no clause, lakedex keeps the index table as Parquet, and Hive as text.
STORAGE = ["", "STORED AS TEXTFILE"]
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


def build_share_in_hive(home: Path, files: list[Path]) -> list[int]:
    """When the statement began and ended by Hive's own clock, and the entries and offsets that it made."""
    (home / "text").mkdir(parents=True)
    for file in files:
        (home / "text" / file.name).hardlink_to(file)
    now = "SELECT reflect('java.lang.System', 'currentTimeMillis');"
    script = "SET hive.cbo.enable=false;" + TABLE.format(home / "text") + INDEX.format("")
    script += now + REBUILD + now + ENTRIES.format("size")
    output = Hive(home, sort_mb=512).run(script.replace(";", ";\n"), ("-Xmx6g", "-XX:+UseParallelGC"))
    return [int(number) for number in output.split()[-4:]]


def build_in_hive(settings: Settings, folder: str) -> tuple[float, list[int]]:
    """Local map tasks fail if they share a JVM, so each core gets its own Hive and a share of the files."""
    files = sorted(Path(folder).glob("*_0"))
    cores = min(os.cpu_count() or 1, len(files))
    homes = [settings.work / f"hive-{core}" for core in range(cores)]
    with ThreadPoolExecutor(cores) as pool:
        starts, ends, entries, offsets = zip(
            *pool.map(build_share_in_hive, homes, (files[core::cores] for core in range(cores))), strict=True
        )
    return max(map(operator.sub, ends, starts)) / 1000, [sum(entries), sum(offsets)]


def run_text_index(settings: Settings) -> None:
    folder = write_text(settings)
    text_bytes = folder_bytes(Path(folder))
    hive_build, hive_entries = build_in_hive(settings, folder)
    db = lakedex.connect(settings.work / "warehouse")
    db.sql(TABLE.format(folder))
    rows = []
    for storage in STORAGE:
        db.sql(INDEX.format(storage))
        scans = [timed(db.sql, QUERY) for _ in range(settings.repeat)]
        build = min(timed(db.sql, REBUILD)[0] for _ in range(settings.repeat))
        lookups = [timed(db.sql, QUERY) for _ in range(settings.repeat)]
        entries = [int(column[0].as_py()) for column in db.sql(ENTRIES.format("len")).columns]
        if entries != hive_entries or lookups[0][1].sort_by("id") != scans[0][1].sort_by("id"):
            raise SystemExit(f"the answers differ; entries and offsets: {entries} here, {hive_entries} in Hive")
        db.sql("DROP INDEX by_rider ON trips")
        scan, lookup = (min(seconds for seconds, _ in runs) for runs in (scans, lookups))
        rows.append(
            {
                "index table": storage or "default",
                "build": f"{build:.2f} s",
                "Hive": f"{hive_build:.1f} s",
                "Hive's / ours": f"{hive_build / build:.1f}",
                "query": f"{lookup * 1e3:.0f} ms",
                "full scan": f"{scan * 1e3:.0f} ms",
                "scan / query": f"{scan / lookup:.1f}",
            }
        )
    print_table(f"A compact index on {text_bytes / 1e9:.2f} GB of text, {hive_entries[1]:,} rows", rows)

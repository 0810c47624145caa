"""Upserts into an Iceberg table through Iceberg's own REST server, beside DuckDB and PyIceberg."""

import subprocess
import sys
import uuid
from pathlib import Path

import pyarrow.parquet as pq

import lakedex
from bench import workload
from bench.measure import Settings, in_new_process, print_table, restore, timed
from bench.writes import expected_digest

# DuckDB's Iceberg extension is packaged for this release alone, so it gets an environment of its own.
DUCKDB = "1.5.5"
WARMING_TABLES = 200
EXTENSIONS = ("avro", "httpfs", "iceberg")
# By engine: the table type and the format version of the table that it is given.
TABLES = {"duckdb": ("mor", 3), "lakedex:mor": ("mor", 3), "lakedex:cow": ("cow", 2), "pyiceberg": ("cow", 2)}

MERGE_IN_DUCKDB = """
import duckdb, pathlib, sys, time
uri, name, source, *extensions = sys.argv[1:]
db = duckdb.connect(config={"autoinstall_known_extensions": False})
for extension in extensions:
    db.load_extension(str(next(pathlib.Path(sys.prefix).rglob(f"{extension}.duckdb_extension"))))
db.sql(f"ATTACH '' AS lake (TYPE iceberg, ENDPOINT '{uri}', AUTHORIZATION_TYPE 'none')")
days = ", ".join(f"'{day}'" for (day,) in db.sql(f"SELECT DISTINCT day FROM '{source}'").fetchall())
started = time.perf_counter()
db.sql(f'''
    MERGE INTO lake.{name} t USING '{source}' s ON t.day IN ({days}) AND t.day = s.day AND t.id = s.id
    WHEN MATCHED AND s.ts >= t.ts THEN UPDATE WHEN NOT MATCHED THEN INSERT''')
print(time.perf_counter() - started)
"""


def duckdb_python() -> Path:
    folder = Path("build/duckdb_iceberg").resolve()
    if not (folder / "complete").exists():
        packages = [f"duckdb=={DUCKDB}", "pytz", *(f"duckdb-extension-{name}=={DUCKDB}" for name in EXTENSIONS)]
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *packages], check=True)
        (folder / "complete").touch()
    return folder / "bin/python"


def time_upsert(engine: str, uri: str, name: str, source: Path) -> float:
    """From when the engine is connected."""
    if engine == "duckdb":
        command = [str(duckdb_python()), "-c", MERGE_IN_DUCKDB, uri, name, str(source), *EXTENSIONS]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1])
    pq.read_table(source)  # DuckDB has read it once too, for its days.
    if engine == "pyiceberg":
        from pyiceberg.catalog.rest import RestCatalog

        catalog = RestCatalog("c", uri=uri)

        def upsert() -> None:
            table = catalog.load_table(name)
            table.upsert(pq.read_table(source).cast(table.schema().as_arrow()))

        return timed(upsert)[0]
    db = lakedex.connect(uri)
    return timed(lambda: db.table(name).upsert(pq.read_table(source)))[0]


def load(settings: Settings, table_type: str, version: int) -> None:
    table = settings.work / "table"
    lakedex.write(
        table,
        settings.data / "base.parquet",
        format="iceberg",
        operation="bulk_insert",
        key="id",
        precombine="ts",
        partition_by="day",
        table_type=table_type,
        options={"format-version": version},
    )
    table.rename(settings.work / f"loaded-{table_type}")


def warm_up(uri: str) -> None:
    """A real server has been running for a while, and its JVM has compiled its handlers."""
    db = lakedex.connect(uri)
    db.sql("CREATE DATABASE d")
    for _ in range(WARMING_TABLES):
        db.sql("CREATE TABLE d.w USING iceberg AS SELECT 1 AS id; DROP TABLE d.w")


def digest(uri: str, name: str) -> tuple[int, int]:
    return workload.digest(lakedex.connect(uri).table(name).scan().to_arrow())


def time_step(settings: Settings, uri: str, engine: str, step: str) -> float:
    table, runs = settings.work / "table", []
    for _ in range(settings.repeat):
        restore(settings.work / f"loaded-{TABLES[engine][0]}", table)
        name = f"d.t{uuid.uuid4().hex}"
        lakedex.connect(uri).sql(f"CREATE TABLE {name} USING iceberg LOCATION '{table}/metadata/v1.metadata.json'")
        runs.append(in_new_process(time_upsert, engine, uri, name, settings.data / f"{step}.parquet"))
    if in_new_process(digest, uri, name) != expected_digest(settings.data, step):
        raise SystemExit(f"{engine} holds the wrong rows after {step}")
    print(f"{engine} {step}: {min(runs):.3f} s", file=sys.stderr)
    return min(runs)


def run_iceberg(settings: Settings) -> None:
    from support.catalogs import iceberg_rest

    engines = settings.engines or list(TABLES)
    for kind in {TABLES[engine] for engine in engines}:
        in_new_process(load, settings, *kind)
    (settings.work / "rest").mkdir()
    with iceberg_rest(settings.work / "rest") as uri:
        in_new_process(warm_up, uri)
        # PyIceberg makes one filter of all the keys of a batch, which suits only a small one.
        steps = {engine: ["trickle"] if engine == "pyiceberg" else workload.BATCHES for engine in engines}
        seconds = {
            engine: {step: time_step(settings, uri, engine, step) for step in steps[engine]} for engine in engines
        }
    peer = seconds[engines[0]]
    rows = [
        {"engine": engine}
        | {step: f"{own[step]:.3f} s ({peer[step] / own[step]:.1f}x)" if step in own else "" for step in peer}
        for engine, own in seconds.items()
    ]
    print_table(f"Iceberg. In brackets, how many times as fast as {engines[0]}; all ended with the right rows.", rows)

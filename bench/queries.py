"""Queries in lakedex's SQL on an indexed `trips`, beside DuckDB on the bare file."""

import statistics
import sys

import duckdb
import pyarrow.parquet as pq

import lakedex
from bench.measure import Settings, in_new_process, print_table, timed
from bench.writers import make_writer

RUNS = 9
# A query that may give any of several answers is compared by its count of rows.
QUERIES = {
    "Join to 100 keys": "SELECT t.ts, t.fare FROM trips t JOIN wanted w ON t.id = w.id ORDER BY ALL",
    "The same by IN": "SELECT ts, fare FROM trips WHERE id IN (SELECT id FROM wanted) ORDER BY ALL",
    "Top 10": "SELECT id, fare FROM trips ORDER BY fare DESC, id LIMIT 10",
    "LIMIT 5": "SELECT * FROM trips LIMIT 5",
    "count(*)": "SELECT count(*) FROM trips",
    "No index: top 10": "SELECT id, km FROM trips ORDER BY km DESC, id LIMIT 10",
    "No index: join to 100 keys": "SELECT t.ts, t.fare FROM trips t JOIN wanted w ON t.rider = w.rider ORDER BY ALL",
    "No index: a filter": "SELECT count(*), max(fare) FROM trips WHERE status = 'done' OR km > 20",
    "No index: LIKE": "SELECT count(*) FROM trips WHERE rider LIKE '%777'",
    "No index: GROUP BY": "SELECT city, count(*), max(fare) FROM trips GROUP BY city ORDER BY city",
    "No index: a distinct count": "SELECT count(DISTINCT rider) FROM trips",
}


def compare(settings: Settings) -> list[dict[str, str]]:
    file, path = settings.data / "base.parquet", settings.work / "hudi"
    make_writer("lakedex", settings.options).load(file, path)
    lakedex.open(path).create_index("by_id", "id", ["ts", "fare"])
    lakedex.open(path).create_index("by_fare", "fare", ["id"])
    db, bare = lakedex.connect(settings.work / "warehouse"), duckdb.connect()
    db.sql(f"CREATE TABLE trips USING hudi LOCATION '{path}'")
    bare.execute(f"CREATE VIEW trips AS FROM '{file}'")
    keys = pq.read_table(file, columns=["id", "rider"])
    rows = []
    for name, sql in QUERIES.items():
        seconds = []
        for run in range(RUNS):
            wanted = keys.take(list(range(run, len(keys), len(keys) // 100)))
            bare.register("wanted", wanted)
            ours, got = timed(lambda sql, wanted: db.sql(sql, tables={"wanted": wanted}), sql, wanted)
            theirs, want = timed(lambda sql: bare.sql(sql).to_arrow_table(), sql)
            if len(got) != len(want) or (name != "LIMIT 5" and got.to_pylist() != want.to_pylist()):
                sys.exit(f"the engines disagree on the rows of: {name}")
            seconds.append((ours, theirs))
        ours, theirs = map(statistics.median, zip(*seconds, strict=True))
        times = {"lakedex": f"{ours * 1e3:.1f} ms", "DuckDB": f"{theirs * 1e3:.1f} ms"}
        rows.append({"Query": name, **times, "Times as fast": f"{theirs / ours:.2f}"})
    return rows


def run_queries(settings: Settings) -> None:
    print_table("SQL, with equal answers", in_new_process(compare, settings))

"""TPC-H's queries at scale 1, run by DuckDB over lakedex's scans, with indexes and without."""

import subprocess
import sys
from pathlib import Path

import duckdb

import lakedex
from bench.measure import Settings, in_new_process, print_table, timed

REVENUE = ["l_extendedprice", "l_discount"]
# Table, kind, indexed columns, included columns
INDEXES = [
    ("lineitem", "covering", ["l_shipdate"], ["l_partkey", "l_suppkey", "l_quantity", *REVENUE]),
    ("lineitem", "zorder", ["l_shipdate", "l_discount", "l_quantity"], ["l_extendedprice"]),
    ("orders", "covering", ["o_orderdate"], ["o_orderkey", "o_custkey", "o_orderpriority"]),
    ("part", "covering", ["p_type"], ["p_partkey"]),
    ("part", "locator", ["p_brand", "p_container"], []),
]


def load_queries() -> list[str]:
    return Path(__file__).with_suffix(".sql").read_text().split(";")[:-1]


def compare(settings: Settings) -> list[dict[str, str]]:
    data = settings.work / "tpch"
    generator = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([generator, "parquet", "-s", "1", f"--output-dir={data}"], check=True, capture_output=True)
    indexed, plain, bare = duckdb.connect(), duckdb.connect(), duckdb.connect()
    for file in data.glob("*.parquet"):
        indexed.register(file.stem, lakedex.open(file))
        plain.register(file.stem, lakedex.open(file, index_location=settings.work / "no indexes"))
        bare.execute(f"CREATE VIEW {file.stem} AS FROM '{file}'")
    for number, (table, kind, columns, include) in enumerate(INDEXES):
        lakedex.open(data / f"{table}.parquet").create_index(f"i{number}", columns, include, kind)

    def answer(connection: duckdb.DuckDBPyConnection, query: str) -> list[tuple[object, ...]]:
        return list(connection.sql(query).fetchall())

    rows = []
    for number, query in enumerate(load_queries(), 1):
        want = answer(bare, query)
        runs = [[timed(answer, connection, query) for connection in (indexed, plain)] for _ in range(settings.repeat)]
        if not want or any(got != want for run in runs for _, got in run):
            sys.exit(f"query {number} gives another answer through lakedex than on the bare files, or none")
        ours, without = (min(run[side][0] for run in runs) for side in (0, 1))
        times = {"with indexes": f"{ours * 1e3:.0f} ms", "without": f"{without * 1e3:.0f} ms"}
        rows.append({"query": str(number), **times, "without / with": f"{without / ours:.2f}"})
    return rows


def run_tpch(settings: Settings) -> None:
    print_table("TPC-H's queries through DuckDB, with equal answers", in_new_process(compare, settings))

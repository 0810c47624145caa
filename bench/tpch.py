"""TPC-H's queries at scale 1 in lakedex's SQL, with the indexes that the advisor proposes and without."""

import subprocess
import sys
from pathlib import Path

import duckdb

import lakedex
from bench.measure import Settings, in_new_process, print_table, timed


def load_queries() -> list[str]:
    return Path(__file__).with_suffix(".sql").read_text().split(";")[:-1]


def compare(settings: Settings) -> list[dict[str, str]]:
    data = settings.work / "tpch"
    generator = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([generator, "parquet", "-s", "1", f"--output-dir={data}"], check=True, capture_output=True)
    indexed, bare = lakedex.connect(settings.work / "warehouse"), duckdb.connect()
    plain = lakedex.connect(
        settings.work / "warehouse", options={"lakedex.index.location": settings.work / "no indexes"}
    )
    for file in data.glob("*.parquet"):
        indexed.sql(f"CREATE TABLE {file.stem} USING parquet LOCATION '{file}'")
        bare.execute(f"CREATE VIEW {file.stem} AS FROM '{file}'")
    for table, proposed in indexed.advise_indexes(load_queries()).items():
        for advice in proposed:
            index = indexed.table(table).create_index(advice.name, advice.columns, advice.include, advice.kind)
            print(f"{table}: {advice.name}, {index.size_bytes / 1e6:.0f} MB, for {[i + 1 for i in advice.queries]}")

    rows = []
    for number, query in enumerate(load_queries(), 1):
        ways = (indexed.sql, plain.sql, lambda sql: bare.sql(sql).to_arrow_table())
        runs = [[timed(way, query) for way in ways] for _ in range(settings.repeat)]
        want = runs[0][2][1].to_pylist()
        if not want or any(got.to_pylist() != want for run in runs for _, got in run):
            sys.exit(f"query {number} gives another answer through lakedex than on the bare files, or none")
        ours, without, theirs = (min(run[side][0] for run in runs) for side in range(len(ways)))
        times = {"With indexes": ours, "Without": without, "DuckDB": theirs}
        shown = {name: f"{seconds * 1e3:.0f} ms" for name, seconds in times.items()}
        rows.append({"Query": str(number), **shown, "Without / with": f"{without / ours:.2f}"})
    return rows


def run_tpch(settings: Settings) -> None:
    print_table("TPC-H's queries, with equal answers", in_new_process(compare, settings))

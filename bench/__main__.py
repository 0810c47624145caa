"""Runs the benchmark suites on the `trips` workload, and prints their tables."""

import argparse
import os
import tempfile
from pathlib import Path

from bench import (
    ageing,
    codecs,
    floor,
    hard_cases,
    iceberg,
    lookups,
    on_s3,
    on_spark,
    queries,
    scale,
    scans,
    shapes,
    spark_indexes,
    stream,
    text_index,
    tpch,
    workload,
    writes,
    years,
)
from bench.measure import Settings, in_new_process

SUITES = {
    "upserts": writes.run_upserts,
    "delta": writes.run_delta,
    "iceberg": iceberg.run_iceberg,
    "ageing": ageing.run_ageing,
    "floor": floor.run_floor,
    "hard": hard_cases.run_hard_cases,
    "indexes": writes.run_indexes,
    "scans": scans.run_scans,
    "opening": scans.run_opening,
    "lookups": lookups.run_lookups,
    "queries": queries.run_queries,
    "tpch": tpch.run_tpch,
    "hive": text_index.run_text_index,
    "scale": scale.run_scale,
    "shapes": shapes.run_shapes,
    "spark": on_spark.run_on_spark,
    "kept": spark_indexes.run_spark_indexes,
    "years": years.run_years,
    "stream": stream.run_stream,
    "s3": on_s3.run_on_s3,
    "codecs": codecs.run_codecs,
}
# The slow suites repeat less, and those that compare small differences more.
REPEATS = {"floor": 7, "kept": 7, "indexes": 2, "s3": 2, "spark": 2}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="all of them by default")
    parser.add_argument("--engine", action="append", default=[], help="as in delta-rs or lakedex:mor:record")
    parser.add_argument("--step", action="append", default=[], choices=on_s3.STEPS, help="of the suite s3")
    parser.add_argument("--trace", action="store_true", help="print each request of the suite s3")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeat", type=int, help="how many runs to take the best of; each suite has its own default")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the workload and the tables")
    parser.add_argument("-o", "--option", action="append", default=[], metavar="NAME=VALUE", help="for lakedex")
    arguments = parser.parse_args()

    data = arguments.folder.resolve() / f"trips-{arguments.rows}"
    if not (data / "scatter.parquet").exists():
        in_new_process(workload.generate, data, arguments.rows)
    options = dict(option.split("=", 1) for option in arguments.option)
    print(f"trips: {arguments.rows:,} rows, {os.cpu_count()} cores", flush=True)
    for name in arguments.suite or SUITES:
        with tempfile.TemporaryDirectory(dir=data.parent) as work:
            choices = (arguments.engine, options, arguments.step, arguments.trace)
            repeat = arguments.repeat or REPEATS.get(name, 3)
            print(f"\n## {name}: the best of {repeat}, where it repeats", flush=True)
            SUITES[name](Settings(data, Path(work), arguments.rows, repeat, *choices))


if __name__ == "__main__":
    main()

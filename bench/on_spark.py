"""The load and the upserts as DataFrames on one warm Spark: Hudi's own writer, beside lakedex in and out of Spark."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import lakedex
from bench import workload
from bench.measure import Settings, in_new_process, print_table, restore, timed
from bench.writes import STEPS, expected_digest, time_engine

# Hudi's names for the indexes, and what each needs.
HUDI_INDEXES = {
    "simple": {"hoodie.index.type": "SIMPLE", "hoodie.metadata.enable": "false"},
    "bloom": {"hoodie.index.type": "BLOOM", "hoodie.metadata.enable": "false"},
    "bucket": {
        "hoodie.index.type": "BUCKET",
        "hoodie.bucket.index.num.buckets": "2",
        "hoodie.metadata.enable": "false",
    },
    "record": {
        "hoodie.index.type": "RECORD_INDEX",
        "hoodie.metadata.record.index.enable": "true",
        "hoodie.metadata.index.column.stats.enable": "false",
    },
}


def start(scratch: Path) -> Any:
    from support.spark import RELEASE, start_spark

    full_speed = {"spark.driver.memory": "12g", "spark.driver.extraJavaOptions": "-XX:+UseParallelGC"}
    return start_spark(RELEASE, scratch, more=full_speed)


def write(engine: str, df: Any, table: Path, operation: str, codec: str = "snappy") -> None:
    """Both writers take the same options."""
    import lakedex.spark

    writer, table_type, index = engine.split(":")
    options = HUDI_INDEXES[index] | {
        "hoodie.table.name": "trips",
        "hoodie.datasource.write.operation": operation,
        "hoodie.datasource.write.table.type": {"cow": "COPY_ON_WRITE", "mor": "MERGE_ON_READ"}[table_type],
        "hoodie.datasource.write.recordkey.field": "id",
        "hoodie.datasource.write.precombine.field": "ts",
        "hoodie.datasource.write.partitionpath.field": "day",
    }
    if writer == "lakedex":
        lakedex.spark.write(df, table, options=options)
    else:  # The timeline server would listen beyond loopback. Hudi's default codec, gzip, is its slowest.
        options["hoodie.parquet.compression.codec"] = codec
        df.write.format("hudi").options(**options, **{"hoodie.embed.timeline.server": "false"}).mode("append").save(
            str(table)
        )


def time_engines(settings: Settings, engines: list[str]) -> dict[str, dict[str, float]]:
    spark = start(settings.work)
    table, loaded = settings.work / "table", settings.work / "loaded"
    times: dict[str, dict[str, float]] = {}
    for engine in engines:
        for step in STEPS:
            df = spark.read.parquet(str(settings.data / f"{'base' if step == 'load' else step}.parquet"))
            runs = []
            for _ in range(1 if step == "load" else settings.repeat):
                shutil.rmtree(table, ignore_errors=True) if step == "load" else restore(loaded, table)
                runs.append(timed(write, engine, df, table, "bulk_insert" if step == "load" else "upsert")[0])
            if step == "load":
                restore(table, loaded)
            times.setdefault(engine, {})[step] = min(runs)
            print(f"{engine} {step}: {min(runs):.2f} s", file=sys.stderr)
            if workload.digest(lakedex.open(table).scan()) != expected_digest(settings.data, step):
                raise SystemExit(f"{engine} holds the wrong rows after {step}")
    spark.stop()
    return times


def compared(ours: float, theirs: float) -> str:
    return f"{ours:.3g} s ({theirs / ours:.1f}x)"


def run_on_spark(settings: Settings) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    kinds = [engine.partition(":")[2] for engine in settings.engines] or ["cow:simple", "cow:bucket", "mor:bucket"]
    times = in_new_process(
        time_engines, settings, [f"{writer}:{kind}" for kind in kinds for writer in ("hudi", "lakedex")]
    )
    alone = {kind: time_engine(settings, f"lakedex:{kind}") for kind in kinds}
    rows = [
        {
            "Table": kind.replace(":", ", "),
            "Step": step,
            "Hudi": f"{times[f'hudi:{kind}'][step]:.2f} s",
            "lakedex on Spark": compared(times[f"lakedex:{kind}"][step], times[f"hudi:{kind}"][step]),
            "lakedex alone": compared(alone[kind][step].seconds, times[f"hudi:{kind}"][step]),
        }
        for kind in kinds
        for step in STEPS
    ]
    print_table("On Spark; every table ended with the right rows", rows)

"""Copy-on-write changes where splicing helps least, beside delta-rs. Each is to 1% of a table of ROWS/5."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import lakedex
from bench import on_spark, workload
from bench.measure import Settings, in_new_process, print_table, restore, timed
from bench.writers import DeltaRs, Lakedex

Change = Callable[[np.random.Generator, pa.Table], pa.Table]


def unchanged(_: np.random.Generator, rows: pa.Table) -> pa.Table:
    return rows


def with_text(rng: np.random.Generator, rows: pa.Table) -> pa.Table:
    """Some 1,000 bytes a row, in 5,000 words."""
    words = workload.labelled("word", rng.integers(0, 5000, 5000)).take(rng.zipf(1.2, 110 * len(rows)) % 5000)
    notes = pa.ListArray.from_arrays(np.arange(len(rows) + 1, dtype=np.int32) * 110, words)
    return rows.select([name for name in rows.column_names if name != "note"]).append_column(
        "note", pc.binary_join(notes, " ")
    )


def with_nesting(rng: np.random.Generator, rows: pa.Table) -> pa.Table:
    """A list of up to 8 structs."""
    offsets = np.concatenate([[0], np.cumsum(rng.integers(0, 9, len(rows)))]).astype(np.int32)
    places = [rng.uniform(-60, 60, offsets[-1]), workload.CITIES.take(rng.integers(0, 200, offsets[-1]))]
    stops = pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(places, ["lat", "city"]))
    return rows.select([name for name in rows.column_names if name != "stops"]).append_column("stops", stops)


def with_integer_keys(rng: np.random.Generator, rows: pa.Table) -> pa.Table:
    return rows.set_column(0, "id", pa.array(rng.permutation(len(rows))))


def with_all_values_new(rng: np.random.Generator, rows: pa.Table) -> pa.Table:
    fresh = workload.trips(rng, np.zeros(len(rows), np.int64), 10**6)
    return pa.table({name: (rows if name in ("id", "ts", "day") else fresh)[name] for name in rows.column_names})


@dataclass(frozen=True)
class Case:
    table: Change = unchanged
    batch: Change = unchanged
    deletes: bool = False
    codec: str | None = None  # If there is one, Spark loads our table, and both engines write with it.


CASES = {
    "Every column changes": Case(batch=with_all_values_new),
    "Deletes": Case(deletes=True),
    "Long text, which changes": Case(with_text, with_text),
    "Nested columns, which change": Case(with_nesting, with_nesting),
    "Integer keys": Case(with_integer_keys),
    "Spark's zstd files": Case(codec="zstd"),
    "Spark's gzip files": Case(codec="gzip"),
}


def digest(rows: duckdb.DuckDBPyRelation) -> object:
    return rows.aggregate(f"count(*), sum(hash({', '.join(sorted(rows.columns))}))").fetchall()


def generate(case: Case, folder: Path, count: int) -> object:
    """Gives the digest of the table after the change."""
    rng = np.random.default_rng(9)
    base = case.table(rng, workload.trips(rng, np.arange(count) * workload.DAYS // count, count // 5))
    batch = case.batch(rng, workload.updated(rng, base, 0, count // 100))
    folder.mkdir()
    pq.write_table(base, folder / "base.parquet", row_group_size=count // workload.DAYS)
    pq.write_table(batch.select(["id", "day"]) if case.deletes else batch, folder / "batch.parquet")
    kept = duckdb.from_arrow(base).join(duckdb.from_arrow(batch), "id", how="anti")
    return digest(kept if case.deletes else kept.union(duckdb.from_arrow(batch)))


def load_with_spark(work: Path, codecs: dict[Path, str]) -> None:
    spark = on_spark.start(work)
    for folder, codec in codecs.items():
        rows = spark.read.parquet(str(folder / "base.parquet"))
        on_spark.write("hudi:cow:simple", rows, folder / "lakedex", "bulk_insert", codec)
    spark.stop()


def time_change(settings: Settings, name: str, folder: Path, engine: str) -> tuple[float, object]:
    case, loaded, table = CASES[name], folder / engine, folder / "table"
    codec = {"hoodie.parquet.compression.codec": case.codec} if case.codec else {}
    writer = Lakedex(codec | settings.options) if engine == "lakedex" else DeltaRs(case.codec)
    if not loaded.exists():
        writer.load(folder / "base.parquet", loaded)
    times = []
    for _ in range(settings.repeat):
        restore(loaded, table)
        times.append(timed(writer.delete if case.deletes else writer.upsert, folder / "batch.parquet", table)[0])
    return min(times), digest(duckdb.from_arrow(lakedex.open(table).scan()))


def run_hard_cases(settings: Settings) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    folders = {name: settings.work / str(number) for number, name in enumerate(CASES)}
    expected = {name: in_new_process(generate, CASES[name], folders[name], settings.rows // 5) for name in CASES}
    in_new_process(load_with_spark, settings.work, {folders[name]: c.codec for name, c in CASES.items() if c.codec})
    lines = []
    for name, folder in folders.items():
        runs = [in_new_process(time_change, settings, name, folder, engine) for engine in ("lakedex", "delta-rs")]
        if any(rows != expected[name] for _, rows in runs):
            raise SystemExit(f"an engine holds the wrong rows after: {name}")
        (ours, _), (theirs, _) = runs
        times = {"lakedex": f"{ours:.2f} s", "delta-rs": f"{theirs:.2f} s", "Times as fast": f"{theirs / ours:.1f}"}
        lines.append({"Case": name, **times})
        shutil.rmtree(folder)
    print_table("Where splicing helps least; both engines ended with the right rows", lines)

"""The `trips` workload: one table and three upsert batches, seeded.

base.parquet     ROWS rows in 10 day partitions; random UUID keys
trickle.parquet  100 updates, anywhere in the table
recent.parquet   ROWS/50 rows in the last two days: half updates, half inserts
scatter.parquet  ROWS/100 updates, anywhere in the table
whole.parquet    an update of every row; only for the suites that ask for it

An update carries the whole row, with a higher `ts` and a new `status` and `fare`.
"""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

BATCHES = ("trickle", "recent", "scatter")
DAYS = 10
STATUSES = pa.array(["requested", "accepted", "started", "completed", "cancelled", "refunded"])
CITIES = pa.array([f"city-{i:03d}" for i in range(200)])


def uuids(rng: np.random.Generator, n: int) -> pa.Array:
    text = np.frombuffer(b"0123456789abcdef", np.uint8)[rng.integers(0, 16, (n, 36), np.uint8)]
    text[:, [8, 13, 18, 23]] = ord("-")
    fixed = pa.FixedSizeBinaryArray.from_buffers(pa.binary(36), n, [None, pa.py_buffer(text)])
    return fixed.cast(pa.binary()).cast(pa.string())


def labelled(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def trips(rng: np.random.Generator, day: np.ndarray, riders: int) -> pa.Table:
    n = len(day)
    return pa.table(
        {
            "id": uuids(rng, n),
            "ts": 1_767_225_600_000 + day * 86_400_000 + np.sort(rng.integers(0, 86_400_000, n)),
            "rider": labelled("rider-", rng.integers(0, riders, n)),
            "driver": rng.integers(0, 50_000, n),
            "city": CITIES.take(rng.integers(0, len(CITIES), n)),
            "status": STATUSES.take(rng.integers(0, len(STATUSES), n)),
            "lat": rng.uniform(-60, 60, n),
            "lon": rng.uniform(-180, 180, n),
            "km": rng.gamma(2, 4, n).round(2),
            "fare": rng.gamma(2, 9, n).round(2),
            "day": pa.array([f"2026-01-{d + 1:02d}" for d in range(DAYS)]).take(day),
        }
    )


def updated(rng: np.random.Generator, base: pa.Table, first: int, n: int) -> pa.Table:
    rows = base.take(first + rng.choice(len(base) - first, n, replace=False))
    changes = {
        "ts": pc.add(rows["ts"], 30 * 86_400_000),
        "status": STATUSES.take(rng.integers(0, len(STATUSES), n)),
        "fare": pa.array(rng.gamma(2, 9, n).round(2)),
    }
    return pa.table({name: changes.get(name, rows[name]) for name in rows.column_names})


def generate(out: Path, rows: int) -> None:
    rng = np.random.default_rng(7)
    out.mkdir(parents=True, exist_ok=True)
    base = trips(rng, np.arange(rows) * DAYS // rows, rows // 5)
    fresh = trips(rng, np.full(rows // 100, DAYS - 1), rows // 5)
    files = {
        "base": base,
        "trickle": updated(rng, base, 0, 100),
        "recent": pa.concat_tables([updated(rng, base, rows * (DAYS - 2) // DAYS, rows // 100), fresh]),
        "scatter": updated(rng, base, 0, rows // 100),
    }
    for name, table in files.items():
        pq.write_table(table, out / f"{name}.parquet", row_group_size=max(rows // DAYS, 1))


def generate_whole(out: Path) -> None:
    rng = np.random.default_rng(8)
    base = pq.ParquetFile(out / "base.parquet")
    with pq.ParquetWriter(out / "whole.parquet", base.schema_arrow) as writer:
        for rows in map(base.read_row_group, range(base.num_row_groups)):
            writer.write_table(updated(rng, rows, 0, len(rows)))


def digest_of_file(file: Path) -> tuple[int, int]:
    return _digest(duckdb.read_parquet(str(file)))


def digest(rows: object) -> tuple[int, int]:
    """The count of the rows, and a hash of all their values that ignores their order."""
    return _digest(duckdb.from_arrow(rows))


def expected_digest(data: Path, batch: str | None) -> tuple[int, int]:
    """Of the table after the load and, if one is named, a batch. Plain SQL works it out."""
    rows = duckdb.read_parquet(str(data / "base.parquet"))
    if batch:
        changes = duckdb.read_parquet(str(data / f"{batch}.parquet"))
        rows = rows.join(changes, "id", how="anti").union(changes)
    return _digest(rows)


def _digest(rows: duckdb.DuckDBPyRelation) -> tuple[int, int]:
    values = "id, ts, rider, driver, city, status, lat, lon, km, fare, day::VARCHAR"
    ((count, total),) = rows.aggregate(f"count(*), sum(hash({values}))").fetchall()
    return count, total

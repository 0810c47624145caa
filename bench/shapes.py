"""Tables of awkward shapes, at full size and at a quarter of it, so that a step that is quadratic stands out."""

import resource
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import lakedex
from bench.measure import Settings, in_new_process, peak_bytes, print_table, timed

OPEN_FILES = 128
Columns = dict[str, Any]


@dataclass(frozen=True)
class Shape:
    size: int
    rows: Callable[[int], int]  # How many, at a size
    columns: Callable[[np.ndarray, int], Columns]  # Besides `id` and `ts`, for some ids at a size
    layout: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)


def texts(ids: np.ndarray, length: int) -> pa.Array:
    """They hardly compress."""
    letters = np.random.default_rng(ids[0]).integers(48, 123, len(ids) * length, np.uint8)
    offsets = np.arange(len(ids) + 1, dtype=np.int32) * length
    return pa.StringArray.from_buffers(len(ids), pa.py_buffer(offsets), pa.py_buffer(letters))


SHAPES = {
    "partitions": Shape(10_000, lambda n: 10 * n, lambda ids, n: {"part": ids % n}, {"partition_by": "part"}),
    "files": Shape(
        100_000,
        lambda n: 2 * n,
        lambda ids, _: {"part": ids % 10},
        {"partition_by": "part"},
        {"hoodie.copyonwrite.insert.auto.split": False, "hoodie.copyonwrite.insert.split.size": 2},
    ),
    "columns": Shape(1000, lambda _: 50_000, lambda ids, n: {f"c{i}": ids * i for i in range(n)}),
    "values of 1 MB": Shape(2400, lambda n: n, lambda ids, _: {"text": texts(ids, 1_000_000)}),
    "MB in a string column": Shape(2400, lambda n: 1000 * n, lambda ids, _: {"text": texts(ids, 1000)}),
    "composite keys": Shape(
        10_000_000,
        lambda n: n,
        lambda ids, _: {"region": pa.array(ids % 977).cast(pa.string()), "part": ids % 10},
        {"key": ["region", "id"], "partition_by": "part"},
    ),
    "rows in one partition": Shape(20_000_000, lambda n: n, lambda ids, _: {"part": ids * 0}, {"partition_by": "part"}),
}


def batches(shape: Shape, size: int, ids: np.ndarray, ts: int) -> pa.RecordBatchReader:
    def batch(some: np.ndarray) -> pa.RecordBatch:
        return pa.record_batch({"id": some, "ts": np.full(len(some), ts), **shape.columns(some, size)})

    first = batch(ids[:1])
    step = 8_000_000 // first.nbytes + 1
    return pa.RecordBatchReader.from_batches(first.schema, (batch(ids[i : i + step]) for i in range(0, len(ids), step)))


def run_steps(name: str, size: int, path: Path, table_type: str, limit: str) -> Iterator[tuple[str, float]]:
    """Gives the seconds of each step, and raises an error if one leaves the wrong rows."""
    shape = SHAPES[name]
    ids = np.arange(shape.rows(size))
    versions = np.zeros(len(ids), np.int64)
    arguments: dict[str, Any] = {"options": shape.options, "memory_limit": limit}

    def write(some: np.ndarray, ts: int, **layout: Any) -> None:
        lakedex.write(path, batches(shape, size, some, ts), **layout, **arguments)
        versions[some] = ts

    def read() -> None:
        seen = np.full(len(ids), -1)
        count = 0
        for batch in lakedex.open(path, **arguments).scan().to_batches():
            seen[batch["id"].to_numpy()] = batch["ts"].to_numpy()
            count += len(batch)
        if count != len(ids) or not np.array_equal(seen, versions):
            raise AssertionError(f"the table of {size:,} {name} holds the wrong rows")

    layout = {"key": "id", "precombine": "ts", "table_type": table_type} | shape.layout
    yield "load", timed(lambda: write(ids, 0, **layout))[0]
    table = lakedex.open(path, **arguments)
    yield "upsert 1%", timed(write, ids[::101], 1)[0]
    read()
    yield "upsert all", timed(write, ids, 2)[0]
    yield "scan", timed(read)[0]
    yield "upkeep", timed(lambda: (table.compact(), table.clean()))[0]
    yield "index", timed(lambda: table.create_index("by_id", "id", include="ts"))[0]
    read()
    if table.scan(["ts"], where="id = 7", use_indexes="by_id").to_arrow().to_pylist() != [{"ts": 2}]:
        raise AssertionError(f"the index over {size:,} {name} gives the wrong rows")


def measure_shape(name: str, size: int, path: Path, table_type: str, limit: str) -> tuple[dict[str, float], int]:
    """With the peak of memory. Call it in a new process, which it leaves with few file handles."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    seconds = dict(run_steps(name, size, path, table_type, limit))
    shutil.rmtree(path)
    return seconds, peak_bytes()


def run_shapes(settings: Settings) -> None:
    lines = []
    for engine in settings.engines or ["lakedex:cow"]:
        table_type = engine.split(":")[1]
        for name, shape in SHAPES.items():
            (few, _), (many, peak) = (
                in_new_process(measure_shape, name, size, settings.work / "table", table_type, "1GB")
                for size in (shape.size // 4, shape.size)
            )
            times = {step: f"{seconds:.1f} ({seconds / few[step]:.1f})" for step, seconds in many.items()}
            lines.append({"Shape": f"{shape.size:,} {name}, {table_type}", **times, "Peak": f"{peak / 1e9:.2f} GB"})
    print_table("Seconds under a limit of 1 GB, and in brackets the growth from a quarter of the size", lines)

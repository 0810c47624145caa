"""Writes and reads DataFrames, with the engine inside Spark's executors. It needs no jar; see docs/scale.md."""

import functools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from lakedex import _native, _table
from lakedex._arguments import Names, Options, Path, limit_options, to_names, to_options
from lakedex._errors import Error
from lakedex._executors import Executors, run_task, task_limits
from lakedex._filters import Where, to_where
from lakedex._results import Commit
from lakedex._scan import Version

__all__ = ["read", "write"]

_PART_BYTES = 128 << 20
_BATCH_ROWS = 64 << 10


def write(df: DataFrame, path: Path, **arguments: Any) -> Commit:
    """Writes a DataFrame to the table at `path` in one atomic commit. The arguments are those of `lakedex.write`.

    The driver plans and commits; the rows and their keys stay on the executors. `memory_limit` is for each task.
    """
    if not isinstance(df, DataFrame):
        raise Error(f"df must be a pyspark.sql.DataFrame, not {type(df).__name__}. For other rows, use lakedex.write.")
    try:
        schema = to_arrow_schema(df.schema)
    except TypeError as error:
        raise Error(f"cannot convert the rows to Arrow: {error}") from error
    with Executors(df.sparkSession) as executors:
        run = executors.watched(functools.partial(_run_on_parts, df, schema, executors.limits))
        rows: Any = _native.WorkerRows(schema.empty_table().__arrow_c_stream__(), run)
        return _table.write(path, rows, **arguments)


def _run_on_parts(df: DataFrame, schema: pa.Schema, limits: dict[str, str], task: bytes) -> list[bytes]:
    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        part = TaskContext.get().partitionId()
        rows = pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in batches))
        yield pa.record_batch({"part": [part], "result": [run_task(task, limits, rows.__arrow_c_stream__(), part)]})

    return [bytes(result) for _, result in sorted(df.mapInArrow(run, "part long, result binary").collect())]


def read(
    spark: SparkSession,
    path: Path,
    *,
    columns: Names | None = None,
    where: Where | None = None,
    as_of: Version | None = None,
    meta: bool = False,
    use_indexes: bool | Names = True,
    format: str | None = None,
    options: Options | None = None,
    storage_options: Options | None = None,
    index_location: Path | None = None,
    memory_limit: str | int | None = None,
) -> DataFrame:
    """One version of any table that `lakedex.open` takes. The arguments are those of `open` and of `Table.scan`.

    Only `where` and `columns` reach the indexes; Spark applies its own filters to the rows that they give.
    """
    settings = to_options(options, storage_options) | limit_options(memory_limit, None)
    table = _table.open(path, format=format, options=settings, index_location=index_location)
    names = None if columns is None else to_names(columns, "columns")
    indexes = use_indexes if isinstance(use_indexes, bool) else to_names(use_indexes, "use_indexes")
    version, parts = table.scan([], where=where, as_of=as_of, use_indexes=indexes)._native.parts()
    schema = _for_spark(table.scan(names, as_of=version or None, meta=meta, limit=0).schema)
    groups = spark.sparkContext.broadcast(_in_groups(parts, spark.sparkContext.defaultParallelism))
    location, kind, condition = table.path, table.format, None if where is None else to_where(where)
    settings = task_limits(spark) | table._native.options
    stored = to_arrow_schema(schema)

    def read_groups(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for number in (number for batch in numbers for number in batch["id"].to_pylist()):
            opened = _table.open(location, format=kind, options=settings)
            scan = opened._scan(names, condition, version or None, indexes, meta=meta, parts=groups.value[number])
            for batch in scan.to_batches():
                for first in range(0, batch.num_rows, _BATCH_ROWS):
                    yield batch.slice(first, _BATCH_ROWS).cast(stored)

    count = len(groups.value)
    return spark.range(0, count, 1, max(count, 1)).mapInArrow(read_groups, schema)


def _in_groups(parts: dict[str, int], slots: int) -> list[set[str]]:
    """A group for each task. Each task lists the table, so there are at most four for each slot."""
    count = min(max(sum(parts.values()) // _PART_BYTES, slots), 4 * slots, len(parts))
    by_size = sorted(parts, key=lambda name: parts[name])
    return [set(by_size[first::count]) for first in range(count)]


def _for_spark(schema: pa.Schema) -> Any:
    for field in schema:
        try:
            from_arrow_schema(pa.schema([_widened(field)]))
        except TypeError as error:
            raise Error(
                f"Spark has no type for the column '{field.name}', which is {field.type}. Leave it out."
            ) from error
    return from_arrow_schema(pa.schema([_widened(field) for field in schema]), prefer_timestamp_ntz=True)


def _widened(field: pa.Field) -> pa.Field:
    """In types that Spark has."""
    kind = field.type
    if pa.types.is_unsigned_integer(kind):
        kind = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20)}[kind.bit_width]
    elif pa.types.is_fixed_size_binary(kind):
        kind = pa.binary()
    elif pa.types.is_struct(kind):
        kind = pa.struct([_widened(child) for child in kind])
    elif pa.types.is_map(kind):
        kind = pa.map_(_widened(kind.key_field).type, _widened(kind.item_field).type)
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_widened(kind.value_field))
    return field.with_type(kind)

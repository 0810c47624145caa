"""Workers in this process, for the tests that need no Spark."""

import pyarrow as pa

from lakedex import _native


def run_twice(task, rows=None, part=0):
    """As a speculative task is run. The result that counts is the second."""
    for _ in range(2):
        result = _native.run_task(task, {}, None if rows is None else rows.__arrow_c_stream__(), part)
    return result


def workers(slots=3, run=run_twice):
    return _native.Workers(slots, lambda tasks: [run(task) for task in tasks])


def in_parts(rows: pa.Table, count=3):
    """The rows as workers hold them. The last part is empty."""
    size = len(rows) // count + 1
    parts = [rows.slice(i * size, size) for i in range(count + 1)]
    return _native.WorkerRows(
        rows.schema.empty_table().__arrow_c_stream__(),
        lambda task: [run_twice(task, part, number) for number, part in enumerate(parts)],
    )

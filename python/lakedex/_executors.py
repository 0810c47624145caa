"""Runs the engine's tasks on Spark's executors. It imports nothing of Spark's, which is optional."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from lakedex import _native
from lakedex._errors import Error

Argument = TypeVar("Argument")
Runner = Callable[[Argument], list[bytes]]


def task_limits(spark: Any) -> dict[str, str]:
    """What one of an executor's Python processes may use, unless the caller has set limits."""
    cpus = int(spark.conf.get("spark.task.cpus", "1"))
    return {"lakedex.threads": str(cpus)}


class Executors:
    """While it is entered, this thread's writes, services and index builds run their tasks on Spark."""

    def __init__(self, spark: Any) -> None:
        if not hasattr(spark, "sparkContext"):
            raise Error(f"spark must be a SparkSession, and not one of Spark Connect; it is a {type(spark).__name__}")
        self._context = spark.sparkContext
        self.limits = task_limits(spark)
        self._failure: BaseException | None = None

    def __enter__(self) -> "Executors":
        slots = max(self._context.defaultParallelism // int(self.limits["lakedex.threads"]), 1)
        self._workers = _native.Workers(slots, self.watched(self._run))
        self._workers.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._workers.__exit__()
        failure = self._failure
        del self._workers, self._failure  # They lead back to this object, in ways that the collector cannot see.
        if error is not None and failure is not None:
            if not isinstance(failure, Exception):
                raise failure
            raise error from failure

    def watched(self, run: Runner[Argument]) -> Runner[Argument]:
        """The engine hands on only the text of an exception, so this keeps the exception."""

        def call(argument: Argument) -> list[bytes]:
            try:
                return run(argument)
            except BaseException as error:
                self._failure = error
                raise

        return call

    def _run(self, tasks: list[bytes]) -> list[bytes]:
        limits = self.limits
        spread = self._context.parallelize(tasks, len(tasks))
        return list(spread.map(lambda task: run_task(task, limits)).collect())


def run_task(task: bytes, limits: dict[str, str], rows: object = None, part: int = 0) -> bytes:
    return _native.run_task(task, limits, rows, part)


@contextlib.contextmanager
def on_executors(spark: Any) -> Iterator[None]:
    """Nothing changes if `spark` is None."""
    with contextlib.nullcontext() if spark is None else Executors(spark):
        yield

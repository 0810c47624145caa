"""Reading one version of a table."""

import datetime
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from lakedex import _native
from lakedex._frames import to_pandas
from lakedex._notebook import grid
from lakedex._results import EPOCH, Explanation

Version = str | int | datetime.datetime

_SHOWN_ROWS = 10


def to_version(version: Version | None) -> str | int | None:
    """Text, or microseconds since the epoch."""
    if isinstance(version, datetime.datetime):
        return ((version if version.tzinfo else version.astimezone()) - EPOCH) // datetime.timedelta(microseconds=1)
    return None if version is None else str(version)


def import_stream(capsule: object) -> pa.RecordBatchReader:
    return pa.RecordBatchReader._import_from_c_capsule(capsule)


def batches_of(reader: _native.BatchReader) -> Iterator[pa.RecordBatch]:
    while (capsule := reader.next()) is not None:
        yield import_stream(capsule).read_next_batch()


class Scan:
    """The rows of one version of a table. Later commits do not change them, and each method reads them anew."""

    def __init__(self, native: _native.Scan, again: Callable[[], "Scan"] | None = None) -> None:
        self._native = native
        self._again = again

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, ()

    def _repr_html_(self) -> str:
        first = next(self.to_batches(), self.schema.empty_table()).slice(0, _SHOWN_ROWS)
        rows = zip(*(column.to_pylist() for column in first.columns), strict=True)
        return grid("The first rows of a lakedex.Scan", [f"{field.name}: {field.type}" for field in self.schema], rows)

    def __repr__(self) -> str:
        return f"<lakedex.Scan of {', '.join(self.schema.names) or 'no columns'}>"

    @property
    def schema(self) -> pa.Schema:
        """The columns that it gives."""
        return pa.Schema._import_from_c_capsule(self._native.schema())

    def to_arrow(self) -> pa.Table:
        """All the rows, in memory."""
        return import_stream(self._native.read_all()).read_all()

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        """The rows in bounded memory."""
        yield from batches_of(self._native.batches())

    def to_pandas(self, **arguments: Any) -> Any:
        """A pandas.DataFrame that keeps every value. The arguments are those of pyarrow.Table.to_pandas."""
        return to_pandas(self.to_arrow(), arguments)

    def to_polars(self) -> Any:
        """A polars.DataFrame."""
        import polars

        return polars.from_arrow(self.to_arrow(), rechunk=False)

    def count_rows(self) -> int:
        """From the table's metadata, unless the filter needs the rows themselves."""
        return self._native.count_rows()

    def explain(self) -> Explanation:
        """Runs the scan, drops its rows, and tells what it read and skipped."""
        return Explanation(**self._native.explain())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

"""The tables of one query, as DuckDB and the planner see them."""

import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakedex import _native
from lakedex._dataset import Dataset
from lakedex._errors import Error
from lakedex._filters import to_where
from lakedex._messages import warn
from lakedex._scan import Scan

_ADDRESS_COLUMNS = ("_lakedex_file", "_lakedex_position")


def by_lower_name(schema: pa.Schema) -> dict[str, pa.Field]:
    """SQL ignores case. DuckDB renames columns that differ in nothing else, so none of those is listed."""
    fields = {field.name.lower(): field for field in schema}
    return fields if len(fields) == len(schema) else {}


class Frame:
    """Rows in memory."""

    def __init__(self, rows: pa.Table) -> None:
        self.source = rows
        self.schema = rows.schema
        self.fields = by_lower_name(rows.schema)
        self.rows = len(rows)

    def column(self, name: str) -> pa.ChunkedArray:
        return self.source[name]


class OpenTable:
    """One version of a table, for every scan of the query. It keeps their errors, whose kind DuckDB would lose."""

    def __init__(
        self, name: str, table: _native.Table, as_of: str | int | None = None, is_addressed: bool = False
    ) -> None:
        self.name = name
        self.native = table if as_of is None else table.as_of(as_of)
        self.is_addressed = is_addressed
        self.version = self.native.scan(
            None, None, None, 0, is_addressed, False, True, [], None, None, None, is_addressed
        )
        self.schema = Scan(self.version).schema
        self.fields = by_lower_name(self.schema)
        self.scans: list[tuple[Scan, pc.Expression | None, pc.Expression | None]] = []
        self.notes: list[str] = []
        self.error: Error | None = None

    @functools.cached_property
    def rows(self) -> int:
        """An estimate."""
        return self.version.rescan([], None, None, None, False, False).estimate_rows()

    @functools.cached_property
    def description(self) -> dict[str, Any]:
        return self.native.describe(False)

    @functools.cached_property
    def indexes(self) -> list[dict[str, Any]]:
        return [index for index in self.description["indexes"] if index["state"] == "active"]

    def finds_rows_by(self, column: str) -> bool:
        """Whether a secondary index or the write index does."""
        return self.description["key"] == [column] or any(column in index["columns"] for index in self.indexes)

    def coverage(self, index: str) -> float:
        return next((float(one["coverage"]) for one in self.native.indexes() if one["name"] == index), 0)

    def sample(self, column: str, rows: int) -> pa.ChunkedArray:
        return Scan(self.version.rescan([column], None, rows, None, False, False)).to_arrow()[0]

    def explain(self) -> Iterator[str]:
        yield from (f"{self.name}: {note}" for note in self.notes)
        for scan, shown, _ in self.scans:
            did = scan.explain()
            yield f"Scan {self.name} ({did.format})"
            if shown is not None:
                yield f"  filter: {' '.join(str(shown).split())}"
            yield f"  indexes: {', '.join(did.indexes) or 'none'}"
            yield f"  plan: {did.plan}"
            yield f"  rows: {did.rows}"
            yield f"  files: {did.files_read} read, {did.files_skipped} skipped"
            yield f"  bytes: {did.bytes_read} read, {did.bytes_skipped} skipped"


@dataclass(frozen=True)
class Cut:
    """Lets a scan give only its first `rows`, or about so many that lead in the order of `column`."""

    rows: int
    column: str | None = None
    descending: bool = False
    nulls_first: bool = False


class _OnePass:
    """All that DuckDB asks of a scanner. pyarrow's own would read the whole table ahead of a slow query."""

    def __init__(self, rows: pa.RecordBatchReader) -> None:
        self._rows = rows

    def to_reader(self) -> pa.RecordBatchReader:
        return self._rows


class TableUse(Dataset):
    """A table at one place in the query, with what the planner knows of the rows that are needed there."""

    def __init__(self, table: OpenTable) -> None:
        super().__init__()
        self.table = table
        self.fields = table.fields
        self.keys: list[tuple[str, pa.Array]] = []
        self.cut: Cut | None = None
        self.was_cut = False

    @property
    def schema(self) -> pa.Schema:
        return self.table.schema

    @property
    def rows(self) -> int:
        return self.table.rows

    def column(self, name: str) -> pa.ChunkedArray:
        return self._scan_for_engine([name], None).to_arrow()[0]

    def scanner(self, columns: Any = None, filter: pc.Expression | None = None, **tuning: Any) -> _OnePass:
        if self.cut and self.cut.column is None:
            first = self._scan_for_engine(columns, filter).to_arrow()
            self.was_cut = len(first) == self.cut.rows
            return _OnePass(first.to_reader())
        if not self.table.is_addressed or columns is None:
            return _OnePass(pa.RecordBatchReader.from_stream(self._scan_for_engine(columns, filter)))
        stored = [name for name in columns if name not in _ADDRESS_COLUMNS]
        rows = pa.RecordBatchReader.from_stream(self._scan_for_engine(stored, filter))
        schema = pa.schema(map(rows.schema.field, columns))
        return _OnePass(pa.RecordBatchReader.from_batches(schema, (batch.select(columns) for batch in rows)))

    def _scan_for_engine(self, columns: list[str] | None, where: pc.Expression | None) -> Scan:
        terms = [pc.field(name).isin(keys) for name, keys in self.keys] + ([] if where is None else [where])
        whole = functools.reduce(operator.and_, terms) if terms else None
        cut, table = self.cut, self.table
        try:
            native = table.version.rescan(
                columns,
                None if whole is None else to_where(whole),
                cut.rows if cut and cut.column is None else None,
                (cut.column, cut.rows, cut.descending, cut.nulls_first) if cut and cut.column is not None else None,
                table.is_addressed and columns is None,
                table.is_addressed,
            )
        except Error as error:
            table.error = error
            raise
        warn(native.warnings())
        self.was_cut = native.has_only_leading_rows()
        table.scans.append((Scan(native), where, whole))
        return table.scans[-1][0]

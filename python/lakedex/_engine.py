"""Runs queries in DuckDB, over scans of the catalog's tables."""

import json
import os
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakedex import _native
from lakedex._dataset import Dataset
from lakedex._errors import Error
from lakedex._scan import Scan, Where, import_stream, to_where
from lakedex._syntax import find_syntax_error
from lakedex._table import Table

_SETTINGS = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
_ADDRESS_COLUMNS = ("_lakedex_file", "_lakedex_position")
_BATCH_ROWS = 16384
_LEAST_MEMORY_BYTES = 64_000_000  # DuckDB cannot join in much less, however it spills.

# A forked child must not close its parent's DuckDB, which would wait for threads that the child does not have.
_INHERITED: list[object] = []

# Takes the rows of a result as they come, and says the bytes, the threads and the spill folder that the query may use.
Sink = tuple[Callable[[object], None], int, int, str]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _table_names(tree: Any) -> Iterator[tuple[str, str]]:
    """The database and name of each table in DuckDB's syntax tree."""
    if isinstance(tree, dict) and tree.get("type") == "BASE_TABLE":
        yield tree["schema_name"].lower(), tree["table_name"].lower()
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _table_names(child)


class _OnePass:
    """All that DuckDB asks of a scanner. pyarrow's own would read the whole table ahead of a slow query."""

    def __init__(self, rows: pa.RecordBatchReader) -> None:
        self._rows = rows

    def to_reader(self) -> pa.RecordBatchReader:
        return self._rows


class _WatchedTable(Dataset):
    """A table for one query. It keeps its scans for EXPLAIN, and its errors, whose kind DuckDB would lose."""

    def __init__(self, name: str, table: Table, is_addressed: bool = False) -> None:
        super().__init__()
        self._is_addressed = is_addressed
        self.name = name
        self.scans: list[tuple[Scan, Where | None]] = []
        self.error: Error | None = None
        self._table = table
        self._schema = self._scan(None, None, limit=0).schema if self._is_addressed else table.schema

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, columns: Any = None, filter: pc.Expression | None = None, **tuning: Any) -> _OnePass:
        if not self._is_addressed or columns is None:
            return _OnePass(pa.RecordBatchReader.from_stream(self._scan_for_engine(columns, filter)))
        stored = [name for name in columns if name not in _ADDRESS_COLUMNS]
        rows = pa.RecordBatchReader.from_stream(self._scan_for_engine(stored, filter))
        schema = pa.schema(map(rows.schema.field, columns))
        return _OnePass(pa.RecordBatchReader.from_batches(schema, (batch.select(columns) for batch in rows)))

    def _scan(self, columns: list[str] | None, where: Where | None, limit: int | None = None) -> Scan:
        condition = None if where is None else to_where(where)
        meta = self._is_addressed and columns is None
        return self._table._scan(columns, condition, None, True, limit, meta, addresses=self._is_addressed)

    def _scan_for_engine(self, columns: list[str] | None, where: Where | None) -> Scan:
        try:
            self.scans.append((self._scan(columns, where), where))
        except Error as error:
            self.error = error
            raise
        return self.scans[-1][0]

    def explain(self) -> Iterator[str]:
        for scan, where in self.scans:
            did = scan.explain()
            yield f"Scan {self.name} ({did.format})"
            if where is not None:
                yield f"  filter: {' '.join(str(where).split())}"
            yield f"  indexes: {', '.join(did.indexes) or 'none'}"
            yield f"  plan: {did.plan}"
            yield f"  rows: {did.rows}"
            yield f"  files: {did.files_read} read, {did.files_skipped} skipped"
            yield f"  bytes: {did.bytes_read} read, {did.bytes_skipped} skipped"


class Engine:
    """DuckDB starts with the first query, since it takes longer to import than most statements take to run."""

    def __init__(self, catalog: _native.Connection) -> None:
        self._catalog = catalog
        self._database: Any = None
        self._process = os.getpid()
        self._has_spill_folder = False

    def close(self) -> None:
        if self._database is not None and self._process != os.getpid():
            _INHERITED.append(self._database)
        elif self._database is not None:
            self._database.close()
        self._database = None
        self._has_spill_folder = False

    def run(
        self,
        sql: str,
        inputs: dict[str, object],
        streams: dict[str, object],
        addressed: dict[str, tuple[str, str]],
        explains: bool,
        sink: Sink | None,
    ) -> object:
        """A stream's capsule; or for a syntax error, its offset in bytes and what was expected there."""
        import duckdb

        if self._database is None or self._process != os.getpid():
            self.close()
            self._database, self._process = duckdb.connect(config=_SETTINGS), os.getpid()
            self._database.execute("SET GLOBAL TimeZone = 'UTC'")
        tables: list[_WatchedTable] = []
        missing: list[str] = []
        with self._database.cursor() as cursor:

            def parse(text: str) -> Any:
                return json.loads(cursor.execute("SELECT json_serialize_sql(?)", [text]).fetchall()[0][0])

            tree = parse(sql)
            if tree.get("error_type") == "parser":
                return find_syntax_error(sql, parse)
            try:
                self._limit(cursor, sink)
                cursor.execute("BEGIN")  # Never committed, so that the views go with the cursor.
                for name, rows in inputs.items():
                    cursor.register(name, import_stream(rows).read_all())
                for name, rows in streams.items():
                    cursor.register(name, import_stream(rows))
                for name, (database, table) in addressed.items():
                    opened = Table(self._catalog.open_table(f"{database}.{table}"))
                    tables.append(_WatchedTable(f"{database}.{table}", opened, is_addressed=True))
                    cursor.register(name, tables[-1])
                given = {("", name) for name in [*inputs, *streams, *addressed]}
                for database, name in sorted(set(_table_names(tree)) - given):
                    self._attach(cursor, database, name, tables, missing)
                plan = cursor.execute(f"EXPLAIN {sql}").fetchall()[0][1].splitlines() if explains else []
                result = self._stream(cursor, sql, sink[0]) if sink else cursor.sql(sql).to_arrow_table()
            except (duckdb.Error, OSError) as error:  # An Arrow stream carries DuckDB's errors as OSError.
                raise self._explain_failure(error, tables, missing) from None
        if explains:
            result = pa.table({"Explain": [line for table in tables for line in table.explain()] + plan})
        return result.__arrow_c_stream__()

    def _limit(self, cursor: Any, sink: Sink | None) -> None:
        """A result that is returned whole is in memory anyway, so only a streamed one keeps to the limits."""
        if sink is None:
            cursor.execute("RESET memory_limit; RESET threads")
            return
        _, memory_bytes, threads, spill_folder = sink
        cursor.execute("SET memory_limit = ?", [f"{max(memory_bytes, _LEAST_MEMORY_BYTES)}B"])
        cursor.execute("SET threads = ?", [threads])
        if not self._has_spill_folder:  # DuckDB makes the folder when it spills, and removes it when it closes.
            cursor.execute("SET temp_directory = ?", [os.path.join(spill_folder, f"lakedex-{uuid.uuid4()}")])
            self._has_spill_folder = True

    def _stream(self, cursor: Any, sql: str, on_rows: Callable[[object], None]) -> pa.Table:
        reader = cursor.sql(sql).to_arrow_reader(_BATCH_ROWS)
        for batch in reader:
            on_rows(batch.__arrow_c_stream__())
        return reader.schema.empty_table()

    def _attach(self, cursor: Any, database: str, name: str, tables: list[_WatchedTable], missing: list[str]) -> None:
        full_name = f"{database}.{name}" if database else name
        found = self._catalog.find_table(database, name)
        if found is None:
            missing.append(full_name)  # It may be the name of a WITH, or of a file.
            return
        tables.append(_WatchedTable(full_name, Table(found)))
        cursor.register(full_name, tables[-1])
        if database:
            cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {_quoted(database)}")
            cursor.execute(f"CREATE VIEW {_quoted(database)}.{_quoted(name)} AS FROM {_quoted(full_name)}")

    def _explain_failure(self, error: Exception, tables: list[_WatchedTable], missing: list[str]) -> Error:
        message = str(error).split("\n\nLINE ")[0]  # That line is of the query that we made.
        for name in missing:
            if "does not exist" in message and f"{name.split('.')[-1]}" in message.lower().split("does not exist")[0]:
                try:
                    self._catalog.open_table(name)
                except Error as ours:
                    return ours
        return next((table.error for table in tables if table.error), Error(message))

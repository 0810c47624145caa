"""Runs queries in DuckDB, over scans of the catalog's tables."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from lakedex import _native
from lakedex._dataset import Dataset
from lakedex._errors import Error
from lakedex._scan import Scan, Where, import_stream
from lakedex._syntax import find_syntax_error
from lakedex._table import Table

_SETTINGS = {"autoinstall_known_extensions": False, "python_enable_replacements": False}


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _table_names(tree: Any) -> Iterator[tuple[str, str]]:
    """The database and name of each table in DuckDB's syntax tree."""
    if isinstance(tree, dict) and tree.get("type") == "BASE_TABLE":
        yield tree["schema_name"].lower(), tree["table_name"].lower()
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _table_names(child)


class _WatchedTable(Dataset):
    """A table for one query. It keeps its scans for EXPLAIN, and its errors, whose kind DuckDB would lose."""

    def __init__(self, name: str, table: Table) -> None:
        super().__init__()
        self.name = name
        self.scans: list[tuple[Scan, Where | None]] = []
        self.error: Error | None = None
        self._table = table
        self._schema = table.schema

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def _scan_for_engine(self, columns: list[str] | None, where: Where | None) -> Scan:
        try:
            self.scans.append((self._table.scan(columns, where=where), where))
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

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None

    def run(self, sql: str, inputs: dict[str, object], explains: bool) -> object:
        """A stream's capsule; or for a syntax error, its offset in bytes and what was expected there."""
        import duckdb

        if self._database is None:
            self._database = duckdb.connect(config=_SETTINGS)
        tables: list[_WatchedTable] = []
        missing: list[str] = []
        with self._database.cursor() as cursor:

            def parse(text: str) -> Any:
                return json.loads(cursor.execute("SELECT json_serialize_sql(?)", [text]).fetchall()[0][0])

            tree = parse(sql)
            if tree.get("error_type") == "parser":
                return find_syntax_error(sql, parse)
            try:
                cursor.execute("BEGIN")  # Never committed, so that the views go with the cursor.
                for name, rows in inputs.items():
                    cursor.register(name, import_stream(rows).read_all())
                for database, name in sorted(set(_table_names(tree)) - {("", name) for name in inputs}):
                    self._attach(cursor, database, name, tables, missing)
                plan = cursor.execute(f"EXPLAIN {sql}").fetchall()[0][1].splitlines() if explains else []
                result = cursor.sql(sql).to_arrow_table()
            except duckdb.Error as error:
                raise self._explain_failure(error, tables, missing) from None
        if explains:
            result = pa.table({"Explain": [line for table in tables for line in table.explain()] + plan})
        return result.__arrow_c_stream__()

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

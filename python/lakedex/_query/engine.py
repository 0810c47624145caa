"""Runs the queries that statements are made of, over scans of the catalog's tables."""

import contextlib
import os
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from lakedex import _native
from lakedex._errors import Error
from lakedex._messages import LOG
from lakedex._query.one_table import OneTable, reads_rows_of_one_table
from lakedex._query.tables import Frame, OpenTable, TableUse
from lakedex._query.tree import Node, Session, of_type, quoted
from lakedex._scan import import_stream

_SETTINGS = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
_BATCH_ROWS = 16384
_LEAST_MEMORY_BYTES = 64_000_000  # DuckDB cannot join in much less, however it spills.

# A forked child must not close its parent's DuckDB, which would wait for threads that the child does not have.
_INHERITED: list[object] = []


@dataclass
class Script:
    """What the queries of one call share. With `streams`, the rows of a SELECT are left in `stream`."""

    parameters: Mapping[str, object] = field(default_factory=dict)
    frames: Mapping[str, pa.Table] = field(default_factory=dict)
    streams: bool = False
    stream: pa.RecordBatchReader | None = None
    advises: bool = False  # Joins are planned as if every index were there, and the tables are left in `tables`.
    tables: list[OpenTable] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    """As lakedex::Query."""

    sql: str
    inputs: dict[str, object]
    streams: dict[str, object]
    addressed: dict[str, tuple[str, str]]
    versions: dict[str, tuple[str, str | int]]
    explains: bool
    is_result: bool
    on_rows: Callable[[object], None] | None
    memory_bytes: int
    threads: int
    spill_folder: str


class Engine:
    """DuckDB starts with the first query, since it takes longer to import than most statements take to run."""

    def __init__(self, catalog: _native.Connection | None) -> None:
        self._catalog = catalog
        self._database: Any = None
        self._process = os.getpid()
        self._limits: tuple[int | None, int] | None = None

    def close(self) -> None:
        if self._database is not None and self._process != os.getpid():
            _INHERITED.append(self._database)
        elif self._database is not None:
            self._database.close()
        self._database = self._limits = None

    def run(self, script: Script, *arguments: Any) -> object:
        """A stream's capsule; or for a syntax error, its offset in bytes and DuckDB's message."""
        request = Request(*arguments)
        is_streamed = request.on_rows is not None or (script.streams and request.is_result)
        self._start(request, is_streamed)
        query = _Query(self._database, self._catalog, script, request)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(query.close)
            tree = query.session.parse(request.sql)
            if tree.get("error_type") == "parser":
                return int(tree.get("position", 0)), tree["error_message"]
            with query.our_errors():
                result = query.run(tree, is_streamed)
                if request.on_rows is not None:
                    for batch in result:
                        request.on_rows(batch.__arrow_c_stream__())
            if request.on_rows is None and is_streamed:
                script.stream = pa.RecordBatchReader.from_batches(
                    result.schema, _batches(query, result, cleanup.pop_all())
                )
        return (result.schema.empty_table() if is_streamed else result).__arrow_c_stream__()

    def _start(self, request: Request, is_streamed: bool) -> None:
        """A result that is returned whole is in memory anyway, so only a streamed one keeps to the limit on memory."""
        if sys.version_info < (3, 11):
            raise Error("queries need DuckDB 2, which needs Python 3.11 or later", "unsupported")
        import duckdb

        if self._database is None or self._process != os.getpid():
            self.close()
            self._database, self._process = duckdb.connect(config=_SETTINGS), os.getpid()
            self._database.execute("SET GLOBAL TimeZone = 'UTC'")
            # DuckDB makes the folder when it spills, and removes it when it closes.
            self._database.execute(
                "SET temp_directory = ?", [os.path.join(request.spill_folder, f"lakedex-{uuid.uuid4()}")]
            )
        limits = (max(request.memory_bytes, _LEAST_MEMORY_BYTES) if is_streamed else None, request.threads)
        if limits != self._limits:
            memory = f"SET memory_limit = '{limits[0]}B'" if limits[0] else "RESET memory_limit"
            self._database.execute(f"{memory}; SET threads = {limits[1]}")
            self._limits = limits


def _batches(query: "_Query", rows: pa.RecordBatchReader, cleanup: contextlib.ExitStack) -> Iterator[pa.RecordBatch]:
    with cleanup, query.our_errors():
        yield from rows


class _Query:
    """The tables that it registers go with its cursor."""

    def __init__(self, database: Any, catalog: _native.Connection | None, script: Script, request: Request) -> None:
        self._database = database
        self._catalog = catalog
        self._script = script
        self._request = request
        self.session = Session(database.cursor(), script.parameters)
        self._tables: dict[tuple[str, str], OpenTable | Frame] = {}
        self._missing: list[str] = []
        self._plan: list[str] = []

    def close(self) -> None:
        self.session.cursor.close()

    @contextlib.contextmanager
    def our_errors(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except (duckdb.Error, OSError) as error:  # An Arrow stream carries DuckDB's errors as OSError.
            raise self._explain_failure(error) from None

    def run(self, tree: Node, is_streamed: bool) -> Any:
        """An Arrow table, or a reader if it `is_streamed`."""
        self._open_tables(tree)
        query = tree["statements"][0]["node"] if not tree["error"] else {"type": ""}
        result = self._run_joins(query, is_streamed)
        if result is None:
            result = self._run_as_given(query, is_streamed)
        self._script.tables += self._opened() if self._script.advises else []
        for table in self._opened():
            for note in table.notes:
                LOG.debug("%s: %s", table.name, note)
        if self._request.explains:
            return pa.table({"Explain": [line for table in self._opened() for line in table.explain()] + self._plan})
        return result.to_reader() if is_streamed and isinstance(result, pa.Table) else result

    def _opened(self) -> list[OpenTable]:
        return [table for table in self._tables.values() if isinstance(table, OpenTable)]

    def _open_tables(self, tree: Node) -> None:
        request = self._request
        frames = {
            **self._script.frames,
            **{name: import_stream(rows).read_all() for name, rows in request.inputs.items()},
        }
        for database, name in sorted(
            {(node["schema_name"].lower(), node["table_name"].lower()) for node in of_type(tree, "BASE_TABLE")}
        ):
            stored_in, as_of = request.versions.get(database, (database, None))
            full_name = f"{stored_in}.{name}" if stored_in else name
            if not database and name in frames:
                self._tables[database, name] = Frame(frames[name])
            elif self._catalog is None or (not database and name in request.streams):
                continue
            elif not database and name in request.addressed:
                full_name = ".".join(request.addressed[name])
                self._tables[database, name] = OpenTable(
                    full_name, self._catalog.open_table(full_name), is_addressed=True
                )
            elif found := self._catalog.find_table(stored_in, name):
                self._tables[database, name] = OpenTable(full_name, found, as_of)
            else:
                self._missing.append(full_name)  # It may be the name of a WITH, or of a file.

    def _execute(self, sql: str, query: Node, is_streamed: bool) -> Any:
        if self._request.explains:
            self._plan = self.session.relation(f"EXPLAIN {sql}", query).fetchall()[0][1].splitlines()
        result = self.session.relation(sql, query)
        return result.to_arrow_reader(_BATCH_ROWS) if is_streamed else result.to_arrow_table()

    def _run_joins(self, query: Node, is_streamed: bool) -> Any:
        """None if the query must run as it was given, which then also words any error in the user's terms."""
        import duckdb

        from lakedex._query.joins import may_rewrite, plan_joins

        if self._request.streams or self._request.addressed or not may_rewrite(query, self._tables):
            return None
        try:
            sql = plan_joins(self.session, query, self._tables, self._script.advises)
        except duckdb.InterruptException:
            raise
        except (duckdb.Error, OSError) as error:
            LOG.debug("the query runs as it was given: %s", error)
            sql = None
        with contextlib.suppress(duckdb.BinderException, duckdb.CatalogException):
            if sql is not None:
                return self._execute(sql, self.session.parse(sql) if self.session.parameters else query, is_streamed)
        self.close()
        self.session = Session(self._database.cursor(), self.session.parameters)
        for table in self._opened():
            table.scans, table.notes, table.error = [], [], None
        return None

    def _run_as_given(self, query: Node, is_streamed: bool) -> Any:
        uses = {
            name: table.source if isinstance(table, Frame) else TableUse(table) for name, table in self._tables.items()
        }
        sole = next(iter(uses.values()), None)
        shortcuts = None
        if isinstance(sole, TableUse) and not sole.table.is_addressed and reads_rows_of_one_table(query):
            shortcuts = OneTable(self.session, query, sole)
            if (counted := shortcuts.count()) is not None:
                return counted
        cursor = self.session.cursor
        cursor.execute("BEGIN")  # Never committed, so that the schemas and views go too.
        for name, rows in self._request.streams.items():
            cursor.register(name, import_stream(rows))
        for (database, name), use in uses.items():
            cursor.register(f"{database}.{name}" if database else name, use)
            if database:
                cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(database)}")
                cursor.execute(f"CREATE VIEW {quoted(database)}.{quoted(name)} AS FROM {quoted(f'{database}.{name}')}")
        first = (
            shortcuts.limited(lambda: self._execute(self._request.sql, query, is_streamed=False)) if shortcuts else None
        )
        return self._execute(self._request.sql, query, is_streamed) if first is None else first

    def _explain_failure(self, error: Exception) -> Error:
        message = str(error).split("\n\nLINE ")[0]  # That line is of the query that we made.
        for name in self._missing:
            if (
                self._catalog
                and "does not exist" in message
                and name.split(".")[-1] in message.lower().split("does not exist")[0]
            ):
                try:
                    self._catalog.open_table(name)
                except Error as ours:
                    return ours
        return next((table.error for table in self._opened() if table.error), Error(message))

"""Tables by name, and SQL over them."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from lakedex import _native
from lakedex._arguments import ArrowStream, Options, Path, change_options, limit_options, to_options, to_path
from lakedex._errors import Error
from lakedex._filters import to_where
from lakedex._frames import from_frame
from lakedex._index_results import IndexAdvice
from lakedex._messages import LOG, warn
from lakedex._query.engine import Engine, Script
from lakedex._scan import import_stream
from lakedex._table import Table, open

Parameters = Sequence[object] | Mapping[str, object]
Frames = Mapping[str, ArrowStream]


@dataclass(frozen=True)
class Outcome:
    """Of one statement."""

    rows: pa.RecordBatchReader | None
    is_summary: bool
    has_header: bool
    warnings: list[str]


def connect(
    catalog: Path,
    *,
    options: Options | None = None,
    storage_options: Options | None = None,
    memory_limit: str | int | None = None,
    threads: int | None = None,
) -> "Connection":
    """A session with the warehouse in a folder, which needs no server, or with a catalog.

    A catalog is "https://host/path" for Iceberg's REST protocol, "thrift://host:port" for a Hive metastore,
    "glue://region" or "unity+https://host". `options` takes its settings, such as "token" and "warehouse". The other
    options and keywords are as for `open`, and apply to every table.
    """
    settings = to_options(options, storage_options) | limit_options(memory_limit, threads)
    return Connection(_native.Connection.open(to_path(catalog), settings), to_path(catalog))


class Connection:
    """A session with a catalog, from `lakedex.connect`, for one thread at a time."""

    def __init__(self, native: _native.Connection, catalog: str | bytes) -> None:
        self._native = native
        self._catalog = os.fsdecode(catalog)
        self._engine = Engine(native)

    def __repr__(self) -> str:
        return f"<lakedex.Connection to {self._catalog!r}>"

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the query engine's threads and memory. A later statement starts it again."""
        self._engine.close()

    def sql(
        self,
        statements: str,
        parameters: Parameters | None = None,
        *,
        tables: Frames | None = None,
        dry_run: bool = False,
        metadata: Options | None = None,
    ) -> pa.Table:
        """Runs statements until one fails, and gives the rows of the last. Those of a write are its counts.

        Args:
            parameters: A value for each `?`, in order; or by name, for each `$name`.
            tables: Data frames or Arrow tables that the statements can read by these names.
            dry_run: UPDATE, DELETE and MERGE only count their rows. Other statements that write are refused.
            metadata: Names and values of your own, which each commit stores.
        """
        script = _script(self._native, statements, parameters, tables)
        return self._last(statements, script, change_options(None, metadata=metadata), bool(dry_run)).read_all()

    def stream(
        self, statements: str, parameters: Parameters | None = None, *, tables: Frames | None = None
    ) -> pa.RecordBatchReader:
        """As `sql`, but it computes the rows as they are read, within the limit on memory."""
        return self._last(
            statements, replace(_script(self._native, statements, parameters, tables), streams=True), {}, False
        )

    def advise_indexes(self, queries: Iterable[str]) -> dict[str, list[IndexAdvice]]:
        """Runs each SELECT, and proposes indexes for its filters and joins: by table, the best first."""
        scans: dict[str, tuple[_native.Table, list[int], list[Any]]] = {}
        for number, query in enumerate([queries] if isinstance(queries, str) else queries):
            script = Script(advises=True)
            self._last(query, script, {}, True)
            for table in script.tables:
                _, numbers, given = scans.setdefault(table.name, (table.native, [], []))
                for scan, _, where in table.scans:
                    if where is not None:
                        numbers.append(number)
                        given.append((to_where(where), scan.schema.names))
        advice = {
            name: [IndexAdvice(**one) for one in table.advise_indexes(given)]
            for name, (table, _, given) in scans.items()
        }
        for name, proposed in advice.items():
            for one in proposed:
                one.queries[:] = sorted({scans[name][1][scan] for scan in one.queries})
        return {name: proposed for name, proposed in advice.items() if proposed}

    def table(self, name: str) -> Table:
        """The table "name" or "database.name"."""
        return Table(self._native.open_table(str(name)))

    def sync(self, table: Table | Path, name: str | None = None) -> list[str]:
        """Registers a Hudi table and its partitions, or brings them up to date, and gives the names that it used."""
        opened = table if isinstance(table, Table) else open(table)
        return self._native.sync(opened._native, str(name or ""))

    def _last(self, statements: str, script: Script, options: dict[str, str], dry_run: bool) -> pa.RecordBatchReader:
        last = None

        def keep(outcome: Outcome) -> None:
            nonlocal last
            last = outcome.rows
            warn(outcome.warnings)

        self._run(statements, script, keep, options, dry_run)
        return pa.table({}).to_reader() if last is None else last

    def _run(
        self,
        statements: str,
        script: Script,
        on_outcome: Callable[[Outcome], None],
        options: dict[str, str] | None = None,
        dry_run: bool = False,
    ) -> None:
        _check_text(statements)

        def on_result(capsule: object, is_summary: bool, has_header: bool, messages: list[str]) -> None:
            rows, script.stream = script.stream or (None if capsule is None else import_stream(capsule)), None
            if rows is not None and is_summary:
                counts = rows.read_all()
                LOG.info("%s", counts.to_pylist()[0])
                rows = counts.to_reader()
            on_outcome(Outcome(rows, is_summary, has_header, messages))

        self._native.run(statements, on_result, functools.partial(self._engine.run, script), options or {}, dry_run)


def _check_text(statements: str) -> None:
    if not isinstance(statements, str) or statements.encode(errors="replace").decode() != statements:
        raise Error("SQL must be valid text")


def _script(
    catalog: _native.Connection, statements: str, parameters: Parameters | None, tables: Frames | None
) -> Script:
    _check_text(statements)
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence | Mapping | None):
        raise Error(f"parameters must be a list or a dict, not {type(parameters).__name__}")
    wanted = _native.parameters_of(statements) if "?" in statements or "$" in statements else []
    named = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters or (), 1)
    values = {str(name).lower(): value for name, value in named}
    if ("?" in wanted or not wanted) and (len(wanted) != len(values) or (isinstance(parameters, Mapping) and wanted)):
        raise Error(f"the SQL has {len(wanted)} parameters, and {len(values)} values are given. List one for each ?.")
    if missing := [name for name in wanted if name != "?" and name.lower() not in values]:
        raise Error(f"the parameter ${missing[0]} has no value. Give one in the dict of parameters.")
    if not isinstance(tables, Mapping | None):
        raise Error(f"tables must be a dict by name, not {type(tables).__name__}")
    frames = {str(name).lower(): _to_table(name, rows) for name, rows in (tables or {}).items()}
    for name in frames:
        if catalog.find_table("", name):
            raise Error(f"the catalog has a table {name!r}, which a write would change. Give the frame another name.")
    return Script(values, frames)


def _to_table(name: str, rows: object) -> pa.Table:
    rows = from_frame(rows)
    if not hasattr(rows, "__arrow_c_stream__"):
        raise Error(f"the table {name!r} is a {type(rows).__name__}. Give a data frame or an Arrow table.")
    return rows if isinstance(rows, pa.Table) else pa.RecordBatchReader.from_stream(rows).read_all()

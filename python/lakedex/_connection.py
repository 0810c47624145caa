"""Tables by name, and SQL over them."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from lakedex import _native
from lakedex._arguments import Options, Path, limit_options, to_options, to_path
from lakedex._engine import Engine
from lakedex._errors import Error
from lakedex._scan import import_stream
from lakedex._table import Table, open


@dataclass(frozen=True)
class Outcome:
    """Of one statement."""

    rows: pa.Table | None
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

    def sql(self, statements: str) -> pa.Table:
        """Runs statements until one fails, and gives the rows of the last. Those of a write are its counts."""
        last = pa.table({})

        def keep(outcome: Outcome) -> None:
            nonlocal last
            last = pa.table({}) if outcome.rows is None else outcome.rows
            for message in outcome.warnings:
                warnings.warn(message, stacklevel=5)

        self._run(statements, keep)
        return last

    def table(self, name: str) -> Table:
        """The table "name" or "database.name"."""
        return Table(self._native.open_table(str(name)))

    def sync(self, table: Table | Path, name: str | None = None) -> list[str]:
        """Registers a Hudi table and its partitions, or brings them up to date, and gives the names that it used."""
        opened = table if isinstance(table, Table) else open(table)
        return self._native.sync(opened._native, str(name or ""))

    def _run(self, script: str, on_outcome: Callable[[Outcome], None]) -> None:
        if not isinstance(script, str) or script.encode(errors="replace").decode() != script:
            raise Error("SQL must be valid text")

        def on_result(rows: object, is_summary: bool, has_header: bool, messages: list[str]) -> None:
            on_outcome(
                Outcome(None if rows is None else import_stream(rows).read_all(), is_summary, has_header, messages)
            )

        self._native.run(script, on_result, self._engine.run)

"""Opening and writing tables."""

import functools
import os
import sys
from collections.abc import Iterable
from numbers import Integral
from typing import Any, cast

import pyarrow as pa

from lakedex import _native, _peers
from lakedex._arguments import (
    Names,
    Options,
    Path,
    Rows,
    Txn,
    change_options,
    key_options,
    limit_options,
    to_names,
    to_options,
    to_path,
    to_rows,
)
from lakedex._changes import Changes, committed
from lakedex._dataset import Dataset
from lakedex._errors import Error
from lakedex._events import are_events, write_events
from lakedex._filters import Where, to_where
from lakedex._indexes import Indexes
from lakedex._messages import warn
from lakedex._results import (
    CheckReport,
    Commit,
    Description,
    FileGroup,
    HistoryEntry,
    to_check_report,
    to_description,
    to_file_group,
    to_history_entry,
)
from lakedex._scan import Scan, Version, batches_of, to_version
from lakedex._services import Services


def write(
    path: Path,
    rows: Rows | Iterable[Any],
    *,
    catalog: Path | None = None,
    format: str | None = None,
    operation: str | None = None,
    key: Names | None = None,
    precombine: Names | None = None,
    partition_by: Names | None = None,
    table_type: str | None = None,
    index: str | None = None,
    partial: bool = False,
    txn: Txn | None = None,
    metadata: Options | None = None,
    input_format: str | None = None,
    commit_rows: int | None = None,
    commit_seconds: float | None = None,
    dead_letters: Path | None = None,
    options: Options | None = None,
    storage_options: Options | None = None,
    memory_limit: str | int | None = None,
    threads: int | None = None,
) -> Commit:
    """Writes `rows` to the table at `path` in one atomic commit, creating the table if there is none.

    An argument left out comes from `options`, from the table, or from the default.

    Args:
        rows: Anything with `__arrow_c_stream__`, or the path of a Parquet, CSV or JSON Lines file, or a list of paths.
            With the `input_format` "debezium-json" or "jsonl", also an iterator of lines, dicts or (key, value) pairs.
        catalog: As for `connect`. Then `path` is the name of a table that exists there.
        format: Of a new table: "hudi" (the default), "delta" or "iceberg".
        operation: "upsert" (the default), "insert", "bulk_insert", "delete", "insert_overwrite",
            "insert_overwrite_table" or "delete_partition".
        key: The columns that identify a row. Without them, an insert creates a table with generated keys.
        precombine: Of two rows with one key, the one with the higher values in these columns wins.
        partition_by: The columns whose values name a row's folder.
        table_type: "cow" (copy-on-write, the default) or "mor" (merge-on-read).
        index: The write index, such as "simple" (the default), "bloom", "bucket" or "record"; outside Hudi, "key".
        partial: Columns that a row leaves out keep their stored values.
        txn: An app's name and its count of this input. If the table has that number or a higher one, nothing is done.
        metadata: Names and values of your own, which the commit stores and `history` shows.
        input_format: Of files: "parquet", "csv", "jsonl", "debezium-json" or "dms", if their names do not say.
        commit_rows: For JSON files and pipes, commits after so many lines; the result is the sum of the commits.
        commit_seconds: The same, once a line has waited so long.
        dead_letters: A file to which the lines that cannot be written are appended, so that the others go on.
        options: Hudi's `hoodie.*` options, as Spark takes them, and our `lakedex.*` ones.
        storage_options: How to reach an object store, such as {"endpoint_url": ..., "region": ...}.
        memory_limit: Such as "2GB"; what exceeds it spills to disk. By default, half of what the container allows.
        threads: By default, one for each core.
    """
    stream = {"commit.rows": commit_rows, "commit.seconds": commit_seconds}
    named = {f"lakedex.stream.{name}": str(value) for name, value in stream.items() if value is not None}
    if catalog is not None:
        named["lakedex.catalog.uri"] = to_path(catalog)
    if dead_letters is not None:
        named["lakedex.stream.dead.letters"] = to_path(dead_letters)
    arguments = (
        str(operation or ""),
        to_names(key, "key"),
        to_names(precombine, "precombine"),
        to_names(partition_by, "partition_by"),
        str(table_type or ""),
        str(index or ""),
        to_options(options, storage_options)
        | limit_options(memory_limit, threads)
        | change_options(txn, partial, metadata)
        | named,
        str(format or ""),
    )

    def write_from(source: Any) -> dict[str, Any]:
        return _native.write(to_path(path), to_rows(source, input_format), *arguments)

    return committed(write_events(cast(Any, rows), write_from) if are_events(rows, input_format) else write_from(rows))


def open(
    path: Path | Any,
    *,
    catalog: Path | None = None,
    format: str | None = None,
    as_of: Version | None = None,
    key: Names | None = None,
    precombine: Names | None = None,
    options: Options | None = None,
    storage_options: Options | None = None,
    index_location: Path | None = None,
    memory_limit: str | int | None = None,
    threads: int | None = None,
) -> "Table":
    """The Hudi, Delta or Iceberg table at `path`, or the plain files that a file, a folder or a glob stands for.

    Args:
        path: Also a `deltalake.DeltaTable`, or a PyIceberg table, which then commits through its own catalog.
        catalog: As for `connect`. Then `path` is the name of a table there.
        format: "hudi", "delta", "iceberg", "files", or for files "parquet", "orc", "avro", "csv" or "jsonl". By
            default, what is at `path` shows it.
        as_of: A version, as for `Table.scan`, for every read and index build. The table then cannot be changed.
        key: With `precombine`, for a table that records neither. Changes, checks and scans by key then go by them.
        options: They apply to every scan, write and service made through the table.
        storage_options: How to reach an object store, for the table and for its indexes.
        index_location: A folder for this table's secondary indexes, if they are not to be under it.
        memory_limit: For each call on the table, as for `write`; and so is `threads`.
    """
    if _peers.is_from("deltalake", path):
        path, own_storage = _peers.delta_place(path)
        storage_options = storage_options or own_storage
    settings = (
        to_options(options, storage_options) | limit_options(memory_limit, threads) | key_options(key, precombine)
    )
    if catalog is not None:
        settings["lakedex.catalog.uri"] = to_path(catalog)
    if index_location is not None:
        location = to_path(index_location)
        settings["lakedex.index.location"] = location if "://" in location else os.path.abspath(location)
    is_iceberg = _peers.is_from("pyiceberg", path)
    if is_iceberg and _peers.has_catalog(path):
        table = _native.open_pyiceberg_table(_peers.remember_iceberg(path), settings)
    else:
        path = cast(Any, path).metadata_location.removeprefix("file://") if is_iceberg else path
        table = _native.Table.open(to_path(path), settings, str(format or ""))
    return Table(table if as_of is None else table.as_of(to_version(as_of)))


def _reopen(path: str, options: dict[str, str], format: str, version: str) -> "Table":
    table = _native.Table.open(path, options, format)
    return Table(table.as_of(version) if version else table)


class Table(Changes, Indexes, Services, Dataset):
    """A table on storage, from `lakedex.open`. It caches nothing: each call sees the newest commit.

    DuckDB takes it by name, and Polars through `to_polars_lazy`. Hudi, Delta and Iceberg tables can be changed.
    """

    def __init__(self, native: _native.Table) -> None:
        super().__init__()
        self._native = native

    def __repr__(self) -> str:
        version = self._native.pinned_version
        return f"lakedex.open({self.path!r}{f', as_of={version!r}' if version else ''})"

    def _repr_html_(self) -> str:
        return self.describe()._repr_html_()

    def __reduce__(self) -> tuple[Any, ...]:
        options = self._native.options
        if options.get("lakedex.catalog.uri", "").startswith("pyiceberg"):
            raise Error(
                "a table that commits through PyIceberg cannot be pickled. Open it in each process.", "unsupported"
            )
        if "lakedex.catalog.folder" not in options:  # The path is no longer a name in that catalog.
            options.pop("lakedex.catalog.uri", None)
        return _reopen, (self.path, options, self.format, self._native.pinned_version)

    @property
    def path(self) -> str:
        """Absolute, or a URI."""
        return self._native.path

    @property
    def format(self) -> str:
        """Such as "hudi", "delta", "iceberg" or "files"."""
        return self._native.format

    @property
    def schema(self) -> pa.Schema:
        """Of the newest version, without Hudi's meta columns."""
        return pa.Schema._import_from_c_capsule(self._native.schema())

    def describe(self) -> Description:
        """Its columns, key, type, indexes and stored settings."""
        return to_description(self._native.describe(True) | {"path": self.path, "format": self.format})

    def to_polars_lazy(self) -> Any:
        """A polars.LazyFrame, whose columns, filters and `head` reach the scan and its indexes."""
        from lakedex._polars import lazy_frame

        return lazy_frame(self.schema, self.scan)

    def scan(
        self,
        columns: Names | None = None,
        *,
        where: Where | None = None,
        as_of: Version | None = None,
        since: Version | None = None,
        until: Version | None = None,
        limit: int | None = None,
        meta: bool = False,
        read_optimized: bool = False,
        use_indexes: bool | Names = True,
    ) -> Scan:
        """The rows of one version of the table.

        Args:
            columns: The top-level columns to give, in this order; by default all.
            where: SQL text such as "city = 'Oslo' AND fare > 10", or a pyarrow.compute.Expression.
            as_of: An `instant` from the history, an Iceberg tag or branch, or a time; by default the newest version.
            since: Hudi: only the rows that were inserted or updated after this commit or time, as they are now.
            until: With `since`, the last commit that counts; the rows are then as they were at that commit.
            limit: At most this many rows.
            meta: Puts Hudi's five `_hoodie_*` columns first.
            read_optimized: Leaves out the logs of a merge-on-read table.
            use_indexes: Whether to use indexes where they pay; or the names of those to use whatever they cost.
        """
        if limit is not None and not isinstance(limit, Integral):
            raise Error(f"limit must be a whole number, not {limit!r}")
        rows = None if limit is None else max(-1, min(int(limit), sys.maxsize))
        condition = None if where is None else to_where(where)
        return self._scan(columns, condition, as_of, use_indexes, rows, bool(meta), bool(read_optimized), since, until)

    def lookup(
        self,
        keys: Any,
        columns: Names | None = None,
        *,
        as_of: Version | None = None,
        use_indexes: bool | Names = True,
    ) -> Scan:
        """The rows that equal a row of `keys`, an Arrow table, in all of its columns; each such row comes once."""
        if not hasattr(keys, "__arrow_c_stream__"):
            raise Error(f"keys must be an Arrow table or stream, not {type(keys).__name__}")
        return self._scan(columns, pa.RecordBatchReader.from_stream(keys).read_all(), as_of, use_indexes)

    def changes(
        self,
        since: Version,
        until: Version | None = None,
        *,
        key: Names | None = None,
        columns: Names | None = None,
        where: Where | None = None,
    ) -> Scan:
        """How the rows of the version `until`, or of the newest, differ from those of `since`.

        The last column, `_change_type`, is "insert", "update_preimage", "update_postimage" or "delete". `key` tells
        which rows are updates. It is the table's own by default, and without any, an update is a delete and an insert.
        """
        names = None if columns is None else to_names(columns, "columns")
        condition = None if where is None else to_where(where)
        keys = to_names(key, "key")
        native = self._native.changes(to_version(since), to_version(until), keys, names, condition)
        return Scan(
            native, functools.partial(self.changes, since, native.version(), key=keys, columns=names, where=where)
        )

    def join(self, other: "Table", on: Names, other_on: Names | None = None) -> pa.Table:
        """An inner join that merges a covering index of each table on the join columns, and gives their columns."""
        return self.join_batches(other, on, other_on).read_all()

    def join_batches(self, other: "Table", on: Names, other_on: Names | None = None) -> pa.RecordBatchReader:
        """The same in bounded memory."""
        if not isinstance(other, Table):
            raise Error(f"can only join another lakedex table, not {type(other).__name__}. For Arrow keys, use lookup.")
        joined = self._native.join(other._native, to_names(on, "on"), to_names(other_on, "other_on"), None)
        return pa.RecordBatchReader.from_batches(pa.Schema._import_from_c_capsule(joined.schema()), batches_of(joined))

    def _scan(
        self,
        columns: Names | None,
        where: object,
        as_of: Version | None,
        use_indexes: bool | Names,
        limit: int | None = None,
        meta: bool = False,
        read_optimized: bool = False,
        since: Version | None = None,
        until: Version | None = None,
        parts: set[str] | None = None,
        addresses: bool = False,
    ) -> Scan:
        names = None if columns is None else to_names(columns, "columns")
        forced = [] if isinstance(use_indexes, bool) else to_names(use_indexes, "use_indexes")
        native = self._native.scan(
            names,
            where.__arrow_c_stream__() if isinstance(where, pa.Table) else where,
            to_version(as_of),
            limit,
            meta,
            read_optimized,
            bool(use_indexes),
            forced,
            to_version(since),
            to_version(until),
            parts,
            addresses,
        )
        warn(native.warnings())
        version = native.version() or None
        span = {"as_of": version} if since is None else {"as_of": None, "since": since, "until": version}
        kept = {"limit": limit, "meta": meta, "read_optimized": read_optimized, "parts": parts, "addresses": addresses}
        arguments: dict[str, Any] = span | kept | {"use_indexes": forced or bool(use_indexes)}
        return Scan(native, functools.partial(self._scan, names, where, **arguments))

    def _scan_for_engine(self, columns: list[str] | None, where: Where | None) -> Scan:
        return self.scan(columns, where=where)

    def history(self, *, archived: bool = False) -> list[HistoryEntry]:
        """The completed actions, oldest first. With `archived`, a Hudi table's archived ones come first."""
        return [to_history_entry(fields) for fields in self._native.history(bool(archived))]

    def files(self) -> list[FileGroup]:
        """Every live file group, with the versions of it that are still on storage."""
        return [to_file_group(fields) for fields in self._native.files()]

    def check(self, *, repair: bool = False, mend_indexes: bool = False) -> CheckReport:
        """Reads every key, and finds doubled ones, missing files and index entries that disagree with the data.

        `repair` mends what can be mended; of a doubled key, the row that an upsert would keep stays.
        `mend_indexes` mends the metadata table and the write index alone, and deletes no row.
        """
        if mend_indexes and not repair:
            return to_check_report(self._native.mend_indexes())
        return to_check_report(self._native.check(bool(repair)))

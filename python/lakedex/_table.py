"""Opening and writing tables."""

import warnings
from typing import Any

import pyarrow as pa

from lakedex import _native
from lakedex._arguments import Names, Options, Path, Rows, to_names, to_options, to_path, to_rows
from lakedex._results import (
    CheckReport,
    Commit,
    FileGroup,
    HistoryEntry,
    ServiceResult,
    to_check_report,
    to_commit,
    to_file_group,
)
from lakedex._scan import Scan, Version, to_version


def _committed(fields: dict[str, Any]) -> Commit:
    commit = to_commit(fields)
    for message in commit.warnings:
        warnings.warn(message, stacklevel=3)
    return commit


def write(
    path: Path,
    rows: Rows,
    *,
    operation: str | None = None,
    key: Names | None = None,
    precombine: Names | None = None,
    partition_by: Names | None = None,
    table_type: str | None = None,
    index: str | None = None,
    options: Options | None = None,
) -> Commit:
    """Writes `rows` to the Hudi table at `path` in one atomic commit, creating the table if there is none.

    An argument left out comes from `options`, from the table, or from Hudi's default.

    Args:
        rows: Anything with `__arrow_c_stream__`, or the path of a Parquet, CSV or JSON Lines file, or a list of paths.
        operation: "upsert" (the default), "insert", "bulk_insert" or "delete".
        key: The columns that identify a row. A new table needs them.
        precombine: Of two rows with one key, the one with the higher values in these columns wins.
        partition_by: The columns whose values name a row's folder.
        table_type: "cow" (copy-on-write, the default) or "mor" (merge-on-read).
        index: The write index, such as "simple" (the default), "bloom", "bucket" or "record".
        options: Hudi's `hoodie.*` options, as Spark takes them, and our `lakedex.*` ones.
    """
    fields = _native.write(
        to_path(path),
        to_rows(rows),
        str(operation or ""),
        to_names(key, "key"),
        to_names(precombine, "precombine"),
        to_names(partition_by, "partition_by"),
        str(table_type or ""),
        str(index or ""),
        to_options(options),
    )
    return _committed(fields)


def open(path: Path, *, options: Options | None = None) -> "Table":
    """The table at `path`. `options` apply to every write and service made through it."""
    return Table(_native.Table.open(to_path(path), to_options(options)))


class Table:
    """A table on storage, from `lakedex.open`. It caches nothing: each call sees the newest commit."""

    def __init__(self, native: _native.Table) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"lakedex.open({self.path!r})"

    @property
    def path(self) -> str:
        return self._native.path

    @property
    def schema(self) -> pa.Schema:
        return pa.Schema._import_from_c_capsule(self._native.schema())

    def scan(
        self,
        columns: Names | None = None,
        *,
        as_of: Version | None = None,
        meta: bool = False,
        read_optimized: bool = False,
    ) -> Scan:
        """The rows of the newest version, or of the one at `as_of`. `meta` adds the `_hoodie_*` columns."""
        names = None if columns is None else to_names(columns, "columns")
        return Scan(self._native.scan(names, to_version(as_of), meta, read_optimized))

    def history(self) -> list[HistoryEntry]:
        """The completed actions, oldest first."""
        return [HistoryEntry(**fields) for fields in self._native.history()]

    def files(self) -> list[FileGroup]:
        """Every live file group, with the versions of it that are still on storage."""
        return [to_file_group(fields) for fields in self._native.files()]

    def upsert(self, rows: Rows) -> Commit:
        """Replaces the rows whose keys the table holds, and adds the others."""
        return _committed(self._native.upsert(to_rows(rows)))

    def insert(self, rows: Rows) -> Commit:
        """Adds the rows without looking their keys up, so a key may end up stored twice."""
        return _committed(self._native.insert(to_rows(rows)))

    def delete(self, keys: Rows) -> Commit:
        """Removes rows whatever their precombine value. `keys` needs the key and partition columns only."""
        return _committed(self._native.delete(to_rows(keys)))

    def check(self, *, repair: bool = False) -> CheckReport:
        """Reads every key, and finds doubled ones, missing files and index entries that disagree with the data.

        `repair` mends what can be mended; of a doubled key, the row that an upsert would keep stays.
        """
        return to_check_report(self._native.check(bool(repair)))

    def clean(self) -> ServiceResult:
        """Deletes the file versions that the cleaning policy no longer retains. Writes do this by themselves."""
        return ServiceResult(**self._native.clean())

    def compact(self) -> ServiceResult:
        """Merge-on-read: folds every log into a new base file, after running the compactions that were left pending."""
        return ServiceResult(**self._native.compact())

    def cluster(self) -> ServiceResult:
        """Consistent-hashing bucket index: splits the buckets that are too large and merges those that are small."""
        return ServiceResult(**self._native.cluster())

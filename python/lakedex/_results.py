"""What calls return."""

import datetime
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from lakedex._index_results import IndexInfo
from lakedex._notebook import facts, grid

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


@dataclass(frozen=True)
class LookupStats:
    """What the write index did to find the keys, in data files."""

    files_considered: int
    files_pruned_by_range: int
    files_pruned_by_filter: int
    files_read: int


@dataclass(frozen=True)
class Erasure:
    """What a purge cost: no commit before `oldest_readable` can be read any more, where `commits_lost` of them could.

    The `savepoints` were deleted. The secondary `indexes` were built anew; or removed, if they were not active.
    """

    oldest_readable: str
    commits_lost: int
    savepoints: list[str]
    indexes: list[str]
    files_rewritten: int
    files_deleted: int


@dataclass(frozen=True)
class Commit:
    """The outcome of a write, which is on disk by the time it is returned.

    `instant` is None if there was nothing to change. `stale` counts the rows that were older than the stored row, or
    than its delete. On merge-on-read, `unchecked` counts the rows logged without reading the stored row,
    which may prove updated, stale or new. `bytes_copied` is the part of `bytes_written` taken from older files without
    encoding it again. `replayed` says that the table had the write's `txn` already. `set_aside` counts the lines
    that went to `dead_letters`.
    """

    instant: str | None
    inserted: int
    updated: int
    deleted: int
    stale: int
    unchecked: int = field(repr=False)
    set_aside: int = field(repr=False)
    replayed: bool = field(repr=False)
    files_written: int = field(repr=False)
    files_spliced: int = field(repr=False)
    bytes_written: int = field(repr=False)
    bytes_copied: int = field(repr=False)
    lookup: LookupStats = field(repr=False)
    stage_seconds: dict[str, float] = field(repr=False)
    warnings: list[str] = field(repr=False)
    erasure: Erasure | None = field(repr=False)

    def _repr_html_(self) -> str:
        names = ("inserted", "updated", "deleted", "stale", "unchecked", "files_written", "bytes_written", "warnings")
        return facts(
            f"Commit {self.instant}" if self.instant else "No commit", {name: getattr(self, name) for name in names}
        )


@dataclass(frozen=True)
class Description:
    """How a table is set up. What its format or its writer does not record is empty.

    `table_type` is "cow" or "mor". `settings` are the table's properties, and the options stored with it.
    """

    path: str
    format: str
    version: str
    schema: pa.Schema
    key: list[str]
    precombine: list[str]
    partition_by: list[str]
    table_type: str
    write_index: str
    indexes: list[IndexInfo]
    settings: dict[str, str]

    def _repr_html_(self) -> str:
        names = ("format", "version", "table_type", "key", "precombine", "partition_by", "write_index")
        indexes = [(index.name, index.kind, ", ".join(index.columns), index.state) for index in self.indexes]
        return (
            facts(self.path, {name: getattr(self, name) for name in names})
            + grid("Columns", ["name", "type"], [(column.name, column.type) for column in self.schema])
            + (grid("Indexes", ["name", "kind", "on", "state"], indexes) if indexes else "")
        )


@dataclass(frozen=True)
class ServiceResult:
    """What a table service did, or in a dry run would do. `instant` is None if it added nothing to the timeline.

    `files` are the data files that it deletes, reads to make new ones, or saves; `instants`, those that it archives or
    undoes.
    """

    instant: str | None
    files_written: int
    files_deleted: int
    files: list[str] = field(repr=False)
    instants: list[str]


@dataclass(frozen=True)
class Savepoint:
    """A commit whose files are kept from cleaning, so that the table can be restored to it."""

    instant: str
    comment: str
    files: int


@dataclass(frozen=True)
class Explanation:
    """What a scan did with the table's data files. Logs, delete files and the table's metadata are not counted.

    `indexes` names those used, and `unused_indexes` says of each other one why not.
    `row_groups_skipped` is within the files that were read.
    """

    format: str
    version: str
    indexes: list[str]
    rows: int
    files_read: int
    files_skipped: int
    row_groups_read: int
    row_groups_skipped: int
    bytes_read: int
    bytes_skipped: int
    plan: str
    plan_without_indexes: str
    unused_indexes: dict[str, str]


@dataclass(frozen=True)
class HistoryEntry:
    """A completed Hudi action, a Delta commit or an Iceberg snapshot. `as_of` takes its `instant`.

    `time` is when it completed; None if a Hudi table's instants are in a zone that is not known. `metadata` is what its
    writer added.
    """

    instant: str
    completed_at: str
    action: str
    operation: str
    inserted: int
    updated: int
    deleted: int
    files_written: int
    bytes_written: int
    time: datetime.datetime | None
    metadata: dict[str, str] = field(hash=False)


@dataclass(frozen=True)
class DataFile:
    """A file, by its path within the table, and the commit that wrote it."""

    path: str
    instant: str
    size_bytes: int


@dataclass(frozen=True)
class FileSlice:
    """One version of a file group: a Parquet base file and the logs that change its rows."""

    instant: str
    base: DataFile | None
    logs: list[DataFile]


@dataclass(frozen=True)
class FileGroup:
    """The unit that a key belongs to and that a write replaces. Its slices come oldest first."""

    partition: str
    file_id: str
    slices: list[FileSlice]


@dataclass(frozen=True)
class Problem:
    """One kind of fault in one file or folder. `count` keys or files have it, and `message` describes the first."""

    kind: str
    path: str
    count: int
    message: str
    repaired: bool


@dataclass(frozen=True)
class CheckReport:
    """`ok` says whether the table is sound now: there was no problem, or each one was repaired."""

    ok: bool
    files_checked: int
    keys_checked: int
    problems: list[Problem]


def to_check_report(fields: dict[str, Any]) -> CheckReport:
    nested: dict[str, Any] = {"problems": [Problem(**problem) for problem in fields["problems"]]}
    return CheckReport(**fields | nested)


def to_commit(fields: dict[str, Any]) -> Commit:
    nested: dict[str, Any] = {"lookup": LookupStats(**fields["lookup"]), "stage_seconds": dict(fields["stage_seconds"])}
    nested["erasure"] = fields["erasure"] and Erasure(**fields["erasure"])
    return Commit(**fields | nested)


def to_description(fields: dict[str, Any]) -> Description:
    nested: dict[str, Any] = {"indexes": [IndexInfo(**index) for index in fields["indexes"]]}
    return Description(**fields | nested | {"schema": pa.Schema._import_from_c_capsule(fields["schema"])})


def to_history_entry(fields: dict[str, Any]) -> HistoryEntry:
    time = None if fields["time"] is None else EPOCH + datetime.timedelta(microseconds=fields["time"])
    nested: dict[str, Any] = {"time": time}
    return HistoryEntry(**fields | nested)


def to_file_group(fields: dict[str, Any]) -> FileGroup:
    slices = [
        FileSlice(s["instant"], s["base"] and DataFile(**s["base"]), [DataFile(**log) for log in s["logs"]])
        for s in fields["slices"]
    ]
    return FileGroup(fields["partition"], fields["file_id"], slices)

"""Indexes for tables in a data lake, with no JVM. Start at `write`, `open` and `connect`."""

# A pyarrow with the same Arrow release as ours shares one set of libraries with us. Those must be its own.
import pyarrow  # noqa: F401

from lakedex._connection import Connection, connect
from lakedex._errors import Error
from lakedex._index_results import IndexAdvice, IndexInfo
from lakedex._native import version as __version__
from lakedex._results import (
    CheckReport,
    Commit,
    DataFile,
    Description,
    Erasure,
    Explanation,
    FileGroup,
    FileSlice,
    HistoryEntry,
    LookupStats,
    Problem,
    Savepoint,
    ServiceResult,
)
from lakedex._scan import Scan
from lakedex._table import Table, open, write

__all__ = [
    "CheckReport",
    "Commit",
    "Connection",
    "DataFile",
    "Description",
    "Erasure",
    "Error",
    "Explanation",
    "FileGroup",
    "FileSlice",
    "HistoryEntry",
    "IndexAdvice",
    "IndexInfo",
    "LookupStats",
    "Problem",
    "Savepoint",
    "Scan",
    "ServiceResult",
    "Table",
    "__version__",
    "connect",
    "open",
    "write",
]

"""What lets DuckDB and Polars push columns and filters down to a table."""

import functools
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from pyarrow import fs

from lakedex._errors import Error
from lakedex._scan import Scan


@functools.cache
def _unreadable_dataset() -> ds.Dataset:
    name = "/a lakedex table has no fragments; use its scan() or scanner()"
    return ds.FileSystemDataset.from_paths([name], pa.schema([]), ds.IpcFileFormat(), fs.LocalFileSystem())


class Dataset(ds.UnionDataset):  # type: ignore[misc]
    """Both engines push down only to a pyarrow Dataset, and call only `schema` and `scanner` on it.

    Parts of pyarrow go past those to the C++ dataset. With none they would crash, and with an empty one they would
    find no rows; so they get one that cannot be read.
    """

    def __init__(self) -> None:
        super().__init__(pa.schema([]), [_unreadable_dataset()])

    def _scan_for_engine(self, columns: list[str] | None, where: pc.Expression | None) -> Scan:
        raise NotImplementedError

    def scanner(self, columns: Any = None, filter: pc.Expression | None = None, **tuning: Any) -> ds.Scanner:
        """A pyarrow Scanner, good for one pass. pyarrow's tuning arguments other than `batch_size` are ignored."""
        is_computed = isinstance(columns, dict)
        scan = self._scan_for_engine(None if is_computed else columns, filter)
        sizing = {"batch_size": tuning["batch_size"]} if tuning.get("batch_size") else {}
        rows = pa.RecordBatchReader.from_stream(scan)
        return ds.Scanner.from_batches(rows, columns=columns if is_computed else None, **sizing)

    def count_rows(self, filter: pc.Expression | None = None, **tuning: Any) -> int:
        """From the table's metadata, unless the filter needs the rows themselves."""
        return self._scan_for_engine([], filter).count_rows()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scan_for_engine(None, None).__arrow_c_stream__(requested_schema)

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        """Not for a lakedex table, which has no fragments."""
        raise Error("a lakedex table lacks this method of pyarrow's Dataset; use scan()", "unsupported")

    filter = sort_by = join_asof = replace_schema = get_fragments = _get_fragments = _refuse

"""What lets DuckDB and Polars push columns and filters down to a table."""

from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from lakedex._errors import Error
from lakedex._scan import Scan


class Dataset(ds.Dataset):  # type: ignore[misc]
    """Both engines push down only to a pyarrow Dataset, and call only `schema` and `scanner` on it.

    No C++ dataset stands behind this one, so each inherited member must go through `scanner` or be refused.
    """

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
        return sum(len(batch) for batch in self._scan_for_engine([], filter).to_batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scan_for_engine(None, None).__arrow_c_stream__(requested_schema)

    @property
    def partition_expression(self) -> pc.Expression:
        return pc.scalar(True)

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise Error("a lakedex table lacks this method of pyarrow's Dataset; use scan()", "unsupported")

    filter = sort_by = join = join_asof = replace_schema = get_fragments = _get_fragments = _refuse

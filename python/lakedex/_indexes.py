"""A table's secondary indexes."""

from collections.abc import Callable, Iterable

from lakedex import _native
from lakedex._arguments import Names, to_names
from lakedex._errors import Error
from lakedex._executors import on_executors
from lakedex._filters import Where, to_where
from lakedex._index_results import IndexAdvice, IndexInfo

Progress = Callable[[int, int], object]


class Indexes:
    """The part of `Table` that manages indexes. Scans use them by themselves."""

    _native: _native.Table

    def create_index(
        self,
        name: str,
        columns: Names,
        include: Names | None = None,
        kind: str = "covering",
        *,
        if_not_exists: bool = False,
        progress: Progress | None = None,
        spark: object = None,
    ) -> IndexInfo:
        """Builds an index of the newest version, or of the one that the table is open at.

        Args:
            columns: The columns to search by; a nested field is "address.city".
            include: More columns to hold, so that the index can answer alone.
            kind: "covering", "zorder", "locator", "skipping", "compact" or "bitmap".
            if_not_exists: An index of that name, kind and columns is left as it is.
            progress: Called with the bytes of the table read so far, and in all.
            spark: A SparkSession, whose executors then do the work; `progress` is not called.
        """
        indexed, included = to_names(columns, "columns"), to_names(include, "include")
        with on_executors(spark):
            return IndexInfo(
                **self._native.create_index(str(name), indexed, included, str(kind), bool(if_not_exists), progress)
            )

    def refresh_index(
        self, name: str, mode: str = "incremental", *, progress: Progress | None = None, spark: object = None
    ) -> IndexInfo:
        """Indexes new files ("incremental"), starts over ("full"), or only notes the table's version ("quick")."""
        if mode not in _native.RefreshMode.__members__:
            raise Error(f"the mode of a refresh is incremental, full or quick, not {mode!r}")
        with on_executors(spark):
            return IndexInfo(**self._native.refresh_index(str(name), _native.RefreshMode[mode], progress))

    def refresh_indexes(self) -> list[IndexInfo]:
        """Brings every index up to date, for a table that other engines write. Our own writes do so when it pays."""
        return [IndexInfo(**fields) for fields in self._native.refresh_indexes()]

    def optimize_index(self, name: str) -> IndexInfo:
        """Merges the segments that refreshes have added. It reads no data file."""
        return IndexInfo(**self._native.optimize_index(str(name)))

    def drop_index(self, name: str, purge: bool = False) -> None:
        """Stops using the index. Unless it is purged, it can be restored until it is vacuumed."""
        self._native.drop_index(str(name), bool(purge))

    def restore_index(self, name: str) -> IndexInfo:
        """Takes a dropped index into use again."""
        return IndexInfo(**self._native.restore_index(str(name)))

    def vacuum_index(self, name: str) -> int:
        """Deletes a dropped index, or the files that an active one no longer needs. Returns how many files went."""
        return self._native.vacuum_index(str(name))

    def indexes(self) -> list[IndexInfo]:
        """By name, dropped ones too."""
        return [IndexInfo(**fields) for fields in self._native.indexes()]

    def advise_indexes(self, queries: Iterable[Where | tuple[Where, Names | None]]) -> list[IndexAdvice]:
        """Proposes indexes, the best first. A query is a filter, or a filter and the columns that it reads."""
        pairs = [query if isinstance(query, tuple) else (query, None) for query in queries]
        given = [(to_where(where), None if names is None else to_names(names, "columns")) for where, names in pairs]
        return [IndexAdvice(**fields) for fields in self._native.advise_indexes(given)]

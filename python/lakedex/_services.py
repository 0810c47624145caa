"""Table services. With `dry_run=True`, each changes nothing and tells what it would do."""

from lakedex import _native
from lakedex._arguments import Names, to_names
from lakedex._errors import Error
from lakedex._executors import on_executors
from lakedex._results import Savepoint, ServiceResult


def _instant(instant: str | int | None) -> str:
    if instant is not None and not str(instant).isdigit():
        raise Error(f"{instant!r} is no instant. Give one from the table's history.")
    return "" if instant is None else str(instant)


class Services:
    """The part of `Table` that keeps a table in shape, and takes it back."""

    _native: _native.Table

    def clean(self, *, dry_run: bool = False) -> ServiceResult:
        """Deletes the file versions that the cleaning policy no longer retains. Writes do this by themselves."""
        return ServiceResult(**self._native.clean(bool(dry_run)))

    def archive(self, *, dry_run: bool = False) -> ServiceResult:
        """Moves old instants off the active timeline, which every reader has to list. Writes do this by themselves."""
        return ServiceResult(**self._native.archive(bool(dry_run)))

    def compact(self, *, dry_run: bool = False, spark: object = None) -> ServiceResult:
        """Merge-on-read: folds every log into a new base file, after running the compactions that were left pending.

        Given a SparkSession as `spark`, its executors do the work.
        """
        with on_executors(spark):
            return ServiceResult(**self._native.compact(bool(dry_run)))

    def cluster(
        self, sort_by: Names | None = None, *, zorder: bool = False, dry_run: bool = False, spark: object = None
    ) -> ServiceResult:
        """Joins small files, after running any pending clusterings; or resizes consistent-hashing buckets.

        Args:
            sort_by: Also sorts the rows of each partition by these columns, so that filters on them skip more.
            zorder: Gives each of those columns the same weight.
            spark: A SparkSession, whose executors then do the work.
        """
        with on_executors(spark):
            return ServiceResult(**self._native.cluster(to_names(sort_by, "sort_by"), bool(zorder), bool(dry_run)))

    def rollback(self, instant: str | None = None, *, dry_run: bool = False) -> ServiceResult:
        """Undoes the newest write and the upkeep after it, or a pending plan; without `instant`, writes that died."""
        return ServiceResult(**self._native.rollback(_instant(instant), bool(dry_run)))

    def savepoint(self, instant: str | None = None, *, comment: str = "", dry_run: bool = False) -> ServiceResult:
        """Keeps the files of a commit, by default the newest, so that the table can be restored to it."""
        return ServiceResult(**self._native.savepoint(_instant(instant), str(comment), bool(dry_run)))

    def savepoints(self) -> list[Savepoint]:
        """Oldest first."""
        return [Savepoint(*fields) for fields in self._native.savepoints()]

    def delete_savepoint(self, instant: str, *, dry_run: bool = False) -> ServiceResult:
        """Lets cleaning and archiving go on past that commit."""
        return ServiceResult(**self._native.delete_savepoint(_instant(instant), bool(dry_run)))

    def restore(self, instant: str | int, *, dry_run: bool = False) -> ServiceResult:
        """Hudi: undoes every commit after that savepoint, for good. Delta and Iceberg: goes back to that version."""
        return ServiceResult(**self._native.restore(_instant(instant), bool(dry_run)))

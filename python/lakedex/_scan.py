"""Reading one version of a table."""

import datetime

import pyarrow as pa

from lakedex import _native

Version = str | int | datetime.datetime

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


def to_version(version: Version | None) -> str | int | None:
    """Text, or microseconds since the epoch."""
    if isinstance(version, datetime.datetime):
        return (version.astimezone() - _EPOCH) // datetime.timedelta(microseconds=1)
    return None if version is None else str(version)


class Scan:
    """The rows of one version of a table. Later commits do not change them."""

    def __init__(self, native: _native.Scan) -> None:
        self._native = native

    @property
    def schema(self) -> pa.Schema:
        return pa.Schema._import_from_c_capsule(self._native.schema())

    def to_arrow(self) -> pa.Table:
        """All the rows, in memory."""
        return pa.RecordBatchReader._import_from_c_capsule(self._native.read_all()).read_all()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

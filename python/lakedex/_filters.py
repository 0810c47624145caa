"""Filters, as the native module takes them."""

from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from lakedex._errors import Error
from lakedex._scan import import_stream

Where: TypeAlias = str | pc.Expression


class ArrowFilter:
    """An expression of the user's pyarrow, which evaluates it wherever the engine's own Arrow cannot."""

    def __init__(self, expression: pc.Expression) -> None:
        self._expression = expression
        try:
            self._deserialize, (serialized,) = expression.__reduce__()
        except pa.ArrowException as error:
            raise Error(f"cannot use the filter: {error}. Refer to columns by name, or give it as SQL text.") from error
        self.serialized = bytes(serialized)

    def equals(self, serialized: bytes) -> bool:
        try:
            return serialized == self.serialized or self._expression.equals(self._deserialize(pa.py_buffer(serialized)))
        except pa.ArrowException:
            return False

    def columns(self, schema_capsule: object) -> list[str]:
        """An expression does not list its columns, but it fails without any one of them."""
        schema = pa.Schema._import_from_c_capsule(schema_capsule)
        if (kind := self._scanner(schema.empty_table()).projected_schema.types[0]) != pa.bool_():
            raise Error(f"it gives {kind}, and so is no condition")

        def is_needed(index: int) -> bool:
            try:
                self._scanner(schema.remove(index).empty_table())
            except pa.ArrowInvalid:
                return True
            return False

        return [
            name for index, name in enumerate(schema.names) if name.encode() in self.serialized and is_needed(index)
        ]

    def test(self, stream_capsule: object) -> tuple[object, object]:
        """The capsules of a boolean array, with a value for each row."""
        flags = self._scanner(import_stream(stream_capsule).read_all()).to_table()[0]
        capsules: tuple[object, object] = flags.combine_chunks().__arrow_c_array__()
        return capsules

    def _scanner(self, rows: pa.Table) -> ds.Scanner:
        return ds.dataset(rows).scanner(columns={"passes": self._expression}, use_threads=False)


def to_where(where: Where) -> str | ArrowFilter:
    if isinstance(where, pc.Expression):
        return ArrowFilter(where)
    if not isinstance(where, str):
        raise Error(f"where must be SQL text or a pyarrow.compute.Expression, not {type(where).__name__}")
    try:
        where.encode()
    except UnicodeEncodeError as error:
        raise Error(f"the filter is not valid text: {error}") from error
    return where

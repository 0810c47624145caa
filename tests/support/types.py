"""Columns of every Arrow type that a table takes, with edge values."""

import datetime
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

UTC_MICROS = pa.timestamp("us", "UTC")
_WORDS = ["", "naïve 🌍", None, "x" * 200]
_BYTES = [b"", b"\x00\xff", None, b"\xfe" * 200]
_DATES = [datetime.date(1900, 1, 1), datetime.date(1970, 1, 1), None, datetime.date(9999, 12, 31)]
_TIMES = [datetime.datetime(1969, 12, 31, 23, 59, 59), datetime.datetime(2026, 3, 29, 1, 30), None]
_TIMES += [datetime.datetime(2200, 1, 1)]
_LISTS = [[], [1, None], None, [3]]
_POINT = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])
_POINTS = [{"x": 1.5, "tags": ["a", None]}, {"x": None, "tags": None}, None, {"x": -2.0, "tags": []}]


def _same(values, type_):
    return pa.array(values, type_), pa.array(values, type_)


def _cast(values, given, stored):
    if given == pa.float16():  # An old pyarrow makes these only by a cast.
        return pa.array(values, stored).cast(given), pa.array(values, stored)
    return pa.array(values, given), pa.array(values, stored)


def _integers(given, stored):
    low = -(2 ** (given.bit_width - 1)) if pa.types.is_signed_integer(given) else 0
    return _cast([low, 0, None, low + 2**given.bit_width - 1], given, stored)


def _decimals(given):
    largest = Decimal(("9" * given.precision) + f"e-{given.scale}")
    values = [largest.copy_negate(), Decimal(f"1e-{given.scale}"), None, largest]
    return _cast(values, given, pa.decimal128(given.precision, given.scale))


def _zoned(unit, zone):
    instants = pa.array(_TIMES, UTC_MICROS)
    return instants.cast(pa.timestamp(unit, zone)), instants


_UUIDS = [uuid.UUID(int=0).bytes, uuid.UUID(int=2**127).bytes, None, uuid.UUID(int=7).bytes]

# By name: four values as they are written, and as they are read back.
COLUMNS = {
    "boolean": _same([True, False, None, True], pa.bool_()),
    "bool8": (pa.array([1, 0, None, 5], pa.int8()).view(pa.bool8()), pa.array([True, False, None, True])),
    "int8": _integers(pa.int8(), pa.int32()),
    "int16": _integers(pa.int16(), pa.int32()),
    "int32": _integers(pa.int32(), pa.int32()),
    "int64": _integers(pa.int64(), pa.int64()),
    "uint8": _integers(pa.uint8(), pa.int32()),
    "uint16": _integers(pa.uint16(), pa.int32()),
    "uint32": _integers(pa.uint32(), pa.int64()),
    "uint64": _integers(pa.uint64(), pa.decimal128(20, 0)),
    "float16": _cast([0.5, -65504.0, None, float("inf")], pa.float16(), pa.float32()),
    "float32": _same([float("nan"), -0.0, None, 3.0e38], pa.float32()),
    "float64": _same([float("nan"), 5e-324, None, float("-inf")], pa.float64()),
    "decimal128": _decimals(pa.decimal128(38, 10)),
    "decimal256": _decimals(pa.decimal256(30, 30)),
    "string": _same(_WORDS, pa.string()),
    "large_string": _cast(_WORDS, pa.large_string(), pa.string()),
    "string_view": _cast(_WORDS, pa.string_view(), pa.string()),
    "dictionary": (pa.array(_WORDS).dictionary_encode(), pa.array(_WORDS)),
    "run_end": (pc.run_end_encode(pa.array([7, 7, None, 8])), pa.array([7, 7, None, 8])),
    "binary": _same(_BYTES, pa.binary()),
    "large_binary": _cast(_BYTES, pa.large_binary(), pa.binary()),
    "binary_view": _cast(_BYTES, pa.binary_view(), pa.binary()),
    "fixed_binary": _cast(_UUIDS, pa.binary(16), pa.binary()),
    "uuid": (pa.array(_UUIDS, pa.uuid()), pa.array([each and str(uuid.UUID(bytes=each)) for each in _UUIDS])),
    "date32": _same(_DATES, pa.date32()),
    "date64": _cast(_DATES, pa.date64(), pa.date32()),
    "instant_s": _zoned("s", "UTC"),
    "instant_ms": _zoned("ms", "Asia/Tokyo"),
    "instant_ns": _zoned("ns", "+01:00"),
    "local_us": _same(_TIMES, pa.timestamp("us")),
    "local_ns": _cast(_TIMES, pa.timestamp("ns"), pa.timestamp("us")),
    "list": _same(_LISTS, pa.list_(pa.int64())),
    "large_list": _cast(_LISTS, pa.large_list(pa.int8()), pa.list_(pa.int32())),
    "list_view": _cast(_LISTS, pa.list_view(pa.int64()), pa.list_(pa.int64())),
    "large_list_view": _cast(_LISTS, pa.large_list_view(pa.int64()), pa.list_(pa.int64())),
    "fixed_list": _cast([[1, 2], [None, 4], None, [5, 6]], pa.list_(pa.int32(), 2), pa.list_(pa.int32())),
    "list_of_lists": _same([[[1], [], None], [], None, [[None, 2]]], pa.list_(pa.list_(pa.int64()))),
    "struct": _same(_POINTS, _POINT),
    "list_of_structs": _same([_POINTS, [], None, _POINTS[:1]], pa.list_(_POINT)),
    "map": _same([[("a", 1), ("b", None)], [], None, [("", 0)]], pa.map_(pa.string(), pa.int64())),
    "map_of_structs": _cast(
        [[("p", _POINTS[0])], [("q", None)], None, []], pa.map_(pa.large_string(), _POINT), pa.map_(pa.string(), _POINT)
    ),
}
if hasattr(pa, "decimal32"):  # These types came with pyarrow 19.
    COLUMNS |= {
        "decimal32": _decimals(pa.decimal32(9, 2)),
        "decimal64": _decimals(pa.decimal64(18, 0)),
        "json": (pa.array(["{}", "[1]", None, '"a"'], pa.json_()), pa.array(["{}", "[1]", None, '"a"'])),
    }


def all_types(ids, first=0, names=COLUMNS):
    """A row for each id, with the values from the `first` on: the table to write, and the table to expect."""
    return tuple(
        pa.table({"id": pa.array(ids, pa.int64())} | {name: COLUMNS[name][side][first:][: len(ids)] for name in names})
        for side in (0, 1)
    )

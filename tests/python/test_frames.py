"""Data frames go in and come out with no value changed, or are refused by name."""

import datetime
import enum
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.types import COLUMNS, all_types

NOON = datetime.datetime(2026, 1, 1, 12)
UUIDS = [uuid.UUID(int=2**127 + n) for n in range(3)]


def objects(*values):
    return pd.DataFrame({"id": range(len(values)), "v": pd.Series(values, dtype=object)})


def test_a_round_trip_through_pandas_changes_nothing(path):
    given, _ = all_types([1, 2, 3, 4], names=list(COLUMNS))
    given = given.append_column("nan", [[float("nan"), None, 1.0, 2.0]])
    given = given.append_column("deep", [[[{"n": 2**60 + 1}, {"n": None}], None, [], [None]]])
    lakedex.write(path, given, key="id")
    table = lakedex.open(path)
    before = table.scan().to_arrow()
    frame = table.scan().to_pandas()
    assert list(frame) == before.column_names
    assert table.upsert(frame).updated == 4
    assert table.schema == before.schema
    assert_same_rows(table.scan().to_arrow(), before)


@pytest.mark.parametrize("spill_bytes", [2**30, 1000])
@pytest.mark.parametrize(("last", "want"), [(7.0, pa.int32()), (2.0**40, pa.int64()), (0.5, pa.float64())])
def test_floats_widen_integers_only_as_far_as_their_values_need(path, last, want, spill_bytes):
    lakedex.write(path, pa.table({"id": [0], "n": pa.array([1], pa.int32())}), key="id")
    frame = pd.DataFrame({"id": range(1, 101), "n": [None] + [2.0] * 98 + [last]})
    lakedex.write(path, frame, options={"lakedex.spill.bytes": spill_bytes})
    assert (lakedex.open(path).schema.field("n").type, read_rows(path)[-1]) == (want, (100, last))


def test_an_integer_that_a_float_has_rounded_is_refused(path):
    lakedex.write(path, pa.table({"id": [1, 2], "n": [2**53 + 1, None]}), key="id")
    with refused(path, "'n'", "row 1", "nullable integer"):
        lakedex.write(path, pd.DataFrame({"id": [1, 2], "n": [2**53 + 1, None]}))


def test_row_numbers_add_no_column(path, tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3, 4]})
    frame.iloc[[0, 1, 3]].to_parquet(tmp_path / "some.parquet")
    frame.to_parquet(tmp_path / "all.parquet")
    files = [tmp_path / "some.parquet", tmp_path / "all.parquet"]
    for rows in files[0], files, frame.iloc[[0, 1, 3]], pq.read_table(files[0]), frame.set_index("id", drop=False):
        lakedex.write(path, rows, key="id")
        assert lakedex.open(path).schema.names == ["id"]


@pytest.mark.parametrize("stored", [pa.string(), pa.int32(), pa.date32(), pa.list_(pa.bool_())], ids=str)
@pytest.mark.parametrize("given", [pa.float64(), pa.int64(), pa.string(), pa.null()], ids=str)
def test_a_column_with_no_values_fits_any_type(path, stored, given):
    lakedex.write(path, pa.table({"id": [1], "v": pa.nulls(1, stored)}), key="id")
    lakedex.write(path, pa.table({"id": [2], "v": pa.nulls(1, given)}))
    assert (lakedex.open(path).schema.field("v").type, read_rows(path)) == (stored, [(1, None), (2, None)])


@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize(("blank", "value"), [(None, "a"), (None, 7), (None, NOON), (np.nan, "a")])
def test_a_column_that_began_with_no_values_takes_the_type_of_its_first(path, table_type, blank, value):
    for _ in range(2):
        lakedex.write(path, pd.DataFrame({"id": [1, 2], "v": [blank] * 2}), key="id", table_type=table_type)
    lakedex.write(path, pd.DataFrame({"id": [2], "v": [value]}))
    assert read_rows(path, "id", where=pc.field("v") == value) == [(2,)]
    lakedex.open(path).compact()
    assert read_rows(path) == [(1, None), (2, value)]
    with refused(path, "'v'"):
        lakedex.write(path, pd.DataFrame({"id": [3], "v": [True]}))


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_decimals_grow(path, table_type):
    values = [Decimal(text) for text in ("1.5", "123.5", "0.125", "-12345678901234567890.5", "2")]
    lakedex.write(path, objects(*values[:1] * 5), key="id", table_type=table_type)
    lakedex.open(path).create_index("by_v", ["v"], include=["id"])
    for key, value in enumerate(values):
        lakedex.write(path, pd.DataFrame({"id": [key], "v": [value]}))
        assert read_rows(path, "id", where=f"v = {value}")[0] == (key,)
        assert read_rows(path, "id", where="v = 1.5")[0] == (0,)
    assert lakedex.open(path).schema.field("v").type == pa.decimal128(23, 3)
    lakedex.open(path).compact()
    assert read_rows(path) == list(enumerate(values))


def test_a_decimal_key_keeps_its_scale(path):
    for text in "1.5", "123.5", "1.50":
        lakedex.write(path, pd.DataFrame({"id": [Decimal(text)]}), key="id")
    assert read_rows(path) == [(Decimal("1.5"),), (Decimal("123.5"),)]
    with refused(path, "'id'", "1.25"):
        lakedex.write(path, pd.DataFrame({"id": [Decimal("1.25")]}))


@pytest.mark.parametrize(
    ("values", "want"),
    [
        ([2**70, None], [Decimal(2**70), None]),
        ([1, 0.5, np.nan], [1.0, 0.5, None]),
        ([UUIDS[0], None], [str(UUIDS[0]), None]),
        ([{"a": [1]}, {"b": "x"}], [{"a": [1], "b": None}, {"a": None, "b": "x"}]),
    ],
)
def test_python_objects_are_converted(path, values, want):
    lakedex.write(path, objects(*values), key="id")
    assert read_rows(path) == list(enumerate(want))


@pytest.mark.parametrize(
    "frame",
    [
        objects(NOON.date(), NOON),
        objects(NOON, NOON.replace(tzinfo=datetime.timezone.utc)),
        objects(NOON, 5),
        objects([NOON.date()], [5]),
        objects(1.5, True),
        objects("a", b"b"),
        objects(2**60 + 1, 0.5),
        objects(pd.Timestamp(1)),
        objects(enum.Enum("Colour", "red").red),
        pd.DataFrame({"id": [1], "v": pd.period_range("2026-01", periods=1, freq="M")}),
        pl.DataFrame({"id": [1], "v": pl.Series([object()], dtype=pl.Object)}),
    ],
)
def test_objects_that_would_change_are_refused(path, frame):
    with refused(path, "'v'"):
        lakedex.write(path, frame, key="id")


def test_polars_lazy_frames_and_objects(path):
    lakedex.write(path, pl.LazyFrame({"id": [1, 2], "v": ["a", "b"]}).filter(pl.col("id") > 1), key="id")
    lakedex.write(path, pl.LazyFrame({"id": [3], "v": [UUIDS[0]]}))
    assert read_rows(path) == [(2, "b"), (3, str(UUIDS[0]))]
    for broken, word in (pl.col("absent"), "absent"), (pl.col("v").cast(pl.Int64), "conversion"):
        with refused(path, word):
            lakedex.write(path, pl.LazyFrame({"id": [4], "v": ["a"]}).with_columns(broken))


@pytest.mark.parametrize("source", ["table", "file"])
def test_a_uuid_is_a_key_and_a_filter(path, tmp_path, source):
    rows = pa.table({"id": pa.array([each.bytes for each in UUIDS], pa.uuid()), "n": range(3)})
    pq.write_table(rows, tmp_path / "a.parquet")
    (tmp_path / "a.csv").write_text(f"id,n\n{UUIDS[0]},0\n")
    lakedex.write(path, rows, key="id")
    for again in tmp_path / "a.parquet", tmp_path / "a.csv", lakedex.open(tmp_path / "a.parquet").scan():
        assert lakedex.write(path, again).inserted == 0
    place = path if source == "table" else tmp_path / "a.parquet"
    for where, want in (f"id = '{UUIDS[1]}'", [(1,)]), (f"id IN ('{UUIDS[0]}', '{UUIDS[2]}')", [(0,), (2,)]):
        assert read_rows(place, "n", where=where) == want
        assert sorted(duckdb.from_arrow(lakedex.open(place)).filter(where).select("n").fetchall()) == want
    if not pa.__version__.startswith("18."):  # That release cannot put a UUID in an expression.
        assert read_rows(place, "n", where=pc.field("id") == rows["id"][1]) == [(1,)]
    assert read_rows(place, "n", where="n = 1 AND id IS NOT NULL") == [(1,)]
    assert str(read_rows(place, "id")[0][0]) == str(UUIDS[0])


def test_a_uuid_finds_its_bytes_in_a_binary_column(path):
    lakedex.write(path, pa.table({"id": [each.bytes for each in UUIDS], "n": range(3)}), key="id")
    assert lakedex.write(path, pd.DataFrame({"id": UUIDS[:1], "n": [0]})).updated == 1
    assert read_rows(path, "n", where=f"id = '{UUIDS[1]}'") == [(1,)]
    assert read_rows(path, "n", where=f"id <> '{UUIDS[1]}'") == [(0,), (2,)]
    assert duckdb.from_arrow(lakedex.open(path)).filter(f"id = '{UUIDS[1]}'").select("n").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "column",
    [
        pa.array([b"\xff"]).view(pa.string()),
        pa.DictionaryArray.from_arrays(pa.array([5], pa.int8()), ["a"], safe=False),
        pa.array([Decimal(999)], pa.decimal128(3, 0)).view(pa.decimal128(2, 0)),
    ],
    ids=["text", "dictionary", "decimal"],
)
def test_invalid_arrow_data_is_refused(path, column):
    with refused(path, "'v'", "not valid Arrow data"):
        lakedex.write(path, pa.table({"id": [1], "v": column}), key="id")


def test_the_offset_of_an_empty_array_is_not_looked_at(path):
    """Arrow for Java sends none, so Spark's batches have garbage there."""
    garbage = pa.py_buffer((-5).to_bytes(4, "little", signed=True))
    no_items = pa.Array.from_buffers(pa.string(), 0, [None, garbage, pa.py_buffer(b"")])
    lakedex.write(path, pa.table({"id": [1], "tags": pa.ListArray.from_arrays([0, 0], no_items)}), key="id")
    assert lakedex.open(path).scan().to_arrow()["tags"].to_pylist() == [[]]

"""`to_polars_lazy` gives what Polars gives on the same rows in memory."""

import datetime
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import lakedex

NAN = float("nan")
NOON = datetime.datetime(2026, 1, 2, 12, tzinfo=datetime.timezone.utc)
ROWS = pa.table(
    {
        "id": range(6),
        "x": [1.5, NAN, None, -0.0, 9.0, 0.1],
        "f": pa.array([0.1, NAN, None, 2, 3, 4], pa.float32()),
        "s": ["a", "ab", None, "é", "", "b"],
        "m": pa.array(
            [Decimal("1.50"), None, Decimal(2), Decimal("-3.25"), Decimal(0), Decimal(9)], pa.decimal128(10, 2)
        ),
        "t": [NOON + datetime.timedelta(hours=hours) for hours in range(6)],
        "b": [True, False, None] * 2,
    }
)
c = pl.col
# Each filter, and how many rows the scan gives for it.
FILTERS = [
    (c("x") > 1, 3),
    (c("x") < 1, 3),
    (c("x") != 1.5, 4),
    (c("x") == NAN, 6),
    (~(c("x") < 1), 6),
    (c("f") == 0.1, 2),
    (c("s") == "ab", 1),
    (c("s") >= "b", 2),
    (c("s").is_in(["a", "é", None]), 2),
    (c("s").is_in(["a", None], nulls_equal=True), 6),
    (c("s").str.starts_with("a"), 2),
    (c("s").is_null() | (c("id") == 0), 2),
    (c("s").str.contains("b") & (c("id") > 2), 3),
    (c("s").str.contains("b") | (c("id") > 2), 6),
    (c("m") > Decimal("1.5"), 2),
    (c("m").is_between(Decimal("1.5"), 2, closed="right"), 2),
    (pl.lit(2) > c("id"), 2),
    (c("t") > NOON, 5),
    (c("b"), 2),
    (c("id") > c("x"), 6),
]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("polars") / "table"
    lakedex.write(path, ROWS, format="delta", key="id")
    return lakedex.open(path)


@pytest.mark.parametrize(("predicate", "scanned"), FILTERS)
def test_a_filter_keeps_its_meaning_and_reaches_the_scan(table, monkeypatch, predicate, scanned):
    scans, scan = [], lakedex.Table.scan
    monkeypatch.setattr(lakedex.Table, "scan", lambda *given, **named: scans.append(scan(*given, **named)) or scans[-1])
    got = table.to_polars_lazy().filter(predicate).select("id").collect()
    assert_frame_equal(got, pl.DataFrame(ROWS).filter(predicate).select("id"))
    assert scans[0].count_rows() <= scanned


@pytest.mark.parametrize(
    "query",
    [
        lambda rows: rows.head(2),
        lambda rows: rows.head(3).filter(c("id") > 1),
        lambda rows: rows.filter(c("id") > 1).head(3),
        lambda rows: rows.select(pl.len()),
        lambda rows: rows.filter(c("id") > 99),
    ],
    ids=["head", "head first", "filter first", "count", "nothing"],
)
def test_head_and_filter_keep_their_order(table, query):
    assert_frame_equal(query(table.to_polars_lazy()).collect(), query(pl.LazyFrame(ROWS)).collect())

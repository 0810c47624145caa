"""Indexes keep themselves fresh, and Parquet's own bloom filters stay true."""

import itertools
import random

import deltalake
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows, refused
from support.parquet import write_with_bloom_filters


def rows(first, count):
    rng = random.Random(first)
    return pa.table({"id": range(first, first + count), "k": [rng.getrandbits(60) for _ in range(count)]})


@pytest.mark.parametrize("format", ["hudi", "delta", "iceberg"])
def test_our_writes_refresh_an_index_when_that_pays(path, format):
    lakedex.write(path, rows(0, 1000), format=format, key="id")
    table = lakedex.open(path)
    table.create_index("by_k", "k")
    lakedex.write(path, rows(1000, 10), operation="bulk_insert")
    assert table.indexes()[0].files_uncovered == 1
    assert lakedex.write(path, rows(2000, 200_000), operation="bulk_insert").warnings == []
    assert table.indexes()[0].coverage == 1
    table.cluster(sort_by="k")
    assert table.indexes()[0].coverage == 1


def test_many_refreshes_leave_few_segments(path, cli):
    deltalake.write_deltalake(path, rows(0, 5000))
    table = lakedex.open(path)
    table.create_index("by_k", "k", "id")
    for number in range(40):
        deltalake.write_deltalake(path, rows(5000 + number, 1), mode="append")
        (index,) = table.refresh_indexes()
        assert (index.coverage, index.segments <= 8) == (1, True)
    assert len(list(path.glob("_lakedex/**/*.segment"))) <= 16
    for version, row in [(3, rows(5002, 1)), (None, rows(5039, 1))]:
        scan = table.scan(["id"], where=f"k = {row['k'][0]}", as_of=version, use_indexes=["by_k"])
        assert (scan.to_arrow()["id"], scan.explain().files_read) == (row["id"], 0)
    assert "by_k" in cli("index", "refresh", path).stderr


def test_if_not_exists(path, db):
    lakedex.write(path, rows(0, 10), key="id")
    table = lakedex.open(path)
    assert table.create_index("by_k", "k", if_not_exists=True) == table.create_index("by_k", "k", if_not_exists=True)
    with refused(path, "other columns"):
        table.create_index("by_k", "id", if_not_exists=True)
    db.sql(f"CREATE TABLE t USING hudi LOCATION '{path}'")
    db.sql("CREATE INDEX IF NOT EXISTS by_id ON TABLE t (id) AS 'covering';" * 2)
    assert [index.name for index in table.indexes()] == ["by_id", "by_k"]


def test_one_large_file_shows_progress(tmp_path):
    pq.write_table(rows(0, 300_000), tmp_path / "one.parquet", row_group_size=10_000)
    done = []
    lakedex.open(tmp_path / "one.parquet", threads=2).create_index(
        "by_k", "k", progress=lambda part, whole: done.append(part / whole)
    )
    assert len(set(done)) > 5
    assert all(0 <= before <= after <= 1 for before, after in itertools.pairwise(done))


def write_with_filters(file):
    """Each row group has the same bounds, and other values between them."""
    numbers = [value for group in range(4) for value in (0, *range(1 + group, 4000, 4), 5000)]
    table = pa.table({"id": range(len(numbers)), "n": pa.array(numbers, pa.int16()), "s": [f"{n:04}" for n in numbers]})
    filters = {name: {"ndv": 1002, "fpp": 1e-6} for name in "ns"}
    write_with_bloom_filters(table, file, filters, row_group_size=1002)


@pytest.mark.parametrize(
    ("where", "groups"), [("n = 6", 1), ("s IN ('0006', '0007')", 2), ("n = 6 OR s = '0008'", 2), ("n < 7", 4)]
)
def test_a_scan_skips_by_bloom_filters(tmp_path, where, groups):
    write_with_filters(tmp_path / "f.parquet")
    scan = lakedex.open(tmp_path / "f.parquet").scan(where=where)
    assert (
        scan.to_arrow().to_pylist()
        == duckdb.sql(f"FROM '{tmp_path}/f.parquet' WHERE {where}").to_arrow_table().to_pylist()
    )
    assert scan.explain().row_groups_read == groups


def test_a_splice_keeps_bloom_filters_true(path):
    path.mkdir()
    write_with_filters(path / "f.parquet")
    deltalake.convert_to_deltalake(path)
    table = lakedex.open(path, key="id")
    assert table.upsert(pa.table({"id": [1], "n": pa.array([4500], pa.int16()), "s": ["4500"]})).files_spliced == 1
    (file,) = deltalake.DeltaTable(path).file_uris()

    def groups_that_may_hold(column, value):
        probe = duckdb.sql(f"FROM parquet_bloom_probe('{file}', '{column}', {value}) WHERE NOT bloom_filter_excludes")
        return [group for (group,) in probe.select("row_group_id").fetchall()]

    assert [groups_that_may_hold(*probe) for probe in [("n", 4500), ("s", "'4500'"), ("s", "'0001'"), ("n", 5)]] == [
        [0],
        [0],
        [],
        [0],
    ]
    assert read_rows(path, "id", where="s = '4500'") == [(1,)]

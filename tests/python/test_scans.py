"""Pruning, limits, outputs, engines and deletes by filter."""

import duckdb
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.parquet import pages_of

ROWS = pa.table(
    {
        "id": [f"k{i:03}" for i in range(120)],
        "n": range(120),
        "day": [f"d{i % 4}" for i in range(120)],
    }
)


@pytest.fixture
def table(path):
    lakedex.write(path, ROWS, key="id", partition_by="day")
    return lakedex.open(path)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Four row groups of 50 pages, sorted by n."""
    count = 200_000
    file = tmp_path_factory.mktemp("large") / "large.parquet"
    rows = pa.table({"n": range(count), "mixed": [i * 7919 % count for i in range(count)]})
    rows = rows.append_column("text", pc.binary_repeat(rows["n"].cast(pa.string()), 9))
    settings = {**pages_of(1000), "write_page_index": True, "use_dictionary": False, "compression": "none"}
    pq.write_table(rows, file, row_group_size=count // 4, **settings)
    return file


def test_partitions_are_pruned(table):
    found = table.scan(where="day LIKE '%1' OR day = 'd2'").explain()
    assert (found.format, found.version) == ("hudi", table.history()[-1].instant)
    assert (found.rows, found.files_read, found.files_skipped) == (60, 2, 2)


def test_row_groups_and_pages_are_pruned(large):
    found = lakedex.open(large).scan(where="n BETWEEN 70500 AND 70600").explain()
    assert (found.rows, found.row_groups_read, found.row_groups_skipped) == (101, 1, 3)
    assert found.bytes_read + found.bytes_skipped == large.stat().st_size
    assert found.bytes_read < large.stat().st_size / 100


def test_other_columns_are_read_only_where_the_filter_passes(large):
    def bytes_read(*columns):
        return lakedex.open(large).scan(columns, where="mixed = 100001").explain().bytes_read

    assert bytes_read("text") - bytes_read() < large.stat().st_size / 100 < bytes_read()


@pytest.mark.parametrize(("limit", "where"), [(0, None), (7, None), (7, "n > 20"), (50_001, None), (10**30, None)])
def test_a_limit_gives_the_first_rows_and_stops(large, limit, where):
    scan = lakedex.open(large).scan(where=where, limit=limit)
    first = 21 if where else 0
    assert scan.to_arrow().equals(pq.read_table(large).slice(first, min(limit, 10**6)))
    if limit < 10:
        assert scan.explain().row_groups_read <= 1


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_a_filter_that_leaves_long_runs(tmp_path, use_dictionary):
    rows = pa.table({"n": range(150_000), "text": [str(i % 997) * (i % 30) for i in range(150_000)]})
    pq.write_table(rows, tmp_path / "a.parquet", use_dictionary=use_dictionary)
    where = ~pc.field("n").isin([*range(0, 150_000, 101), 1, 2, 65_535, 149_999])
    assert lakedex.open(tmp_path).scan(where=where).to_arrow().equals(rows.filter(where))


def test_bad_arguments_are_refused(table, path):
    for arguments, word in [({"limit": -1}, "negative"), ({"limit": 1.5}, "whole"), ({"columns": "n,n"}, "twice")]:
        with refused(path, word):
            table.scan(**arguments)
    with refused(path, "Did you mean 'day'?"):
        table.scan(["dayy"])


def test_every_output_has_the_rows_of_the_version_that_was_scanned(table):
    scan = table.scan(["n", "id"], where="n < 10")
    table.delete(where="n < 5")
    want = ROWS.select(["n", "id"])[:10]
    assert scan.schema.names == ["n", "id"]
    assert_same_rows(scan.to_arrow(), want)
    assert_same_rows(pa.Table.from_batches(scan.to_batches()), want)
    assert_same_rows(pa.table(scan), want)
    assert_same_rows(pa.table(scan.to_pandas()), want)
    assert_same_rows(scan.to_polars().to_arrow(), want)
    assert (table.scan([]).to_arrow().num_rows, table.count_rows(), len(pa.table(table))) == (115, 115, 115)


def test_duckdb_and_polars_push_down(table, monkeypatch):
    pushed = []
    scan = lakedex.Table.scan

    def spy(self, columns, where):
        pushed.append((sorted(columns), scan(self, columns, where=where).explain().files_read))
        return scan(self, columns, where=where)

    monkeypatch.setattr(lakedex.Table, "scan", spy)
    trips = table  # noqa: F841
    assert duckdb.sql("SELECT sum(n) FROM trips WHERE day IN ('d1', 'd3') AND n < 8").fetchall() == [(16,)]
    frame = polars.scan_pyarrow_dataset(table).filter(polars.col("day") == "d1").select(polars.col("n").min())
    assert frame.collect().item() == 1
    assert pushed == [(["n"], 2), (["day", "n"], 1)]


def test_a_table_serves_as_a_pyarrow_dataset_or_says_that_it_cannot(table):
    trips = table  # noqa: F841
    assert duckdb.sql("SELECT count(*) FROM trips a JOIN trips b ON a.n = b.n + 1").fetchall() == [(119,)]
    assert table.to_table(columns={"m": pc.field("n") * 2}, filter=pc.field("n") == 4).to_pylist() == [{"m": 8}]
    assert len(table.head(3)) == 3
    with pytest.raises(lakedex.Error, match="use scan"):
        table.get_fragments()
    with pytest.raises(OSError, match="use its scan"):
        ds.Scanner.from_dataset(table).to_table()


@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize("index", ["bloom", "global_bloom", "bucket", "record", "partitioned_record"])
def test_a_filter_on_the_key_goes_through_the_write_index(path, index, table_type):
    options = {"hoodie.bucket.index.num.buckets": 4} if index == "bucket" else {}
    lakedex.write(path, ROWS, key="id", partition_by="day", index=index, table_type=table_type, options=options)
    table = lakedex.open(path)
    table.upsert(pa.table({"id": ["k005", "new"], "n": [-5, -6], "day": ["d1", "d1"]}))
    table.delete(where="id = 'k009'")
    for where in ["id IN ('k005', 'k009', 'new', 'none')", "_hoodie_record_key = 'k005' OR _hoodie_record_key = 'new'"]:
        assert read_rows(path, "id", "n", where=where) == [("k005", -5), ("new", -6)]
    indexed, plain = (table.scan(where="id = 'k005'", use_indexes=use).explain() for use in (True, False))
    assert (indexed.indexes, plain.indexes, indexed.rows, plain.rows) == ([index], [], 1, 1)
    assert indexed.files_read * 4 <= plain.files_read


def test_a_key_of_two_columns_goes_through_the_write_index(path):
    lakedex.write(path, ROWS, key="id,n", partition_by="day", index="record")
    found = lakedex.open(path).scan(where="id IN ('k001', 'k002') AND n IN (2, 3)").explain()
    assert (found.indexes, found.rows, found.files_read) == (["record"], 1, 1)


def test_a_key_that_was_inserted_twice_is_found_twice(path):
    lakedex.write(path, ROWS, key="id", partition_by="day", index="record")
    lakedex.open(path).insert(pa.table({"id": ["k001"], "n": [-1], "day": ["d2"]}))
    assert read_rows(path, "n", where="id = 'k001'") == [(-1,), (1,)]


def test_filters_see_the_logs_of_a_merge_on_read_table(path):
    lakedex.write(path, ROWS, key="id", partition_by="day", table_type="mor")
    lakedex.open(path).upsert(pa.table({"id": ["k001"], "n": [500], "day": ["d1"]}))
    assert read_rows(path, "id", where="n = 500") == [("k001",)]
    assert read_rows(path, "id", where="n = 1") == []
    assert read_rows(path, "id", where="n = 1", read_optimized=True) == [("k001",)]
    assert lakedex.open(path).count_rows() == 120


def test_partitions_with_odd_values_are_found(path):
    values = ["a/b", "50%", "<x>", "default", "", None, "plain"]
    options = {"hoodie.datasource.write.partitionpath.urlencode": True}
    lakedex.write(path, pa.table({"id": range(7), "p": values}), key="id", partition_by="p", options=options)
    for number, value in enumerate(values):
        assert read_rows(path, where="p IS NULL" if value is None else f"p = '{value}'") == [(number, value)]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_delete_where(path, table_type):
    lakedex.write(path, ROWS, key="id", partition_by="day", table_type=table_type)
    table = lakedex.open(path)
    assert table.delete(where="n >= 3").deleted == 117
    assert table.delete(where=pc.field("day") == "d1").deleted == 1
    assert table.delete(where="n > 50").instant is None
    assert read_rows(path, "n") == [(0,), (2,)]
    with refused(path, "no column 'm'"):
        table.delete(where="m = 1")
    with refused(path, "either"):
        table.delete()


@pytest.mark.parametrize("kept", [None, 0, 0.5, 0.99])
def test_a_damaged_hudi_base_file_or_log_is_named(path, kept):
    lakedex.write(path, ROWS, key="id", table_type="mor")
    lakedex.open(path).upsert(ROWS[:5])
    (group,) = lakedex.open(path).files()
    for file in (path / group.slices[-1].base.path, path / group.slices[-1].logs[0].path):
        content = file.read_bytes()
        file.unlink()
        if kept is not None:
            file.write_bytes(content[: int(len(content) * kept)])
        with refused(path, file.name, kind="corrupt"):
            read_rows(path)
        file.write_bytes(content)


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_a_stream_that_cleaning_overtakes_is_told_to_try_again(path, table_type):
    rows = pa.table({"id": range(50), "part": range(50)})
    options = {"hoodie.clean.commits.retained": 1, "hoodie.compact.inline.max.delta.commits": 2}
    lakedex.write(path, rows, key="id", partition_by="part", table_type=table_type)
    table = lakedex.open(path, options=options, threads=1)
    table.upsert(rows)
    batches = table.scan().to_batches()
    next(batches)
    for _ in range(5):
        table.upsert(rows)
    with refused(path, "cleaned up", "Try again", kind="conflict"):
        list(batches)

"""With no option given, a write loses no value, no history and no other table."""

import shutil

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused


def row(key, part="a", value=0):
    return pa.table({"id": [key], "part": [part], "value": [value]})


@pytest.mark.parametrize("index", ["global_simple", "global_bloom", "record"])
def test_a_row_moves_with_its_partition_value(path, index):
    lakedex.write(path, row(1), key="id", partition_by="part", index=index)
    lakedex.write(path, row(1, "b"))
    assert read_rows(path) == [(1, "b", 0)]


@pytest.mark.parametrize("retention", [{"hoodie.cleaner.commits.retained": 100}, {"hoodie.clean.hours.retained": 5}])
def test_retention_is_remembered_until_a_write_gives_another(path, retention):
    first = lakedex.write(path, row(1), key="id", options=retention).instant
    for value in range(1, 15):
        lakedex.write(path, row(1, value=value), index="bloom")
    assert lakedex.open(path).clean().files_deleted == 0
    assert read_rows(path, as_of=first) == [(1, "a", 0)]

    lakedex.write(path, row(1), options={"hoodie.clean.fileversions.retained": 1})
    lakedex.write(path, row(1))
    assert len(list(path.glob("*.parquet"))) == 1


def test_options_of_a_service_hold_for_that_call(path):
    for value in range(3):
        lakedex.write(path, row(1, value=value), key="id")
    lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1}).clean()
    lakedex.write(path, row(1))
    assert len(list(path.glob("*.parquet"))) == 2


@pytest.mark.parametrize(
    "harm",
    [("hoodie.b", "hoodid.b"), ("num.buckets", "num.bucketr"), ("format.", "gormat."), ("buckets=2", "buckets=3")],
)
def test_damaged_stored_options_are_corrupt(path, harm):
    lakedex.write(path, row(1), key="id", index="bucket", options={"hoodie.bucket.index.num.buckets": 2})
    file = path / ".hoodie/lakedex.properties"
    file.write_text(file.read_text().replace(*harm))
    with refused(path, file.name, "damaged", kind="corrupt"):
        lakedex.write(path, row(1))


def test_an_empty_commit_is_corrupt(path):
    lakedex.write(path, row(1), key="id")
    lakedex.open(path).overwrite(row(2), whole_table=True)
    (commit,) = path.glob(".hoodie/timeline/*.replacecommit")
    commit.write_bytes(b"")
    with refused(path, commit.name, "empty", kind="corrupt"):
        read_rows(path)


def test_a_table_is_not_created_inside_another(path):
    lakedex.write(path, row(1), key="id", partition_by="part")
    with refused(path, "inside the hudi table"):
        lakedex.write(path / "side/rejects", row(7), key="id")


@pytest.mark.parametrize("partition_by", [None, "part"])
@pytest.mark.parametrize("service", ["restore", "purge"])
def test_a_table_inside_another_is_neither_read_nor_deleted(tmp_path, path, service, partition_by):
    lakedex.write(path, row(1), key="id", partition_by="part")
    table = lakedex.open(path)
    saved = table.savepoint().instant
    lakedex.write(tmp_path / "rejects", row(7), key="id", partition_by=partition_by)
    inner = shutil.move(tmp_path / "rejects", path)
    table.upsert(row(2))
    table.restore(saved) if service == "restore" else table.delete(where="id = 2", purge=True)
    assert (read_rows(path), read_rows(inner)) == ([(1, "a", 0)], [(7, "a", 0)])


def age(path, commits):
    for value in range(commits):
        lakedex.write(path, row(2, "new", value))


@pytest.mark.parametrize("version", [6, 9])
@pytest.mark.parametrize(("table_type", "lost"), [("cow", "*.parquet"), ("mor", ".*.log.*"), ("mor", "")])
def test_a_lost_file_is_noticed_at_any_age(path, version, table_type, lost):
    short = {"hoodie.keep.min.commits": 12, "hoodie.keep.max.commits": 13, "lakedex.archive.commits.retained": 0}
    options = short | {"hoodie.write.table.version": version, "hoodie.compact.inline": False}
    for value in range(2):
        lakedex.write(path, row(1, "old", value), key="id", partition_by="part", table_type=table_type, options=options)
    age(path, 35)
    max(path.glob(f"old/{lost}"), key=lambda file: file.stat().st_mtime).unlink() if lost else shutil.rmtree(
        path / "old"
    )
    with refused(path, "missing", kind="corrupt"):
        read_rows(path)
    assert [problem.kind for problem in lakedex.open(path).check().problems] == ["missing_file"]


@pytest.mark.parametrize("version", [6, 9])
def test_a_lost_file_is_noticed_in_an_earlier_version_and_after_a_restore(path, version):
    lakedex.write(path, row(1, "old"), key="id", partition_by="part", options={"hoodie.write.table.version": version})
    (first,) = path.glob("old/*.parquet")
    age(path, 35)
    table = lakedex.open(path)
    saved = table.savepoint().instant
    table.upsert(row(1, "old", 1))
    age(path, 12)
    content = first.read_bytes()
    first.unlink()
    for attempt in (lambda: read_rows(path, as_of=saved), lambda: table.restore(saved)):
        with refused(path, first.name, kind="not_found"):
            attempt()
    first.write_bytes(content)
    table.restore(saved)
    first.unlink()
    with refused(path, first.name, kind="corrupt"):
        read_rows(path)


def test_a_partition_without_its_marker_is_read_and_mended(path):
    lakedex.write(path, row(1, "old"), key="id", partition_by="part")
    age(path, 35)
    marker = path / "old/.hoodie_partition_metadata"
    marker.unlink()
    assert read_rows(path, "id") == [(1,), (2,)]
    assert [problem.kind for problem in lakedex.open(path).check().problems] == ["missing_marker"]
    assert lakedex.open(path).check(repair=True).ok
    assert marker.exists()


def test_check_finds_a_lost_file_by_the_archive(path):
    lakedex.write(path, row(1, "old"), key="id", partition_by="part")
    age(path, 35)
    for inventory in ("files", "oldest"):
        (path / f".hoodie/lakedex.{inventory}").write_bytes(b"damaged")
    assert lakedex.open(path).check().ok
    next(path.glob("old/*.parquet")).unlink()
    assert [problem.kind for problem in lakedex.open(path).check().problems] == ["missing_file"]


def test_another_engines_table_is_not_cleaned_by_a_guess(golden):
    path = golden("v9_cow_basic") / "table"
    table = lakedex.open(path)
    first, rows = table.history()[0].instant, table.scan(limit=1).to_arrow()
    before = read_rows(path, as_of=first)
    with pytest.warns(UserWarning, match="hoodie.clean.commits.retained"):
        for _ in range(32):
            table.upsert(rows)
    assert read_rows(path, as_of=first) == before
    for service in (table.clean, table.archive):
        with refused(path, "hoodie.clean.commits.retained"):
            service()
    lakedex.write(path, rows, options={"hoodie.clean.commits.retained": 2})
    with refused(path, "oldest readable", kind="not_found"):
        read_rows(path, as_of=first)


def test_a_refused_first_insert_leaves_the_index_open(path):
    rows = pa.concat_tables([row(1, "a"), row(1, "b")])
    with pytest.raises(lakedex.Error, match="two file groups"):
        lakedex.write(path, rows, key="id", partition_by="part", operation="insert", index="record")
    assert lakedex.write(path, rows, operation="insert", index="simple").inserted == 2


@pytest.mark.parametrize("values", [("9", "10"), ("2026-01-01T10:00:00+02:00", "2026-01-01T09:00:00+00:00")])
def test_misordered_text_is_refused_where_rows_could_go_unchecked(path, values):
    options = {"lakedex.mor.check.stored.bytes": 0}
    lakedex.write(path, row(1, value=values[0]), key="id", precombine="value", table_type="mor", index="record")
    with refused(path, "lakedex.precombine.as.text"):
        lakedex.write(path, row(1, value=values[1]), options=options)

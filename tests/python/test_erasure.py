"""After a purge, no file under the table holds a value of the row."""

import base64
import contextlib
import json
import re
import shutil
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import folder_state, read_rows, refused
from support.upkeep import EAGER, VERSION

# The last of all keys, and so in every file's range and statistics; a value that a dictionary holds; a partition.
KEY, NAME, PLACE = "zz-secret-key", "zz-secret-name", "zz-secret-place"


def views_of(file):
    """The file's name and bytes, each gzip stream in them, and what a Parquet reader makes of them."""
    content = file.read_bytes() if file.is_file() else b""
    yield file.name.encode() + content
    for start in re.finditer(b"\x1f\x8b\x08", content):
        with contextlib.suppress(zlib.error):
            yield zlib.decompressobj(wbits=31).decompress(content[start.start() :])
    if content.startswith(b"PAR1"):
        texts = [column.path for column in pq.ParquetFile(file).schema if column.physical_type == "BYTE_ARRAY"]
        for column in pq.ParquetFile(file, read_dictionary=texts).read().columns:
            yield repr([getattr(chunk, "dictionary", chunk).to_pylist() for chunk in column.chunks]).encode()


def holders(path, value="secret"):
    files = (file for file in path.rglob("*") if any(value.encode() in view for view in views_of(file)))
    return {str(file.relative_to(path)) for file in files}


def people(rows):
    return pa.Table.from_pylist([dict(zip(["id", "name", "place"], row, strict=True)) for row in rows])


def others(step=0, count=300):
    return [(f"k{n}", f"name-{(n + step) % 3}", f"p{n % 2}") for n in range(count)]


def create(path, rows, options=None, **arguments):
    options = {"hoodie.record.index.update.partition.path": True, "hoodie.bucket.index.num.buckets": 2} | (
        options or {}
    )
    lakedex.write(path, people(rows), key="id", partition_by="place", options=options, **arguments)
    return lakedex.open(path, options=options)


@pytest.mark.parametrize("version", [6, 8, 9])
@pytest.mark.parametrize(("table_type", "index"), [("cow", "record"), ("mor", "record"), ("mor", "consistent_bucket")])
def test_no_file_holds_the_row(path, version, table_type, index):
    secrets = [(KEY, NAME, "p0"), (KEY + "-2", NAME, PLACE)]
    table = create(path, others() + secrets, EAGER | {VERSION: version}, table_type=table_type, index=index)
    if table_type == "mor":
        table.compact()  # Indexes cover base files.
    for kind in ("covering", "locator", "skipping"):
        table.create_index(kind, ["name"], kind=kind)
    table.drop_index("locator")
    for step in range(8):
        table.upsert(people(others(step, 5) + secrets))
    saved = table.savepoint().instant
    table.upsert(people(others(0, 5) + secrets))
    found = holders(path)
    places = ["p0/", "_lakedex/indexes/covering", ".hoodie/archived" if version == 6 else ".hoodie/timeline/history"]
    places += [".hoodie/metadata/record_index" if index == "record" else ".hoodie/.bucket_index"]
    assert [place for place in places if not any(file.startswith(place) for file in found)] == []
    kept = read_rows(path, "id", "name", "_hoodie_commit_time", meta=True, where=f"name <> '{NAME}'")

    before = folder_state(path)
    planned = table.delete(where=f"name = '{NAME}'", purge=True, dry_run=True)
    assert folder_state(path) == before
    commit = table.delete(where=f"name = '{NAME}'", purge=True)
    assert holders(path) == set()
    assert read_rows(path, "id", "name", "_hoodie_commit_time", meta=True) == kept
    assert commit.deleted == planned.deleted == 2
    assert commit.erasure.commits_lost == planned.erasure.commits_lost > 0
    assert (commit.erasure.savepoints, commit.erasure.indexes) == ([saved], ["covering", "locator", "skipping"])
    with refused(path, commit.erasure.oldest_readable, kind="not_found"):
        read_rows(path, as_of=saved)

    assert table.scan(where="name = 'name-1'", use_indexes=["covering"]).explain().rows == 100
    assert table.upsert(people([*others(0, 2), ("back", "x", PLACE)])).inserted == 1
    assert table.check().problems == []


@pytest.mark.parametrize("version", [6, 9])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_cleaning_leaves_no_trace_of_a_value(tmp_path, path, version, table_type, is_deleted):
    options = {"hoodie.clean.commits.retained": 2, VERSION: version, "lakedex.parquet.page.rows": 32}
    table = create(path, [*others(), (KEY, NAME, "p0")], options, table_type=table_type, index="record")
    for kind in ("covering", "compact", "locator", "skipping"):
        table.create_index(kind, ["name"], kind=kind)
    table.drop_index("locator")
    elsewhere = lakedex.open(path, index_location=tmp_path / "elsewhere")
    elsewhere.create_index("far", ["name"])
    table.delete(where=f"id = '{KEY}'") if is_deleted else table.upsert(people([(KEY, "name-1", "p0")]))
    assert any(file.startswith("elsewhere") for file in holders(tmp_path, NAME))
    for step in range(8):
        table.upsert(people(others(step, 2)))
    assert holders(tmp_path, "secret" if is_deleted else NAME) == set()
    for opened, name in ((table, "covering"), (elsewhere, "far")):
        did = opened.scan(where="name = 'name-2'", use_indexes=[name]).explain()
        assert (did.indexes, did.rows) == ([name], len(read_rows(path, where="name = 'name-2'", use_indexes=False)))
    assert table.check().problems == []


def test_cleaning_leaves_an_index_alone_if_its_values_stay(path):
    table = create(path, others(), {"hoodie.clean.commits.retained": 1})
    table.create_index("by_id", ["id"])
    before = folder_state(path / "_lakedex")
    for step in range(4):
        table.upsert(people(others(step, 2)))
    assert folder_state(path / "_lakedex") == before


def test_a_purge_reaches_its_own_indexes_elsewhere_and_nothing_else(tmp_path, path):
    shared = tmp_path / "indexes"
    for table in (path, tmp_path / "other"):
        create(table, [*others(), (KEY, NAME, "p0")])
        lakedex.open(table, index_location=shared).create_index(f"of_{table.name}", ["name"])
    (shared / "notes").mkdir()
    (shared / "notes/keep.txt").write_text("mine")
    before = folder_state(shared)
    copy = lakedex.open(shutil.copytree(path, tmp_path / "copy"))
    assert copy.delete(where=f"id = '{KEY}'", purge=True).erasure.indexes == []
    assert folder_state(shared) == before

    assert lakedex.open(path).delete(where=f"id = '{KEY}'", purge=True).erasure.indexes == ["of_table"]
    assert holders(shared / "of_table") == set()
    assert {file: content for file, content in before.items() if "of_table" not in str(file)}.items() <= folder_state(
        shared
    ).items()


def test_the_key_filter_forgets_the_key(tmp_path):
    def key_filter(path):
        footer = pq.read_metadata(path / lakedex.open(path).files()[0].slices[-1].base.path).metadata
        return base64.b64decode(footer[b"org.apache.hudi.bloomfilter"])

    create(tmp_path / "never", others())
    create(tmp_path / "once", [*others(), ("k10-secret", NAME, "p0")]).delete(where=f"name = '{NAME}'")
    assert key_filter(tmp_path / "once") == key_filter(tmp_path / "never")


@pytest.mark.parametrize(
    "name", ["v9_mor_pending_compaction", "v6_mor_archived", "v9_cow_failed_writes", "v9_cow_replace"]
)
def test_a_table_of_sparks_keeps_one_file_for_each_group(golden, name):
    path = golden(name) / "table"
    table, rows = lakedex.open(path), read_rows(path)
    key = read_rows(path, "_hoodie_record_key", meta=True)[0][0]
    deleted = table.delete(where=f"_hoodie_record_key = '{key}'", purge=True).deleted
    assert len(set(rows) - set(read_rows(path))) == deleted > 0
    files = [
        file for file in path.rglob("*") if ".hoodie" not in str(file) and file.is_file() and file.suffix != ".crc"
    ]
    assert {str(file.relative_to(path)) for file in files} == {group.slices[-1].base.path for group in table.files()}
    assert table.check().problems == []


def test_the_command(cli, path):
    create(path, [*others(), (KEY, NAME, "p0")])
    arguments = ["delete", path, "--where", f"id = '{KEY}'", "--purge"]
    assert "1 commit no longer readable" in cli(*arguments, "--dry-run").stderr
    assert holders(path)
    assert json.loads(cli(*arguments, "--json").stdout)["erasure"]["commits_lost"] == 1
    assert holders(path) == set()


def test_a_rebuilt_metadata_table_repeats_no_file_name(path):
    """A running Spark caches HFile blocks by path, and would list the files that are gone."""
    lakedex.write(path, pa.table({"id": ["a", "b", "c"]}), key="id", index="record")
    names = []
    for key in "ab":
        lakedex.open(path).delete(where=f"id = '{key}'", purge=True)
        names.append({file.name for file in path.glob(".hoodie/metadata/*/*.hfile")})
    assert names[0]
    assert names[0].isdisjoint(names[1])

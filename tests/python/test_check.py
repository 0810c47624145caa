"""`check` finds each kind of fault, and `repair` mends those that can be."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex

LAYOUT = {"key": "id", "precombine": "ts", "partition_by": "day"}
TABLE_TYPES = ["cow", "mor"]


def rows(ids, ts=1, day="mon", note=""):
    return pa.Table.from_pylist([{"id": str(i), "ts": ts, "day": day, "note": note} for i in ids])


def stored(path):
    return sorted(tuple(row.values()) for row in lakedex.open(path).scan().to_arrow().to_pylist())


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def counts(report):
    totals = {}
    for problem in report.problems:
        totals[problem.kind] = totals.get(problem.kind, 0) + problem.count
    return totals


def assert_found_and_repaired(path, expected):
    table = lakedex.open(path)
    before = contents(path)
    found = table.check()
    assert (counts(found), found.ok) == (expected, False)
    assert contents(path) == before
    repaired = table.check(repair=True)
    assert (counts(repaired), repaired.ok) == (expected, True)
    assert all(problem.repaired for problem in repaired.problems)
    assert table.check().problems == []


def base_files(path):
    return [path / group.slices[-1].base.path for group in lakedex.open(path).files()]


@pytest.mark.parametrize(
    "name",
    [
        "v8_cow_global_simple",
        "v8_mor_global_bloom",
        "v9_cow_archived",
        "v9_cow_bloom",
        "v9_cow_failed_writes",
        "v9_cow_record_index",
        "v9_cow_replace",
        "v9_mor_bucket",
        "v9_mor_consistent_bucket",
        "v9_mor_pending_compaction",
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_sparks_tables_are_sound(golden, name):
    root = golden(name)
    options = {k: v for k, v in json.loads((root / "case.json").read_text())["options"].items() if "index" in k}
    table = lakedex.open(root / "table", options=options)
    report = table.check()
    assert report.problems == []
    assert report.keys_checked == table.scan().to_arrow().num_rows


@pytest.mark.parametrize("table_type", TABLE_TYPES)
@pytest.mark.parametrize("index", ["simple", "bloom", "global_simple", "record", "partitioned_record"])
def test_of_a_doubled_key_the_row_that_an_upsert_would_keep_stays(path, index, table_type):
    first = pa.concat_tables([rows([1, 2, 3, 4], 5, note="first"), rows([4], 6, note="again")])
    lakedex.write(path, first, operation="bulk_insert", index=index, table_type=table_type, **LAYOUT)
    lakedex.write(path, rows([9], 5))
    lakedex.write(path, rows([9], 6))
    second = pa.concat_tables([rows([1], 4, note="second"), rows([2], 5, note="second"), rows([3], 6, note="second")])
    lakedex.write(path, second, operation="bulk_insert")
    assert_found_and_repaired(path, {"doubled_key": 4})
    assert [row[3] for row in stored(path)] == ["first", "second", "second", "again", ""]


@pytest.mark.parametrize(("index", "doubled"), [("simple", {}), ("global_bloom", {"doubled_key": 1})])
def test_the_index_says_where_a_key_must_be_unique(path, index, doubled):
    both = pa.concat_tables([rows([1]), rows([1], day="tue")])
    lakedex.write(path, both, operation="bulk_insert", index=index, **LAYOUT)
    assert counts(lakedex.open(path).check()) == doubled


@pytest.mark.parametrize("kind", ["missing_file", "damaged_file"])
def test_nothing_is_repaired_while_rows_are_lost(path, kind):
    lakedex.write(path, rows([1, 1], day="tue"), operation="bulk_insert", index="partitioned_record", **LAYOUT)
    lakedex.write(path, rows([2]))
    file = next((path / "mon").glob("*.parquet"))
    file.unlink() if kind == "missing_file" else file.write_bytes(file.read_bytes()[:-1] + b"?")
    before = contents(path)
    report = lakedex.open(path).check(repair=True)
    assert (counts(report), report.ok) == ({kind: 1, "doubled_key": 1}, False)
    assert file.name in report.problems[0].message
    assert contents(path) == before


@pytest.mark.parametrize("index", ["record", "partitioned_record"])
def test_a_metadata_table_that_missed_commits_is_rebuilt(path, tmp_path, index):
    lakedex.write(path, rows(range(3000)), index=index, **LAYOUT)
    shutil.copytree(path / ".hoodie/metadata", tmp_path / "old")
    lakedex.write(path, rows([5000, 5001], day="tue"))
    lakedex.open(path).delete(rows([7]))
    shutil.rmtree(path / ".hoodie/metadata")
    shutil.copytree(tmp_path / "old", path / ".hoodie/metadata")
    assert_found_and_repaired(path, {"record_index": 3, "file_list": 2})
    commit = lakedex.write(path, rows([5000, 5002], 2, "tue"))
    assert (commit.updated, commit.inserted, commit.lookup.files_read) == (1, 1, 0)


@pytest.mark.parametrize(("partition", "kind"), [("record_index", "record_index"), ("files", "file_list")])
def test_a_damaged_metadata_table_is_rebuilt(path, partition, kind):
    lakedex.write(path, rows(range(10)), index="record", **LAYOUT)
    log = max((path / ".hoodie/metadata" / partition).glob("*.log.*"), key=lambda file: file.stat().st_size)
    log.write_bytes(log.read_bytes().replace(b"TRABLK", b"??????"))
    assert_found_and_repaired(path, {kind: 1})


def test_mending_indexes_deletes_no_row(path, cli):
    lakedex.write(path, rows("aab"), operation="insert", index="record", **LAYOUT)
    log = max((path / ".hoodie/metadata/record_index").glob("*.log.*"), key=lambda file: file.stat().st_size)
    log.write_bytes(log.read_bytes().replace(b"TRABLK", b"??????"))
    report = json.loads(cli("check", path, "--mend-indexes", "--json", code=3).stdout)
    assert {p["kind"]: p["repaired"] for p in report["problems"]} == {"doubled_key": False, "record_index": True}
    assert (counts(lakedex.open(path).check()), len(stored(path))) == ({"doubled_key": 1}, 3)


@pytest.mark.parametrize("harm", ["range", "filter", "no filter"])
def test_a_footer_that_would_hide_keys_is_rewritten(path, harm):
    lakedex.write(path, rows("amz"), index="bloom", **LAYOUT)
    lakedex.write(path, rows("b", day="tue"))
    file, other = base_files(path)
    footer = pq.read_metadata(file).metadata
    bloom = b"org.apache.hudi.bloomfilter"
    if harm == "range":
        footer[b"hoodie_min_record_key"] = b"m"
    elif harm == "filter":
        footer[bloom] = pq.read_metadata(other).metadata[bloom]
    else:
        del footer[bloom]
    pq.write_table(pq.ParquetFile(file).read().replace_schema_metadata(footer), file)
    assert_found_and_repaired(path, {"key_footer": 1})
    assert lakedex.write(path, rows("a", 2)).updated == 1


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_rows_in_the_wrong_bucket_are_moved(path, table_type):
    """As after a writer with another bucket count, which Hudi does not notice."""
    count = "hoodie.bucket.index.num.buckets"
    lakedex.write(path, rows(range(10)), index="bucket", table_type=table_type, options={count: 1}, **LAYOUT)
    (path / ".hoodie/lakedex.properties").write_text(f"format.version=1\nlakedex.index=bucket\n{count}=2\n")
    lakedex.write(path, rows([0], 2))
    assert_found_and_repaired(path, {"wrong_bucket": 5, "doubled_key": 1})
    assert [row[:2] for row in stored(path)] == [("0", 2)] + [(str(i), 1) for i in range(1, 10)]


def test_the_command_tells_people_and_scripts(path, cli):
    lakedex.write(path, rows(["\x1b[2J", "\x1b[2J", "b"]), operation="bulk_insert", **LAYOUT)
    shown = cli("check", path, code=3)
    assert "doubled_key" in shown.stdout
    assert "\x1b" not in shown.stdout
    assert "--repair" in shown.stderr

    report = json.loads(cli("check", path, "--repair", "--json").stdout)
    assert (report["ok"], report["keys_checked"], report["files_checked"]) == (True, 3, 1)
    assert [(p["kind"], p["count"], p["repaired"]) for p in report["problems"]] == [("doubled_key", 1, True)]
    assert cli("check", path).stderr == "Checked 2 keys in 1 file: no problems\n"
    assert "no table" in cli("check", path / "absent", code=1).stderr

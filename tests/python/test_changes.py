"""Incremental queries, and reading a past that was cleaned or archived."""

import datetime
import json
import time

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.upkeep import EAGER, VERSION

EVERY_KIND = pytest.mark.parametrize(
    ("table_type", "version"), [(table_type, version) for table_type in ("cow", "mor") for version in (6, 8, 9)]
)


def put(path, rows, **arguments):
    """`rows` maps keys to values; a key's first letter is its partition."""
    batch = pa.table({"id": list(rows), "value": list(rows.values()), "part": [key[0] for key in rows]})
    return lakedex.write(path, batch, key="id", partition_by="part", **arguments).instant


def changes(path, since, until=None, **scan):
    return dict(read_rows(path, "id", "value", since=since, until=until, **scan))


@EVERY_KIND
def test_changes_are_the_rows_written_in_the_range(path, table_type, version):
    first = put(path, {"a1": 1, "a2": 1, "b1": 1}, table_type=table_type, options={VERSION: version})
    second = put(path, {"a1": 2, "a3": 2})
    third = put(path, {"a1": 3, "b2": 3})
    table = lakedex.open(path)
    last = table.delete(where="id = 'a3'").instant
    for service in (table.history, table.compact, lambda: table.cluster("value")):
        service()
        assert changes(path, "earliest") == dict(read_rows(path, "id", "value"))
        assert changes(path, first) == {"a1": 3, "b2": 3}
        assert changes(path, first, second) == {"a1": 2, "a3": 2}
        assert changes(path, second, third, where="part = 'b'") == {"b2": 3}
        assert changes(path, second, second) == changes(path, last) == {}


def test_only_the_changed_files_are_read(path):
    first = put(path, {"a1": 1, "b1": 1, "c1": 1})
    put(path, {"b1": 2})
    assert lakedex.open(path).scan(since=first).explain().files_read == 1


def test_a_range_can_be_given_in_time(path):
    times = []
    for value in range(3):
        put(path, {f"a{value}": value})
        time.sleep(0.01)
        times.append(datetime.datetime.now())
        time.sleep(0.01)
    assert changes(path, times[0], times[1]) == {"a1": 1}


def test_a_commit_that_began_first_and_completed_last_is_not_missed(path):
    first, slow, quick = (put(path, {key: 1}) for key in ("a1", "b1", "c1"))
    completed = next(path.glob(f".hoodie/timeline/{slow}_*"))
    completed.rename(completed.with_name(f"{slow}_{int(quick[:4]) + 1}0101000000000.commit"))
    assert changes(path, first, quick) == {"c1": 1}
    assert changes(path, quick) == {"b1": 1}
    assert changes(path, slow) == {}


@EVERY_KIND
@pytest.mark.parametrize("policy", ["fileversions", "commits"])
def test_cleaned_history_is_right_or_an_error_that_names_the_oldest_commit(path, table_type, version, policy):
    options = {VERSION: version, "hoodie.compact.inline.max.delta.commits": 1}
    instants = [put(path, {"a1": value}, table_type=table_type, options=options) for value in "abcd"]
    table = lakedex.open(path, options={f"hoodie.clean.{policy}.retained": 1})
    newest = table.history()[-1].instant
    assert table.clean().files_deleted > 0
    with refused(path, f"the oldest readable commit is {newest}", kind="not_found"):
        read_rows(path, as_of=instants[1])
    with refused(path, f"the oldest readable commit is {newest}", kind="not_found"):
        changes(path, instants[0], instants[2])
    assert changes(path, instants[0]) == changes(path, instants[0], newest) == {"a1": "d"}


@EVERY_KIND
def test_changes_since_an_archived_commit(path, table_type, version):
    options = EAGER | {VERSION: version}
    instants = [put(path, {f"a{n}": n}, table_type=table_type, options=options) for n in range(12)]
    assert lakedex.open(path).history()[0].instant > instants[4]
    assert changes(path, instants[1]) == {f"a{n}": n for n in range(2, 12)}
    for scan in ({"as_of": instants[3]}, {"since": instants[1], "until": instants[3]}):
        with refused(path, "the oldest readable commit is", kind="not_found"):
            read_rows(path, **scan)


def test_a_cleaned_file_of_an_archived_commit_is_missed(path):
    """No commit on the timeline names that file, so a listing alone would give the version without its rows."""
    options = {"hoodie.clean.fileversions.retained": 1, "hoodie.keep.min.commits": 3, "hoodie.keep.max.commits": 4}
    instants = [put(path, {f"{part}1": 1}, options=options) for part in "abcde"]
    newest = put(path, {"a1": 2}, options=options)
    assert lakedex.open(path).history()[0].instant > instants[0]
    with refused(path, f"the oldest readable commit is {newest}", kind="not_found"):
        read_rows(path, as_of=instants[-1])


@pytest.mark.parametrize("name", ["v9_mor_simple", "v6_mor_simple", "v9_cow_replace", "v9_cow_archived"])
def test_changes_to_a_table_of_sparks(golden, name):
    root = golden(name)
    rows = read_rows(root / "table", "_hoodie_commit_time", "id", meta=True)
    for step in json.loads((root / "case.json").read_text())["steps"]:
        got = read_rows(root / "table", "_hoodie_commit_time", "id", meta=True, since=step["instant"])
        assert got == [row for row in rows if row[0] > step["instant"]]


def test_bad_ranges(path):
    first, second = put(path, {"a1": 1}), put(path, {"a1": 2})
    for scan, word in [
        ({"until": first}, "as_of"),
        ({"since": first, "as_of": second}, "until"),
        ({"since": second, "until": first}, "before"),
        ({"since": "yesterday"}, "'yesterday'"),
    ]:
        with refused(path, word):
            read_rows(path, **scan)


@pytest.mark.parametrize(
    ("name", "word"), [("delta_dml", "delta"), ("iceberg_v1", "iceberg"), ("v9_cow_no_meta_fields", "meta.fields")]
)
def test_a_table_that_cannot_tell_is_refused(golden, name, word):
    path = golden(name) / "table"
    with refused(path, word, kind="unsupported"):
        read_rows(path, since="0")


def test_the_command(cli, path):
    first, second, _ = (put(path, {f"a{n}": n}) for n in range(3))
    printed = cli("read", path, "--since", first, "--until", second, "--columns", "id", "--format", "jsonl").stdout
    assert json.loads(printed) == {"id": "a1"}

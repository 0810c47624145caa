"""The changes between two versions of a table."""

import itertools
import json
import os
import random
from collections import Counter

import deltalake
import pyarrow as pa
import pytest

import lakedex
from support import refused

SEEDS = range(int(os.environ.get("LAKEDEX_SEEDS", "2")))


def changes_of(table, *versions, **arguments):
    rows = table.changes(*versions, **arguments).to_arrow().to_pylist()
    return sorted((row.pop("_change_type"), json.dumps(row)) for row in rows)


def difference(old, new):
    changes = []
    for key in old.keys() | new.keys():
        if old.get(key) != new.get(key):
            kinds = ("update_preimage", "update_postimage") if key in old and key in new else ("delete", "insert")
            changes += [
                (kind, json.dumps(rows[key])) for kind, rows in zip(kinds, (old, new), strict=True) if key in rows
            ]
    return sorted(changes)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_changes_are_the_difference_of_two_versions(path, table_type, seed):
    chance = random.Random(seed)

    def rows_for(keys):
        return {key: {"id": key, "day": chance.choice("aab"), "tags": [chance.randrange(2)]} for key in keys}

    rows = rows_for(range(40))
    settings = {"key": "id", "partition_by": "day", "table_type": table_type, "index": "record"}
    options = {"hoodie.clean.commits.retained": 50}
    versions = [
        (lakedex.write(path, pa.Table.from_pylist(list(rows.values())), options=options, **settings).instant, rows)
    ]
    table = lakedex.open(path)
    for step in range(12):
        if step == 7:
            instant = table.cluster(sort_by="id").instant
        elif chance.random() < 0.35:
            gone = chance.sample(sorted(rows), 3)
            instant = table.delete(pa.table({"id": gone})).instant
            rows = {key: row for key, row in rows.items() if key not in gone}
        else:
            changed = rows_for(chance.sample(range(60), 8))
            instant, rows = table.upsert(pa.Table.from_pylist(list(changed.values()))).instant, rows | changed
        versions.append((instant, rows))
    for (since, old), (until, new) in itertools.combinations_with_replacement(versions, 2):
        assert changes_of(table, since, until) == difference(old, new)
    with refused(path, "before"):
        table.changes(versions[2][0], versions[1][0])


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_it_reads_only_what_changed(path, table_type):
    """The start of each file, where its first row group lies, is overwritten."""
    rows = pa.table({"id": range(20_000), "v": [str(n) for n in range(20_000)]})
    options = {"lakedex.parquet.row.group.rows": 10_000}
    since = lakedex.write(path, rows, key="id", table_type=table_type, index="record", options=options).instant
    table = lakedex.open(path)
    table.upsert(pa.table({"id": [19_999], "v": ["new"]}))
    for file in path.glob("*.parquet"):
        content = file.read_bytes()
        file.write_bytes(content[:4] + bytes(40_000) + content[40_004:])
    images = [("update_postimage", '{"id": 19999, "v": "new"}'), ("update_preimage", '{"id": 19999, "v": "19999"}')]
    assert changes_of(table, since) == images


def test_a_table_without_a_key_takes_one(path, cli):
    deltalake.write_deltalake(path, pa.table({"id": [1, 2, 3], "v": ["a"] * 3}))
    delta = deltalake.DeltaTable(path)
    delta.update({"v": "'b'"}, predicate="id = 1")
    delta.delete("id = 2")
    table = lakedex.open(path)
    assert [kind for kind, _ in changes_of(table, 0)] == ["delete", "delete", "insert"]
    assert [kind for kind, _ in changes_of(table, 0, key="id")] == ["delete", "update_postimage", "update_preimage"]
    found = cli("changes", path, "--since", 0, "--key", "id", "--where", "_change_type = 'delete'", "--format", "csv")
    assert found.stdout.replace('"', "").split() == ["id,v,_change_type", "2,a,delete"]


@pytest.mark.parametrize(
    "name",
    [
        "delta_deletion_vectors",
        "iceberg_v2_equality_deletes",
        "iceberg_v2_position_deletes",
        "iceberg_v3_deletion_vectors",
    ],
)
def test_deletes_beside_a_file_are_changes(golden, name):
    table = lakedex.open(golden(name) / "table")
    versions = [entry.instant for entry in table.history()]
    rows = {version: Counter(map(repr, table.scan(as_of=version).to_arrow().to_pylist())) for version in versions}
    assert any(rows[old] - rows[new] for old, new in itertools.pairwise(versions))
    for old, new in itertools.combinations(versions, 2):
        if table.scan(as_of=old).schema != table.scan(as_of=new).schema:
            continue
        found = {"insert": Counter(), "delete": Counter()}
        for row in table.changes(old, new).to_arrow().to_pylist():
            found[row.pop("_change_type")][repr(row)] += 1
        assert found == {"insert": rows[new] - rows[old], "delete": rows[old] - rows[new]}


def test_a_renamed_column_is_no_change(path):
    since = lakedex.write(path, pa.table({"id": [1, 2], "a": ["x", "y"]}), key="id").instant
    table = lakedex.open(path)
    table.alter(rename={"a": "b"})
    table.alter(rename={"b": "c"})
    table.delete(where="id = 2")
    assert changes_of(table, since) == [("delete", '{"id": 2, "c": "y"}')]

"""Spark's query of changes gives the same for a commit of ours as for one of its own."""

import json

import pyarrow as pa
import pytest

import lakedex
from support.twins import KEYS, NO_METADATA, TABLE_TYPES, Twins

LOGGED = {"hoodie.table.cdc.enabled": "true"}
QUERY = {
    "hoodie.datasource.query.type": "incremental",
    "hoodie.datasource.query.incremental.format": "cdc",
    "hoodie.datasource.read.begin.instanttime": "0",
}


def rows(ids, ts, deleted=()):
    columns = {"id": [f"k{i}" for i in ids], "ts": [ts] * len(ids), "part": ["ab"[i % 2] for i in ids]}
    return pa.table(columns | {"_hoodie_is_deleted": [i in deleted for i in ids]})


def changes(hudi, path):
    """For each commit that changed rows: each change's kind, with the key and `ts` before and after it."""

    def brief(text):
        row = json.loads(text or "null")
        return row and (row["id"], row["ts"])

    commits = {}
    for change in hudi.read(path, QUERY).to_pylist():
        commits.setdefault(change["ts_ms"], []).append((change["op"], brief(change["before"]), brief(change["after"])))
    return [sorted(commits[instant], key=repr) for instant in sorted(commits)]


@pytest.mark.parametrize(
    ("table_type", "mode"),
    [("cow", "DATA_BEFORE_AFTER"), ("cow", "DATA_BEFORE"), ("cow", "OP_KEY_ONLY"), ("mor", "DATA_BEFORE_AFTER")],
)
def test_writers_take_turns(hudi, path, table_type, mode):
    options = LOGGED | {"hoodie.table.cdc.supplemental.logging.mode": mode}
    twins = Twins(hudi, path, KEYS | NO_METADATA | TABLE_TYPES[table_type] | options, rows(range(6), 1))
    twins.ours(rows([0, 1, 2, 6], 2, deleted=[2]))
    twins.sparks(rows([0, 6], 3))
    twins.ours(rows([0, 3], 4, deleted=[3]))
    twins.assert_agreement()
    assert changes(hudi, path) == changes(hudi, twins.twin)
    assert changes(hudi, path)[3] == [("d", ("k3", 1), None), ("u", ("k0", 3), ("k0", 4))]


def test_logs_follow_their_files_through_the_services(hudi, path):
    options = KEYS | LOGGED | {"hoodie.clean.automatic": "false"}
    for ts in range(3):
        lakedex.write(path, rows([0, 2], ts), index="record", options=options)
    table = lakedex.open(path)
    table.cluster(sort_by="ts")
    table.upsert(pa.table({"id": ["k0"], "part": ["a"], "ts": [5]}), partial=True)
    table.delete(where="id = 'k2'")
    assert changes(hudi, path)[3:] == [[("u", ("k0", 2), ("k0", 5))], [("d", ("k2", 2), None)]]
    lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1}).clean()
    assert len(list(path.glob("a/.*.cdc"))) == len(list(path.glob("a/*.parquet"))) == 1
    assert table.check().problems == []

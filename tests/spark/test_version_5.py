"""Hudi 0.12 and lakedex take turns on a table of version 5. The Makefile runs this under Spark 3.3 and Java 8."""

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows
from support.twins import KEYS, TABLE_TYPES, Twins

SHORT_HISTORY = {"hoodie.cleaner.commits.retained": "1", "hoodie.keep.min.commits": "2", "hoodie.keep.max.commits": "3"}


def rows(ids, ts, deleted=()):
    columns = {"id": [f"ké{i}" for i in ids], "ts": [ts] * len(ids), "part": ["ab"[i % 2] for i in ids]}
    return pa.table(columns | {"_hoodie_is_deleted": [i in deleted for i in ids]})


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_writers_take_turns(hudi, path, table_type):
    twins = Twins(hudi, path, KEYS | TABLE_TYPES[table_type], rows(range(10), 1), rows([0, 1], 2, deleted=[1]))
    twins.ours(rows([1, 2, 3, 10], 3, deleted=[3]))
    twins.assert_agreement()
    twins.sparks(rows([2, 3, 4, 11], 4, deleted=[4]))
    twins.ours(rows([0, 4, 11], 5, deleted=[0]))
    want = twins.assert_agreement()
    assert want.num_rows == 11

    table = lakedex.open(path, options=SHORT_HISTORY | {"hoodie.metadata.compact.max.delta.commits": 2})
    table.cluster(sort_by="ts")
    for _ in range(5):
        table.upsert(rows([4, 11], 5))
    table.compact()
    assert len(table.history()) < len(table.history(archived=True))
    hudi.write(path, rows([4], 5), twins.job | SHORT_HISTORY | {"hoodie.metadata.compact.max.delta.commits": "1"})
    assert_same_rows(hudi.read(path, {"hoodie.metadata.enable": "true"}), want)
    assert_same_rows(table.scan().to_arrow(), want)
    assert "hoodie.table.version=5" in (path / ".hoodie/hoodie.properties").read_text()

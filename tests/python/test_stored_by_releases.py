"""What any release stored opens whole: tables, their indexes and the warehouse. See tests/data/releases."""

from pathlib import Path

import pyarrow as pa
import pytest

import lakedex
from support import read_rows

RELEASES = [file.name.removesuffix(".tar.gz") for file in Path(__file__).parents[1].glob("data/releases/*.tar.gz")]


def test_this_release_is_among_them():
    assert f"lakedex-{lakedex.__version__}" in RELEASES


@pytest.mark.parametrize("name", ["cow", "mor"])
@pytest.mark.parametrize("release", sorted(RELEASES))
def test_it_is_read_and_written(golden, release, name):
    table = lakedex.connect(golden(release)).table(name)
    assert read_rows(table.path) == [(key, -1 if key < 8 else key, key % 2) for key in range(100)]
    assert [index.state for index in table.indexes()] == ["active"] * 6
    for index in table.indexes():
        assert table.scan(where="v = -1", use_indexes=index.name).explain().indexes == [index.name]
        assert read_rows(table.path, "id", where="v = -1", use_indexes=index.name) == [(key,) for key in range(8)]
    rows = pa.table({"id": [50, 100], "v": [0, 0], "part": [0, 0]})
    assert lakedex.write(table.path, rows, txn=("loader", 1)).replayed
    commit = table.upsert(rows)
    assert (commit.updated, commit.inserted, table.check().problems) == (1, 1, [])


@pytest.mark.parametrize("format", ["hudi", "delta", "iceberg"])
@pytest.mark.parametrize("release", sorted(set(RELEASES) - {"lakedex-0.1.0"}))
def test_a_mirror_remembers_its_deletes(golden, release, format):
    table = lakedex.connect(golden(release)).table(f"{format}_mirror")
    assert read_rows(table.path, "id", "new", where="v = 1", use_indexes="by_v") == [
        (key, None) for key in range(10, 100)
    ]
    source = {"connector": "postgresql", "db": "shop", "schema": "public", "table": "rows", "lsn": 5}
    late = [{"op": "u", "after": {"id": key, "v": 5}, "source": source} for key in (9, 10)]
    lakedex.write(table.path, iter(late), input_format="debezium-json")
    assert read_rows(table.path, "id", "v", where="id < 12") == [(10, 5), (11, 1)]
    assert table.check().problems == []

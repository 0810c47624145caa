"""insert_overwrite, insert_overwrite_table and delete_partition."""

import json

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.upkeep import to_rows
from support.upserts import ALL_SETUPS, Setup, assert_holds

STORED = [("1", "a", 5, "old"), ("2", "a", 5, "old"), ("3", "b", 5, "old"), ("4", "c1", 5, "old")]


def create(path, setup=None):
    (setup or Setup("simple", "cow")).write(path, "upsert", STORED)
    return lakedex.open(path)


@pytest.mark.parametrize("setup", ALL_SETUPS, ids=str)
def test_overwriting_a_partition_twice_never_leaves_it_empty(path, setup):
    setup.write(path, "upsert", [("1", "p", 1, "a")])
    for operation, value in [("insert_overwrite", "b"), ("insert_overwrite", "c"), ("upsert", "d")]:
        setup.write(path, operation, [("1", "p", 1, value)])
        assert_holds(path, [("1", "p", 1, value)])
    assert lakedex.open(path).check().problems == []


def test_an_overwrite_replaces_the_partitions_of_its_rows_whatever_their_precombine(path):
    table = create(path)
    before = table.history()[-1].instant
    commit = table.overwrite(to_rows([("1", "a", 1, "new"), ("9", "z", 1, "new")]))
    assert (commit.inserted, commit.deleted) == (2, 2)
    assert_holds(path, [("1", "a", 1, "new"), *STORED[2:], ("9", "z", 1, "new")])
    assert (table.history()[-1].action, table.history()[-1].operation) == ("replacecommit", "insert_overwrite")
    assert read_rows(path, as_of=before) == STORED


def test_no_rows_overwrite_no_partition_but_the_whole_table(path):
    table = create(path)
    assert table.overwrite(to_rows([])).instant is None
    assert table.overwrite(to_rows([]), whole_table=True).deleted == 4
    assert table.scan().to_arrow() == to_rows([])


def test_an_overwrite_can_create_a_table_and_replace_one_without_partitions(path):
    for keys in ([1, 2], [3]):
        lakedex.write(path, pa.table({"id": keys}), key="id", operation="insert_overwrite")
        assert read_rows(path) == [(key,) for key in keys]
    with refused(path, "no partitions", "insert_overwrite_table"):
        lakedex.open(path).delete_partitions("*")


@pytest.mark.parametrize("setup", [setup for setup in ALL_SETUPS if setup.is_global], ids=str)
def test_an_overwrite_does_not_double_a_key_of_a_global_index(path, setup):
    table = create(path, setup)
    with refused(path, "'3'", "b'"):
        table.overwrite(to_rows([("3", "a", 9, "new")]))
    table.delete(where="id = '3'")
    table.overwrite(to_rows([("3", "a", 9, "new"), ("1", "c1", 9, "new")]))
    assert_holds(path, [("3", "a", 9, "new"), ("1", "c1", 9, "new")])
    assert table.check().problems == []


def test_partitions_are_deleted_by_name_by_pattern_or_by_rows(path):
    table = create(path)
    assert table.delete_partitions(["c", "nowhere*"]).instant is None
    assert table.delete_partitions(["c*"]).deleted == 1
    assert lakedex.write(path, pa.table({"part": ["a", "a"]}), operation="delete_partition").deleted == 2
    assert_holds(path, STORED[2:3])
    with refused(path, "'part'", "partitions.to.delete"):
        lakedex.write(path, pa.table({"id": ["3"]}), operation="delete_partition")
    with refused(path, "'a,b'"):
        table.delete_partitions(["a,b"])


def test_cleaning_removes_the_folder_of_a_deleted_partition(path):
    table = create(path, Setup("record", "cow"))
    table.delete_partitions("a")
    lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1}).clean()
    assert not (path / "a").exists()
    table.upsert(to_rows(STORED[:1]))
    assert_holds(path, [STORED[0], *STORED[2:]])
    assert table.check().problems == []


def test_the_command(cli, path, tmp_path):
    create(path)
    (tmp_path / "rows.csv").write_text("id,part,ts,value\n7,b,1,new\n")
    cli("write", path, tmp_path / "rows.csv", "--operation", "insert_overwrite")
    assert json.loads(cli("delete", path, "--partition", "a", "--partition", "c*", "--json").stdout)["deleted"] == 3
    assert_holds(path, [("7", "b", 1, "new")])
    cli("delete", path, code=2)
    cli("delete", path, "--partition", "b", "--where", "id = '7'", code=2)

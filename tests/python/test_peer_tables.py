"""`open` takes the tables of delta-rs and PyIceberg, and PyIceberg commits between lakedex's plan and its commit."""

import deltalake
import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException, CommitStateUnknownException
from pyiceberg.table import StaticTable

import lakedex
from support import assert_same_rows
from support.iceberg import NO_RETENTION, numbered


@pytest.fixture(params=["copy-on-write", "merge-on-read"])
def theirs(tmp_path, request):
    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/c.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("n")
    table = catalog.create_table("n.t", numbered([]).schema, properties={"write.merge.mode": request.param})
    table.append(numbered([1, 2]))
    return table


def intercept(table, instead):
    """`instead(commit)` takes the place of the catalog's next commit."""
    catalog = table.catalog

    def once(*arguments):
        del catalog.commit_table
        return instead(lambda: catalog.commit_table(*arguments))

    catalog.commit_table = once


def assert_holds(theirs, *parts):
    want = pa.concat_tables(parts)
    assert_same_rows(theirs.refresh().scan().to_arrow(), want)
    assert_same_rows(lakedex.open(theirs).scan().to_arrow(), want)


def test_a_delta_table_is_opened(tmp_path):
    deltalake.write_deltalake(tmp_path / "a bé", numbered([1]))
    theirs = deltalake.DeltaTable(tmp_path / "a bé")
    assert lakedex.open(theirs).upsert(numbered([1], "b"), key="id").updated == 1


def test_a_pyiceberg_table_commits_through_its_catalog(theirs):
    table = lakedex.open(theirs, key="id", options=NO_RETENTION)
    table.upsert(numbered([2, 3], "b").append_column("more", [[1, 2]]))
    assert len(table.clean().instants) == 1
    theirs.refresh().append(numbered([4]))
    assert_holds(theirs, numbered([1, 4]), numbered([2, 3], "b"))
    assert table.scan().to_arrow().num_rows == 4
    assert lakedex.open(StaticTable.from_metadata(theirs.metadata_location)).schema.names[-1] == "more"


@pytest.mark.parametrize(
    ("rival", "counts", "kept"),
    [
        (lambda table: table.append(numbered([9])), (1, 1), numbered([2, 9])),
        (lambda table: table.append(numbered([3])), (2, 0), numbered([2])),
        (lambda table: table.delete("id = 2"), (1, 1), numbered([])),
        (lambda table: table.delete("id = 1"), (0, 2), numbered([2])),
        (lambda table: table.update_schema().rename_column("part", "PART").commit(), None, None),
    ],
    ids=["other keys", "our key", "our file", "our row", "the columns"],
)
def test_a_rival_loses_nothing_and_doubles_nothing(theirs, rival, counts, kept):
    intercept(theirs, lambda commit: (rival(theirs), commit())[1])
    table = lakedex.open(theirs, key="id")
    if counts is None:
        with pytest.raises(lakedex.Error, match="PART"):
            table.upsert(numbered([1, 3], "b"))
        return
    commit = table.upsert(numbered([1, 3], "b"))
    assert (commit.updated, commit.inserted) == counts
    assert_holds(theirs, kept, numbered([1, 3], "b"))


@pytest.mark.parametrize("error", [CommitStateUnknownException, CommitFailedException])
def test_a_commit_that_lands_and_reports_failure_is_found(theirs, error):
    def land_and_fail(commit):
        commit()
        raise error

    intercept(theirs, land_and_fail)
    commit = lakedex.open(theirs).insert(numbered([3]))
    assert commit.instant == str(theirs.refresh().current_snapshot().snapshot_id)
    assert_holds(theirs, numbered([1, 2, 3]))


def test_after_an_unknown_outcome_nothing_is_deleted(theirs):
    late = []

    def hold_back(commit):
        late.append(commit)
        raise CommitStateUnknownException

    intercept(theirs, hold_back)
    with pytest.raises(lakedex.Error) as caught:
        lakedex.open(theirs, key="id").upsert(numbered([1], "b"))
    assert caught.value.kind == "commit_unknown"
    late[0]()
    assert_holds(theirs, numbered([1], "b"), numbered([2]))

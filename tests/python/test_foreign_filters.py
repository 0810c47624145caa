"""Filters that only the user's pyarrow understands. A function written in Python is one in every release."""

import pickle

import polars
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lakedex
from lakedex._filters import ArrowFilter
from support import read_rows, refused

ROWS = pa.table({"id": range(60), "part": [key // 20 for key in range(60)], "n": [None, *range(1, 60)]})
ID, PART, N = map(pc.field, ROWS.column_names)


@pytest.fixture
def table(path):
    lakedex.write(path, ROWS, key="id", partition_by="part")
    return lakedex.open(path)


@pytest.fixture
def from_the_future(monkeypatch):
    """Makes each expression look like one of a pyarrow that serializes them in a new way."""
    remember = ArrowFilter.__init__

    def spoil(self, expression):
        remember(self, expression)
        self.serialized = b"new" + self.serialized[:-1]

    monkeypatch.setattr(ArrowFilter, "__init__", spoil)


def python_function(name, function):
    if name not in pc.list_functions():
        about = {"summary": name, "description": name}
        pc.register_scalar_function(lambda _, n: function(n), name, about, {"n": pa.int64()}, pa.bool_())
    return lambda field: pc.Expression._call(name, [field])


is_odd = python_function("lakedex_is_odd", lambda n: pc.equal(pc.bit_wise_and(n, 1), 1))
fails = python_function("lakedex_fails", lambda n: 1 / 0)
FILTERS = [is_odd(N), ~is_odd(N) & (PART == 1), ~(is_odd(N) | (ID > 30)), pc.if_else(is_odd(ID), N > 50, N < 5)]


def expected(where):
    return [(key,) for key in ROWS.filter(where)["id"].to_pylist()]


@pytest.mark.parametrize("where", FILTERS, ids=str)
def test_an_unknown_function_is_applied(table, where):
    assert read_rows(table.path, "id", where=where) == expected(where)


def test_the_rest_of_the_filter_still_prunes(table):
    assert table.scan(where=is_odd(N) & (PART == 1)).explain().files_read == 1


@pytest.mark.parametrize("where", [*FILTERS, N.isin([3, None]), pc.scalar(True), pc.scalar(False)], ids=str)
def test_an_unknown_serialization_is_applied(table, from_the_future, where):
    scan = table.scan(["id"], where=where)
    assert read_rows(table.path, "id", where=where) == expected(where)
    assert scan.count_rows() == len(polars.DataFrame(scan)) == len(expected(where))
    assert len(pickle.loads(pickle.dumps(scan)).to_arrow()) == len(expected(where))
    assert len(table.scan(where=where, limit=1).to_arrow()) == len(expected(where)[:1])


def test_changes_take_it_too(table, from_the_future):
    assert table.update({"n": "0"}, where=ID * 2 == 6).updated == 1
    assert table.delete(where=is_odd(N)).deleted == 29
    assert read_rows(table.path, "id") == [(key,) for key in range(60) if key % 2 == 0 or key == 3]


def test_a_reader_may_be_dropped_halfway(table, from_the_future):
    for _ in range(20):
        assert len(next(table.scan(where=is_odd(N)).to_batches())) == 10


@pytest.mark.parametrize(
    ("where", "word"), [(pc.field("absent") > 1, "absent"), (N + 1, "no condition"), (fails(N), "zero")]
)
def test_its_errors_are_ours(table, from_the_future, where, word):
    with refused(table.path, word):
        table.delete(where=where)

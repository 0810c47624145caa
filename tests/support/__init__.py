"""Helpers that tests share."""

from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

import lakedex
from support.conformance import plain


def read_rows(path, *columns, **scan):
    """The table's rows as sorted tuples, of all columns unless some are named."""
    rows = lakedex.open(path).scan(columns=list(columns) or None, **scan).to_arrow()
    values = zip(*(rows[name].to_pylist() for name in columns or rows.column_names), strict=True)
    return sorted(values, key=lambda row: [(value is not None, value) for value in row])


def assert_same_rows(got, want):
    """Two Arrow tables hold the same rows in `want`'s columns, in any order."""
    got_rows, want_rows = (
        Counter(repr(plain(row)) for row in rows.select(want.column_names).to_pylist()) for rows in (got, want)
    )
    assert (list(want_rows - got_rows)[:3], list(got_rows - want_rows)[:3]) == ([], []), "missing and extra rows"


def folder_state(path):
    return {
        file: file.is_file() and file.read_bytes() for file in [*Path(path).rglob("*"), Path(path)] if file.exists()
    }


@contextmanager
def refused(path, *words, kind="invalid_argument"):
    """The block raises an error of that kind whose message has all the words, and leaves the folder as it was."""
    before = folder_state(path)
    with pytest.raises(lakedex.Error) as caught:
        yield
    assert [word for word in words if word not in str(caught.value)] == [], str(caught.value)
    assert caught.value.kind == kind, str(caught.value)
    assert folder_state(path) == before

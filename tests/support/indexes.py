"""Helpers for the tests of secondary indexes."""

import numpy as np
import pyarrow as pa

from support import assert_same_rows

KINDS = ["covering", "zorder", "locator", "skipping", "compact", "bitmap"]


def trips(ids, seed=0):
    """`rider` and `driver` are scattered over the rows; about one row in 50 has no rider."""
    ids = np.asarray(ids, np.int64)
    rng = np.random.default_rng(seed)
    riders = [None if number % 50 == 0 else f"rider-{number}" for number in rng.integers(0, 5000, len(ids))]
    return pa.table(
        {
            "id": ids,
            "day": ids % 3,
            "rider": pa.array(riders, pa.string()),
            "driver": rng.integers(0, 2000, len(ids)),
            "fare": rng.random(len(ids)).round(3),
        }
    )


def create(table, kind, columns, include=(), name="i"):
    return table.create_index(name, columns, include if kind in ("covering", "zorder") else None, kind)


def agree(table, where, columns=None, use_indexes=True, **scan):
    """The scan gives the rows that it gives without indexes. Returns its explanation."""
    indexed = table.scan(columns, where=where, use_indexes=use_indexes, **scan)
    got, want = indexed.to_arrow(), table.scan(columns, where=where, use_indexes=False, **scan).to_arrow()
    assert (got.schema, len(got)) == (want.schema, len(want)), where
    assert_same_rows(got, want)
    return indexed.explain()

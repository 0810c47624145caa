"""A random mix of writes and services, held against a plain map."""

import random

import pyarrow as pa

import lakedex
from support import read_rows
from support.upserts import SCHEMA, assert_holds

VERSION = "hoodie.write.table.version"
# Each service is due after a few commits.
EAGER = {
    "hoodie.clean.commits.retained": 1,
    "hoodie.keep.min.commits": 2,
    "hoodie.keep.max.commits": 3,
    "hoodie.compact.inline.max.delta.commits": 2,
    "hoodie.metadata.compact.max.delta.commits": 2,
    "hoodie.parquet.small.file.limit": 0,
}
STEPS = [
    "upsert",
    "overwrite",
    "upsert",
    "delete",
    "drop",
    "upsert",
    "cluster",
    "sort",
    "upsert",
    "rollback",
    "restore",
    "dead",
    "erase",
    "overwrite_all",
]


def to_rows(rows):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)


def kill(path, instant):
    """Makes a commit look like a write that died just before completing."""
    (completed,) = (file for file in path.glob(f".hoodie/**/{instant}*commit") if "metadata" not in file.parts)
    completed.unlink()


class Upkeep:
    """Each key has one partition, so that all indexes give the same rows."""

    def __init__(self, path, setup, version, seed):
        self.path, self.random = path, random.Random(seed)
        self.rows, self.ts = {}, 0
        setup.write(path, "upsert", self.new_rows(range(12)), options={VERSION: version})
        self.table = lakedex.open(path, options=setup.options | EAGER)
        self.quiet = lakedex.open(path, options=setup.options | {"hoodie.table.services.enabled": False})

    def new_rows(self, numbers=None):
        self.ts += 1
        rows = [(f"k{n}", f"p{n % 3}", self.ts, f"v{self.ts}") for n in numbers or self.random.sample(range(18), 6)]
        self.rows |= {row[0]: row for row in rows}
        return rows

    def forget(self, goes):
        self.rows = {key: row for key, row in self.rows.items() if not goes(row)}

    def upsert(self, table=None):
        before, since = set(self.rows), self.table.scan(limit=0).explain().version
        rows = self.new_rows()
        commit = (table or self.table).upsert(to_rows(rows))
        assert commit.inserted == len(set(self.rows) - before)
        assert read_rows(self.path, since=since) == sorted(rows)
        return commit.instant

    def overwrite(self, table=None):
        part = self.random.randrange(3)
        self.forget(lambda row: row[1] == f"p{part}")
        (table or self.table).overwrite(to_rows(self.new_rows(self.random.sample(range(part, 18, 3), 3))))

    def overwrite_all(self):
        self.rows = {}
        self.table.overwrite(to_rows(self.new_rows()), whole_table=True)

    def delete(self, table=None, **arguments):
        keys = self.random.sample(sorted(self.rows), min(2, len(self.rows)))
        self.forget(lambda row: row[0] in keys)
        return (table or self.table).delete(where=f"id IN ({str([*keys, 'none'])[1:-1]})", **arguments).instant

    def erase(self):
        self.delete(purge=True)

    def drop(self):
        part = f"p{self.random.randrange(3)}"
        self.forget(lambda row: row[1] == part)
        self.table.delete_partitions([part])

    def cluster(self):
        self.table.cluster()

    def sort(self):
        self.table.cluster("value")

    def rollback(self):
        self.upsert()
        before = dict(self.rows)
        self.table.rollback(self.delete(self.quiet))
        self.rows = before

    def dead(self):
        before = dict(self.rows)
        kill(self.path, self.upsert(self.quiet))
        self.rows = before

    def restore(self):
        before, saved = dict(self.rows), self.table.savepoint().instant
        for step in (self.upsert, self.delete, self.overwrite, self.sort, self.upsert):
            step()
        self.table.restore(saved)
        self.table.delete_savepoint(saved)
        self.rows = before

    def run(self):
        for step in self.random.sample(STEPS, len(STEPS)):
            getattr(self, step)()
            assert_holds(self.path, self.rows.values())
            assert self.table.check().problems == [], step
        self.table.upsert(to_rows(self.new_rows(range(18))))
        assert_holds(self.path, self.rows.values())

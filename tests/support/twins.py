"""Spark as the judge of a write: it makes the same change to a copy of the table."""

import shutil

import lakedex
from support import assert_same_rows

WRITE = "hoodie.datasource.write."
KEYS = {WRITE + "recordkey.field": "id", WRITE + "precombine.field": "ts", WRITE + "partitionpath.field": "part"}
TABLE_TYPES = {"cow": {}, "mor": {WRITE + "table.type": "MERGE_ON_READ"}}
NO_METADATA = {"hoodie.metadata.enable": "false"}


def data_of(rows):
    return rows.drop_columns([name for name in rows.column_names if name.startswith("_hoodie_")])


class Twins:
    """`path` is written by both, and `twin` by Spark alone. lakedex gets no options unless a test gives some."""

    def __init__(self, hudi, path, job, *batches):
        self.hudi, self.path, self.twin = hudi, path, path.with_name("twin")
        self.job = {"hoodie.table.name": path.name, "hoodie.write.auto.upgrade": "false"} | job
        for rows in batches:
            hudi.write(path, rows, self.job)
        shutil.copytree(path, self.twin)

    def ours(self, rows, **arguments):
        commit = lakedex.write(self.path, rows, **arguments)
        self.hudi.write(self.twin, rows, self.job, arguments.get("operation", "upsert"))
        return commit

    def sparks(self, rows):
        for path in (self.path, self.twin):
            self.hudi.write(path, rows, self.job)

    def assert_agreement(self, but=()):
        """Gives the rows. `but` are the columns that Spark takes from the names of folders."""
        want = data_of(self.hudi.read(self.twin))
        assert_same_rows(self.hudi.read(self.path), want)
        for path in (self.twin, self.path):
            assert_same_rows(lakedex.open(path).scan().to_arrow(), want.drop_columns(but))
        assert lakedex.open(self.path).check().problems == []
        return want

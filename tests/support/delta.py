"""What the tests of writing Delta tables share."""

import json
from pathlib import Path

import deltalake
import polars
import pyarrow as pa
import pyarrow.compute as pc

import lakedex
from support import assert_same_rows

GOLDEN = sorted(file.name.partition(".")[0] for file in (Path(__file__).parents[1] / "data/delta").glob("*.tar.gz"))
NO_RETENTION = {"delta.deletedFileRetentionDuration": "interval 0 seconds"}


def actions(path, kind, version=None):
    """Those of one kind in a commit, by default the newest."""
    commits = sorted(Path(path, "_delta_log").glob("*[0-9].json"))
    commit = commits[-1] if version is None else Path(path, f"_delta_log/{version:020}.json")
    return [action[kind] for action in map(json.loads, commit.read_text().splitlines()) if kind in action]


def add_commit(path, *lines):
    """As another writer would."""
    version = int(lakedex.open(path).history()[-1].instant) + 1
    Path(path, f"_delta_log/{version:020}.json").write_text("".join(json.dumps(line) + "\n" for line in lines))


def read_by_delta_rs(path, where="true"):
    query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path))
    return pa.table(query.execute(f"SELECT * FROM t WHERE {where}").read_all())


def assert_all_read(path, want):
    """lakedex, delta-rs and Polars read these rows."""
    assert_same_rows(lakedex.open(path).scan().to_arrow(), want)
    assert_same_rows(read_by_delta_rs(path), want)
    assert_same_rows(polars.read_delta(str(path)).to_arrow(), want)


class Turn:
    """Changes to any table with an integer `id`: some rows take the values of others, and some get new ids."""

    def __init__(self, rows, first_new_id):
        rows = rows.sort_by("id")
        self.updated = rows["id"][:60:3].to_pylist()
        self.inserted = list(range(first_new_id, first_new_id + 5))
        self.deleted = rows["id"][1:60:6].to_pylist()
        ids = pa.array(self.updated + self.inserted)
        self.batch = rows.take(list(range(len(rows) - 1, 0, -4))[: len(ids)]).set_column(0, "id", ids)
        self.before = rows
        kept = rows.filter(~pc.field("id").isin(self.updated + self.deleted))
        self.after = pa.concat_tables([kept, self.batch], promote_options="default")

    def apply(self, path):
        table = lakedex.open(path)
        commit = table.upsert(self.batch, key="id")
        assert (commit.updated, commit.inserted, commit.warnings) == (len(self.updated), len(self.inserted), [])
        assert table.delete(where=pc.field("id").isin(self.deleted)).deleted == len(self.deleted)
        return commit

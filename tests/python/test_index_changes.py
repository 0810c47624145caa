"""Secondary indexes while the table changes under them. LAKEDEX_SEEDS=N runs more of the random histories."""

import os
import random

import deltalake
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import LongType

import lakedex
from support import read_rows
from support.indexes import KINDS, agree, create, trips

SMALL_PAGES = {"lakedex.parquet.page.rows": 100, "lakedex.parquet.row.group.rows": 700}


def test_a_stale_index_answers_only_for_files_that_it_covers_and_that_are_live(path):
    def put(name):
        pq.write_table(pa.table({"k": [1], "v": [name]}), path / f"{name}.parquet")

    path.mkdir()
    put("a"), put("b")
    table = lakedex.open(path)
    table.create_index("i", ["k"], ["v"])
    (path / "a.parquet").unlink()
    put("c")
    assert read_rows(path, "v", where="k = 1", use_indexes=["i"]) == [("b",), ("c",)]
    index = table.refresh_index("i", "quick")
    assert (index.segments, index.files_covered, index.files_uncovered, index.files_removed) == (1, 1, 1, 1)
    assert read_rows(path, "v", where="k = 1", use_indexes=["i"]) == [("b",), ("c",)]

    pq.write_table(pa.table({"k": [1], "v": ["x"]}), path / "b.parquet")  # The same name and size.
    assert read_rows(path, "v", where="k = 1", use_indexes=["i"]) == [("c",), ("x",)]


@pytest.mark.parametrize("kind", KINDS)
def test_an_index_survives_upserts_and_the_cleaning_of_its_files(path, kind):
    options = SMALL_PAGES | {"hoodie.clean.fileversions.retained": 1}
    rows = trips(range(20_000))
    lakedex.write(path, rows, key="id", options=options)
    table = lakedex.open(path, options=options)
    create(table, kind, ["rider"], ["fare"])
    rider = rows["rider"][4321].as_py()

    def changed(ids, **values):
        picked = rows.take(ids)
        return pa.table(
            {name: [values[name]] * len(ids) if name in values else picked[name] for name in rows.column_names}
        )

    table.upsert(changed(list(range(21, 20_000, 100)), fare=9.0))
    table.delete(changed([0, 1, 5000]))
    table.upsert(changed([2, 19_999], rider=rider))
    table.upsert(trips([30_000]).set_column(2, "rider", pa.array([rider])))
    assert len(list(path.glob("*.parquet"))) == 1
    (index,) = table.indexes()
    assert (index.coverage, index.files_spliced) == (1, 1)

    found = agree(table, f"rider = '{rider}'", ["fare", "rider"], ["i"])
    assert (found.indexes, found.rows) == (["i"], pc.sum(pc.equal(rows["rider"], rider)).as_py() + 3)
    if kind != "skipping":  # The rows whose fare changed are on every page, but the index still tests them.
        plain = table.scan(["fare", "rider"], where=f"rider = '{rider}'", use_indexes=False).explain()
        assert found.row_groups_read < plain.row_groups_read / 2


def test_delete_finds_its_rows_by_index(path):
    lakedex.write(path, trips(range(3000)), key="id", partition_by="day")
    table = lakedex.open(path)
    table.create_index("i", ["driver"], kind="locator")
    doomed = agree(table, "driver < 10", ["id", "day"])
    assert doomed.indexes == ["i"]
    assert table.delete(where="driver < 10").deleted == doomed.rows > 0
    assert agree(table, "driver < 10").rows == 0


def test_time_travel_uses_the_segments_of_its_version(path):
    deltalake.write_deltalake(path, trips(range(3000)))
    table = lakedex.open(path)
    table.create_index("i", ["rider"], ["fare"])
    deltalake.write_deltalake(path, trips(range(3000), 1), mode="overwrite")
    assert agree(table, "rider = 'rider-77'", ["fare"]).unused_indexes["i"].startswith("it covers none")
    table.refresh_index("i")
    table.optimize_index("i")
    for version in (0, 1):
        explanation = agree(table, "rider LIKE 'rider-77%'", ["fare"], as_of=version)
        assert (explanation.indexes, explanation.files_read) == (["i"], 0)


def test_columns_go_by_identity_and_not_by_name(tmp_path):
    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/c.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("n")
    rows = pa.table({"a": range(100), "b": range(100, 200), "c": range(100)})
    iceberg = catalog.create_table("n.t", rows.schema)
    iceberg.append(rows)
    table = lakedex.open(iceberg.location())
    table.create_index("on_a", ["a"])
    table.create_index("on_c", ["c"])

    for old, new in [("a", "spare"), ("b", "a"), ("spare", "b")]:
        iceberg.update_schema().rename_column(old, new).commit()
    iceberg.update_schema().delete_column("c").commit()
    iceberg.update_schema().add_column("c", LongType()).commit()
    assert agree(table, "b = 7", ["b"]).indexes == ["on_a"]
    assert (agree(table, "a = 107", ["a"]).rows, agree(table, "a = 107", ["a"]).indexes) == (1, [])
    assert agree(table, "c = 7", ["c"], ["on_c"]).rows == 0
    assert [(index.columns, index.state) for index in table.indexes()] == [(["b"], "active"), (["c"], "unusable")]


class HudiWriter:
    def __init__(self, path, table_type):
        options = SMALL_PAGES | {"hoodie.clean.automatic": False, "hoodie.compact.inline.max.delta.commits": 3}
        lakedex.write(path, trips(range(2000)), key="id", partition_by="day", table_type=table_type, options=options)
        self.table = lakedex.open(path, options=options)

    def upsert(self, rows):
        self.table.upsert(rows)

    def delete(self, where):
        self.table.delete(where=where)


class DeltaWriter:
    def __init__(self, path, _):
        deltalake.write_deltalake(path, trips(range(2000)), partition_by=["day"])
        self.path = path

    def upsert(self, rows):
        merge = deltalake.DeltaTable(self.path).merge(rows, "t.id = s.id", "s", "t")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()

    def delete(self, where):
        deltalake.DeltaTable(self.path).delete(where)


def random_filter(rng):
    driver = rng.randrange(2000)
    terms = [
        f"rider LIKE 'rider-{rng.randrange(10, 50)}%'",
        f"rider IN ({', '.join(repr(f'rider-{rng.randrange(5000)}') for _ in range(30))})",
        "rider IS NULL",
        f"driver BETWEEN {driver} AND {driver + rng.choice([0, 20, 900])}",
        f"fare < {rng.random() / 4:.3f}",
        f"day = {rng.randrange(3)}",
    ]
    first, second, third = rng.sample(terms, 3)
    return rng.choice(
        [first, f"{first} AND {second}", f"{first} OR {second}", f"NOT ({first}) AND ({second} OR {third})"]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAKEDEX_SEEDS", "2"))))
@pytest.mark.parametrize(("writer", "variant"), [(HudiWriter, "cow"), (HudiWriter, "mor"), (DeltaWriter, "")])
def test_random_histories_match_the_plain_scan(path, writer, variant, seed):
    rng = random.Random(seed)
    writer = writer(path, variant)
    table = lakedex.open(path, options={"lakedex.spill.bytes": rng.choice([1, 10**9])})
    names = [
        create(table, kind, rng.sample(["rider", "driver"], rng.choice([1, 2])), ["fare", "day"], kind).name
        for kind in KINDS
    ]
    used = set()
    for step in range(14):
        action = rng.choice(["upsert", "upsert", "reprice", "delete", "refresh", "optimize"])
        if action == "upsert":
            writer.upsert(trips(rng.sample(range(2300), rng.choice([1, 40])), step))
        elif action == "reprice":
            rows = table.scan(where=random_filter(rng), limit=60).to_arrow()
            writer.upsert(rows.set_column(rows.column_names.index("fare"), "fare", pc.divide(rows["fare"], 2)))
        elif action == "delete":
            writer.delete(f"driver >= {step * 100} AND driver < {step * 100 + 30}")
        elif action == "refresh":
            table.refresh_index(rng.choice(names), rng.choice(["incremental", "incremental", "full", "quick"]))
        else:
            table.optimize_index(name := rng.choice(names))
            table.vacuum_index(name)
        versions = [entry.instant for entry in table.history()]
        for _ in range(4):
            columns = rng.choice([None, ["fare"], ["day", "fare"], []])
            forced = rng.choice([True, rng.sample(names, 1), rng.sample(names, 2)])
            used.update(
                agree(
                    table, random_filter(rng), columns, forced, as_of=rng.choice([None, rng.choice(versions)])
                ).indexes
            )
    assert len(used) >= 2

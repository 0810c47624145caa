"""After each of our services, Spark reads the table, its past and its changes, and goes on writing."""

import pytest

import lakedex
from support import read_rows
from support.upkeep import EAGER, VERSION, Upkeep, to_rows
from support.upserts import SCHEMA, Setup, assert_holds

RECORD_INDEX = {
    "hoodie.index.type": "GLOBAL_RECORD_LEVEL_INDEX",
    "hoodie.metadata.global.record.level.index.enable": "true",
}
RINGS = {
    "hoodie.index.type": "BUCKET",
    "hoodie.index.bucket.engine": "CONSISTENT_HASHING",
    "hoodie.bucket.index.num.buckets": "2",
    "hoodie.metadata.enable": "false",
}
NO_STATISTICS = {"hoodie.metadata.index.column.stats.enable": "false"}


def tuples(rows):
    return sorted(zip(*(rows[name].to_pylist() for name in SCHEMA.names), strict=True))


def changes_after(hudi, path, commit):
    options = {
        "hoodie.datasource.query.type": "incremental",
        "hoodie.datasource.read.begin.instanttime": commit.completed_at,
    }
    return tuples(hudi.read(path, options))


def last_commit(path):
    return [entry for entry in lakedex.open(path).history() if entry.action.endswith("commit")][-1]


def archived_by_spark(hudi, path):
    """(time, action) of each instant that Hudi's own reader finds in the archive."""
    jvm, context = hudi.spark._jvm, hudi.spark._jsc
    storage = jvm.org.apache.hudi.hadoop.fs.HadoopFSUtils.getStorageConfWithCopy(context.hadoopConfiguration())
    client = jvm.org.apache.hudi.common.table.HoodieTableMetaClient.builder().setConf(storage).setBasePath(str(path))
    archive = client.build().getArchivedTimeline()
    archive.loadCompletedInstantDetailsInMemory()
    return {
        (instant.requestedTime(), instant.getAction()) for instant in archive.getInstants() if instant.isCompleted()
    }


def archived_by_us(path):
    table = lakedex.open(path)
    return {(entry.instant, entry.action) for entry in set(table.history(archived=True)) - set(table.history())}


@pytest.mark.parametrize(
    ("setup", "spark_options", "steps"),
    [
        (Setup("record", "cow"), RECORD_INDEX, ["drop", "sort", "restore", "erase"]),
        (Setup("consistent_bucket", "mor"), RINGS, ["overwrite", "rollback", "overwrite_all"]),
    ],
    ids=["cow", "mor"],
)
def test_spark_goes_on_after(hudi, path, setup, spark_options, steps):
    upkeep = Upkeep(path, setup, 9, seed=1)
    for step in steps:
        for _ in range(3):
            upkeep.upsert()  # These clean, compact and archive.
        getattr(upkeep, step)()
        after_step, commit = sorted(upkeep.rows.values()), last_commit(path)
        assert tuples(hudi.read(path)) == after_step, step

        rows = upkeep.new_rows(range(0, 18, 2))
        hudi.write(path, to_rows(rows), spark_options | NO_STATISTICS)
        assert_holds(path, upkeep.rows.values())
        assert upkeep.table.check().problems == [], step
        if step != "restore":  # Hudi will not go back past the last cleaning, which a restore leaves on the timeline.
            assert tuples(hudi.read(path, {"as.of.instant": commit.instant})) == after_step, step
        assert changes_after(hudi, path, commit) == read_rows(path, since=commit.instant) == sorted(rows), step
    assert archived_by_spark(hudi, path) == archived_by_us(path) != set()


def test_spark_finds_the_changes_of_commits_that_the_archive_has_thinned(hudi, path):
    options = EAGER | {"lakedex.archive.commits.retained": 2, "hoodie.compact.inline.max.delta.commits": 9}
    setup = Setup("simple", "mor", options)
    setup.write(path, "upsert", [("first", "p", 1, "v")])
    first = last_commit(path)
    rows = [(f"k{n}", "p", 1, "v") for n in range(40)]
    for row in rows:
        setup.write(path, "upsert", [row, ("hot", "q", 1, row[0])])
    assert list(path.glob(".hoodie/timeline/history/*_8.parquet"))
    assert changes_after(hudi, path, first) == sorted([*rows, ("hot", "q", 1, "k39")])

    # Spark archives on top of it.
    archived = archived_by_us(path)
    tidy = {name: str(value) for name, value in EAGER.items()} | {"hoodie.compact.inline.max.delta.commits": "1"}
    hudi.write(path, to_rows(rows[:1]), tidy | {"hoodie.metadata.enable": "false", "hoodie.compact.inline": "true"})
    assert archived < archived_by_us(path) == archived_by_spark(hudi, path)


def test_spark_upgrades_the_archive_of_version_6(hudi, path):
    upkeep = Upkeep(path, Setup("simple", "cow"), 6, seed=1)
    for step in ("upsert", "dead", "overwrite", "upsert", "upsert", "upsert", "upsert"):
        getattr(upkeep, step)()
    archived = archived_by_us(path)
    assert {action for _, action in archived} == {"commit", "replacecommit", "clean", "rollback"}
    assert archived_by_spark(hudi, path) == archived
    hudi.write(path, to_rows(upkeep.new_rows()), {"hoodie.metadata.enable": "false", VERSION: "9"})
    assert list(path.glob(".hoodie/timeline/history/*.parquet"))
    assert archived_by_us(path) == archived
    assert_holds(path, upkeep.rows.values())


def test_plans_and_savepoints_pass_between_the_two(hudi, path):
    upkeep = Upkeep(path, Setup("simple", "mor"), 9, seed=1)
    saved, rows = upkeep.quiet.savepoint().instant, sorted(upkeep.rows.values())
    schedules = {
        "hoodie.metadata.enable": "false",
        "hoodie.clustering.schedule.inline": "true",
        "hoodie.clustering.inline.max.commits": "1",
        "hoodie.clustering.async.max.commits": "1",
        "hoodie.clustering.plan.strategy.sort.columns": "ts",
    }
    hudi.write(path, to_rows(upkeep.new_rows()), schedules)
    (plan,) = path.glob(".hoodie/timeline/*.clustering.requested")
    with pytest.raises(lakedex.Error, match="pending clustering"):
        upkeep.quiet.delete(where="id = 'k0'")
    assert upkeep.quiet.cluster().instant == plan.name[:17]
    assert tuples(hudi.read(path)) == sorted(upkeep.rows.values())

    hudi.spark.sql("set hoodie.embed.timeline.server=false")
    hudi.spark.sql(f"call rollback_to_savepoint(path => '{path}', instant_time => '{saved}')").collect()
    assert_holds(path, rows)

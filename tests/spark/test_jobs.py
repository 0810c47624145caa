"""What a Spark job brings along: its options, and Hudi Streamer's checkpoint."""

import re
import zipfile

import pyarrow as pa
import pytest
from py4j.protocol import Py4JError

import lakedex
from support.spark import RELEASE, hudi_bundle
from support.twins import KEYS, NO_METADATA, TABLE_TYPES, WRITE

pytestmark = pytest.mark.filterwarnings("ignore:ignored options")

ROW = pa.table({"id": ["a"], "ts": [1], "part": ["p"]})
FIRST, RESET, SECOND = (
    "deltastreamer.checkpoint.key",
    "deltastreamer.checkpoint.reset_key",
    "streamer.checkpoint.key.v2",
)


def options_of_hudi(spark):
    """Each name, with its default or None."""
    options = {}
    for entry in zipfile.ZipFile(hudi_bundle(RELEASE)).namelist():
        if not re.fullmatch(r"org/apache/hudi/.*Configs?\.class", entry):
            continue
        try:
            fields = spark._jvm.Class.forName(entry.removesuffix(".class").replace("/", ".")).getFields()
        except Py4JError:
            continue  # It needs a library that the bundle lacks.
        for field in fields:
            if field.getType().getSimpleName() == "ConfigProperty":
                option = field.get(None)
                default = (
                    spark._jvm.java.util.Objects.toString(option.defaultValue()) if option.hasDefaultValue() else None
                )
                options |= dict.fromkeys([option.key(), *option.getAlternatives()], default)
    return options


def test_no_option_of_hudi_is_unknown_and_its_defaults_pass(spark, tmp_path):
    options = options_of_hudi(spark)
    assert len(options) > 500
    refusals = {}
    for number, (name, default) in enumerate(options.items()):
        try:
            lakedex.write(tmp_path / str(number), ROW, options=KEYS | {name: default or ""})
        except lakedex.Error as error:
            if default or "unknown option" in str(error):
                refusals[name] = str(error)
    # The default of the version is a Java constant, which Hudi itself does not take as an option.
    del refusals["hoodie.table.version"]
    del refusals["as.of.instant"]  # A write goes to the newest version.
    assert {name: text for name, text in refusals.items() if "for the timestamp key generator" not in text} == {}


def resumes_from(spark, path):
    """Hudi Streamer takes the newest commit that has any of its entries."""
    hudi = spark._jvm.org.apache.hudi
    storage = hudi.hadoop.fs.HadoopFSUtils.getStorageConfWithCopy(spark._jsc.hadoopConfiguration())
    client = hudi.common.table.HoodieTableMetaClient.builder().setBasePath(str(path)).setConf(storage).build()
    timeline = client.getCommitsTimeline().filterCompletedInstants()
    if not timeline.getDeltaCommitTimeline().empty():
        timeline = timeline.getDeltaCommitTimeline()
    commits = [timeline.readCommitMetadata(instant) for instant in timeline.getInstants()]
    newest = next(commit for commit in reversed(commits) if any(map(commit.getMetadata, (FIRST, RESET, SECOND))))
    checkpoint = hudi.common.table.checkpoint.CheckpointUtils.getCheckpoint(newest)
    return checkpoint.getCheckpointKey(), checkpoint.getCheckpointResetKey()


@pytest.mark.parametrize(
    ("table_type", "earlier", "later"),
    [("cow", {FIRST: "t,0:100", RESET: "t,0:0"}, FIRST), ("mor", {FIRST: "t,0:100"}, SECOND)],
)
def test_the_streamer_resumes_where_it_stopped(spark, hudi, path, table_type, earlier, later):
    """Spark's writer stores the entries, since the bundle lacks Hudi Streamer."""
    for entries in (earlier, {later: "t,0:200"}):
        prefix = {WRITE + "commitmeta.key.prefix": next(iter(entries)).partition(".")[0]}
        hudi.write(path, ROW, KEYS | NO_METADATA | TABLE_TYPES[table_type] | prefix | entries)
    short = {"hoodie.clean.commits.retained": 1, "hoodie.keep.min.commits": 2, "hoodie.keep.max.commits": 3}
    table = lakedex.open(path, options=short)
    first = table.history()[0].instant
    steps = [lambda: table.upsert(ROW)] * 8 + [table.compact, lambda: table.cluster(sort_by="ts")]
    for step in [*steps, lambda: table.overwrite(ROW), table.archive, lambda: table.delete(where="ts = 1", purge=True)]:
        step()
        assert resumes_from(spark, path) == ("t,0:200", None)
    table.savepoint(saved := table.upsert(ROW).instant)
    for _ in range(8):
        table.upsert(ROW)
    table.restore(saved)
    assert resumes_from(spark, path) == ("t,0:200", None)
    assert table.history()[0].instant > first

"""What it adds to `trickle` to keep true the indexes that Spark has built."""

import os
import shutil
from pathlib import Path

import lakedex
from bench import on_spark
from bench.measure import Settings, in_new_process, print_table, restore
from bench.writers import make_writer
from bench.writes import expected_digest, time_step

JOB = {
    "hoodie.table.name": "none",
    "hoodie.index.type": "RECORD_INDEX",
    "hoodie.metadata.record.index.enable": "true",
    "hoodie.metadata.index.bloom.filter.enable": "true",
    "hoodie.write.lock.provider": "org.apache.hudi.client.transaction.lock.InProcessLockProvider",
    "hoodie.embed.timeline.server": "false",  # It would listen beyond loopback.
}
STATES = {
    "none": "None",
    "statistics": "Column and partition statistics, and bloom filters",
    "secondary": "Those, and a secondary index on `rider`",
}


def build_states(settings: Settings) -> None:
    """Each is a copy of the one before, to which Spark has added indexes."""
    none, statistics, secondary = (settings.work / state for state in STATES)
    make_writer("lakedex:cow:record", settings.options).load(settings.data / "base.parquet", none)
    spark = on_spark.start(settings.work)
    shutil.copytree(none, statistics)
    no_rows = spark.read.parquet(str(settings.data / "trickle.parquet")).limit(0)
    no_rows.write.format("hudi").options(**JOB).mode("append").save(str(statistics))
    shutil.copytree(statistics, secondary)
    for name, value in JOB.items():
        spark.conf.set(name, value)
    spark.sql(f"CREATE TABLE none USING hudi LOCATION '{secondary}'")
    spark.sql("CREATE INDEX by_rider ON none (rider)")
    spark.stop()


def make_merge_on_read(table: Path) -> None:
    """As Hudi's own tool does, this changes the property alone."""
    file = table / ".hoodie/hoodie.properties"
    text = file.read_text().replace("COPY_ON_WRITE", "MERGE_ON_READ")
    file.unlink()
    file.write_text(text)


def time_states(settings: Settings) -> None:
    rows = []
    for table_type in ("cow", "mor"):
        seconds = {}
        for state, description in STATES.items():
            restore(settings.work / state, settings.work / "loaded")
            if table_type == "mor":
                make_merge_on_read(settings.work / "loaded")
            run = in_new_process(time_step, settings, f"lakedex:{table_type}:record", "trickle")
            if run.digest != expected_digest(settings.data, "trickle"):
                raise SystemExit(f"the table holds the wrong rows with the indexes '{state}'")
            if problems := lakedex.open(settings.work / "table").check().problems:
                raise SystemExit(problems[0].message)
            seconds[state] = run.seconds
            added = f"{run.seconds / seconds['none'] - 1:+.0%}"
            rows.append({"Table": table_type, "Indexes": description, "Time": f"{run.seconds:.3f} s", "Added": added})
    print_table("`trickle` under the record index; every table ended with the right rows", rows)


def run_spark_indexes(settings: Settings) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    in_new_process(build_states, settings)
    time_states(settings)

"""Real Spark with Hudi, on loopback."""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
from pyspark.sql import SparkSession

from support.jvm import JARS, maven

RELEASE = os.environ.get("LAKEDEX_HUDI", "1.2.0")
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# Hudi's bloom index serializes a lock when it reads the metadata table. Spark has Java 8 ignore such options.
OPEN_LOCKS = "--add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED"
TABLE_VERSION = {"0.12": 5, "0.15": 6, "1.0": 8}.get(RELEASE.rpartition(".")[0], 9)


def fetch_jar(group, artifact, version):
    """The jar's path, after fetching it with Maven if this is its first use."""
    jar = JARS / f"{artifact}-{version}.jar"
    if not jar.exists():
        JARS.mkdir(parents=True, exist_ok=True)
        coordinates = f"-Dartifact={group}:{artifact}:{version}"
        # Another test may look for the jar meanwhile, and must not find half of it.
        with tempfile.TemporaryDirectory(dir=JARS) as folder:
            maven("dependency:copy", coordinates, f"-DoutputDirectory={folder}")
            Path(folder, jar.name).replace(jar)
    return jar


def hudi_bundle(release):
    spark_release = pyspark.__version__.rpartition(".")[0]
    return fetch_jar("org.apache.hudi", f"hudi-spark{spark_release}-bundle_2.12", release)


def base_settings(scratch):
    return {
        "spark.driver.extraJavaOptions": f"{QUICK_JVM} {OPEN_LOCKS} -Dderby.system.home={scratch}",
        "spark.driver.memory": "2g",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.default.parallelism": "2",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": scratch / "warehouse",
    }


def start_session(master, settings):
    os.environ["PYSPARK_PYTHON"] = sys.executable
    configuration = pyspark.SparkConf().setMaster(master).setAll([(k, str(v)) for k, v in settings.items()])
    return SparkSession.builder.config(conf=configuration).getOrCreate()


def start_cluster(scratch):
    """Two executors, each a process of its own with one core."""
    os.environ["SPARK_SCALA_VERSION"] = "2.12"
    return start_session(
        "local-cluster[2,1,1024]", base_settings(scratch) | {"spark.executor.extraJavaOptions": QUICK_JVM}
    )


def start_spark(hudi_version, scratch, overrides=(), metastore=None, more=None):
    """A process can start one session, and so use one release of Hudi. Files in `overrides` hide the bundle's."""
    bundle = hudi_bundle(hudi_version)
    settings = base_settings(scratch) | {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, [*overrides, bundle])),
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
        "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
        # Without this, Hudi cannot write a null in a list.
        "spark.hadoop.parquet.avro.write-old-list-structure": "false",
        "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
    }
    if hudi_version.startswith("0.12"):
        settings["spark.hadoop.spark.sql.legacy.parquet.nanosAsLong"] = "false"  # It is older than this option.
    if metastore:
        settings |= {"spark.sql.catalogImplementation": "hive", "spark.hadoop.hive.metastore.uris": metastore}
    return start_session("local[2]", settings | (more or {}))


def start_spark_with_formats(scratch, rest, folders):
    """With Delta Lake and Iceberg, in their default settings but for those that only size jobs or turn caches off."""
    jars = [fetch_jar("io.delta", name, "3.3.2") for name in ("delta-spark_2.12", "delta-storage")]
    jars.append(fetch_jar("org.apache.iceberg", "iceberg-spark-runtime-3.5_2.12", "1.12.0"))
    catalogs = {
        "rest": {"type": "rest", "uri": rest, "io-impl": "org.apache.iceberg.hadoop.HadoopFileIO"},
        "folders": {"type": "hadoop", "warehouse": folders},
    }
    extensions = [
        "io.delta.sql.DeltaSparkSessionExtension",
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    ]
    settings = {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, jars)),
        "spark.sql.extensions": ",".join(extensions),
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": 1,
        "spark.databricks.delta.retentionDurationCheck.enabled": "false",  # For a VACUUM that deletes all it can.
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": 2,
    }
    for name, own in catalogs.items():
        settings[f"spark.sql.catalog.{name}"] = "org.apache.iceberg.spark.SparkCatalog"
        settings |= {
            f"spark.sql.catalog.{name}.{key}": value for key, value in (own | {"cache-enabled": "false"}).items()
        }
    return start_session("local[2]", base_settings(scratch) | settings)


class Exchange:
    """Between Arrow tables and Spark's frames. They cross as Parquet files."""

    def __init__(self, spark, scratch):
        self.spark = spark
        self._files = (Path(scratch, f"{number}.parquet") for number in itertools.count())

    def to_frame(self, rows):
        file = next(self._files)
        pq.write_table(rows, file)
        return self.spark.read.parquet(str(file))

    def to_arrow(self, frame):
        folder = next(self._files)
        frame.coalesce(1).write.parquet(str(folder))
        return pq.read_table(folder, coerce_int96_timestamp_unit="us")


class Hudi(Exchange):
    """Spark's `format("hudi")`, taking and giving Arrow tables."""

    def read(self, path, options=None):
        """The rows, meta columns included."""
        return self.to_arrow(self.spark.read.format("hudi").options(**options or {}).load(str(path)))

    def write(self, path, rows, options=None, operation="upsert"):
        """An existing table supplies its own key, partition and ordering fields."""
        settings = {
            "hoodie.datasource.write.operation": operation,
            "hoodie.embed.timeline.server": "false",  # It would listen beyond loopback.
        }
        if not Path(path, ".hoodie").exists():
            settings["hoodie.table.name"] = Path(path).name
        self.to_frame(rows).write.format("hudi").options(**settings | (options or {})).mode("append").save(str(path))

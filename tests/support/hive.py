"""A real Hive 2.3 on loopback: its metastore, and its command line with local MapReduce."""

import contextlib
import os
import subprocess
from pathlib import Path

from support.jvm import CACHE, fetch_jars, free_ports, listening, write_site

SERVER_FILES = Path(__file__).parents[1] / "hive/server"
JAVA_8 = CACHE / "openjdk/bin/java"


class Hive:
    def __init__(self, folder, sort_mb=8):
        self.folder, self.uri = folder, None
        self._jars = fetch_jars("hive", SERVER_FILES / "pom.xml")
        (folder / "tmp").mkdir(parents=True)
        settings = {
            "javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/derby;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": f"file://{folder}/warehouse",
            "hive.exec.scratchdir": f"{folder}/tmp/scratch",
            "hive.exec.local.scratchdir": f"{folder}/tmp/local",
            "hive.querylog.location": f"{folder}/tmp/log",
            "hive.exec.submit.local.task.via.child": "false",
            "hive.exec.counters.pull.interval": 20,
            "hive.auto.convert.join": "false",
            "hive.stats.autogather": "false",
            "hive.async.log.enabled": "false",
            "hadoop.tmp.dir": f"{folder}/tmp/hadoop",
            "mapreduce.framework.name": "local",
            "mapreduce.task.io.sort.mb": sort_mb,
        }
        write_site(folder / "hive-site.xml", settings)
        # Parquet would otherwise log among the rows.
        (folder / "jdk.properties").write_text("org.apache.parquet.handlers=java.util.logging.ConsoleHandler\n")

    def run(self, script, flags=("-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")):
        """What the statements print. Each run starts a JVM, so give it all of them at once."""
        (self.folder / "script.sql").write_text(script)
        # hive-exec comes first, since it bundles patched libraries.
        classes = f"{self.folder}:{next(self._jars.glob('hive-exec-*.jar'))}:{self._jars}/*"
        command = [JAVA_8, *flags, f"-Djava.io.tmpdir={self.folder}/tmp", f"-Dhive.log.dir={self.folder}/tmp"]
        command += ["-Djava.util.logging.config.file=jdk.properties"]
        command += ["-cp", classes, "org.apache.hadoop.hive.cli.CliDriver", "-S", "-f", "script.sql"]
        command += ["--hiveconf", f"hive.metastore.uris={self.uri}"] if self.uri else []
        environment = os.environ | {"TZ": "UTC", "LC_ALL": "C.UTF-8"}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, check=False)
        assert done.returncode == 0, (done.stdout[-300:], done.stderr.decode()[-3000:])
        return done.stdout.decode()

    def ask(self, statements):
        """Runs the statements, which are by name, and gives the rows of each as lists of text."""
        output = self.run("".join(f"SELECT '<<{name}>>';\n{sql};\n" for name, sql in statements.items()))
        answers = {}
        for line in output.removesuffix("\n").split("\n"):
            if line.startswith("<<"):
                rows = answers[line[2:-2]] = []
            elif answers:
                rows.append(line.split("\t"))
        return answers

    @contextlib.contextmanager
    def metastore(self):
        (port,) = free_ports(1)
        command = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"]
        opened = ("lang", "net", "util", "util.concurrent", "util.concurrent.atomic")
        command += [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in opened]
        command += ["-cp", f"{self.folder}:{self._jars}/*"]
        command += [SERVER_FILES / "LoopbackMetastore.java", str(port)]
        with listening(command, self.folder, port):
            self.uri = f"thrift://127.0.0.1:{port}"
            yield self

"""A real standalone HBase on loopback, and HBase's own client to look into it."""

import contextlib
import subprocess
import time
from pathlib import Path

from support.jvm import fetch_jars, free_ports, write_site

SERVER_FILES = Path(__file__).parents[1] / "hbase/server"
OPENED = (
    "java.nio sun.nio.ch java.lang java.lang.reflect java.util java.util.concurrent jdk.internal.misc jdk.internal.ref"
)


def write_settings(folder, ports):
    settings = {
        "hbase.cluster.distributed": "false",
        "hbase.rootdir": f"file://{folder}/root",
        "hbase.tmp.dir": f"{folder}/tmp",
        "hbase.zookeeper.quorum": "127.0.0.1",
        "hbase.zookeeper.property.clientPort": ports[0],
        "hbase.zookeeper.property.maxSessionTimeout": 120_000,
        "zookeeper.session.timeout.localHBaseCluster": 120_000,
        "hbase.master.port": ports[1],
        "hbase.regionserver.port": ports[2],
        "hbase.master.hostname": "localhost",
        "hbase.unsafe.regionserver.hostname": "localhost",
        "hbase.master.ipc.address": "127.0.0.1",
        "hbase.regionserver.ipc.address": "127.0.0.1",
        "hbase.master.info.port": -1,
        "hbase.regionserver.info.port": -1,
        "hbase.unsafe.stream.capability.enforce": "false",
        "hbase.wal.provider": "filesystem",
        "hbase.master.wait.on.regionservers.maxtostart": 1,
    }
    write_site(folder / "hbase-site.xml", settings)
    (folder / "log4j.properties").write_text(
        "log4j.rootLogger=INFO,out\n"
        "log4j.appender.out=org.apache.log4j.ConsoleAppender\n"
        "log4j.appender.out.target=System.err\n"
        "log4j.appender.out.layout=org.apache.log4j.SimpleLayout\n"
    )


class HBase:
    def __init__(self, port, server, admin):
        self.port, self.server, self._admin = port, server, admin

    def run(self, *words):
        """One of the commands of Admin.java; returns the lines of its answer."""
        print(*words, sep="\t", file=self._admin.stdin, flush=True)
        lines = []
        while (line := self._admin.stdout.readline()) != ".\n":
            assert line, f"HBase's client failed on {words}; see its log"
            lines.append(line.removesuffix("\n"))
        return lines

    def rows(self, table):
        rows = [dict(cell.split("=", 1) for cell in line.split("\t")) for line in self.run("dump", table)]
        return {row.pop("key"): row for row in rows}

    def options(self, table):
        return {
            "hoodie.index.hbase.zkquorum": "127.0.0.1",
            "hoodie.index.hbase.zkport": self.port,
            "hoodie.index.hbase.zknode.path": "/hbase",
            "hoodie.index.hbase.table": table,
        }


@contextlib.contextmanager
def running_hbase(folder):
    ports = free_ports(3)
    write_settings(folder, ports)
    java = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true", "-Dfile.encoding=UTF-8"]
    java += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED.split()]
    java += [
        "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
        "-cp",
        f"{folder}:{fetch_jars('hbase', SERVER_FILES / 'pom.xml')}/*",
    ]
    log = folder / "hbase.log"
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(log.open("w"))

        def start(*arguments, **streams):
            process = stack.enter_context(subprocess.Popen([*java, *arguments], cwd=folder, stderr=output, **streams))
            stack.callback(process.kill)
            return process

        server = start("org.apache.hadoop.hbase.master.HMaster", "start", stdout=output)
        deadline = time.monotonic() + 180
        while "Master has completed initialization" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.2)
        admin = start(SERVER_FILES / "Admin.java", stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        yield HBase(ports[0], server, admin)

"""A real PostgreSQL on loopback, and a real Debezium that writes its changes to files."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from support.jvm import fetch_jars, free_ports

ENGINE_FILES = Path(__file__).parents[1] / "debezium/engine"


def program(name):
    return max(Path("/usr/lib/postgresql").glob("*/bin")) / name


def wait_for(is_done, what):
    deadline = time.monotonic() + 120
    while not is_done():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)


class Postgres:
    def __init__(self, port):
        self.port = port

    def command(self):
        return [program("psql"), "-qAtX", "-v", "ON_ERROR_STOP=1", f"postgresql://postgres@127.0.0.1:{self.port}"]

    def run(self, sql):
        done = subprocess.run(self.command(), input=sql, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout


@contextlib.contextmanager
def postgres():
    """PostgreSQL refuses to run as root, so root runs it as the user that its package made."""
    user = "postgres" if os.geteuid() == 0 else None
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        setup = [program("initdb"), "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
        subprocess.run(setup, cwd=folder, user=user, check=True, capture_output=True)
        settings = ["listen_addresses=127.0.0.1", f"port={port}", "unix_socket_directories=", "wal_level=logical"]
        settings += ["fsync=off", "timezone=UTC"]
        command = [program("postgres"), "-D", "data", *(f"--{each}" for each in settings)]
        with subprocess.Popen(command, cwd=folder, user=user, stderr=subprocess.DEVNULL) as server:
            try:
                probe = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
                wait_for(lambda: subprocess.run(probe, check=False).returncode == 0, "PostgreSQL")
                yield Postgres(port)
            finally:
                server.send_signal(3)


class Debezium:
    """Its settings are the defaults, but that it also sends truncates."""

    def __init__(self, database, folder):
        self.database, self.folder, self.process, self.marks = database, folder, None, 0
        properties = {
            "name": "test",
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "offset.storage": "org.apache.kafka.connect.storage.FileOffsetBackingStore",
            "offset.storage.file.filename": "offsets",
            "offset.flush.interval.ms": 1000,
            "database.hostname": "127.0.0.1",
            "database.port": database.port,
            "database.user": "postgres",
            "database.password": "unused",
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "topic.prefix": "pg",
            "skipped.operations": "none",
        }
        (folder / "engine.properties").write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        database.run("CREATE TABLE marks (name text PRIMARY KEY)")

    def start(self):
        jars = fetch_jars("debezium", ENGINE_FILES / "pom.xml")
        command = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}/*"]
        with (self.folder / "log").open("a") as log:
            command += [ENGINE_FILES / "EventFiles.java", "engine.properties"]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def file(self, table):
        return self.folder / f"pg.public.{table}.jsonl"

    def finish_snapshot(self):
        """Until it stores an offset past its snapshot, a restart takes a new one and skips what came between."""
        offsets = self.folder / "offsets"

        def is_stored():
            self.catch_up()
            return offsets.exists() and b"lsn_proc" in offsets.read_bytes()

        wait_for(is_stored, "an offset")

    def catch_up(self):
        """Waits until the files have all that the database has committed. A snapshot takes its tables in any order,
        so a second mark follows the first."""
        for _ in range(2):
            self.marks += 1
            mark = f"mark-{self.marks}."
            self.database.run(f"INSERT INTO marks VALUES ('{mark}')")
            wait_for(lambda mark=mark: self.file("marks").exists() and mark in self.file("marks").read_text(), mark)

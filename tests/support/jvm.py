"""What the tests' Java servers share."""

import contextlib
import fcntl
import os
import socket
import subprocess
import time
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lakedex")
JARS = Path(os.environ.get("LAKEDEX_JARS") or CACHE)


def maven(*arguments):
    """One at a time, since Maven does not guard its downloads against another run."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "maven.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["mvn", "-B", "-q", *arguments], check=True)


def fetch_jars(name, pom):
    """The folder with the jars that a Maven project depends on, after fetching them if this is their first use."""
    folder = JARS / f"{name}-lib"
    if not (folder / ".complete").exists():
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}", "-DincludeScope=runtime"]
        maven("-f", pom, *goal)
        (folder / ".complete").touch()
    return folder


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def listening(command, folder, port):
    """Runs a server, and waits until it takes connections."""
    log = folder / "server.log"
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 240
            while not _is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
                time.sleep(0.2)
            yield
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_site(file, settings):
    """Hadoop's form of settings."""
    entries = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>" for name, value in settings.items()
    )
    file.write_text(f"<configuration>{entries}</configuration>")

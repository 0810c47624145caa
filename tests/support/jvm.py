"""What the tests' Java servers share."""

import contextlib
import os
import socket
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lakedex")
JARS = Path(os.environ.get("LAKEDEX_JARS") or CACHE)


def fetch_jars(name, pom):
    """The folder with the jars that a Maven project depends on, after fetching them if this is their first use."""
    folder = JARS / f"{name}-lib"
    if not (folder / ".complete").exists():
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}", "-DincludeScope=runtime"]
        subprocess.run(["mvn", "-B", "-q", "-f", pom, *goal], check=True)
        (folder / ".complete").touch()
    return folder


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def write_site(file, settings):
    """Hadoop's form of settings."""
    entries = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>" for name, value in settings.items()
    )
    file.write_text(f"<configuration>{entries}</configuration>")

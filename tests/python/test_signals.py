"""The real command killed at random moments, and Ctrl-C. LAKEDEX_EFFORT and LAKEDEX_SEED are in docs/safety.md."""

import fcntl
import os
import random
import signal
import socket
import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows
from support.frozen import COMMAND

KEYS = 2000


def rows(value, count=KEYS):
    return pa.table({"id": range(count), "part": [key % 4 for key in range(count)], "value": [value] * count})


def folder_times(path):
    return [
        os.stat(folder).st_mtime_ns
        for folder in (path / ".hoodie", path / "part=0", path / "data/part=0")
        if folder.exists()
    ]


@pytest.mark.parametrize(
    "kind",
    ["hudi cow bloom", "hudi mor bucket", "hudi mor record", "delta cow simple", "delta mor key", "iceberg mor key"],
)
def test_kill_at_random_moments(path, tmp_path, kind):
    format, table_type, index = kind.split()
    chance = random.Random(os.environ.get("LAKEDEX_SEED", "1") + kind)
    upkeep = {"hoodie.clean.commits.retained": 2, "hoodie.compact.inline.max.delta.commits": 2}
    options = upkeep if format == "hudi" else {}
    options |= {"hoodie.bucket.index.num.buckets": 2} if index == "bucket" else {}
    lakedex.write(
        path, rows(0), format=format, key="id", partition_by="part", table_type=table_type, index=index, options=options
    )
    command = [
        COMMAND,
        "write",
        path,
        tmp_path / "in.parquet",
        *(f"-o{name}={value}" for name, value in options.items()),
    ]
    table = lakedex.open(path)
    stored, value, kills, longest_seconds = 0, 0, 0, 0.05
    while kills < 10 * int(os.environ.get("LAKEDEX_EFFORT", "1")):
        value += 1
        pq.write_table(rows(value, KEYS + value), tmp_path / "in.parquet")
        untouched = folder_times(path)
        with subprocess.Popen(command, stderr=subprocess.PIPE) as writer:
            while folder_times(path) == untouched and writer.poll() is None:
                time.sleep(0.0005)  # Until it takes the lock or writes a file.
            time.sleep(chance.uniform(0, longest_seconds))
            writer.kill()
            assert writer.wait() in (0, -signal.SIGKILL), writer.stderr.read()
        kills += writer.returncode != 0
        longest_seconds *= 0.5 if writer.returncode == 0 else 1.2  # So that most runs are killed, and some late.
        found = table.scan(["value"]).to_arrow()["value"]
        assert found.unique().to_pylist() in ([value], [stored] if writer.returncode != 0 else None)
        stored = found[0].as_py()
        assert len(found) == KEYS + stored
    table.upsert(rows(-1, KEYS + value))
    assert table.check().problems == []
    assert set(read_rows(path, "value")) == {(-1,)}
    print(f"{kills} kills in {value} runs")


def interrupt(process):
    process.send_signal(signal.SIGINT)
    try:
        process.communicate(timeout=20)
    finally:
        process.kill()


def start_python(path, code):
    script = f"import lakedex, pyarrow as pa\ntable = lakedex.open({str(path)!r})\n{code}"
    process = subprocess.Popen([sys.executable, "-uc", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout.readline() == b"ready\n"
    return process


def test_ctrl_c_ends_a_wait_for_the_lock(path, tmp_path):
    lakedex.write(path, rows(0), key="id")
    pq.write_table(rows(1), tmp_path / "in.parquet")
    folder = os.open(path, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    command = subprocess.Popen([COMMAND, "write", path, tmp_path / "in.parquet"], stderr=subprocess.DEVNULL)
    python = start_python(path, "print('ready')\ntry: table.clean()\nexcept KeyboardInterrupt: exit(42)")
    time.sleep(0.3)
    for process, code in [(command, -signal.SIGINT), (python, 42)]:
        interrupt(process)
        assert process.returncode == code
    os.close(folder)


def test_ctrl_c_ends_a_wait_for_a_metastore(path):
    lakedex.write(path, rows(0), key="id")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        call = f"lakedex.connect('thrift://127.0.0.1:{silent.getsockname()[1]}').sql('SHOW TABLES')"
        python = start_python(path, f"print('ready')\ntry: {call}\nexcept KeyboardInterrupt: exit(42)")
        silent.settimeout(20)
        with silent.accept()[0]:
            interrupt(python)
    assert python.returncode == 42


def test_ctrl_c_in_python_undoes_a_write_that_has_begun(path):
    lakedex.write(path, rows(0), key="id", options={"hoodie.parquet.compression.codec": "gzip"})
    files = sorted(path.rglob("*"))
    python = start_python(
        path,
        "import numpy as np\n"
        "numbers = np.random.default_rng(0).integers(0, 2**62, 3_000_000)\n"
        "rows = pa.table({'id': numbers, 'part': numbers, 'value': numbers})\n"
        "print('ready')\n"
        "try: lakedex.write(table.path, rows, options={'hoodie.parquet.compression.codec': 'gzip'})\n"
        "except KeyboardInterrupt: exit(42)",
    )
    while not any(path.glob(".hoodie/.temp/*")) and python.poll() is None:
        time.sleep(0.001)
    interrupt(python)
    assert (python.returncode, sorted(path.rglob("*"))) == (42, files)

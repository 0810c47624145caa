"""The real command, stopped in the middle of a write."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import lakedex

COMMAND = Path(sys.executable).with_name("lakedex")
FROZEN_ROWS = 200_000


@contextmanager
def frozen_write(path, scratch, keeps_lock=False):
    """Makes a table with key 0, and gives a process that is adding keys from 5 on, with ts=2, to its partition a."""
    count = FROZEN_ROWS
    pq.write_table(
        pa.table({"id": range(5, count + 5), "ts": [2] * count, "part": ["a"] * count}), scratch / "in.parquet"
    )
    command = [COMMAND, "write", path, scratch / "in.parquet", f"-olakedex.write.unlock.bytes={keeps_lock << 40}"]

    def is_writing():
        has_begun = any(path.glob(".hoodie/.temp/*/MARKERS.type")) and len(os.listdir(path / "a")) == 3
        return has_begun and (path / ".hoodie/lock").exists() == keeps_lock

    for _ in range(20):
        shutil.rmtree(path, ignore_errors=True)
        lakedex.write(
            path, pa.table({"id": [0], "ts": [1], "part": ["a"]}), key="id", precombine="ts", partition_by="part"
        )
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as writer:
            try:
                while not is_writing() and writer.poll() is None:
                    time.sleep(0.0005)
                writer.send_signal(signal.SIGSTOP)
                time.sleep(0.05)
                if is_writing():
                    yield writer
                    return
            finally:
                writer.kill()
    raise AssertionError("the write always ended before it could be stopped")

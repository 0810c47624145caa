"""What every suite needs: its settings, a clean process, a clock, sizes and a table to print."""

import multiprocessing
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    data: Path  # The workload's files
    work: Path  # An empty folder on the disk under test
    rows: int
    repeat: int
    engines: Sequence[str]  # Empty for the suite's own choice
    options: dict[str, str]  # For lakedex
    steps: Sequence[str] = ()  # Of the S3 suite; empty for all
    traces: bool = False  # Whether the S3 suite prints each request


def in_new_process(function: Callable[..., T], *arguments: Any) -> T:
    """So that peak memory is that of one job."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(function: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    os.sync()  # No run pays for the writes of the one before.
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def peak_bytes(pid: str = "self") -> int:
    """The highest resident size so far, of a process and of its children, such as a JVM."""
    own = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024
    children = [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]
    return own + sum(map(peak_bytes, children))


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def restore(original: Path, copy: Path) -> None:
    """Every engine's files are immutable, and so are linked, but for a catalog's database."""
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(original, copy, copy_function=lambda a, b: (shutil.copy if a.endswith(".db") else os.link)(a, b))


def print_table(title: str, rows: Sequence[dict[str, str]]) -> None:
    """As Markdown, aligned."""
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |", flush=True)

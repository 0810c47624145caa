"""Copy-on-write `trickle` beside the least that it could cost: copying the files that it touches, and syncing them."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lakedex
from bench.measure import Settings, print_table, restore, timed
from bench.writers import make_writer


def copy_and_sync(file: Path) -> None:
    with file.open("rb") as source, file.with_suffix(".copy").open("wb") as copy:
        while os.copy_file_range(source.fileno(), copy.fileno(), 1 << 30):
            pass
        os.fsync(copy.fileno())


def copy_all(files: list[Path]) -> None:
    with ThreadPoolExecutor(len(files)) as pool:
        list(pool.map(copy_and_sync, files))


def run_floor(settings: Settings) -> None:
    writer, table, loaded = make_writer("lakedex", settings.options), settings.work / "table", settings.work / "loaded"
    writer.load(settings.data / "base.parquet", loaded)
    upserts, copies = [], []
    for _ in range(settings.repeat):
        restore(loaded, table)
        upserts.append(timed(writer.upsert, settings.data / "trickle.parquet", table)[0])
        parents = [group.slices[0].base for group in lakedex.open(table).files() if len(group.slices) > 1]
        restore(loaded, table)
        copies.append(timed(copy_all, [table / base.path for base in parents if base])[0])
    ours, least = min(upserts), min(copies)
    times = {"trickle": f"{ours:.3f} s", "Copy and sync": f"{least:.3f} s", "Ratio": f"{ours / least:.2f}"}
    print_table("The floor of copy-on-write, in turns", [times])

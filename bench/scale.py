"""Time and peak memory of the command under a limit of 1 GB, on the workload and on one of a tenth of its rows."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import lakedex
from bench import workload
from bench.measure import Settings, in_new_process, print_table, restore, timed

LAYOUT = ["--key", "id", "--precombine", "ts", "--partition-by", "day", "--operation", "bulk_insert"]
# The peak of a child of this process would start from this process's size.
MEASURE = (
    "import resource as r, subprocess, sys; subprocess.check_call(sys.argv[1:], stdout=-3); print(r.getrusage(-1)[2])"
)

Figures = tuple[float, int]


def run_command(*arguments: str | Path, limit: str = "1GB") -> Figures:
    """Its seconds, and its peak resident bytes."""
    command = [sys.executable, "-S", "-c", MEASURE, Path(sys.executable).with_name("lakedex"), *arguments]
    seconds, output = timed(subprocess.check_output, [*command, "--memory-limit", limit])
    print(f"{seconds:.2f} s, {int(output) // 1000} MB:", *arguments[:3], file=sys.stderr)
    return seconds, int(output) * 1024


def run_steps(
    data: Path, work: Path, repeat: int, table_type: str, index: str, format: str = "hudi"
) -> Iterator[tuple[str, Figures]]:
    table, loaded = work / "table", work / "loaded"
    yield (
        "load",
        run_command(
            "write",
            loaded,
            data / "base.parquet",
            *LAYOUT,
            "--type",
            table_type,
            "--index",
            index,
            "--table-format",
            format,
        ),
    )
    for batch in (*workload.BATCHES, "whole"):
        runs = []
        for _ in range(1 if batch == "whole" else repeat):
            restore(loaded, table)
            runs.append(run_command("write", table, data / f"{batch}.parquet"))
        yield batch, (min(seconds for seconds, _ in runs), max(peak for _, peak in runs))
        if batch == "whole" and table_type == "mor":
            yield "compaction after that", run_command("compact", table)
    rows = lakedex.open(table).scan(
        ["id", "ts", "rider", "driver", "city", "status", "lat", "lon", "km", "fare", "day"]
    )
    if workload.digest(rows) != workload.digest_of_file(data / "whole.parquet"):
        raise SystemExit("the rows are wrong")
    if index == "simple" and format == "hudi":
        restore(loaded, table)
        yield "covering index", run_command("index", "create", table, "i", "--on", "rider", "--include", "ts,fare")
        restore(loaded, table)
        enable = "hoodie.metadata.record.index.enable=true"
        yield "record index, with trickle", run_command("write", table, data / "trickle.parquet", "-o", enable)
    for folder in (table, loaded):
        shutil.rmtree(folder)


def run_scale(settings: Settings) -> None:
    small = settings.data.with_name(f"trips-{settings.rows // 10}")
    if not (small / "scatter.parquet").exists():
        in_new_process(workload.generate, small, settings.rows // 10)
    for data in (small, settings.data):
        if not (data / "whole.parquet").exists():
            in_new_process(workload.generate_whole, data)
    lines = []
    for engine in settings.engines or ["lakedex:cow:simple", "lakedex:mor:record", "lakedex:mor:key:delta"]:
        kind = engine.split(":")[1:]
        few, many = (dict(run_steps(data, settings.work, settings.repeat, *kind)) for data in (small, settings.data))
        lines += [
            {
                "Table": ", ".join(kind),
                "Step": step,
                f"{settings.rows // 10:,} rows": f"{few[step][0]:.2f} s",
                f"{settings.rows:,} rows": f"{seconds:.2f} s",
                "Growth": f"{seconds / few[step][0]:.1f}",
                "Peak": f"{peak / 1e9:.2f} GB",
            }
            for step, (seconds, peak) in many.items()
        ]
    print_table("Under a memory limit of 1 GB; only the three small upserts are repeated", lines)

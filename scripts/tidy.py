"""Runs clang-tidy, on all cores, over the given files and folders or else over the whole project."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compilations import ROOT, compilations

FOLDERS = [ROOT / name for name in ("src", "cli", "python", "tests", "examples", "bench")]


def tidy(database: str, file: str) -> bool:
    command = [str(Path(sys.executable).with_name("clang-tidy")), "--quiet", "-p", database, file]
    command.append(f"--config-file={ROOT / '.clang-tidy'}")
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", help="a configured build folder")
    parser.add_argument("paths", nargs="*", type=Path, default=FOLDERS)
    arguments = parser.parse_args()

    entries = list(compilations(arguments.build, arguments.paths, keeps_groups=True))
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(entries))
        clean = sum(pool.map(lambda entry: tidy(database, entry["file"]), entries))
    print(f"clang-tidy: {clean} of {len(entries)} compilations are clean")
    return 0 if entries and clean == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main())

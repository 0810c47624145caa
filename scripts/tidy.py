"""Runs clang-tidy, on all cores, over the given files and folders or else over the whole project."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = [ROOT / name for name in ("src", "cli", "python", "tests", "examples")]
# Clang cannot use GCC's precompiled header, and going without it exposes missing includes.
GCC_ONLY = re.compile(r" (-include \S*cmake_pch\S*|-fpch-preprocess|-fvect-cost-model=\S*|-Winvalid-pch|-Werror|-O\S)")


def tidy(database: str, file: str) -> bool:
    command = [str(Path(sys.executable).with_name("clang-tidy")), "--quiet", "-p", database, file]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", help="a configured build folder")
    parser.add_argument("paths", nargs="*", type=Path, default=FOLDERS)
    arguments = parser.parse_args()

    entries = [
        entry | {"command": GCC_ONLY.sub("", entry["command"])}
        for entry in json.loads((arguments.build / "compile_commands.json").read_text())
        if any(Path(entry["file"]).is_relative_to(path.resolve()) for path in arguments.paths)
    ]
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(entries))
        clean = sum(pool.map(lambda entry: tidy(database, entry["file"]), entries))
    print(f"clang-tidy: {clean} of {len(entries)} files are clean")
    return 0 if entries and clean == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main())

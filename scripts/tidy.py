"""Runs clang-tidy, on all cores, over the given files and folders or else over the whole project."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = [ROOT / name for name in ("src", "cli", "python", "tests", "examples")]
# Clang cannot use GCC's precompiled header, and going without it exposes missing includes.
GCC_ONLY = re.compile(r" (-include \S*cmake_pch\S*|-fpch-preprocess|-fvect-cost-model=\S*|-Winvalid-pch|-Werror|-O\S)")


def tidy(database: str, file: str) -> bool:
    command = [str(Path(sys.executable).with_name("clang-tidy")), "--quiet", "-p", database, file]
    command.append(f"--config-file={ROOT / '.clang-tidy'}")
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def sources_of(entry: dict[str, str]) -> list[str]:
    """What one compilation takes: a file, or the files of a group."""
    if "/Unity/" not in entry["file"]:
        return [entry["file"]]
    return re.findall(r'^#include "(.+)"', Path(entry["file"]).read_text(), re.MULTILINE)


def compilations(build: Path, paths: list[Path]) -> Iterator[dict[str, str]]:
    """Those of the files under `paths`. A group that lies wholly there is checked as one."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        sources = sources_of(entry)
        wanted = [source for source in sources if any(Path(source).is_relative_to(path.resolve()) for path in paths)]
        for file in [entry["file"]] if wanted == sources else wanted:
            yield entry | {"file": file, "command": GCC_ONLY.sub("", entry["command"]).replace(entry["file"], file)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", help="a configured build folder")
    parser.add_argument("paths", nargs="*", type=Path, default=FOLDERS)
    arguments = parser.parse_args()

    entries = list(compilations(arguments.build, arguments.paths))
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(entries))
        clean = sum(pool.map(lambda entry: tidy(database, entry["file"]), entries))
    print(f"clang-tidy: {clean} of {len(entries)} compilations are clean")
    return 0 if entries and clean == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Compiles C++ files one by one. In a group, a file can get from its neighbours a header that it fails to include.

Without paths, it takes the files that differ from origin/main or, if none does, those of the last commit.
A changed header stands for the source file beside it.
"""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compilations import ROOT, compilations


def changed_since(commit: str) -> list[Path]:
    """Empty if this clone lacks the commit."""
    command = ["git", "diff", "--name-only", "-z", "--merge-base", commit]
    names = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout.split("\0")
    return [(ROOT / name).with_suffix(".cc") for name in names if name.endswith((".h", ".cc"))]


def compiles(entry: dict[str, str]) -> bool:
    command = f"{entry['command']} -fsyntax-only -w"
    return subprocess.run(command, shell=True, cwd=entry["directory"], check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", help="a configured build folder")
    parser.add_argument("paths", nargs="*", type=Path)
    arguments = parser.parse_args()

    paths = arguments.paths or changed_since("origin/main") or changed_since("HEAD~")
    entries = list(compilations(arguments.build, paths, keeps_groups=False))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(compiles, entries))
    print(f"{passed} of {len(entries)} files compile alone")
    return 0 if passed == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main())

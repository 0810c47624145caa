"""The compiler's commands, as CMake records them in a build folder."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Clang cannot use GCC's precompiled header, and going without it exposes missing includes.
_LEFT_OUT = re.compile(r" (-include \S*cmake_pch\S*|-fpch-preprocess|-fvect-cost-model=\S*|-Winvalid-pch|-Werror|-O\S)")


def _sources_of(entry: dict[str, str]) -> list[str]:
    """What one compilation takes: a file, or the files of a group."""
    if "/Unity/" not in entry["file"]:
        return [entry["file"]]
    return re.findall(r'^#include "(.+)"', Path(entry["file"]).read_text(), re.MULTILINE)


def compilations(build: Path, paths: list[Path], *, keeps_groups: bool) -> Iterator[dict[str, str]]:
    """One for each file under `paths`. With `keeps_groups`, a group that lies wholly there stays one."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        sources = _sources_of(entry)
        wanted = [source for source in sources if any(Path(source).is_relative_to(path.resolve()) for path in paths)]
        for file in [entry["file"]] if keeps_groups and wanted == sources else wanted:
            yield entry | {"file": file, "command": _LEFT_OUT.sub("", entry["command"]).replace(entry["file"], file)}

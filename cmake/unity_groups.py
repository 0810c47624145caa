"""Keeps the plans by which source files compile in groups. A plan has a line for each file: its group and its path.

    unity_groups.py plan PLAN SOURCE...   Writes a plan.
    unity_groups.py prune PLAN...         Takes out the files edited since, so that the next edit compiles one file.

Compiling the templates that every file instantiates is most of the cost of a build, and a group pays it once. Two files
are kept apart if one has a private name that the other uses, or gets from a header.
"""

import functools
import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT / "include", ROOT / "src", ROOT / "tests/cpp", ROOT / "cli", ROOT / "python/native"]
GROUP_FILES = 20

# Formatted code declares what belongs to a namespace in the first column.
DECLARATION = re.compile(
    r"^(?:(?:class|struct|enum class|enum|namespace) (\w+)|using [\w:]*::(\w+);"
    r"|\w[^(=;{\n]*?(?<![\w:])(\w+)(?:\(| =|;|\{))",
    re.MULTILINE,
)


@functools.cache
def code_of(file: Path) -> str:
    return re.sub(r'//.*|"(?:\\.|[^"\\\n])*"', "", file.read_text())


def declared(code: str) -> set[str]:
    return {"".join(names) for names in DECLARATION.findall(code)}


@functools.cache
def from_headers(file: Path) -> frozenset[str]:
    names: set[str] = set()
    for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
        for header in (folder / name for folder in INCLUDE_FOLDERS if (folder / name).exists()):
            names |= declared(code_of(header)) | from_headers(header)
    return frozenset(names)


@dataclass
class Names:
    private: set[str]
    seen: set[str]
    aliases: dict[str, str]  # Files may repeat one, if they mean the same by it.
    files: int = 1

    @staticmethod
    def of(file: Path) -> "Names":
        code = code_of(file)
        hidden = "".join(re.findall(r"^namespace \{\n(.*?)^\}  $", code, re.MULTILINE | re.DOTALL))
        lines = re.findall(r"^(?:using |namespace \w+ =).*", code, re.MULTILINE)
        aliases = {name: line for line in lines for name in declared(line)}
        seen = set(re.findall(r"(?<![\w.])(?<!->)(?<!::)\w+", code)) | from_headers(file)
        return Names((declared(hidden) - {"TEST", "TEST_F", "TEST_P"}) | set(aliases), seen, aliases)

    def fits(self, other: "Names") -> bool:
        shared = {name for name, line in self.aliases.items() if other.aliases.get(name) == line}
        return (self.private & (other.seen | other.private)) | (other.private & self.seen) <= shared

    def add(self, other: "Names") -> None:
        self.private |= other.private
        self.seen |= other.seen
        self.aliases |= other.aliases
        self.files += 1


def write_plan(plan: Path, sources: list[Path]) -> None:
    groups: list[Names] = []
    lines = []
    for source in sources:
        names = Names.of(source)
        fitting = (number for number, group in enumerate(groups) if group.files < GROUP_FILES and group.fits(names))
        chosen = next(fitting, len(groups))
        if chosen == len(groups):
            groups.append(names)
        else:
            groups[chosen].add(names)
        lines.append(f"{chosen} {source}\n")
    plan.write_text("".join(lines))


def prune(plan: Path) -> None:
    def is_unedited(line: str) -> bool:
        source = Path(line.rstrip("\n").partition(" ")[2])
        return source.exists() and source.stat().st_mtime <= plan.stat().st_mtime

    lines = plan.read_text().splitlines(keepends=True)
    if (kept := list(filter(is_unedited, lines))) != lines:
        plan.write_text("".join(kept))


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[2:]]
    if sys.argv[1] == "plan":
        write_plan(paths[0], paths[1:])
    else:
        for path in filter(Path.exists, paths):
            prune(path)

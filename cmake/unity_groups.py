"""Prints a group number for each given source, as a CMake list, such that the files of a group can compile as one.

Instrumenting the templates that every file instantiates is most of the cost of a sanitizer build, and a group pays it
once. Two files are kept apart if one has a private name that the other uses, or gets from a header.
"""

import functools
import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT / "include", ROOT / "src", ROOT / "tests/cpp"]
GROUP_FILES = 40

# Formatted code declares what belongs to a namespace in the first column.
DECLARATION = re.compile(
    r"^(?:(?:class|struct|enum class|enum|namespace) (\w+)|using [\w:]*::(\w+);|\w[^(=;{\n]*?(?<![\w:])(\w+)(?:\(| =|;|\{))",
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


def main() -> None:
    groups: list[Names] = []
    numbers = []
    for names in (Names.of(Path(file)) for file in sys.argv[1:]):
        fitting = (number for number, group in enumerate(groups) if group.files < GROUP_FILES and group.fits(names))
        numbers.append(next(fitting, len(groups)))
        if numbers[-1] == len(groups):
            groups.append(names)
        else:
            groups[numbers[-1]].add(names)
    print(";".join(map(str, numbers)))


if __name__ == "__main__":
    main()

"""Includes point one way: each folder uses only those before it in LAYERS."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = "lakedex base storage shuffle expr format hbase source write_index index query write catalog ddl api".split()  # noqa: SIM905


def wrong_includes(layer, text):
    folders = re.findall(r'^#include "([\w.]+)/', text, re.MULTILINE)
    return [folder for folder in folders if folder not in ["report", *LAYERS[: LAYERS.index(layer) + 1]]]


def wrong_includes_under(folder, layer):
    sources = [file for file in folder.rglob("*") if file.suffix in (".h", ".cc")]
    found = {str(file.relative_to(ROOT)): wrong_includes(layer, file.read_text()) for file in sources}
    return {file: folders for file, folders in found.items() if folders}


def test_the_rule_sees_an_include_that_points_down():
    assert wrong_includes("format", '#include "base/a.h"\n#include "write/b.h"\n#include "../c.h"') == ["write", ".."]


@pytest.mark.parametrize("folder", sorted((ROOT / "src").iterdir()), ids=lambda folder: folder.name)
def test_a_folder_uses_only_those_above_it(folder):
    assert wrong_includes_under(folder, folder.name) == {}


@pytest.mark.parametrize("folder", ["include", "cli", "python", "examples"])
def test_the_outside_uses_the_public_api_alone(folder):
    assert wrong_includes_under(ROOT / folder, "lakedex") == {}

"""The tables in tests/data, which the real tools wrote, under the checks of support/conformance.py."""

import json
from pathlib import Path

import pytest

import lakedex
from support import conformance
from support.indexes import KINDS

DATA = Path(__file__).parents[1] / "data"


def tables(*formats):
    return [file.name.split(".")[0] for kind in formats for file in sorted(DATA.glob(f"{kind}/*.tar.gz"))]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("check", ["read", "replay", "resume"])
@pytest.mark.parametrize("name", tables("hudi"))
def test_conforms(golden, name, check):
    root = golden(name)
    getattr(conformance, check)(json.loads((root / "case.json").read_text()), root)
    if check == "resume":
        options = conformance.writer_options(json.loads((root / "case.json").read_text()))
        assert lakedex.open(root / "table", options=options).check().problems == []


@pytest.mark.parametrize("name", tables("hudi", "delta", "iceberg"))
def test_conforms_with_each_kind_of_index(golden, name):
    root = golden(name)
    conformance.indexed(json.loads((root / "case.json").read_text()), root, KINDS)

"""The tables in tests/data, which the real tools wrote, under the checks of support/conformance.py."""

import json
from pathlib import Path

import pytest

from support import conformance
from support.indexes import KINDS

DATA = Path(__file__).parents[1] / "data"

# For each table, the checks that it passes.
PASSES = {
    "v9_cow_basic": "read replay resume",
    "v9_cow_bloom": "read replay resume",
    "v9_cow_archived": "read replay resume",
    "v9_cow_complex_keys": "read replay resume",
    "v9_cow_failed_writes": "read replay resume",
    "v9_mor_all_types": "read replay resume",
    "v9_mor_bucket": "read replay resume",
    "v9_mor_consistent_bucket": "read replay resume",
    "v9_mor_global_simple": "read replay resume",
    "v9_mor_pending_compaction": "read replay resume",
    "v9_mor_simple": "read replay resume",
    "v8_cow_global_simple": "read replay resume",
    "v8_mor_global_bloom": "read replay resume",
    "v9_cow_replace": "read replay resume",
    "v9_mor_schema_evolution": "read",
    "v9_cow_record_index": "read replay resume",
    "v9_mor_partitioned_record_index": "read replay resume",
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "check"), [(name, check) for name, checks in PASSES.items() for check in checks.split()]
)
def test_conforms(golden, name, check):
    root = golden(name)
    getattr(conformance, check)(json.loads((root / "case.json").read_text()), root)


INDEXED = [
    *PASSES,
    *(file.name.split(".")[0] for kind in ("delta", "iceberg") for file in sorted(DATA.glob(f"{kind}/*.tar.gz"))),
]


@pytest.mark.parametrize("name", INDEXED)
def test_conforms_with_each_kind_of_index(golden, name):
    root = golden(name)
    conformance.indexed(json.loads((root / "case.json").read_text()), root, KINDS)

"""Overwrites and services in any order, under every index, on every table version."""

import pytest

from support.upkeep import Upkeep
from support.upserts import SETUPS

CASES = [
    (setup, version) for setup in SETUPS for version in (6, 8, 9) if version == 9 or setup.index != "partitioned_record"
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("setup", "version"), CASES, ids=str)
def test_matches_a_plain_map(path, setup, version):
    Upkeep(path, setup, version, seed=f"{setup}-{version}").run()

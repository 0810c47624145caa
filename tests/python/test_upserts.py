"""Every index that needs no server, on both table types. LAKEDEX_SEEDS=N runs more of the random comparisons."""

import os

import pytest

from support.upserts import ALL_SETUPS, cases_for, run_case, run_model


@pytest.mark.parametrize(
    ("setup", "name"), [(setup, name) for setup in ALL_SETUPS for name in cases_for(setup)], ids=str
)
def test_case(path, setup, name):
    run_case(path, setup, name)


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAKEDEX_SEEDS", "3"))))
@pytest.mark.parametrize("setup", ALL_SETUPS, ids=str)
def test_matches_the_model(path, setup, seed):
    run_model(path, setup, seed)

"""Tests here have a real Hive 2.3 as their judge, and share one metastore."""

import pytest

from support.hive import Hive


@pytest.fixture(scope="session")
def hive(tmp_path_factory):
    with Hive(tmp_path_factory.mktemp("hive")).metastore() as running:
        yield running

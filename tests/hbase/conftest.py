"""Tests against a real HBase. Hudi dropped this index after 1.0, so they need a Spark, and a process, of their own."""

import pytest

from support.hbase import running_hbase


@pytest.fixture(scope="session")
def hbase(tmp_path_factory):
    with running_hbase(tmp_path_factory.mktemp("hbase")) as server:
        server.run("create", "keys", "_s", "b", "k2")
        yield server


@pytest.fixture
def options(hbase):
    """Those for an empty index table of three regions, named "keys"."""
    hbase.run("clear", "keys")
    return hbase.options("keys")

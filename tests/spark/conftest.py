"""Tests here have real Spark, with Hudi, as their judge. They share one session, since starting one takes seconds."""

import pytest

from support.spark import RELEASE, Hudi, start_spark


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    session = start_spark(RELEASE, tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture(scope="session")
def hudi(spark, tmp_path_factory):
    return Hudi(spark, tmp_path_factory.mktemp("exchange"))

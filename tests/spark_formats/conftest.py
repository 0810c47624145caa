"""Tests here have real Spark, with Delta Lake, as their judge. They share one session."""

import pytest

from support.spark import Exchange, start_spark_with_formats


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    session = start_spark_with_formats(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture(scope="session")
def exchange(spark, tmp_path_factory):
    return Exchange(spark, tmp_path_factory.mktemp("exchange"))

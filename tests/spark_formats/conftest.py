"""Tests here have real Spark, with Delta Lake and Iceberg, as their judge. They share one session."""

import pytest

from support.catalogs import iceberg_rest
from support.spark import Exchange, start_spark_with_formats


@pytest.fixture(scope="session")
def rest(tmp_path_factory):
    """The URI of Spark's catalog `rest`."""
    with iceberg_rest(tmp_path_factory.mktemp("rest")) as uri:
        yield uri


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """The warehouse of Spark's catalog `folders`, whose tables have a version hint."""
    return tmp_path_factory.mktemp("folders")


@pytest.fixture(scope="session")
def spark(tmp_path_factory, rest, folders):
    session = start_spark_with_formats(tmp_path_factory.mktemp("spark"), rest, folders)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def exchange(spark, tmp_path_factory):
    return Exchange(spark, tmp_path_factory.mktemp("exchange"))

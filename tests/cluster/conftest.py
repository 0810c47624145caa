"""Tests here run lakedex inside real Spark, with two executor processes and no jar but Spark's own."""

import uuid

import pytest
from bench import s3

from support.spark import start_cluster


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    session = start_cluster(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory):
    with s3.seaweedfs(tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture(params=["disk", "s3"])
def place(request, path):
    """The arguments that name a new table, for `lakedex.open` and the like."""
    if request.param == "disk":
        return {"path": path}
    options = s3.storage_options(request.getfixturevalue("s3_port"))
    return {"path": f"s3://{s3.BUCKET}/{uuid.uuid4().hex}/table", "storage_options": options}

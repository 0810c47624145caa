"""Tests here have real catalog servers as their judges. No credential or endpoint of the machine is used."""

import uuid

import boto3
import pytest

from support import catalogs
from support.aws import no_aws_settings  # noqa: F401


@pytest.fixture(scope="session")
def rest(tmp_path_factory):
    with catalogs.iceberg_rest(tmp_path_factory.mktemp("rest")) as uri:
        yield uri


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    with catalogs.moto(tmp_path_factory.mktemp("moto")) as uri:
        yield uri


@pytest.fixture
def glue(moto, monkeypatch, no_aws_settings):  # noqa: F811
    """A front for moto, which the environment names; its `client` is boto3's."""
    with catalogs.Front(moto) as front:
        catalogs.check_glue_versions(front)
        settings = {
            "ENDPOINT_URL_GLUE": front.uri,
            "ENDPOINT_URL_S3": moto,
            "ACCESS_KEY_ID": "the-key",
            "SECRET_ACCESS_KEY": "the-secret",
            "REGION": "eu-west-1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        front.client = boto3.Session().client("glue", "eu-west-1")
        yield front


@pytest.fixture(scope="session", params=[3, 4], ids=["hive3", "hive4"])
def metastore(tmp_path_factory, request):
    with catalogs.metastore(tmp_path_factory.mktemp("metastore"), request.param) as uri:
        yield uri


@pytest.fixture
def database():
    """A name that no other test has."""
    return f"d{uuid.uuid4().hex[:12]}"

"""Tests here have a real S3 server as their judge, behind a proxy. No credential or endpoint of the machine is used."""

import uuid

import pyarrow.fs
import pytest
from bench import s3 as services

import lakedex
from support.aws import no_aws_settings  # noqa: F401


@pytest.fixture(scope="session")
def server_port(tmp_path_factory):
    with services.seaweedfs(tmp_path_factory.mktemp("s3")) as port:
        yield port


class Place:
    """A prefix of its own on the server, for one table."""

    def __init__(self, server_port, proxy):
        self.proxy = proxy
        self.key = f"{services.BUCKET}/{uuid.uuid4().hex}/table"
        self.uri = f"s3://{self.key}"
        self.options = services.storage_options(proxy.port)
        self.sdk = services.file_system(server_port)

    @property
    def flags(self):
        return [part for name, value in self.options.items() for part in ("-o", f"lakedex.storage.{name}={value}")]

    def write(self, rows, **arguments):
        return lakedex.write(self.uri, rows, storage_options=self.options, **arguments)

    def open(self, **arguments):
        return lakedex.open(self.uri, storage_options=self.options, **arguments)

    def rows(self):
        return sorted(tuple(row.values()) for row in self.open().scan().to_arrow().to_pylist())

    def upload(self, folder):
        for file in folder.rglob("*"):
            if file.is_file() and not (file.name.startswith(".") and file.suffix == ".crc"):
                self.put(file.relative_to(folder), file.read_bytes())

    def put(self, name, content):
        with self.sdk.open_output_stream(f"{self.key}/{name}", compression=None) as out:
            out.write(content)

    def objects(self):
        listed = self.sdk.get_file_info(pyarrow.fs.FileSelector(self.key, recursive=True, allow_not_found=True))
        files = [info.path for info in listed if info.is_file]
        return {path.removeprefix(self.key + "/"): self.sdk.open_input_file(path).read() for path in files}


@pytest.fixture
def s3(server_port, no_aws_settings):  # noqa: F811
    with services.Proxy(server_port) as proxy:
        yield Place(server_port, proxy)

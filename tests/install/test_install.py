"""Each way to install lakedex, used away from the checkout. ccache supplies the object files of `make build`."""

import os
import subprocess
import sys

import pytest

from support.manual import ROOT, examples, furnish

BUILD = ROOT / os.environ.get("LAKEDEX_BUILD", "build/release")
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
MAIN_JOB = """
import lakedex
table = lakedex.open("trips")
table.create_index("by_fare", "fare")
assert table.scan(where="fare > 2").to_arrow().to_pylist() == [{"id": 1, "fare": 2.5}]
"""


def run(*command, **arguments):
    subprocess.run(command, check=True, **arguments)


def asks_the_aws_sdk(*command, home):
    """Whether the command, given a location on S3, gets as far as the SDK's finding no credentials."""
    settings = {"HOME": home, "AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:1"}
    result = subprocess.run([*command, "s3://lake/trips"], env=settings, capture_output=True, text=True)
    return "there are no S3 credentials" in result.stderr


@pytest.fixture
def package(tmp_path):
    """What pip is to install. From git it builds in isolation, and so compiles everything."""
    if os.environ.get("LAKEDEX_INSTALL_FROM") == "git":
        return f"git+file://{ROOT}"
    settings = ["-C", "build-dir=build/wheel", "-C", "cmake.define.LAKEDEX_TESTS=ON"]
    wheel = ["wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, *settings, ROOT]
    run(sys.executable, *PIP, *wheel, env={"CXX": "c++"} | os.environ)
    return next(tmp_path.glob("*.whl"))


def test_the_package_and_the_command(package, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    run(programs / "python", *PIP, "install", package)
    write = ["write", "trips", "-", "--format", "csv", "--key", "id"]
    run(programs / "lakedex", *write, input=b"id,fare\n1,2.5\n", cwd=tmp_path)
    run(programs / "python", "-c", MAIN_JOB, cwd=tmp_path)
    run(programs / "lakedex", "sql", "-e", "SHOW TABLES", cwd=tmp_path)
    assert asks_the_aws_sdk(programs / "lakedex", "read", home=tmp_path)
    assert asks_the_aws_sdk(programs / "python", "-c", "import lakedex, sys; lakedex.open(sys.argv[1])", home=tmp_path)


def test_a_program_finds_the_installed_library(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix", stdout=subprocess.DEVNULL)
    shown = examples("compiler")
    (project,) = (example.code for example in shown if example.language == "cmake")
    statements = "".join(f"{{\n{example.code}}}\n" for example in shown if example.language == "cpp")
    (tmp_path / "CMakeLists.txt").write_text(project)
    (tmp_path / "main.cc").write_text(f"#include <lakedex/lakedex.h>\nint main() {{\n{statements}}}\n")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    run("cmake", "--build", tmp_path / "build")
    table = furnish(tmp_path)["table"]
    run(tmp_path / "build/app", cwd=tmp_path)
    assert len(table.history()) == 2
    run(tmp_path / "prefix/bin/lakedex", "check", "trips", cwd=tmp_path)
    assert asks_the_aws_sdk(tmp_path / "prefix/bin/lakedex", "read", home=tmp_path)

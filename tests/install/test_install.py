"""Each way to install lakedex, used away from the checkout. ccache supplies the object files of `make build`."""

import os
import subprocess
import sys
import zipfile

import pytest

from support.manual import ROOT, examples, furnish

BUILD = ROOT / os.environ.get("LAKEDEX_BUILD", "build/release")
OLDEST_PYARROW = "18.0.0"
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
MAIN_JOB = """
import lakedex
import pyarrow.compute as pc
table = lakedex.open("trips")
table.create_index("by_fare", "fare")
assert table.scan(where="fare > 2").to_arrow().to_pylist() == [{"id": 1, "fare": 2.5}]
assert table.scan(where=pc.field("fare") * 2 == 5).count_rows() == 1
"""


def run(*command, **arguments):
    subprocess.run(command, check=True, **arguments)


def asks_the_aws_sdk(*command, home):
    """Whether the command, given a location on S3, gets as far as the SDK's finding no credentials."""
    settings = {"HOME": home, "AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:1"}
    result = subprocess.run([*command, "s3://lake/trips"], env=settings, capture_output=True, text=True)
    return "there are no S3 credentials" in result.stderr


def new_environment(folder, *packages):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", *PIP, "install", *packages)
    return folder / "bin"


def use(programs, folder):
    write = ["write", "trips", "-", "--input-format", "csv", "--key", "id"]
    run(programs / "lakedex", *write, input=b"id,fare\n1,2.5\n", cwd=folder)
    run(programs / "python", "-c", MAIN_JOB, cwd=folder)
    run(programs / "lakedex", "sql", "-e", "SELECT 1", cwd=folder)
    assert asks_the_aws_sdk(programs / "lakedex", "read", home=folder)
    assert asks_the_aws_sdk(programs / "python", "-c", "import lakedex, sys; lakedex.open(sys.argv[1])", home=folder)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """An environment with an old pyarrow, into which pip has built the last commit; and the wheel that pip kept."""
    folder = tmp_path_factory.mktemp("from_git")
    programs = new_environment(folder / "venv", f"pyarrow=={OLDEST_PYARROW}")
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    # With the paths and flags of `make build`, ccache has the object files.
    settings = [
        "--config-settings",
        "build-dir=build/wheel",
        "--config-settings",
        "cmake.define.LAKEDEX_TESTS=ON",
        "--cache-dir",
        folder / "cache",
    ]
    install = ["install", *settings, f"git+file://{ROOT}@{commit}"]
    run(programs / "python", *PIP, *install, env={"CXX": "c++", "CC": "cc"} | os.environ)
    return programs, next((folder / "cache").rglob("lakedex-*.whl"))


def test_it_joins_an_environment_with_another_pyarrow(from_git, tmp_path):
    programs, _ = from_git
    run(programs / "python", "-c", f"import pyarrow; assert pyarrow.__version__ == '{OLDEST_PYARROW}'")
    use(programs, tmp_path)


def test_the_wheel_has_the_notices_of_arrow(from_git):
    names = zipfile.ZipFile(from_git[1]).namelist()
    assert {"LICENSE.txt", "NOTICE.txt"} <= {name.rpartition("/")[2] for name in names if "/licenses/arrow/" in name}


def test_auditwheel_makes_it_portable(from_git, tmp_path):
    tools = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    run("auditwheel", "repair", "--zip-compression-level", "0", "--wheel-dir", tmp_path, from_git[1], env=tools)
    (wheel,) = tmp_path.glob("*manylinux*.whl")
    assert not any("lakedex.libs" in name for name in zipfile.ZipFile(wheel).namelist())  # It had to add no library.
    use(new_environment(tmp_path / "venv", wheel), tmp_path)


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

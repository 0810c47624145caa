#!/bin/bash
# Builds a wheel, installs it in a new environment, and uses the package and the command away from the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# With the compiler, headers and flags of `make build`, ccache supplies every object file.
CXX=${CXX:-c++} .venv/bin/pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation --wheel-dir "$scratch" \
  --config-settings build-dir=build/wheel --config-settings cmake.define.LAKEDEX_TESTS=ON .
.venv/bin/python -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check "$scratch"/lakedex-*.whl

cd "$scratch"
printf 'id,fare\n1,2.5\n' | venv/bin/lakedex write trips - --format csv --key id
venv/bin/python -c '
import lakedex
assert lakedex.open("trips").scan().to_arrow().to_pylist() == [{"id": 1, "fare": 2.5}]'
echo "The wheel installs and works."

#!/bin/bash
# link-into-venv.sh BUILD_DIR: makes .venv's package and command links to the sources and to that build.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath "$1")
package=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/lakedex

rm -rf "$package"
cp -rs "$PWD/python/lakedex" "$package"
ln -s "$build"/python/_native.*.so "$package"
ln -sf "$build/cli/lakedex" .venv/bin/lakedex

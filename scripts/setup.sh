#!/bin/bash
# setup.sh GROUP...: installs what is missing for build, test, lint, sanitize, oldest, install, browser, services or bench.
# System packages come from apt; Python packages, which pyproject.toml lists by group, go into .venv.
set -euo pipefail
cd "$(dirname "$0")/.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lakedex

apt_install() {
  if ! command -v apt-get >/dev/null; then
    echo "note: there is no apt here. Make sure of the equivalents of: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

python_is_complete() {
  python3 -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null
}

pip_install() {
  if [[ ! -x .venv/bin/pip ]]; then
    python_is_complete || apt_install python3 python3-dev python3-venv
    python3 -m venv .venv
  fi
  local wanted stamp=.venv/installed-$1
  wanted=$(sed -n "/^\[dependency-groups\]/,/^$/{/^$1 = /p}" pyproject.toml)
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  grep -o '"[^"]*"' <<<"$wanted" | tr -d '"' | xargs -d '\n' .venv/bin/pip install --quiet --disable-pip-version-check
  echo "$wanted" >"$stamp"
}

# pip_install_apart FOLDER PACKAGE...: puts an older release, which cannot share .venv with the newer, in the cache.
pip_install_apart() {
  [[ -d $cache/$1 ]] || .venv/bin/pip install --quiet --disable-pip-version-check --no-deps --target "$cache/$1" "${@:2}"
}

# conda_install PACKAGE=VERSION PROGRAM: puts a package of conda-forge, for what Debian lacks, in its own folder of the
# cache. The tests look for PROGRAM under that folder's bin/.
conda_install() {
  local folder=$cache/${1%%=*} tool
  [[ -x $folder/bin/$2 ]] && return
  if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "error: the tests need $1 from conda-forge. Install micromamba, or put $2 in $folder/bin." >&2
    return 1
  fi
  echo "Installing $1" >&2
  "$tool" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$1" >/dev/null
}

for group in "$@"; do
  case $group in
    build)
      apt_install g++ cmake ninja-build ccache mold libfmt-dev nlohmann-json3-dev libcli11-dev libxxhash-dev \
        libcurl4-openssl-dev libssl-dev libpugixml-dev libarchive-dev libdeflate-dev libroaring-dev libprotozero-dev \
        libutfcpp-dev libgtest-dev libgmock-dev tzdata
      ;;
    sanitize)
      apt_install clang-19 libclang-rt-19-dev llvm-19
      continue
      ;;
    oldest)
      pip_install_apart oldest-pyarrow pyarrow==18.0.0 pytz # Without pytz, it tries to import that for every time.
      continue
      ;;
    browser)
      apt_install chromium chromium-driver fonts-dejavu-core
      ;;
    bench)
      conda_install seaweedfs=4.18 weed
      ;;
    services)
      command -v javac >/dev/null || apt_install default-jdk-headless
      command -v mvn >/dev/null || apt_install maven
      apt_install postgresql
      command -v openssl >/dev/null || apt_install openssl
      conda_install seaweedfs=4.18 weed
      conda_install openjdk=8 java  # For Hive 2's command line, and for Hudi 0.12
      ;;
  esac
  pip_install "$group"
  [[ $group != services ]] || pip_install_apart pyspark-3.3.4 pyspark==3.3.4 # For Hudi 0.12
done

#!/bin/bash
# Loads a few trips, upserts into them, and shows the file versions and the rows. `make demo` runs this.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

run() {
  printf '\n$ %s\n' "$*"
  "$@" 2>&1
}

cat >trips.csv <<'ROWS'
id,ts,city,status,fare
1,100,lisbon,completed,12.5
2,100,lisbon,started,
3,100,osaka,completed,31.0
4,100,osaka,started,
ROWS
cat >changes.csv <<'ROWS'
id,ts,city,status,fare
2,160,lisbon,completed,8.75
3,90,osaka,started,
5,170,lisbon,started,
ROWS

run cat trips.csv
run lakedex write trips trips.csv --key id --precombine ts --partition-by city
run cat changes.csv
run lakedex write trips changes.csv
run lakedex history trips
run lakedex files trips
run lakedex read trips

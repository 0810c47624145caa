#!/bin/bash
# fuzz.sh FUZZER SECONDS [TARGET...]: fuzzes each target, or all, for that long, and prints how often it ran.
# The corpus grows beside FUZZER. An input that fails stays there too; once mended, it belongs in tests/data/fuzz/TARGET.
set -euo pipefail
fuzzer=$1 seconds=$2
shift 2

fuzz() {
  local folder
  folder=$(dirname "$fuzzer")/fuzzing/$1
  mkdir -p "$folder/corpus"
  if LAKEDEX_FUZZ_TARGET=$1 LAKEDEX_FUZZ_CORPUS=$folder/corpus "$fuzzer" "$folder/corpus" -artifact_prefix="$folder/" \
    -seed="${LAKEDEX_SEED:-1}" -max_total_time="$seconds" -timeout=30 -malloc_limit_mb=1100 -rss_limit_mb=2560 \
    -print_final_stats=1 >"$folder/log" 2>&1; then
    echo "$1: $(sed -n 's/^stat::number_of_executed_units: *//p' "$folder/log") executions"
  else
    grep -m 1 -A 20 -E 'ERROR|runtime error|Fatal' "$folder/log"
    echo "$1 FAILED; see $folder/log"
    return 1
  fi
}
export -f fuzz
export fuzzer seconds

{ (($#)) && printf '%s\n' "$@" || "$fuzzer"; } | xargs -P "${JOBS:-1}" -I {} bash -c 'fuzz {}'

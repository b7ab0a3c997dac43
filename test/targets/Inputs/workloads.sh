#!/usr/bin/env bash
# Usage: workloads.sh TESSERA CLANG TEMPORARY FLAGS OWN_FLAGS WORKLOAD...
# Each of the benchmark's workloads must be transformed, and give Clang's bits.
# RUN_WITH holds commands to run it with, such as emulators, between commas.
set -euo pipefail
tessera=$1 clang=$2 temporary=$3
read -ra flags <<< "$4"
read -ra own_flags <<< "$5"
IFS=, read -ra runners <<< "${RUN_WITH:-env}"
benchmarks=$(dirname "$0")/../../../utils/benchmarks

"$clang" "${flags[@]}" -c "$benchmarks/harness.c" -o "$temporary.o"
for name in "${@:6}"; do
  inputs=("${flags[@]}" -I "$benchmarks" "$benchmarks/workloads/$name.c" "$temporary.o" -lm)
  "$clang" "${inputs[@]}" -o "$temporary.ref"
  "$tessera" "${own_flags[@]}" -Rpass=tessera "${inputs[@]}" -o "$temporary" 2>&1 | grep transformed
  for size in 3 33 90; do
    export WORKLOAD_SIZE=$size WORKLOAD_ONCE=1
    expected=$(${runners[0]} "$temporary.ref")
    for runner in "${runners[@]}"; do
      got=$($runner "$temporary")
      [[ ${got% * *} == "${expected% * *}" ]] || { echo "$name differs at $size with $runner" && exit 1; }
    done
  done
done

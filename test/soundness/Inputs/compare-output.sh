#!/usr/bin/env bash
# Usage: compare-output.sh TESSERA CLANG TEMPORARY SOURCE [FLAG...]
# Builds SOURCE with Tessera and with Clang, and requires the same output. Every
# plan counts as profitable, so that the kernels run. Prints Tessera's report.
set -euo pipefail
tessera=$1 clang=$2 temporary=$3
shift 3

clang_arguments=()
for argument; do
  [[ $argument == -f*polly* ]] || clang_arguments+=("$argument")
done
"$clang" -w "${clang_arguments[@]}" -lm -o "$temporary.expected"
"$tessera" -fpolly -fpolly-ignore-cost-model -fpolly-report "$@" -lm -o "$temporary" 2>&1
"$temporary.expected" >"$temporary.expected.txt"
"$temporary" >"$temporary.txt"
diff "$temporary.expected.txt" "$temporary.txt" >&2

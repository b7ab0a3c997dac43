#!/usr/bin/env bash
# Usage: check.sh TESSERA CLANG TEMPORARY INSTRUCTION A B C [FLAG...]
# Builds narrow.c for those types. Its assembly must hold the instruction, and
# its results must be Clang's. RUN_WITH names an emulator.
set -euo pipefail
tessera=$1 clang=$2 temporary=$3 instruction=$4
flags=("-DA=$5" "-DB=$6" "-DC=$7" "${@:8}" "$(dirname "$0")/narrow.c")

"$tessera" -O2 -fpolly -S -Wno-unused-command-line-argument "${flags[@]}" -o "$temporary.s"
grep -qE "$instruction" "$temporary.s"
"$clang" "${@:8}" -Wno-unused-command-line-argument "$temporary.s" -o "$temporary"
"$clang" -O1 "${flags[@]}" -o "$temporary.ref"
${RUN_WITH:-} "$temporary" > "$temporary.out"
${RUN_WITH:-} "$temporary.ref" | diff - "$temporary.out"

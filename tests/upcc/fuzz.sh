#!/bin/sh
# Usage: fuzz.sh FUZZER [OPTION]...
# Runs the translator's fuzzer, seeded with the tests' sources and each case in diagnostics/ and
# loop_reports.txt.
set -eu
here=$(dirname "$0")
fuzzer=$1
shift
corpus=$(mktemp -d)
trap 'rm -r "$corpus"' EXIT

find "$here/../upc" "$here/../../examples" -name '*.upc' -exec cp --backup=numbered -t "$corpus" {} +
sed -E '/^(# |$)/d; s/^-[^ ]* //; s/ +=> .*//; s/`//' "$here"/diagnostics/*.txt | split -l 1 - "$corpus/case-"
sed -i 's/\\n/\n/g; s/\\t/\t/g' "$corpus"/case-*

# The translator does not preprocess, so the names that the headers would declare are given here.
headers='typedef struct domain upc_atomicdomain_t; enum { UPC_ADD }; _Noreturn void exit(int);'
context=$(grep -v '^#' "$here/loop_context.txt")
sed -E '/^(# |$)/d; s/ +=> .*//' "$here/loop_reports.txt" | nl | while read -r number loop; do
    printf '%s\n%s\n%s }\n' "$headers" "$context" "$loop" >"$corpus/loop-$number"
done
"$fuzzer" -dict="$here/fuzz.dict" -max_len=4096 -timeout=20 "$@" "$corpus"

#!/usr/bin/env bash
# exports.sh check|record LIBRARY LIST: compares the names that LIBRARY exports with those in LIST.
# `record` first adds the new ones. Neither accepts a removal.
set -euo pipefail
export LC_ALL=C
action=$1 library=$2 list=$3

# Symbol versions are listed too, as absolute symbols.
exported=$(nm --dynamic --defined-only --without-symbol-versions "$library" |
    awk '$2 != "A" { print $3 }' | sort -u)
[[ $action != record ]] || sort -u -o "$list" "$list" - <<<"$exported"

recorded=$(sort -u "$list")
removed=$(comm -23 <(echo "$recorded") <(echo "$exported"))
added=$(comm -13 <(echo "$recorded") <(echo "$exported"))
[[ -z $removed ]] ||
    printf 'Programs may use these names, which are no longer exported. Put them back:\n%s\n' "$removed" >&2
[[ -z $added ]] ||
    printf 'These names are new. To keep them for good, run ./dev exports; or hide them:\n%s\n' "$added" >&2
[[ -z $removed$added ]]

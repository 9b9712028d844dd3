#!/usr/bin/env bash
# stages.sh UPCC_SOURCES: fails, printing the line, if a stage of the optimiser includes a later one, or
# if the optimiser and the lowering include each other.
set -euo pipefail
cd "$1"
status=0

# refuse FOLDER PATTERN
refuse() {
    grep -rq '#include' "$1"
    if grep -rnE "#include \"($2)" "$1"; then
        status=1
    fi
}

refuse optimise/analyse 'optimise/(inline|plan|emit|optimise)'
refuse optimise/inline 'optimise/(plan|emit|optimise)'
refuse optimise/plan 'optimise/(inline|emit|optimise)|syntax/rewrite'
refuse optimise/emit 'optimise/(inline|plan/planner|optimise)'
refuse optimise 'lower/'
for folder in source syntax parse check lower; do
    refuse "$folder" 'optimise/'
done
exit "$status"

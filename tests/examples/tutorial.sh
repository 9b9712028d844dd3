#!/usr/bin/env bash
# tutorial.sh BIN PAGE: does what the page says, with the tools in BIN, on the hosts h0 and h1.
#
# A `c` block is a file, named in its first line. In a `console` block, `$ ` begins a command and the
# other lines are what it prints. There, `...` stands for any text.
set -euo pipefail
PATH=$1:$PATH
page=$2
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

awk '/^```/          { kind = substr($0, 4); file = ""; next }
     kind == "c"     { if (!file) file = $2; sub(/:$/, "", file); print >file }
     kind != "console" { next }
     /^\$ /          { step = sprintf("%03d", ++steps); print substr($0, 3) >step ".command"
                       printf "" >step ".shown"; next }
                     { print >step ".shown" }' "$page"

for step in *.command; do
    printf '$ %s\n' "$(<"$step")"
    shown=$(<"${step%.*}.shown")
    printed=$(bash "$step" 2>&1 </dev/null) || printed+=$'\n'"[exit status $?]"
    pattern=$(sed 's/[][\\*?()]/\\&/g; s/\.\.\./*/g' <<<"$shown")
    # shellcheck disable=SC2053 # it is a pattern
    if [[ $printed != $pattern ]]; then
        printf 'The page shows:\n%s\nBut it printed:\n%s\n' "$shown" "$printed"
        exit 1
    fi
done

#!/usr/bin/env bash
# ending.sh rank|launcher|link: ends a job of four ranks on two new hosts by killing a rank, killing the
# launcher or cutting the link. Prints the seconds until no rank is left.
set -euo pipefail
[[ ${2-} == inside ]] || exec "$(dirname "$(realpath "$0")")/../../tests/net/hosts.sh" 2 "$0" "$1" inside

exec 3< <(exec mpirun -n 4 --host h0:2,h1:2 -x PATH -x UPLAND_LINK_TIMEOUT=1 bench-network-idle forever 2>/dev/null)
launcher=$!
mapfile -t -n 4 -u 3 ranks
((${#ranks[@]} == 4))
for rank in "${ranks[@]}"; do kill -0 "$rank"; done

start=${EPOCHREALTIME/./}
case $1 in
rank) kill -KILL "${ranks[3]}" ;;
launcher) kill -KILL "$launcher" ;;
link) ip link set eth0 down ;;
esac
for rank in "${ranks[@]}"; do
    while grep -qs '^State:\s*[RSD]' "/proc/$rank/status"; do sleep 0.005; done
done
echo "$((${EPOCHREALTIME/./} - start))e-6"

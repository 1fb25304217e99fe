#!/usr/bin/env bash
# On a cluster that has history, all writers share keys through a switch-on, a rotation and a rollback.
WRITER=module
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "$0")/writer.bash"

# The tags a, b and c are on three nodes. The last pattern also matches its witnesses' names.
COUNTERS='{"keys": "own/<x>"},
  {"keys": "<kind>:{<site>}:<n>", "scope": "days:<site>", "window": 604800,
   "archive": {"key": "hllguard:archive:<kind>:{<site>}:<n>", "scope": "archive"},
   "witness": {"key": "hllguard:witness:<kind>:{<site>}:<n>", "scope": "witness"}}'
STEPS=(plain+k1 'k1,plain' k1 k1+k2 'k2,k1' k2 k2+plain 'plain,k2' plain)

# The module is reached as a server without it is.
relay_module() { redis-cli -c --csv -p "$CLUSTER_PORT" | sed '/^-> Redirected/d'; }

# visits DAY TURN: people of whom most come on every turn, and some on the next day.
visits() {
    local site
    for site in a b c; do people "day:{$site}:$1" $(($1 * 300 + $2 * 100)) 600; done
    people "own/$1" $(($2 * 100)) 600
}

reports() {
    local site
    for site in a b c; do
        echo "PFCOUNT day:{$site}:$(($1 - 1)) day:{$site}:$1"
        [[ $WRITER == add ]] || printf '%s\n' "PFMERGE both:{$site}:$1 day:{$site}:$(($1 - 1)) day:{$site}:$1" \
            "PFCOUNT both:{$site}:$1 day:{$site}:$1"
    done
    echo "PFCOUNT own/$1"
}

# Each day has one step, which the writers take one by one. Another is first on each day.
take_turns() {
    local writers=("$@") day turn node old=${STEPS[0]}
    export CLUSTER_PORT=${PORTS[0]} URI=redis://127.0.0.1:${PORTS[0]}
    { visits 0 0 && visits 1 0; } | WRITER=module send
    for day in {1..9}; do
        for turn in "${!writers[@]}"; do
            WRITER=${writers[(day + turn) % $#]}
            policy policy.json "${STEPS[day - 1]}"
            if [[ $WRITER == module ]]; then for node in node{0..2}; do redis "$node" HLLGUARD.RELOAD; done; fi
            { visits "$day" "$turn" && reports "$day"; } | right
            ((turn == 0)) || continue
            WRITER=${writers[(day + 1) % $#]}
            policy policy.json "$old"
            { visits "$day" 1 && reports "$day"; } | right
        done
        old=${STEPS[day - 1]}
        [[ $old != k? ]] || hllguard compare -u "$URI" --policy policy.json "day:{b}:$((day - 1))" "day:{b}:$day"
    done
    for day in {1..9}; do redis-cli -c -p "$CLUSTER_PORT" GETRANGE "day:{a}:$day" 5 7 | cksum; done | uniq >marks
    equal "$(wc -l <marks)" 4
}

test_the_packages_and_add() {
    begin
    start_cluster --hz 100
    take_turns add python node
}

test_with_the_module_too() {
    begin
    policy policy.json "${STEPS[0]}"
    start_cluster --hz 100 --loadmodule "$MODULE" "$PWD/policy.json"
    take_turns module add python node
}

run_tests

#!/usr/bin/env bash
# audit, inspect and compare on a server that runs the module.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/../hardened/module/module.bash"

uri() { echo "unix://$PWD/main.sock"; }
audit() { hllguard audit -u "$(uri)" --policy policy.json "$@"; }

start() {
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [
        {"keys": "day:<d>", "canon": "fold", "scope": "days", "witness": {"key": "witness:<d>", "scope": "witness"},
         "archive": {"key": "archive:<d>", "scope": "archive"}},
        {"keys": "plain:<d>"}, {"keys": "ports:<host*>", "fresh": true}]}' >policy.json
    start_module main
}

rules() { jq -r '[.keys[] | .key + "=" + .findings[].rule] | join(" ")' out; }

test_what_the_module_writes_passes() {
    start
    redis main PFADD day:1 u{1..3000}
    redis main PFADD day:2 u{1..30}
    redis main PFADD ports:::1 22 80
    redis main PFMERGE week archive:1 archive:2
    redis main PFCOUNT day:1
    expect 0 audit --json
    json out '.policy.marks_required and .policy.witness_checks == 2 and all(.keys[]; .mark != null)'
    expect 0 hllguard inspect -u "$(uri)" day:1
    expect 0 hllguard compare -u "$(uri)" day:1 witness:1 --json
    json out '.verdict == "no-evidence" and all(.counts[]; . > 2900)'
    empty err
    redis main RENAME archive:2 plain:2
    redis main COPY witness:1 archive:2
    redis main PFADD plain:a:b x
    expect 1 audit --json
    equal "$(rules)" 'archive:2=wrong-mark plain:2=wrong-mark plain:a:b=near-miss'
}

test_a_user_who_may_only_read_learns_of_the_module() {
    start
    redis main -x SET plain:1 <"$VECTORS/values/elem-10.hll"
    redis main ACL SETUSER auditor on nopass '~*' +scan +type +strlen +getrange '+cluster|slots'
    expect 1 hllguard audit -u "unix://auditor:x@$PWD/main.sock" --policy policy.json --json
    equal "$(rules)" plain:1=unmarked
}

test_a_server_that_refuses_all_writes_shows_its_module() {
    start
    redis main -x SET plain:1 <"$VECTORS/values/elem-10.hll"
    for setting in maxmemory min-replicas-to-write; do
        redis main CONFIG SET $setting 1
        expect 1 audit --json
        equal "$(rules)" plain:1=unmarked
        redis main CONFIG SET $setting 0
    done
}

run_tests

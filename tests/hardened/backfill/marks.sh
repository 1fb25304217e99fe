#!/usr/bin/env bash
# What is particular to `add` under a version 2 policy. tests/hardened/writers/ has what it shares
# with the other writers.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/hardened/backfill/backfill.bash
. "$ROOT/tests/hardened/backfill/backfill.bash"

test_identifiers_reach_the_server_only_for_a_plain_sketch() {
    write_policy 2 '"previous": [],'
    start_redis main --slowlog-log-slower-than 0
    add '{d}:1' <<<secret
    add '{d}:1' <<<secret
    redis main SLOWLOG GET 100 >heard
    has heard pFADd
    lacks heard secret
    redis main PFADD '{d}:0' old
    expect 0 add '{d}:0' --json <<<secret
    json out '.plain_keys == 1'
    has err '1 key is plain, and not protected \(the first is \{d\}:0\)'
    prints 0 redis main PFADD '{d}:0' old secret
}

# Each run has many calls in flight for a new key, and each of those plans its own life.
test_racing_births_agree_on_one_life_and_keep_the_witness() {
    local adders=()
    write_policy 2
    sed -i 's/"scope": "d"/"scope": "d:<n>"/; s/, "scope": "witness"//' policy.json
    start_redis main
    elements 0 20000 >list
    for _ in 1 2 3; do
        background add '{d}:1' list 2>>errors
        adders+=($!)
    done
    for adder in "${adders[@]}"; do wait "$adder"; done
    lacks errors deleted
    counts '{d}:1' "$(hllguard count list -K key --scope d:1)"
    counts 'hllguard:bridge:{d}:1#' "$(hllguard count list)"
    counts 'archive:{d}:1' "$(hllguard count list -K key --scope archive)"
    redis main PFCOUNT 'witness:{d}:1' >count
    json count '. > 19000 and . < 21000'
    redis main GET 'witness:{d}:1' >before
    add '{d}:1' list
    redis main GET 'witness:{d}:1' | identical - before
}

test_a_bad_companion_is_reported_and_the_key_is_fed() {
    write_policy 2
    start_redis main
    for day in 1 2 3; do add "{d}:$day" <<<ann; done
    redis main SET 'witness:{d}:1' text
    redis main SETRANGE 'hllguard:bridge:{d}:1#' 5 xyz
    expect 0 add '{d}:1' <<<bob
    has err '2 bridges or witnesses were deleted'
    prints 0 redis main EXISTS 'witness:{d}:1' 'hllguard:bridge:{d}:1#'
    counts 'archive:{d}:1' 2

    redis main SETRANGE 'archive:{d}:2' 5 xyz
    expect 3 add '{d}:2' <<<bob
    has err 'archive:\{d\}:2 is marked 78797a.*"previous"'
    counts 'archive:{d}:2' 1
    redis main DEL 'archive:{d}:3'
    printf 'HYLL\1%s\0\0\0\0\0\0\0\200\0' "$(redis main GETRANGE 'archive:{d}:1' 5 7)" | redis main -x SET 'archive:{d}:3'
    expect 3 add '{d}:3' <<<bob
    has err 'archive:\{d\}:3 is corrupt'
    for day in 1 2 3; do counts "{d}:$day" 2; done
}

test_a_refused_key_keeps_its_expiry_and_its_companions() {
    write_policy 2
    start_redis main
    add '{d}:1' <<<ann
    redis main SETRANGE '{d}:1' 5 xyz
    printf 'n,id\n1,bob\n2,bob\n' >log.csv
    expect 3 add '{d}:<n>' --column id log.csv --expire 5000 --json
    json out '.refused == 1 and .first_key == "{d}:2" and .last_key == "{d}:2"'
    prints -1 redis main TTL '{d}:1'
    for key in {,witness:,archive:}'{d}:1'; do counts "$key" 1; done
    redis main SETRANGE '{d}:2' 4 $'\7'
    expect 3 add '{d}:2' <<<cy
    has err 'encoding that this release does not know'
}

test_companions_in_other_slots() {
    write_policy 2
    start_cluster
    URI=redis://127.0.0.1:${PORTS[0]}
    add '{d}:1' <<<ann
    equal "$(cluster_keys)" 5
    sed -i 's/{d}/d/g' policy.json
    { echo n,id && seq -f '%.0f,ann' 20; } >log.csv
    expect 0 add 'd:<n>' --column id log.csv
    has err '20 keys have no witness.*hash tag'
    equal "$(cluster_keys)" 85
    prints 1 redis-cli -c -p "${PORTS[0]}" PFCOUNT 'hllguard:bridge{archive:d:7}#'
}

run_tests

#!/usr/bin/env bash
# `add` to a server that has the module, which must never key a token again.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/../module/module.bash"

add() { hllguard add -u "unix://$PWD/main.sock" "$@"; }

write_log() { printf 'day,ip\n1,192.0.2.1\n1,192.0.2.2\n2,192.0.2.1\n' >log.csv; }
backfill() { add 'visitors:shop:<day>' --policy policy.json --column ip log.csv "$@"; }

test_a_backfill_and_the_application_count_each_visitor_once() {
    start_module main
    write_log
    redis main PFADD visitors:shop:1 192.0.2.1 192.0.2.3
    expect 0 backfill --expire 5000
    says 0 main PFADD visitors:shop:2 192.0.2.1
    has_visitors main 1 192.0.2.{1,2,3}
    has_visitors main 2 192.0.2.1
    expires_in main visitors:shop:2 5000
    says 4 main DBSIZE
    says 3 main PFCOUNT archive:shop:{1,2}
    info_is main hllguard_refused_adds=0

    echo 192.0.2.1 | add visitors:a:b:1 --policy policy.json
    holds main visitors:a:b:1 visitors:a:b:1 ip64 192.0.2.1
}

test_named_keys_and_the_module_share_a_key() {
    start_module main
    echo 192.0.2.1 >list
    add visitors:shop:1 list -K key --scope visitors:shop:1 --canon ip64 --also archive:shop:1 archive:shop
    says 0 main PFADD visitors:shop:1 192.0.2.1
    says 1 main PFADD visitors:shop:1 192.0.2.2
    says 0 main PFADD visitors:shop:1 192.0.2.{1,2}
    add visitors:shop:1 <<<192.0.2.2 -K key --scope visitors:shop:1 --canon ip64
    says 2 main PFCOUNT visitors:shop:1

    # A key that was given the wrong scope is refused, and never counts anyone twice.
    refuses 3 'is marked' add visitors:shop:1 list -K key --scope wrong --canon ip64
    add visitors:shop:2 list -K key --scope wrong --canon ip64
    denied 'is marked' main PFADD visitors:shop:2 192.0.2.1
}

# Under version 1, add takes an unmarked key for tokens, and the module knows better.
test_a_key_from_before_the_module_gets_no_tokens() {
    start_module main
    write_log
    echo 192.0.2.9 | hllguard count -o plain.hll
    redis main -x SET visitors:shop:1 <plain.hll
    refuses 3 '2 elements were refused, first because visitors:shop:1 .*HLLGUARD' backfill --expire 60
    says -1 main TTL visitors:shop:1
    holds_plain main visitors:shop:1 192.0.2.9
    has_visitors main 2 192.0.2.1
    redis main DEL visitors:shop:1
    expect 0 backfill
    has_visitors main 1 192.0.2.{1,2}
}

test_the_documented_user_feeds_plain_and_keyed_keys() {
    local rules as_user=(hllguard add -u "unix://backfill:PASSWORD@$PWD/main.sock" 'day:<day>' --policy policy.json --column ip log.csv)
    write_policy key plain
    write_log
    start_redis main
    redis main PFADD day:1 192.0.2.1 192.0.2.9
    redis main SHUTDOWN SAVE
    wait
    start_module main
    read -ra rules < <(grep -oP '^ACL SETUSER backfill \K.*' "$ROOT/docs/hardening.md")
    redis main ACL SETUSER backfill "${rules[@]}" '~day:*' '~witness:*' '~archive:*'
    refuses 3 'grant .*\+hllguard.pfadd' "${as_user[@]}"
    redis main ACL SETUSER backfill +hllguard.pfadd
    "${as_user[@]}"
    says 3 main PFCOUNT day:1
    says 0 main PFADD day:2 192.0.2.1
    says 3 main PFCOUNT day:{1,2}
}

run_module_tests

#!/usr/bin/env bash
# `add` to a server that has the module, which must never key a token again.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/../module/module.bash"

add() { hllguard add -u "unix://${LOGIN:-}$PWD/main.sock" "$@"; }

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
    info_is main hllguard_keyed_adds=2 hllguard_token_adds=6

    echo 192.0.2.1 | add visitors:a:b:1 --policy policy.json
    holds main visitors:a:b:1 visitors:a:b:1 ip64 192.0.2.1
}

test_named_keys_get_only_the_tokens_that_the_module_would_make() {
    start_module main
    echo 192.0.2.1 >list
    add visitors:shop:1 list -K key --scope visitors:shop:1 --canon ip64 \
        --also archive:shop:1 archive:shop --also elsewhere other
    holds main visitors:shop:1 visitors:shop:1 ip64 192.0.2.1
    holds main archive:shop:1 archive:shop ip64 192.0.2.1
    key_id other ip64 192.0.2.1
    registers main elsewhere
    identical expected found

    refuses 3 'HLLGUARD .*key id' add visitors:shop:2 list -K key --scope wrong --canon ip64
    refuses 3 'HLLGUARD .*key id' add visitors:shop:2 list -K key --scope visitors:shop:2
    refuses 3 'HLLGUARD .*is fresh' add ports:a list -K key --scope ports:a
    write_log
    hllguard keygen -o another
    refuses 3 '6 tokens were refused.*HLLGUARD .*key id' backfill -K another
    says 3 main DBSIZE
}

test_a_key_from_before_the_module_gets_no_tokens() {
    start_module main
    write_log
    echo 192.0.2.9 | hllguard count -o plain.hll
    redis main -x SET visitors:shop:1 <plain.hll
    refuses 3 '2 tokens were refused, the first for visitors:shop:1: .*has no mark' backfill
    holds_plain main visitors:shop:1 192.0.2.9
    has_visitors main 2 192.0.2.1
    redis main DEL visitors:shop:1
    expect 0 backfill
    has_visitors main 1 192.0.2.{1,2}
}

test_a_key_that_is_refused_gets_no_expiry() {
    start_module main
    write_log
    redis main PFADD old 192.0.2.9
    redis main RENAME old visitors:shop:1
    redis main PFADD visitors:shop:2 192.0.2.9
    redis main PERSIST archive:shop:2
    hllguard keygen -o another
    refuses 3 'HLLGUARD .*key id' backfill -K another --expire 60
    for key in visitors:shop:{1,2} archive:shop:2; do says -1 main TTL "$key"; done
    refuses 3 'visitors:shop:1: .*has no mark' backfill --expire 5000
    says -1 main TTL visitors:shop:1
    expires_in main visitors:shop:2 5000
    has_visitors main 2 192.0.2.{1,9}
}

test_the_documented_user_is_enough_and_a_lesser_one_adds_nothing() {
    local rules
    start_module main
    write_log
    read -ra rules < <(grep -oP '^ACL SETUSER backfill \K.*' "$ROOT/docs/add.md")
    redis main ACL SETUSER backfill "${rules[@]}"
    LOGIN=backfill:PASSWORD@ refuses 3 'NOPERM' backfill
    redis main ACL SETUSER backfill +hllguard.pfadd
    LOGIN=backfill:PASSWORD@ refuses 3 'NOPERM.*hllguard.tokens' backfill
    says 0 main DBSIZE
    redis main ACL SETUSER backfill +hllguard.tokens
    LOGIN=backfill:PASSWORD@ expect 0 backfill
    has_visitors main 1 192.0.2.{1,2}
}

run_tests

#!/usr/bin/env bash
# What an add does to a key, its companions and the counts in INFO, mostly under version 1.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

A=192.0.2.1 B=192.0.2.2

test_other_keys_are_untouched() {
    start_module main
    says 1 main PFADD other a b
    says 1 main pFADd hits:shop:1 a
    says 2 main PFCOUNT other hits:shop:1
    says OK main PFMERGE both other hits:shop:1
    holds_plain main other a b
    holds_plain main both a b
    denied 'wrong number of arguments for .pfadd' main PFADD
    denied 'wrong number of arguments for .pfmerge' main PFMERGE
    denied 'wrong number of arguments for .pfcount' main PFCOUNT
    says 0 main PFADD other a
    says 1 main PFADD large {1..4000}
    says 0 main PFADD large 1 2
    redis main PFADD large 1 {4001..4020}
    holds_plain main large {1..4020}
    info_is main hllguard_{keyed_adds,plain_adds}=0
}

test_the_module_still_writes_and_reads_version_1() {
    start_module main
    mapfile -t addresses < <(seq -f 192.0.2.%g 200)
    redis main PFADD visitors:shop:2026-12-25 "${addresses[@]}"
    registers main visitors:shop:2026-12-25
    hllguard convert "$FIXTURES/v1-marked.hll" --to ascii -o fixture
    identical fixture found
    identical <(head -c 8 value) <(head -c 8 "$FIXTURES/v1-marked.hll")
    redis main -x SET visitors:shop:2026-12-25 <"$FIXTURES/v1-marked.hll"
    says 0 main PFADD visitors:shop:2026-12-25 "${addresses[@]}"
    redis main -x SET ports:gateway <"$FIXTURES/v1-marked-fresh.hll"
    says 0 main PFADD ports:gateway {1..200}
}

# A dense key takes a shorter path, which must give the replies that the server would.
test_replies_and_registers_agree_with_the_server_for_both_prfs() {
    for prf in siphash24 hmac-sha256; do
        use_key $prf
        start_module $prf
        { elements 0 6000 && elements 0 500; } >names
        sed 's/^/PFADD tags:cats:1:accounts /' names | redis $prf >keyed
        hllguard token -K key --scope tags:cats names | sed 's/^/PFADD control /' | redis $prf >native
        identical keyed native
        says 12304 $prf STRLEN tags:cats:1:accounts
        mapfile -t names <names
        holds $prf tags:cats:1:accounts tags:cats none "${names[@]}"
        holds $prf witness:cats:1 witness:cats none "${names[@]}"
    done
}

test_elements_and_names_of_any_bytes() {
    start_module main
    long=$(printf 'x%.0s' {1..3000})
    token=$(echo alice | hllguard token -K key --scope "tags:$long")
    redis main PFADD "tags:$long:1:accounts" alice "$token" "$long"
    holds main "tags:$long:1:accounts" "tags:$long" none alice "$token" "$long"
    holds main "witness:$long:1" "witness:$long" none alice "$token" "$long"
    redis main PFADD "ports:$long" 22
    holds_fresh main "ports:$long" 22
    printf '%s\n' 'PFADD "tags:a\x00b:1:accounts" "" "\x00" "\xff"' 'PFADD tags:a:1:accounts "" "\x00" "\xff"' \
        'PFCOUNT "tags:a\x00b:1:accounts"' 'PFADD "archive:\r\n\"\\\x1b:1" x' | redis-cli -s main.sock >out
    equal "$(head -n 3 out | xargs)" '1 1 3'
    grep -F 'HLLGUARD "archive:\x0d\x0a\x22\x5c\x1b:1" is' out
    denied '^HLLGUARD "archive:x{112}"\.\.\. is' main PFADD "archive:$long:1" x
}

test_an_element_that_does_not_parse_is_counted_and_reported() {
    start_module main
    says 1 main PFADD visitors:shop:1 unknown $A $A:443 '' 999.0.0.1
    says 0 main PFADD visitors:shop:1 unknown
    says 4 main PFCOUNT visitors:shop:1
    says 4 main PFCOUNT archive:shop:1
    says 1 main PFADD visitors:shop:2
    has_visitors main 2
    info_is main hllguard_{keyed_adds=3,keyed_elements=6,unparsed_elements=4,refused_adds=0}
    has main.data/log 'unparsed_elements is now 1: "visitors:shop:1"'
    redis main -r 150 PFADD visitors:shop:1 unknown >out
    equal "$(grep -c unparsed_elements main.data/log)" 3
}

test_companions_live_on_from_the_last_add() {
    start_module main
    redis main PFADD tags:cats:1:accounts alice
    says -1 main TTL tags:cats:1:accounts
    for change in 'EXPIRE witness:cats:1 '{5000,5000000} 'PERSIST witness:cats:1' 'DEL witness:cats:1'; do
        redis main <<<"$change"
        says 0 main PFADD tags:cats:1:accounts alice
        expires_in main witness:cats:1 1209600
    done
    holds main witness:cats:1 witness:cats none alice
    denied "^HLLGUARD .*counter's witness" main PFADD witness:cats:1 bob
    denied "^HLLGUARD .*counter's archive" main PFADD archive:shop:1 $A
    says 2 main DBSIZE
}

test_a_key_with_both_companions() {
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "day:<d>", "canon": "fold",
           "archive": {"key": "all", "scope": "ever"}, "witness": {"key": "check:<d>", "expire": 900}}]}' >policy.json
    start_module main
    redis main PFADD day:1 Alice
    redis main PFADD day:2 ' ALICE' bob
    holds main day:2 day:2 fold alice bob
    holds main check:1 check:1 fold alice
    holds main all ever fold alice bob
    says -1 main TTL all
    expires_in main check:2 900
}

test_a_refused_add_changes_nothing() {
    start_module main
    redis main PFADD visitors:blog:1 $A
    redis main RENAME visitors:blog:1 visitors:shop:1
    redis main LPUSH visitors:shop:2 x
    redis main SET visitors:shop:3 text
    denied '^HLLGUARD "visitors:shop:1" is marked' main PFADD visitors:shop:1 $B
    denied '^WRONGTYPE' main PFADD visitors:shop:2 $A
    denied '^WRONGTYPE' main PFADD visitors:shop:3 $A
    holds main visitors:shop:1 visitors:blog:1 ip64 $A
    says 0 main EXISTS archive:shop:{1,2,3}
    info_is main hllguard_{refused_adds=1,keyed_adds=1,plain_adds=0}
}

test_an_unknown_encoding_is_never_fed() {
    start_module main
    redis main CONFIG RESETSTAT
    for key in tags:cats:1:accounts uncovered; do
        printf 'HYLL\2\0\0\0\0\0\0\0\0\0\0\0future' | redis main -x SET $key
        denied "^HLLGUARD \"$key\" is in an encoding .*upgrade" main PFADD $key alice
        denied "^HLLGUARD \"$key\" is in an encoding" main PFMERGE week $key
        denied "^HLLGUARD \"$key\" is in an encoding" main PFCOUNT week $key
    done
    redis main INFO commandstats >out
    lacks out cmdstat_pf
    says 2 main DBSIZE
}

test_a_key_from_before_the_module_stays_plain() {
    start_module main
    redis main PFADD old alice
    redis main RENAME old tags:cats:1:accounts
    says 1 main PFADD tags:cats:1:accounts alice bob
    holds_plain main tags:cats:1:accounts alice bob
    says 0 main EXISTS witness:cats:1
    redis main PFADD old $A
    redis main RENAME old visitors:shop:1
    redis main PFADD visitors:shop:1 $B
    holds_plain main visitors:shop:1 $A $B
    holds main archive:shop:1 archive:shop ip64 $B
    info_is main hllguard_{plain_adds=2,keyed_adds=0}
    has main.data/log 'plain_adds is now 1: "tags:cats:1:accounts" is plain'
    redis main DEL visitors:shop:1
    redis main PFADD visitors:shop:1 $B
    has_visitors main 1 $B
}

test_near_misses_are_keyed_or_refused() {
    start_module main
    redis main PFADD visitors:a:b:1 $A
    redis main PFADD visitors::1 $A
    holds main visitors:a:b:1 visitors:a:b:1 ip64 $A
    holds main visitors::1 visitors::1 ip64 $A
    says 2 main DBSIZE
    info_is main hllguard_near_miss_adds=2
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "a:<x>", "scope": "a:<x>:s"}]}' >policy.json
    start_module other
    denied "^HLLGUARD .*another key's scope" other PFADD a:1:s alice
    says 0 other DBSIZE
}

test_a_fresh_key_has_a_new_scope_in_each_life() {
    start_module main
    for end in 'DEL ports:gateway' 'PEXPIRE ports:gateway 1' FLUSHALL 'UNLINK ports:gateway'; do
        redis main PFADD ports:gateway {1..50}
        says 0 main PFADD ports:gateway {1..50}
        holds_fresh main ports:gateway {1..50}
        cksum <found >>lives
        redis main <<<"$end"
        eventually says 0 main EXISTS ports:gateway
    done
    equal "$(sort -u lives | wc -l)" 4
    redis main PFADD ports:gateway 1
    redis main SAVE
    stop main
    start_module main
    says 0 main PFADD ports:gateway 1
}

test_ready_tokens_are_never_keyed_again() {
    local script='return redis.call("pFADd", KEYS[1], ARGV[1])'
    start_module main
    token=$(echo $A | hllguard token -K key --scope visitors:shop:1 --canon ip64)
    denied '^HLLGUARD .*a second time' main pFADd visitors:shop:1 "$token"
    denied '^HLLGUARD .*a second time' main pFADd archive:shop:1 "$token"
    says 0 main DBSIZE
    redis main PFADD visitors:shop:1 $B
    says 1 main EVAL "$script" 1 visitors:shop:1 "$token"
    holds main visitors:shop:1 visitors:shop:1 ip64 $A $B
    redis main PFADD old $A
    redis main RENAME old visitors:shop:2
    denied 'HLLGUARD .*has no mark.*hllguard adopt' main EVAL "$script" 1 visitors:shop:2 "$token"
    holds_plain main visitors:shop:2 $A
}

test_an_unmarked_archive_of_version_1_holds_tokens() {
    start_module main
    echo $A | hllguard token -K key --scope archive:shop --canon ip64 | xargs redis-cli -s main.sock PFADD old
    redis main RENAME old archive:shop:1
    redis main PFADD visitors:shop:1 $A $B
    key_id archive:shop ip64 $A $B
    registers main archive:shop:1
    identical expected found
}

run_module_tests

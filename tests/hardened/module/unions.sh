#!/usr/bin/env bash
# Unions that are refused, with their cures, and values that move to another name.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

A=192.0.2.1 B=192.0.2.2

test_a_union_across_scopes_is_refused_and_the_archives_give_it() {
    start_module main
    redis main PFADD visitors:shop:1 $A
    redis main PFADD visitors:shop:2 $A $B
    denied '^HLLGUARD .*instead: "archive:shop:1" "archive:shop:2"$' main PFCOUNT visitors:shop:1 none visitors:shop:2
    equal "$(sed -n 's/.*instead: /PFCOUNT /p' err | redis main)" 2
    denied '^HLLGUARD .*instead: "archive:shop:1" "archive:shop:2"$' main pfmerge week visitors:shop:1 visitors:shop:2
    denied '^HLLGUARD .*archives' main PFMERGE visitors:shop:1 visitors:shop:2
    denied 'HLLGUARD .*archives' main EVAL 'return redis.call("pfcount", unpack(KEYS))' 2 visitors:shop:1 visitors:shop:2
    says 0 main EXISTS week
    has_visitors main 1 $A
    says OK main PFMERGE week archive:shop:1 archive:shop:2
    holds main week archive:shop ip64 $A $B
    says 2 main PFCOUNT week archive:shop:1
    says 1 main PFCOUNT visitors:shop:1 visitors:shop:3 visitors:shop:1
    info_is main hllguard_refused_unions=4
}

test_what_has_no_common_archive_is_refused_too() {
    start_module main
    for key in visitors:{shop,blog}:1 ports:{a,b} plain; do redis main PFADD "$key" $A; done
    for keys in visitors:{shop:1\ visitors:blog:1,shop:1\ plain} 'archive:shop:1 archive:blog:1' 'ports:a ports:b'; do
        # shellcheck disable=SC2086 # two keys
        denied '^HLLGUARD .*Begin the keys under one "scope"' main PFCOUNT $keys
    done
    redis main LPUSH list x
    denied '^WRONGTYPE' main PFCOUNT visitors:shop:1 list
    denied '^WRONGTYPE' main PFMERGE list visitors:shop:1
    denied 'wrong number' main HLLGUARD.PFCOUNT visitors:shop:1
}

test_a_destination_takes_the_mark_of_its_sources() {
    start_module main
    redis main PFADD tags:cats:1:accounts alice
    redis main PFADD tags:cats:2:accounts alice bob
    says OK main PFMERGE tags:cats:week:accounts tags:cats:1:accounts tags:cats:2:accounts
    says 0 main PFADD tags:cats:week:accounts alice bob
    holds main tags:cats:week:accounts tags:cats none alice bob
    says OK main PFMERGE tags:dogs:1:accounts tags:cats:1:accounts
    denied '^HLLGUARD .*is marked' main PFADD tags:dogs:1:accounts alice
    denied '^HLLGUARD "ports:a" is fresh' main PFMERGE ports:a tags:cats:1:accounts
    says 0 main EXISTS ports:a
}

test_a_union_that_was_made_before_its_days_takes_them_later() {
    start_module main
    says OK main PFMERGE week tags:cats:{1,2}:accounts
    redis main PFADD tags:cats:2:accounts alice bob
    says 2 main PFCOUNT week tags:cats:2:accounts
    says OK main PFMERGE week week tags:cats:{1,2}:accounts
    holds main week tags:cats none alice bob
    redis main PFADD tags:dogs:1:accounts alice
    denied 'do not share a scope' main PFMERGE week tags:dogs:1:accounts
}

test_a_destination_that_is_in_the_way_gets_a_cure_that_works() {
    start_module main
    redis main PFADD week $A
    redis main PFADD tags:cats:1:accounts alice
    redis main PFADD tags:dogs:1:accounts bob
    denied '"week" and .*; delete it, or merge into' main PFMERGE week tags:cats:1:accounts
    denied '"week" and .*; delete it' main PFMERGE week week tags:cats:1:accounts
    redis main DEL week
    says OK main PFMERGE week tags:cats:1:accounts
    denied 'still holds an earlier union; delete it' main PFMERGE week tags:dogs:1:accounts
    redis main DEL week
    says OK main PFMERGE week tags:dogs:1:accounts
}

test_keys_from_before_the_module_still_merge() {
    start_module main
    for day in 1 2; do
        redis main PFADD old $A 10.0.0.$day
        redis main RENAME old visitors:shop:$day
    done
    says 3 main PFCOUNT visitors:shop:1 visitors:shop:2
    says OK main PFMERGE week visitors:shop:1 visitors:shop:2
    holds_plain main week $A 10.0.0.1 10.0.0.2
}

test_a_value_moved_to_a_guarded_name_is_read_but_takes_no_adds() {
    start_module main
    redis main PFADD visitors:shop:1 $A $B
    redis main COPY visitors:shop:1 visitors:shop:2
    redis main DUMP visitors:shop:1 | head -c -1 | redis main -x RESTORE visitors:shop:3 0
    redis main RENAME visitors:shop:1 visitors:shop:4
    for day in 2 3 4; do
        says 2 main PFCOUNT visitors:shop:$day
        denied '^HLLGUARD .*is marked' main PFADD visitors:shop:$day $A
        holds main visitors:shop:$day visitors:shop:1 ip64 $A $B
    done
}

test_a_value_moved_out_of_the_policy_is_still_guarded() {
    start_module main
    redis main PFADD visitors:shop:1 $A
    redis main PFADD visitors:shop:2 $A
    redis main GET visitors:shop:1 | head -c -1 | redis main -x SET sent
    redis main RENAME visitors:shop:1 renamed
    redis main COPY visitors:shop:2 copied
    redis main PFMERGE merged archive:shop:1
    redis main SAVE
    stop main
    start_module main
    for key in sent renamed copied merged; do denied '^HLLGUARD .*does not cover' main PFADD $key $A; done
    denied '^HLLGUARD ' main PFCOUNT renamed copied
    denied '^HLLGUARD ' main PFMERGE both renamed copied
    holds main renamed visitors:shop:1 ip64 $A
    sed -i 's/"counters": \[/&{"keys": "renamed", "scope": "visitors:shop:1", "canon": "ip64"},/; s/"visitors:<site>/"old:<site>/' policy.json
    says OK main HLLGUARD.RELOAD
    says 1 main PFADD renamed $A $B
    holds main renamed visitors:shop:1 ip64 $A $B
}

run_module_tests

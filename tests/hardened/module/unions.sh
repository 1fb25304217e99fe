#!/usr/bin/env bash
# Unions, and values that move to another name.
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
    denied 'must give both an "archive" under one scope' main PFCOUNT visitors:shop:1 visitors:blog:1
    denied 'must give both' main PFCOUNT archive:shop:1 archive:blog:1
    denied 'must give both' main PFCOUNT ports:a ports:b
    denied '"plain" has no mark' main PFCOUNT visitors:shop:1 plain
    denied '"plain" has no mark' main PFMERGE plain visitors:shop:1
    holds_plain main plain $A
    redis main LPUSH list x
    denied '^WRONGTYPE' main PFCOUNT visitors:shop:1 list
    denied '^WRONGTYPE' main PFMERGE list visitors:shop:1
    denied 'wrong number' main HLLGUARD.PFCOUNT visitors:shop:1
}

test_a_new_destination_must_suit_its_name() {
    start_module main
    redis main PFADD tags:cats:1:accounts alice
    redis main PFADD tags:cats:2:accounts alice bob
    redis main PFADD plain alice
    says OK main PFMERGE tags:cats:week:accounts tags:cats:1:accounts tags:cats:2:accounts
    says 0 main PFADD tags:cats:week:accounts alice bob
    holds main tags:cats:week:accounts tags:cats none alice bob
    denied '^HLLGUARD .*does not give "tags:dogs' main PFMERGE tags:dogs:1:accounts tags:cats:1:accounts
    denied '^HLLGUARD .*does not give' main PFMERGE tags:dogs:1:accounts plain
    denied '^HLLGUARD .*does not give' main PFMERGE ports:a tags:cats:1:accounts
    says 0 main EXISTS tags:dogs:1:accounts ports:a
    says OK main PFMERGE tags:dogs:1:accounts none
    holds main tags:dogs:1:accounts tags:dogs none
    says OK main PFMERGE empty tags:fish:1:accounts
    equal "$(mark_of main empty)" 000000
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
    redis main PFADD empty
    redis main RENAME empty tags:fish:1:accounts
    denied 'does not give "tags:fish' main PFMERGE tags:fish:1:accounts tags:dogs:1:accounts
}

test_a_destination_that_is_in_the_way_gets_a_cure_that_works() {
    start_module main
    redis main PFADD week $A
    redis main PFADD tags:cats:1:accounts alice
    redis main PFADD tags:dogs:1:accounts bob
    denied '"week" has no mark.*; delete it, or merge into' main PFMERGE week tags:cats:1:accounts
    denied '"week" has no mark.*; delete it' main PFMERGE week week tags:cats:1:accounts
    redis main DEL week
    says OK main PFMERGE week tags:cats:1:accounts
    denied '"week" still holds an earlier union; delete it' main PFMERGE week tags:dogs:1:accounts
    redis main DEL week
    says OK main PFMERGE week tags:dogs:1:accounts
}

test_a_union_across_a_new_master_key_names_the_old_sketch() {
    start_module main
    redis main PFADD visitors:shop:1 $A
    redis main SAVE
    stop main
    rm key
    hllguard keygen -o key 2>keygen.log
    start_module main
    redis main PFADD visitors:shop:2 $A
    denied '"visitors:shop:1" was made under another master key.*; leave it out' main PFCOUNT visitors:shop:{1,2}
    denied '"archive:shop:1" was made under another master key' main PFCOUNT archive:shop:{2,1}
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

test_every_key_guards_a_value_moved_out_of_the_policy() {
    start_module main every-key
    start_module lax
    for node in main lax; do
        redis $node PFADD visitors:shop:1 $A
        redis $node PFADD visitors:shop:2 $A
        redis $node RENAME visitors:shop:1 renamed
        redis $node COPY visitors:shop:2 copied
        redis $node PFMERGE merged archive:shop:1
    done
    for key in renamed copied merged; do denied '^HLLGUARD .*does not cover' main PFADD $key $A; done
    denied '^HLLGUARD ' main PFCOUNT renamed copied
    denied '^HLLGUARD ' main PFMERGE both renamed copied
    holds main renamed visitors:shop:1 ip64 $A
    says 1 main PFADD other a
    says OK main PFMERGE both other
    holds_plain main both a
    # Without it, the limit that docs/module.md states.
    says 1 lax PFADD renamed $A
    says 2 lax PFCOUNT renamed
}

run_module_tests

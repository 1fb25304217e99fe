#!/usr/bin/env bash
# Bridges, witnesses and archives under version 2: their expiry and their faults. sequences.sh
# checks their registers.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

BRIDGE=$(bridge day:1)

test_a_merge_by_bridges_keeps_the_destinations_expiry() {
    write_policy plain
    start_module main
    redis main PFADD day:0 alice
    change_policy main key plain
    redis main PFADD day:1 alice bob
    redis main PFADD day:2 carol
    expires_in main "$BRIDGE" 5000
    expires_in main "$(bridge archive:1)" 5000
    says OK main PFMERGE day:week day:1 day:2
    expires_in main "$(bridge day:week)" 5000
    expires_in main witness:week 7000
    expires_in main archive:week 9000
    holds_2 main witness:week witnesses alice bob carol
    holds_2 main archive:week archives alice bob carol

    redis main EXPIRE day:week 3000
    says OK main PFMERGE day:week day:0
    holds_plain main day:week alice bob carol
    expires_in main day:week 3000
    says 0 main EXISTS "$(bridge day:week)" witness:week
    says 3 main PFCOUNT archive:week
}

# spoil KEY HOW: the server finds the first kind of fault only while it adds.
spoil() {
    case $2 in
    runs) redis main GETRANGE "$1" 0 16 | head -c 16 | cat - <(printf '\0') | redis main -x SET "$1" ;;
    encoding) redis main SETRANGE "$1" 4 $'\2' ;;
    mark) redis main SETRANGE "$1" 5 abc ;;
    esac
}

test_a_faulty_companion_is_named_and_the_add_is_whole() {
    write_policy key plain
    for how in runs encoding mark; do
        for faulty in witness:1 archive:1 "$BRIDGE"; do
            start_module main
            redis main PFADD day:1 alice
            spoil "$faulty" $how
            redis main GET archive:1 >archive
            says 1 main PFADD day:1 bob carol
            holds_2 main day:1 days alice bob carol
            info_is main hllguard_{faulty_companions=1,refused_adds=0}
            grep -F "faulty_companions is now 1: \"$faulty\" is corrupt" main.data/log
            for other in witness:1 archive:1 "$BRIDGE"; do
                if [[ $other != "$faulty" ]]; then says 3 main PFCOUNT "$other"; fi
            done
            if [[ $faulty == archive:1 ]]; then
                identical archive <(redis main GET archive:1)
            else
                says 0 main EXISTS "$faulty"
            fi
            stop main
            rm -r main.data
        done
    done
}

test_data_of_another_type_under_a_witnesss_name_is_kept() {
    write_policy key
    start_module main
    redis main LPUSH witness:1 precious
    says 1 main PFADD day:1 alice
    redis main PFADD day:2 bob
    says OK main PFMERGE day:1 day:2
    says precious main LINDEX witness:1 0
    has main.data/log '"witness:1" is not a sketch'
}

test_a_corrupt_key_or_bridge_leaves_a_union_undone() {
    write_policy plain
    start_module main
    redis main PFADD day:0 alice
    redis main COPY day:0 broken
    spoil broken runs
    change_policy main key plain
    redis main PFADD day:1 bob
    denied '^INVALIDOBJ' main PFMERGE day:1 broken
    denied '^INVALIDOBJ' main PFMERGE week day:1 broken
    holds_2 main day:1 days bob
    spoil "$BRIDGE" runs
    denied '^HLLGUARD .*do not share a scope' main PFMERGE week day:0 day:1
    says 0 main EXISTS week
    spoil day:1 runs
    denied '^INVALIDOBJ' main PFADD day:1 carol
    holds_2 main archive:1 archives bob
}

test_archives_that_cannot_follow_a_merge_are_reported() {
    write_policy key
    start_module main
    redis main PFADD day:1 alice
    redis main PFADD day:2 bob
    spoil archive:2 mark
    says OK main PFMERGE day:1 day:2
    holds_2 main day:1 days alice bob
    holds_2 main archive:1 archives alice
    has main.data/log '"archive:1" could not follow a PFMERGE'
}

test_an_archive_of_several_keys_is_not_taken_for_one() {
    use_key
    echo '{"hllguard_policy": 2, "key_file": "key", "counters": [{"keys": "day:<site>:<n>", "scope": "days",
           "window": 5000, "archive": {"key": "all:<site>", "scope": "all"}}]}' >policy.json
    start_module main
    redis main PFADD day:a:1 alice
    redis main PFADD day:a:2 bob
    redis main PFADD day:b:1 carol
    says OK main PFMERGE day:b:1 day:a:1
    holds_2 main all:b all carol
}

run_module_tests

#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/hardened/backfill/backfill.bash
. "$ROOT/tests/hardened/backfill/backfill.bash"

mark_of() { redis main GETRANGE "$1" 5 7 | head -c 3 | od -An -tx1 | tr -d ' '; }

# fill_unmarked REDISKEY SCOPE CLIENT...: the tokens of the file list, as release 0.1 left them.
fill_unmarked() { hllguard token list -K key --scope "$2" | xargs "${@:3}" PFADD "$1"; }

fill_day() {
    fill_unmarked "$1:$2" d "${@:3}"
    fill_unmarked "witness:$1:$2" witness "${@:3}"
    fill_unmarked "archive:$1:$2" archive "${@:3}"
}

test_keys_of_version_1_go_on_under_version_2() {
    write_policy 1
    start_redis main
    elements 0 1000 >list
    fill_day '{d}' 1 redis-cli -s main.sock
    redis main EXPIRE '{d}:1' 5000
    redis main PFADD '{d}:empty'
    redis main PFADD elsewhere a
    redis main SET '{d}:text' 'not a sketch at all'

    # Version 1 takes them for tokens, and leaves them unmarked.
    add '{d}:1' list
    equal "$(mark_of '{d}:1')" 000000
    counts '{d}:1' "$(hllguard count list -K key --scope d)"

    prints 'marked 3 sketches' adopt
    prints 'marked 0 sketches' adopt
    hllguard count list -K key --scope d --json >sketch
    equal "$(mark_of '{d}:1')" "$(query sketch '.key_id[:6]')"
    for key in '{d}:empty' elsewhere; do equal "$(mark_of "$key")" 000000; done
    prints 'not a sketch at all' redis main GET '{d}:text'
    redis main TTL '{d}:1' >ttl
    json ttl '. > 4000'

    write_policy 2
    redis main MGET {,witness:,archive:}'{d}:1' >before
    expect 0 add '{d}:1' list --json
    json out '.plain_keys == 0'
    redis main MGET {,witness:,archive:}'{d}:1' | identical - before
}

test_only_a_recount_marks_a_plain_key_under_version_2() {
    write_policy 2
    start_redis main
    for key in {,witness:,archive:}'{d}:1' '{d}:2' 'hllguard:bridge:{d}:1#'; do redis main PFADD "$key" ann bob; done
    refuses 2 'an unmarked key is plain.*--recount' adopt
    equal "$(mark_of '{d}:1')" 000000

    expect 0 adopt --recount --pattern '{d}:1' --json
    json out '.marked == 2 and .deleted == 2'
    grep -v warning err | head -n 1 >first
    has first 'may count once more'
    equal "$(mark_of '{d}:2')" 000000
    counts '{d}:1' 2
    for _ in 1 2; do
        expect 0 add '{d}:1' --json <<<ann
        json out '.plain_keys == 0'
        counts '{d}:1' 3
        counts 'archive:{d}:1' 3
    done
    prints 3 redis main DBSIZE

    sed -i 's/"key_file": "key"/"key_file": "plain", "previous": ["key"]/' policy.json
    refuses 2 'no mark to give' adopt --recount
}

test_a_recount_takes_keys_that_expire_or_are_united_only_by_name() {
    write_policy 2
    sed -i 's/"counters": \[/&{"keys": "total:<n>"},/' policy.json
    start_redis main
    for key in '{d}:1' 'archive:{d}:1' total:1 total:2; do redis main PFADD "$key" ann; done
    redis main EXPIRE total:2 5000
    expect 0 adopt --recount --json
    json out '.marked == 1 and .spared == 3'
    has err 'were left.*: 3\..*--pattern'
    for key in '{d}:1' 'archive:{d}:1' total:2; do equal "$(mark_of "$key")" 000000; done
    prints 'marked 1 sketch' adopt --recount --pattern 'total:*'
}

test_a_key_and_its_companions_are_marked_in_one_step() {
    write_policy 1
    start_redis main --appendonly yes --appendfsync always
    echo ann >list
    fill_day '{d}' 1 redis-cli -s main.sock
    redis main ACL SETUSER part on '>pw' +@all '~{d}:1' '~archive:{d}:*'
    URI=unix://part:pw@$PWD/main.sock refuses 3 'NOPERM.*marked so far: 0' adopt --pattern '{d}:1'
    adopt --pattern 'archive:{d}:*'
    find main.data -name '*.aof' -exec cat {} + | tr -d '\r' | grep -aixE 'multi|setrange|exec' | xargs >written
    has written '^MULTI( SETRANGE){3} EXEC$'
}

test_a_fresh_counter_is_plain_when_it_is_unmarked() {
    write_policy 1
    start_redis main
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "f:<n>", "fresh": true}]}' >policy.json
    redis main PFADD f:1 ann
    prints 'marked 0 sketches' adopt
    prints 'marked 1 sketch' adopt --recount
}

test_keys_in_another_database_are_not_passed_over() {
    write_policy 1
    start_redis main
    echo ann >list
    for number in 0 3; do fill_day '{d}' 1 redis-cli -s main.sock -n $number; done
    refuses 3 'database 3 has keys.*\?db=3.*in database 0: 3' adopt
    URI="$URI?db=0" prints 'marked 0 sketches' adopt
    URI="$URI?db=3" prints 'marked 3 sketches' adopt
    prints 'marked 0 sketches' adopt
}

test_a_cluster() {
    write_policy 1
    start_cluster
    URI=redis://127.0.0.1:${PORTS[1]}
    echo ann >list
    fill_day '{d}' 1 redis-cli -c -p "${PORTS[0]}"
    prints 'marked 3 sketches' adopt
    sed -i 's/{d}/d/g' policy.json
    for day in {1..6}; do fill_day d "$day" redis-cli -c -p "${PORTS[0]}"; done
    prints 'marked 18 sketches' adopt
    prints 'marked 0 sketches' adopt
}

test_mistakes_are_named() {
    write_policy 1
    start_redis main
    named() { hllguard adopt -u "$URI" -K key "$@"; }
    refuses 2 'either --policy' named --scope d
    refuses 2 'either --policy' adopt day
    refuses 2 'leave out --scope' adopt --scope d
    refuses 3 'day: .*no such key' named day --scope d
    redis main LPUSH queue a
    refuses 3 'not a sketch' named queue --scope d
    hllguard add -u "$URI" day -K key --scope d <<<ann
    refuses 3 'is marked [0-9a-f]{6} already' named day --scope other
    prints 'marked 0 sketches' named day --scope d
    expect 0 adopt
    has err 'no sketch of the policy matches'
    refuses 3 'matches dya:\*; check the pattern' adopt --pattern 'dya:*'
    URI=unix://$PWD/none.sock refuses 3 'cannot connect' adopt
}

run_tests

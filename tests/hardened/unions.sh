#!/usr/bin/env bash
# Unions of a server's keys, in merge, compare and intersect.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"
# shellcheck source=tests/support/service.bash
. "$ROOT/tests/support/service.bash"

merge() { hllguard merge -u "$URI" "$@"; }
compare() { hllguard compare -u "$URI" "$@"; }

test_a_week_is_read_from_its_archives() {
    use_service
    visits 40000 2 >log.csv
    start_redis main
    add_visits log.csv
    redis main CONFIG RESETSTAT
    expect 0 merge --policy policy.json visitors:s0:2026-12-{21..23} -o week.hll
    near out 2000
    has err 'their archives are read'
    redis main INFO commandstats | grep -v 'cmdstat_config' >stats
    equal "$(grep -o 'cmdstat_[a-z]*' stats | sort | xargs)" 'cmdstat_getrange cmdstat_info'
    local week
    week=$(redis main PFCOUNT archive:s0:2026-12-{21..23})
    prints "$week" hllguard merge week.hll
    prints "$week" merge archive:s0:2026-12-{21..23}
    prints "$week" merge --policy policy.json archive:s0:2026-12-21 visitors:s0:2026-12-{22,23}
    prints "$week" merge archive:s0:2026-12-21 file:week.hll
    prints "$(redis main PFCOUNT visitors:s0:2026-12-21)" merge --policy policy.json visitors:s0:2026-12-21
    empty err

    expect 0 hllguard intersect -u "$URI" --policy policy.json visitors:s0:2026-12-{21,22} vs visitors:s0:2026-12-23
    near out "$(grep '^2026-12-23.*,s0,' log.csv | sort -u | wc -l)"
    grep ,s0, log.csv | cut -d, -f3 | hllguard count -o plain.hll
    expect 0 compare --policy policy.json file:plain.hll vs visitors:s0:2026-12-{21..23}
    has out 'archive:s0:2026-12-21 and 2 more'
    refuses 2 'add --policy' compare file:plain.hll vs visitors:s0:2026-12-{21..23}
}

test_a_union_that_would_be_wrong_is_refused() {
    use_service
    visits 100 2 >log.csv
    start_redis main
    add_visits log.csv
    refuses 2 'archive:s0:2026-12-21 .* and archive:s1:2026-12-21 .* have different scopes' \
        merge --policy policy.json visitors:s{0,1}:2026-12-21
    for key in pages:a pages:b plain; do redis main PFADD $key x; done
    refuses 2 'pages:a .* and pages:b .* different scopes' merge --policy policy.json pages:a pages:b
    refuses 2 'and plain .* different scopes' merge --policy policy.json visitors:s0:2026-12-21 plain
    sed 's/"archive:<site>:<day>"/"archive:<site>"/' policy.json >all-time.json
    refuses 2 "hold other keys' elements too" merge --policy all-time.json visitors:s0:2026-12-{21,22}

    refuses 3 'archive:s0:2026-12-24: .*no such key.*--skip-missing' \
        merge --policy policy.json visitors:s0:2026-12-{21..24}
    prints "$(redis main PFCOUNT archive:s0:2026-12-{21..23})" \
        merge --policy policy.json visitors:s0:2026-12-{21..24} --skip-missing
    has err 'skipped 1 of the 4 keys'
    refuses 3 'no such key' merge a b --skip-missing
    redis main DEL archive:s0:2026-12-22
    refuses 3 'archive:s0:2026-12-22 is missing, although visitors:s0:2026-12-22 exists' \
        merge --policy policy.json visitors:s0:2026-12-{21..23} --skip-missing
    redis main SET text hello
    refuses 2 'text: .*not a sketch' merge archive:s0:2026-12-21 text
    refuses 2 'name the keys' merge
    refuses 2 'add -u URI' hllguard merge a.hll --policy policy.json
    refuses 2 'too many arguments' compare a b c
    refuses 2 'too few arguments' compare a
}

test_an_archive_that_began_after_its_key_is_incomplete() {
    use_service
    visits 3000 1 >log.csv
    start_redis main
    add_visits log.csv
    redis main DEL archive:s0:2026-12-22
    echo 192.0.2.1 | hllguard add -u "$URI" visitors:s0:2026-12-22 --policy policy.json
    refuses 3 'its archive archive:s0:2026-12-22 only 1\.' merge --policy policy.json visitors:s0:2026-12-{21..23}
    refuses 3 'only 1\.' hllguard intersect -u "$URI" --policy policy.json visitors:s0:2026-12-{21,22}
    expect 0 merge --policy policy.json archive:s0:2026-12-{21..23}
    add_visits log.csv
    expect 0 merge --policy policy.json visitors:s0:2026-12-{21..23}
    redis main DEL visitors:s0:2026-12-21
    expect 0 merge --policy policy.json visitors:s0:2026-12-{21..23}
}

test_a_union_is_checked_against_its_witnesses() {
    use_service
    start_redis main
    for day in 1 2 3; do
        elements $((day * 1000)) $((day * 1000 + 3000)) |
            hllguard add -u "$URI" tags:rain:$day:accounts --policy policy.json
    done
    expect 0 compare --policy policy.json tags:rain:{1..3}:accounts --json
    json out '.verdict == "no-evidence" and all(.counts[]; . > 4850 and . < 5150)'
    compare tags:rain:{1..3}:accounts vs witness:rain:{1..3} --json | identical - out
    elements 10000 10600 | hllguard add -u "$URI" tags:rain:2:accounts -K key --scope tags:rain:all:days:accounts
    expect 1 compare --policy policy.json tags:rain:{1..3}:accounts
    has out DIFFER
    expect 0 compare --policy policy.json tags:rain:{1,3,4}:accounts --skip-missing

    redis main -x SET forged <"$VECTORS/edge/cache-forged.hll"
    redis main PFADD honest a
    expect 1 compare honest forged vs honest forged --json
    json out '.irregular and (.differ | not)'
    redis main DEL witness:rain:3
    refuses 3 'witness:rain:3 is missing, although' compare --policy policy.json tags:rain:{1,3}:accounts --skip-missing
    refuses 2 'gives pages:a no witness' compare --policy policy.json pages:a
    echo x | hllguard add -u "$URI" tags:sun:1:accounts --policy policy.json
    refuses 2 'different scopes' compare --policy policy.json tags:{rain,sun}:1:accounts
}

test_a_lost_key_is_not_taken_for_an_empty_day() {
    use_service
    visits 100 1 >log.csv
    start_redis main
    add_visits log.csv
    for day in 1 2 3; do echo "account$day" | hllguard add -u "$URI" tags:rain:$day:accounts --policy policy.json; done
    redis main DEL tags:rain:2:accounts witness:rain:3 archive:s0:2026-12-22
    local lenient=(--policy policy.json --skip-missing)
    refuses 3 'although witness:rain:2 exists' merge "${lenient[@]}" tags:rain:{1,2}:accounts
    refuses 3 'although witness:rain:2 exists' compare "${lenient[@]}" tags:rain:{1,2}:accounts vs witness:rain:1
    refuses 3 'although tags:rain:3:accounts exists' merge "${lenient[@]}" witness:rain:{1,3}
    refuses 3 'although visitors:s0:2026-12-22 exists' merge "${lenient[@]}" archive:s0:2026-12-{21,22}
    prints 2 merge "${lenient[@]}" tags:rain:{1,3,4}:accounts
    prints 1 merge --skip-missing tags:rain:{1,2}:accounts
}

test_marks_keep_scopes_apart_and_survive_a_merge() {
    local marked=$ROOT/tests/data/fixtures/v1-marked.hll other=$ROOT/tests/data/fixtures/v1-marked-fresh.hll
    use_service
    elements 0 10 | hllguard count -o plain.hll
    expect 0 hllguard merge "$marked" "$marked" -o both.hll
    empty err
    identical <(head -c 8 both.hll) <(head -c 8 "$marked")
    expect 0 hllguard convert "$marked" --to ascii -o text
    has err 'loses its mark'
    refuses 2 'different scopes' hllguard merge "$marked" "$other"
    refuses 2 'different scopes' hllguard intersect "$marked" "$other"
    refuses 2 'plain.hll .no mark.' hllguard merge plain.hll "$marked"
    expect 0 hllguard compare "$marked" both.hll
    has err 'they share a hash'
    start_redis main
    redis main -x SET a <"$marked"
    redis main -x SET b <"$other"
    refuses 2 'a .the mark [0-9a-f]{6}. and b .the mark' merge a b
}

# The packages of release 0.1 left their keys unmarked.
test_version_1_judges_unmarked_keys_by_name() {
    local key
    use_service
    start_redis main
    for key in tags:rain:{1,2}:accounts tags:sun:1:accounts; do redis main PFADD "$key" a; done
    echo a | hllguard add -u "$URI" tags:rain:3:accounts --policy policy.json
    prints 1 merge --policy policy.json tags:rain:{1,2}:accounts -o both.hll
    identical <(head -c 8 both.hll) <(printf 'HYLL\1\0\0\0')
    refuses 2 'different scopes' merge --policy policy.json tags:{rain,sun}:1:accounts
    refuses 2 'hllguard adopt marks it' merge --policy policy.json tags:rain:{1,3}:accounts
    hllguard adopt -u "$URI" --policy policy.json
    prints 2 merge --policy policy.json tags:rain:{1,3}:accounts
}

test_an_empty_sketch_unites_with_any() {
    local marked=$ROOT/tests/data/fixtures/v2-life.hll
    hllguard count /dev/null -o empty.hll
    hllguard merge empty.hll "$marked" -o both.hll
    identical <(head -c 8 both.hll) <(head -c 8 "$marked")
}

test_a_saved_error_reply_is_no_finding() {
    start_cluster
    redis node2 PFADD a x y z
    for form in --raw --no-raw; do
        redis-cli -s node0.sock $form GET a >saved
        refuses 2 'error reply, "MOVED 15495 .*redis-cli -c GET KEY > FILE' hllguard inspect saved
    done
    redis-cli -p "${PORTS[0]}" -c GET a >saved
    expect 0 hllguard inspect saved
    redis node0 LPUSH b 1
    redis-cli -s node0.sock GET b >saved
    refuses 2 'error reply, "WRONGTYPE' hllguard merge saved
}

run_tests

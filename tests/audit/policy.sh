#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"
# shellcheck source=tests/audit/audit.bash
. "$(dirname "$0")/audit.bash"

audit() { hllguard audit -u "unix://$PWD/main.sock" --policy policy.json "$@"; }

write_policy() {
    cat >policy.json <<'POLICY'
{"hllguard_policy": 1, "key_file": "key", "counters": [
  {"keys": "visitors:<day>", "scope": "visitors", "events": "hits:<day>",
   "witness": {"key": "witness:<day>", "scope": "witness"},
   "archive": {"key": "archive:<day>", "scope": "archive"}}]}
POLICY
}

# honest_days FIRST LAST STEP [DATABASE]: day d has d * STEP visitors. A prefix stands for a scope.
honest_days() {
    redis main -n "${4:-0}" EVAL "for d = $1, $2 do for i = 1, d * $3 do
        for _, name in ipairs({'visitors:', 'witness:', 'archive:'}) do
            redis.call('PFADD', name .. d, name .. d .. ':' .. i) end
        redis.call('INCR', 'hits:' .. d) end end" 0
}

start() {
    write_policy
    start_redis main
}

# found JSON: the findings in the file out are exactly these, as {KEY: "RULE RULE"}.
found() {
    json out "([.keys[] | select(.findings != []) | {(.key): ([.findings[].rule] | join(\" \"))}] | add) == $1"
}

test_honest_keys_pass_and_an_inflated_or_deflated_one_does_not() {
    start
    honest_days 1 30 40
    redis main PFADD other a
    expect 0 audit
    has out 'counters: 30\. Of those, 30 were checked against a witness, 30 against'
    has out 'no counter covers.*: 1\.'
    elements 0 300 | xargs redis-cli -e -s main.sock PFADD visitors:20
    elements 0 300 | xargs redis-cli -e -s main.sock PFADD witness:21
    redis main SET hits:22 700
    redis main INCRBY hits:20 300
    expect 0 hllguard audit -u "unix://$PWD/main.sock"
    expect 1 audit --pattern 'visitors:*' --json
    found '{"visitors:20": "witness short-archive", "visitors:21": "witness", "visitors:22": "exceeds-events"}'
    json out "one(.keys[] | select(.key == \"visitors:21\")) | .kind == \"counter\" and .events == 840
        and .witness_count == $(redis main PFCOUNT witness:21) and .findings[0].outcome == \"not-protected\""
    json out '.policy.witness_checks == 30 and .policy.kinds.counter == 30 and .policy.kinds.witness == 0'
    expect 1 audit --pattern 'visitors:3*' --events 1000 --json
    found '{"visitors:30": "exceeds-events"}'
}

# The outsider knows the key's hash, as after a leak of its scope, but not the companions'.
test_a_real_inflation_passes_alone_and_fails_under_the_policy() {
    start
    use_key
    hllguard attack inflate --shape uuid4 --tries 2000000 >sent
    xargs redis-cli -e -s main.sock PFADD visitors:1 <sent
    hllguard add -u "unix://$PWD/main.sock" witness:1 sent -K key --scope witness --also archive:1 archive
    redis main SET hits:1 "$(wc -l <sent)"
    expect 0 hllguard audit -u "unix://$PWD/main.sock" --no-module
    expect 1 audit --json --no-module
    found '{"visitors:1": "exceeds-events witness short-archive"}'
    json out 'one(.keys[] | select(.kind == "counter")) | .count > 100 * .witness_count'
}

test_a_missing_or_useless_companion_is_a_finding() {
    start
    honest_days 1 12 5
    redis main DEL witness:1 archive:2 hits:3 witness:4 hits:4 witness:5 hits:6
    redis main LPUSH witness:5 a
    redis main HSET hits:6 a 1
    redis main SET hits:7 -35
    redis main SET hits:8 '40 visits'
    redis main SET witness:9 hello
    redis main COPY visitors:10 witness:10 REPLACE
    redis main -x SET witness:11 <"$VECTORS/edge/dense-all-51.hll"
    expect 1 audit --pattern 'visitors:*' --json
    json out '([.keys[] | {(.key[9:]): (.companions | del(.[] | select(. == "found")))}] | add) == {
        "1": {"witness": "absent"}, "2": {"archive": "absent"}, "3": {"events": "absent"},
        "4": {"witness": "absent", "events": "absent"}, "5": {"witness": "unusable"},
        "6": {"events": "unusable"}, "7": {"events": "unusable"}, "8": {"events": "unusable"},
        "9": {"witness": "unusable"}, "10": {"witness": "copy"}, "11": {"witness": "unusable"}, "12": {}}'
    json out '.flagged == 11 and ([.keys[].findings[].rule] | unique) == ["missing-companion"]'
    json out '.policy.witness_checks == 6 and .policy.events_checks == 7'
    json out 'one(.keys[] | select(.key == "visitors:4")).findings[0].message |
        startswith("Its witness key is absent. Its events key is absent. It fits")'
}

test_a_name_that_almost_matches_is_reported() {
    start
    honest_days 1 1 5
    redis main PFADD visitors:a:b x
    redis main PFADD visitors: x
    expect 1 audit --json
    found '{"visitors:": "near-miss", "visitors:a:b": "near-miss"}'
}

test_what_was_not_checked_is_no_pass() {
    start
    honest_days 1 3 5
    expect 3 audit --pattern 'witness:*'
    has err "none is a key of the policy's counters"
    redis main ACL SETUSER default resetkeys '~visitors:*' '~hits:*' '~archive:*'
    expect 3 audit --pattern 'visitors:*' --json
    has err '3 reads .* were refused \(NOPERM'
    json out '.policy.witness_checks == 0 and all(.keys[]; .companions.witness == "unread")'
    echo '{"hllguard_policy": 1, "counters": [{"keys": "a", "witnes": {}}]}' >policy.json
    refuses 2 'policy.json: counters\[0\].*witnes' audit
}

# after_scan RULE...: a mock server with one empty sketch, visitors:1.
# shellcheck disable=SC2016
after_scan() {
    start_mock "$@" 'CLUSTER=-ERR This instance has cluster support disabled|' 'HLLGUARD=-ERR unknown command|' \
        'SCAN=*2|$1|0|*1|$10|visitors:1|' 'TYPE=+string|' 'STRLEN=:5|' 'GETRANGE=$5|HYLLs|'
}

test_a_server_that_fails_after_the_scan() {
    write_policy
    ln -s mock.sock main.sock
    for rule in close ':1|'; do
        after_scan "GETRANGE witness=$rule"
        expect 3 audit --timeout 1 --json
        has err 'not every companion was read'
        json out '.keys[0].companions.witness == "unread"'
    done
}

# shellcheck disable=SC2016
test_companions_are_read_by_get_where_getrange_refuses_a_sketch() {
    write_policy
    ln -s mock.sock main.sock
    after_scan 'GETRANGE witness=-WRONGTYPE no|' 'GET witness=$5|HYLLs|' 'GETRANGE archive=-WRONGTYPE no|' 'GET archive=$-1|'
    expect 1 audit --json
    json out '.keys[0].companions | .witness == "found" and .archive == "absent"'
}

plant() { redis main -x SET "$1" <"$ROOT/tests/data/fixtures/$2.hll"; }

# The fixture is visitors:shop:2026-12-25, as the module wrote it.
test_a_mark_is_checked_against_its_scope() {
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [
        {"keys": "visitors:<site>:<day>", "canon": "ip64"}, {"keys": "ports:<host*>", "fresh": true}]}' >policy.json
    start_redis main
    redis main PFADD visitors:old:1 a
    expect 3 audit
    has out '^CANNOT BE CHECKED'
    expect 1 audit --marks require --json
    found '{"visitors:old:1": "unmarked"}'
    plant visitors:shop:2026-12-25 v1-marked
    plant visitors:shop:2026-12-26 v1-marked
    plant ports:10.0.0.1 v1-marked-fresh
    plant weekly-union v1-marked
    redis main PFADD ports:10.0.0.2 a
    redis main PFADD uncovered a
    expect 3 audit
    has err 'without the master key; give -K FILE, or --marks ignore'
    expect 0 audit --marks ignore
    has out 'Marks were not checked'
    expect 0 hllguard audit -u "unix://$PWD/main.sock" --no-module
    has out 'marked as keyed: 4\.'
    use_key
    expect 1 audit --no-module --json
    found '{"ports:10.0.0.2": "unmarked", "visitors:old:1": "unmarked", "visitors:shop:2026-12-26": "wrong-mark"}'
    install -m 600 "$ROOT/tests/data/fixtures/v2-next.key" other.key # a random one may accept the mark
    expect 1 audit --pattern '*-25' -K other.key --no-module --json
    found '{"visitors:shop:2026-12-25": "wrong-mark"}'
    refuses 2 'nowhere.key' audit -K nowhere.key
    refuses 2 'needs --policy' hllguard audit -u "unix://$PWD/main.sock" -K key
}

test_a_service_that_only_the_scripts_write() {
    use_key
    echo '{"hllguard_policy": 2, "key_file": "key", "counters": [{"keys": "day:<d>"}]}' >policy.json
    start_redis main
    elements 0 2000 | hllguard add -u "$(uri)" --policy policy.json day:1
    outcomes 3 '{"day:1": "no-module:cannot-be-checked"}' # a backfill says nothing of other writers
    load_the_packages_script main
    outcomes 0 '{}'
    outcomes 1 '{"day:1": "no-module:not-protected"}' --marks require
    redis main SCRIPT FLUSH
    redis main EVAL 'return 1' 0 # the application's own script is no sign of ours
    outcomes 3 '{"day:1": "no-module:cannot-be-checked"}'
    has err 'say so with --no-module'
    outcomes 0 '{}' --no-module
    fill main day:2 0 2000 # by a writer that has no package
    outcomes 1 '{"day:2": "unmarked:not-protected"}' --no-module
    redis main SAVE
    expect 1 hllguard audit --rdb main.data/dump.rdb --spawn "$REDIS_SERVER" --policy policy.json --false-alarm-rate 1e-9 --json
    found '{"day:2": "unmarked"}'
}

test_an_unmarked_key_of_a_version_1_policy_is_no_pass_until_it_is_adopted() {
    use_key
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "day:<d>"}]}' >policy.json
    start_redis main
    elements 0 2000 | hllguard token -K key --scope day:1 | xargs redis-cli -e -s main.sock PFADD day:1
    outcomes 3 '{"day:1": "unmarked:cannot-be-checked"}'
    has err 'hllguard adopt'
    redis main -x SET forged <"$VECTORS/edge/cache-forged.hll"
    outcomes 1 '{"day:1": "unmarked:cannot-be-checked", "forged": "forged-cache:tampering"}'
    redis main DEL forged
    hllguard adopt -u "$(uri)" --policy policy.json
    outcomes 0 '{}' --no-module
}

test_a_proxy_that_will_not_say_whether_it_has_the_module() {
    echo '{"hllguard_policy": 1, "counters": [{"keys": "visitors:<day>"}]}' >policy.json
    ln -s mock.sock main.sock
    after_scan HLLGUARD=close
    expect 3 audit
    has err 'cannot tell whether the server has the module.*--marks ignore'
    expect 0 audit --marks ignore
}

test_every_database_of_an_rdb_file() {
    start
    honest_days 1 2 50
    honest_days 1 2 70 3
    redis main -n 3 DEL witness:1
    redis main SAVE
    expect 1 hllguard audit --rdb main.data/dump.rdb --spawn "$REDIS_SERVER" --policy policy.json --json
    json out '[.keys[] | select(.findings != []) | [.key, .database]] == [["visitors:1", 3]]'
    json out '.policy.witness_checks == 3'
}

test_companions_on_other_nodes_of_a_cluster() {
    write_policy
    start_cluster
    for day in {1..20}; do
        for name in visitors witness archive; do echo PFADD $name:"$day" "$name"{a..z}; done
        echo SET hits:"$day" 100
    done | redis-cli -c -p "${PORTS[0]}" >replies
    expect 0 hllguard audit -u "redis://127.0.0.1:${PORTS[1]}" --policy policy.json --json
    json out '.nodes == 3 and .policy.witness_checks == 20 and .policy.events_checks == 20'
    redis-cli -e -c -p "${PORTS[0]}" PFADD visitors:7 {A..Z}
    redis-cli -e -c -p "${PORTS[0]}" DEL witness:8
    expect 1 hllguard audit -u "redis://127.0.0.1:${PORTS[1]}" --policy policy.json --json
    found '{"visitors:7": "witness short-archive", "visitors:8": "missing-companion"}'
}

run_tests

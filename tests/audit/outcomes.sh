#!/usr/bin/env bash
# The audit's three outcomes, on servers that run the module.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/../hardened/module/module.bash"
# shellcheck source=tests/audit/audit.bash
. "$(dirname "$0")/audit.bash"

# write_policy VERSION [FIELDS]
write_policy() {
    local window=
    if (($1 > 1)); then window=', "window": 604800'; fi
    cat >policy.json <<END
{"hllguard_policy": $1, ${2:-\"key_file\": \"key\"}, "counters": [
  {"keys": "day:<d>", "scope": "days"$window, "witness": {"key": "witness:<d>", "scope": "witness"}},
  {"keys": "site:<s>"$window, "archive": {"key": "archive:<s>", "scope": "archive"}},
  {"keys": "page:<p>", "events": "hits:<p>", "witness": {"key": "seen:<p>"}},
  {"keys": "bare:<b>"}]}
END
}

start() {
    write_policy "$@"
    start_module main
}

reload() {
    write_policy "$@"
    redis main HLLGUARD.RELOAD
}

# The module is loaded on a server that has three plain keys.
start_with_history() {
    start_redis main
    for key in day:1 site:old bare:old; do fill main $key 0 2000; done
    redis main SHUTDOWN SAVE
    wait
    start 2
}

# rebuild KEY PEOPLE: what the report advises for a key that was tampered with.
rebuild() {
    tr -s ' \n' ' ' <out >text
    has text 'delete the key, and replay its log with hllguard add --policy'
    redis main DEL "$1"
    elements 0 "$2" | hllguard add -u "$(uri)" --policy policy.json "$1"
}

test_what_the_module_writes_passes() {
    start 2
    for key in day:1 day:2 site:a page:a bare:a; do fill main $key 0 3000; done
    redis main SET hits:a 3000
    redis main PFADD bare:empty
    redis main PFMERGE day:week day:1 day:2
    redis main RENAME bare:a bare:renamed
    redis main HSET bare:a:settings colour red
    outcomes 0 '{}'
    has text '^No evidence of tampering in 16 sketches.* day:<d> 9 no finding'
    lacks text 'NOT PROTECTED|CANNOT BE CHECKED'
    json report/report.json '.policy | .marks_required and .witness_checks == 4 and .bridge_checks == 3'
    json report/report.json '.module == {nodes: 1, refused_adds: 0, refused_unions: 0, plain_adds: 0}'
    json report/report.json '.policy.kinds | .bridge == 4 and .uncovered == 0'
    expect 0 hllguard audit -u "$(uri)" --false-alarm-rate 1e-9
    expect 0 hllguard inspect -u "$(uri)" day:1 --false-alarm-rate 1e-9
    expect 0 hllguard compare -u "$(uri)" day:1 witness:1 --false-alarm-rate 1e-9
    empty err
    expect 0 hllguard compare -u "$(uri)" --policy policy.json day:{1,2} --false-alarm-rate 1e-9
}

test_keys_from_before_the_switch_are_not_protected_and_a_baseline_accepts_them() {
    local old='"bare:old": "unmarked:not-protected", "site:old": "unmarked:not-protected", "day:1": "unmarked:not-protected"'
    start_with_history
    fill main day:1 1000 3000
    fill main day:2 0 3000
    outcomes 1 "{$old}"
    has text '^NOT PROTECTED: 3 of 6 keys'
    has text 'day:<d> 1 not protected unmarked \(1\) day:<d> 3 no finding site:<s> 1 not protected'
    lacks text tampering
    json report/report.json '.outcomes == {"tampering": 0, "not-protected": 3, "cannot-be-checked": 0}
        and .module.plain_adds == 1 and .counters[0].counter == "day:<d>" and .counters[0].outcomes["not-protected"] == 1'
    cp report/report.json baseline.json
    outcomes 0 "{$old}" --baseline baseline.json
    has text 'day:<d> 3 no finding day:<d> 1 in the baseline'

    # A writer that the module does not see makes a key after the switch.
    redis main -x SET bare:new <"$VECTORS/values/elem-1000.hll"
    outcomes 1 "{$old, \"bare:new\": \"unmarked:not-protected\"}" --baseline baseline.json
    has text '^NOT PROTECTED: 1 of 7 keys, beyond the baseline.*"bare:new"'
    outcomes 1 "{$old, \"bare:new\": \"unmarked:not-protected\"}" --marks ignore -K key

    redis main DEL bare:new
    hllguard attack low-rank --shape uuid4 -n 3000 | xargs redis-cli -e -s main.sock PFADD bare:old
    expect 1 audit_of main --baseline baseline.json
    has out '^FINDINGS: new signs of tampering in 1 of'
    rebuild bare:old 2000
    outcomes 0 '{}' --pattern 'bare:*'

    # A plain key's archive starts late, but still shows a later inflation.
    fill main site:old 2000 2500
    outcomes 1 '{"site:old": "unmarked:not-protected short-archive:not-protected"}' --pattern 'site:*'
    cp report/report.json baseline.json
    fill main site:old 2500 5000
    expect 0 audit_of main --pattern 'site:*' --baseline baseline.json
    inflate main site:old 9000
    expect 1 audit_of main --pattern 'site:*' --baseline baseline.json
}

test_the_advice_for_a_plain_key_that_never_ends() {
    start_with_history
    outcomes 1 '{"bare:old": "unmarked:not-protected"}' --pattern 'bare:*'
    has text 'hllguard adopt --recount --pattern GLOB'
    hllguard adopt -u "$(uri)" --policy policy.json --recount
    fill main bare:old 0 2000
    outcomes 0 '{}' --pattern 'bare:*'
}

test_a_whole_witness_shows_tampering_and_losing_it_is_no_pass() {
    start 2 '"key_file": "key", "previous": []'
    for key in day:1 day:2 page:a; do fill main $key 0 3000; done
    redis main SET hits:a 3000
    redis main DEL witness:2
    outcomes 1 '{"day:2": "missing-companion:not-protected"}'
    has text 'evicted'
    cp report/report.json baseline.json
    fill main day:2 3000 4000 # the witness does not come back
    outcomes 0 '{"day:2": "missing-companion:not-protected"}' --baseline baseline.json
    redis main DEL day:2

    inflate main day:1 9000
    outcomes 1 '{"day:1": "witness:tampering"}' --baseline baseline.json
    has text '^FINDINGS: new signs of tampering in 1 of'
    expect 1 hllguard compare -u "$(uri)" --policy policy.json day:1
    redis main SETRANGE day:1 5 $'\1\1\1'
    outcomes 1 '{"day:1": "wrong-mark:not-protected witness:not-protected"}' --baseline baseline.json
    redis main COPY day:1 witness:1 REPLACE
    expect 3 hllguard compare -u "$(uri)" --policy policy.json day:1
    has out 'CANNOT BE CHECKED'
    expect 1 audit_of main --baseline baseline.json
    redis main DEL witness:1
    expect 1 audit_of main --baseline baseline.json
    redis main SET day:1 9000
    outcomes 1 '{"day:1": "not-a-sketch:not-protected"}' --baseline baseline.json
    redis main DEL day:1

    # The baseline accepts that the key has no events, and not that it then loses its witness.
    redis main DEL hits:a
    outcomes 1 '{"page:a": "missing-companion:not-protected"}'
    cp report/report.json baseline.json
    inflate main page:a 9000
    redis main DEL seen:a
    outcomes 1 '{"page:a": "missing-companion:not-protected"}' --baseline baseline.json
}

test_an_evicted_events_key_is_no_tampering_but_an_inflation_is() {
    start 2
    fill main page:a 0 3000
    redis main INCR hits:a # the first event since the eviction
    outcomes 1 '{"page:a": "exceeds-events:not-protected"}'
    has text 'INCRBY the events key'
    redis main INCRBY hits:a 2999
    outcomes 0 '{}'
    outcomes 1 '{"page:a": "exceeds-events:tampering"}' --events 1000 --pattern 'page:*'
    inflate main page:a 9000
    outcomes 1 '{"page:a": "exceeds-events:not-protected witness:tampering"}'
    rebuild page:a 3000
    outcomes 0 '{}'
}

test_the_advice_for_a_forged_value_and_for_a_near_miss() {
    start 2
    redis main -x SET bare:a <"$VECTORS/edge/cache-forged.hll"
    outcomes 1 '{"bare:a": "forged-cache:tampering unmarked:not-protected"}'
    has text 'PFCOUNT KEY KEY'
    says 1 main PFCOUNT bare:a bare:a
    rebuild bare:a 100
    redis main PFADD bare:a:b x
    outcomes 1 '{"bare:a:b": "near-miss:not-protected"}'
    has text 'with a star'
    sed -i 's/bare:<b>/bare:<b*>/' policy.json
    outcomes 0 '{}'
}

test_a_late_witness_and_a_roll_up_under_version_1() {
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "day:<d>", "scope": "days"}]}' >policy.json
    start_module main
    fill main day:1 0 2000
    reload 1
    fill main day:1 2000 3000
    fill main day:2 0 3000
    redis main PFMERGE tmp day:1 day:2
    redis main RENAME tmp day:week
    local late='{"day:1": "witness:not-protected", "day:week": "missing-companion:not-protected"}'
    outcomes 1 "$late"
    has text 'either an attack, or a witness that began after its key'
    cp report/report.json baseline.json
    fill main day:1 3000 6000
    outcomes 0 "$late" --baseline baseline.json

    # An accepted gap hides neither an inflation nor a deflation.
    redis main COPY day:1 kept
    inflate main day:1 9000
    outcomes 1 "$late" --baseline baseline.json
    inflate main day:1 3000
    outcomes 1 "$late" --baseline baseline.json
    redis main RENAME kept day:1

    elements 0 6000 | hllguard add -u "$(uri)" --policy policy.json day:1
    outcomes 0 '{}' --pattern '*:1'

    # A version 1 witness outlives its key, and then counts more than the next key of that name.
    redis main DEL day:1
    fill main day:1 0 1000
    outcomes 1 '{"day:1": "witness:not-protected"}' --pattern 'day:1'
}

# The mark of this scope has its top bit, so version 2 cannot have made the key.
test_version_1_keys_under_a_version_2_policy() {
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "day:<d>", "scope": "days"}, {"keys": "page:<p>"}]}' >policy.json
    start_module main
    for key in day:1 page:a; do fill main $key 0 2000; done
    [[ $(mark_of main day:1) == [89a-f]* ]]
    reload 1
    for key in day:1 day:2 page:a; do fill main $key 2000 3000; done
    redis main SET hits:a 3000
    reload 2 '"key_file": "key", "previous": []'
    fill main day:3 0 3000
    outcomes 1 '{"day:1": "witness:not-protected", "page:a": "witness:not-protected"}'
    expect 0 hllguard compare -u "$(uri)" --policy policy.json day:{2,3} --false-alarm-rate 1e-9
    for key in day:1 page:a; do elements 0 3000 | hllguard add -u "$(uri)" --policy policy.json $key; done
    outcomes 0 '{}'
    expect 0 hllguard explain <(elements 0 3000) -u "$(uri)" --policy policy.json --redis-key page:a --false-alarm-rate 1e-9
    has out 'matches the log'
}

test_an_archive_that_is_short_of_its_key() {
    start 2
    fill main site:a 0 10015
    redis main DEL archive:a
    fill main site:a 10015 10020
    outcomes 1 '{"site:a": "short-archive:not-protected"}'
    has text 'but its archive counts only 5\.'
    elements 0 10020 | hllguard add -u "$(uri)" --policy policy.json site:a
    outcomes 0 '{}'
    redis main DEL site:a # an archive outlives its key, and then counts more
    fill main site:a 0 10
    outcomes 0 '{}'
}

test_a_covered_key_that_is_no_sketch() {
    start 2
    fill main bare:good 0 10
    fill main bare:text 0 10
    redis main SET bare:text hello
    redis main LPUSH bare:list a
    redis main SET uncovered hello
    outcomes 1 '{"bare:list": "not-a-sketch:not-protected", "bare:text": "not-a-sketch:not-protected"}'
    redis main DEL bare:good
    outcomes 1 '{"bare:list": "not-a-sketch:not-protected", "bare:text": "not-a-sketch:not-protected"}'
    cp report/report.json baseline.json
    expect 3 audit_of main --baseline baseline.json
    has err 'none is a sketch'
}

test_an_attack_on_a_plain_bridge_is_found_and_a_stale_bridge_is_not_compared() {
    start 2
    for day in 1 2; do fill main day:$day 0 $((3000 * day)); done
    hllguard attack inflate --shape uuid4 --tries 1000000 | tee sent | xargs redis-cli -e -s main.sock PFADD day:1
    expect 1 audit_of main --pattern 'day:*' --json
    json out '[.keys[] | [.findings[] | .rule + ":" + .outcome]] == [["bridge:tampering"], []]'
    json out '.keys[0] | .bridge_count > 30 * .count'
    json out '.keys[0].findings[0].advice | test("explain on the log alone")'
    { echo user,ip && elements 0 3000 | sed 's/$/,honest/' && sed 's/$/,outsider/' sent; } >log
    expect 1 hllguard explain log --column user --source ip --false-alarm-rate 1e-9 --json
    json out 'one(.sources[]).source == "outsider"'
    redis main RENAME day:2 day:1
    redis main RENAME witness:2 witness:1
    outcomes 0 '{}' --pattern 'day:*'
    json report/report.json '.keys[0].companions.bridge == "absent"'
}

test_a_plain_bridge_may_count_more_spellings_than_its_key_but_not_fewer() {
    echo '{"hllguard_policy": 2, "key_file": "key", "counters": [
        {"keys": "day:<d>", "scope": "days", "window": 600, "canon": "fold"}]}' >policy.json
    start_module main
    redis main PFADD day:1 {user,USER}{1..2000}
    outcomes 0 '{}'
    json report/report.json '.keys[0] | .bridge_count > 1.8 * .count'
    hllguard attack low-rank --shape uuid4 -n 20000 | xargs redis-cli -e -s main.sock PFADD day:2
    outcomes 1 '{"day:2": "bridge:tampering"}' --pattern 'day:*'
}

test_a_rotation_and_a_rollback() {
    start 2
    for key in day:1 bare:1; do fill main $key 0 3000; done
    hllguard keygen -o new.key --next policy.json
    reload 2 '"key_file": "new.key", "previous": ["key"]'
    for key in day:2 bare:2; do fill main $key 0 3000; done
    outcomes 0 '{}'
    json report/report.json '.policy.bridge_checks == 2'
    refuses 2 'check the keys of each scope and master key apart' hllguard compare -u "$(uri)" --policy policy.json day:{1,2}
    for key in day:1 day:2; do expect 0 hllguard compare -u "$(uri)" --policy policy.json $key --false-alarm-rate 1e-9; done
    write_policy 2 '"key_file": "new.key"'
    outcomes 1 '{"bare:1": "wrong-mark:not-protected"}' --pattern 'bare:*'
    has text 'list the key file that made the key in "previous"'
    redis main DEL day:1 # its witness stays behind
    outcomes 0 '{}' --pattern '[dw]*'

    reload 2 '"key_file": "plain", "previous": ["new.key", "key"]'
    fill main day:1 0 100
    expect 1 audit_of main --json
    json out '.outcomes.tampering == 0 and .outcomes["not-protected"] == 1 and .policy.bridge_checks == 2'
}

test_a_promoted_replica_without_the_module() {
    write_policy 2
    start_module_listening main
    start_redis lacking
    start_module having
    for replica in lacking having; do follow $replica main; done
    fill main day:1 0 3000
    caught_up main lacking having
    for replica in lacking having; do redis $replica REPLICAOF NO ONE; done
    SERVER=having outcomes 0 '{}'
    load_the_packages_script lacking
    SERVER=lacking outcomes 3 '{"day:1": "no-module:cannot-be-checked", "witness:1": "no-module:cannot-be-checked"}'
    has text '^CANNOT BE CHECKED: 2 of 3 keys'
    has err 'load the module'
    has report/report.prom '^hllguard_audit_complete 0'
    json report/report.sarif '.runs[0].invocations[0].executionSuccessful == false'
    cp report/report.json baseline.json
    expect 3 audit_of lacking --baseline baseline.json
    expect 3 hllguard audit -u "$(uri lacking)"
    SERVER=lacking outcomes 1 '{"day:1": "no-module:not-protected", "witness:1": "no-module:not-protected"}' --marks require

    # The same people come back, and are counted twice. That is no attack.
    redis lacking SAVE
    fill lacking day:1 0 3000
    SERVER=lacking outcomes 1 '{"day:1": "no-module:cannot-be-checked witness:not-protected"}' --pattern 'day:*'

    mkdir cured.data
    cp lacking.data/dump.rdb cured.data
    start_module cured
    SERVER=cured outcomes 0 '{}'
}

test_one_node_of_a_cluster_without_the_module() {
    echo '{"hllguard_policy": 2, "key_file": "key", "counters": [{"keys": "bare:<b>"}]}' >policy.json
    use_key
    start_cluster --loadmodule "$MODULE" "$PWD/policy.json"
    for key in bare:{1..12}; do redis-cli -e -c -p "${PORTS[0]}" PFADD "$key" a; done
    expect 0 hllguard audit -u "redis://127.0.0.1:${PORTS[0]}" --policy policy.json --false-alarm-rate 1e-9 --json
    json out '.module.nodes == 3'
    redis node2 SHUTDOWN SAVE
    eventually test ! -e node2.sock
    start_redis node2 --port "${PORTS[2]}" --cluster-enabled yes --cluster-require-full-coverage no
    eventually cluster_is_up node2
    expect 1 hllguard audit -u "redis://127.0.0.1:${PORTS[0]}" --policy policy.json --false-alarm-rate 1e-9 --json
    json out ".module.nodes == 2 and .outcomes[\"not-protected\"] == $(redis node2 DBSIZE)"
    json out '([.keys[].findings[].rule] | unique) == ["no-module"]'
}

test_a_user_who_may_only_read_learns_of_the_module() {
    start 1
    redis main -x SET bare:1 <"$VECTORS/values/elem-10.hll"
    redis main ACL SETUSER auditor on nopass '~*' +scan +type +strlen +getrange +select +hello '+cluster|slots'
    expect 1 hllguard audit -u "unix://auditor:x@$PWD/main.sock" --policy policy.json -o report
    has out '^NOT PROTECTED'
    has out 'INFO did not show'
    lacks report/report.prom refused_adds
}

test_a_server_that_refuses_all_writes_shows_its_module() {
    start 1
    redis main -x SET bare:1 <"$VECTORS/values/elem-10.hll"
    for setting in maxmemory min-replicas-to-write; do
        redis main CONFIG SET $setting 1
        outcomes 1 '{"bare:1": "unmarked:not-protected"}'
        redis main CONFIG SET $setting 0
    done
}

run_module_tests

#!/usr/bin/env bash
# conform --spawn, on a real server and on one with planted faults.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

# Early releases of 6.2 lack the fix for CVE-2025-32023.
test_a_patched_redis_passes_and_an_older_one_fails() {
    if server_before 6.2.19; then
        expect 1 hllguard conform --spawn "$REDIS_SERVER" --json -o report
        json out '.failures > 0 and value("runs-past-2e31").result == "crashes"'
        json out 'all(.values[] | select(.verdict == "valid"); .response == "accepted")'
    else
        expect 0 hllguard conform --spawn "$REDIS_SERVER" --json -o report
        json out '.failures == 0 and value("runs-past-2e31").response == "refused"'
        json out '.result == "passes" and [.writes[] | select(.result != "passes") | [.name, .result]] ==
            [["pfadd-on-invalid", "noted"]] and all(.writes[]; .cases > 0)'
    fi
    json out '.schema == 1 and (.values | length) > 300 and value("runs-past-2e31").size == 262163'
    json out '[.values[].name] | length == (unique | length)'
    json out '[.values[].verdict] | unique == ["invalid", "irregular", "unsupported", "valid"]'
    xmllint --noout report/junit.xml
    absent 'tmp/*'
}

test_a_server_that_dies_is_restarted() {
    # A server that drops its client looks the same as one that dies.
    if server_before 7.0; then
        # 6.2 has no limit on a client's memory. POST drops a client, so the first server runs that.
        cat >fragile <<END
#!/bin/sh
mkdir $PWD/started && set -- "\$@" --rename-command PFCOUNT GONE --rename-command POST PFCOUNT
exec $REDIS_SERVER "\$@"
END
    else
        printf '#!/bin/sh\nexec %s "$@" --maxmemory-clients 400kb\n' "$REDIS_SERVER" >fragile
    fi
    chmod +x fragile
    expect 1 hllguard conform --spawn ./fragile --only values --json
    if server_before 7.0; then
        json out 'value("honest-0") | .result == "crashes" and (.detail | test("a new one did not"))'
    else
        json out 'value("runs-wrap-2e32").result == "crashes" and .failures < 3'
    fi
    json out '.values[-1].result == "passes" and ([.values[] | select(.result == "crashes")] | length) < 3'
    absent 'tmp/*'
}

faulty() { hllguard conform --spawn "$BUILD/tests/support/programs/faulty_server" "$@"; }

test_each_check_of_writes_finds_its_fault() {
    expect 0 faulty --json
    json out '.result == "passes" and all(.writes[]; .result == "passes")'
    jq -r '.writes[].name' out | sort >checks
    while read -r fault check detail; do
        FAULT=$fault expect 1 faulty --only "$check" --json
        json out ".result == \"fails\" and .failures == 1 and .values == [] and (one(.writes[]).detail | test(\"$detail\"))"
        echo "$check" >>proved
    done <<'END'
stores-nothing pfadd-reply PFADD a left no key a
always-replies-1 pfadd-reply replied 1, not 0
replies-for-last pfadd-reply of 2 elements replied 0, not 1
add-keeps-cache pfadd-reply the next PFCOUNT gave
miscaches pfadd-reply a second PFCOUNT gave
writes-short pfadd-reply left a invalid
spoils-first-dense pfadd-sparse-to-dense element 1[67].. of a key: PFADD a left register
caps-rank pfadd-high-rank at 32, not 33
skips-empty pfadd-empty-element left register
dies-on-empty pfadd-empty-element died or hung
cuts-at-nul pfadd-binary-element odd element 1: PFADD a left register
loses-long-sparse pfadd-on-valid sparse-longer-than-dense: PFADD
resets-invalid pfadd-on-invalid did not fail
resets-long-runs pfadd-on-invalid did not fail, and hid the damage
deletes-invalid pfadd-on-invalid failed, but changed the invalid value
merges-one-source pfmerge-into-new PFMERGE c a b left register
overwrites-destination pfmerge-into-existing left register
merge-keeps-cache pfmerge-into-existing the next PFCOUNT gave
empties-own-source pfmerge-repeated PFMERGE c c a a left register
loses-long-sparse pfmerge-on-valid PFMERGE a b left register
skips-invalid-source pfmerge-from-invalid did not fail
merges-by-halves pfmerge-from-invalid made the key c
failure-deletes-source pfmerge-from-invalid left no key b
resets-invalid pfmerge-into-invalid did not fail
failure-deletes-source pfmerge-into-invalid left no key b
caches-union pfcount-union the next PFCOUNT gave
restore-keeps-old dump-restore RESTORE b left register
restore-keeps-cache dump-restore the next PFCOUNT gave
END
    identical checks <(sort -u proved)
}

test_a_harmless_difference_is_only_noted() {
    FAULT=sets-reserved-byte expect 0 faulty --only pfadd-reply --json
    json out '.result == "passes" and (one(.writes[]) | .result == "noted" and (.detail | test("left a irregular")))'
    expect 0 hllguard conform --spawn "$REDIS_SERVER" --spawn-arg --hll-sparse-max-bytes --spawn-arg 100000 \
        --only pfadd-sparse-to-dense
    has out 'pfadd-sparse-to-dense +noted'
}

test_a_failed_write_is_reported_in_every_form_and_its_value_saved() {
    FAULT=loses-long-sparse expect 1 faulty --only pfadd-on-valid -o report
    has out 'FAILS: .*failed 1 of 1 checks of its writes'
    has out 'Only the checks and values named by --only'
    equal "$(xmllint --xpath 'string(//testcase[failure]/@name)' report/junit.xml)" pfadd-on-valid
    equal "$(cd report/values && echo *)" 'sparse-all-rank-32.hll sparse-longer-than-dense.hll'
}

test_a_check_of_writes_goes_on_after_a_crash_and_keeps_the_log() {
    FAULT=dies-on-empty expect 1 faulty --only pfadd-empty-element --json
    json out 'one(.findings[]) | .cases == 2 and .result == "crashes" and .output == ["faulty_server: an element is empty"]'
    FAULT=dies-on-empty expect 1 bash -c "$(query out 'one(.findings[]).replay')"
    has out 'pfadd-empty-element crashes, in 2 cases'
    absent 'tmp/*'
}

without() {
    hllguard conform --spawn "$REDIS_SERVER" --spawn-arg --rename-command --spawn-arg "$1" --spawn-arg '' "${@:2}"
}

test_a_missing_command_is_never_a_pass() {
    for command in SET GET DEL PFADD PFCOUNT PFMERGE; do
        expect 3 without $command --only pfmerge-on-valid --json
        json out ".result == \"incomplete\" and .missing == [\"$command\"] and .failures == 0"
    done
    for command in DUMP RESTORE; do
        expect 3 without $command --only dump-restore --format junit
        has err "incomplete: the server lacks $command"
        equal "$(xmllint --xpath 'string(//testsuite/@errors)' out)" 1
    done
    expect 3 without SET --only values --json
    json out 'all(.values[]; .result == "incomplete")'
    if server_before 6.2.19; then
        expect 1 without PFMERGE --only values
        has out 'FAILS'
    else
        expect 3 without PFMERGE --only values
        has out 'NOT FULLY CHECKED'
    fi
    has out 'INCOMPLETE, so this is not a pass: the server lacks PFMERGE'
    lacks out passes
}

test_a_server_that_answers_is_not_said_to_have_died() {
    FAULT=limits-values expect 3 faulty --only values --only pfadd-on-invalid --json
    has err 'incomplete: the server refused SET \(ERR value too large\)'
    json out '.failures == 0 and .missing == [] and value("runs-past-2e31").result == "incomplete"'
    FAULT=limits-values expect 3 faulty --only values
    FAULT=garbles-count expect 1 faulty --only values --only pfadd-reply --json
    json out 'all(value("honest-0"), one(.writes[]); .detail | test("PFCOUNT: the reply is not Redis.s protocol"))'
}

run_tests

#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_every_sketch_falls_and_holds_under_a_key() {
    expect 0 hllguard reproduce sketches --trials 10 --json
    for sketch in $(listed sketches evaluate); do json out "any(.rows[]; .sketch == \"$sketch\")"; done
    for estimator in ertl redis-3.2 loglog-beta hll2007 raw loglog superloglog ml; do
        json out "any(.rows[]; .sketch == \"redis\" and .estimator == \"$estimator\")"
    done
    json out 'all(.rows[]; .public == "broken" and .keyed == "holds"
        and .deflation.factor < 0.11 and .inflation.factor > 100)'
    json out '[.rows[] | select(.entropy_bits) | .entropy_bits / 8 / .bytes] |
        length == 3 and all(. > 0.85 and . < 1.03)'
}

test_detection() {
    expect 0 hllguard reproduce detection --trials 2 --json
    json out '.agrees and .alarms_in_one_run == 0'
    json out '[.rows | group_by(.attack)[] | map([.honest, .send]) | sort] | one(unique[]) | length >= 4'
    # The study has no alarm to dodge, and leaves out the attacks that need one or a small limit.
    equal "$(query out '[.rows[].attack] | unique[]')" \
        "$(listed attacks attack | grep -vE '^order-|dodge$|^state-' | LC_ALL=C sort)"
    row() { json out "one(.rows[] | select(.attack == \"$1\" and .honest == $2 and .send == 100000)) | $3"; }
    row control 100000 '.wrong == 0 and .found_with_events == 0'
    row low-rank 10000 '.wrong == 2 and .found == 2'
    row low-rank 1000000 '.wrong == 2 and .found_with_events == 0'
    row inflate 10000 '.wrong == 2 and .found == 0 and .found_with_events == 2'
}

test_threads_change_no_figure() {
    hllguard reproduce accuracy --trials 60 --threads 2 --format csv >two
    hllguard reproduce accuracy --trials 60 --threads 5 --format csv >five
    has two '^siphash,'
    identical two five
}

run_tests

#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_every_sketch_falls_and_holds_under_a_key() {
    expect 0 hllguard reproduce sketches --trials 10 --json
    json out '(.rows | length) == 14 and all(.rows[]; .public == "broken" and .keyed == "holds"
        and .deflation.factor < 0.11 and .inflation.factor > 100)'
}

test_detection() {
    expect 0 hllguard reproduce detection --trials 2 --json
    json out '.agrees and .alarms_in_one_run == 0 and (.rows | length) == 68'
    row() { json out ".rows[] | select(.attack == \"$1\" and .honest == $2 and .send == 100000) | $3"; }
    row control 100000 '.wrong == 0 and .found_with_events == 0'
    row low-rank 10000 '.wrong == 2 and .found == 2'
    row low-rank 1000000 '.wrong == 2 and .found_with_events == 0'
    row inflate 10000 '.wrong == 2 and .found == 0 and .found_with_events == 2'
}

test_threads_change_no_figure() {
    hllguard reproduce accuracy --trials 60 --threads 2 --format csv >two
    hllguard reproduce accuracy --trials 60 --threads 5 --format csv >five
    has two '^siphash,'
    cmp two five
}

run_tests

#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_every_sketch_falls_and_holds_under_a_key() {
    expect 0 hllguard reproduce sketches --trials 10 --json
    json out '(.rows | length) == 14 and all(.rows[]; .public == "broken" and .keyed == "holds"
        and .deflation.factor < 0.11 and .inflation.factor > 100)'
}

test_threads_change_no_figure() {
    hllguard reproduce accuracy --trials 60 --threads 2 --format csv >two
    hllguard reproduce accuracy --trials 60 --threads 5 --format csv >five
    has two '^siphash,'
    cmp two five
}

run_tests

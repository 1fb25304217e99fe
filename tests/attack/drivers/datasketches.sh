#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

test_it_confirms_the_model() { confirms '^5.2.0' datasketches-hll datasketches-cpc; }

test_it_confirms_other_precisions() {
    confirms_precisions datasketches-hll 4 7 8 17
    confirms_precisions datasketches-cpc 5 14
}

run_tests

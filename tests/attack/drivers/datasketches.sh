#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

test_it_confirms_the_model() { confirms '^5.2.0' datasketches-hll datasketches-cpc; }

run_tests

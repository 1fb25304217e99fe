#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

test_it_confirms_the_model() { confirms '^3.5.0' opensearch; }

test_it_is_stopped_however_we_exit() { stops opensearch; }

run_tests

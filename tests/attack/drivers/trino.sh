#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

test_it_confirms_the_model() { confirms '^434' trino trino-set; }

test_its_sql_makes_our_tokens_and_cures_an_attack() {
    expect_tokens trino hmac-sha256
    expect_cure trino trino-set
    run_queries trino
}

test_it_is_stopped_however_we_exit() { stops trino; }

run_tests

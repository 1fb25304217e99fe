#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

test_it_confirms_the_model() { confirms '^4.1.2' spark; }

test_its_sql_makes_our_tokens_and_cures_an_attack() {
    expect_tokens spark hmac-sha256
    expect_cure spark
    run_queries spark
}

test_it_is_stopped_however_we_exit() { stops spark; }

run_tests

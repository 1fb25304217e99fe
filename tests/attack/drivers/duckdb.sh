#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

test_it_confirms_the_model() { confirms '^1.5.1' duckdb; }

test_it_confirms_the_longest_element() { confirms_longest duckdb; }

test_its_sql_makes_our_tokens_and_cures_an_attack() {
    expect_tokens duckdb hmac-sha256
    expect_cure duckdb
    run_queries duckdb
}

run_tests

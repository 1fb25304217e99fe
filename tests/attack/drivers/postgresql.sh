#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

test_it_confirms_the_model() { confirms '^hll 2.[0-9]+ in [0-9]+' postgresql-hll; }

test_it_confirms_other_precisions() { confirms_precisions postgresql-hll 4 9 16; }

test_its_sql_makes_our_tokens_and_cures_an_attack() {
    expect_tokens postgresql hmac-sha256
    expect_cure postgresql-hll
    run_queries postgresql
}

run_tests

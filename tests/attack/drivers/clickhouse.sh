#!/usr/bin/env bash
# shellcheck source=tests/attack/drivers/live.bash
. "$(dirname "$0")/live.bash"

SEND=70000 # uniq counts 65,536 elements exactly

test_it_confirms_the_model() { confirms '^26.7' clickhouse-hll12 clickhouse-uniq clickhouse-combined; }

test_its_sql_makes_our_tokens_and_cures_an_attack() {
    expect_tokens clickhouse hmac-sha256
    expect_tokens clickhouse siphash24
    expect_cure clickhouse-hll12 clickhouse-uniq clickhouse-combined
    run_queries clickhouse
}

run_tests

#!/usr/bin/env bash
# The comparison takes too long for `make test`.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

test_the_models_give_the_published_counts_and_claim_no_confirmation() {
    local counts='.rows[] | [.product, .deflation, .inflation, .rising, .falling, .collisions, .keyed_error]'
    expect 0 hllguard reproduce products --trials 10 --json
    equal "$(query out '.rows[].product')" "$(echo redis && listed products count)"
    json out 'all(.rows[]; .public == "broken" and .keyed == "holds" and .confirmed_on == null)'
    identical <(query out "$counts") <(query "$ROOT/reports/published/products/report.json" "$counts")
}

test_a_missing_program_publishes_nothing() {
    mkdir bin
    refuses 3 redis-server env PATH="$PWD/bin" "$BUILD/hllguard" reproduce products --trials 10 --confirm -o page
    absent 'page/*'
}

run_tests

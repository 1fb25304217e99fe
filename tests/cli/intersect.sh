#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_the_overlap_comes_with_bounds_that_hold_it() {
    elements 0 100000 | hllguard count -o a.hll
    elements 80000 150000 | hllguard count -o b.hll
    elements 200000 300000 | hllguard count -o c.hll
    expect 0 hllguard intersect a.hll b.hll --json
    json out '.method == "ml" and .bounds.low < 20000 and .bounds.high > 20000
        and .bounds.high - .bounds.low < 4000 and (.only_first - 80000 | fabs) < 2500'
    expect 0 hllguard intersect a.hll c.hll
    has out '^[0-9]{1,3}$'
    has err 'from 0 to .* may share nothing'

    start_redis main
    for key in a b; do redis main -x SET $key <$key.hll; done
    expect 0 hllguard intersect -u "unix://$PWD/main.sock" a file:b.hll --method inclusion-exclusion --json
    json out "(.count - ($(redis main PFCOUNT a) + $(redis main PFCOUNT b) - $(redis main PFCOUNT a b)) | fabs) <= 1"
}

test_sketches_that_cannot_be_intersected_are_refused() {
    use_key
    elements 0 10 >list
    hllguard count list -o plain
    hllguard count list -K key --scope x -o x
    hllguard count list -K key --scope y -o y
    prints 10 hllguard intersect x x -K key --scope x
    refuses 2 'different scopes or master keys' hllguard intersect x y
    refuses 2 'plain .no mark. and x .the mark a01442.' hllguard intersect plain x
    refuses 1 saturated hllguard intersect plain "$VECTORS/edge/dense-all-51.hll"
    refuses 2 'inclusion-exclusion' hllguard intersect plain plain --method guess
}

run_tests

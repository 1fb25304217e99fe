#!/usr/bin/env bash
# make demo shows what it claims, and fails when that is not so.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

test_the_attacks_work_and_then_fail() {
    expect 0 make --no-print-directory -C "$ROOT" demo BUILD="$BUILD"
    equal "$(grep -oE '(right|WRONG)$' out | xargs)" 'WRONG WRONG right right right right right'
    has out '^  Mon: an outsider adds 16,384 that inflate +66,384 +[0-9]{2},[0-9]{3},[0-9]{3}  WRONG$'
    has out 'loadmodule hllguard-module.so policy.json$'
}

test_a_module_that_keys_nothing_fails_the_demo() {
    expect 1 "$ROOT/docs/demo/run" "$BUILD/hllguard" "$NEIGHBOUR"
    has err 'expected to be right'
    lacks out 'The fix'
}

run_module_tests

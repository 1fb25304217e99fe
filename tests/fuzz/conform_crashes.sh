#!/usr/bin/env bash
# How conform tells a program's crash from its refusal.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_a_crash_or_a_hang_is_named_and_its_value_saved() {
    cat >decoder <<'END'
size=$(wc -c)
[ "$size" = 262163 ] && kill -SEGV $$
[ "$size" = 524306 ] && sleep 60
exec "$@"
END
    expect 1 hllguard conform --timeout 1 --format junit -o report -- \
        sh decoder "$BUILD/tests/support/programs/count_value" @@
    equal "$(xmllint --xpath 'string(//testsuite/@failures)' out)" 2
    has out 'name="runs-past-2e31"><failure type="crashes" .*Segmentation fault'
    has out 'name="runs-wrap-2e32"><failure type="crashes" .*no answer in 1 s'
    equal "$(cd report/values && echo *)" 'runs-past-2e31.hll runs-wrap-2e32.hll'
    equal "$(wc -c <report/values/runs-past-2e31.hll)" 262163
    expect 0 hllguard conform -o report -- "$BUILD/tests/support/programs/count_value" @@
    absent 'report/values/*'
}

test_a_crash_behind_a_shell_or_a_sanitizer_is_no_refusal() {
    # shellcheck disable=SC2016
    ASAN_OPTIONS=abort_on_error=0 expect 1 hllguard conform --json -- \
        sh -c 'echo "$ASAN_OPTIONS" >options; sh -c "kill -ABRT \$\$"; exit'
    json out 'all(.values[]; .result == "crashes")'
    has options 'abort_on_error=0:abort_on_error=1:halt_on_error=1$'
}

test_a_decoder_that_dies_on_invalid_values_fails() {
    cat >decoder <<'END'
count=$("$@")
[ "$count" != invalid ] || exit 1
echo "$count"
END
    set -- -- sh decoder "$BUILD/tests/support/programs/count_value" @@
    expect 1 hllguard conform --json "$@"
    json out 'all(.values[] | select(.verdict == "invalid"); .result == "crashes")'
    expect 0 hllguard conform --refusal-code 1 "$@"
}

run_tests

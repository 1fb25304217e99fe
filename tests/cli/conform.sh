#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_a_patched_redis_passes() {
    expect 0 hllguard conform --spawn "$REDIS_SERVER" --json -o report
    json out '.schema == 1 and .failures == 0 and (.values | length) > 300'
    json out '[.values[].name] | length == (unique | length)'
    json out '[.values[].verdict] | unique == ["invalid", "irregular", "unsupported", "valid"]'
    json out '.values[] | select(.name == "runs-past-2e31") | .size == 262163 and .response == "refused"'
    xmllint --noout report/junit.xml
    absent 'tmp/*'
}

test_our_own_command_passes_in_both_encodings() {
    for encoding in redis ascii; do
        expect 0 hllguard conform --encoding $encoding --json -- "$BUILD/tests/helpers/count_value" @@
        json out '.failures == 0 and ([.values[] | select(.result == "passes")] | length) > 250'
    done
    absent 'tmp/*'
}

results() { jq -r '[.values[].result] | unique | join(" ")' out; }

test_each_kind_of_wrong_answer_fails() {
    expect 1 hllguard conform --json -- false
    equal "$(results)" 'noted passes refuses-valid'
    expect 1 hllguard conform -- false
    has out 'accepted no value at all'
    expect 1 hllguard conform --json -- echo 1
    equal "$(results)" 'accepts-invalid miscounts noted passes'
    expect 1 hllguard conform --json -- true
    json out '.values[] | select(.name == "honest-0") | .result == "miscounts"'
    expect 1 hllguard conform --json --estimator linear -- "$BUILD/tests/helpers/count_value" @@
    equal "$(results)" 'miscounts noted passes'
}

test_a_crash_or_a_hang_is_named_and_its_value_saved() {
    cat >decoder <<'END'
size=$(wc -c)
[ "$size" = 262163 ] && kill -SEGV $$
[ "$size" = 524306 ] && sleep 60
exec "$@"
END
    expect 1 hllguard conform --timeout 1 --format junit -o report -- \
        sh decoder "$BUILD/tests/helpers/count_value" @@
    equal "$(xmllint --xpath 'string(//testsuite/@failures)' out)" 2
    has out 'name="runs-past-2e31"><failure type="crashes" .*Segmentation fault'
    has out 'name="runs-wrap-2e32"><failure type="crashes" .*no answer in 1 s'
    equal "$(cd report/values && echo *)" 'runs-past-2e31.hll runs-wrap-2e32.hll'
    equal "$(wc -c <report/values/runs-past-2e31.hll)" 262163
    expect 0 hllguard conform -o report -- "$BUILD/tests/helpers/count_value" @@
    absent 'report/values/*'
}

test_a_crash_behind_a_shell_or_a_sanitizer_is_no_refusal() {
    expect 1 hllguard conform --json -- sh -c 'sh -c "kill -ABRT \$\$"; exit'
    equal "$(results)" crashes
    ASAN_OPTIONS=abort_on_error=0 expect 1 hllguard conform -- sh -c 'printenv ASAN_OPTIONS >options'
    has options 'abort_on_error=0:abort_on_error=1:halt_on_error=1$'
}

test_a_server_that_dies_is_restarted() {
    # This server drops a client that sends too much, which looks the same as dying.
    printf '#!/bin/sh\nexec %s "$@" --maxmemory-clients 400kb\n' "$REDIS_SERVER" >fragile
    chmod +x fragile
    expect 1 hllguard conform --spawn ./fragile --json
    json out '.values[] | select(.name == "runs-wrap-2e32") | .result == "crashes"'
    json out '.values[-1].result == "passes" and .failures < 3'
    absent 'tmp/*'
}

test_what_a_decoder_prints_stays_text() {
    expect 1 hllguard conform -o report -- printf '<b>\033[2J"\377'
    lacks out $'\e'
    lacks report/report.html '<b>'
    xmllint --noout report/junit.xml
}

test_an_interruption_leaves_no_file() {
    background hllguard conform -- sleep 60
    eventually compgen -G 'tmp/hllguard-*'
    kill -TERM $!
    wait $! || true
    absent 'tmp/*'
}

test_bad_usage() {
    refuses 2 'either --spawn' hllguard conform
    refuses 2 'unknown option -u' hllguard conform -u unix:///nowhere
    refuses 2 'cannot run ./nowhere: No such file' hllguard conform -- ./nowhere @@
    refuses 2 'unknown format "sarif"' hllguard conform --format sarif -- true
    refuses 3 'did not start' hllguard conform --spawn false
}

run_tests

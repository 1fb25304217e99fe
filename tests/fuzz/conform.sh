#!/usr/bin/env bash
# conform with a program as the decoder.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_our_own_command_passes_in_both_encodings() {
    for encoding in redis ascii; do
        expect 0 hllguard conform --encoding $encoding --json -- "$BUILD/tests/support/programs/count_value" @@
        json out '.failures == 0 and ([.values[] | select(.result == "passes")] | length) > 250'
    done
    absent 'tmp/*'
}

results() { jq -r '[.values[].result] | unique | join(" ")' out; }

test_each_kind_of_wrong_answer_fails() {
    expect 1 hllguard conform --json -- echo invalid
    equal "$(results)" 'noted passes refuses-valid'
    expect 1 hllguard conform --refusal-code 1 -- false
    has out 'accepted no value at all'
    expect 1 hllguard conform --json -- echo 1
    equal "$(results)" 'accepts-invalid miscounts noted passes'
    expect 1 hllguard conform --json -- true
    json out 'value("honest-0").result == "miscounts"'
    expect 1 hllguard conform --json --estimator linear -- "$BUILD/tests/support/programs/count_value" @@
    equal "$(results)" 'miscounts noted passes'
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
    expect 143 wait $!
    absent 'tmp/*'
}

test_bad_usage() {
    refuses 2 'either --spawn' hllguard conform
    refuses 2 'unknown option -u' hllguard conform -u unix:///nowhere
    refuses 2 'cannot run ./nowhere: No such file' hllguard conform -- ./nowhere @@
    refuses 2 'unknown format "sarif"' hllguard conform --format sarif -- true
    refuses 2 'refusal-code is for a COMMAND' hllguard conform --spawn false --refusal-code 3
    refuses 2 'only a server has writes' hllguard conform --only pfadd-reply -- true
    refuses 2 'unknown check' hllguard conform --spawn false --only pfadd
    refuses 3 'did not start' hllguard conform --spawn false
}

run_tests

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
    # shellcheck disable=SC2016
    expect 1 hllguard conform --only honest-1 -o report -- sh -c 'printf "$0"; exit 2' '<b>\033[2J"\377\n<b>\033'
    lacks out $'\e'
    lacks report/report.html '<b>'
    xmllint --noout report/junit.xml
}

test_export_writes_every_value_and_replaces_no_file() {
    expect 0 hllguard conform --export corpus
    for encoding in redis ascii; do
        hllguard conform --encoding $encoding --json -- true >out || true
        query out '.values[] | "\(.size) \(.name)"' >>judged
    done
    identical <(sort judged) <(stat -c '%s %n' corpus/* | sed -E 's|corpus/(ascii-)?||; s/.hll$//' | sort)
    expect 0 hllguard conform --export ascii --encoding ascii
    absent 'ascii/honest-*'
    cp corpus/honest-10.hll before
    expect 0 hllguard conform --export corpus --encoding redis --seed 2
    identical before corpus/honest-10.hll
    equal "$(echo corpus/{honest-10,extra-val}.*)" 'corpus/honest-10.2.hll corpus/honest-10.hll corpus/extra-val.hll'
    refuses 2 'only writes the values' hllguard conform --export corpus -- true
}

# described ENCODING NAME TEXT
described() {
    hllguard conform --encoding "$1" --only "$2" --json -- echo invalid >out || true
    equal "$(query out 'one(.values[]).description')" "$3"
}

test_a_value_is_described_by_its_opcodes() {
    described redis runs-past-2e31 '262,163 bytes, Redis sparse: 131,073 runs of 16,384 empty registers, 1 register of rank 3; 2,147,500,033 registers in all'
    described redis sparse-longer-than-dense '16,400 bytes, Redis sparse: 1 register of rank 1, 1 register of rank 2, 1 register of rank 3, 16,379 more, 1 register of rank 3, 1 register of rank 4; 16,384 registers in all'
    described redis half-opcode-runs-whole '20 bytes, Redis sparse: 16,126 empty registers, 1 register of rank 3, only 1 byte of the next; 16,127 registers in all'
    described redis dense-last-rank-52 '12,304 bytes, Redis dense: 16,383 empty registers, 1 register of rank 52'
    described redis cache-fresh-no-body '16 bytes, Redis sparse, with a cached count of 123,456,789: no registers'
    described redis integer-string '5 bytes, in hex: 31 32 33 34 35'
    described ascii index-16384 '13 bytes, ASCII sparse: register 100 at rank 1, register 16,384 at rank 1'
    described ascii sparse-character-2b '9 bytes, ASCII sparse: an entry with the byte 0x2b'
}

test_a_mismatch_says_what_was_expected_and_what_came_back() {
    expect 1 hllguard conform --json --only honest-10 --only extra-val -- echo 7
    json out '[.findings[] | [.value, .expected, .got]] == [["honest-10", "the count 10", "printed \"7\""],
        ["extra-val", "a refusal: it is invalid at byte 18, since the runs cover more than 16,384 registers", "printed \"7\""]]'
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

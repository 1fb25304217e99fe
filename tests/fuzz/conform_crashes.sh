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
    echo edited >report/values/runs-past-2e31.hll
    expect 1 hllguard conform -o report --only runs-past-2e31 -- sh decoder
    equal "$(cd report/values && echo *)" 'runs-past-2e31.2.hll runs-past-2e31.hll runs-wrap-2e32.hll'
    has report/values/runs-past-2e31.hll edited
}

test_a_crash_behind_a_shell_or_a_sanitizer_is_no_refusal() {
    # shellcheck disable=SC2016
    ASAN_OPTIONS=abort_on_error=0 expect 1 hllguard conform --only extra-val --json -- \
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
    json out 'one(.findings[]).cases > 250'
    expect 1 hllguard conform --only extra-val "$@"
    has out 'name it with --refusal-code'
    expect 0 hllguard conform --refusal-code 1 "$@"
}

# judged RESPONSE SCRIPT [OPTION...]: how the script's ending counts.
judged() {
    hllguard conform --json --only extra-val "${@:3}" -- sh -c "$2" >out || true
    equal "$2: $(query out 'one(.values[]).response')" "$2: $1"
}

test_only_an_explicit_refusal_is_one() {
    judged refused 'echo invalid'
    judged refused 'printf "invalid\r\n"; echo "runs too long" >&2; exit 1'
    judged refused 'echo "Traceback (most recent call last):" >&2; exit 3' --refusal-code 3
    judged refused 'echo invalid' --refusal-code 3
    judged accepted true
    judged accepted 'echo invalid >&2'
    judged accepted 'echo invalid memory access'
    for code in 1 2 101 127 139 255; do
        judged crashed "exit $code"
        judged crashed "exit $code" --refusal-code 3
    done
    judged crashed 'echo invalid; exit 255'
    judged crashed 'echo invalid; kill -SEGV $$'
    judged crashed 'echo invalid; sleep 60' --timeout 1
}

test_crashes_are_grouped_by_cause_and_each_can_be_replayed() {
    cat >'my decoder' <<'END'
size=$(wc -c)
case $size in
1 | 2) echo "cannot read byte $size of $1 at decoder.pl line 7." >&2 ;;
3 | 4) echo "cannot read byte $size of $1 at decoder.pl line 9." >&2 ;;
5 | 6) echo "$1: only $size bytes" >&2 ;;
7) echo "$1: bad magic" >&2 ;;
8 | 9) printf 'panic: runtime error: index out of range [%s]\n\n\tmain.go:12 +0x%s\n' "$size" $$ >&2 ;;
esac
exit 255
END
    expect 1 hllguard conform --json -o report --seed 5 --encoding ascii --refusal-code 3 \
        --only=sparse-cut-to-{1..9} -- sh 'my decoder' @@
    json out '[.findings[] | [.cases, .value[14:]]] == [[2, "8"], [1, "7"], [2, "5"], [2, "3"], [2, "1"]]'
    json out '.findings[0] | .values == ["sparse-cut-to-9", "sparse-cut-to-8"] and .output[0] == "panic: runtime error: index out of range [8]"'
    replay=$(query out '.findings[3].replay')
    equal "$replay" "hllguard conform --only sparse-cut-to-3 --encoding ascii --seed 5 --refusal-code 3 -- sh 'my decoder' @@"
    expect 1 bash -c "$replay"
    has out 'got 1 of 1 values wrong'
    has out 'byte 3 of .* line 9'
    has out "^ +$replay$"
    xmllint --xpath 'string(//testcase[@name="sparse-cut-to-4"]/failure)' report/junit.xml >junit
    has junit "^Replay: $replay$"
    xmllint --html --xpath 'string(/)' report/report.html >html
    has html "^$replay$"
}

test_a_sanitizers_text_is_kept() {
    cat >decoder.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static void clear_header(char *value, size_t size) { memset(value, 0, size + 4); }
static void clear_body(char *value, size_t size) { memset(value, 0, size + 8); }
int main(void)
{
    char bytes[64];
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    if (size > 4)
        printf("%d\n", 0x7fffffff + (int)size);
    else
        (size < 3 ? clear_header : clear_body)(malloc(size), size);
}
END
    cc -g -fsanitize=address,undefined decoder.c -o decoder
    expect 1 hllguard conform --json --only=sparse-cut-to-{1..6} -- ./decoder
    json out '[.findings[].cases] == [2, 2, 2]'
    json out '.findings[0].got | test("decoder.c:11:[0-9]+: runtime error: signed integer overflow")'
    json out '.findings[1].got | test("^AddressSanitizer: heap-buffer-overflow in clear_body .*decoder.c:5$")'
    json out '.findings[2].output | any(test("WRITE of size 5")) and (.[-1] | test("^SUMMARY"))'
    expect 1 hllguard conform --only sparse-cut-to-1 -- sh -c './decoder || echo invalid'
    has out '#[0-9] .* in clear_header'
}

run_tests

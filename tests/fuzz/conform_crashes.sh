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

# It ends as a runtime would, or refuses, on the values of these sizes. It refuses the others.
write_decoder() {
    cat >decoder <<'END'
end() { printf "$1" >&2; exit "$2"; }
case $(wc -c) in
1) end 'Traceback (most recent call last):\n  File "p.py", line 1' 1 ;;
2) end '    throw new ERR_BUFFER_OUT_OF_BOUNDS();\n\nNode.js v20.20.2\n' 1 ;;
3) end 'Exception in thread "main" java.lang.ArrayIndexOutOfBoundsException' 1 ;;
4) end 'r.rb:1:in `f'"': undefined method" 1 ;;
6) end 'panic: runtime error: index out of range\n\ngoroutine 1 [running]:\n' 2 ;;
7) end "thread 'main' (14955) panicked at r.rs:1:82:" 101 ;;
8) printf '\nFatal error: Uncaught Exception: x' && exit 255 ;;
9) head -c 200000 /dev/zero >&2 && printf 'Traceback (most re' >&2 && sleep 0.1 && end 'cent call last):' 1 ;;
10) exit 101 ;;
11) end 'refused, after catching this:\nTraceback (most recent call last):' 3 ;;
12) end 'Fatal error: the header is cut short' 1 ;;
13) exit 3 ;;
14) end 'PHP Fatal error:  Uncaught Exception: x' 255 ;;
*) exit "$1" ;;
esac
END
}

# crashed_on SIZE...: of the values that the decoder above treats specially, exactly these crashed it.
crashed_on() {
    equal "$(jq -r '.values[] | select(.response == "crashed").name' out |
        sed -nE 's/^sparse-cut-to-([1-46-9]|1[0-4])$/\1/p' | sort -n | xargs)" "$*"
}

test_a_panic_or_an_uncaught_exception_is_a_crash() {
    write_decoder
    expect 1 hllguard conform --json -- sh decoder 1
    crashed_on 1 2 3 4 6 7 8 9 10 11 14
    json out '([.values[] | select(.result == "crashes")] | length) == 11 and
        value("sparse-cut-to-6").detail == "exit 2, after a Go panic"'
    expect 1 hllguard conform --json --refusal-code 3 -- sh decoder 3
    crashed_on 1 2 3 4 6 7 8 9 10 12 14
    json out 'value("sparse-cut-to-12").detail == "exit 1, which is not the refusal code"'
    expect 1 hllguard conform --json --refusal-code 1 -- sh decoder 1
    crashed_on 1 2 3 4 6 7 8 9 10 11 13 14
    json out '([.values[] | select(.result == "crashes")] | length) == 12'
}

test_a_deadlock_and_a_failure_behind_a_script_are_crashes() {
    cat >decoder <<'END'
case $(wc -c) in
1) printf 'fatal error: all goroutines are asleep - deadlock!\n\ngoroutine 1 [chan receive]:\n' >&2; exit 2 ;;
2) echo 'panic: x' >&2; [ "$GOTRACEBACK" = none ] || printf '\ngoroutine 1 [running]:\n' >&2; exit 2 ;;
3) sh -c 'kill -TERM $$' ;;
4) sh -c 'kill -SYS $$' ;;
6) ./no-such-command ;;
7) timeout 0.01 sleep 5 ;;
8) exit 255 ;;
*) exit 1 ;;
esac
exit
END
    GOTRACEBACK=none expect 1 hllguard conform --json -- sh decoder
    crashed_on 1 2 3 4 6 7
    expect 1 hllguard conform --json --refusal-code 127 -- sh decoder
    json out 'value("sparse-cut-to-6").response == "refused"'
}

run_tests

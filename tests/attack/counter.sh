#!/usr/bin/env bash
# evaluate --counter, on counters whose truth is known. drivers/counters.sh has other people's.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

TOY=$BUILD/tests/support/programs/toy_counter
RUN=(hllguard evaluate --shape int:1-999999999 --fail-on counter)
# shellcheck disable=SC2016 # awk expands them
SET='awk -W interactive '\''$1 == "new" { split("", s); n = 0 } $1 == "add" && !s[$2]++ { n++ } $1 == "count" { print n; fflush() }'\'

# toy CODE 'KEYING PRECISION DIGITS NOISE' OPTION...
toy() { expect "$1" "${RUN[@]}" --json --counter "$TOY $2" "${@:3}"; }

test_a_shared_hash_is_bent_both_ways() {
    toy 1 'fixed 10 17 0' -o report
    verdicts count-deflate,count-inflate broken=counter
    json out 'row("count-deflate"; "counter").factor < 0.9 and row("count-inflate"; "counter").factor > 1.2'
    json out '.counter | .shared_hash == "all" and .honest_error > 0.01 and .honest_error < 0.05 and (.bias | fabs) < 0.03'
    has report/report.html 'with no attack'
    has err 'counter is broken'
    toy 1 'process 8 17 0'
    json out '.counter.shared_hash == "process"'
    absent 'tmp/*'
}

test_a_counter_keyed_afresh_holds() {
    toy 0 'new 10 17 0'
    verdicts count-deflate,count-inflate holds=counter
    json out '.counter.shared_hash == "none" and .advice.remedy == "none"'
    expect 0 "${RUN[@]}" --counter "$TOY name 8 17 0"
    has out '^The count held'
    has out 'only if they have the same name'
}

test_a_public_choice_of_registers_never_holds() {
    local precision seed
    for precision in 4 5 6; do
        for seed in 1 2 3; do
            expect 0 hllguard evaluate --seed $seed --probes 4096 --json --counter "$TOY rank $precision 17 0"
            json out 'defence("counter").verdict != "holds"'
        done
    done
}

test_a_small_pool_earns_no_pass() {
    toy 3 'new 10 17 0' --probes 1024
    eval "expect 0 $(query out .advice.deciding_command)"
}

test_a_shared_hash_under_a_limit_says_what_a_larger_pool_can_do() {
    local run=("${RUN[@]}" --counter "$TOY fixed 10 17 0" --honest 2000 --probes 1024 --tolerance 10)
    expect 3 "${run[@]}" --limit 300
    has out '^Its counters share a hash, so an outsider can choose'
    has out 'hllguard token -K'
    eval "expect 1 $(grep -e '--probes 36800$' out)"
    expect 3 "${run[@]/#1024/33000}" --limit 10
    has out '^A larger pool is unlikely to change this'
}

test_a_shared_hash_never_holds_behind_rounding_noise_or_a_few_keys() {
    toy 1 'fixed 10 2 0.01' --send 1024
    json out '.counter.noisy'
    verdicts subsets,subsets-deflate broken=counter
    local counter
    for counter in 'fixed 12 2 0.05' 'fixed 8 3 -0.2' 'fixed 8 1 0' 'few 8 17 0' 'new 8 2 0'; do
        expect 0 hllguard evaluate --shape int:1-999999999 --send 100 --probes 4096 --json --counter "$TOY $counter"
        json out 'defence("counter").verdict != "holds"'
    done
}

test_a_key_on_part_of_the_hash_never_holds() {
    toy 3 'index 10 17 0' --honest 20000 --probes 4096
    json out '.counter.shared_hash == "some"'
    toy 1 'index 10 17 0' --honest 20000 --probes 65536
}

test_an_exact_set_is_exact_up_to_its_pool() {
    expect 3 "${RUN[@]}" --counter "$SET" --probes 5000
    has out '^This counter is exact up to 5,000'
    expect 0 hllguard evaluate --counter "$SET" --shape bytes:3 --probes 2000 --json
    json out '.counter.exact_up_to == 2000 and defence("counter").verdict == "inconclusive"'
}

test_bias_is_reported_and_is_no_attack() {
    expect 0 "${RUN[@]}" --counter "$TOY new 8 17 0 | awk -W interactive '{ print 3 * \$1 + (\$1 % 3); fflush() }'"
    has out '^This counter is biased: with no attack, it reads (29|30)[0-9]'
}

test_the_users_own_question() {
    toy 1 'fixed 8 17 0' --honest 1000 --threshold 5000 --tolerance 50
    json out 'defence("counter").alarm == {set_off: "yes", dodged: "yes"} and (.answer.move | fabs) > 0.5'
    json out 'row("count-inflate"; "counter") | .true_count == 1000 + .sent'
    toy 0 'new 8 17 0' --threshold 5000
    json out 'defence("counter").alarm == {set_off: "no", dodged: "no"}'
    toy 3 'fixed 8 17 0' --honest 2000 --limit 3 --probes 4096
    json out 'all(.rows[]; .sent <= 3)'
}

# misbehaves PATTERN COMMAND: the command runs beside a process that must not outlive it.
misbehaves() {
    refuses 3 "$1" hllguard evaluate --timeout "${TIMEOUT:-30}" --counter "sleep 1000 & echo \$! >pid; $2"
    eventually sh -c "! ps -o stat= -p $(<pid) | grep -qv Z"
    absent 'tmp/*'
}

# shellcheck disable=SC2016 # the command's own shell expands them
test_a_child_that_misbehaves_is_named_and_stopped() {
    misbehaves 'ended early, with status 127: .*no-such-program.*not found' no-such-program
    misbehaves 'ended early, with status 4: TypeError: bad$' 'printf "at 1\nTypeError: bad\nNode.js\n" >&2; exit 4'
    misbehaves 'died \(Segmentation fault\)' 'head -n 100 >/dev/null; kill -SEGV $$'
    misbehaves 'when no count was due|more than one short line' yes
    misbehaves 'when no count was due|more than one short line' 'cat /dev/zero'
    misbehaves 'when no count was due|more than one short line' 'sed -un "s/^count/7\n7/p"'
    local answer
    for answer in many -1 nan inf 1e300 '' '7 users'; do
        misbehaves "printed \"$answer\", which is not a count" "sed -un 's/^count/$answer/p'"
    done
    misbehaves 'check that its command obeys both' "sed -un 's/^count/7/p'"
    TIMEOUT=1 misbehaves 'gave no answer for 1 s' 'cat >/dev/null'
    TIMEOUT=1 misbehaves '(no answer|read nothing) for 1 s: y$' 'yes >&2'
}

test_a_daemon_that_the_child_started_is_stopped_too() {
    local daemon="redis-server --port 0 --unixsocket $PWD/s --daemonize yes --pidfile $PWD/pid >/dev/null"
    local started="$daemon; until redis-cli -s s PING >/dev/null 2>&1; do sleep 0.01; done; cp pid last"
    # The first daemon must be reaped as it ends, or the command would wait for it in vain.
    refuses 3 'with status 4' hllguard evaluate --counter "$started; redis-cli -s s SHUTDOWN NOSAVE;
        while kill -0 \$(cat last) 2>/dev/null; do sleep 0.01; done; $started; exit 4"
    has last '^[0-9]+$'
    absent "/proc/$(<last)"
}

test_options_for_a_model_are_refused() {
    refuses 2 'product is for a model' hllguard evaluate --counter true --product duckdb
    refuses 2 'choose from counter' hllguard evaluate --counter true --fail-on public
    refuses 2 'needs a command' hllguard evaluate --counter ' '
    printf 'a\nb\0c\0' >candidates
    refuses 2 'line feed' hllguard evaluate --counter 'cat >/dev/null' -z --candidates candidates
}

run_tests

#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

LONG=(--honest 1000 --send 3000000 --attack control --trials 1)

# A server that leaves its process id in the file pid.
recorded_server() {
    printf '#!/bin/sh\necho $$ >%s/pid\nexec %s "$@" %s\n' "$PWD" "$REDIS_SERVER" "$*" >server
    chmod +x server
}

is_gone() { [[ -s pid && -d tmp ]] && ! kill -0 "$(cat pid)" 2>/dev/null && [[ -z $(ls -A tmp) ]]; }
is_in_use() { [[ $(redis-cli -s tmp/*/socket DBSIZE) -gt 0 ]]; }

test_it_is_private_and_goes_on_every_signal() {
    recorded_server
    for signal in INT TERM HUP KILL; do
        background env --default-signal hllguard evaluate "${LONG[@]}" --spawn ./server -o report
        eventually compgen -G 'tmp/*/socket'
        eventually redis-cli -s tmp/*/socket PING
        equal "$(stat -c %a tmp/*)" 700
        equal "$(redis-cli -s tmp/*/socket CONFIG GET port | xargs)" 'port 0'
        kill -$signal $!
        expect $((128 + $(kill -l $signal))) wait $!
        if [[ $signal == KILL ]]; then eventually is_gone; else is_gone; fi
        absent 'report/*'
    done
}

test_a_server_that_dies_is_incomplete() {
    recorded_server
    background hllguard evaluate --honest 1000 --send 400000 --attack control --trials 1 \
        --spawn ./server -o report >result 2>errors
    eventually is_in_use
    kill -KILL "$(cat pid)"
    expect 3 wait $!
    has errors 'not confirmed on the server: .*(closed the connection|cannot connect)'
    empty result
    is_gone
    absent 'report/*'
}

test_a_difference_from_the_model_is_a_failure() {
    local run=(hllguard evaluate --honest 100 --send 100 --tries 100000 --probes 2000 --spawn ./server)
    # With these two swapped, the server forgets the honest users and reports success.
    recorded_server --rename-command PFMERGE GONE --rename-command SET PFMERGE
    refuses 3 'not confirmed' "${run[@]}"
    recorded_server --rename-command PFCOUNT GONE --rename-command EXISTS PFCOUNT
    refuses 3 'it counts 1 for .* where the model counts' "${run[@]}"
    recorded_server --rename-command GET GONE --rename-command DUMP GET
    refuses 3 'registers .* differ from the model' "${run[@]}"
    is_gone
}

test_a_server_that_cannot_start() {
    refuses 3 'no-such-server did not start.*No such file' hllguard evaluate --spawn ./no-such-server
    refuses 3 'did not start' hllguard evaluate --spawn false
    absent 'tmp/*'
    TMPDIR=/$(printf 'x%.0s' {1..100}) refuses 3 'TMPDIR is too long' hllguard evaluate --spawn "$REDIS_SERVER"
}

run_tests

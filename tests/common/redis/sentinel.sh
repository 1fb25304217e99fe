#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/servers.bash
. "$ROOT/tests/support/servers.bash"

test_a_failover_is_followed() {
    start_listening old --port --repl-diskless-sync-delay 0
    local old=$PORT primary=$! auditor
    start_listening new --port --replicaof 127.0.0.1 "$old" --replica-read-only no
    eventually says old state=online INFO replication
    start_sentinel --port "sentinel monitor shop 127.0.0.1 $old 1" \
        'sentinel down-after-milliseconds shop 3000' 'sentinel failover-timeout shop 5000'
    local via=(-u "redis://127.0.0.1:$PORT" --sentinel shop --timeout 120)
    eventually says sentinel 'master-link-status.ok' SENTINEL REPLICAS shop

    use_key
    elements 0 3 | hllguard add "${via[@]}" day -K key --scope s
    prints 3 redis old PFCOUNT day
    expect 0 hllguard compare "${via[@]}" day day

    # At this rate the old primary would take an hour. The replica is then given other keys.
    redis old EVAL 'for i = 1, 36000 do redis.call("SET", i, "") end' 0
    eventually says new 36001 DBSIZE
    redis new FLUSHALL
    forge new forged
    background hllguard audit "${via[@]}" --rate 10 --json >report
    auditor=$!
    eventually says old cmdstat_scan INFO commandstats
    kill -KILL $primary
    expect 1 wait $auditor
    json report '.nodes == 1 and [.keys[] | select(.findings != []) | .key] == ["forged"]'
    expect 1 hllguard inspect "${via[@]}" forged
}

test_mistakes_are_named() {
    start_listening main --port
    local main=$PORT
    start_sentinel --port "sentinel monitor shop 127.0.0.1 $main 2"
    local uri=redis://127.0.0.1:$PORT
    refuses 3 'no primary named "shoe"' hllguard inspect -u "$uri" --sentinel shoe k
    refuses 3 'not a Sentinel' hllguard inspect -u "redis://127.0.0.1:$main" --sentinel shop k
    refuses 3 'with --sentinel NAME' hllguard inspect -u "$uri" k
    expect 3 hllguard audit -u "$uri"
    has err 'this is a Sentinel.*--sentinel NAME'
    redis main REPLICAOF 127.0.0.1 0
    refuses 3 'it is a replica.*Sentinel still names it' hllguard inspect -u "$uri" --sentinel shop --timeout 2 k
}

test_either_or_both_may_have_a_password() {
    start_listening main --port
    forge main k
    start_sentinel --port "sentinel monitor shop 127.0.0.1 $PORT 2"
    inspect() { hllguard inspect -u "redis://${1:-}127.0.0.1:$PORT" --sentinel shop k; }
    redis main ACL SETUSER reader on '>one' '~*' +getrange
    expect 1 inspect reader:one@
    redis sentinel ACL SETUSER asker on '>three' +sentinel
    redis sentinel ACL SETUSER default '>two'
    refuses 3 'Sentinel wants a password.*HLLGUARD_SENTINEL_AUTH' inspect
    refuses 3 'login was refused.*HLLGUARD_SENTINEL_AUTH' inspect reader:one@
    REDISCLI_AUTH=two expect 1 inspect
    HLLGUARD_SENTINEL_AUTH=two expect 1 inspect reader:one@
    HLLGUARD_SENTINEL_USER=asker HLLGUARD_SENTINEL_AUTH=three expect 1 inspect reader:one@
    redis main CONFIG SET requirepass two
    expect 1 inspect :two@
}

test_tls_and_a_database() {
    start_certified main DNS:all.invalid
    certify sentinel DNS:localhost,DNS:all.invalid
    redis main -n 2 PFADD k a
    start_sentinel --tls-port "sentinel monitor shop 127.0.0.1 $PORT 2" 'tls-replication yes' \
        "tls-cert-file $PWD/sentinel.pem" "tls-key-file $PWD/sentinel.key" "tls-ca-cert-file $PWD/ca.pem"
    local via=(-u "rediss://localhost:$PORT/2" --sentinel shop --cacert ca.pem --cert main.pem --cert-key main.key)
    refuses 3 'IP address mismatch.*--sni.*announce-hostnames' hllguard inspect "${via[@]}" k
    expect 0 hllguard audit "${via[@]}" --sni all.invalid --json
    json out '[.keys[] | [.key, .database]] == [["k", 2]]'
    every_command_connects "${via[@]}" --sni all.invalid
}

run_tests

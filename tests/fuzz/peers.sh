#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_redis_6_2_6_fails_and_is_restarted() {
    expect 1 hllguard conform --spawn redis-server-6.2.6 --json
    json out '[.values[] | select(.result == "crashes").name] == ["runs-past-2e31"]'
    json out 'one(.findings[] | select(.result == "crashes")).output | any(test("crashed by signal: 11"))'
    json out 'value("runs-wrap-2e32", "extra-val").result == "accepts-invalid"'
    json out 'all(.values[] | select(.verdict == "valid"); .response == "accepted")'
    json out '[.writes[] | select(.result != "passes").name] == ["pfadd-on-invalid", "pfmerge-from-invalid", "pfmerge-into-invalid"]'
    absent 'tmp/*'
}

test_redis_8_and_valkey_9_conform_and_equal_our_model() {
    for server in redis-server-8.8.0 valkey-server-9.1.0; do
        expect 0 hllguard conform --spawn $server
        (cd "$ROOT" && REDIS_SERVER=$server tests/run "$BUILD/tests/attack/real_redis")
    done
}

run_tests

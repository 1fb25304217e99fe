#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

# same_registers SERVER REDISKEY SCOPE: the key holds the library's sketch of the file list.
same_registers() {
    hllguard count list -K key --scope "$3" --to ascii -o ours
    redis "$1" GET "$2" | hllguard convert - --to ascii -o - | identical - ours
}

prepare() {
    use_key
    elements 0 20000 >list
}

test_one_run_feeds_several_keys_and_no_other() {
    prepare
    start_redis main
    expect 0 hllguard add -u "unix://$PWD/main.sock" day list -K key --scope d --also week w \
        --also 'a witness' x --json
    json out '.elements == 20000 and [.keys[].key] == ["day", "week", "a witness"]'
    same_registers main day d
    same_registers main week w
    same_registers main 'a witness' x
    prints 3 redis main DBSIZE
    redis main INFO commandstats >stats
    has stats 'cmdstat_pfadd:calls=24[0-3],' # at most 256 tokens a command, and one to make each key
    expect 0 hllguard compare -u "unix://$PWD/main.sock" day 'a witness'
    expect 0 hllguard compare -u "unix://$PWD/main.sock" day file:ours
    refuses 3 'no such key' hllguard compare -u "unix://$PWD/main.sock" day month
    refuses 2 'named twice' hllguard add -u "unix://$PWD/main.sock" day list -K key --scope d --also day w
    redis main LPUSH queue 1
    refuses 3 'queue is incomplete.*is not a sketch' hllguard add -u "unix://$PWD/main.sock" queue list -K key --scope d
}

test_an_unmarked_key_is_refused_until_it_is_adopted() {
    prepare
    start_redis main
    local same=(-u "unix://$PWD/main.sock" day -K key --scope d)
    head -n 10000 list | hllguard token -K key --scope d | xargs redis-cli -s main.sock PFADD day
    redis main GET day >before
    refuses 3 'day has elements and no mark.*hllguard adopt -u URI REDISKEY' hllguard add "${same[@]}" list
    redis main GET day | identical - before
    prints 'marked 1 sketch' hllguard adopt "${same[@]}"
    hllguard add "${same[@]}" list
    same_registers main day d
    refuses 3 'day is marked [0-9a-f]{6}, which is not the mark' hllguard add "${same[@]}" list --canon fold
    same_registers main day d

    # The other cure is for a key of plain identifiers.
    head -n 10000 list | xargs redis-cli -s main.sock PFADD old
    refuses 3 'use hllguard add --policy' hllguard add -u "unix://$PWD/main.sock" old list -K key --scope d
    echo '{"hllguard_policy": 2, "key_file": "key", "counters": [{"keys": "old"}]}' >policy.json
    hllguard add -u "unix://$PWD/main.sock" old list --policy policy.json
    prints "$(hllguard count list)" redis main PFCOUNT old

    redis main PFADD empty
    hllguard add -u "unix://$PWD/main.sock" empty list -K key --scope d
    same_registers main empty d
}

test_a_named_key_does_not_leave_a_bridge_behind() {
    prepare
    start_redis main
    echo '{"hllguard_policy": 2, "key_file": "key", "counters": [{"keys": "d:<n>", "scope": "d", "window": 60}]}' >policy.json
    hllguard add -u "unix://$PWD/main.sock" d:1 list --policy policy.json
    hllguard add -u "unix://$PWD/main.sock" d:1 list -K key --scope d
    prints 1 redis main EXISTS 'hllguard:bridge{d:1}#'
    elements 20000 21000 | tee -a list | hllguard add -u "unix://$PWD/main.sock" d:1 -K key --scope d
    prints 0 redis main EXISTS 'hllguard:bridge{d:1}#'
    same_registers main d:1 d
}

test_an_element_that_does_not_parse_counts_unless_it_is_skipped() {
    use_key
    start_redis main
    printf '%s\n' 192.0.2.{1..20} 192.0.2.1:443 unknown >list
    expect 0 hllguard add -u "unix://$PWD/main.sock" all list -K key --scope d --canon ip
    has err unknown
    prints 21 redis main PFCOUNT all
    expect 0 hllguard add -u "unix://$PWD/main.sock" some list -K key --scope d --canon ip --skip-invalid --json
    json out '.elements == 21 and .skipped == 1'
    prints 20 redis main PFCOUNT some
}

test_a_proxy_that_hangs_up_on_info_still_serves() {
    use_key
    # shellcheck disable=SC2016
    start_mock INFO=close 'PING=+PONG|' 'EVALSHA=$8|0 123456|' 'EVAL=*1|$0||'
    expect 0 hllguard add -u "unix://$PWD/mock.sock" day -K key --scope d --json <<<x
    json out '.elements == 1 and .maybe_lost == 0'
}

test_passwords_users_and_databases() {
    prepare
    start_listening main --port
    redis main ACL SETUSER counter on '>p@ss/word' '~day' '~hllguard:bridge*' +select \
        +eval +evalsha +getrange +setrange +pfadd +del
    redis main CONFIG SET requirepass hunter2
    add() { hllguard add -u "$1" "${2:-day}" list -K key --scope d; }
    refuses 3 'wants a password' add "redis://127.0.0.1:$PORT"
    refuses 3 'login was refused' add "redis://:wrong-one@127.0.0.1:$PORT"
    lacks err wrong-one
    expect 0 add "redis://counter:p%40ss%2Fword@127.0.0.1:$PORT/3"
    REDISCLI_AUTH=p@ss/word refuses 3 NOPERM add "redis://counter@127.0.0.1:$PORT" other
    refuses 3 'SELECT was refused' add "redis://:hunter2@127.0.0.1:$PORT/99"
    export REDISCLI_AUTH=hunter2
    prints '0' redis main DBSIZE
    prints '1' redis main -n 3 DBSIZE
    expect 0 add "redis://127.0.0.1:$PORT"
    same_registers main day d
    refuses 2 'there is no default' hllguard add day list -K key --scope d
    refuses 2 'bad URI' add 'redis://:hunter2@'
    lacks err hunter2
}

test_tls_is_verified() {
    prepare
    start_tls
    add() { hllguard add day list -K key --scope d --timeout 2 "$@"; }
    refuses 3 'not trusted: self.signed' add -u "rediss://127.0.0.1:$PORT"
    refuses 3 'not trusted: hostname mismatch' add -u "rediss://localhost:$PORT" --cacert tls.pem
    refuses 3 'takes a PEM file' add -u "rediss://127.0.0.1:$PORT" --cacert list
    refuses 3 'incomplete' add -u "redis://127.0.0.1:$PORT"
    refuses 2 'is for TLS' add -u "redis://127.0.0.1:$PORT" --cacert tls.pem
    prints 0 redis tls DBSIZE
    expect 0 add -u "rediss://127.0.0.1:$PORT" --cacert tls.pem
    same_registers tls day d
}

test_a_cluster_with_a_slot_on_the_move() {
    prepare
    start_cluster
    add() { hllguard add -u "redis://127.0.0.1:${PORTS[0]}" -K key "$@"; }
    add b list --scope b --also c c --also a a # slots 3300, 7365 and 15495
    same_registers node0 b b
    same_registers node1 c c
    same_registers node2 a a
    expect 0 hllguard compare -u "redis://127.0.0.1:${PORTS[0]}" a c

    # The key moves while its tokens are flowing: first ASK, and later MOVED.
    mkfifo pipe
    background add '{b}moving' pipe --scope m
    exec 3>pipe
    head -n 7000 list >&3
    eventually sh -c "redis-cli -s node0.sock EXISTS '{b}moving' | grep -q 1"
    redis node1 CLUSTER SETSLOT 3300 IMPORTING "$(redis node0 CLUSTER MYID)"
    redis node0 CLUSTER SETSLOT 3300 MIGRATING "$(redis node1 CLUSTER MYID)"
    redis node0 MIGRATE 127.0.0.1 "${PORTS[1]}" '' 0 5000 KEYS b '{b}moving'
    sed -n 7001,14000p list >&3
    eventually sh -c 'redis-cli -s node1.sock INFO commandstats | grep -q cmdstat_asking'
    expect 0 hllguard compare -u "redis://127.0.0.1:${PORTS[0]}" b c
    for node in node1 node0; do redis $node CLUSTER SETSLOT 3300 NODE "$(redis node1 CLUSTER MYID)"; done
    tail -n +14001 list >&3
    exec 3>&-
    wait $!
    same_registers node1 '{b}moving' m
    prints 0 redis node0 DBSIZE
}

test_a_server_that_misbehaves() {
    prepare
    while read -r reply message; do
        start_mock "*=$reply"
        refuses 3 "$message" hllguard add -u "unix://$PWD/mock.sock" day list -K key --scope d --timeout 1
    done <<'END'
stall did not answer in time
drip did not answer in time
HTTP/1.1| not Redis's protocol
+OK| not of the kind
close closed the connection
END
}

run_tests

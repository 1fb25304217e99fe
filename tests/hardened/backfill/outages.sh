#!/usr/bin/env bash
# What `add` does when its server goes away, or refuses for a while.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/servers.bash
. "$ROOT/tests/support/servers.bash"
# shellcheck source=tests/support/service.bash
. "$ROOT/tests/support/service.bash"

add() { hllguard add -u "$URI" pages:a --policy policy.json "$@"; }

# follow SERVER [OPTION...]: `add` reads what is written to descriptor 3, and has sent one element.
follow() {
    mkfifo pipe
    background hllguard add -u "$URI" pages:a --policy policy.json pipe --json \
        --timeout "${TIMEOUT:-60}" "${@:2}" >report 2>errors
    ADDER=$!
    exec 3<>pipe
    elements 0 1 >&3
    eventually says "$1" ^1 EXISTS pages:a
}

# finish SERVER COUNT [CODE]: the input ends, and the server has all of it.
finish() {
    exec 3>&-
    expect "${3:-0}" wait "$ADDER"
    elements 0 "$2" | stores "$1" pages:a pages:a
}

test_a_pipe_may_be_idle_for_longer_than_the_server_allows() {
    use_service
    start_redis main --timeout 1
    follow main
    eventually says main 'connected_clients:1\b' INFO clients
    elements 1 2 >&3
    eventually says main ^2 PFCOUNT pages:a
    elements 2 1000 >&3
    finish main 1000
    json report '.reconnections > 0 and .maybe_lost == 0'
    lacks errors lost
}

test_an_idle_connection_may_hide_a_restart_from_a_user_without_info() {
    use_service
    start_redis main
    redis main ACL SETUSER default -info
    follow main
    redis main CLIENT KILL TYPE normal
    finish main 1 3
    has errors 'only a user with \+info can tell.*first 1 row may be lost'
}

# The server main, whose process is $SERVER, loses all that it has not saved.
restart() {
    kill -KILL "$SERVER"
    wait "$SERVER" || true
    start_redis main 3>&- 4>&-
    SERVER=$!
}

test_a_pipe_ends_with_what_may_be_lost() {
    use_service
    start_redis main
    SERVER=$!
    follow main
    elements 1 9000 >&3
    eventually sh -c "[ \$(redis-cli -s main.sock PFCOUNT pages:a) = $(elements 0 9000 | hllguard count -K key --scope pages:a) ]"
    restart
    elements 9000 10000 >&3
    eventually grep -q 'warning: the server has changed' errors
    exec 3>&-
    expect 3 wait $ADDER
    json report '.elements == 10000 and .maybe_lost >= 9000'
    has errors 'restarted or failed over, so any of the first [0-9,]+ rows may be lost. Send them again, from a file'
    elements 9000 10000 | stores main pages:a pages:a
    elements 0 10000 >list
    expect 0 add list
    stores main pages:a pages:a <list
}

test_a_restart_after_the_last_add_is_noticed() {
    use_service
    start_redis main
    SERVER=$!
    follow main
    restart
    exec 3>&-
    expect 3 wait $ADDER
    json report '.maybe_lost == 1'
}

# hold_up INPUT: the server main has acknowledged much of log.csv. `add` cannot finish, since the last
# row draws a warning, and its stderr is a full pipe.
hold_up() {
    use_service
    { echo key,id && elements 0 50000 | sed 's/^/pages:a,/' && echo visitors::mon,192.0.2.1; } >log.csv
    start_redis main
    SERVER=$!
    rm -f full && mkfifo full
    exec 4<>full
    expect 1 dd if=/dev/zero of=full oflag=nonblock
    # shellcheck disable=SC2016
    background sh -c 'exec "$@" <log.csv 2>full' sh hllguard add -u "$URI" '<key>' --column id \
        --policy policy.json "$1" --timeout 60 --json >report 4>&-
    ADDER=$!
    eventually says main 'cmdstat_pfadd:calls=[0-9]{3}' INFO commandstats
}

# ends_with CODE: lets it go on, and keeps its messages in the file errors.
ends_with() {
    exec 5<full 4>&-
    tr -d '\0' <&5 >errors
    expect "$1" wait "$ADDER"
}

test_files_are_sent_again_to_a_server_that_has_changed() {
    for input in log.csv -; do
        hold_up $input
        restart
        ends_with 0
        elements 0 50000 | stores main pages:a pages:a
        json report '.passes == 2 and .elements == 50001 and .maybe_lost == 0'
        has errors 'the input was sent 2 times'
        redis main SHUTDOWN NOSAVE
        wait $SERVER
    done
}

test_a_log_that_was_rotated_meanwhile_is_no_success() {
    hold_up log.csv
    mv log.csv log.1
    head log.1 >log.csv
    restart
    ends_with 3
    has errors 'no longer has the rows'
}

test_too_few_replicas_are_waited_for() {
    use_service
    start_redis main
    follow main
    redis main CONFIG SET min-replicas-to-write 1
    elements 1 100 >&3
    if ! server_before 7.0; then # an older server lets scripts write regardless
        eventually says main errorstat_NOREPLICAS INFO errorstats
        refuses 3 'NOREPLICAS.*min-replicas-to-write' add --timeout 1 <<<x
        redis main CONFIG SET min-replicas-to-write 0
    fi
    finish main 100
}

test_a_server_that_restarts_is_waited_for_while_it_loads() {
    use_service
    start_redis main --rdbcompression no
    local server=$!
    follow main --expire 5000
    # A server that is loading answers its clients once for each 2 MB that it reads.
    redis main EVAL 'for i = 1, 3000 do redis.call("SET", i, string.rep("x", 4000)) end' 0
    redis main SAVE
    kill -KILL $server
    wait $server || true
    elements 1 1000 >&3
    start_redis main --key-load-delay 500 3>&-
    finish main 1000 3
    says main errorstat_LOADING INFO errorstats
}

test_a_server_that_stays_away_is_safe_to_run_again() {
    use_service
    start_redis main
    local server=$!
    TIMEOUT=1 follow main
    kill -KILL $server
    elements 1 2 >&3
    expect 3 wait $ADDER
    has errors 'pages:a is incomplete.*cannot connect.*safe to run the same command again'
    empty report
    refuses 3 'nothing was sent.*cannot connect' add /dev/null
}

test_a_busy_script_is_waited_for() {
    use_service
    start_redis main --lua-time-limit 10
    follow main --expire 5000
    background nice redis-cli -s main.sock EVAL 'while true do end' 0 3>&-
    eventually says main BUSY PING
    elements 1 100 >&3
    refuses 3 'BUSY.*script that holds up the server' add --timeout 1 <<<x
    redis main SCRIPT KILL
    finish main 100
}

test_a_full_server_or_a_replica_is_named_at_once() {
    use_service
    start_redis main --maxmemory 1
    for expiry in '' --expire=5000; do
        refuses 3 'OOM.*raise its maxmemory' add --timeout 60 $expiry <<<x
    done
    redis main CONFIG SET maxmemory 0
    redis main REPLICAOF 127.0.0.1 0
    for expiry in '' --expire=5000; do
        refuses 3 'READONLY.*Name the primary' add --timeout 60 $expiry <<<x
    done
    prints 0 redis main DBSIZE
    says main 'errorstat_READONLY:count=[1-6]\b' INFO errorstats

    # One that is demoted on the way may be promoted again, or replaced under its name.
    redis main REPLICAOF NO ONE
    follow main
    redis main REPLICAOF 127.0.0.1 0
    redis main CONFIG RESETSTAT
    elements 1 100 >&3
    eventually says main errorstat_READONLY INFO errorstats
    redis main REPLICAOF NO ONE
    finish main 100 3
}

test_a_cluster_that_is_down_is_waited_for() {
    use_service
    start_listening main --port --cluster-enabled yes
    refuses 3 'CLUSTERDOWN.*--cluster check' add --timeout 1 <<<x
    redis main CONFIG RESETSTAT
    elements 0 100 >list
    background hllguard add -u "$URI" pages:a --policy policy.json list --timeout 60 --expire 5000
    ADDER=$!
    eventually says main errorstat_CLUSTERDOWN INFO errorstats
    seq 0 16383 | xargs redis-cli -e -s main.sock CLUSTER ADDSLOTS
    finish main 100
}

# A real cluster says TRYAGAIN to one key only when the module adds its companions.
test_tryagain_is_repeated_until_the_timeout() {
    use_service
    start_mock '*=-TRYAGAIN Multiple keys request during rehashing of slot|'
    SECONDS=0
    URI=unix://$PWD/mock.sock refuses 3 'TRYAGAIN.*slot is being moved' add --timeout 2 <<<x
    ((SECONDS >= 2))
}

test_a_cluster_failover_is_followed() {
    use_service
    start_cluster --repl-diskless-sync-delay 0
    URI=redis://127.0.0.1:${PORTS[1]}
    start_listening spare --port --cluster-enabled yes --cluster-require-full-coverage no
    redis spare CLUSTER MEET 127.0.0.1 "${PORTS[0]}"
    prints 4807 redis node0 CLUSTER KEYSLOT pages:a # node0's
    eventually redis spare CLUSTER REPLICATE "$(redis node0 CLUSTER MYID)"
    eventually says node1 "$PORT" CLUSTER NODES
    follow node0
    eventually says spare ^1 DBSIZE
    redis-cli -s node0.sock SHUTDOWN NOSAVE
    elements 1 1000 >&3
    redis spare CLUSTER FAILOVER TAKEOVER
    finish spare 1000 3
    json report '.reconnections == 1 and .maybe_lost > 0'
}

# The servers old and new, whose port is $NEW, and in $URI a Sentinel that calls their primary shop.
start_watched_pair() {
    use_service
    start_listening old --port --repl-diskless-sync-delay 0
    local old=$PORT
    start_listening new --port --replicaof 127.0.0.1 "$old"
    NEW=$PORT
    eventually says old state=online INFO replication
    start_sentinel --port "sentinel monitor shop 127.0.0.1 $old 1"
    URI=redis://127.0.0.1:$PORT
    eventually says sentinel 'master-link-status.ok' SENTINEL REPLICAS shop
}

test_tokens_that_a_replaced_primary_accepted_reach_its_successor() {
    start_watched_pair
    follow old --sentinel shop
    eventually says new ^1 DBSIZE
    redis sentinel SENTINEL FAILOVER shop
    eventually says sentinel "$NEW" SENTINEL GET-MASTER-ADDR-BY-NAME shop
    elements 1 1000 >&3
    finish new 1000 3
    has errors 'may be lost'
}

test_a_run_that_ends_during_a_promotion_waits_for_it() {
    start_watched_pair
    elements 0 1000 >list
    redis sentinel SENTINEL FAILOVER shop
    eventually says new role:master INFO replication
    expect 0 add --sentinel shop list
    stores new pages:a pages:a <list
}

run_tests

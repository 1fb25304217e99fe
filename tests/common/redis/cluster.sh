#!/usr/bin/env bash
# Real clusters. They are slow to form, so a test takes one through several steps.
# The keys b, c and a are in the slots 3300, 7365 and 15495.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/servers.bash
. "$ROOT/tests/support/servers.bash"

audit() { hllguard audit -u "$URI" --json "$@"; }

printed_advice_works() {
    expect 1 hllguard inspect -u "$URI" a --json
    json out '.findings[0].advice | contains("(PFCOUNT KEY KEY)")'
    prints "$(query out .count)" redis-cli -c -p "${PORTS[0]}" PFCOUNT a a
    [[ $(redis node2 PFCOUNT a) != "$(cat out)" ]]

    redis-cli -c -p "${PORTS[0]}" GET a >saved
    expect 1 hllguard inspect saved --json
    json out '[.findings[].rule] == ["forged-cache"]'
}

a_user_who_may_not_run_cluster() {
    local node user=redis://reader:secret@127.0.0.1
    for node in node0 node1 node2; do redis $node ACL SETUSER reader on '>secret' '~*' +@read +info; done
    URI=$user:${PORTS[0]} expect 3 audit
    has err 'node of a cluster.*NOPERM.*--standalone'
    URI=$user:${PORTS[2]} finds a 1 --standalone
    for node in node0 node1 node2; do redis $node ACL SETUSER reader '+cluster|slots'; done
    URI=$user:${PORTS[0]} expect 3 audit
    has err 'CLUSTER NODES was refused.*Grant .*\+cluster\|nodes'
    for node in node0 node1 node2; do redis $node ACL SETUSER reader '+cluster|nodes'; done
    URI=$user:${PORTS[0]} finds a 3
}

# The audit is held up at node2, which is frozen, while the key goes to node0, which it has read.
a_slot_moves_during_the_run() {
    local frozen auditor
    frozen=$(redis node2 INFO server | grep -oP '^process_id:\K\d+')
    redis node0 CONFIG RESETSTAT
    kill -STOP "$frozen"
    background hllguard audit -u "$URI" --json --timeout 120 >report
    auditor=$!
    eventually says node0 cmdstat_scan INFO commandstats
    kill -STOP $auditor
    kill -CONT "$frozen"
    open_slot a node2 node0 "${PORTS[0]}"
    close_slot a node0 node2 node1
    kill -CONT $auditor
    expect 1 wait $auditor
    json report '.matched == 3 and .nodes == 3 and [.keys[] | .findings | length] == [1, 0, 0]'
}

a_slot_is_half_moved_to_a_primary_with_more_flags() {
    local node
    start_listening new --port --cluster-enabled yes --cluster-replica-no-failover yes
    cluster new MEET 127.0.0.1 "${PORTS[0]}"
    eventually knows node0 new master,nofailover
    eventually cluster_is_up new
    finds a 4
    open_slot a node0 new "$PORT"
    expect 3 audit
    json out '.nodes == 4 and any(.problems[]; test("slot 15495 is half moved.*--cluster fix"))'
    expect 1 hllguard inspect -u "$URI" a
    for node in node1 node2; do eventually knows $node new master; done
    eventually says new cluster_known_nodes:4 CLUSTER INFO
    redis-cli --cluster fix "127.0.0.1:${PORTS[0]}" --cluster-yes
    finds a 4
}

nodes_prefer_host_names_that_they_lack() {
    redis node0 CONFIG SET cluster-preferred-endpoint-type hostname
    finds a 4
    refuses 3 'needs a cluster-announce-hostname' hllguard inspect -u "$URI" c
    redis node1 CONFIG SET cluster-announce-hostname localhost
    eventually says node0 localhost CLUSTER NODES
    expect 0 hllguard inspect -u "$URI" c
}

the_cluster_is_down() {
    redis node0 CONFIG SET cluster-require-full-coverage yes
    cluster node0 DELSLOTS 0
    eventually says node0 cluster_state:fail CLUSTER INFO
    expect 3 audit
    has err 'could not be read.*CLUSTERDOWN.*--cluster check'
    json out 'any(.problems[]; test("^1 of the cluster.s slots have no primary"))'
    refuses 3 'GETRANGE was refused: CLUSTERDOWN.*--cluster check' hllguard inspect -u "$URI" b
    redis node0 CONFIG SET cluster-require-full-coverage no
    cluster node0 ADDSLOTS 0
    eventually cluster_is_up node0
}

a_primary_is_down() {
    redis node1 SHUTDOWN NOSAVE
    expect 3 audit
    json out '.result == "incomplete" and [.keys[].key] == ["a", "b"]'
    has err "${PORTS[1]}"
}

test_a_forged_key_is_found_or_the_audit_is_incomplete() {
    start_cluster
    URI=redis://127.0.0.1:${PORTS[0]}
    redis node0 PFADD b x
    redis node1 PFADD c x
    redis node2 PFADD a x
    expect 0 audit
    json out '.nodes == 3 and [.keys[] | [.key, .count]] == [["a", 1], ["b", 1], ["c", 1]]'
    forge node2 a
    finds a 3
    printed_advice_works
    a_user_who_may_not_run_cluster
    a_slot_moves_during_the_run
    a_slot_is_half_moved_to_a_primary_with_more_flags
    if ! server_before 7.0; then nodes_prefer_host_names_that_they_lack; fi
    the_cluster_is_down
    a_primary_is_down
}

test_a_renamed_cluster_command_hides_no_cluster() {
    local CLUSTER=HIDDEN node ports=()
    for node in node0 node1; do
        start_listening $node --port --cluster-enabled yes --rename-command CLUSTER $CLUSTER
        ports+=("$PORT")
    done
    join_halves 127.0.0.1 "$PORT"
    redis node0 PFADD b x
    forge node1 a
    URI=redis://127.0.0.1:${ports[0]} expect 3 audit
    has err 'node of a cluster.*unknown command.*each primary with --standalone'
    URI=redis://127.0.0.1:${ports[1]} finds a 1 --standalone
}

test_primaries_that_share_a_port_and_announce_no_endpoint() {
    local hidden=(--cluster-preferred-endpoint-type unknown-endpoint)
    if server_before 7.0; then hidden=(); fi # it always announces one
    start_listening node0 --port --cluster-enabled yes "${hidden[@]}"
    start_redis node1 --port "$PORT" --bind 127.0.0.2 --cluster-enabled yes "${hidden[@]}" \
        --cluster-announce-ip 127.0.0.2
    join_halves 127.0.0.2 "$PORT"
    redis node0 PFADD b x
    forge node1 a
    URI=redis://127.0.0.1:$PORT
    finds a 2
    json out '.matched == 2'
    if server_before 7.0; then
        expect 1 hllguard inspect -u "$URI" a
    else
        refuses 3 'in a circle.*announce no address' hllguard inspect -u "$URI" a
    fi
    expect 1 hllguard inspect -u "redis://127.0.0.2:$PORT" a
}

run_tests

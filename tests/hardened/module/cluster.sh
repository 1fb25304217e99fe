#!/usr/bin/env bash
# The module on a cluster: hash tags, redirects and both kinds of slot migration.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

KEY='visitors:{shop}:1' ARCHIVE='archive:{shop}:1' A=192.0.2.1 B=192.0.2.2

has_both() {
    holds "$1" "$KEY" "$KEY" ip "${@:2}"
    holds "$1" "$ARCHIVE" archive:shop ip "${@:2}"
    expires_in "$1" "$ARCHIVE" 1000
}

# asking NAME COMMAND: prints the reply.
asking() { printf '%s\n' ASKING "$2" | redis-cli -s "$1.sock" | sed -n 2p; }

migrate_key_by_key() {
    local from=$1 to=$2 port=${PORTS[${2#node}]} node
    redis "$to" CLUSTER SETSLOT "$SLOT" IMPORTING "$(redis "$from" CLUSTER MYID)"
    redis "$from" CLUSTER SETSLOT "$SLOT" MIGRATING "$(redis "$to" CLUSTER MYID)"
    says 1 "$from" PFADD "$KEY" $B
    denied '^ASK' "$from" PFADD 'visitors:{shop}:new' $A
    # While the two are apart, neither node takes an add, whichever has moved first.
    redis "$from" MIGRATE 127.0.0.1 "$port" "$KEY" 0 60000
    denied '^ASK' "$from" PFADD "$KEY" 192.0.2.9
    asking "$to" "PFADD $KEY 192.0.2.9" >out
    has out '^TRYAGAIN'
    redis "$from" MIGRATE 127.0.0.1 "$port" 'archive:{shop}:2' 0 60000
    denied '^TRYAGAIN' "$from" PFADD 'visitors:{shop}:2' 192.0.2.9
    redis "$from" MIGRATE 127.0.0.1 "$port" '' 0 60000 KEYS "$ARCHIVE" 'visitors:{shop}:2'
    equal "$(asking "$to" "PFADD $KEY $A $B 192.0.2.3")" 1
    for node in "$to" "$from"; do redis "$node" CLUSTER SETSLOT "$SLOT" NODE "$(redis "$to" CLUSTER MYID)"; done
    denied '^MOVED' "$from" PFADD "$KEY" $A
    says 0 "$to" PFADD "$KEY" $A $B
    has_both "$to" $A $B 192.0.2.3
    holds "$to" 'visitors:{shop}:2' 'visitors:{shop}:2' ip $A
}

owns_slot() { redis "$1" EXISTS "$KEY"; }

# Sets $child. It starts no program, so that it is in time on a busy machine.
hold_child() {
    read -r -d ' ' child <"/proc/$1/task/$1/children" && kill -STOP "$child"
}

# The snapshot is held back until an add has been made, which must then be streamed after it.
migrate_atomically() {
    local from=$1 to=$2 child
    redis "$from" CONFIG SET rdb-key-save-delay 700000
    if [[ $REDIS_SERVER == *valkey* ]]; then
        redis "$from" CLUSTER MIGRATESLOTS SLOTSRANGE "$SLOT" "$SLOT" NODE "$(redis "$to" CLUSTER MYID)"
    else
        redis "$to" CLUSTER MIGRATION IMPORT "$SLOT" "$SLOT"
    fi
    eventually hold_child "$(<"$from.kept")"
    says 1 "$from" PFADD "$KEY" 192.0.2.4
    says 1 "$from" PFADD 'visitors:{shop}:3' $A
    kill -CONT "$child"
    eventually owns_slot "$to"
    has_both "$to" $A $B 192.0.2.3 192.0.2.4
    holds "$to" 'visitors:{shop}:3' 'visitors:{shop}:3' ip $A
}

test_tags_redirects_and_migrations() {
    use_key
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "visitors:{<site>}:<day>",
           "canon": "ip", "archive": {"key": "archive:{<site>}:<day>", "scope": "archive:<site>",
           "expire": 1000}}]}' >policy.json
    start_cluster "${QUICK[@]}" --loadmodule "$MODULE" "$PWD/policy.json"
    for node in node0 node1 node2; do keep $node; done
    SLOT=$(redis node0 CLUSTER KEYSLOT "$KEY")
    equal "$SLOT" 3808

    denied '^MOVED' node1 PFADD "$KEY" $A
    says 1 node0 PFADD "$KEY" $A
    says 1 node0 PFADD 'visitors:{shop}:2' $A
    has_both node0 $A
    says 1 node0 PFCOUNT "$ARCHIVE" 'archive:{shop}:2'
    denied '^CROSSSLOT' node0 PFCOUNT "$ARCHIVE" 'archive:{other}:2'
    # An empty tag makes the cluster hash each whole name.
    redis-cli -c -p "${PORTS[0]}" PFADD 'visitors:{}x}:1' $A >out
    equal "$(cat out)" 1
    cat node?.data/log >logs
    has logs 'has a brace that puts its companions in another slot'
    equal "$(for node in node0 node1 node2; do redis $node KEYS 'archive:*'; done | grep -c .)" 2

    migrate_key_by_key node0 node1
    if server_before 8.4; then
        denied '[Uu]nknown subcommand' node2 CLUSTER MIGRATION IMPORT "$SLOT" "$SLOT"
    else
        eventually sh -c "redis-cli -s node2.sock EXISTS '$KEY' | grep :${PORTS[1]}"
        migrate_atomically node1 node2
    fi
}

test_bridges_stay_in_their_keys_slot() {
    local TAG='{shop}' old='day:{shop}0' new='day:{shop}1' name='hllguard:bridge:day:{shop}1#'
    write_policy plain
    start_cluster "${QUICK[@]}" --loadmodule "$MODULE" "$PWD/policy.json"
    for node in node0 node1 node2; do keep $node; done
    redis node0 PFADD "$old" alice
    for node in node0 node1; do change_policy $node key plain; done
    redis node0 PFADD "$new" alice bob
    says 2 node0 PFCOUNT "$old" "$new"
    TAG='' write_policy key
    denied 'old files stay in force.*tag' node0 HLLGUARD.RELOAD

    # A bridge that has moved ahead of its key is not taken for absent.
    redis node1 CLUSTER SETSLOT 3808 IMPORTING "$(redis node0 CLUSTER MYID)"
    redis node0 CLUSTER SETSLOT 3808 MIGRATING "$(redis node1 CLUSTER MYID)"
    redis node0 MIGRATE 127.0.0.1 "${PORTS[1]}" "$name" 0 60000
    denied '^TRYAGAIN' node0 PFADD "$new" carol
    denied '^TRYAGAIN' node0 PFCOUNT "$old" "$new"
    denied '^TRYAGAIN' node0 PFMERGE "$new" "$old"
    mapfile -t rest < <(redis node0 CLUSTER GETKEYSINSLOT 3808 100)
    redis node0 MIGRATE 127.0.0.1 "${PORTS[1]}" '' 0 60000 KEYS "${rest[@]}"
    for node in node1 node0; do redis $node CLUSTER SETSLOT 3808 NODE "$(redis node1 CLUSTER MYID)"; done
    says 1 node1 PFADD "$new" carol
    says 3 node1 PFCOUNT "$old" "$new"
}

test_a_replica_counts_by_bridges_and_takes_over() {
    local TAG='{shop}' old='day:{shop}0' new='day:{shop}1'
    write_policy plain
    for node in first second; do
        start_module_listening $node --cluster-enabled yes
    done
    redis first CLUSTER ADDSLOTSRANGE 0 16383
    redis first CLUSTER MEET 127.0.0.1 "$PORT"
    eventually redis second CLUSTER REPLICATE "$(redis first CLUSTER MYID)"
    for node in first second; do eventually cluster_is_up $node; done
    eventually info_is second master_link_status=up
    redis first PFADD "$old" alice
    for node in first second; do change_policy $node key plain; done
    printf '%s\n' MULTI "PFADD $new alice bob" "PFADD $new carol" EXEC 'WAIT 1 60000' | redis first
    equal "$(printf '%s\n' READONLY "PFCOUNT $old $new" | redis second | xargs)" 'OK 3'

    redis second CLUSTER FAILOVER TAKEOVER
    eventually says 1 second PFADD "$new" alice dave
    says 4 second PFCOUNT "$old" "$new"
    holds_2 second "$new" days alice bob carol dave
    holds_2 second 'witness:{shop}1' witnesses alice bob carol dave
}

run_module_tests
